"""The hook client's slow path: start a process that decides this call, and may then stay as the daemon.

The client imports this file with no packages on its path, so it imports only from the standard library.
"""

import marshal
import os
import re
import subprocess
import sys
import threading

PACKAGES = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


def command(module: str, python: str = sys.executable, packages: str = PACKAGES) -> list[str]:
    """Return the command that runs a module's `main`, from `packages` even if -I leaves that folder out."""
    start = f"import sys; sys.argv[1] in sys.path or sys.path.insert(0, sys.argv[1]); from {module} import main; main()"
    return [python, "-I", "-c", start, packages]


def decide(request: bytes, *, stay: bool, again: bool, seconds: float) -> bytes:
    """Return the hook's output. Deciding in a child means that a hang or a crash still ends in a refusal."""
    # It holds none of the host's pipes and is in none of its process groups, or the host would wait for it.
    child = subprocess.Popen(
        command("handrail.hosts.hook"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={"MALLOC_ARENA_MAX": "1", **os.environ},  # or glibc keeps what one thread has freed from the others
        start_new_session=stay,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert child.stdin and child.stdout and child.stderr
    late = threading.Event()

    def give_up() -> None:
        late.set()
        child.kill()

    timer = threading.Timer(seconds, give_up)
    timer.start()
    try:
        with child.stdin:
            marshal.dump((request, stay, again), child.stdin)
        output: bytes = marshal.load(child.stdout)
        if not stay:
            child.wait()
        return output
    except (OSError, EOFError, ValueError):
        if late.is_set():
            raise TimeoutError("timed out") from None
        said = child.stderr.read().decode(errors="replace")
        raise RuntimeError(_cause(said) or f"its process ended with status {child.wait()}") from None
    finally:
        timer.cancel()


def _cause(stderr: str) -> str:
    """Return the last line of a traceback, or explain the report of the child's watchdog."""
    if not re.search(r"^Timeout \(", stderr, re.MULTILINE):
        return stderr.strip().rpartition("\n")[2]
    main_thread = stderr.rpartition("(most recent call first)")[2]
    place = re.search(r'File ".*handrail[/\\](.+)", line (\d+)', main_thread)
    where = f" (in {place[1]}:{place[2]})" if place else ""
    return f"checking it got stuck{where}. A very slow regular expression or pattern does that, so try a simpler one"
