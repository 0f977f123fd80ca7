"""What a command would touch, and the verdict. It changes nothing, not even Handrail's state."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

import click
import msgspec

from handrail.cli.frame import command
from handrail.cli.output import say, say_json, say_table
from handrail.cli.session import Session
from handrail.errors import HandrailError
from handrail.guard.assessment import Assessment, explain
from handrail.model import Agent, Call, Effect, Language, Op, Run, Verdict
from handrail.policy import refusals

SHELLS: dict[str, Language] = {
    "bash": "bash", "sh": "bash", "pwsh": "pwsh", "powershell": "pwsh", "cmd": "cmd",
    "python": "python", "javascript": "javascript",
}  # fmt: skip
ROWS_SHOWN = 200


class Question(msgspec.Struct):
    command: str
    shell: str | None = None
    cwd: str | None = None


@command("explain")
@click.argument("text", metavar="COMMAND", required=False)
@click.option("--shell", type=click.Choice(list(SHELLS)), default="bash", show_default=True, help="Its language.")
@click.option("--cwd", type=click.Path(exists=True, file_okay=False), help="Where it would run (default: here).")
@click.option("--batch", is_flag=True, help="Answer JSON lines from standard input, one for each.")
def explain_command(session: Session, text: str | None, shell: str, cwd: str | None, batch: bool) -> None:
    """Show what a command would touch, and the verdict."""
    if batch == (text is not None):
        raise HandrailError("give one command, in quotes, or --batch")
    cwd = os.path.abspath(cwd or ".")
    session.settings  # noqa: B018 - a bad setting is one error, not one for each line
    if text is None:
        for line in filter(bytes.strip, sys.stdin.buffer):
            print(json.dumps(_answer_line(session, line, shell, cwd)), flush=True)
        return
    verdict, found = _explain(session, text, shell, cwd)
    if session.json:
        say_json(_answer(verdict, found))
    else:
        _show(verdict, found)


def _explain(session: Session, text: str, shell: str, cwd: str) -> tuple[Verdict, Assessment]:
    call = Call(Agent("cli", ""), "", shell, cwd, Run(text, SHELLS[shell]))
    return explain(call, session.locations, session.settings)


def _answer_line(session: Session, line: bytes, shell: str, cwd: str) -> dict[str, Any]:
    """A line that makes no sense is answered too, with a refusal, so that answers stay in step with questions."""
    given = None
    try:
        given = json.loads(line.decode("utf-8-sig"))
        question = msgspec.convert(given, Question)
        if (shell := question.shell or shell) not in SHELLS:
            raise ValueError(f"unknown shell {shell!r}; use one of {', '.join(SHELLS)}")
        folder = os.path.normpath(os.path.join(cwd, question.cwd or "."))
        return {"id": given.get("id"), **_answer(*_explain(session, question.command, shell, folder))}
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        id = given.get("id") if isinstance(given, dict) else None
        return {"id": id, "verdict": "deny", "rule": "bad-input", "complete": False, "effects": [], "error": str(error)}


def _answer(verdict: Verdict, found: Assessment) -> dict[str, Any]:
    effects = [
        {"op": effect.op, "path": effect.path, "zone": found.zones.of_effect(effect).zone.label}
        | {name: value for name in ("to", "tree", "bound", "fresh") if (value := getattr(effect, name))}
        for effect in found.effects.items
    ]
    dropped = [
        {"op": Op.DISCARD, "path": os.path.join(ref.repository, ".git", *ref.name.split("/")), "commit": ref.commit}
        for ref in found.effects.dropped
        if ref.lost
    ]
    return {
        "verdict": verdict.decision,
        "rule": verdict.rule,
        "complete": found.effects.complete,
        "effects": effects + dropped,
        "gaps": found.effects.gaps,
        "message": verdict.message,
    }


def _show(verdict: Verdict, found: Assessment) -> None:
    effects = found.effects
    say(verdict.decision + f" ({verdict.rule})" * bool(verdict.rule))
    rows = [
        (effect.op, _target(effect), found.zones.of_effect(effect).zone.label, _at_stake(effect))
        for effect in effects.items[:ROWS_SHOWN]
    ]
    rows += [(Op.DISCARD, ref.name, "", ref.subject) for ref in effects.dropped if ref.lost]
    if rows:
        say_table(("effect", "path", "zone", "at stake"), rows)
    if len(effects.items) > ROWS_SHOWN:
        say(f"and {len(effects.items) - ROWS_SHOWN} more; --json lists them all")
    if not rows and effects.complete:
        say("It changes no file.")
    say(*(f"incomplete: {gap}" for gap in effects.gaps[:5]))
    if verdict.message:
        say("", *verdict.message.split("\n"))


def _target(effect: Effect) -> str:
    return "somewhere under " * effect.bound + effect.path + (f" -> {effect.to}" if effect.to else "")


def _at_stake(effect: Effect) -> str:
    if effect.fresh:
        return "nothing: this command made it"
    return refusals.describe(effect.path) if os.path.lexists(effect.path) else "nothing: it is new"
