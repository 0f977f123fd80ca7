"""What the status says of DSH, in the lines that the JavaScript plugin printed."""

from __future__ import annotations

import os
from typing import Any

from handrail.actions.session import Session
from handrail.hosts.dsh.legacy import plugin_state
from handrail.hosts.dsh.spec import SPEC
from handrail.store import snapshots


def fields(session: Session) -> dict[str, Any]:
    home = session.locations.home_of(SPEC)
    ids = [snapshot.id for snapshot in snapshots.listed(session.store, home)]
    return {"home": home, "snapshots": ids, "legacy": plugin_state.waiting(session.store, home)}


def with_own_lines(session: Session, lines: list[str]) -> list[str]:
    """Add DSH's lines to the status, if DSH is on this machine or was asked about."""
    was_asked = session.host == SPEC.name or session.locations.given_home
    if not was_asked and not os.path.isdir(session.locations.home_of(SPEC)):
        return lines
    home, ids, legacy = fields(session).values()
    newest = f" ({', '.join(ids[:5])})" if ids else ""
    lines = [f"home={home}", lines[0], f"snapshots={len(ids)}{newest}", *lines[1:]]
    if legacy:
        lines.append(f"Run `handrail import` to bring over the trash, snapshots and journal in {legacy}.")
    return lines
