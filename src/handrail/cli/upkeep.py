"""Looking after the store: `verify`, `prune` and `forget`."""

from __future__ import annotations

from dataclasses import asdict

import click

from handrail.actions import upkeep
from handrail.actions.session import Session
from handrail.cli.frame import command
from handrail.cli.rewinds import _agrees
from handrail.cli.screen import track
from handrail.errors import HandrailError, NotFoundError
from handrail.render import upkeep as render
from handrail.render.terminal import say, say_json


@command("verify")
@click.option("--repair", is_flag=True, help="Fix what can be fixed, and give up or set aside the rest.")
def verify_command(session: Session, repair: bool) -> int:
    """Check that all that was saved can still be read."""
    report = upkeep.verify(session, repair=repair, track=track)
    if session.json:
        say_json({"ok": report.sound, **asdict(report)})
    else:
        say(*render.verified(report, repair=repair))
    return 0 if report.sound else 1


@command("prune")
def prune_command(session: Session) -> None:
    """Erase what is beyond the limits, now."""
    outcome = upkeep.prune(session)
    if session.json:
        say_json(outcome)
    else:
        say(*render.pruned(outcome))


@command("forget")
@click.argument("path")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--dry-run", is_flag=True, help="Only show what would be erased.")
def forget_command(session: Session, path: str, yes: bool, dry_run: bool) -> int:
    """Erase every saved version of a file or a folder, for good."""
    if session.json and not (yes or dry_run):
        raise HandrailError("--json cannot ask, so add --yes or --dry-run")
    found = upkeep.preview_forgetting(session, path)
    if not found and not (found.unfinished and not dry_run):
        raise NotFoundError(f"nothing of {found.path} is saved")
    if found and not session.json:
        say(*render.to_forget(found))
    if found and not (dry_run or yes or _agrees("Forget")):
        say("Nothing was erased.")
        return 1
    done = found if dry_run else upkeep.forget(session, found)
    if session.json:
        say_json({"done": not dry_run, **asdict(done)})
    else:
        say(*(["Nothing was erased: this is a dry run."] if dry_run else render.forgotten(done)))
    return 1 if done.unfinished and not dry_run else 0
