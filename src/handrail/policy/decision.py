"""The one decision. The hooks, `explain`, the model's tools and the Python API all get their verdict here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from handrail.model import Decision, Permission, Rule, Verdict, Violation
from handrail.paths import fold, lineage
from handrail.policy import budget, rules
from handrail.policy.budget import Balance
from handrail.policy.rules import Facts
from handrail.settings import Settings

_ON_PATHS = ("write", "delete")
_GRAVEST_FIRST = (Rule.PERSONAL, Rule.LIMIT, Rule.PROTECTED, Rule.TREE, Rule.FINAL)


def decide(
    facts: Facts,
    settings: Settings,
    balance: Balance | None,
    granted: Sequence[Permission] = (),
    remembered: Sequence[Permission] = (),
) -> Verdict:
    """Return a verdict without its words. An allowed one lists the violations that `granted` covers.

    `remembered` is what the person has said yes to earlier in the conversation.
    """
    violations = rules.judge(facts, settings)
    if not all(found.approvable for found in violations):
        return _verdict("deny", facts, violations)
    if remembered and settings.preset == "balanced":
        new = set(uncovered(permissions(violations), remembered))
        violations = [found for found in violations if found.permission in new or not found.lasting]
    if balance and (overrun := budget.overrun(balance, facts.cost, settings)):
        if not overrun.approvable:
            return _verdict("deny", facts, [overrun])
        violations.append(overrun)
    violations += [rules.unsaved(effect, reason) for effect, reason in facts.unsavable.items()]
    return _verdict("ask" if uncovered(permissions(violations), granted) else "allow", facts, violations)


def permissions(violations: Iterable[Violation]) -> list[Permission]:
    return list(dict.fromkeys(found.permission for found in violations))


def uncovered(wanted: Iterable[Permission], granted: Iterable[Permission]) -> list[Permission]:
    """Return the permissions that consent to `granted` does not extend to."""

    def key(kind: str, target: str) -> tuple[str, str]:
        return kind, fold(target) if kind in _ON_PATHS else target

    def is_covered(one: Permission) -> bool:
        ways = [(one.target, one.recursive)]
        if one.kind in _ON_PATHS:
            ways += [(folder, True) for folder in lineage(one.target)]
        return any(
            (key(one.kind, target), recursive, final) in given
            for target, recursive in ways
            for final in {True, one.final}
        )

    given = {(key(one.kind, one.target), one.recursive, one.final) for one in granted}
    return [one for one in wanted if not is_covered(one)]


def _verdict(decision: Decision, facts: Facts, violations: Iterable[Violation]) -> Verdict:
    def gravity(found: Violation) -> tuple[bool, int]:
        return found.approvable, (*_GRAVEST_FIRST, found.rule).index(found.rule)

    ordered = tuple(sorted(violations, key=gravity))
    rule = None if decision == "allow" else ordered[0].rule
    return Verdict(decision, rule, effects=facts.effects, violations=ordered)
