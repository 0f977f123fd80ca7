"""Changing a work tree's files and refs on the simulation, and telling what is lost from what git still holds."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from handrail.effects.disk import Node, NodeKind
from handrail.effects.git.baseline import LINK, SUBMODULE, Content, same
from handrail.effects.git.invocation import GitRun
from handrail.effects.git.pathspecs import lineage
from handrail.effects.git.untracked import descend
from handrail.effects.git.work_tree import Blob
from handrail.effects.globs import walk
from handrail.git import commits
from handrail.git.content import blob_id
from handrail.model import DroppedRef, Effect, Op

MAX_LISTED = 2000  # past this, changes that lose nothing are left for the history to observe
MAX_BACKUPS = 200

Version = tuple[str, Content]  # under the name that it has in the work tree


def rewrite(call: GitRun, wanted: Mapping[str, Content | None], unstaged: Iterable[Version] = ()) -> None:
    """Give files the content `wanted`, or remove them. `unstaged` is what the index has just given up."""
    tree, files = call.tree, call.files
    changes: dict[str, Content | None] = {}
    for name, content in wanted.items():
        if not same(tree.file(files, name), content) and not (content and content.mode == SUBMODULE):
            changes |= dict.fromkeys(_in_the_way(files, name) if content else ())
            changes[name] = content
    replaced = {name: tree.content(node) for name in changes if (node := descend(files, name)) and not node.is_folder}
    origins = discard(call, [*replaced.items(), *unstaged], changes)
    if not (listed := len(changes) <= MAX_LISTED):
        call.unforeseen()
    with call.sim.as_git():
        for name, content in sorted(changes.items(), key=lambda change: change[1] is not None):
            node = descend(files, name)
            if node and node.source in origins and name in replaced:
                call.sim.disk.put(call.path(name), content and _replacement(call, node, content))
            elif listed and (content or name in replaced):
                _write(call, name, node, content)


def discard(call: GitRun, versions: Iterable[Version], changes: Mapping[str, Content | None] = {}) -> set[object]:
    """Record the loss of those versions that nothing else holds, and return where they came from."""
    origins: dict[str | DroppedRef | None, None] = {content.origin: None for content in lost(call, versions, changes)}
    for origin in origins:
        if isinstance(origin, DroppedRef):
            call.sim.drop(replace(origin, lost=True))
        elif origin:
            call.sim.record(Effect(Op.DISCARD, origin, by_git=True))
    return set(origins)


def lost(call: GitRun, versions: Iterable[Version], changes: Mapping[str, Content | None] = {}) -> list[Content]:
    """Return those that were uncommitted before the call and are nowhere once the files have had their `changes`."""
    tree, files = call.tree, call.files
    at_stake = [(name, content) for name, content in versions if content.origin]
    if at_stake:
        after = (changes[name] if name in changes else tree.file(files, name) for name, _ in at_stake)
        held = {content.basis for content in (*tree.index.values(), *tree.head.values(), *after) if content}
        at_stake = [(name, content) for name, content in at_stake if content.basis not in held]
    if at_stake:
        held = tree.history.versions({name for name, _ in at_stake}, tree.tip)
        backups = tuple(_backups(call, changes))
        return [
            content for _, content in at_stake if content.basis not in held and not content.basis.startswith(backups)
        ]
    return []


def discard_folder(call: GitRun, name: str, folder: Node) -> None:
    """Discard a folder as a whole, with what the call has moved into it."""
    for node in (*folder.originals(), *_moved_in(folder)):
        if node.source:
            call.sim.record(Effect(Op.DISCARD, node.source, tree=node.is_folder, by_git=True))
    call.sim.disk.put(call.path(name), None)


def remove_if_empty(call: GitRun, folders: Iterable[str]) -> None:
    with call.sim.as_git():
        for name in sorted(set(folders) - {"."}, reverse=True):
            node = descend(call.files, name)
            if node and node.is_folder and not node.entries() and call.path(name) != call.cwd:
                call.sim.delete_empty_folder(call.top, name)


def release(call: GitRun, ref: str, commit: str | None, *, forced: bool = True) -> None:
    """Record that a ref, which has already been moved or deleted, no longer leads to a commit."""
    tree = call.tree
    history = tree.history
    made = [one for one in history.line(commit) if one in history.made]
    older = next((one for one in history.line(commit) if one not in history.made), None)
    discard(call, [version for one in made for version in history.made[one].tree.items()] if forced else ())
    if older and history.baseline.original:
        gone = history.lost(older, [tree.tip, *history.refs.values(), *history.kept]) if forced else []
        if gone or (ref not in history.refs and ref != "HEAD"):
            own = gone if len(gone) <= commits.MAX_COMPARED and all(map(call.is_author, gone)) else []
            times = tuple(commits.made_at(history.baseline.git_dir, one) for one in own)
            call.sim.drop(DroppedRef(call.top, ref, older, history.subject(older), bool(gone), times))


def _write(call: GitRun, name: str, node: Node | None, content: Content | None) -> None:
    sim = call.sim
    if node and node.is_folder:
        remove_if_empty(call, [name, *(below for below, _ in walk(node, name + "/"))])
    elif node and (content is None or node.is_link):
        sim.delete(call.top, name)
    if content is None:
        remove_if_empty(call, lineage(name))
    elif content.mode == LINK:
        sim.make_folder(call.top, os.path.dirname(name) or ".", parents=True)
        sim.link(call.top, name, Blob(call.history.baseline, content)())
    else:
        sim.write(call.top, name, Blob(call.history.baseline, content), parents=True)


def _replacement(call: GitRun, node: Node, content: Content) -> Node:
    return replace(node, kind=NodeKind.FILE, content=Blob(call.history.baseline, content))


def _in_the_way(files: Node, name: str) -> Iterator[str]:
    """Yield the files that must go before one can be written: those under its name, or in place of its folder."""
    for above in lineage(name):
        node = descend(files, above)
        if node and above == name and node.is_folder:
            yield from (below for below, entry in walk(node, name + "/") if not entry.is_folder)
        elif node and above != name and not node.is_folder:
            yield above


def _moved_in(folder: Node) -> Iterator[Node]:
    for node in filter(None, folder.children.values()):
        if node.original and os.path.dirname(node.source or "") != folder.source:
            yield node
        yield from _moved_in(node)


def _backups(call: GitRun, changed: Iterable[str]) -> Iterator[str]:
    """Yield the ids, perhaps shortened, of content that the call has copied or saved as a patch."""
    going = set(map(call.path, changed))
    written = [one.path for one in call.sim.result().items if one.op in (Op.CREATE, Op.OVERWRITE) and not one.by_git]
    for path in written[:MAX_BACKUPS]:
        node = call.sim.disk.at(path)
        if node and node.is_file and path not in going and not isinstance(node.content, Blob):
            text = node.reader()()
            yield blob_id(text.encode(errors="replace"))
            yield from re.findall(r"(?m)^index \w+\.\.(\w{7,}).*\n(?!Binary)", text)
