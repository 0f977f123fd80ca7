"""The change budget of the current turn."""

from __future__ import annotations

import click

from handrail.actions import reports
from handrail.cli.frame import command
from handrail.cli.output import say, say_json
from handrail.cli.session import Session
from handrail.history import turns


@command("budget")
@click.option("--extend", is_flag=True, help="Give this turn one more whole budget.")
def budget_command(session: Session, extend: bool) -> None:
    """Show what is left of the latest turn's change budget."""
    context = session.context
    current = session.agent() or turns.latest(context.store, session.workspace)
    if extend:
        session.person_only("handrail budget --extend")
        current = reports.extend_budget(context.store, current)
    budgets = reports.budgets(context, current)
    if session.json:
        turn = {"turn": current.turn, "host": current.host, "workspace": current.workspace} if current else {}
        say_json({"turn": None, **turn, "scope": context.settings.budget_scope, "budgets": budgets})
    else:
        say(f"turn {current.turn} of {current.host} in {current.workspace}" if current else "no turn yet")
        say(*map(str, budgets))
