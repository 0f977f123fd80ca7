"""What a command would touch, and the verdict. It changes nothing, not even Handrail's state."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

import click
import msgspec

from handrail.actions import home
from handrail.actions.explain import Explanation, at_stake, explain
from handrail.actions.session import Session
from handrail.cli.frame import command, host_flag
from handrail.errors import HandrailError
from handrail.model import Effect, Language, Op, Run
from handrail.render.terminal import say, say_json, say_table, tell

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
@click.option("--saved", metavar="PATH", help="Say instead whether this path is saved, and why.")
@host_flag
def explain_command(
    session: Session, text: str | None, shell: str, cwd: str | None, batch: bool, saved: str | None
) -> None:
    """Show what a command would touch, and the verdict."""
    if saved is not None:
        if batch or text is not None or not saved:
            raise HandrailError("--saved takes one path, and no command")
        covered = home.explain_saved(session, saved)
        tell(session.json, covered, f"{covered.path} is {'' if covered.covered else 'not '}covered: {covered.reason}.")
        return
    if batch == (text is not None):
        raise HandrailError("give one command, in quotes, or --batch")
    cwd = os.path.abspath(cwd or ".")
    session.settings  # noqa: B018 - a bad setting is one error, not one for each line
    if text is None:
        for line in filter(bytes.strip, sys.stdin.buffer):
            print(json.dumps(_answer_line(session, line, shell, cwd)), flush=True)
        return
    found = explain(session, Run(text, SHELLS[shell]), cwd)
    if session.json:
        say_json(_answer(found))
    else:
        _show(found)


def _answer_line(session: Session, line: bytes, shell: str, cwd: str) -> dict[str, Any]:
    """A line that makes no sense is answered too, with a refusal, so that answers stay in step with questions."""
    given = None
    try:
        given = json.loads(line.decode("utf-8-sig"))
        question = msgspec.convert(given, Question)
        if (shell := question.shell or shell) not in SHELLS:
            raise ValueError(f"unknown shell {shell!r}; use one of {', '.join(SHELLS)}")
        folder = os.path.normpath(os.path.join(cwd, question.cwd or "."))
        return {"id": given.get("id"), **_answer(explain(session, Run(question.command, SHELLS[shell]), folder))}
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        id = given.get("id") if isinstance(given, dict) else None
        return {"id": id, "verdict": "deny", "rule": "bad-input", "complete": False, "effects": [], "error": str(error)}


def _answer(found: Explanation) -> dict[str, Any]:
    verdict = found.verdict
    effects = [
        {"op": effect.op, "path": effect.path, "zone": found.zones[effect]}
        | {name: value for name in ("to", "tree", "bound", "fresh") if (value := getattr(effect, name))}
        for effect in verdict.effects.items
    ]
    dropped = [
        {"op": Op.DISCARD, "path": os.path.join(ref.repository, ".git", *ref.name.split("/")), "commit": ref.commit}
        for ref in verdict.effects.dropped
        if ref.lost
    ]
    return {
        "verdict": verdict.decision,
        "rule": verdict.rule,
        "complete": verdict.effects.complete,
        "effects": effects + dropped,
        "gaps": verdict.effects.gaps,
        "message": verdict.message,
    }


def _show(found: Explanation) -> None:
    verdict, effects = found.verdict, found.verdict.effects
    say(f"{verdict.decision} ({verdict.rule})" if verdict.rule else verdict.decision)
    rows = [
        (effect.op, _target(effect), found.zones[effect], at_stake(effect)) for effect in effects.items[:ROWS_SHOWN]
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
    path = f"somewhere under {effect.path}" if effect.bound else effect.path
    return f"{path} -> {effect.to}" if effect.to else path
