"""After a call: recording what it really changed, and keeping or releasing what it reserved."""

from __future__ import annotations

import time

from handrail.guard import saving
from handrail.guard.context import Context
from handrail.history import turns
from handrail.history.turns import CallRecord, CallState, CurrentTurn
from handrail.store import approvals, charges

STALE_SECONDS = 120


def finish_call(
    context: Context, current: CurrentTurn, host_id: str, ok: bool | None, *, reported: bool, seconds: float | None
) -> None:
    """Close a call. `reported` says that this is its own post-tool event, which alone proves that it ran."""
    if not (call := turns.with_id(context.store, current.conversation, host_id)):
        return
    if call.state is CallState.DONE:
        if not reported:  # the host's last word on it, which comes once all its hooks have run
            saving.after_hooks(context, current, call)
        return
    _close(context, call, ok, reported=reported, seconds=seconds)
    if call.request and reported:
        approvals.answered_in_host(context.store, call.request, by=f"{current.host}-prompt", tool=call.tool)


def note_prompt(context: Context, current: CurrentTurn, subagent: str) -> None:
    """The host is asking the person. It does not say about which call, and asks about the latest."""
    waiting = [call for call in turns.unfinished(context.store, current.conversation) if call.subagent == subagent]
    if waiting:
        saving.prompted(context, waiting[-1])


def finish_left_open(context: Context, current: CurrentTurn, subagent: str) -> None:
    """Close an agent's calls that have had no result. One may still come for them."""
    for call in turns.unfinished(context.store, current.conversation):
        if call.subagent == subagent:
            _close(context, call, None, reported=False)


def finish_earlier_turns(context: Context, current: CurrentTurn) -> None:
    """Close what an ending turn left open. A sub-agent may be at work in the background, so it gets one more turn."""
    for call in turns.unfinished(context.store, current.conversation):
        if call.subagent and call.is_open:
            _release(context, call)
        else:
            _close(context, call, None, reported=False)


def release_stale(context: Context, current: CurrentTurn) -> None:
    """Free the reservations of edits that a host dropped without a word."""
    for call in turns.unfinished(context.store, current.conversation):
        if call.state is CallState.RUNNING and call.host_pid is None and call.opened < time.time() - STALE_SECONDS:
            _release(context, call)


def _release(context: Context, call: CallRecord) -> None:
    """Close a call's record, while the history goes on waiting for its result."""
    store, changed = context.store, saving.so_far(context, call)
    with store.transaction(durable=False):
        if not changed:
            charges.release(store, call.id)
        turns.close_call(store, call.id, CallState.UNREPORTED, may_still_write=bool(call.writes))


def _close(
    context: Context, call: CallRecord, ok: bool | None, *, reported: bool, seconds: float | None = None
) -> None:
    store, changed = context.store, saving.after_call(context, call, reported=reported, seconds=seconds)
    with store.transaction(durable=False):
        if call.is_open and not (ok or changed):
            charges.release(store, call.id)
        if call.request and not reported:
            approvals.dismiss(store, call.request)
        if ok is False and not changed:
            turns.forget_shell_move(store, call.id)
        turns.close_call(store, call.id, CallState.DONE if reported else CallState.UNREPORTED, may_still_write=False)
