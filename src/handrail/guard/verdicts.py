"""Deciding on a call and recording the decision, in one transaction: a grant is used, or a refusal is filed."""

from __future__ import annotations

from handrail.guard.context import Context
from handrail.guard.facts import CallFacts, describe
from handrail.history.turns import CurrentTurn
from handrail.model import Verdict
from handrail.policy import budget, decision, refusals
from handrail.policy.budget import Balance
from handrail.store import approvals, charges, journal


def balance(context: Context, current: CurrentTurn, subagent: str) -> Balance:
    whose = subagent if context.settings.budget_scope == "agent" else None
    return Balance(
        charges.spent(context.store, current.turn, whose), budget.limits(context.settings, current.extensions)
    )


def gather(context: Context, facts: CallFacts) -> Verdict:
    """Decide as if with no budget and no grant. That gathers the facts, which is best done before taking a lock."""
    verdict = decision.decide(facts, context.settings, None)
    if verdict.decision != "deny":
        facts.cost  # noqa: B018
    return verdict


def reach(context: Context, current: CurrentTurn | None, facts: CallFacts) -> tuple[Verdict, list[str]]:
    """Return the verdict, and the ids of the grants that it used up."""
    store, call, first = context.store, facts.call, gather(context, facts)
    with store.transaction(durable=False):
        has_budget = first.decision != "deny" and bool(facts.cost.files and call.agent.conversation)
        left = balance(context, current, call.agent.subagent) if current and has_budget else None
        grants = approvals.grants_for(store, decision.permissions(first.violations))
        verdict = decision.decide(facts, context.settings, left, [one for grant in grants for one in grant.needs])
        if not verdict.allowed:
            return _refused(context, current, facts, verdict), []
        approvals.consume(store, grants, tool=call.tool)
    return verdict, [grant.id for grant in grants]


def in_words(verdict: Verdict, facts: CallFacts, *, request: str | None = None, attempts: int = 1) -> Verdict:
    if verdict.allowed:
        return verdict
    wanted = verdict.violations[0].permission
    target = "" if wanted.kind == "call" else describe(wanted.target)
    host = facts.places.locations.host(facts.call.agent.host)
    return refusals.worded(verdict, host, target, request=request, attempts=attempts)


def _refused(context: Context, current: CurrentTurn | None, facts: CallFacts, verdict: Verdict) -> Verdict:
    """File the request that would admit the call, if a person's yes would, and write the refusal down."""
    store, first, request = context.store, verdict.violations[0], None
    if verdict.decision == "ask":
        wanted = decision.permissions(verdict.violations)
        request = approvals.request(store, wanted, refusals.assessment(verdict.violations), by="agent").id
    same = f"{first.permission.kind} {first.rule} {first.permission.target}"
    attempts = journal.add_attempt(store, current.conversation, same) if current else 1
    journal.add(
        store,
        "guard-block",
        target=first.permission.target,
        ref=request,
        tool=facts.call.tool,
        caller=current.caller if current else None,
        reason=first.reason,
        rule=first.rule,
        attempts=attempts,
    )
    journal.add_blocks(store, facts.call.tool)
    journal.raise_alerts(store, context.settings)
    return in_words(verdict, facts, request=request, attempts=attempts)
