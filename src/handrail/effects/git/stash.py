"""git stash: pushing and popping lose nothing, and dropping loses what is then held nowhere else."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from handrail.effects.command import Outcome, known
from handrail.effects.git.baseline import Content, Tree, same
from handrail.effects.git.history import History, Stash
from handrail.effects.git.index import untracked_files
from handrail.effects.git.invocation import DONE, FAILED, UNCERTAIN, GitRun
from handrail.effects.git.losses import discard, lost, rewrite
from handrail.effects.git.untracked import IgnoreRules
from handrail.effects.git.work_tree import differing
from handrail.effects.options import Options, parse
from handrail.model import DroppedRef


def stash(call: GitRun) -> Outcome:
    action = call.args[0] if call.args and not call.args[0].startswith("-") else None
    options = parse(call.args if action is None else call.args[1:], "-m --message --pathspec-from-file")
    match action:
        case None | "push":
            return _push(call, options, call.paths(options))
        case "save":
            return _push(call, options, [])
        case "pop" | "apply":
            return _apply(call, options, drops=action == "pop")
        case "drop":
            return drop(call, options.first("0"))
        case "clear":
            return drop(call, None)
        case "show" | "create" | "store":
            return UNCERTAIN
    return call.unforeseen()


def drop(call: GitRun, name: str | None) -> Outcome:
    """Drop the named entry, or with None all of them. A name that is not known could be any."""
    with call.discarding():
        history = call.tree.history
        entries = list(history.stashes) if name is None or not known(name) else _named(history, name)
        for entry in entries:
            history.stashes.remove(entry)
        for entry in entries:
            base, index, files = _parts(call, entry)
            versions = [(one, part[one]) for part in (index, files) for one in differing(base, part) if one in part]
            if ref := _dropped(call, entry):
                call.sim.drop(replace(ref, lost=bool(lost(call, versions))))
            else:
                discard(call, versions)
    return DONE if entries or name is None else call.fail()


def _push(call: GitRun, options: Options, paths: Sequence[str]) -> Outcome:
    if options.has("-p", "--patch"):
        return call.unforeseen()
    tree, files = call.tree, call.files
    if tree.tip is None or (tree.baseline.conflicts and not tree.history.made):
        return call.fail()
    specs = call.pathspecs(paths, everywhere=True)
    others: list[str] = []
    if options.has("-u", "--include-untracked", "-a", "--all"):
        rules = None if options.has("-a", "--all") else call.ignore_rules()
        others = list(untracked_files(tree, IgnoreRules(files, rules), specs))
    names = specs.select(tree.index.keys() | tree.head.keys())
    if paths and not specs.all_match([*names, *others]) and call.fail() is FAILED:
        return FAILED
    if only_staged := options.has("-S", "--staged"):
        names = specs.select(differing(tree.index, tree.head))
    index = dict(tree.index)
    saved = {name: content for name, content in index.items() if only_staged or not specs.matches(name)}
    saved |= {name: content for name in names if not only_staged and (content := tree.file(files, name))}
    if not (others or specs.select([*differing(saved, tree.head), *differing(index, tree.head)])):
        return DONE  # there is nothing to save, so no entry is made
    untracked = {name: content for name in others if (content := tree.file(files, name))}
    tree.history.stashes.insert(0, Stash(tree.history.commit(tree.tip, saved), "", index, untracked))
    if only_staged and any(tree.is_dirty(files, name) for name in names):
        return call.unforeseen()  # git may fail to take the staged part out of a file
    left = index if options.has("-k", "--keep-index") else tree.head
    for name in names:
        tree.stage(name, left.get(name))
    rewrite(call, {name: left.get(name) for name in (*names, *others)})
    return DONE


def _apply(call: GitRun, options: Options, *, drops: bool) -> Outcome:
    tree, files = call.tree, call.files
    if not (entries := _named(tree.history, options.first("0"))):
        return call.unforeseen() if options.operands else call.fail()
    base, index, saved = _parts(call, entries[0])
    names = [name for name in differing(base, saved) if not same(tree.file(files, name), saved.get(name))]
    # After a step that was not followed, files that seem to be in the way may be gone.
    if any(tree.is_dirty(files, name) for name in names) and call.fail() is FAILED:
        return FAILED
    wanted = {name: saved.get(name) for name in names if not tree.is_dirty(files, name)}
    merged = [name for name in wanted if not same(tree.index.get(name), base.get(name))]
    for name in merged:
        if content := wanted[name]:
            wanted[name] = content._replace(id=f"{content.id}+merged")
    rewrite(call, wanted)
    staged = index if options.has("--index") else {name: saved[name] for name in index.keys() & saved.keys()}
    tree.index |= {name: staged[name] for name in names if name in staged and (staged is index or name not in base)}
    if drops:
        tree.history.stashes.remove(entries[0])
        if ref := _dropped(call, entries[0]):
            call.sim.drop(ref)
    return UNCERTAIN if merged else DONE


def _named(history: History, name: str) -> list[Stash]:
    found = re.fullmatch(r"(\d{1,6})|(?:refs/)?stash(?:@\{(\d{1,6})\})?", name)
    return history.stashes[int(found[1] or found[2] or 0) :][:1] if found else []


def _dropped(call: GitRun, entry: Stash) -> DroppedRef | None:
    """Return the record of dropping an entry, if it was the person's before the call."""
    was_there = entry.index is None and call.history.baseline.original
    return DroppedRef(call.top, "refs/stash", entry.commit, entry.subject, lost=False) if was_there else None


def _parts(call: GitRun, entry: Stash) -> tuple[Tree, Tree, Tree]:
    """Return an entry's base, index and files. What it changed is traced to it, so that losing that names it."""
    base, index, files = call.history.parts(entry)
    if ref := _dropped(call, entry):
        index, files = ({name: _traced(part[name], base.get(name), ref) for name in part} for part in (index, files))
    return base, index, files


def _traced(content: Content, base: Content | None, ref: DroppedRef) -> Content:
    return content if same(content, base) else content._replace(origin=ref)
