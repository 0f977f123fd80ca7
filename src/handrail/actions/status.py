"""How things stand."""

from __future__ import annotations

import time
from dataclasses import dataclass

from handrail.actions import budget, home
from handrail.actions.session import Session
from handrail.history import retention
from handrail.history.home.report import HomeCoverage
from handrail.history.workspace import can_be_root
from handrail.store import approvals, journal, trash
from handrail.store.approvals import Approval
from handrail.store.journal import JournalEntry

DAY = 24 * 3600


@dataclass(frozen=True, slots=True)
class Status:
    state: str
    config: str
    workspace: str
    checkpoint: bool  # as the JSON has always called it: the workspace has a history of its own
    mode: str
    budget: budget.Budget
    trash: int
    approvals: list[Approval]
    denials: dict[str, int]
    journal: list[str]
    alerts: list[JournalEntry]
    stored_bytes: int
    home_folder: HomeCoverage  # in the JSON, `home` is a host's


def status(session: Session) -> Status:
    store, locations = session.store, session.locations
    return Status(
        state=locations.state,
        config=locations.config,
        workspace=session.workspace,
        checkpoint=can_be_root(session.workspace, locations.home),
        mode=session.settings.mode,
        budget=budget.of_agent(session, session.caller.subagent if session.caller else ""),
        trash=trash.count(store),
        approvals=approvals.live(store),
        denials=journal.blocks(store),
        journal=[entry.kind for entry in journal.tail(store, 5)],
        alerts=[alert for alert in journal.tail(store, 3, journal.ALERT) if alert.at > time.time() - DAY],
        stored_bytes=retention.usage(store),
        home_folder=home.coverage(session),
    )
