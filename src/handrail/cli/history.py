"""Getting at the history: `log`, `find` and `show`."""

from __future__ import annotations

import base64
import json
import sys
from collections.abc import Iterator
from itertools import chain, islice

import click

from handrail.actions import file_history, history, search, timeline
from handrail.actions.session import Session
from handrail.cli import completion
from handrail.cli.flags import limit_flag, turn_flag
from handrail.cli.frame import command
from handrail.cli.screen import NUMBER, page, show
from handrail.errors import HandrailError
from handrail.render import timeline as words
from handrail.render.lines import Line, Names
from handrail.render.terminal import say, say_json


@command("log")
@click.argument("path", required=False, shell_complete=completion.paths)
@limit_flag(20)
def log_command(session: Session, path: str | None, limit: int) -> None:
    """Show the timeline, or the versions of a file.

    The timeline has the agent's turns, your own edits, rewinds and refusals. A file is followed across renames. For a
    folder, it is the last change to each file in it.
    """
    names = Names(history.workspace_of(session), session.folder)
    if path is None:
        events = timeline.page(session, limit)
        fields, has_more = map(words.entry_fields, events.items), events.next
        lines = words.entries(events.items, names) if events.items else [Line(words.nothing_in(names))]
    else:
        versions = file_history.log(session, path, limit)
        fields, has_more = map(words.version_fields, versions.items), versions.next
        lines = words.versions(history.path_of(session, path), versions.items, names)
    if session.json:
        say_json(list(fields))
    else:
        page(chain(lines, [Line(), Line(f"There is more: add --limit {limit * 5}", "quiet")] if has_more else []))


@command("find")
@click.argument("text", nargs=-1, required=True)
@limit_flag(20)
def find_command(session: Session, text: tuple[str, ...], limit: int) -> int:
    """Find lost text or a lost file, by a few words.

    It searches names and saved text, deleted files and the trash included. What is gone comes first. Case does not
    matter, nor the order of words in a line. With --json, each match is one line.
    """
    names, count = Names(history.workspace_of(session), session.folder), 0
    for count, found in enumerate(islice(search.find(session, " ".join(text)), limit), 1):
        if session.json:
            print(json.dumps(words.match_fields(found, names)))
        else:
            show(chain([Line()] if count > 1 else [], words.match(found, names)))
        sys.stdout.flush()
    if not (count or session.json):
        say(f"No saved name or text has {' '.join(text)!r}. Try fewer words.")
    if count == limit and not session.json:
        say("", f"There may be more: add --limit {limit * 5}")
    return int(not count)


@command("show")
@click.argument("path", shell_complete=completion.paths)
@turn_flag("--before", "As it was before this turn.")
@turn_flag("--after", "As this turn left it.")
@click.option("--version", "number", type=NUMBER, metavar="N", help="This version, as `log PATH` numbers them.")
def show_command(session: Session, path: str, before: int | None, after: int | None, number: int | None) -> None:
    """Write a saved version of a file, byte for byte.

    With no flag, it is the newest that is saved, even if the file is gone.
    """
    if sum(map(bool, (before, after, number))) > 1:
        raise HandrailError("give only one of --before, --after and --version")
    saved = file_history.saved(session, path, number=number, before=before, after=after)
    pieces = file_history.content(session, saved)
    if session.json:
        facts = {"path": saved.path, "kind": saved.version.kind, "mode": f"{saved.version.mode:o}"}
        say_json(facts | _as_json(b"".join(pieces)))
    elif sys.stdout.isatty():
        page(_for_terminal(pieces))
    else:
        sys.stdout.buffer.writelines(pieces)


def _as_json(content: bytes) -> dict[str, str]:
    try:
        return {"encoding": "utf-8", "content": content.decode()}
    except UnicodeDecodeError:
        return {"encoding": "base64", "content": base64.b64encode(content).decode()}


def _for_terminal(pieces: Iterator[bytes]) -> Iterator[Line]:
    """A terminal would obey the control characters in a file."""
    if b"\0" in (first := next(pieces, b"")):
        raise HandrailError("that version is binary; send it to a file with `> NAME`")
    return words.text(b"".join((first, *pieces)))
