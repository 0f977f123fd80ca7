"""The command lines that a host is given. They must never vary, since a host may trust a hook by its hash."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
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
_NEEDS_NO_QUOTES = re.compile(r"[\w:./\\-]+")

Command = str | Sequence[str]  # a line for a shell, or a program with its arguments


def hook_argv(host: str, state: str, *, pre: bool) -> list[str]:
    return [_python(), "-I", "-S", CLIENT, host, "pre" if pre else "event", "--state", state]


def way_out(host: str, removal: str) -> str:
    """Return the refusal of a hook that cannot start. `removal` says how to take it out by hand."""
    return (
        f"{_FAILED} If Handrail was removed or moved, they can install the package again and run handrail install "
        f"{host}. To go on without it, they must {removal} and restart the agent."
    )


def hook_command(argv: Sequence[str], shell: Language, status: int = 0, said: str = _FAILED, out: str = "") -> str:
    """Return a line that runs the client. Should that fail, it exits with `status`, having `said` why unless that is 0.

    Or it prints `out` and succeeds. The client refuses by itself, but cannot once it or its Python is gone.
    """
    if shell == "pwsh":
        line = "& " + " ".join(map(_for_powershell, argv))
        if out:
            return f"{line}; if ($LASTEXITCODE -ne 0) {{ {_for_powershell(out)} }}; exit 0"
        fails = f"if ($LASTEXITCODE -ne 0) {{ [Console]::Error.WriteLine({_for_powershell(said)}); exit {status} }}"
        return f"{line}; {fails if status else 'exit 0'}"
    if shell == "cmd":  # with no quotes and no backslashes, Git Bash reads it alike
        fails = f"(echo {said} 1>&2 && exit {status})" if status else "exit 0"
        return f"{' '.join(argv)} || {fails}".replace("\\", "/")
    if out:
        return f"{shlex.join(argv)} || printf %s {shlex.quote(out)}"
    fails = f"{{ echo {shlex.quote(said)} >&2; exit {status}; }}"
    return f"{shlex.join(argv)} || {fails if status else 'true'}"


def needs_no_quotes(words: Iterable[str]) -> bool:
    return all(map(_NEEDS_NO_QUOTES.fullmatch, words))


def is_hook_command(command: object) -> bool:
    """Tell whether this or any other copy of Handrail installed a line, or a program with its arguments."""
    words = command if isinstance(command, list) else [command]
    return any(isinstance(word, str) and _ANY_CLIENT.search(word) for word in words)


def mcp_server(state: str) -> dict[str, object]:
    # A server starts in the project, whose modules must not shadow ours.
    return {"command": _python(), "args": ["-E", "-P", "-m", "handrail", "mcp", "--state", state]}


def probe(command: Command, locations: Locations) -> str | None:
    """Run an installed hook as its host would, and return what is wrong with it."""
    if not isinstance(command, str):
        argv = list(command)
    elif NATIVE_SHELL == "bash":
        argv = ["/bin/sh", "-c", command]
    elif command.startswith("& "):
        argv = [shutil.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command", command]
    else:
        argv = [locations.env.get("COMSPEC", "cmd.exe"), "/d", "/s", "/c", command]
    question = json.dumps({"hook_event_name": PROBE}).encode()
    env = {**locations.env, "HANDRAIL_RESIDENT": "0"}
    try:
        done = subprocess.run(argv, input=question, env=env, capture_output=True, timeout=SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"the hook does not answer ({error})"
    try:
        state = json.loads(done.stdout)["state"]
    except (ValueError, LookupError, TypeError):
        said = (done.stderr or done.stdout).decode(errors="replace").strip().partition("\n")[0]
        return f"the hook does not answer ({said or f'exit status {done.returncode}'})"
    return _other_state(state, locations)


def glance_at(command: Command, locations: Locations) -> str | None:
    """Return what is wrong with an installed hook, as far as that shows without running it."""
    try:
        is_line = isinstance(command, str)
        words = shlex.split(str(command).removeprefix("& ").partition("; if (")[0]) if is_line else list(command)
    except ValueError:
        return "the hook's command is not valid"
    programs = (words[0], *filter(_ANY_CLIENT.search, words))
    if gone := next((word for word in programs if not os.path.exists(word)), None):
        return f"the hook's program, {gone}, is gone"
    said = words[words.index("--state") + 1 :][:1] if "--state" in words else []
    state = locations.env.get("HANDRAIL_STATE") or next(iter(said), locations.state)
    return _other_state(state, locations)


def _other_state(state: str, locations: Locations) -> str | None:
    if fold(os.path.realpath(state)) != fold(os.path.realpath(locations.state)):
        return f"the hook keeps its state in {state}, and this command in {locations.state}"
    return None


def _for_powershell(word: str) -> str:
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def _python() -> str:
    """Return one name for this interpreter, however it was started. A virtual environment's link is not resolved."""
    plain = os.path.join(os.path.dirname(sys.executable), "python")
    in_venv = sys.prefix != sys.base_prefix
    return plain if in_venv and os.path.exists(plain) else sys.executable
