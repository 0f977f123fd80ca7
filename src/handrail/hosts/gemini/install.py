"""Gemini CLI: hooks and the MCP server in `~/.gemini/settings.json`, which may hold comments."""

from __future__ import annotations

import os
import shutil
import sys

from handrail.hosts.events import Payload, section
from handrail.hosts.gemini.repair import SWITCHES, settings_file
from handrail.hosts.gemini.spec import SPEC
from handrail.hosts.installing import entries, file_edits, stubs, switches
from handrail.hosts.installing.commands import PRE_APPROVED, SECONDS, mcp_server
from handrail.hosts.installing.formats import JSON_WITH_COMMENTS, value_at
from handrail.hosts.repair import switch_files
from handrail.model import SERVER
from handrail.paths import within
from handrail.settings import Locations

HOOKS = entries.Hooks(
    host=SPEC.name,
    before="BeforeTool",
    others=("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd"),
    optional=("Notification",),
    fields={"name": SERVER, "timeout": SECONDS * 1000},
)
ALLOW, ALLOWED = ("tools", "allowed"), [f"mcp_{SERVER}_{tool}" for tool in PRE_APPROVED]
SYSTEM_SETTINGS = {
    "darwin": "/Library/Application Support/GeminiCli/settings.json",
    "win32": r"C:\ProgramData\gemini-cli\settings.json",
}.get(sys.platform, "/etc/gemini-cli/settings.json")
CONTAINERS = ("docker", "podman", "runsc")


def found(locations: Locations) -> bool:
    return os.path.isdir(locations.home_of(SPEC)) or bool(shutil.which(SPEC.program, path=locations.env.get("PATH")))


def plan(locations: Locations) -> list[str]:
    return file_edits.unfinished(_edits(locations))


def install(locations: Locations) -> list[str]:
    lines = entries.changes_told(file_edits.add(_edits(locations), locations), installing=True)
    return [*lines, "Left to do: restart any session that is open, and trust each folder: elsewhere no hook runs."]


def uninstall(locations: Locations) -> list[str]:
    return entries.changes_told(file_edits.take_out(_edits(locations), locations), installing=False)


def examine(locations: Locations, *, live: bool = True) -> list[tuple[str, str | None]]:
    if not os.path.isdir(home := locations.home_of(SPEC)):
        return []
    # Even `gemini --version` makes the folder, with its list of projects or drafts of that.
    if (names := os.listdir(home)) and all(name.startswith("projects.json") for name in names):
        return []
    settings = JSON_WITH_COMMENTS.read(settings_file(locations))
    files = [settings_file(locations), *reversed(switch_files(SPEC, os.getcwd(), locations)), SYSTEM_SETTINGS]
    problem = (
        HOOKS.problem(settings, locations, live=live)
        or switches.problem(files, JSON_WITH_COMMENTS, SWITCHES)
        or _in_container(files, locations)
        or _distrusted(settings, locations)
        or entries.server_problem(SPEC.name, section(settings, "mcpServers"))
    )
    return [("", problem)]


def _edits(locations: Locations) -> list[file_edits.FileEdit]:
    def add(text: str) -> str:
        text = entries.with_hooks(text, HOOKS.handlers(locations.state))
        return entries.with_listed(entries.with_server(text, mcp_server(locations.state)), ALLOW, ALLOWED)

    def take_out(text: str) -> str:
        return entries.without_hooks(entries.without_server(entries.without_listed(text, ALLOW, ALLOWED)))

    stub = stubs.toml(os.path.join(locations.home_of(SPEC), "commands", "handrail.toml"))
    return [file_edits.FileEdit(settings_file(locations), add, take_out), stub]


def _in_container(files: list[str], locations: Locations) -> str | None:
    """Gemini leaves the hooks out of the settings that it takes into a container. The last file to speak decides."""
    choices = [
        (value_at(JSON_WITH_COMMENTS.read(path), ("tools", "sandbox")), f'"tools.sandbox" in {path}')
        for path in filter(os.path.isfile, files)
    ]
    choices.append((locations.env.get("GEMINI_SANDBOX", "").strip() or None, "GEMINI_SANDBOX"))
    choice, source = next((pair for pair in reversed(choices) if pair[0] is not None), (False, ""))
    if isinstance(choice, dict):
        choice = choice.get("enabled", False) and choice.get("command", True)
    is_usual = str(choice).lower() in ("true", "1")
    if str(choice).lower() in CONTAINERS or (is_usual and sys.platform != "darwin"):
        return f"it runs in a container, where it leaves out all hooks. Turn off {source}."
    return None


def _distrusted(settings: Payload, locations: Locations) -> str | None:
    """A folder that the person has not decided on is no problem: Gemini asks before it works there."""
    env, cwd = locations.env, os.getcwd()
    forced = env.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced == "false" or env.get("GEMINI_RESTRICTED_MODE") == "true":
        return "no folder is trusted, so no hook runs. Unset GEMINI_CLI_TRUST_WORKSPACE and GEMINI_RESTRICTED_MODE."
    if forced == "true" or section(section(settings, "security"), "folderTrust").get("enabled") is False:
        return None
    path = env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or os.path.join(locations.home_of(SPEC), "trustedFolders.json")
    levels = JSON_WITH_COMMENTS.read(path)
    covering = [
        folder
        for folder, level in levels.items()
        if within(cwd, os.path.realpath(os.path.dirname(folder) if level == "TRUST_PARENT" else folder))
    ]
    if covering and levels[max(covering, key=len)] == "DO_NOT_TRUST":
        return f"{cwd} is not trusted, so no hook runs here. Trust it with /permissions in Gemini CLI."
    return None
