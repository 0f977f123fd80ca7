"""Programs that some tests need. `.ci/run` installs them all."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

HOSTS = Path(os.environ.get("HANDRAIL_TEST_HOSTS") or Path(__file__).parents[2] / ".hosts").absolute()
# Only the project's own copies of the hosts are ever run, never one that is on PATH.
OWN_COPIES = {
    "dsh": "dsh/bin/dsh",
    "pwsh": "pwsh/bin/pwsh",
    **{name: f"cli/node_modules/.bin/{name}" for name in ("claude", "codex", "gemini", "pnpm")},
    "node22": "node/bin/node",
    **{name: f"cli22/node_modules/.bin/{name}" for name in ("qwen", "copilot", "opencode", "pi")},
}


def require(name):
    """Return the program's path. Without it the test is skipped, except in CI, where it fails."""
    found = shutil.which(HOSTS / OWN_COPIES[name] if name in OWN_COPIES else name)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed; `.ci/run` installs it")
    return str(found)


def require_git_for(command):
    """A command that runs git, or reaches into `.git`, needs a real repository."""
    if re.search(r"\bgit[ /]", command):
        require("git")


def require_hook_shell():
    """On Windows a hook is a PowerShell command, and Wine's PowerShell is a stub that runs nothing."""
    if sys.platform == "win32" and not subprocess.run([require("powershell"), "1"], capture_output=True).stdout:
        pytest.skip("PowerShell does not work here")


def parent_pid():
    """Return the id of a process that can stand for the host which started this one."""
    if not psutil.pid_exists(os.getppid()) or not os.getppid():
        pytest.skip("under Wine, the tests have no parent process")
    return os.getppid()
