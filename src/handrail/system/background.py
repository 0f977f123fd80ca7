"""Running a function in a process of its own, which outlives this one and yields to all others."""

from __future__ import annotations

import importlib
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from handrail.log import tolerating

NICENESS = 10  # no lower, since it may hold a lock that a call waits for

# It leaves its parent first, so that it is never taken for something that an agent's call has started.
_START = """
import os, sys
if hasattr(os, "fork") and os.fork():
    os._exit(0)
hasattr(os, "nice") and os.nice({niceness})
sys.argv[1] in sys.path or sys.path.insert(0, sys.argv[1])
from handrail.system.background import main
main(*sys.argv[2:])
"""


def start(function: Callable[..., None], arguments: Sequence[str], env: Mapping[str, str]) -> None:
    packages, code = Path(__file__).parents[2], _START.format(niceness=NICENESS)
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)
    child = subprocess.Popen(
        [sys.executable, "-I", "-c", code, str(packages), function.__module__, function.__name__, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=packages.anchor,
        env=env,
        start_new_session=True,
        creationflags=flags,
    )
    threading.Thread(target=child.wait, daemon=True).start()


def main(module: str, name: str, *arguments: str) -> None:
    import psutil

    with tolerating(psutil.Error, OSError, doing="lowering the priority"):
        if sys.platform == "linux":
            psutil.Process().ionice(psutil.IOPRIO_CLASS_BE, 7)
            # Where each session is scheduled as a group, niceness counts only within it, and this one is alone.
            if (group := Path("/proc/self/autogroup")).exists():
                group.write_text(str(NICENESS))
        elif sys.platform == "win32":
            psutil.Process().ionice(psutil.IOPRIO_LOW)
    getattr(importlib.import_module(module), name)(*arguments)
