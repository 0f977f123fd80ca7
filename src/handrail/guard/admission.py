"""Letting a call in: the budget and the grants are taken in one step, and then what is at stake is saved."""

from __future__ import annotations

import os
from dataclasses import replace

from handrail.composition import snapshots
from handrail.composition.files import composition_files
from handrail.effects.command import UNKNOWN
from handrail.guard import provenance, settling, surroundings
from handrail.guard.assessment import Assessment, assess, unsaved_findings
from handrail.guard.means import Means
from handrail.guard.refusing import refuse, refuse_overrun
from handrail.guard.workspace import has_checkpoint
from handrail.model import Call, Effect, Effects, Op, Opaque, Run, Verdict
from handrail.paths import within
from handrail.policy import budget, protected
from handrail.policy.rules import Rule, need_of, zone_finding
from handrail.policy.zones import Zones
from handrail.store import approvals, journal, ledger, saving, turns
from handrail.store.recovery import recover
from handrail.store.turns import Standing


def admit(means: Means, standing: Standing, call: Call) -> Verdict:
    store = means.store
    if isinstance(call.action, Run) and call.action.shell_id:
        left_in = turns.shell_directory(store, standing.conversation, call.agent, call.action.shell_id)
        call = replace(call, cwd=left_in or call.cwd)
    zones = Zones(means.locations, means.settings, standing.workspace)
    found = assess(call, zones, standing.started, lambda effect: provenance.is_own_work(store, standing, effect))
    _audit(means, standing, call, found)
    if found.denied:
        return refuse(means, standing, call.tool, found.findings, found.effects)
    if _overrun(means, standing, call, found):
        settling.settle_stale(store, means.settings, standing.conversation)
    return _reserve_and_save(means, standing, call, found)


def check_write(means: Means, standing: Standing, call_id: str, path: str) -> str | None:
    """Refuse a write to a protected path, unless its call was approved for it or a grant covers it."""
    store, effect = means.store, Effect(Op.OVERWRITE, os.path.realpath(path), os.path.abspath(path))
    place = Zones(means.locations, means.settings, standing.workspace).of_effect(effect)
    if not (means.settings.block_writes and (found := zone_finding(need_of(effect), place))):
        return None
    calls = [call for call in turns.unsettled(store, standing.conversation) if call.host_id == call_id]
    if any(not approvals.uncovered([found.need], approvals.decode(call.approved)) for call in calls):
        return None
    if approvals.consume(store, [found.need], tool="fs"):
        return None
    journal.add(store, "fs-block", target=effect.path, caller=standing.caller, reason=found.reason)
    return refuse(means, standing, "fs", [found], Effects((effect,))).message


def _reserve_and_save(means: Means, standing: Standing, call: Call, found: Assessment) -> Verdict:
    store, effects = means.store, found.effects
    writes = bool(effects.items or effects.dropped) or not effects.complete
    needs = [finding.need for finding in found.findings]
    verdict = Verdict(effects=effects)
    with store.transaction(durable=False):
        turns.mark_seen(store, call.agent.host)
        if over := _overrun(means, standing, call, found):
            return refuse_overrun(means, standing, call.tool, *over, effects)
        grants = approvals.consume(store, needs, tool=call.tool) if needs else []
        if grants is None:
            verdict = refuse(means, standing, call.tool, found.findings, effects)
            if not call.host_asks:
                return verdict
        row = _open(means, standing, call, found, verdict, writes=writes)
        ledger.reserve(store, row, standing.turn, call.agent.subagent, found.cost)
    if not writes:
        return verdict

    try:
        unsaved = _save(means, standing, row, found)
    except BaseException:
        _withdraw(means, row, grants or [])
        raise
    surprises = [one for one in unsaved_findings(effects, unsaved) if one.need not in needs]
    if not surprises:
        return verdict
    # The person has not been told that these would be final.
    _withdraw(means, row, grants or [])
    return _reserve_and_save(means, standing, call, replace(found, findings=(*found.findings, *surprises)))


def _overrun(means: Means, standing: Standing, call: Call, found: Assessment) -> tuple[str, str] | None:
    if not (found.cost.files and call.agent.conversation):
        return None
    subagent = call.agent.subagent if means.settings.budget_scope == "agent" else None
    spent = ledger.spent(means.store, standing.turn, subagent)
    return budget.overrun(spent, found.cost, budget.limits(means.settings, standing.extensions))


def _open(means: Means, standing: Standing, call: Call, found: Assessment, verdict: Verdict, *, writes: bool) -> int:
    action, effects = call.action, found.effects
    # A prompt that the person turns down leaves its call open, which must not keep them from their own commands.
    starts_programs = isinstance(action, Run | Opaque) and (verdict.allowed or not effects.complete)
    shell_id = action.shell_id if isinstance(action, Run) else None
    return turns.open_call(
        means.store,
        standing.turn,
        call.agent,
        call.id,
        call.tool,
        host_pid=call.agent.pid if starts_programs else None,
        writes=writes,
        complete=effects.complete,
        lingers=writes and isinstance(action, Run) and action.background,
        approved=approvals.encode(finding.need for finding in found.findings),
        request=verdict.request,
        shell_id=shell_id,
        shell_cwd=shell_id and (effects.cwd or UNKNOWN),
    )


def _save(means: Means, standing: Standing, row: int, found: Assessment) -> tuple[saving.Unsaved, ...]:
    store, locations, effects = means.store, means.locations, found.effects
    recover(store)
    approved = [finding.need.target for finding in found.findings if finding.rule is Rule.PROTECTED]
    composition = composition_files(locations.dsh_home) if approved or not effects.complete else []
    if any(within(file, path) or within(os.path.realpath(file), path) for file in composition for path in approved):
        snapshots.take(store, locations.dsh_home, means.settings, "before-approved-change")
    extras: tuple[str, ...] = ()
    if not effects.complete:
        secret = protected.credentials(locations)
        # The hosts rewrite `.claude.json` all the time, and it may hold a key.
        settings = [
            file for file in protected.hook_settings(locations, standing.workspace) if ".claude.json" not in file
        ]
        nearby = surroundings.files_in(effects.visited, standing.workspace, locations.home)
        wanted = map(os.path.realpath, (*effects.named, *composition, *settings, locations.config, *nearby))
        extras = tuple(path for path in dict.fromkeys(wanted) if not any(within(path, root) for root in secret))
    checkpoint = not effects.complete and has_checkpoint(standing.workspace, locations.home)
    return saving.save(store, row, saving.Plan(standing.workspace, effects, extras, checkpoint), means.settings).unsaved


def _withdraw(means: Means, row: int, grants: list[str]) -> None:
    saving.forget(means.store, row)
    turns.drop_call(means.store, row)
    approvals.give_back(means.store, grants)


def _audit(means: Means, standing: Standing, call: Call, found: Assessment) -> None:
    guarded = [finding.need.target for finding in found.findings if finding.need.kind == "delete"]
    deletes = [e.path for e in found.effects.items if e.op in (Op.DELETE, Op.DISCARD) and not e.fresh]
    if means.settings.audit and (targets := guarded or deletes):
        with means.store.transaction(durable=False):
            journal.add(
                means.store, "audit", target=targets[0], tool=call.tool, caller=standing.caller, paths=len(targets)
            )
