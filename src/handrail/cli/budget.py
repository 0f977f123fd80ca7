"""The change budget of the current turn."""

from __future__ import annotations

import click

from handrail.actions import budget
from handrail.actions.session import Session
from handrail.cli.frame import command, host_flag
from handrail.render.status import budget_line
from handrail.render.terminal import say, say_json


@command("budget")
@click.option("--extend", is_flag=True, help="Give this turn one more whole budget.")
@host_flag
def budget_command(session: Session, extend: bool) -> None:
    """Show what is left of the latest turn's change budget."""
    if extend:
        budget.extend(session)
    turn, budgets = session.turn, budget.of_turn(session)
    if session.json:
        whose = {"turn": turn.turn, "host": turn.host, "workspace": turn.workspace} if turn else {"turn": None}
        say_json({**whose, "scope": session.settings.budget_scope, "budgets": budgets})
    else:
        say(f"turn {turn.turn} of {turn.host} in {turn.workspace}" if turn else "no turn yet")
        say(*map(budget_line, budgets))
        if extend:
            say("If the agent has stopped, your next message gets the added budget.")
