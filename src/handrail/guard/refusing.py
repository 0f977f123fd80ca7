"""Saying no: filing the request that would admit the call, and keeping the record."""

from __future__ import annotations

from collections.abc import Sequence

from handrail.guard.context import Context
from handrail.history.turns import CurrentTurn
from handrail.model import Effects, Rule, Verdict
from handrail.policy import refusals
from handrail.policy.rules import Violation
from handrail.store import approvals, journal


def refuse(
    context: Context, current: CurrentTurn | None, tool: str, violations: Sequence[Violation], effects: Effects
) -> Verdict:
    """Deny, or ask if a person's yes would admit the call."""
    store, first = context.store, refusals.leading(violations)
    need, question, request = first.need, "", None
    with store.transaction(durable=False):
        if first.approvable:
            question = refusals.assessment(violations)
            needs = list(dict.fromkeys(found.need for found in violations))
            request = approvals.request(store, needs, question, by="agent").id
        same = f"{need.kind} {first.rule} {need.target}"
        attempts = journal.add_attempt(store, current.conversation, same) if current else 1
        _record(context, current, tool, first.rule, need.target, first.reason, ref=request, attempts=attempts)
    message = refusals.refusal(violations, host=current.host if current else "", request=request, attempts=attempts)
    return Verdict("ask" if request else "deny", first.rule, message, question, request, effects)


def refuse_overrun(
    context: Context, current: CurrentTurn, tool: str, path: str, message: str, effects: Effects
) -> Verdict:
    with context.store.transaction(durable=False):
        _record(context, current, tool, Rule.BUDGET, path, message, ref=None, attempts=1)
    return Verdict("deny", Rule.BUDGET, message, effects=effects)


def _record(
    context: Context,
    current: CurrentTurn | None,
    tool: str,
    rule: str,
    target: str,
    reason: str,
    *,
    ref: str | None,
    attempts: int,
) -> None:
    store, caller = context.store, current.caller if current else None
    journal.add(
        store,
        "guard-block",
        target=target,
        ref=ref,
        tool=tool,
        caller=caller,
        reason=reason,
        rule=rule,
        attempts=attempts,
    )
    journal.add_blocks(store, tool)
    journal.raise_alerts(store, context.settings)
