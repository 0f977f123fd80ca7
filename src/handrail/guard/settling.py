"""Closing calls: recording what each really changed, and keeping or releasing what it reserved."""

from __future__ import annotations

import time

from handrail.history import points, turns
from handrail.history.turns import CallRecord, CurrentTurn
from handrail.settings import Settings
from handrail.store import approvals, charges
from handrail.store.database import Store

STALE_SECONDS = 120


def settle_reported(store: Store, settings: Settings, current: CurrentTurn, host_id: str, ok: bool | None) -> None:
    """Settle the call whose result the host has reported. Of several with one id, the oldest open one is meant."""
    matching = [call for call in turns.unsettled(store, current.conversation) if call.host_id == host_id]
    if call := min(matching, key=lambda call: call.closed is not None, default=None):
        in_background = bool(call.lingers) and call.closed is None
        ran = _settle(store, settings, call, ok=ok, late=False, final=not in_background)
        if ran and call.request:
            approvals.answered_in_host(store, call.request, by=f"{current.host}-prompt", tool=call.tool)


def settle_left_open(store: Store, settings: Settings, conversation: int, subagent: str | None = None) -> None:
    """Settle the calls that have had no result, of one agent or of all. A result may still come for them."""
    for call in turns.unsettled(store, conversation):
        if subagent in (None, call.subagent):
            _settle(store, settings, call, ok=None, late=True, final=False)


def settle_earlier_turns(store: Store, settings: Settings, current: CurrentTurn) -> None:
    """Look once more at what an ending turn left open, and for the last time at what came before it."""
    for call in turns.unsettled(store, current.conversation):
        _settle(store, settings, call, ok=None, late=True, final=call.closed is not None)


def settle_stale(store: Store, settings: Settings, conversation: int) -> None:
    """Free the reservations of edits that a host dropped without a word."""
    for call in turns.unsettled(store, conversation):
        if call.closed is None and call.host_pid is None and call.opened < time.time() - STALE_SECONDS:
            _settle(store, settings, call, ok=None, late=True, final=False)


def _settle(store: Store, settings: Settings, call: CallRecord, *, ok: bool | None, late: bool, final: bool) -> bool:
    """Return whether the call is known to have run."""
    changed = bool(call.writes) and bool(points.settle(store, call.id, settings, late=late, final=final))
    with store.transaction(durable=False):
        if not (ok or changed) and call.closed is None:
            charges.release(store, call.id)
        if ok is False and not changed:
            turns.forget_shell_move(store, call.id)
        turns.close_call(store, call.id, lingers=bool(call.writes) and not final)
    return bool(ok) or changed
