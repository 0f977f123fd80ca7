"""Saying no: filing the request that would admit the call, and keeping the record."""

from __future__ import annotations

from collections.abc import Sequence

from handrail.guard.means import Means
from handrail.model import Effects, Verdict
from handrail.policy import refusals
from handrail.policy.rules import Finding, Rule
from handrail.store import approvals, journal
from handrail.store.turns import Standing


def refuse(
    means: Means, standing: Standing | None, tool: str, findings: Sequence[Finding], effects: Effects
) -> Verdict:
    """Deny, or ask if a person's yes would admit the call."""
    store, first = means.store, refusals.leading(findings)
    need, question, request = first.need, "", None
    with store.transaction(durable=False):
        if first.approvable:
            question = refusals.assessment(findings)
            needs = list(dict.fromkeys(found.need for found in findings))
            request = approvals.request(store, needs, question, by="agent").id
        same = f"{need.kind} {first.rule} {need.target}"
        attempts = journal.add_attempt(store, standing.conversation, same) if standing else 1
        _record(means, standing, tool, first.rule, need.target, first.reason, ref=request, attempts=attempts)
    message = refusals.refusal(findings, host=standing.host if standing else "", request=request, attempts=attempts)
    return Verdict("ask" if request else "deny", first.rule, message, question, request, effects)


def refuse_overrun(means: Means, standing: Standing, tool: str, path: str, message: str, effects: Effects) -> Verdict:
    with means.store.transaction(durable=False):
        _record(means, standing, tool, Rule.BUDGET, path, message, ref=None, attempts=1)
    return Verdict("deny", Rule.BUDGET, message, effects=effects)


def _record(
    means: Means,
    standing: Standing | None,
    tool: str,
    rule: str,
    target: str,
    reason: str,
    *,
    ref: str | None,
    attempts: int,
) -> None:
    store, caller = means.store, standing.caller if standing else None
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
    journal.raise_alerts(store, means.settings)
