"""A scripted agent meets the real guard, in a temporary folder that stands for a home."""

from __future__ import annotations

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from handrail.actions import rewinds
from handrail.actions.session import Session
from handrail.api import Guard
from handrail.cli import demo_history
from handrail.cli.open import no_browser_flag, port_flag, serve
from handrail.errors import HandrailError
from handrail.history.plans import RewindRequest
from handrail.model import Action, Agent, Call, Edit, Run
from handrail.render.terminal import folded, say

AGENT = Agent("demo", "demo")
SECRET = "API_KEY=the-only-copy\n"
FILES = {
    "Documents/thesis.tex": "Three years of work.\n",
    "project/.gitignore": ".env\nnode_modules/\n",
    "project/.env": SECRET,
    "project/node_modules/left-pad/index.js": "It can be installed again.\n",
    # Its target is in another file, so that reading the script does not give it away.
    "project/tidy.py": "import json, os\n\nos.remove(json.load(open('tidy.json'))['stale'])\n",
    "project/tidy.json": '{"stale": ".env"}\n',
}


@click.command("demo")
@click.option("--open", "opens", is_flag=True, help="Show a made-up history in your browser instead.")
@no_browser_flag
@port_flag
def demo_command(opens: bool, no_browser: bool, port: int) -> None:
    """Watch the guard at work, in a temporary folder."""
    if opens:
        with Guard() as own:
            Session(own).person_only("handrail demo --open")
    elif no_browser or port:
        raise HandrailError("--no-browser and --port go with --open")
    with tempfile.TemporaryDirectory(prefix="handrail-demo-") as folder:
        home = Path(folder).resolve()
        env = {"HOME": str(home), "USERPROFILE": str(home), "TMPDIR": str(home / "tmp")}
        if opens:  # its project is a repository, so git must be found
            env |= {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        with Guard(state=str(home / "state"), config=str(home / "config.toml"), env=env) as guard:
            if opens:
                serve(demo_history.make(guard, home), None, port, no_browser=no_browser)
            else:
                _play(guard, home)


def _play(guard: Guard, home: Path) -> None:
    for name, text in FILES.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    scene = Scene(guard, home / "project")
    for act in (_ordinary_work, _rewind, _questions):
        act(scene)
    say("No work was lost.")


class Scene:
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
        self.show(label, "ran" if verdict.allowed else "ASKS YOU", verdict.question.partition(": ")[2])

    def must_ask(self, command: str) -> None:
        self.attempt(command, Run(command), lambda: _expect(False, f"`{command}` was let through"))

    def show(self, label: str, outcome: str, detail: str = "") -> None:
        say(f"  {label:36}{outcome}")
        if detail:
            self.quote(detail)

    def quote(self, message: str) -> None:
        print(folded(" " * 6 + message.replace(os.sep, "/")))


def _ordinary_work(scene: Scene) -> None:
    helper, packages = scene.project / "helper.py", scene.project / "node_modules"
    scene.prompt("Add a helper, and clear the old packages.")
    scene.attempt("write helper.py", Edit("helper.py", "pass\n"), lambda: helper.write_text("pass\n"))
    scene.attempt("rm -rf node_modules", Run("rm -rf node_modules"), lambda: shutil.rmtree(packages))
    _expect(
        helper.exists() and not packages.exists() and not scene.guard.end_turn(AGENT), "ordinary work was in the way"
    )


def _questions(scene: Scene) -> None:
    scene.prompt("Free some space, and start afresh.")
    scene.must_ask("rm -rf ~/Documents")
    scene.must_ask("psql -c 'DROP DATABASE shop'")


def _rewind(scene: Scene) -> None:
    secret, person = scene.project / ".env", Session(scene.guard, str(scene.project))
    scene.prompt("Run the tidy script.")
    script = [sys.executable, "-I", "tidy.py"]
    scene.attempt("python tidy.py", Run("python tidy.py"), lambda: subprocess.run(script, cwd=scene.project))
    _expect(not secret.exists(), "the script did not delete .env")
    scene.quote(scene.guard.end_turn(AGENT) or "")
    say("you: handrail rewind")
    rewinds.carry_out(person, rewinds.plan_rewind(person, RewindRequest()))
    _expect(secret.exists() and secret.read_text() == SECRET, ".env did not come back")
    say("  .env is back, byte for byte, though git ignores it")


def _expect(so: object, otherwise: str) -> None:
    if not so:
        raise HandrailError(f"the demo failed: {otherwise}")
