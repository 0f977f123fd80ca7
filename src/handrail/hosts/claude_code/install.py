"""Claude Code: hooks in `~/.claude/settings.json`, and the MCP server in `~/.claude.json`."""

from __future__ import annotations

import os
import shutil
import sys

from handrail.hosts.events import NATIVE_SHELL, section
from handrail.hosts.installing import entries, file_edits
from handrail.hosts.installing.commands import SECONDS, hook_command, mcp_server
from handrail.paths import lineage
from handrail.settings import Locations

HOST = "claude-code"
OTHER_EVENTS = (
    "SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop", "SessionEnd",
)  # fmt: skip
MANAGED_SETTINGS = {
    "darwin": "/Library/Application Support/ClaudeCode/managed-settings.json",
    "win32": r"C:\Program Files\ClaudeCode\managed-settings.json",
}.get(sys.platform, "/etc/claude-code/managed-settings.json")


def found(locations: Locations) -> bool:
    return os.path.isdir(_folder(locations)) or bool(shutil.which("claude", path=locations.env.get("PATH")))


def plan(locations: Locations) -> list[str]:
    return file_edits.unfinished(_edits(locations))


def install(locations: Locations) -> list[str]:
    lines = entries.changes_told(file_edits.add(_edits(locations), locations), installing=True)
    return [*lines, "Left to do: restart any session that is open."]


def uninstall(locations: Locations) -> list[str]:
    return entries.changes_told(file_edits.take_out(_edits(locations), locations), installing=False)


def examine(locations: Locations) -> list[tuple[str, str | None]]:
    if not os.path.isdir(_folder(locations)):
        return []
    problem = (
        entries.hook_problem(HOST, entries.read_settings(_settings(locations)), _handlers(locations), locations)
        or _switched_off(locations)
        or entries.server_problem(HOST, section(entries.read_settings(_registry(locations)), "mcpServers"))
    )
    return [("", problem)]


def _folder(locations: Locations) -> str:
    return locations.expand(locations.env.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def _settings(locations: Locations) -> str:
    return os.path.join(_folder(locations), "settings.json")


def _registry(locations: Locations) -> str:
    return os.path.join(locations.expand(locations.env.get("CLAUDE_CONFIG_DIR") or "~"), ".claude.json")


def _handlers(locations: Locations) -> entries.Handlers:
    # On Windows the default shell depends on whether Git Bash is there.
    shell = {"shell": "powershell"} if NATIVE_SHELL == "pwsh" else {}
    pre, other = (
        {"type": "command", "command": hook_command(HOST, locations.state, pre=pre), **shell, "timeout": SECONDS}
        for pre in (True, False)
    )
    return {"PreToolUse": pre | {"onFailure": "block"}, **dict.fromkeys(OTHER_EVENTS, other)}


def _edits(locations: Locations) -> list[file_edits.FileEdit]:
    handlers, server = _handlers(locations), mcp_server(locations.state)
    return [
        file_edits.FileEdit(
            _settings(locations), lambda text: entries.with_hooks(text, handlers), entries.without_hooks
        ),
        file_edits.FileEdit(
            _registry(locations), lambda text: entries.with_server(text, server), entries.without_server
        ),
    ]


def _switched_off(locations: Locations) -> str | None:
    names = ("settings.json", "settings.local.json")
    folders = [folder for folder in lineage(os.getcwd()) if folder != locations.home]
    project = [os.path.join(folder, ".claude", name) for folder in folders for name in names]
    switches = [(path, "disableAllHooks") for path in (_settings(locations), *project, MANAGED_SETTINGS)]
    for path, switch in [*switches, (MANAGED_SETTINGS, "allowManagedHooksOnly")]:
        if os.path.isfile(path) and entries.read_settings(path).get(switch):
            return f'the hooks are switched off. Remove "{switch}" from {path}.'
    return None
