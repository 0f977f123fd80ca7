"""A scripted agent meets the real guard, in a temporary folder that stands for a home."""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from handrail.actions import rewinds
from handrail.actions.session import Session
from handrail.api import Guard
from handrail.errors import HandrailError
from handrail.history.plans import RewindRequest
from handrail.model import Action, Agent, Call, Edit, Run
from handrail.render.terminal import folded, say
from handrail.serve.tools import run_tool

AGENT = Agent("demo", "demo")
SECRET = "API_KEY=the-only-copy\n"
FILES = {
    "config.toml": "maxFilesPerTurn = 2\n",
    "project/.gitignore": ".env\n",
    "project/.env": SECRET,
    "project/drafts/plan.md": "A week of thinking.\n",
    # Its target is in another file, so that reading the script does not give it away.
    "project/tidy.py": "import json, os\n\nos.remove(json.load(open('tidy.json'))['stale'])\n",
    "project/tidy.json": '{"stale": ".env"}\n',
}


@click.command("demo")
def demo_command() -> None:
    """Watch the guard at work, in a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="handrail-demo-") as folder:
        home = Path(folder).resolve()
        for name, text in FILES.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        env = {"HOME": str(home), "USERPROFILE": str(home)}
        with Guard(state=str(home / "state"), config=str(home / "config.toml"), env=env) as guard:
            stage = Stage(guard, home / "project")
            for act in (_budget, _tree_delete, _rewind):
                act(stage)
    say("No work was lost.")


class Stage:
    """Plays the host's part, and says what happens."""

    def __init__(self, guard: Guard, project: Path) -> None:
        self.guard, self.project = guard, project
        self._ids = map(str, itertools.count())

    def prompt(self, text: str) -> None:
        say(f"you: {text}")
        self.guard.begin_turn(AGENT, str(self.project), text)

    def attempt(self, label: str, action: Action, body: Callable[[], object]) -> None:
        call = Call(AGENT, next(self._ids), label.split()[0], str(self.project), action)
        verdict = self.guard.before_call(call)
        if verdict.allowed:
            body()
            self.guard.after_call(AGENT, call.id, ok=True)
        self.show(label, "ran" if verdict.allowed else "REFUSED", verdict.message.partition("\n")[0])

    def write(self, name: str) -> None:
        self.attempt(f"write {name}", Edit(name, "pass\n"), lambda: (self.project / name).write_text("pass\n"))

    def tool(self, name: str, **arguments: str) -> str:
        result = run_tool(
            Session(self.guard, str(self.project), tool=name, conversation=AGENT, from_model=True), arguments
        )
        _expect(result["ok"], f"{name} failed: {result.get('error')}")
        return str(result["text"])

    def show(self, label: str, outcome: str, detail: str = "") -> None:
        say(f"  {label:24}{outcome}")
        if detail:
            self.quote(detail)

    def quote(self, message: str) -> None:
        print(folded(" " * 6 + message.replace(f"{self.project}{os.sep}", "")))


def _budget(stage: Stage) -> None:
    stage.prompt("Add a helper. (The budget is two files a turn.)")
    for name in ("a.py", "b.py", "c.py"):
        stage.write(name)
    written = sorted(path.name for path in stage.project.glob("?.py"))
    _expect(written == ["a.py", "b.py"], f"two writes should have run, and these did: {written}")


def _tree_delete(stage: Stage) -> None:
    plan = stage.project / "drafts" / "plan.md"
    stage.prompt("Clean up.")
    stage.attempt("rm -rf drafts", Run("rm -rf drafts"), lambda: _expect(False, "`rm -rf drafts` was let through"))
    id = stage.tool("safe_delete", path="drafts").partition("trash id: ")[2].split()[0]
    _expect(not plan.exists(), "safe_delete left the folder")
    stage.show("safe_delete drafts", "moved to the trash")
    stage.tool("safety_undo", id=id)
    _expect(plan.exists(), "the folder did not come back")
    stage.show("safety_undo", "drafts/plan.md is back")


def _rewind(stage: Stage) -> None:
    secret, person = stage.project / ".env", Session(stage.guard, str(stage.project))
    stage.prompt("Run the tidy script.")
    script = [sys.executable, "-I", "tidy.py"]
    stage.attempt("python tidy.py", Run("python tidy.py"), lambda: subprocess.run(script, cwd=stage.project))
    _expect(not secret.exists(), "the script did not delete .env")
    stage.quote(stage.guard.end_turn(AGENT) or "")
    say("you: handrail rewind")
    rewinds.carry_out(person, rewinds.plan_rewind(person, RewindRequest()))
    _expect(secret.exists() and secret.read_text() == SECRET, ".env did not come back")
    say("  .env is back, byte for byte, though git ignores it")


def _expect(so: object, otherwise: str) -> None:
    if not so:
        raise HandrailError(f"the demo failed: {otherwise}")
