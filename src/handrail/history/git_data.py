"""Git's own data at a point: the state of each of a root's repositories."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from handrail.git import folder as git_folder
from handrail.git import process, repository
from handrail.git.content import blob_id, blob_ids
from handrail.history import git_objects, git_states
from handrail.history.changes import RefChange
from handrail.log import log
from handrail.paths import lineage, within
from handrail.store import blobs
from handrail.store.blobs import UnsavableError, Writer
from handrail.store.database import Store, from_json, to_json
from handrail.store.versions import Unsaved, Version, is_folder
from handrail.system import files
from handrail.system.locks import BusyError, lock

MAX_COMPARED_BYTES = 16 * 1024**2


class Kept(NamedTuple):
    id: int | None  # None where there is no repository
    unsaved: list[Unsaved]
    pending: bool  # there was no time for all the objects, and saving again goes on with them


class GitSpan(NamedTuple):
    """A change of a root's git data, from one point to the next."""

    root: str
    before: int | None
    after: int | None
    certain: bool = True  # that the agent made it

    def sides(self, store: Store) -> tuple[dict[str, SavedRepository], dict[str, SavedRepository]]:
        return places(store, self.root, self.before), places(store, self.root, self.after)


class SavedRepository(NamedTuple):
    """One repository at one point."""

    state: int
    tops: dict[str, str]  # the folder of each work tree that the root has to do with


def save(writer: Writer, root: str, tops: Iterable[str], earlier: int | None) -> Kept:
    """Save the repositories of the work trees at `tops`. The id is `earlier` again if nothing has changed."""
    store = writer.store
    before, now = places(store, root, earlier), {}
    unsaved, pending = [], False
    for folder, used in _repositories(root, tops, before).items():
        if folder in before:
            now[folder] = before[folder]  # if it cannot be saved, it must not seem to be gone
        try:
            id, state = git_states.save(store, folder)
            now[folder] = SavedRepository(state, used)
            if git_objects.is_pending(store, id):
                with lock(store.root, "git"):
                    git_objects.keep(writer, id, folder)
        except (OSError, UnsavableError, BusyError) as error:
            log.warning("saving %s failed: %r", folder, error)
            unsaved.append(Unsaved(folder, files.cause(error)))
            pending |= writer.out_of_time
    return Kept(earlier if now == before else add_point(store, root, now), unsaved, pending)


def places(store: Store, root: str, point: int | None) -> dict[str, SavedRepository]:
    """Return the repositories of a point by their git folders, with the root where it is now."""
    found = {}
    for folder, state, tops in store.rows("SELECT folder, state, tops FROM git_places WHERE point = ?", point):
        used = {own: _absolute(root, top) for own, top in from_json(tops, dict[str, str]).items()}
        found[_absolute(root, folder)] = SavedRepository(state, used)
    return found


def head_moves(store: Store, call: int, span: GitSpan) -> Iterator[RefChange]:
    """Yield the work trees whose HEAD is at another commit afterwards, in the same repository."""
    before, after = span.sides(store)
    for folder, place in after.items():
        if folder in before and before[folder].state != place.state:
            old, new = (git_states.read(store, one.state).heads for one in (before[folder], place))
            for own, top in place.tops.items():
                if own in old and own in new and old[own] != new[own]:
                    yield RefChange(call, top, "HEAD", old[own], new[own], "")


def explained(store: Store, move: RefChange, found: Mapping[str, tuple[Version | None, Version | None]]) -> set[str]:
    """Return the paths that went from what the old commit holds to what the new one does, and their folders."""
    if not (found and move.old and move.new):
        return set()
    diff = ("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", move.old, move.new, "--")
    fields = (process.ask(move.repository, *diff) or "").split("\0")
    paths: set[str] = set()
    for facts, name in zip(fields[::2], fields[1::2], strict=False):
        old, new = facts.split()[2:4]
        path = os.path.join(move.repository, *name.split("/"))
        if (one := found.get(path)) and _is_blob(store, one[0], old) and _is_blob(store, one[1], new):
            paths.update(lineage(path))
    return paths


def _repositories(root: str, tops: Iterable[str], before: Mapping[str, SavedRepository]) -> dict[str, dict[str, str]]:
    """Return each git folder with its work trees. One that was seen before counts for as long as it is there."""
    found: dict[str, dict[str, str]] = {}
    earlier = (top for place in before.values() for top in place.tops.values())
    for top in filter(None, dict.fromkeys([*earlier, *tops, root and repository.top_of(root)])):
        own = repository.git_dir_of(top)
        folder = repository.common_dir_of(own)
        if git_folder.is_git_folder(folder):
            found.setdefault(folder, {})["" if own == folder else f"worktrees/{os.path.basename(own)}/"] = top
    for folder in before.keys() - found.keys():
        if git_folder.is_git_folder(folder):
            found[folder] = {}
    return {below: {} for folder in found for below in git_folder.submodules(folder)} | found


def add_point(store: Store, root: str, now: Mapping[str, SavedRepository]) -> int | None:
    if not now:
        return None
    with store.transaction(durable=False):
        point = store.insert("git_points", at=time.time())
        for folder, place in now.items():
            tops = to_json({own: _relative(root, top) for own, top in place.tops.items()})
            store.insert("git_places", point=point, folder=_relative(root, folder), state=place.state, tops=tops)
    return point


def _relative(root: str, path: str) -> str:
    return os.path.relpath(path, root) if root and within(path, root) else path


def _absolute(root: str, path: str) -> str:
    return os.path.normpath(os.path.join(root, path))


def _is_blob(store: Store, version: Version | None, id: str) -> bool:
    if version is None or is_folder(version):
        return not id.strip("0")
    if version.target is not None:
        return blob_id(os.fsencode(version.target), len(id)) == id
    if not version.digest or version.size > MAX_COMPARED_BYTES or not blobs.verify(store, version.digest):
        return False
    return id in blob_ids(blobs.read(store, version.digest), len(id))
