"""Deleting so that it can be undone: `delete` and `trash`."""

from __future__ import annotations

import click

from handrail.actions import trash
from handrail.actions.session import Session
from handrail.cli.flags import limit_flag
from handrail.cli.frame import command, zone_flags
from handrail.render import status as words
from handrail.render.terminal import say, say_json, say_table, tell
from handrail.store.trash import entries


@command("delete")
@click.argument("path")
@click.option("--force", is_flag=True, help="Your consent, outside the free zone. It still goes to the trash.")
@click.option("--preview", is_flag=True, help="Only describe the target.")
@zone_flags
def delete_command(session: Session, path: str, force: bool, preview: bool) -> None:
    """Move a file or a folder to the trash."""
    effect = trash.delete_effect(session, path)
    if preview:
        lines = words.preview_lines(found := trash.preview(session, effect))
        tell(session.json, {"path": found.path, "zone": found.zone, "preview": lines}, *lines)
        return
    (entry,) = trash.delete(session, [effect], consented=force)
    way_back = f"To bring it back: handrail undo {entry.id}"
    tell(session.json, entry, f"moved to trash: {effect.path}", f"trash id: {entry.id}", way_back)


@command("trash")
@limit_flag(50)
def trash_command(session: Session, limit: int) -> None:
    """List the trash, newest first."""
    listed = entries(session.store)
    if session.json:
        say_json(listed[:limit])
    elif not listed:
        say("trash is empty")
    else:
        say_table(words.TRASH_COLUMNS, map(words.trash_row, listed[:limit]))
        if more := len(listed[limit:]):
            click.echo(f"{more} more; raise --limit to see them", err=True)
