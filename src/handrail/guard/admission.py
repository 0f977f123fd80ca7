"""Before a call: gather the facts, decide, record the call, and save what is at stake."""

from __future__ import annotations

import os
from dataclasses import replace

from handrail.effects.command import UNKNOWN
from handrail.guard import completion, saving, verdicts
from handrail.guard.context import Context
from handrail.guard.facts import CallFacts
from handrail.guard.places import Places
from handrail.history import turns
from handrail.history.turns import CallState, CurrentTurn
from handrail.model import Call, Effect, Effects, Op, Opaque, OwnTool, Run, Verdict
from handrail.paths import within
from handrail.policy import decision, rules
from handrail.policy.zones import Zone
from handrail.store import approvals, charges, journal


def admit(context: Context, current: CurrentTurn, call: Call) -> Verdict:
    store = context.store
    if isinstance(call.action, Run) and call.action.shell_id:
        left_in = turns.shell_directory(store, current.conversation, call.agent, call.action.shell_id)
        call = replace(call, cwd=left_in or call.cwd)
    places = Places(context.locations, context.settings, current.workspace, call.added_folders)
    facts = CallFacts(call, places, (store, current))
    _audit(context, current, facts)
    completion.release_stale(context, current)
    return _decide_and_save(context, current, facts)


def check_write(context: Context, current: CurrentTurn, call: Call, path: str) -> Verdict:
    """Judge a write that a running call is about to make. What that call was approved for stands."""
    store, effect = context.store, Effect(Op.OVERWRITE, os.path.realpath(path), os.path.abspath(path))
    records = [record for record in turns.unfinished(store, current.conversation) if record.host_id == call.id]
    if not decision.uncovered([rules.permission_for(effect)], [one for record in records for one in record.approved]):
        return Verdict()
    places = Places(context.locations, context.settings, current.workspace)
    verdict, _ = verdicts.reach(context, current, CallFacts(call, places, (store, current), Effects((effect,))))
    if not verdict.allowed:
        journal.add(store, "fs-block", target=effect.path, caller=current.caller, reason=verdict.violations[0].reason)
    return verdict


def _decide_and_save(context: Context, current: CurrentTurn, facts: CallFacts) -> Verdict:
    store, call = context.store, facts.call
    writes = saving.is_needed(facts)
    verdicts.gather(context, facts)
    # The budget and the grants are taken in one step, so that of two racing calls only one gets the last of either.
    with store.transaction(durable=False):
        turns.mark_seen(store, call.agent.host)
        verdict, grants = verdicts.reach(context, current, facts)
        if not (verdict.allowed or (verdict.decision == "ask" and call.host_asks)):
            return verdict
        if not verdict.allowed and _is_too_grave_for_a_prompt(facts):
            return replace(verdict, decision="deny")
        record = _open(context, current, facts, verdict, writes=writes)
        charges.reserve(store, record, current.turn, call.agent.subagent, facts.cost)
    if not writes:
        return verdict
    try:
        unsaved = saving.before_call(context, current, record, facts, verdict)
    except BaseException:
        _withdraw(context, record, grants)
        raise
    if not facts.learn_unsaved(unsaved):
        return verdict
    # The person has not been told that these would be final.
    _withdraw(context, record, grants)
    return _decide_and_save(context, current, facts)


def _is_too_grave_for_a_prompt(facts: CallFacts) -> bool:
    """A prompt is answered with one key, so all is saved before it. For `rm -rf /*`, that would copy the machine."""
    home = os.path.realpath(facts.places.locations.home)
    return bool(facts.unsavable) and any(effect.removes and within(home, effect.path) for effect in facts.effects.items)


def _open(context: Context, current: CurrentTurn, facts: CallFacts, verdict: Verdict, *, writes: bool) -> int:
    call, effects = facts.call, facts.effects
    # A prompt that the person turns down leaves its call open, which must not keep them from their own commands.
    starts_programs = isinstance(call.action, Run | Opaque | OwnTool) and (verdict.allowed or not effects.complete)
    shell_id = call.action.shell_id if isinstance(call.action, Run) else None
    return turns.open_call(
        context.store,
        current.turn,
        call,
        CallState.RUNNING if verdict.allowed else CallState.ASKED,
        decision.permissions(verdict.violations),
        summary=facts.summary,
        host_pid=call.agent.pid if starts_programs else None,
        writes=writes,
        complete=effects.complete,
        request=verdict.request,
        shell_id=shell_id,
        shell_cwd=shell_id and (effects.cwd or UNKNOWN),
    )


def _withdraw(context: Context, record: int, grants: list[str]) -> None:
    saving.withdraw(context, record)
    turns.drop_call(context.store, record)
    approvals.give_back(context.store, grants)


def _audit(context: Context, current: CurrentTurn, facts: CallFacts) -> None:
    taken = [e for e in facts.effects.items if (e.removes or e.op is Op.DISCARD) and not e.fresh]
    guarded = [e for e in taken if facts.place_of(e).zone > Zone.FREE]
    if context.settings.audit and (targets := guarded or [effect for effect in taken if not effect.to]):
        with context.store.transaction(durable=False):
            tool, caller = facts.call.tool, current.caller
            journal.add(context.store, "audit", target=targets[0].path, tool=tool, caller=caller, paths=len(targets))
