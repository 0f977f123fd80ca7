"""A large repository, and Claude Code's installed hooks fired in it as that host fires them."""

import itertools
import json
import marshal
import os
import shutil
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.bench import Bench, seconds
from handrail.serve import daemon

FILE_BYTES = 8192
UNCOMMITTED = 200
QUIET_SECONDS = 1.5  # longer than the daemon's pause between two points


def plant(bench: Bench, count: int) -> Path:
    """Make a repository of the standard library's source, 20 files a folder and no two alike, and some notes."""
    tree, library = bench.box.home / f"tree-{count}", Path(sysconfig.get_path("stdlib"))
    sources = [path for path in sorted(library.rglob("*.py")) if "site-packages" not in path.parts]
    texts = itertools.cycle([path.read_bytes()[:FILE_BYTES] for path in sources])
    paths = [tree / f"package{n // 400}" / f"part{n // 20}" / f"module{n}.py" for n in range(count)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"# %d\n" % number + next(texts))
    time.sleep(2)  # neither rival trusts the time stamp of a file that has only just been written
    # Its objects are packed, as in a clone.
    for command in ("init -q", "config gc.auto 0", "add -A", "commit -q -m First", "repack -adq --window=0"):
        bench.run("git", *command.split(), cwd=tree)
    for path in paths[:: max(count // UNCOMMITTED, 1)]:
        path.with_suffix(".md").write_text(f"Notes on {path.name}\n")
    os.sync()
    return tree


def shadow_git(bench: Bench, tree: Path, *, afresh: bool = False) -> float:
    """Time `git add -A && git write-tree` into a repository of its own, which is how some agents keep checkpoints."""
    repository = bench.box.root / "shadow.git"
    if afresh:
        shutil.rmtree(repository, ignore_errors=True)
        bench.run("git", "init", "--quiet", "--bare", repository)
        os.sync()
    command = ["git", "--git-dir", repository, "--work-tree", tree]
    return seconds(lambda: (bench.run(*command, "add", "-A", cwd=tree), bench.run(*command, "write-tree")))


class Hooks:
    """One conversation. Each event is a process, started through a shell, and each method returns the time taken."""

    def __init__(self, bench: Bench, cwd: Path, name: str = "benchmark") -> None:
        self._bench, self._cwd, self._name, self._numbers = bench, cwd, name, itertools.count()
        settings = json.loads(bench.box.path("~/.claude/settings.json").read_text())
        self._commands = {event: groups[0]["hooks"][0]["command"] for event, groups in settings["hooks"].items()}

    def fire(self, event: str, command: str | None = None, **fields: object) -> float:
        """`command` is another tool's hook, to run in place of Handrail's."""
        payload = {"hook_event_name": event, "session_id": self._name, "cwd": str(self._cwd), **fields}
        argv, stdin = ("/bin/sh", "-c", command or self._commands[event]), json.dumps(payload)
        return seconds(lambda: _let_through(self._bench.run(*argv, stdin=stdin, cwd=self._cwd)))

    def begin(self) -> float:
        return self.fire("SessionStart", source="startup") + self.fire("UserPromptSubmit", prompt="Go on")

    def tool(self, command: str) -> dict[str, object]:
        return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"call-{next(self._numbers)}"}

    def call(self, does: Callable[[], object] = lambda: None) -> float:
        """Fire all the hooks of a call to a program that Handrail knows nothing of."""
        tool = self.tool("some-program --run")
        taken = self.fire("PreToolUse", **tool)
        does()
        taken += self.fire("PostToolUse", tool_response={"stdout": "", "stderr": ""}, **tool)
        return taken + self.fire("PostToolBatch", tool_calls=[tool])

    def daemon(self) -> psutil.Process:
        (address,) = self._bench.box.state.glob("*/address")
        return psutil.Process(marshal.loads(address.read_bytes())[0])

    def until_quiet(self) -> float:
        """Wait until the daemon has nothing left to do, and return when it last did anything, by `perf_counter`."""
        process, used, last = self.daemon(), 0.0, time.perf_counter()
        while time.perf_counter() - last < QUIET_SECONDS:
            time.sleep(0.05)
            if (now := cpu_seconds(process)) != used:
                used, last = now, time.perf_counter()
        return last


@contextmanager
def installed(bench: Bench) -> Iterator[None]:
    bench.run(sys.executable, "-m", "handrail", "install", "claude-code")
    try:
        yield
    finally:
        daemon.stop(str(bench.box.state))


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def _let_through(output: str) -> None:
    """A hook that is broken may be quick, too."""
    answer = json.loads(output) if output.strip() else {}
    if answer.get("hookSpecificOutput", {}).get("permissionDecision", "allow") != "allow" or "failed" in output:
        raise RuntimeError(f"a hook did not let the call through: {output}")
