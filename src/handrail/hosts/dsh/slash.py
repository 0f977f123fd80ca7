"""The command `/handrail`, which only the person can type."""

from __future__ import annotations

import argparse
import shlex
from typing import NoReturn

from handrail.actions import approvals, budget, history
from handrail.actions.session import Session
from handrail.actions.status import status
from handrail.errors import HandrailError
from handrail.hosts.dsh.status import with_own_lines
from handrail.render import diffs, lines, previews
from handrail.render import status as texts
from handrail.wording import escaped

BY = "dsh-command"
USAGE = (
    "/handrail status | budget [extend] | approvals | allow ID | revoke ID | diff [TURN] | "
    "rewind [TURN] [--path P] [--yes] | redo [--yes] | notice"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise HandrailError(f"{message}. Usage: {USAGE}")


def run(session: Session, line: str) -> str:
    """Return the text to show."""
    match _words(line):
        case [] | ["status"]:
            return texts.joined(with_own_lines(session, texts.status_lines(status(session))))
        case ["help" | "--help" | "-h"]:
            return USAGE
        case ["budget", *extend] if extend in ([], ["extend"], ["--extend"]):
            if extend:
                budget.extend(session)
            return texts.joined(map(texts.budget_line, budget.of_turn(session)))
        case ["approvals"]:
            return texts.tabbed(map(texts.approval_row, approvals.listed(session))) or "no pending approvals"
        case ["allow", request]:
            return escaped(texts.approval_summary(approvals.allow(session, request, by=BY)))
        case ["revoke", request]:
            return escaped(texts.approval_summary(approvals.revoke(session, request, by=BY)))
        case ["diff" | "rewind" | "redo" as name, *rest]:
            return _look_back(session, name, rest)
    raise HandrailError(f"{line.strip()!r} is not a command. Usage: {USAGE}")


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""  # a backslash is part of a Windows path
    try:
        return list(lexer)
    except ValueError:
        raise HandrailError("a quotation mark is not closed") from None


def _look_back(session: Session, name: str, words: list[str]) -> str:
    parser = _Parser(add_help=False, allow_abbrev=False)
    if name != "redo":
        parser.add_argument("turn", nargs="?", type=_turn, metavar="TURN")
    if name == "rewind":
        parser.add_argument("--path", action="append", default=[])
    if name != "diff":
        parser.add_argument("--yes", "-y", action="store_true")
    given, context, folder = parser.parse_args(words), session.recovery_context, session.folder
    if name == "diff":
        return lines.as_text(diffs.report(context.store, history.shown(context, folder, given.turn), folder))

    if name == "redo":
        plan, again = history.plan_redo(context, folder), words
    else:
        plan = history.plan_rewind(context, folder, given.turn, given.path)
        # With its number, so that it is the turn which was shown, whatever has happened since.
        again = [str(plan.turn.id), *(word for path in given.path for word in ("--path", path))]
    shown = lines.as_text(previews.preview(plan, folder))
    if plan and not given.yes:
        return f"{shown}\n\nNothing was changed. To go ahead: /handrail {escaped(shlex.join([name, *again]))} --yes"
    return f"{shown}\n{lines.as_text(previews.outcome(history.carry_out(context, plan), folder))}"


def _turn(word: str) -> int:
    if not (word.isdecimal() and len(word) < 19):
        raise argparse.ArgumentTypeError(f"{word!r} is not a turn's number")
    return int(word)
