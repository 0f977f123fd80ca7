"""The command `/handrail`, which only the person can type."""

from __future__ import annotations

import argparse
import shlex
from typing import NoReturn

from handrail.actions import approvals, budget, diffs, rewinds
from handrail.actions.session import Session
from handrail.actions.status import status
from handrail.errors import HandrailError
from handrail.history.plans import RewindRequest
from handrail.hosts.dsh.status import with_own_lines
from handrail.render import diffs as diff_words
from handrail.render import lines, previews
from handrail.render import status as texts
from handrail.wording import escaped

BY = "dsh-command"
PROGRAM = "/handrail"
USAGE = (
    "/handrail status | budget [extend] | approvals | allow ID | revoke ID | diff [TURN] | "
    "rewind [TURN] [--path P] [--force | --beside] [--yes] | redo [--yes] | notice"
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
    given = _parser(name).parse_args(words)
    if name == "diff":
        return lines.as_text(diff_words.report(diffs.of_turn(session, given.turn), session.folder))
    if name == "redo":
        plan, again = rewinds.plan_redo(session), words
    else:
        request = RewindRequest(given.turn, given.path, force=given.force, beside=given.beside)
        plan = rewinds.plan_rewind(session, request)
        # With its number, so that it is the turn which was shown, whatever has happened since.
        again = words if given.turn else [str(plan.turns[0].id), *words]
        if given.force:
            again = [*again, "--as-shown", plan.fingerprint]
    shown = lines.as_text(previews.preview(plan, session.folder, program=PROGRAM))
    if plan and not given.yes:
        return f"{shown}\n\nNothing was changed. To go ahead: {PROGRAM} {escaped(shlex.join([name, *again]))} --yes"
    done = rewinds.carry_out(session, plan, previewed=given.as_shown)
    return f"{shown}\n{lines.as_text(previews.outcome(done, session.folder, PROGRAM))}"


def _parser(name: str) -> _Parser:
    parser = _Parser(add_help=False, allow_abbrev=False)
    if name != "redo":
        parser.add_argument("turn", nargs="?", type=_turn, metavar="TURN")
    if name == "rewind":
        parser.add_argument("--path", action="append", default=[])
        parser.add_argument("--force", action="store_true")
        parser.add_argument("--beside", action="store_true")
    if name != "diff":
        parser.add_argument("--as-shown", metavar="FINGERPRINT")
        parser.add_argument("--yes", "-y", action="store_true")
    return parser


def _turn(word: str) -> int:
    if not (word.isdecimal() and len(word) < 19):
        raise argparse.ArgumentTypeError(f"{word!r} is not a turn's number")
    return int(word)
