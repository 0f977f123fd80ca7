"""The index of how each point differs from the one before it, and of whose doing that was."""

from __future__ import annotations

import heapq
import itertools
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handrail.history import roots
from handrail.history.attribution import Attribution, Author, Claim
from handrail.history.roots import Root
from handrail.store import versions
from handrail.store.database import Store, stored
from handrail.store.trees import Difference
from handrail.store.versions import Unsaved, Version

_SELECT = """
    SELECT changes.id, point, at, roots.path, changes.path, old, new, author, turn, call, doubt, generated, partial,
        foreseen, by_git, by_edit
    FROM changes CROSS JOIN points ON points.id = point CROSS JOIN roots ON roots.id = changes.root
"""
_INSERT = """
    INSERT INTO changes (
        point, root, path, old, new, old_digest, new_digest, author, turn, call, doubt, foreseen, by_git,
        by_edit, generated, partial
    ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
"""


class Change(NamedTuple):
    """One path, before and after. None is a path that is absent."""

    id: int
    point: int  # the one that saw it
    at: float
    path: str  # where its root is now
    old: Version | None
    new: Version | None
    author: Author
    turn: int | None
    call: int | None
    doubt: Attribution | None
    generated: str  # the generated folder that it lies in, if any
    partial: bool  # that folder is only partly saved
    foreseen: bool
    by_git: bool  # git made it, and holds what was there
    by_edit: bool  # it was foreseen to change only a part of the file


class RefChange(NamedTuple):
    call: int
    repository: str
    name: str  # HEAD, refs/stash or refs/heads/...
    old: str  # a commit id, or "" for none
    new: str
    subject: str


def add(store: Store, point: int, root: Root, found: Iterable[tuple[Difference, Claim]]) -> None:
    def row(one: Difference, claim: Claim) -> tuple[object, ...]:
        what = (stored(one.path), *versions.columns(one.old, one.new))
        return (point, root.id, *what, *claim, stored(one.generated), one.partial)

    store.db.executemany(_INSERT, itertools.starmap(row, found))


def fill_in(store: Store, root: Root, name: str, version: Version) -> None:
    """Name the content in a path's last change, now that it has been saved."""
    last = "SELECT new FROM changes WHERE path = ? AND root = ? AND new_digest IS NULL ORDER BY id DESC LIMIT 1"
    if (row := store.row(last, name, root.id)) and versions.same(versions.from_column(row["new"]), version):
        _, new, _, digest = versions.columns(None, version)
        same = "path = ? AND root = ? AND new = ?"
        store.run(f"UPDATE changes SET new = ?, new_digest = ? WHERE {same}", new, digest, name, root.id, row["new"])


def of_turn(store: Store, turn: int) -> list[Change]:
    """Return a turn's changes, in the order in which they were seen."""
    return select(store, "turn = ?", turn)


def of_call(store: Store, call: int) -> list[Change]:
    return select(store, "call = ?", call)


def of_conversation(store: Store, conversation: int, after: int) -> list[Change]:
    """Return a conversation's changes since the point `after`."""
    return select(store, "point > ? AND +turn IN (SELECT id FROM turns WHERE conversation = ?)", after, conversation)


def of_path(store: Store, path: str) -> list[Change]:
    """Return everyone's changes to a path, the oldest first."""
    return sorted(back_from(store, path))


def back_from(store: Store, path: str, before: int | None = None) -> Iterator[Change]:
    """Yield everyone's changes to a path before a point, the newest first, reading no more of them than are taken."""
    disk, earlier = Root(0, roots.disk_of(path)), "changes.path = ?1 AND +point < ?2 AND changes.id < ?4"
    places: list[tuple[str, str, object]] = [("roots.path = ?3 AND sparse NOT NULL", disk.relative(path), disk.path)]
    places += [("changes.root = ?3", root.relative(path), root.id) for root in roots.around(store, path)]

    def pages(condition: str, name: str, place: object) -> Iterator[Change]:
        last, size = sys.maxsize, 2
        while True:
            page = select(store, f"{earlier} AND {condition}", name, before or sys.maxsize, place, last, newest=size)
            yield from page
            if len(page) < size:
                return
            last, size = page[-1].id, size * 4

    return heapq.merge(*itertools.starmap(pages, places), reverse=True)


def under(store: Store, path: str, after: int = 0, but: int = 0) -> list[Change]:
    """Return everyone's changes at and under a path since the point `after`, leaving out those of the root `but`."""
    below = "(changes.path = ?1 OR changes.path > ?1 || '/' AND changes.path < ?1 || '0') AND +point > ?2"
    disk = Root(0, roots.disk_of(path))
    in_sparse = f"{below} AND roots.path = ?3 AND sparse NOT NULL AND roots.id != ?4"
    found = select(store, in_sparse, disk.relative(path), after, disk.path, but)
    for root in (*roots.around(store, path), *roots.inside(store, path)):
        if root.id == but:
            continue
        if len(root.path) < len(path):
            found += select(store, f"{below} AND changes.root = ?3", root.relative(path), after, root.id)
        else:
            found += select(store, "point IN (SELECT id FROM points WHERE root = ? AND id > ?)", root.id, after)
    return sorted(found)


def refs_of_turn(store: Store, turn: int) -> list[RefChange]:
    """Return what format 1 recorded of git's data."""
    chosen = "SELECT call, repository, name, old, new, subject FROM ref_changes JOIN calls ON calls.id = call"
    return [RefChange(*row) for row in store.rows(f"{chosen} WHERE turn = ? ORDER BY ref_changes.rowid", turn)]


def skips_of_turn(store: Store, turn: int) -> list[Unsaved]:
    """Return the paths that went unsaved around any of a turn's calls, whether or not they then changed."""
    chosen = "SELECT path, reason FROM skips JOIN calls ON calls.id = call WHERE turn = ?"
    return [Unsaved(*row) for row in store.rows(f"{chosen} GROUP BY path ORDER BY path", turn)]


def causes_before(store: Store, conversation: int, call: int) -> set[str]:
    """Return why anything went unsaved for a conversation's earlier calls that ran without being followed."""
    skips = "SELECT DISTINCT reason FROM turns JOIN calls ON turn = turns.id JOIN skips ON call = calls.id"
    ran = "conversation = ? AND calls.id < ? AND NOT complete AND state IN ('running', 'done')"
    return {cause_of(Unsaved("", reason)) for (reason,) in store.rows(f"{skips} WHERE {ran}", conversation, call)}


def cause_of(gap: Unsaved) -> str:
    """Return a reason without its figures, which differ from file to file."""
    return gap.reason.partition(" (")[0]


def select(store: Store, condition: str, *values: object, newest: int = 0) -> list[Change]:
    """Return the changes that meet a condition, the oldest first; or only so many of the `newest`, those first."""
    found, order = [], f"changes.id DESC LIMIT {newest}" if newest else "+changes.id"
    for row in store.run(f"{_SELECT} WHERE {condition} ORDER BY {order}", *values):
        id, point, at, top, name, old, new, author, turn, call, doubt, generated, *flags = row
        root = Root(0, top)
        path, before, after = root.absolute(name), versions.from_column(old), versions.from_column(new)
        folder = generated and root.absolute(generated)
        whose = (Author(author), turn, call, Attribution(doubt) if doubt else None)
        found.append(Change(id, point, at, path, before, after, *whose, folder, *map(bool, flags)))
    return found
