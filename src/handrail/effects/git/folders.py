"""The subcommands that make and remove whole work trees: init, clone, worktree and submodule."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import replace

from handrail.effects.command import UNKNOWN, Outcome, known
from handrail.effects.disk import Node, NodeKind
from handrail.effects.git.baseline import SUBMODULE
from handrail.effects.git.checkout import force, submodules
from handrail.effects.git.invocation import DONE, FAILED, UNCERTAIN, GitRun
from handrail.effects.git.losses import MAX_LISTED, release
from handrail.effects.git.removal import remove_work_tree
from handrail.effects.git.work_tree import Blob, WorkTree
from handrail.effects.options import Options, parse

_INIT_VALUED = "-b --initial-branch --template --separate-git-dir --object-format --ref-format"
_CLONE_VALUED = (
    "-b -o -u -c -j --branch --origin --upload-pack --config --jobs --depth --template --reference --reference-if-able"
    " --separate-git-dir --shallow-since --shallow-exclude --filter --server-option --bundle-uri --revision"
)


def init(call: GitRun) -> Outcome:
    options = parse(call.args, _INIT_VALUED)
    name = options.first(".")
    if not (made := call.sim.make_folder(call.cwd, name, parents=True)):
        return Outcome(made)
    if options.has("--bare"):
        return call.unforeseen()
    folder = call.sim.disk.locate(call.cwd, name)
    if not call.sim.disk.find(folder, ".git"):
        _make_repository(call, folder)
        if first := options.value("-b", "--initial-branch"):
            call.inside(folder).tree.branch = f"refs/heads/{first}"
    return DONE


def clone(call: GitRun) -> Outcome:
    options = parse(call.args, _CLONE_VALUED)
    if not options.operands:
        return FAILED
    source, *rest = options.operands
    name = rest[0] if rest else re.split(r"[/\\:]", source.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    disk = call.sim.disk
    there = disk.find(call.cwd, name)
    if there and (not there.is_folder or there.entries()):
        return FAILED if call.sim.exact else UNCERTAIN
    marks = (source + mark for mark in ("/.git", "/HEAD", ".git/HEAD", ".git/.git"))
    is_local = known(source) and ":" not in source and not disk.is_file(call.cwd, source)
    if is_local and call.sim.exact and not any(disk.find(call.cwd, mark) for mark in marks):
        return FAILED
    with call.sim.as_git(), call.sim.unsure(when=not is_local):
        made = call.sim.make_folder(call.cwd, name, parents=True)
    if made:
        folder = disk.locate(call.cwd, name)
        _make_repository(call, folder)
        call.inside(folder).history.stale = True
    return call.unforeseen()


def _make_repository(call: GitRun, folder: str) -> None:
    for parts in ((), ("hooks",), ("info",)):
        call.sim.disk.put(os.path.join(folder, ".git", *parts), Node(NodeKind.FOLDER))


def worktree(call: GitRun) -> Outcome:
    options = parse(call.args, "-b -B --reason --expire")
    match options.operands:
        case ("add", name, *start):
            return _add(call, options, name, next(iter(start), None))
        case ("remove", name):
            return _remove(call, name, forced=options.has("-f", "--force"))
        case ("move", source, destination):
            if call.sim.disk.is_folder(call.cwd, destination):
                destination = os.path.join(destination, os.path.basename(source.rstrip("/")))
            with call.sim.as_git():
                is_linked = call.sim.disk.is_file(call.cwd, os.path.join(source, ".git"))
                return Outcome(call.sim.move(call.cwd, source, destination)) if is_linked else call.fail()
    return UNCERTAIN


def _add(call: GitRun, options: Options, name: str, start: str | None) -> Outcome:
    sim, history = call.sim, call.tree.history
    there = sim.disk.find(call.cwd, name)
    commit = call.tree.resolve(start or "HEAD")
    if (there and (not there.is_folder or there.entries())) or (commit is None and call.fail() is FAILED):
        return call.fail()
    call.unforeseen()  # its files are not listed as effects
    with sim.as_git(), sim.unsure(when=not commit):
        if not sim.make_folder(call.cwd, name, parents=True):
            return UNCERTAIN
    folder, marker = sim.disk.locate(call.cwd, name), Node(NodeKind.FILE)
    sim.disk.put(os.path.join(folder, ".git"), marker)
    new = options.value("-b", "-B") or (None if start or options.has("-d", "--detach") else os.path.basename(folder))
    branch = f"refs/heads/{new or start}" if new or f"refs/heads/{start}" in history.refs else None
    before = history.refs.get(branch or "")
    tree = sim.memory[marker, sim.disk.at(folder)] = WorkTree(history)
    tree.switch(branch, commit if options.has("-B") else before or commit)
    tree.index = dict(tree.head) if len(tree.head) <= MAX_LISTED * 10 else {}
    for file, content in tree.index.items():
        *above, last = file.split("/")
        parent = folder
        for part in above:
            parent = os.path.join(parent, part)
            sim.disk.put(parent, sim.disk.at(parent) or Node(NodeKind.FOLDER))
        file_node = Node(NodeKind.FILE, content=Blob(tree.baseline, content))
        sim.disk.put(os.path.join(parent, last), Node(NodeKind.FOLDER) if content.mode == SUBMODULE else file_node)
    if branch and options.has("-B"):
        release(call, branch, before)
    return DONE


def _remove(call: GitRun, name: str, *, forced: bool) -> Outcome:
    with call.discarding():
        folders = _linked(call, name)
    results = []
    for folder in folders:
        inner = call.inside(folder)
        with inner.discarding():
            left = None if inner.tree.branch else inner.tree.tip
            results.append(remove_work_tree(inner, forced=forced))
            if results[-1]:
                call.sim.disk.put(folder, None)
                release(call, "HEAD", left)
    return DONE if any(results) else call.fail()


def _linked(call: GitRun, name: str) -> list[str]:
    """Return the linked work trees that a name may stand for: a path, or the last components of one."""
    disk = call.sim.disk
    folders = [disk.locate(call.cwd, name)] if known(name) else []
    if not disk.find(call.cwd, name):
        ending = re.escape(os.sep + os.path.normpath(name)).replace(UNKNOWN, ".*") + r"\Z"
        folders = [folder for folder in call.tree.baseline.work_trees if re.search(ending, folder)]
    return [folder for folder in folders if disk.is_file(folder, ".git")]


def submodule(call: GitRun) -> Outcome:
    action, *rest = parse(call.args, stop_at_operand=True).operands or ("status",)
    options = parse(rest, "-j --jobs --depth --reference --filter", stop_at_operand=action == "foreach")
    forced = options.has("-f", "--force")
    if action in ("status", "summary", "init", "sync"):
        return UNCERTAIN
    if action == "foreach":
        script = options.operands[0] if len(options.operands) == 1 else shlex.join(options.operands)
        for folder in submodules(call):
            call.sim.interpret("bash", script, replace(call.command, argv=("sh",), cwd=folder))
            if options.has("--recursive"):
                submodule(call.inside(folder))
        return UNCERTAIN
    if action == "deinit" and (options.operands or options.has("--all")):
        with call.discarding():
            for folder in submodules(call, options.operands):
                if remove_work_tree(call.inside(folder), forced=forced):
                    call.sim.disk.put(folder, Node(NodeKind.FOLDER))
    elif action == "update" and forced:
        with call.discarding():
            for inner in map(call.inside, submodules(call, options.operands)):
                force(inner, inner.tree.head)
    return call.unforeseen()
