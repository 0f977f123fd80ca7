"""The part of the command `/handrail` that every host shares. It only looks.

Most hosts pass it on as a prompt, which does not prove that a person typed it. So nothing here may approve, extend or
take back anything.
"""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NoReturn

from handrail.actions import budget, diffs, file_history, history, search, timeline
from handrail.actions.glance import overview
from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.render import diffs as diff_words
from handrail.render import timeline as words
from handrail.render.lines import Line, Names, as_text
from handrail.render.overview import screen
from handrail.render.status import budget_line
from handrail.wording import escaped

LOOKING = "log [PATH] | diff [TURN | PATH] [--path P] [--summary] | find TEXT"
COMMANDS = ("log", "diff", "find")
ENTRIES = 8
MAX_LINES = 200  # where the text stands in the conversation, with no way to fold or page it


class Parser(argparse.ArgumentParser):
    def __init__(self, usage: str) -> None:
        super().__init__(usage=usage, add_help=False, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise HandrailError(f"{message}. Usage: {self.usage}")


def answer(session: Session, program: str, line: str) -> str:
    """Return the text for a command that came as a prompt."""
    usage = f"{program} [status] | {LOOKING}"
    match split(line):
        case [] | ["status"]:
            spent = (Line(f"Budget: {budget_line(one)}") for one in budget.of_turn(session))
            lines: Iterable[Line] = [*screen(overview(session), session.folder, session.locations.home), Line(), *spent]
        case [name, *rest] if name in COMMANDS:
            lines = look(session, name, rest, usage)
        case ["help" | "--help" | "-h"]:
            return usage
        case _:
            return escaped(f"Here it only looks: {usage}. For anything else, run `handrail` in a terminal of your own.")
    shown = list(islice(lines, MAX_LINES + 1))
    rest_in = Line(escaped(f"For the rest, in a terminal: handrail {line.strip()}"))
    return as_text([*shown[:MAX_LINES], rest_in] if shown[MAX_LINES:] else shown).rstrip()


def look(session: Session, name: str, rest: Sequence[str], usage: str) -> Iterable[Line]:
    names, parser = Names(history.workspace_of(session), session.folder), Parser(usage)
    if name == "find":
        found = search.page(session, " ".join(rest), ENTRIES).items
        return [line for one in found for line in words.match(one, names)] or [Line("No saved name or text has that.")]
    parser.add_argument("what", nargs="?")
    if name == "log":
        if (path := parser.parse_args(rest).what) is not None:
            return words.versions(history.path_of(session, path), file_history.log(session, path, ENTRIES).items, names)
        events = timeline.page(session, ENTRIES).items
        return words.entries(events, names) if events else [Line(words.nothing_in(names))]
    parser.add_argument("--path", action="append", default=[])
    parser.add_argument("--summary", action="store_true")
    given = parser.parse_args(rest)
    turn, path = history.turn_or_path(given.what)
    paths = [*given.path, path] if path else given.path
    diff = diffs.of(session, diffs.chosen(session, turn, paths), renames=True, folds=not paths)
    return diff_words.report(diff, session.folder, hunks=not given.summary)


def split(line: str) -> list[str]:
    name, _, rest = line.strip().partition(" ")
    if name == "find":  # its words are prose, in which a quotation mark need not be closed
        return [name, rest.strip().strip("\"'")]
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""  # a backslash is part of a Windows path
    try:
        return list(lexer)
    except ValueError:
        raise HandrailError("a quotation mark is not closed") from None
