"""The rules apply to what Handrail does to files itself, for the model or the person."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.guard import verdicts
from handrail.guard.facts import CallFacts
from handrail.guard.places import Places
from handrail.model import Agent, Call, Effect, Effects, Op, OwnTool, Verdict, Violation
from handrail.paths import fold
from handrail.policy import decision
from handrail.store import approvals

BY_PERSON = "cli-user"


class RefusedError(HandrailError):
    """The action needs a person's approval, and the request has been filed."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict.message)
        self.verdict = verdict


def effect_on(session: Session, name: str, op: Op) -> Effect:
    """Return what deleting or writing a path, as someone has spelt it, would really touch."""
    if not name.strip() or "\0" in name:
        raise HandrailError("the path is empty or not valid")
    in_home = name == "~" or name.startswith(("~/", "~" + os.sep))
    spelt = os.path.join(session.folder, session.locations.home + name[1:] if in_home else name)
    folder, last = os.path.split(spelt)
    follows = op is not Op.DELETE or last in ("", ".", "..")
    path = os.path.realpath(spelt) if follows else os.path.join(os.path.realpath(folder), last)
    tree = op is Op.DELETE and os.path.isdir(path) and fold(os.path.realpath(path)) == fold(path)
    return Effect(op, path, os.path.abspath(spelt), tree=tree)


def violations(session: Session, effects: Sequence[Effect]) -> tuple[tuple[Violation, ...], str]:
    """Return what stands in the way of the effects, and the question that the person would be asked."""
    facts = _facts(session, effects, session.places)
    found = verdicts.gather(session.context, facts).violations
    return found, verdicts.question(found, facts)


@contextmanager
def permitted(
    session: Session, effects: Sequence[Effect], *, consented: bool = False, places: Places | None = None
) -> Iterator[None]:
    """Use up the grants that the effects need, or raise. An action that fails costs no grant.

    `consented` is the person's own word, which is recorded like any approval.
    """
    store, caller, facts = session.store, session.caller, _facts(session, effects, places or session.places)
    context = replace(session.context, settings=facts.places.settings)
    if not caller and (found := verdicts.gather(context, facts).violations):
        wanted = decision.permissions(found)
        if consented:
            request = approvals.request(store, wanted, verdicts.question(found, facts), by=BY_PERSON)
            approvals.grant(store, request.id, session.settings.approval_ttl_ms, by=BY_PERSON)
        elif decision.uncovered(wanted, [one for grant in approvals.grants_for(store, wanted) for one in grant.needs]):
            target, rule, reason = found[0].permission.target, found[0].rule, found[0].reason
            raise HandrailError(f"{target} is in the {rule} zone: {reason}. Add --force to go ahead.")
    verdict, grants = verdicts.reach(context, caller.current if caller else None, facts)
    if not verdict.allowed:
        raise RefusedError(verdict)
    try:
        yield
    except (HandrailError, OSError):
        approvals.give_back(store, grants)
        raise


def _facts(session: Session, effects: Sequence[Effect], places: Places) -> CallFacts:
    current = session.caller.current if session.caller else None
    call = Call(Agent(session.host, current.session if current else ""), "", session.tool, session.folder, OwnTool())
    return CallFacts(call, places, (session.store, current) if current else None, Effects(tuple(effects)))
