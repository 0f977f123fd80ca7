"""Looking at what the agent's turns changed: `turns` and `diff`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import islice

import click

from handrail.actions import diffs, history
from handrail.actions.diffs import TurnDiff
from handrail.actions.session import Session
from handrail.cli.frame import command
from handrail.cli.screen import NUMBER, show
from handrail.render import diffs as words
from handrail.render.lines import Line
from handrail.render.terminal import say, say_json, say_table
from handrail.wording import escaped, moment


@command("turns")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, metavar="N", help="How many.")
def turns_command(session: Session, limit: int) -> None:
    """List this workspace's turns that changed something, newest first."""
    listed = list(islice(diffs.of_turns(session), limit))
    if session.json:
        say_json([words.fields(diff) for diff in listed])
    elif not listed:
        say(f"no turn has changed anything in {history.workspace_of(session)}")
    else:
        rows = [_turn_row(diff) for diff in listed]
        # A table of five columns does not fit a narrow terminal.
        if sys.stdout.isatty():
            show(line for row in rows for line in _turn_lines(*row))
        else:
            say_table((), rows)


@command("diff")
@click.argument("turn", type=NUMBER, required=False)
@click.option("--summary", is_flag=True, help="Leave out the changed lines.")
def diff_command(session: Session, turn: int | None, summary: bool) -> None:
    """Show what a turn changed.

    With no TURN, it is the latest one that is not rewound.
    """
    diff = diffs.of_turn(session, turn, lines=not (summary and session.json))
    if session.json:
        say_json(words.fields(diff))
    else:
        show(words.report(diff, session.folder, hunks=not summary))


def _turn_row(diff: TurnDiff) -> tuple[int, str, str, str, str]:
    turn = diff.made.turn
    return turn.id, moment(turn.started), turn.host, words.marked(words.tally(diff), turn), turn.prompt


def _turn_lines(id: int, when: str, host: str, tally: str, prompt: str) -> Iterator[Line]:
    yield Line(escaped(f"Turn {id}: {prompt}" if prompt else f"Turn {id}"), "heading")
    yield Line(escaped(f"  {host}, {when}"), "quiet")
    yield Line(f"  {tally}")
