"""The versions that a file has had, numbered from 1, the oldest, and followed across renames."""

from __future__ import annotations

from typing import NamedTuple

from handrail.history import changes, roots
from handrail.history.changes import Change
from handrail.store import trees
from handrail.store.database import Store
from handrail.store.versions import Kind, Version, same


class FileVersion(NamedTuple):
    number: int  # it goes down when older versions are pruned
    path: str  # the name that it had then
    version: Version
    made_by: Change | None  # None if it was there when Handrail first looked


def of_path(store: Store, path: str) -> list[FileVersion]:
    found: list[FileVersion] = []

    def add(name: str, version: Version | None, made_by: Change | None) -> None:
        if version and version.kind in (Kind.FILE, Kind.LINK) and not (found and same(found[-1].version, version)):
            found.append(FileVersion(len(found) + 1, name, version, made_by))

    for change in changes_of(store, path):
        add(change.path, change.old, None)
        add(change.path, change.new, change)
    add(path, _in_latest_point(store, path), None)
    return found


def changes_of(store: Store, path: str) -> list[Change]:
    """Return everyone's changes to a file, the oldest first, with those from before it had this name."""
    found = _once_each(changes.of_path(store, path))
    while found and (gone := _renamed_from(store, found[0])):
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


def _renamed_from(store: Store, first: Change) -> Change | None:
    """Return the deletion, seen at the same point, of what a file had in it when it appeared."""
    if first.old or not (first.new and first.new.digest and first.new.size):
        return None
    gone = changes.select(store, "old_digest = ? AND +point = ?", first.new.digest, first.point)
    return next((one for one in gone if one.new is None), None)


def _in_latest_point(store: Store, path: str) -> Version | None:
    for root in roots.around(store, path):
        tree = store.value("SELECT tree FROM points WHERE root = ? ORDER BY id DESC LIMIT 1", root.id)
        if tree and (entry := trees.entry_at(store, tree, root.relative(path))):
            return entry.version
    return None
