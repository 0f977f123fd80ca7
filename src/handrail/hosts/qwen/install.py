"""Qwen Code: hooks and the MCP server in `~/.qwen/settings.json`, which may hold comments."""

from __future__ import annotations

import os
import sys

from handrail.hosts.installing import stubs, switches
from handrail.hosts.installing.file_edits import FileEdit
from handrail.hosts.installing.formats import JSON_WITH_COMMENTS
from handrail.hosts.installing.hooks import Hooks, Windows
from handrail.hosts.installing.installer import HookInstaller, approval
from handrail.hosts.installing.switches import Switch
from handrail.hosts.qwen.spec import SPEC
from handrail.model import SERVER
from handrail.settings import Locations

# Its own prompt comes before the hook, so there is no need to hear of that.
# After 60 seconds it runs the call, even if the hook is given longer.
HOOKS = Hooks(
    spec=SPEC,
    before="PreToolUse",
    others=(
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "PostToolUseFailure",
        "PostToolBatch",
        "Stop",
        "SessionEnd",
    ),
    language=JSON_WITH_COMMENTS,
    fields={"name": SERVER},
    windows=Windows(has_cmd=True, powershell_fields={"shell": "powershell"}),
)
# With its sandbox for tools, it runs no hook at all.
SWITCHES = (*switches.usual(SPEC), Switch(("tools", "executionSandbox"), lambda _: None))
SYSTEM_SETTINGS = {
    "darwin": "/Library/Application Support/QwenCode/settings.json",
    "win32": r"C:\ProgramData\qwen-code\settings.json",
}.get(sys.platform, "/etc/qwen-code/settings.json")


def _more_edits(locations: Locations) -> list[FileEdit]:
    return [
        approval(HOOKS.file(locations), ("permissions", "allow"), f"mcp__{SERVER}__{{}}"),
        stubs.markdown(os.path.join(locations.home_of(SPEC), "commands", "handrail.md"), "{{args}}"),
    ]


def _system_problem(locations: Locations) -> str | None:
    path = locations.env.get("QWEN_CODE_SYSTEM_SETTINGS_PATH") or SYSTEM_SETTINGS
    return switches.problem(
        [path, os.path.join(os.path.dirname(path), "system-defaults.json")], HOOKS.language, SWITCHES
    )


INSTALLER = HookInstaller(
    hooks=HOOKS, server_file=HOOKS.file, more_edits=_more_edits, switches=SWITCHES, other_problem=_system_problem
)
