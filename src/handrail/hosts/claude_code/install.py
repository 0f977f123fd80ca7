"""Claude Code: hooks in `~/.claude/settings.json`, and the MCP server in `~/.claude.json`."""

from __future__ import annotations

import glob
import os
import shutil
import sys

from handrail.hosts.claude_code import schema
from handrail.hosts.claude_code.repair import SWITCHES, VARIABLES, settings_file
from handrail.hosts.claude_code.spec import SPEC
from handrail.hosts.events import NATIVE_SHELL, section
from handrail.hosts.installing import entries, file_edits, stubs, switches
from handrail.hosts.installing.commands import PRE_APPROVED, mcp_server
from handrail.hosts.installing.formats import JSON
from handrail.hosts.installing.switches import Switch, unless_true
from handrail.hosts.repair import switch_files
from handrail.model import SERVER
from handrail.settings import Locations

HOOKS = entries.Hooks(
    host=SPEC.name,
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
    optional=("PermissionRequest", "ConfigChange"),
    # On Windows the default shell depends on whether Git Bash is there.
    fields={"shell": "powershell"} if NATIVE_SHELL == "pwsh" else {},
    fields_for={"PreToolUse": {"onFailure": "block"}},
)
ALLOW, ALLOWED = ("permissions", "allow"), [f"mcp__{SERVER}__{tool}" for tool in PRE_APPROVED]
MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}.get(sys.platform, "/etc/claude-code")
MANAGED_SWITCHES = (*SWITCHES, Switch(("allowManagedHooksOnly",), unless_true))


def found(locations: Locations) -> bool:
    return os.path.isdir(locations.home_of(SPEC)) or bool(shutil.which(SPEC.program, path=locations.env.get("PATH")))


def plan(locations: Locations) -> list[str]:
    return file_edits.unfinished(_edits(locations))


def install(locations: Locations) -> list[str]:
    lines = entries.changes_told(file_edits.add(_edits(locations), locations), installing=True)
    return [*lines, "Left to do: restart any session that is open."]


def uninstall(locations: Locations) -> list[str]:
    return entries.changes_told(file_edits.take_out(_edits(locations), locations), installing=False)


def examine(locations: Locations, *, live: bool = True) -> list[tuple[str, str | None]]:
    if not os.path.isdir(locations.home_of(SPEC)):
        return []
    path = settings_file(locations)
    managed = [
        os.path.join(MANAGED, "managed-settings.json"),
        *sorted(glob.glob(f"{MANAGED}/managed-settings.d/*.json")),
    ]
    problem = (
        HOOKS.problem(JSON.read(path), locations, live=live)
        or switches.problem([path, *switch_files(SPEC, os.getcwd(), locations)], JSON, SWITCHES)
        or switches.problem(managed, JSON, MANAGED_SWITCHES)
        or _started_without_hooks(locations)
        or _dropped(path, locations)
        or entries.server_problem(SPEC.name, section(JSON.read(_registry(locations)), "mcpServers"))
    )
    return [("", problem)]


def _registry(locations: Locations) -> str:
    return os.path.join(locations.expand(locations.env.get(SPEC.home_variable) or "~"), ".claude.json")


def _edits(locations: Locations) -> list[file_edits.FileEdit]:
    def add(text: str) -> str:
        JSON.load(text)
        return entries.with_listed(entries.with_hooks(text, HOOKS.handlers(locations.state)), ALLOW, ALLOWED)

    def take_out(text: str) -> str:
        return entries.without_hooks(entries.without_listed(text, ALLOW, ALLOWED))

    def register(text: str) -> str:
        JSON.load(text)
        return entries.with_server(text, mcp_server(locations.state))

    return [
        file_edits.FileEdit(settings_file(locations), add, take_out),
        file_edits.FileEdit(_registry(locations), register, entries.without_server),
        stubs.markdown(os.path.join(locations.home_of(SPEC), "commands", "handrail.md")),
    ]


def _started_without_hooks(locations: Locations) -> str | None:
    for name in VARIABLES:
        if name in locations.env and unless_true(locations.env[name]) is None:
            return f"{name} is set, so it starts without hooks. Unset that variable."
    return None


def _dropped(path: str, locations: Locations) -> str | None:
    fault = schema.fault(file_edits.decoded(file_edits.read(path)), locations.env)
    return fault and f"it ignores all of {path}, the hooks included ({fault}). Fix that file."
