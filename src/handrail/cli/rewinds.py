"""Taking things back: `rewind`, `redo` and `undo`."""

from __future__ import annotations

import gc
from collections.abc import Callable
from typing import Any

import click

from handrail.actions import rewinds, trash, undo
from handrail.actions.session import Session
from handrail.cli import completion
from handrail.cli.flags import agrees, check_can_ask, dry_run_flag, paths_flag, turn_flag, yes_flag
from handrail.cli.frame import command
from handrail.cli.screen import NUMBER, show, track
from handrail.errors import HandrailError
from handrail.history.plans import RestorePlan, RewindRequest
from handrail.render import previews
from handrail.render.lines import Line
from handrail.render.terminal import say, say_json, tell


@command("rewind")
@click.argument("turn", type=NUMBER, required=False, shell_complete=completion.turns)
@paths_flag
@click.option("--step", type=NUMBER, metavar="N", help="Only this step of the turn, as `diff --steps` numbers them.")
@turn_flag("--to", "This turn and all later ones.")
@click.option("--all", "everyones", is_flag=True, help="With --to: your own changes since then too.")
@click.option("--force", is_flag=True, help="Also take back what has changed since. It is saved first.")
@click.option("--beside", is_flag=True, help="Where a file cannot be merged, put its old version beside it.")
@yes_flag
@dry_run_flag
def rewind_command(session: Session, turn: int | None, to: int | None, yes: bool, dry_run: bool, **how: Any) -> int:
    """Take a turn back, after a preview.

    With no TURN, it is the latest one that changed something and is not back yet. A text file that has changed since
    is merged, so that the later edits stay. If they overlap, it is left alone.
    """
    if turn and to:
        raise HandrailError("give either TURN or --to TURN")
    request = RewindRequest(turn or to, onward=bool(to), **how)
    return _go(session, "Rewind", lambda: rewinds.plan_rewind(session, request, track), yes, dry_run)


@command("undo")
@click.argument("what", metavar="[PATH | TRASH-ID]", required=False, shell_complete=completion.paths)
@click.option("--version", "number", type=NUMBER, metavar="N", help="This version, as `log PATH` numbers them.")
@yes_flag
@dry_run_flag
def undo_command(session: Session, what: str | None, number: int | None, yes: bool, dry_run: bool) -> int:
    """Bring back a file, a folder or a trash entry, whoever's slip it was.

    A file gets its newest saved version that differs from what is there. With no argument, this is `rewind`.
    """
    if what is None:
        if number:
            raise HandrailError("--version needs a PATH")
        return _go(session, "Rewind", lambda: rewinds.plan_rewind(session, RewindRequest(), track), yes, dry_run)
    # An agent may only name a trash entry, and is told so if there is none of that name.
    if not (number or dry_run) and (session.caller or undo.is_trash_id(session, what)):
        destination = trash.take_back(session, what)
        tell(session.json, {"id": what, "path": destination}, f"restored to: {destination}")
        return 0
    if not dry_run:
        session.person_only("handrail undo PATH")
    return _go(session, "Restore", lambda: undo.plan_path(session, what, number, track), yes, dry_run)


@command("redo")
@yes_flag
@dry_run_flag
def redo_command(session: Session, yes: bool, dry_run: bool) -> int:
    """Take the last rewind or undo back."""
    return _go(session, "Redo", lambda: rewinds.plan_redo(session, track), yes, dry_run)


def _go(session: Session, question: str, planned: Callable[[], RestorePlan], yes: bool, dry_run: bool) -> int:
    gc.set_threshold(100_000)  # a large plan is a million records, in which the collector would find nothing
    plan = planned()
    check_can_ask(session, yes or dry_run)
    if not session.json:
        show(previews.preview(plan, session.folder, None if dry_run else previews.ROWS))
    if not dry_run:
        if not (yes or not plan or agrees(question)):
            say("Nothing was changed.")
            return 1
        plan = rewinds.carry_out(session, plan, track)
    if session.json:
        say_json(previews.fields(plan, done=bool(plan) and not dry_run))
    elif dry_run:
        show([Line(), Line("Nothing was changed: this is a dry run.")])
    else:
        show(previews.outcome(plan, session.folder))
    is_in_vain = bool(plan.left) and not plan
    return int(not dry_run and (is_in_vain or plan.falls_short))
