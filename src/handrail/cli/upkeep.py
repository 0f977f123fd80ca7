"""Looking after the store: `verify`, `prune` and `forget`."""

from __future__ import annotations

from dataclasses import asdict

import click

from handrail.actions import upkeep
from handrail.actions.session import Session
from handrail.cli.flags import agrees, check_can_ask, dry_run_flag, yes_flag
from handrail.cli.frame import command
from handrail.cli.screen import track
from handrail.errors import NotFoundError
from handrail.render import upkeep as render
from handrail.render.terminal import say, tell


@command("verify")
@click.option("--repair", is_flag=True, help="Fix what can be fixed, and give up or set aside the rest.")
def verify_command(session: Session, repair: bool) -> int:
    """Check that all that was saved can still be read."""
    report = upkeep.verify(session, repair=repair, track=track)
    tell(session.json, {"ok": report.sound, **asdict(report)}, *render.verified(report, repair=repair))
    return 0 if report.sound else 1


@command("prune")
def prune_command(session: Session) -> None:
    """Erase what is beyond the limits, now."""
    outcome = upkeep.prune(session)
    tell(session.json, outcome, *render.pruned(outcome))


@command("forget")
@click.argument("path")
@yes_flag
@dry_run_flag
def forget_command(session: Session, path: str, yes: bool, dry_run: bool) -> int:
    """Erase every saved version of a file or a folder, for good."""
    check_can_ask(session, yes or dry_run)
    found = upkeep.preview_forgetting(session, path)
    if not found and not (found.unfinished and not dry_run):
        raise NotFoundError(f"nothing of {found.path} is saved")
    if found and not session.json:
        say(*render.to_forget(found))
    if found and not (dry_run or yes or agrees("Forget")):
        say("Nothing was erased.")
        return 1
    done = found if dry_run else upkeep.forget(session, found)
    lines = ["Nothing was erased: this is a dry run."] if dry_run else render.forgotten(done)
    tell(session.json, {"done": not dry_run, **asdict(done)}, *lines)
    return 1 if done.unfinished and not dry_run else 0
