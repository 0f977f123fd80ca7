"""Gemini CLI: hooks and the MCP server in `~/.gemini/settings.json`, which may hold comments."""

from __future__ import annotations

import os
import shutil
import sys

from handrail.hosts.events import Payload, section
from handrail.hosts.installing import entries, file_edits
from handrail.hosts.installing.commands import SECONDS, hook_command, is_hook_command, mcp_server
from handrail.model import SERVER
from handrail.paths import lineage, within
from handrail.settings import Locations

HOST = "gemini"
OTHER_EVENTS = ("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd")
SYSTEM_SETTINGS = {
    "darwin": "/Library/Application Support/GeminiCli/settings.json",
    "win32": r"C:\ProgramData\gemini-cli\settings.json",
}.get(sys.platform, "/etc/gemini-cli/settings.json")


def found(locations: Locations) -> bool:
    return os.path.isdir(_folder(locations)) or bool(shutil.which("gemini", path=locations.env.get("PATH")))


def plan(locations: Locations) -> list[str]:
    return file_edits.unfinished(_edits(locations))


def install(locations: Locations) -> list[str]:
    lines = entries.changes_told(file_edits.add(_edits(locations), locations), installing=True)
    return [*lines, "Left to do: restart any session that is open, and trust each folder: elsewhere no hook runs."]


def uninstall(locations: Locations) -> list[str]:
    return entries.changes_told(file_edits.take_out(_edits(locations), locations), installing=False)


def examine(locations: Locations) -> list[tuple[str, str | None]]:
    if not os.path.isdir(_folder(locations)):
        return []
    settings = entries.read_settings(_settings(locations), comments=True)
    problem = (
        entries.hook_problem(HOST, settings, _handlers(locations), locations)
        or _switched_off(locations)
        or _distrusted(settings, locations)
        or entries.server_problem(HOST, section(settings, "mcpServers"))
    )
    return [("", problem)]


def _folder(locations: Locations) -> str:
    return os.path.join(locations.expand(locations.env.get("GEMINI_CLI_HOME") or "~"), ".gemini")


def _settings(locations: Locations) -> str:
    return os.path.join(_folder(locations), "settings.json")


def _handlers(locations: Locations) -> entries.Handlers:
    shared = {"name": SERVER, "type": "command", "timeout": SECONDS * 1000}
    pre, other = (shared | {"command": hook_command(HOST, locations.state, pre=pre)} for pre in (True, False))
    return {"BeforeTool": pre, **dict.fromkeys(OTHER_EVENTS, other)}


def _edits(locations: Locations) -> list[file_edits.FileEdit]:
    def add(text: str) -> str:
        text = entries.with_hooks(text, _handlers(locations), comments=True)
        return entries.with_server(text, mcp_server(locations.state), comments=True)

    def take_out(text: str) -> str:
        return entries.without_hooks(entries.without_server(text))

    return [file_edits.FileEdit(_settings(locations), add, take_out)]


def _switched_off(locations: Locations) -> str | None:
    folders = [folder for folder in lineage(os.getcwd()) if folder != locations.home]
    project = [os.path.join(folder, ".gemini", "settings.json") for folder in folders]
    for path in filter(os.path.isfile, (_settings(locations), *project, SYSTEM_SETTINGS)):
        config = section(entries.read_settings(path, comments=True), "hooksConfig")
        if config.get("enabled") is False:
            return f'the hooks are switched off. Remove "enabled": false from "hooksConfig" in {path}.'
        disabled = config.get("disabled")
        if isinstance(disabled, list) and any(name == SERVER or is_hook_command(name) for name in disabled):
            return f'the hooks are switched off. Take Handrail out of "hooksConfig.disabled" in {path}.'
    return None


def _distrusted(settings: Payload, locations: Locations) -> str | None:
    """A folder that the person has not decided on is no problem: Gemini asks before it works there."""
    env, cwd = locations.env, os.getcwd()
    forced = env.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced == "false" or env.get("GEMINI_RESTRICTED_MODE") == "true":
        return "no folder is trusted, so no hook runs. Unset GEMINI_CLI_TRUST_WORKSPACE and GEMINI_RESTRICTED_MODE."
    if forced == "true" or section(section(settings, "security"), "folderTrust").get("enabled") is False:
        return None
    path = env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or os.path.join(_folder(locations), "trustedFolders.json")
    levels = entries.read_settings(path, comments=True)
    covering = [
        folder
        for folder, level in levels.items()
        if within(cwd, os.path.realpath(os.path.dirname(folder) if level == "TRUST_PARENT" else folder))
    ]
    if covering and levels[max(covering, key=len)] == "DO_NOT_TRUST":
        return f"{cwd} is not trusted, so no hook runs here. Trust it with /permissions in Gemini CLI."
    return None
