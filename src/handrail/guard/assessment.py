"""Gathering the facts about a call and putting them to the rules. Nothing here writes."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from handrail.effects.foresee import foresee
from handrail.guard.costs import cost_of
from handrail.history import points, provenance
from handrail.history.workspace import find_workspace
from handrail.model import Call, Cost, Effect, Effects, Op, Reconfigure, Rule, Run, Verdict
from handrail.paths import lineage
from handrail.policy import budget, refusals, rules
from handrail.policy.rules import Violation
from handrail.policy.zones import Zones
from handrail.settings import Locations, Settings


@dataclass(frozen=True, slots=True)
class Assessment:
    effects: Effects
    violations: tuple[Violation, ...]
    cost: Cost
    zones: Zones

    @property
    def denied(self) -> bool:
        return any(not found.approvable for found in self.violations)


def assess(call: Call, zones: Zones, started: float, is_own_work: Callable[[Effect], bool]) -> Assessment:
    """`started` is when the conversation began."""
    locations, settings = zones.locations, zones.settings
    effects = foresee(call.action, call.cwd, locations)
    discarded = [effect.path for effect in effects.items if effect.op is Op.DISCARD and not effect.bound]
    generated = provenance.generated(discarded, locations.home) if discarded else set()
    facts = rules.Facts(
        zones,
        identity=_identity(call),
        runs=isinstance(call.action, Run),
        is_project_script=cache(lambda script: provenance.predates(script, started)),
        is_expendable=lambda effect: effect.path in generated or is_own_work(effect),
    )
    violations = rules.judge(effects, facts, settings)
    if any(not found.approvable for found in violations):
        return Assessment(effects, tuple(violations), Cost(), zones)
    if effects.items:
        violations += unsaved_violations(effects, points.unsavable(locations.state, effects, settings))
    return Assessment(effects, tuple(violations), cost_of(call, effects, zones, is_own_work), zones)


def unsaved_violations(effects: Effects, unsaved: Sequence[points.Unsaved]) -> list[Violation]:
    """Lay each path that cannot be saved at the door of the effect that reaches it."""
    by_path = {effect.path: effect for effect in sorted(effects.items, key=lambda effect: effect.removes)}
    violations = {}
    for one in unsaved:
        effect = next((by_path[path] for path in lineage(one.path) if path in by_path), Effect(Op.OVERWRITE, one.path))
        subject = "it" if one.path == effect.path else one.path
        violations[effect.path] = rules.unsaved(effect, f"{subject} cannot be saved: {one.reason}")
    return list(violations.values())


def explain(call: Call, locations: Locations, settings: Settings) -> tuple[Verdict, Assessment]:
    """Judge a call as the first of a new conversation, with no grant and no state."""
    zones = Zones(locations, settings, find_workspace(call.cwd, locations.home))
    found = assess(call, zones, time.time(), lambda _: False)
    if not found.denied and (over := budget.overrun(Cost(), found.cost, budget.limits(settings))):
        return Verdict("deny", Rule.BUDGET, over[1], effects=found.effects), found
    if not found.violations:
        return Verdict(effects=found.effects), found
    message = refusals.refusal(found.violations, host=call.agent.host)
    rule = refusals.leading(found.violations).rule
    return Verdict("deny" if found.denied else "ask", rule, message, effects=found.effects), found


def _identity(call: Call) -> str:
    if isinstance(call.action, Run):
        return f"{call.action.text} (in {call.cwd})"
    return call.action.summary if isinstance(call.action, Reconfigure) else f"{call.tool}: {call.action}"
