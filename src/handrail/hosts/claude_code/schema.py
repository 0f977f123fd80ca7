"""Asking Claude Code whether it accepts a settings file. For one value of the wrong type it drops all of it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from functools import lru_cache
from pathlib import Path

from handrail.hosts.installing.formats import JSON
from handrail.log import tolerating
from handrail.model import Environment

SECONDS = 15
# `claude doctor` lists alike the faults that cost one entry and those that cost the file. But it also prints the update
# channel, so a copy that chooses one shows whether it was loaded.
_CHANNEL, _LOADED = "autoUpdatesChannel", "channel: stable"
_FAULT = re.compile(r"^- .*settings\.json(?: › |: )(.*)", re.MULTILINE)


def fault(text: str, env: Environment) -> str | None:
    """Return why Claude Code would ignore these settings. None also stands for a program that cannot be asked."""
    if text.strip() and (program := shutil.which("claude", path=env.get("PATH", ""))):
        with tolerating(OSError, subprocess.SubprocessError, doing="running `claude doctor`"):
            return _fault(program, text, tuple(env.items()))
    return None


@lru_cache(maxsize=8)
def _fault(program: str, text: str, env: tuple[tuple[str, str], ...]) -> str | None:
    if JSON.load(text).get(_CHANNEL, "latest") == "latest":
        text = JSON.put(text, [_CHANNEL], "stable")
    with tempfile.TemporaryDirectory(prefix="handrail-", ignore_cleanup_errors=True) as folder:
        Path(folder, "settings.json").write_bytes(text.encode())
        own = {"CLAUDE_CONFIG_DIR": folder, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "NO_COLOR": "1"}
        said = subprocess.run(
            [os.path.abspath(program), "doctor"],
            cwd=folder,
            env=dict(env) | own,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS,
        ).stdout.decode(errors="replace")
    faults = [] if _LOADED in said else _FAULT.findall(said)
    return "; ".join(one.strip()[:200] for one in faults) or None
