"""All of the command `/handrail`, for a host in which it is a command of our own that only the person can type."""

from __future__ import annotations

import argparse
import shlex

from handrail.actions import approvals, budget, rewinds, undo
from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.history.plans import RestorePlan, RewindRequest
from handrail.hosts import slash
from handrail.render import lines, previews
from handrail.render import status as texts
from handrail.wording import escaped

PROGRAM = "/handrail"
USAGE = (
    f"/handrail status | budget [extend] | approvals | allow ID | revoke ID | {slash.LOOKING} | "
    "rewind [TURN] [--to TURN [--all]] [--path P] [--step N] [--force | --beside] [--yes] | "
    "undo [PATH] [--version N] [--yes] | redo [--yes]"
)


def run(session: Session, line: str, *, by: str, usage: str = USAGE) -> str:
    """Return the text to show. `by` is how the journal names this way of approving."""
    match slash.split(line):
        case [] | ["status"]:
            return slash.answer(session, PROGRAM, line)
        case ["help" | "--help" | "-h"]:
            return usage
        case ["budget", *extend] if extend in ([], ["extend"], ["--extend"]):
            if extend:
                budget.extend(session)
            return texts.joined(map(texts.budget_line, budget.of_turn(session)))
        case ["approvals"]:
            return texts.tabbed(map(texts.approval_row, approvals.listed(session))) or "no pending approvals"
        case ["allow", request]:
            return escaped(texts.approval_summary(approvals.allow(session, request, by=by)))
        case ["revoke", request]:
            return escaped(texts.approval_summary(approvals.revoke(session, request, by=by)))
        case [name, *rest] if name in slash.COMMANDS:
            return lines.as_text(slash.look(session, name, rest, usage))
        case ["rewind" | "undo" | "redo" as name, *rest]:
            return _take_back(session, name, rest)
    raise HandrailError(f"{line.strip()!r} is not a command. Usage: {usage}")


def _take_back(session: Session, name: str, words: list[str]) -> str:
    given = _parser(name).parse_args(words)
    plan, again = _planned(session, name, given, words)
    shown = lines.as_text(previews.preview(plan, session.folder, program=PROGRAM))
    if plan and not given.yes:
        return f"{shown}\n\nNothing was changed. To go ahead: {PROGRAM} {escaped(shlex.join(again))} --yes"
    done = rewinds.carry_out(session, plan, previewed=given.as_shown)
    return f"{shown}\n{lines.as_text(previews.outcome(done, session.folder, PROGRAM))}"


def _planned(session: Session, name: str, given: argparse.Namespace, words: list[str]) -> tuple[RestorePlan, list[str]]:
    """Return the plan, and the words that will mean the same one, whatever happens meanwhile."""
    if name == "redo":
        return rewinds.plan_redo(session), [name, *words]
    if name == "undo" and given.path:
        plan = undo.plan_path(session, given.path, given.version)
        return plan, [name, *words, "--as-shown", plan.fingerprint]
    if name == "undo":
        plan = rewinds.plan_rewind(session, RewindRequest())
        return plan, ["rewind", str(plan.turns[0].id)]
    onward, turn = bool(given.to), given.to or given.turn
    request = RewindRequest(turn, given.path, given.step, onward, given.all, given.force, given.beside)
    plan = rewinds.plan_rewind(session, request)
    again = [name, *words] if turn else [name, str(plan.turns[0].id), *words]
    return plan, [*again, "--as-shown", plan.fingerprint] if given.force or onward else again


def _parser(name: str) -> slash.Parser:
    parser = slash.Parser(USAGE)
    if name == "rewind":
        turn = parser.add_mutually_exclusive_group()
        turn.add_argument("turn", nargs="?", type=_number, metavar="TURN")
        turn.add_argument("--to", type=_number)
        parser.add_argument("--path", action="append", default=[])
        parser.add_argument("--step", type=_number)
        for flag in ("--all", "--force", "--beside"):
            parser.add_argument(flag, action="store_true")
    if name == "undo":
        parser.add_argument("path", nargs="?")
        parser.add_argument("--version", type=_number)
    parser.add_argument("--as-shown", metavar="FINGERPRINT")
    parser.add_argument("--yes", "-y", action="store_true")
    return parser


def _number(word: str) -> int:
    if not (word.isdecimal() and len(word) < 19 and int(word)):
        raise argparse.ArgumentTypeError(f"{word!r} is not a number from 1 up")
    return int(word)
