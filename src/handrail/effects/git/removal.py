"""clean, rm and mv."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial
from itertools import islice

from handrail.effects.command import Outcome, known
from handrail.effects.disk import Node
from handrail.effects.git.baseline import SUBMODULE, same
from handrail.effects.git.invocation import DONE, FAILED, UNCERTAIN, GitRun
from handrail.effects.git.losses import MAX_LISTED, discard, discard_folder, remove_if_empty, rewrite
from handrail.effects.git.pathspecs import Pathspecs, lineage
from handrail.effects.git.untracked import IgnoreRules, Untracked
from handrail.effects.git.work_tree import WorkTree, differing
from handrail.effects.globs import walk
from handrail.effects.options import Options, parse
from handrail.git import generated
from handrail.paths import within


def clean(call: GitRun) -> Outcome:
    options = parse(call.args, "-e --exclude")
    asks = options.has("-i", "--interactive")
    if options.has("-n", "--dry-run") or (asks and call.command.stdin is None):
        return UNCERTAIN
    if options.has("-x") and options.has("-X"):
        return FAILED
    with call.discarding():
        permitted = (call.setting("clean.requireforce") or "").lower() in ("false", "no", "off", "0")
        if not (permitted or asks or options.has("-f", "--force")):
            return FAILED
        _clean(call, options)
    return DONE if all(map(known, call.args)) else call.unforeseen()


def _clean(call: GitRun, options: Options) -> None:
    specs = call.pathspecs(options.operands)
    only_ignored, excluded = options.has("-X"), options.values("-e", "--exclude")
    with_folders = options.has("-d") or bool(options.operands)
    spares_repositories = len(options.values("-f", "--force")) < 2
    ignoring = IgnoreRules(call.files, None if options.has("-x") else call.ignore_rules(), excluded)
    standard = IgnoreRules(call.files, call.ignore_rules())

    def goes(entry: Untracked) -> bool:
        spared = entry.is_folder and (not with_folders or (entry.is_repository and spares_repositories))
        return entry.ignored == only_ignored and specs.matches(entry.name) and not spared

    def goes_whole(entry: Untracked) -> bool:
        return goes(entry) and (entry.is_repository or _is_bulk(entry, standard))

    def enters(entry: Untracked) -> bool:
        if entry.is_repository or goes_whole(entry) or not specs.may_match_under(entry.name):
            return False
        if within(call.cwd, call.path(entry.name)) and not entry.ignored:
            return True
        return (with_folders or not entry.ignored) if only_ignored else (with_folders and not entry.ignored)

    entries = [entry for entry in ignoring.walk(call.tree.index, enters) if goes(entry) or entry.is_folder]
    _remove(call, entries, goes_whole)
    if with_folders:
        remove_if_empty(call, (entry.name for entry in entries if entry.is_folder and specs.matches(entry.name)))


def remove_work_tree(call: GitRun, *, forced: bool) -> bool:
    """Remove all of a work tree. Unless `forced`, git refuses if anything is changed or untracked, but not ignored."""
    tree, files = call.tree, call.files
    ignoring = IgnoreRules(files, call.ignore_rules())

    def goes_whole(entry: Untracked) -> bool:
        return entry.is_repository or _is_bulk(entry, ignoring)

    entries = list(ignoring.walk(tree.index, lambda entry: not goes_whole(entry)))
    tracked = {name: content for name in tree.index if (content := tree.file(files, name))}
    changed = any(not same(tracked.get(name), tree.head.get(name)) for name in tree.index.keys() | tree.head.keys())
    if not forced and (changed or any(not entry.ignored and not entry.is_folder for entry in entries)):
        return False
    staged, tree.index = tree.index, {}
    discard(call, [*tracked.items(), *staged.items()], dict.fromkeys(staged))
    _remove(call, entries, goes_whole)
    call.sim.gap(f"git removes the committed files of {call.top}")
    return True


def _remove(call: GitRun, entries: list[Untracked], goes_whole: Callable[[Untracked], bool]) -> None:
    for entry in entries:
        if entry.is_folder and goes_whole(entry):
            discard_folder(call, entry.name, entry.node)
        elif _is_junction(entry.node):  # Git for Windows empties the folder that it leads to
            call.sim.delete(call.top, entry.name + "/", recursive=True)
    rewrite(call, {entry.name: None for entry in entries if not entry.is_folder})


def _is_bulk(entry: Untracked, ignoring: IgnoreRules) -> bool:
    """Tell whether a folder is better named than listed: it is generated, or very large."""
    if not entry.is_folder:
        return False
    if entry.node.name in generated.NAMES and ignoring.ignores(entry.name + "/"):
        return True
    return any(islice(walk(entry.node), MAX_LISTED, None))


def _is_junction(node: Node) -> bool:
    return sys.platform == "win32" and node.is_link and not os.path.islink(node.source or "")


def rm(call: GitRun) -> Outcome:
    options = parse(call.args, "--pathspec-from-file")
    paths = call.paths(options)
    if options.has("-n", "--dry-run") or not paths:
        return UNCERTAIN
    forced = options.has("-f", "--force")
    if options.has("--cached"):
        return call.defer(partial(_untrack, call.pathspecs(paths), forced))
    with call.discarding(when=forced):
        tree, specs = call.tree, call.pathspecs(paths)
        names = specs.select(tree.index)
        changed = {name for name in names if _is_uncommitted(tree, call.files, name)}
        unmatched = not options.has("--ignore-unmatch") and not specs.all_match(names)
        refused = (changed and not forced) or unmatched or (specs.names_a_folder(names) and not options.has("-r"))
        if (refused or not all(map(known, paths))) and call.fail() is FAILED:
            why = f"{min(changed)} has uncommitted changes" if changed and not forced else "of the paths that it names"
            call.doubt(f"`git rm` is expected to refuse, because {why}")
            return FAILED
        unstaged = {name: tree.index.pop(name) for name in names if forced or name not in changed}
        for name, content in unstaged.items():
            if content.mode == SUBMODULE and call.sim.disk.find(call.path(name), ".git"):
                remove_work_tree(call.inside(call.path(name)), forced=forced)
        rewrite(call, dict.fromkeys(unstaged), unstaged.items())
        remove_if_empty(call, (folder for name in unstaged for folder in lineage(name)))
    return DONE


def _untrack(specs: Pathspecs, forced: bool, tree: WorkTree, files: Node) -> None:
    """Unless forced, git refuses if the index holds the only copy of some version."""
    names = specs.select(tree.index)
    if forced or not any(tree.is_dirty(files, name) for name in specs.select(differing(tree.index, tree.head))):
        for name in names:
            del tree.index[name]


def _is_uncommitted(tree: WorkTree, files: Node, name: str) -> bool:
    content = tree.file(files, name)
    differs = not same(content, tree.index[name]) or not same(content, tree.head.get(name))
    return content is not None and differs and name not in tree.baseline.conflicts


def mv(call: GitRun) -> Outcome:
    options = parse(call.args)
    if options.has("-n", "--dry-run") or len(options.operands) < 2:
        return UNCERTAIN
    *sources, destination = options.operands
    disk, tree = call.sim.disk, call.tree
    into = disk.is_folder(call.cwd, destination)
    moves = {
        one: os.path.join(destination, os.path.basename(one.rstrip("/"))) if into else destination for one in sources
    }
    for source, target in list(moves.items()):
        taken = disk.find(call.cwd, target, follow=False) not in (None, disk.find(call.cwd, source, follow=False))
        replaces = options.has("-f", "--force") and not disk.is_folder(call.cwd, source, follow=False)
        is_tracked = call.sim.may_exist(call.cwd, source) and call.pathspecs([source]).all_match(tree.index)
        if (taken and not replaces) or not is_tracked:
            del moves[source]
    if (len(moves) < len(sources) and not options.has("-k")) and call.fail() is FAILED:
        return FAILED
    with call.sim.as_git():
        for source, target in moves.items():
            if known(source + target):
                _move(call, source, target)
    return DONE if all(map(known, call.args)) else call.unforeseen()


def _move(call: GitRun, source: str, target: str) -> None:
    tree = call.tree
    paths = (call.sim.disk.locate(call.cwd, name.rstrip("/"), follow=False) for name in (source, target))
    old, new = (path[len(os.path.join(call.top, "")) :].replace(os.sep, "/") for path in paths)
    if old.lower() != new.lower() and (replaced := tree.file(call.files, new)):
        tree.stage(new, None)
        discard(call, [(new, replaced)], {new: None})
    if call.sim.move(call.cwd, source.rstrip("/"), target.rstrip("/")) is not False:
        for name in call.pathspecs([source]).select(tree.index):
            tree.index[new + name[len(old) :]] = tree.index.pop(name)
