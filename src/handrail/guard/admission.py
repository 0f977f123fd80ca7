"""Letting a call in: the budget and the grants are taken in one step, and then what is at stake is saved."""

from __future__ import annotations

import os
from dataclasses import replace

from handrail.effects.command import UNKNOWN
from handrail.guard import settling, surroundings
from handrail.guard.assessment import Assessment, assess, unsaved_violations
from handrail.guard.context import Context
from handrail.guard.refusing import refuse, refuse_overrun
from handrail.history import points, provenance, turns
from handrail.history.recovery import recover
from handrail.history.turns import CurrentTurn
from handrail.history.workspace import has_checkpoint
from handrail.hosts.dsh.config import snapshots
from handrail.hosts.dsh.config.files import composition_files
from handrail.model import Call, Effect, Effects, Op, Opaque, Rule, Run, Verdict
from handrail.paths import within
from handrail.policy import budget, protected
from handrail.policy.rules import permission_for, zone_violation
from handrail.policy.zones import Zones
from handrail.store import approvals, charges, journal


def admit(context: Context, current: CurrentTurn, call: Call) -> Verdict:
    store = context.store
    if isinstance(call.action, Run) and call.action.shell_id:
        left_in = turns.shell_directory(store, current.conversation, call.agent, call.action.shell_id)
        call = replace(call, cwd=left_in or call.cwd)
    zones = Zones(context.locations, context.settings, current.workspace)
    found = assess(call, zones, current.started, lambda effect: provenance.is_own_work(store, current, effect))
    _audit(context, current, call, found)
    if found.denied:
        return refuse(context, current, call.tool, found.violations, found.effects)
    if _overrun(context, current, call, found):
        settling.settle_stale(store, context.settings, current.conversation)
    return _reserve_and_save(context, current, call, found)


def check_write(context: Context, current: CurrentTurn, call_id: str, path: str) -> str | None:
    """Refuse a write to a protected path, unless its call was approved for it or a grant covers it."""
    store, effect = context.store, Effect(Op.OVERWRITE, os.path.realpath(path), os.path.abspath(path))
    place = Zones(context.locations, context.settings, current.workspace).of_effect(effect)
    if not (context.settings.block_writes and (found := zone_violation(permission_for(effect), place))):
        return None
    calls = [call for call in turns.unsettled(store, current.conversation) if call.host_id == call_id]
    if any(not approvals.uncovered([found.need], approvals.decode(call.approved)) for call in calls):
        return None
    if approvals.consume(store, [found.need], tool="fs"):
        return None
    journal.add(store, "fs-block", target=effect.path, caller=current.caller, reason=found.reason)
    return refuse(context, current, "fs", [found], Effects((effect,))).message


def _reserve_and_save(context: Context, current: CurrentTurn, call: Call, found: Assessment) -> Verdict:
    store, effects = context.store, found.effects
    writes = bool(effects.items or effects.dropped) or not effects.complete
    needs = [violation.need for violation in found.violations]
    verdict = Verdict(effects=effects)
    with store.transaction(durable=False):
        turns.mark_seen(store, call.agent.host)
        if over := _overrun(context, current, call, found):
            return refuse_overrun(context, current, call.tool, *over, effects)
        grants = approvals.consume(store, needs, tool=call.tool) if needs else []
        if grants is None:
            verdict = refuse(context, current, call.tool, found.violations, effects)
            if not call.host_asks:
                return verdict
        row = _open(context, current, call, found, verdict, writes=writes)
        charges.reserve(store, row, current.turn, call.agent.subagent, found.cost)
    if not writes:
        return verdict

    try:
        unsaved = _save(context, current, row, found)
    except BaseException:
        _withdraw(context, row, grants or [])
        raise
    surprises = [one for one in unsaved_violations(effects, unsaved) if one.need not in needs]
    if not surprises:
        return verdict
    # The person has not been told that these would be final.
    _withdraw(context, row, grants or [])
    return _reserve_and_save(context, current, call, replace(found, violations=(*found.violations, *surprises)))


def _overrun(context: Context, current: CurrentTurn, call: Call, found: Assessment) -> tuple[str, str] | None:
    if not (found.cost.files and call.agent.conversation):
        return None
    subagent = call.agent.subagent if context.settings.budget_scope == "agent" else None
    spent = charges.spent(context.store, current.turn, subagent)
    return budget.overrun(spent, found.cost, budget.limits(context.settings, current.extensions))


def _open(
    context: Context, current: CurrentTurn, call: Call, found: Assessment, verdict: Verdict, *, writes: bool
) -> int:
    action, effects = call.action, found.effects
    # A prompt that the person turns down leaves its call open, which must not keep them from their own commands.
    starts_programs = isinstance(action, Run | Opaque) and (verdict.allowed or not effects.complete)
    shell_id = action.shell_id if isinstance(action, Run) else None
    return turns.open_call(
        context.store,
        current.turn,
        call.agent,
        call.id,
        call.tool,
        host_pid=call.agent.pid if starts_programs else None,
        writes=writes,
        complete=effects.complete,
        lingers=writes and isinstance(action, Run) and action.background,
        approved=approvals.encode(violation.need for violation in found.violations),
        request=verdict.request,
        shell_id=shell_id,
        shell_cwd=shell_id and (effects.cwd or UNKNOWN),
    )


def _save(context: Context, current: CurrentTurn, row: int, found: Assessment) -> tuple[points.Unsaved, ...]:
    store, locations, effects = context.store, context.locations, found.effects
    recover(store)
    approved = [violation.need.target for violation in found.violations if violation.rule is Rule.PROTECTED]
    composition = composition_files(locations.dsh_home) if approved or not effects.complete else []
    if any(within(file, path) or within(os.path.realpath(file), path) for file in composition for path in approved):
        snapshots.take(store, locations.dsh_home, context.settings, "before-approved-change")
    extras: tuple[str, ...] = ()
    if not effects.complete:
        secret = protected.credentials(locations)
        # The hosts rewrite `.claude.json` all the time, and it may hold a key.
        settings = [
            file for file in protected.hook_settings(locations, current.workspace) if ".claude.json" not in file
        ]
        nearby = surroundings.files_in(effects.visited, current.workspace, locations.home)
        wanted = map(os.path.realpath, (*effects.named, *composition, *settings, locations.config, *nearby))
        extras = tuple(path for path in dict.fromkeys(wanted) if not any(within(path, root) for root in secret))
    checkpoint = not effects.complete and has_checkpoint(current.workspace, locations.home)
    return points.save(
        store, row, points.Plan(current.workspace, effects, extras, checkpoint), context.settings
    ).unsaved


def _withdraw(context: Context, row: int, grants: list[str]) -> None:
    points.forget(context.store, row)
    turns.drop_call(context.store, row)
    approvals.give_back(context.store, grants)


def _audit(context: Context, current: CurrentTurn, call: Call, found: Assessment) -> None:
    guarded = [violation.need.target for violation in found.violations if violation.need.kind == "delete"]
    deletes = [e.path for e in found.effects.items if e.op in (Op.DELETE, Op.DISCARD) and not e.fresh]
    if context.settings.audit and (targets := guarded or deletes):
        with context.store.transaction(durable=False):
            journal.add(
                context.store, "audit", target=targets[0], tool=call.tool, caller=current.caller, paths=len(targets)
            )
