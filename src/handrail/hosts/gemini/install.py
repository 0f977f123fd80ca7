"""Gemini CLI: hooks and the MCP server in `~/.gemini/settings.json`, which may hold comments."""

from __future__ import annotations

import os
import sys

from handrail.hosts.events import Payload, section
from handrail.hosts.gemini.spec import SPEC
from handrail.hosts.installing import stubs, switches
from handrail.hosts.installing.commands import SECONDS, is_hook_command
from handrail.hosts.installing.file_edits import FileEdit
from handrail.hosts.installing.formats import JSON_WITH_COMMENTS, value_at
from handrail.hosts.installing.hooks import Hooks
from handrail.hosts.installing.installer import RESTART, HookInstaller, approval
from handrail.hosts.installing.switches import Switch, unless_false
from handrail.hosts.repair import switch_files
from handrail.model import SERVER
from handrail.paths import within
from handrail.settings import Locations

HOOKS = Hooks(
    spec=SPEC,
    before="BeforeTool",
    others=("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd"),
    optional=("Notification",),
    language=JSON_WITH_COMMENTS,
    fields={"name": SERVER, "timeout": SECONDS * 1000},
)
SYSTEM_SETTINGS = {
    "darwin": "/Library/Application Support/GeminiCli/settings.json",
    "win32": r"C:\ProgramData\gemini-cli\settings.json",
}.get(sys.platform, "/etc/gemini-cli/settings.json")
CONTAINERS = ("docker", "podman", "runsc")


def _without_ours(names: object) -> object:
    if not isinstance(names, list):
        return names
    return [name for name in names if name != SERVER and not is_hook_command(name)]


SWITCHES = (Switch(("hooksConfig", "enabled"), unless_false), Switch(("hooksConfig", "disabled"), _without_ours))


def _more_edits(locations: Locations) -> list[FileEdit]:
    return [
        approval(HOOKS.file(locations), ("tools", "allowed"), f"mcp_{SERVER}_{{}}"),
        stubs.toml(os.path.join(locations.home_of(SPEC), "commands", "handrail.toml")),
    ]


def _other_problem(locations: Locations) -> str | None:
    files = [HOOKS.file(locations), *reversed(switch_files(SPEC, os.getcwd(), locations)), SYSTEM_SETTINGS]
    return (
        switches.problem([SYSTEM_SETTINGS], JSON_WITH_COMMENTS, SWITCHES)
        or _in_container(files, locations)
        or _distrusted(JSON_WITH_COMMENTS.read(files[0]), locations)
    )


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


INSTALLER = HookInstaller(
    hooks=HOOKS,
    server_file=HOOKS.file,
    more_edits=_more_edits,
    switches=SWITCHES,
    other_problem=_other_problem,
    made_unused=("projects.json",),
    left_to_do=f"{RESTART}, and trust each folder: elsewhere no hook runs",
)
