"""The command lines that a host is given. They must never vary, since a host may trust a hook by its hash."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from handrail.hosts.events import NATIVE_SHELL, PROBE
from handrail.model import Language
from handrail.paths import fold
from handrail.settings import Locations

SECONDS = 60  # how long a host waits for a hook; the client gives up before that
CLIENT = str(Path(__file__).absolute().parents[1] / "client.py")
# The tools that refusals point to. They read, ask the person or move to the trash, and apply the rules themselves.
PRE_APPROVED = (
    "safe_delete",
    "safety_ask",
    "safety_bring_back",
    "safety_history",
    "safety_journal",
    "safety_status",
    "safety_trash",
)

_ANY_CLIENT = re.compile(r"handrail[\\/]hosts[\\/]client\.py")
_FAILED = "[handrail] The guard did not answer, so this call is refused. Ask the user to run handrail doctor."


def hook_command(host: str, state: str, *, pre: bool, shell: Language = NATIVE_SHELL) -> str:
    """Return a line that exits 2, which blocks, on any failure before a call, and never on another event.

    The client does the same itself, but cannot once it or its Python is gone.
    """
    argv = [_python(), "-I", "-S", CLIENT, host, "pre" if pre else "event", "--state", state]
    if shell == "pwsh":
        line = "& " + " ".join("'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" for word in argv)
        blocks = f"if ($LASTEXITCODE -ne 0) {{ [Console]::Error.WriteLine('{_FAILED}'); exit 2 }}"
        return f"{line}; {blocks if pre else 'exit 0'}"
    blocks = f"{{ echo '{_FAILED}' >&2; exit 2; }}"
    return f"{shlex.join(argv)} || {blocks if pre else 'true'}"


def is_hook_command(command: object) -> bool:
    """Tell whether this or any other copy of Handrail installed `command`."""
    return isinstance(command, str) and bool(_ANY_CLIENT.search(command))


def mcp_server(state: str) -> dict[str, object]:
    # A server starts in the project, whose modules must not shadow ours.
    return {"command": _python(), "args": ["-E", "-P", "-m", "handrail", "mcp", "--state", state]}


def probe(command: str, locations: Locations) -> str | None:
    """Run an installed hook as its host would, and return what is wrong with it."""
    if NATIVE_SHELL == "pwsh":
        shell = [shutil.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command"]
    else:
        shell = ["/bin/sh", "-c"]
    question = json.dumps({"hook_event_name": PROBE}).encode()
    env = {**locations.env, "HANDRAIL_RESIDENT": "0"}
    try:
        done = subprocess.run([*shell, command], input=question, env=env, capture_output=True, timeout=SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"the hook does not answer ({error})"
    try:
        state = json.loads(done.stdout)["state"]
    except (ValueError, LookupError, TypeError):
        said = (done.stderr or done.stdout).decode(errors="replace").strip().partition("\n")[0]
        return f"the hook does not answer ({said or f'exit status {done.returncode}'})"
    return _other_state(state, locations)


def glance_at(command: str, locations: Locations) -> str | None:
    """Return what is wrong with an installed hook, as far as that shows without running it."""
    try:
        words = shlex.split(command.removeprefix("& ").partition("; if (")[0])
    except ValueError:
        return "the hook's command is not valid"
    if gone := next(
        (word for word in (words[0], *filter(_ANY_CLIENT.search, words)) if not os.path.exists(word)), None
    ):
        return f"the hook's program, {gone}, is gone"
    said = words[words.index("--state") + 1 :][:1] if "--state" in words else []
    state = locations.env.get("HANDRAIL_STATE") or next(iter(said), locations.state)
    return _other_state(state, locations)


def _other_state(state: str, locations: Locations) -> str | None:
    if fold(os.path.realpath(state)) != fold(os.path.realpath(locations.state)):
        return f"the hook keeps its state in {state}, and this command in {locations.state}"
    return None


def _python() -> str:
    """Return one name for this interpreter, however it was started. A virtual environment's link is not resolved."""
    plain = os.path.join(os.path.dirname(sys.executable), "python")
    in_venv = sys.prefix != sys.base_prefix
    return plain if in_venv and os.path.exists(plain) else sys.executable
