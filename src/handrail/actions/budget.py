"""Looking at a turn's change budget, and extending it."""

from __future__ import annotations

from dataclasses import dataclass

from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.guard import verdicts
from handrail.model import Cost
from handrail.policy.budget import Amounts, Balance, limits
from handrail.store import charges, journal


@dataclass(frozen=True, slots=True)
class Budget:
    subagent: str | None  # "" is the main agent, None all of them together
    used: Amounts
    limit: Amounts
    lifted: bool


def of_agent(session: Session, subagent: str = "") -> Budget:
    turn, settings = session.turn, session.settings
    balance = verdicts.balance(session.context, turn, subagent) if turn else Balance(Cost(), limits(settings))
    return Budget(subagent if settings.budget_scope == "agent" else None, balance.used, balance.limit, balance.lifted)


def of_turn(session: Session) -> list[Budget]:
    """Return the turn's budget, and each sub-agent's where they have their own."""
    turn = session.turn
    separate = charges.subagents(session.store, turn.turn) if turn and session.settings.budget_scope == "agent" else []
    return [of_agent(session, subagent) for subagent in ("", *separate)]


def extend(session: Session) -> None:
    if not (turn := session.turn):
        raise HandrailError("there is no turn to extend yet")
    with session.store.transaction():
        charges.extend(session.store, turn.turn)
        journal.add(session.store, "budget-extend", ref=str(turn.turn), caller=turn.caller)
