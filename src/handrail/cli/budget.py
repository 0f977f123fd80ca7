"""The change budget of the current turn."""

from __future__ import annotations

import click

from handrail.cli.frame import command
from handrail.cli.output import say, say_json
from handrail.cli.session import Session
from handrail.guard import reports
from handrail.store import turns


@command("budget")
@click.option("--extend", is_flag=True, help="Give this turn one more whole budget.")
def budget_command(session: Session, extend: bool) -> None:
    """Show what is left of the latest turn's change budget."""
    means = session.means
    standing = session.agent() or turns.latest(means.store, session.workspace)
    if extend:
        session.person_only("handrail budget --extend")
        standing = reports.extend_budget(means.store, standing)
    budgets = reports.budgets(means, standing)
    if session.json:
        turn = {"turn": standing.turn, "host": standing.host, "workspace": standing.workspace} if standing else {}
        say_json({"turn": None, **turn, "scope": means.settings.budget_scope, "budgets": budgets})
    else:
        say(f"turn {standing.turn} of {standing.host} in {standing.workspace}" if standing else "no turn yet")
        say(*map(str, budgets))
