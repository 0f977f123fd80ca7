"""Deciding on a call and recording the decision, in one transaction: a grant is used, or a refusal is filed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from handrail.git import content
from handrail.guard.context import Context
from handrail.guard.facts import CallFacts, describe
from handrail.history.turns import CurrentTurn
from handrail.model import Rule, Verdict, Violation
from handrail.policy import budget, decision, questions, refusals
from handrail.policy.budget import Balance
from handrail.policy.questions import Stakes
from handrail.store import approvals, charges, consents, journal


def balance(context: Context, current: CurrentTurn, subagent: str) -> Balance:
    store, settings = context.store, context.settings
    spent = charges.spent(store, current.turn, subagent if settings.budget_scope == "agent" else None)
    limit = budget.limits(settings, charges.extensions(store, current.turn))
    return Balance(spent, limit, current.caller, consents.is_budget_lifted(store, current.turn))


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
        remembered = consents.of_conversation(store, current.conversation) if current and first.violations else []
        verdict, grants = decision.decide(facts, context.settings, left, (), remembered), []
        if verdict.decision == "ask" and (
            grants := approvals.grants_for(store, decision.permissions(verdict.violations))
        ):
            granted = [permission for grant in grants for permission in grant.needs]
            verdict = decision.decide(facts, context.settings, left, granted, remembered)
        if not verdict.allowed:
            return _refused(context, current, facts, verdict), []
        approvals.consume(store, grants, tool=call.tool)
    return verdict, [grant.id for grant in grants]


def in_words(verdict: Verdict, facts: CallFacts, *, attempts: int = 1) -> Verdict:
    """Give a verdict the model's words."""
    if verdict.allowed:
        return verdict
    if verdict.rule == Rule.BUDGET and verdict.decision == "deny":
        return refusals.of_budget(verdict, fits_a_turn=budget.fits_a_turn(facts.cost, facts.places.settings))
    first = verdict.violations[0]
    target = describe(first.permission.target) if first.effect else ""
    return refusals.worded(verdict, facts.places.locations.host(facts.call.agent.host), target, attempts=attempts)


def question(violations: Sequence[Violation], facts: CallFacts) -> str:
    """Return what the person is asked."""
    discarded = [found.permission.target for found in violations if found.rule is Rule.DISCARD and found.effect]
    lines = content.uncommitted_lines(discarded) if discarded else {}
    stakes = Stakes(facts.places.workspace, facts.places.locations.home, lines, facts.has_changed_any(discarded))
    return questions.question(violations, stakes)


def _refused(context: Context, current: CurrentTurn | None, facts: CallFacts, verdict: Verdict) -> Verdict:
    """File the request that would admit the call, if a person's yes would, and write the refusal down."""
    store, first = context.store, verdict.violations[0]
    if verdict.decision == "ask":
        asked, wanted = question(verdict.violations, facts), decision.permissions(verdict.violations)
        id = approvals.request(
            store, wanted, asked, by="agent", command=facts.summary, workspace=facts.places.workspace
        ).id
        verdict = replace(verdict, request=id, question=f"Request {id}: {asked}")
    same = f"{first.permission.kind} {first.rule} {first.permission.target}"
    attempts = journal.add_attempt(store, current.conversation, same) if current else 1
    journal.add(
        store,
        "guard-block",
        target=first.permission.target,
        ref=verdict.request,
        tool=facts.call.tool,
        caller=current.caller if current else None,
        reason=first.reason,
        rule=first.rule,
        attempts=attempts,
    )
    journal.add_blocks(store, facts.call.tool)
    journal.raise_alerts(store, context.settings)
    return in_words(verdict, facts, attempts=attempts)
