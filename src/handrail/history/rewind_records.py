"""The record of each rewind and undo, from which it can be finished after a crash, or taken back."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import msgspec

from handrail.history import roots
from handrail.history.git_rewinds import GitStep, step_for
from handrail.model import DroppedRef
from handrail.paths import within
from handrail.store import restores, trash
from handrail.store.database import Store, from_json, to_json
from handrail.store.disk import Step

_UNFINISHED = "state IN ('rewinding', 'redoing')"


@dataclass(frozen=True, slots=True)
class Details:
    """What goes with a rewind's steps."""

    trashed: list[trash.TrashEntry] = field(default_factory=list)  # taken out of the trash, each by a rename
    fingerprints: dict[str, str] = field(default_factory=dict)  # by entry id: how it was once it was back
    git: list[GitStep] = field(default_factory=list)
    dropped: list[DroppedRef] = field(default_factory=list)  # in place of `git`, in a rewind from format 1
    emptied: list[str] = field(default_factory=list)  # folders that go once their repository has
    roots: dict[int, str] = field(default_factory=dict)  # where each was then
    turns: list[int] = field(default_factory=list)  # if there are several
    step: int | None = None
    paths: list[str] = field(default_factory=list)  # those that it was limited to
    flags: list[str] = field(default_factory=list)  # those of the request's that were set
    subject: str = ""  # the path that an undo was about
    left_changed: bool = False  # it left something that --force would take back


@dataclass(frozen=True, slots=True)
class Rewind:
    id: int
    turn: int | None
    workspace: str
    at: float
    details: Details  # with the paths of today
    renamed: Mapping[str, str]  # the roots that have been renamed since, the innermost first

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


def get(store: Store, id: int) -> Rewind:
    return _select(store, "id = ?", id)[0]


def last(store: Store, workspace: str) -> Rewind | None:
    """Return the workspace's latest rewind or undo that has not been taken back."""
    return next(iter(_select(store, "workspace = ? AND state != 'redone'", workspace, limit=1)), None)


def of_turn(store: Store, turn: int) -> list[Rewind]:
    """Return the rewinds of a turn that have not been taken back, those that went on to later turns included."""
    own = "id IN (SELECT id FROM rewinds WHERE turn = ?1 UNION SELECT rewind FROM rewound_turns WHERE turn = ?1)"
    return _select(store, f"{own} AND state != 'redone'", turn)


def steps_of(store: Store, rewind: Rewind) -> list[Step]:
    steps = restores.read_steps(store, rewind.id)
    return [step._replace(path=_today(step.path, rewind.renamed)) for step in steps] if rewind.renamed else steps


def unfinished(store: Store) -> list[Rewind]:
    return _select(store, _UNFINISHED)


def _select(store: Store, condition: str, *values: object, limit: int = -1) -> list[Rewind]:
    columns = "id, turn, workspace, at, details"
    rows = store.rows(f"SELECT {columns} FROM rewinds WHERE {condition} ORDER BY id DESC LIMIT {limit}", *values)
    return [_revived(store, id, turn, place, at, from_json(details, Details)) for id, turn, place, at, details in rows]


def _revived(store: Store, id: int, turn: int | None, workspace: str, at: float, details: Details) -> Rewind:
    now = roots.paths(store)
    places = sorted(details.roots.items(), key=lambda root: -len(root[1]))
    renamed = {then: now[root] for root, then in places if now.get(root, then) != then}
    git = [*details.git, *map(step_for, reversed(details.dropped))]
    details = replace(
        details,
        trashed=[replace(entry, origin=_today(entry.origin or "", renamed)) for entry in details.trashed],
        git=[msgspec.structs.replace(step, repository=_today(step.repository, renamed)) for step in git],
        dropped=[],
        emptied=[_today(path, renamed) for path in details.emptied],
        paths=[_today(path, renamed) for path in details.paths],
        subject=_today(details.subject, renamed),
    )
    return Rewind(id, turn, workspace, at, details, renamed)


def _today(path: str, renamed: Mapping[str, str]) -> str:
    return next((now + path[len(then) :] for then, now in renamed.items() if within(path, then)), path)
