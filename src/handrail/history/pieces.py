"""The history and the trash, cut into the pieces that pruning can erase one at a time."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterator, Sequence
from enum import IntEnum, StrEnum
from itertools import groupby
from typing import NamedTuple

from handrail.git import generated
from handrail.history import activities
from handrail.store import trash
from handrail.store.database import Store

DAY = 86400

# A job's changes do not count, or a server that was left running would keep all the points since its turn.
_TURNS = """
    SELECT turns.id, workspace, max(
        turns.started,
        coalesce((SELECT max(coalesce(closed, opened)) FROM calls WHERE turn = turns.id), 0),
        coalesce((SELECT max(at) FROM rewinds WHERE turn = turns.id), 0)
    ),
    EXISTS (SELECT 1 FROM changes WHERE turn = turns.id) OR EXISTS (SELECT 1 FROM git_changes WHERE turn = turns.id)
        OR EXISTS (SELECT 1 FROM rewinds WHERE turn = turns.id)
    FROM turns JOIN conversations ON conversations.id = conversation ORDER BY turns.id DESC
"""
_TURNS_AT_POINTS = """
    SELECT point, turn FROM changes WHERE turn NOT NULL AND (doubt IS NOT 'job' OR root IN (SELECT root FROM homes))
    UNION SELECT point, turn FROM git_changes WHERE doubt IS NOT 'job'
"""
_CHANGES_AFTER = """
    DELETE FROM changes WHERE turn IS NULL
    AND point = (SELECT min(id) FROM points WHERE id > ?1 AND root = (SELECT root FROM points WHERE id = ?1))
"""
_UNFINISHED = "state IN ('rewinding', 'redoing')"


class Worth(IntEnum):
    """What is worth less goes first."""

    GENERATED = 0
    NAMED_AS_GENERATED = 1  # a folder in the trash, of which only the name says so
    HOME = 2  # an earlier point of the home folder that no turn needs
    ORDINARY = 3
    LATEST = 4  # what the person would take back next
    IN_USE = 5


class PieceKind(StrEnum):
    TURN = "turn"  # its changes and rewinds
    UNDO = "undo"  # a rewind of no turn
    POINT = "point"  # with the changes that ended it, but for a turn's
    TRASH = "trash"
    CONTENT = "content"  # a generated file's


class Piece(NamedTuple):
    worth: Worth
    at: float
    kind: PieceKind
    id: int | str
    size: int = 0  # what erasing it frees, once all that comes before it has gone; `room` weighs the history


def live_since() -> float:
    """Return the time since which a folder must have been used, to count as being worked in."""
    return time.time() - DAY


def of_history(store: Store, stale_before: float) -> list[Piece]:
    """Return the pieces in the order in which they may go. A turn goes before the points that it needs.

    A call that was opened before `stale_before` and has not ended counts as over.
    """
    going_on = [one for one in activities.current(store) if one.started >= stale_before]
    turns = _turns(store, {one.turn for one in going_on})
    undos = store.rows(f"SELECT id, at FROM rewinds WHERE turn IS NULL AND NOT {_UNFINISHED}")
    pieces = [
        *turns.values(),
        *(Piece(Worth.ORDINARY, at, PieceKind.UNDO, id) for id, at in undos),
        *_points(store, turns, {root for one in going_on for root in one.roots}),
    ]
    return sorted(pieces, key=lambda piece: (piece.worth, piece.at))


def of_trash(store: Store) -> Iterator[Piece]:
    for place, entry in enumerate(trash.entries(store)):
        worth = Worth.ORDINARY if place else Worth.LATEST
        if entry.generated:
            worth = Worth.GENERATED
        elif entry.is_folder and os.path.basename(entry.origin or "") in generated.NAMES:
            worth = Worth.NAMED_AS_GENERATED
        yield Piece(worth, entry.deleted, PieceKind.TRASH, entry.id, entry.size)


def erase_records(store: Store, pieces: Sequence[Piece]) -> None:
    """Erase turns, undos and points, all or none. A turn's own row stays, since its conversation may still be at it."""
    with store.transaction():
        for _, _, kind, id, _ in pieces:
            if kind is PieceKind.TURN:
                for table in ("changes", "git_changes", "rewinds"):
                    store.run(f"DELETE FROM {table} WHERE turn = ?", id)
                for table in ("skips", "ref_changes"):
                    store.run(f"DELETE FROM {table} WHERE call IN (SELECT id FROM calls WHERE turn = ?)", id)
            elif kind is PieceKind.UNDO:
                store.run("DELETE FROM rewinds WHERE id = ?", id)
            elif kind is PieceKind.POINT:
                store.run(_CHANGES_AFTER, id)
                store.run("DELETE FROM points WHERE id = ?", id)


def _turns(store: Store, open: set[int | None]) -> dict[int, Piece]:
    """Return the turns that have changed something, or may be doing so."""
    open = open | {row[0] for row in store.rows(f"SELECT turn FROM rewinds WHERE {_UNFINISHED}")}
    found, workspaces = {}, set()
    for id, workspace, at, has_changes in store.rows(_TURNS):
        if id in open:
            found[id] = Piece(Worth.IN_USE, math.inf, PieceKind.TURN, id)
        elif has_changes:
            found[id] = Piece(Worth.ORDINARY if workspace in workspaces else Worth.LATEST, at, PieceKind.TURN, id)
            workspaces.add(workspace)
    return dict(reversed(found.items()))


def _points(store: Store, turns: dict[int, Piece], busy_roots: set[int]) -> Iterator[Piece]:
    """A root loses its points from the oldest on, and a change needs its own point and the one before."""
    needed_by: dict[int, list[Piece]] = {}
    for point, turn in store.run(_TURNS_AT_POINTS):
        if turn in turns:
            needed_by.setdefault(point, []).append(turns[turn])
    roots = {id: (used, sparse) for id, used, sparse in store.rows("SELECT id, used, sparse FROM roots")}
    homes = {row[0] for row in store.rows("SELECT root FROM homes")}
    for root, rows in groupby(store.rows("SELECT root, id, at FROM points ORDER BY root, id"), lambda row: row[0]):
        points, (used, sparse) = list(rows), roots.get(root, (math.inf, None))
        worth, at = Worth.ORDINARY, 0.0
        for (_, id, taken), after in zip(points, [*points[1:], None], strict=True):
            if root in homes and after and id not in needed_by:
                yield Piece(Worth.HOME, after["at"], PieceKind.POINT, id)
                continue
            # A point shows how things were until the next one.
            at = max(at, taken, after["at"] if after else used)
            for turn in (*needed_by.get(id, ()), *needed_by.get(after["id"] if after else 0, ())):
                worth, at = max(worth, turn.worth), max(at, turn.at)
            # The latest point of a folder that is being worked in would only be saved again.
            if not after and (root in busy_roots or (sparse is None and at > live_since())):
                worth = Worth.IN_USE
            yield Piece(worth, at, PieceKind.POINT, id)
