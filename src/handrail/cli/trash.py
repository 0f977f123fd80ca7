"""Deleting so that it can be undone: `delete`, `trash` and `undo`."""

from __future__ import annotations

from typing import Any

import click

from handrail.actions import file_requests, reports
from handrail.cli.frame import command, zone_flags
from handrail.cli.output import say, say_json, say_table
from handrail.cli.session import Session
from handrail.store import trash


@command("delete")
@click.argument("path")
@click.option("--force", is_flag=True, help="Your consent, outside the free zone. It still goes to the trash.")
@click.option("--preview", is_flag=True, help="Only describe the target.")
@zone_flags
def delete_command(session: Session, path: str, force: bool, preview: bool, **zones: Any) -> None:
    """Move a file or a folder to the trash."""
    if force or zones["no_home_confirm"]:
        session.person_only(f"handrail delete --{'force' if force else 'no-home-confirm'}")
    errand = session.errand("cli-delete", **zones)
    effect = file_requests.delete_effect(errand, path)
    if preview:
        lines = file_requests.preview(errand, effect)
        if session.json:
            say_json({"path": effect.path, "zone": errand.zones.of_effect(effect).zone.label, "preview": lines})
        else:
            say(*lines)
        return
    entry = file_requests.delete(errand, effect, consented=force)
    if session.json:
        say_json(entry)
    else:
        say(f"moved to trash: {effect.path}", f"trash id: {entry.id}", f"To bring it back: handrail undo {entry.id}")


@command("trash")
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, metavar="N", help="How many.")
def trash_command(session: Session, limit: int) -> None:
    """List the trash, newest first."""
    entries = trash.entries(session.store, limit)
    if session.json:
        say_json(entries)
    elif not entries:
        say("trash is empty")
    else:
        say_table(reports.TRASH_COLUMNS, map(reports.trash_row, entries))
        if more := trash.count(session.store) - len(entries):
            click.echo(f"{more} more; raise --limit to see them", err=True)


@command("undo")
@click.argument("id")
def undo_command(session: Session, id: str) -> None:
    """Bring a trash entry back."""
    destination = file_requests.undo(session.errand("cli-undo"), id)
    if session.json:
        say_json({"id": id, "path": destination})
    else:
        say(f"restored to: {destination}")
