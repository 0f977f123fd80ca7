"""After a call: recording what it really changed, and keeping or releasing what it reserved."""

from __future__ import annotations

import time

from handrail.guard import saving
from handrail.guard.context import Context
from handrail.history import turns
from handrail.history.turns import CallRecord, CallState, CurrentTurn
from handrail.store import approvals, charges

STALE_SECONDS = 120


def finish_call(context: Context, current: CurrentTurn, host_id: str, ok: bool | None, *, reported: bool) -> None:
    """Close a call. `reported` says that this is its own post-tool event, which alone proves that it ran.

    Of several calls with one id, the oldest open one is meant.
    """
    store = context.store
    matching = [call for call in turns.unfinished(store, current.conversation) if call.host_id == host_id]
    call = min(matching, key=lambda call: not call.is_open, default=None)
    if not call or not (reported or call.is_open):
        return
    in_background = call.may_still_write and call.is_open and reported
    _close(context, call, CallState.DONE if reported else CallState.UNREPORTED, ok, late=False, final=not in_background)
    if call.request and reported:
        approvals.answered_in_host(store, call.request, by=f"{current.host}-prompt", tool=call.tool)


def finish_left_open(context: Context, current: CurrentTurn, subagent: str) -> None:
    """Close an agent's calls that have had no result. One may still come for them."""
    for call in turns.unfinished(context.store, current.conversation):
        if call.subagent == subagent:
            _close_unreported(context, call, final=False)


def finish_earlier_turns(context: Context, current: CurrentTurn) -> None:
    """Look once more at what an ending turn left open, and for the last time at what came before it."""
    for call in turns.unfinished(context.store, current.conversation):
        _close_unreported(context, call, final=not call.is_open)


def release_stale(context: Context, current: CurrentTurn) -> None:
    """Free the reservations of edits that a host dropped without a word."""
    for call in turns.unfinished(context.store, current.conversation):
        if call.state is CallState.RUNNING and call.host_pid is None and call.opened < time.time() - STALE_SECONDS:
            _close_unreported(context, call, final=False)


def _close_unreported(context: Context, call: CallRecord, *, final: bool) -> None:
    _close(context, call, CallState.UNREPORTED if call.is_open else call.state, None, late=True, final=final)


def _close(context: Context, call: CallRecord, state: CallState, ok: bool | None, *, late: bool, final: bool) -> None:
    store, changed = context.store, saving.after_call(context, call, late=late, final=final)
    with store.transaction(durable=False):
        if call.is_open and not (ok or changed):
            charges.release(store, call.id)
        if call.request and state is CallState.UNREPORTED:
            approvals.dismiss(store, call.request)
        if ok is False and not changed:
            turns.forget_shell_move(store, call.id)
        turns.close_call(store, call.id, state, may_still_write=bool(call.writes) and not final)
