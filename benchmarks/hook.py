"""The installed pre-tool hook on `git status`, as a whole process, started through a shell as a host does."""

import shlex
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import PEERS, Bench, install_peers, medians, ms, seconds
from benchmarks.workspace import Hooks, installed

ROUNDS = 100
BARE = "python -I -S -c pass"


def measure(bench: Bench) -> Iterator[str]:
    install_peers()
    bench.run(PEERS / "py/bin/bashgate", "install")  # for its default rules
    bench.box.path("~/.claude/settings.json").unlink(missing_ok=True)
    peers = {
        "bashgate": [PEERS / "py/bin/bashgate", "hook"],
        "nah": [PEERS / "py/bin/nah", "_claude-hook"],
        "cc-safety-net": [PEERS / "npm/node_modules/.bin/cc-safety-net", "hook", "--coding-cli"],
    }
    with installed(bench):
        hooks = Hooks(bench, bench.box.project)

        def handrail() -> float:
            tool = hooks.tool("git status")
            taken = hooks.fire("PreToolUse", **tool)
            hooks.fire("PostToolUse", **tool)
            return taken

        bare = partial(seconds, lambda: bench.run(sys.executable, "-I", "-S", "-c", "pass"))
        rivals = {BARE: bare, "handrail": handrail}
        for name, argv in peers.items():
            rivals[name] = partial(hooks.fire, "PreToolUse", shlex.join(map(str, argv)), **hooks.tool("git status"))
        first = handrail()
        found = medians(rivals, ROUNDS)
    for name, taken in found.items():
        yield f"{name:22}{ms(taken):>10}  {taken / found[BARE]:5.2f} x"
    yield f"handrail's first call, which starts the daemon: {ms(first)}"
