"""The installed pre-tool hook on `git status`, as a whole process, started through a shell as a host does."""

import itertools
import json
import shlex
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import PEERS, Bench, install_peers, medians, ms, seconds
from handrail.serve import daemon

ROUNDS = 100
BARE = "python -I -S -c pass"


def measure(bench: Bench) -> Iterator[str]:
    install_peers()
    bench.run(sys.executable, "-m", "handrail", "install", "claude-code")
    hooks = json.loads(bench.box.path("~/.claude/settings.json").read_text())["hooks"]
    pre, post = (hooks[event][0]["hooks"][0]["command"] for event in ("PreToolUse", "PostToolUse"))
    bench.run(PEERS / "py/bin/bashgate", "install")  # for its default rules
    peers = {
        "bashgate": [PEERS / "py/bin/bashgate", "hook"],
        "nah": [PEERS / "py/bin/nah", "_claude-hook"],
        "cc-safety-net": [PEERS / "npm/node_modules/.bin/cc-safety-net", "hook", "--coding-cli"],
    }
    numbers = itertools.count()

    def fire(command: str, event: str = "PreToolUse", number: int = 0) -> float:
        payload = {
            "hook_event_name": event,
            "session_id": "benchmark",
            "cwd": str(bench.box.project),
            "tool_name": "Bash",
            "tool_input": {"command": "git status"},
            "tool_use_id": f"call-{number}",
        }
        return seconds(lambda: _let_through(bench.run("/bin/sh", "-c", command, stdin=json.dumps(payload))))

    def handrail() -> float:
        taken = fire(pre, number=(number := next(numbers)))
        fire(post, "PostToolUse", number)
        return taken

    rivals = {BARE: partial(seconds, lambda: bench.run(sys.executable, "-I", "-S", "-c", "pass")), "handrail": handrail}
    rivals |= {name: partial(fire, shlex.join(map(str, argv))) for name, argv in peers.items()}
    try:
        first = handrail()
        found = medians(rivals, ROUNDS)
    finally:
        daemon.stop(str(bench.box.state))
    for name, taken in found.items():
        yield f"{name:22}{ms(taken):>10}  {taken / found[BARE]:5.2f} x"
    yield f"handrail's first call, which starts the resident process: {ms(first)}"


def _let_through(output: str) -> None:
    """A hook that is broken may be quick, too."""
    if output.strip() and json.loads(output).get("hookSpecificOutput", {}).get("permissionDecision") != "allow":
        raise RuntimeError(f"a hook did not let `git status` through: {output}")
