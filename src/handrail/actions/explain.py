"""What a call would touch, and the verdict. It changes nothing, not even Handrail's state."""

from __future__ import annotations

import os
from dataclasses import dataclass

from handrail.actions.session import Session
from handrail.guard import verdicts
from handrail.guard.facts import CallFacts, describe
from handrail.guard.places import Places
from handrail.history.workspace import find_workspace
from handrail.model import Action, Agent, Call, Cost, Effect, Verdict
from handrail.policy import budget, decision


@dataclass(frozen=True, slots=True)
class Explanation:
    verdict: Verdict
    zones: dict[Effect, str]


def explain(session: Session, action: Action, cwd: str) -> Explanation:
    """Judge a call as the first of a new conversation, with no grant."""
    workspace = find_workspace(cwd, session.locations.home)
    settings = session.guard.settings_for(session.host, workspace)
    call = Call(Agent(session.host, ""), "", "explain", cwd, action)
    facts = CallFacts(call, Places(session.locations, settings, workspace), None)
    verdict = decision.decide(facts, settings, budget.Balance(Cost(), budget.limits(settings)))
    zones = {effect: facts.place_of(effect).zone.label for effect in facts.effects.items}
    return Explanation(verdicts.in_words(verdict, facts), zones)


def at_stake(effect: Effect) -> str:
    if effect.fresh:
        return "nothing: this command made it"
    return describe(effect.path) if os.path.lexists(effect.path) else "nothing: it is new"
