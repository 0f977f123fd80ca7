"""The scratch machine that each part is measured on, the peers, and the stopwatch."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from handrail import Guard
from tests.support.box import Box
from tests.support.world import furnish

MIB = 1024**2
ROOT = Path(__file__).resolve().parents[1]
PEERS = Path(os.environ.get("HANDRAIL_TEST_HOSTS") or ROOT / ".hosts").absolute() / "peers"


class Bench:
    """A home folder with a small repository in it. Nothing outside it is read as settings or written."""

    def __init__(self, root: Path, commands: Path, files: int) -> None:
        self.box, self.commands, self.files = Box(root), commands, files
        self.box.tmp.mkdir()
        furnish(self.box.home)
        # The other parts' repositories lie in this home, and must not have been saved with it beforehand.
        self.box.configure("saveHome = false\n")
        (root / "config.toml").write_text("saveHome = false\n")
        self.env = {name: value for name, value in self.box.env.items() if name != "HANDRAIL_RESIDENT"}
        self.env["SHELL"] = "/bin/bash"  # as a login sets it

    def guard(self, state: str = "state") -> Guard:
        return Guard(state=str(self.box.root / state), config=str(self.box.root / "config.toml"), env=self.env)

    def run(self, *argv: object, stdin: str = "", cwd: Path | None = None) -> str:
        options = {"cwd": cwd or self.box.project, "env": self.env, "text": True, "stdout": subprocess.PIPE}
        return subprocess.run(list(map(str, argv)), input=stdin, check=True, **options).stdout


def install_peers() -> None:
    if not (PEERS / "npm/node_modules/cc-safety-net").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", PEERS / "npm", "cc-safety-net@2.4.5"], check=True)
    if not (PEERS / "py/bin/bashgate").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS / "py"], check=True)
        subprocess.run([PEERS / "py/bin/pip", "install", "--quiet", "nah==0.11.0", "bashgate==0.2.0"], check=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(rivals: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """The rivals take turns, so that a slow moment of the machine falls on all of them. Each returns its time."""
    times = [[rival() for rival in rivals.values()] for _ in range(rounds)]
    return dict(zip(rivals, map(statistics.median, zip(*times, strict=True)), strict=True))


def compared(what: str, ours: float, rival: str, theirs: float) -> str:
    return f"{what}: {ms(ours)}, {rival} {ms(theirs)}  {ours / theirs:.3f} x"


def ms(duration: float) -> str:
    return f"{duration * 1000:,.{2 if duration < 0.01 else 1}f} ms"
