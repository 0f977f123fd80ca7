"""The record of each rewind and undo, from which it can be finished after a crash, or taken back."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from handrail.model import DroppedRef
from handrail.store import trash
from handrail.store.database import Store, from_json, to_json

_UNFINISHED = "state IN ('rewinding', 'redoing')"


@dataclass(frozen=True, slots=True)
class Details:
    """What goes with a rewind's steps."""

    trashed: list[trash.TrashEntry] = field(default_factory=list)  # taken out of the trash, each by a rename
    fingerprints: dict[str, str] = field(default_factory=dict)  # by entry id: how it was once it was back
    dropped: list[DroppedRef] = field(default_factory=list)
    turns: list[int] = field(default_factory=list)  # if there are several
    step: int | None = None
    subject: str = ""  # the path that an undo was about
    left_changed: bool = False  # it left something that --force would take back


@dataclass(frozen=True, slots=True)
class Rewind:
    id: int
    turn: int | None
    workspace: str
    at: float
    details: Details

    @property
    def turns(self) -> list[int]:
        return self.details.turns or ([self.turn] if self.turn else [])


def add(store: Store, workspace: str, turn: int | None, details: Details, wholly_back: Iterable[int]) -> int:
    kind = "rewind" if turn else "undo"
    columns = {"turn": turn, "workspace": workspace, "at": time.time(), "kind": kind, "state": "rewinding"}
    id = store.insert("rewinds", **columns, details=to_json(details))
    for back in wholly_back:
        store.insert("rewound_turns", rewind=id, turn=back)
    return id


def mark_done(store: Store, id: int, details: Details, *, has_failures: bool) -> None:
    with store.transaction():
        store.run("UPDATE rewinds SET state = 'rewound', details = ? WHERE id = ?", to_json(details), id)
        if has_failures:
            store.run("DELETE FROM rewound_turns WHERE rewind = ?", id)


def mark_redoing(store: Store, id: int) -> bool:
    """Return False if something else has taken the rewind back."""
    with store.transaction():
        return bool(store.run("UPDATE rewinds SET state = 'redoing' WHERE id = ? AND state = 'rewound'", id).rowcount)


def mark_redone(store: Store, id: int) -> None:
    store.run("UPDATE rewinds SET state = 'redone' WHERE id = ?", id)
    store.run("DELETE FROM rewound_turns WHERE rewind = ?", id)
    store.run("DELETE FROM steps WHERE rewind = ?", id)


def last(store: Store, workspace: str) -> Rewind | None:
    """Return the workspace's latest rewind or undo that has not been taken back."""
    return next(iter(_select(store, "workspace = ? AND state != 'redone'", workspace, limit=1)), None)


def of_turn(store: Store, turn: int) -> list[Rewind]:
    """Return the rewinds of a turn that have not been taken back, those that went on to later turns included."""
    own = "id IN (SELECT id FROM rewinds WHERE turn = ?1 UNION SELECT rewind FROM rewound_turns WHERE turn = ?1)"
    return _select(store, f"{own} AND state != 'redone'", turn)


def taken_out(store: Store, turn: int) -> list[trash.TrashEntry]:
    """Return what a turn put in the trash, and a rewind has taken out again."""
    return [entry for rewind in of_turn(store, turn) for entry in rewind.details.trashed if entry.turn == turn]


def unfinished(store: Store) -> list[Rewind]:
    return _select(store, _UNFINISHED)


def _select(store: Store, condition: str, *values: object, limit: int = -1) -> list[Rewind]:
    columns = "id, turn, workspace, at, details"
    rows = store.rows(f"SELECT {columns} FROM rewinds WHERE {condition} ORDER BY id DESC LIMIT {limit}", *values)
    return [Rewind(id, turn, place, at, from_json(details, Details)) for id, turn, place, at, details in rows]
