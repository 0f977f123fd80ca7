"""The little that someone needs at a glance: the latest turns, and what waits for them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from handrail.actions import history, timeline
from handrail.actions.session import Session
from handrail.actions.timeline import TimelineEntry
from handrail.errors import ConfigError
from handrail.history import change_sets, events, loss_records
from handrail.history import timeline as turn_history
from handrail.store import approvals, trash
from handrail.store.approvals import Approval
from handrail.store.database import Store

TURNS = 3


@dataclass(frozen=True, slots=True)
class Overview:
    workspace: str
    problem: str | None  # with the settings, for which every change is refused
    turns: list[TimelineEntry] = field(default_factory=list)
    waiting: list[Approval] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Glance:
    problem: str | None
    turn: int | None = None  # the latest that changed something
    files: int = 0
    lost: int = 0
    rewound: bool = False
    waiting: int = 0


def overview(session: Session) -> Overview:
    if not (store := session.existing_store):
        return Overview(session.workspace, _problem(session))
    turns = timeline.page(session, TURNS, only_turns=True).items
    return Overview(history.workspace_of(session), _problem(session), turns, _waiting(store))


def glance(session: Session) -> Glance:
    """This runs many times in a turn, so it reads no content and takes no point."""
    if not (store := session.existing_store):
        return Glance(_problem(session))
    workspace, entries = history.workspace_of(session), trash.entries(store)
    waiting = sum(one.workspace in ("", workspace) for one in _waiting(store))
    trashing = {entry.turn for entry in entries if entry.turn}
    match events.page(store, workspace, 1, math.inf, trashing, only_turns=True)[0]:
        case [events.TurnStart(id=id)]:
            turn = turn_history.turn(store, id)
            size = change_sets.size(store, change_sets.of_turn(id, turn_history.trashed_by(store, turn, entries)))
            return Glance(_problem(session), id, size.files, loss_records.count(store, id), turn.rewound, waiting)
    return Glance(_problem(session), waiting=waiting)


def _waiting(store: Store) -> list[Approval]:
    return [one for one in reversed(approvals.live(store)) if one.state == "pending"]


def _problem(session: Session) -> str | None:
    try:
        session.settings  # noqa: B018
    except ConfigError as error:
        return str(error)
    return None
