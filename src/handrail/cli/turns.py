"""Looking at what the agent's turns changed, and taking one back: `turns`, `diff`, `rewind` and `redo`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import click

from handrail.actions import history
from handrail.actions.session import Session
from handrail.cli.frame import command
from handrail.errors import HandrailError
from handrail.history.plans import Plan, SkipReason
from handrail.history.timeline import TurnChanges
from handrail.render import diffs, previews
from handrail.render.lines import Line, Style
from handrail.render.terminal import folded, say, say_json, say_table
from handrail.wording import escaped, moment

LONG_WORK = 200  # items

T = TypeVar("T")

_LOOKS: dict[Style, dict[str, Any]] = {
    "heading": {"bold": True},
    "quiet": {"dim": True},
    "added": {"fg": "green"},
    "removed": {"fg": "red"},
    "changed": {"fg": "yellow"},
    "hunk": {"fg": "cyan"},
}
_turn = click.argument("turn", type=click.IntRange(1, 2**62), required=False)
_yes = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
_dry_run = click.option("--dry-run", is_flag=True, help="Only show what would be done.")


@command("turns")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, metavar="N", help="How many.")
def turns_command(session: Session, limit: int) -> None:
    """List this workspace's turns that changed something, newest first."""
    listed = list(islice(history.listing(session.recovery_context, session.folder), limit))
    if session.json:
        say_json([diffs.fields(session.store, deeds, hunks=False) for deeds in listed])
    elif not listed:
        say(f"no turn has changed anything in {history.workspace_at(session.recovery_context, session.folder)}")
    else:
        rows = [_turn_row(deeds) for deeds in listed]
        # A table of five columns does not fit a narrow terminal.
        if sys.stdout.isatty():
            _show(line for row in rows for line in _turn_lines(*row))
        else:
            say_table((), rows)


@command("diff")
@_turn
@click.option("--summary", is_flag=True, help="Leave out the changed lines.")
def diff_command(session: Session, turn: int | None, summary: bool) -> None:
    """Show what a turn changed.

    With no TURN, it is the one that `rewind` would take back.
    """
    deeds = history.shown(session.recovery_context, session.folder, turn)
    if session.json:
        say_json(diffs.fields(session.store, deeds, hunks=not summary))
    else:
        _show(diffs.report(session.store, deeds, session.folder, hunks=not summary))


@command("rewind")
@_turn
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Only this file or folder. May be repeated.")
@_yes
@_dry_run
def rewind_command(session: Session, turn: int | None, paths: Sequence[str], yes: bool, dry_run: bool) -> int:
    """Take a turn back, after a preview.

    With no TURN, it is the latest one that changed something and is not rewound yet. A file that has been changed
    since is left alone.
    """
    return _go(
        session,
        "rewind",
        lambda here: history.plan_rewind(session.recovery_context, here, turn, paths, track),
        yes,
        dry_run,
    )


@command("redo")
@_yes
@_dry_run
def redo_command(session: Session, yes: bool, dry_run: bool) -> int:
    """Take the last rewind back."""
    return _go(session, "redo", lambda here: history.plan_redo(session.recovery_context, here, track), yes, dry_run)


def _turn_row(deeds: TurnChanges) -> tuple[int, str, str, str, str]:
    turn = deeds.turn
    return turn.id, moment(turn.started), turn.host, diffs.tally(deeds) + " (rewound)" * turn.rewound, turn.prompt


def _turn_lines(id: int, when: str, host: str, tally: str, prompt: str) -> Iterator[Line]:
    yield Line(escaped(f"Turn {id}: {prompt}" if prompt else f"Turn {id}"), "heading")
    yield Line(escaped(f"  {host}, {when}"), "quiet")
    yield Line(f"  {tally}")


def _go(session: Session, name: str, planned: Callable[[str], Plan], yes: bool, dry_run: bool) -> int:
    if session.json and not (yes or dry_run):
        raise HandrailError("--json cannot ask, so add --yes or --dry-run")
    here = session.folder
    plan = planned(here)
    if not session.json:
        _show(previews.preview(plan, here, None if dry_run else previews.ROWS))
    if not dry_run:
        if not (yes or not plan or _agrees(name)):
            say("Nothing was changed.")
            return 1
        plan = history.carry_out(session.recovery_context, plan, track)
    if session.json:
        say_json(previews.fields(plan, done=bool(plan) and not dry_run))
    else:
        _show([Line(), Line("Nothing was changed: this is a dry run.")] if dry_run else previews.outcome(plan, here))
    in_vain = bool(plan.left) and not (plan or dry_run)
    return int(in_vain or any(left.why is SkipReason.FAILED for left in plan.left))


def _agrees(name: str) -> bool:
    try:
        return click.confirm(f"\n{name.capitalize()}?")
    except click.Abort:
        print()
        if sys.stdin.isatty():
            raise
        raise HandrailError("there is nobody to ask, so nothing was changed; add --yes") from None


def _show(lines: Iterable[Line]) -> None:
    """Print lines. A terminal gets them folded between words, and in colour."""
    if not sys.stdout.isatty():
        sys.stdout.writelines(f"{line.text}\n" for line in lines)
        return
    looks = {} if os.environ.get("NO_COLOR") else _LOOKS
    for text, style, verbatim in lines:
        text = text if verbatim else folded(text)
        click.echo(click.style(text, **looks[style]) if style in looks else text)


def track(items: Sequence[T], doing: str) -> Iterator[T]:
    """Yield the items, with a progress bar if there are many and someone is watching."""
    if len(items) < LONG_WORK or not sys.stderr.isatty():
        yield from items
        return

    from rich import progress
    from rich.console import Console

    yield from progress.track(items, doing, console=Console(stderr=True), transient=True)
