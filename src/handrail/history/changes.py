"""The record of what calls changed: paths, git's refs, and what could not be saved."""

from __future__ import annotations

import sqlite3
from dataclasses import dataclass
from typing import NamedTuple

from handrail.store import versions
from handrail.store.database import Store
from handrail.store.versions import Unsaved, Version

SPACING = 1024  # between ids


@dataclass(frozen=True, slots=True)
class Change:
    """One path, before and after. None is a path that is absent."""

    id: int
    call: int
    path: str
    old: Version | None
    new: Version | None
    observed: bool  # it was not foreseen
    late: bool  # it was seen after the call's result, or with none
    contested: bool  # another conversation's call may have made it
    by_git: bool  # git made it, and holds what was there
    since: float  # when the path was seen to be `old`
    seen: float


class RefChange(NamedTuple):
    call: int
    repository: str
    name: str  # HEAD, refs/stash or refs/heads/...
    old: str  # a commit id, or "" for none
    new: str
    subject: str


def of_turn(store: Store, turn: int) -> list[Change]:
    """Return a turn's changes, those of each path in the order in which they happened."""
    return _select(store, "turn = ?", turn)


def refs_of_turn(store: Store, turn: int) -> list[RefChange]:
    chosen = "SELECT ref_changes.* FROM ref_changes JOIN calls ON calls.id = call WHERE turn = ?"
    return [RefChange(*row) for row in store.rows(f"{chosen} ORDER BY ref_changes.rowid", turn)]


def skips_of_turn(store: Store, turn: int) -> list[Unsaved]:
    """Return the paths that went unsaved before any of a turn's calls, whether or not they then changed."""
    chosen = "SELECT path, reason FROM skips JOIN calls ON calls.id = call WHERE turn = ?"
    return [Unsaved(*row) for row in store.rows(f"{chosen} GROUP BY path ORDER BY path", turn)]


def lineage(store: Store, conversation: int, path: str) -> list[Version | None]:
    """Return what a path was before each change, newest first, in the unbroken run of the conversation's changes
    that ends in what is on the disk now."""
    own = _select(store, "path = ? AND conversation = ? AND NOT late AND NOT contested", path, conversation)
    earlier: list[Version | None] = []
    state = versions.hash_version(path) if own else None
    for change in reversed(own):
        if not versions.same_content(change.new, state):
            break
        earlier.append(state := change.old)
    return earlier


def mark(store: Store) -> int:
    """Return an id that no change so far is above, and that every later one will be."""
    return int(store.value("SELECT seq FROM sqlite_sequence WHERE name = 'changes'") or 0)


def accounted(store: Store, conversation: int, after: int) -> list[Change]:
    """Return the changes after a mark that are the conversation's own, or are surely another's."""
    return _select(store, "changes.id > ? AND (conversation = ? OR NOT (observed OR late))", after, conversation)


def write(store: Store, change: Change) -> None:
    """Write a change's row, in place of any with its id."""
    flags = (change.observed, change.late, change.contested, change.by_git)
    values = (change.id, change.call, change.path, *versions.columns(change.old, change.new), *flags)
    store.run(f"INSERT OR REPLACE INTO changes VALUES ({'?, ' * 12}?)", *values, change.since, change.seen)


def free_id(store: Store, before: Change | None = None) -> int:
    """Return an id at the end, or just before another change."""
    if before is None:
        return mark(store) + SPACING
    floor = (before.id - 1) // SPACING * SPACING
    return int(store.value("SELECT min(id) - 1 FROM changes WHERE id > ?", floor))


def _select(store: Store, condition: str, *values: object) -> list[Change]:
    joined = "changes JOIN calls ON calls.id = call JOIN turns ON turns.id = turn"
    rows = store.rows(f"SELECT changes.* FROM {joined} WHERE {condition} ORDER BY changes.id", *values)
    return list(map(_revived, rows))


def _revived(row: sqlite3.Row) -> Change:
    return Change(
        id=row["id"],
        call=row["call"],
        path=row["path"],
        old=versions.from_column(row["old"]),
        new=versions.from_column(row["new"]),
        observed=bool(row["observed"]),
        late=bool(row["late"]),
        contested=bool(row["contested"]),
        by_git=bool(row["by_git"]),
        since=row["since"],
        seen=row["seen"],
    )
