"""The versions that a file has had, numbered from 1, the oldest, and followed across renames."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from handrail.history import changes, roots
from handrail.history.attribution import Author
from handrail.history.changes import Change
from handrail.paths import real_parent, within
from handrail.store import trash, trees
from handrail.store.database import Store
from handrail.store.trash import TrashEntry
from handrail.store.versions import Kind, Version, same, stat_version


class FileVersion(NamedTuple):
    number: int  # it goes down when older versions are pruned
    path: str  # the name that it had then
    version: Version
    made_by: Change | None  # None if it was there when Handrail first looked


class FileState(NamedTuple):
    """A file from one moment on. A rename or a return keeps the number of the version."""

    number: int | None
    path: str
    version: Version | None  # None once it is deleted
    made_by: Change | None = None
    trashed: TrashEntry | None = None
    source: str | None = None  # where it lies in that entry

    @property
    def at(self) -> float | None:
        return self.made_by.at if self.made_by else self.trashed.deleted if self.trashed else None

    @property
    def turn(self) -> int | None:
        return self.made_by.turn if self.made_by else self.trashed.turn if self.trashed else None

    @property
    def author(self) -> str:
        if self.trashed:
            return Author.AGENT if self.trashed.turn else Author.PERSON
        return self.made_by.author if self.made_by else ""


def of_path(store: Store, path: str) -> list[FileVersion]:
    found: list[FileVersion] = []
    for state in states(store, path):
        if state.version and state.number == len(found) + 1:
            found.append(FileVersion(len(found) + 1, state.path, state.version, state.made_by))
    return found


def states(store: Store, path: str) -> list[FileState]:
    """Return all that a file has been, the oldest first."""
    seen: list[tuple[float, list[FileState]]] = []
    made = _changes_of(store, path)
    for change, following in zip_longest(made, made[1:]):
        is_rename = change.new is None and following and following.path != change.path
        after = [] if is_rename else [FileState(None, change.path, change.new, change)]
        seen.append((change.at, [*([FileState(None, change.path, change.old)] if change.old else []), *after]))
    # The trash has its own record of what it took, so no change tells of that.
    for entry, item in in_trash(store, path):
        had = FileState(None, path, _in_point(store, path, entry.deleted))
        seen.append((entry.deleted, [had, FileState(None, path, None, None, entry, item)]))
    latest = max((at for at, _ in seen), default=0)
    if now := _in_point(store, path, math.inf, since=latest):
        seen.append((math.inf, [FileState(None, path, now)]))
    return _numbered(state for _, some in sorted(seen, key=lambda pair: pair[0]) for state in some)


def in_trash(store: Store, path: str) -> list[tuple[TrashEntry, str]]:
    """Return the entries that hold a path, the latest first, each with where it lies in them."""
    around = (entry for entry in trash.entries(store) if entry.origin and within(path, entry.origin))
    found = ((one, real_parent(trash.item(store, one.id)) + path[len(one.origin or "") :]) for one in around)
    return [(entry, item) for entry, item in found if stat_version(item)]


def other_half(store: Store, change: Change) -> Change | None:
    """A rename is a deletion and an appearance of the same content, seen at one point. Given one, return the other."""
    version = None if change.old and change.new else change.old or change.new
    if not (version and version.digest and version.size):
        return None
    other = "new_digest = ? AND old = 'null'" if change.old else "old_digest = ? AND new = 'null'"
    return next(iter(changes.select(store, f"{other} AND +point = ?", version.digest, change.point)), None)


def _changes_of(store: Store, path: str) -> list[Change]:
    """Return everyone's changes to a file, the oldest first, with those from before it had this name."""
    found = _once_each(changes.of_path(store, path))
    while found and not found[0].old and (gone := other_half(store, found[0])):
        earlier = [one for one in changes.of_path(store, gone.path) if one.id <= gone.id]
        found = _once_each(earlier) + found
        if len(earlier) == 1:
            break
    return found


def _once_each(rows: list[Change]) -> list[Change]:
    """A change has a row for each turn that may have made it, and for each root that it lies in."""
    found: list[Change] = []
    for row in rows:
        if not (found and same(found[-1].old, row.old) and same(found[-1].new, row.new)):
            found.append(row)
    return found


def _numbered(seen: Iterable[FileState]) -> list[FileState]:
    found: list[FileState] = []
    number, last = 0, None
    for state in seen:
        version = state.version if state.version and state.version.kind in (Kind.FILE, Kind.LINK) else None
        if version and not same(version, last):
            number, last = number + 1, version
        if found and same(found[-1].version, version) and found[-1].path == state.path:
            continue
        if found or version:
            found.append(state._replace(number=number if version else None, version=version))
    return found


def _in_point(store: Store, path: str, before: float, since: float = 0) -> Version | None:
    """Return what the last point between two moments has at a path."""
    for root in roots.around(store, path):
        query = "SELECT tree, at FROM points WHERE root = ? AND +at < ? ORDER BY id DESC LIMIT 1"
        tree, at = store.row(query, root.id, before) or (None, 0)
        if tree and at >= since and (entry := trees.entry_at(store, tree, root.relative(path))):
            return entry.version
    return None
