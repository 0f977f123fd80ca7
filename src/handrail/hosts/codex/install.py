"""Codex: hooks in `~/.codex/hooks.json`, and the MCP server in `config.toml`. Only the person can trust a hook."""

from __future__ import annotations

import os
import re
import shutil
import tomllib
from collections.abc import Callable
from typing import Any

import tomlkit

from handrail.errors import HandrailError, ParseError
from handrail.hosts.codex.app_server import listed_hooks
from handrail.hosts.events import Payload, section
from handrail.hosts.installing import entries, file_edits
from handrail.hosts.installing.commands import SECONDS, hook_command, is_hook_command, mcp_server
from handrail.model import SERVER
from handrail.paths import lineage
from handrail.settings import Locations

HOST = "codex"
OTHER_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")
INTERRUPT_SECONDS = 3  # the most that Codex allows
REQUIREMENTS = "/etc/codex/requirements.toml"
# Codex starts an MCP server with a bare environment. These decide where our settings and the protected folders are.
FORWARDED = ("HANDRAIL_STATE", "XDG_CONFIG_HOME", "DSH_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")
TRUST_THEM = (
    "Start `codex` and trust Handrail's hooks when it asks (or with /hooks). Until then it skips them silently."
)


def found(locations: Locations) -> bool:
    return os.path.isdir(_folder(locations)) or bool(_program(locations))


def plan(locations: Locations) -> list[str]:
    return file_edits.unfinished(_edits(locations))


def install(locations: Locations) -> list[str]:
    changed = file_edits.add(_edits(locations), locations)
    trusted = _hooks_file(locations) not in changed and _trust_is_recorded(locations)
    return entries.changes_told(changed, installing=True) + ([] if trusted else [f"Left to do: {TRUST_THEM}"])


def uninstall(locations: Locations) -> list[str]:
    return entries.changes_told(file_edits.take_out(_edits(locations), locations), installing=False)


def examine(locations: Locations) -> list[tuple[str, str | None]]:
    if not os.path.isdir(_folder(locations)):
        return []
    problem = (
        entries.hook_problem(HOST, entries.read_settings(_hooks_file(locations)), _handlers(locations), locations)
        or _switched_off(locations)
        or _untrusted(locations)
        or entries.server_problem(HOST, section(_read_config(_config_file(locations)), "mcp_servers"))
    )
    return [("", problem)]


def _folder(locations: Locations) -> str:
    return locations.expand(locations.env.get("CODEX_HOME") or "~/.codex")


def _hooks_file(locations: Locations) -> str:
    return os.path.join(_folder(locations), "hooks.json")


def _config_file(locations: Locations) -> str:
    return os.path.join(_folder(locations), "config.toml")


def _program(locations: Locations) -> str | None:
    return shutil.which("codex", path=locations.env.get("PATH"))


def _handlers(locations: Locations) -> entries.Handlers:
    pre, other = (
        {"type": "command", "command": hook_command(HOST, locations.state, pre=pre), "timeout": SECONDS}
        for pre in (True, False)
    )
    return {
        "PreToolUse": pre | {"onFailure": "block"},
        **dict.fromkeys(OTHER_EVENTS, other),
        "Interrupt": other | {"timeout": INTERRUPT_SECONDS},
    }


def _edits(locations: Locations) -> list[file_edits.FileEdit]:
    handlers = _handlers(locations)
    server = mcp_server(locations.state) | {"env_vars": list(FORWARDED), "startup_timeout_sec": SECONDS}
    return [
        file_edits.FileEdit(
            _hooks_file(locations), lambda text: entries.with_hooks(text, handlers), entries.without_hooks
        ),
        file_edits.FileEdit(_config_file(locations), lambda text: _with_server(text, server), _without_server),
    ]


def _with_server(text: str, server: Payload) -> str:
    servers = _parsed(text).get("mcp_servers", {})
    if not isinstance(servers, dict) or not isinstance(servers.get(SERVER, {}), dict):
        raise ParseError(f'"mcp_servers" or "mcp_servers.{SERVER}" is not a table')
    if SERVER in servers:
        stale = {key: value for key, value in server.items() if servers[SERVER].get(key) != value}
        return _changed(text, lambda document: document["mcp_servers"][SERVER].update(stale))
    newline = "\r\n" if "\r\n" in text else "\n"
    table = tomlkit.dumps({"mcp_servers": {SERVER: server}}).replace("\n", newline)
    appended = text + newline * (0 if not text else 1 if text.endswith("\n") else 2) + table
    try:
        _parsed(appended)
    except ParseError:  # the servers stand in an inline table, which a header cannot add to
        return _changed(text, lambda document: document["mcp_servers"].update({SERVER: server}))
    return appended


def _without_server(text: str) -> str:
    if SERVER not in section(_parsed(text), "mcp_servers"):
        return text
    # tomlkit would drop the comments that follow our table along with it, so cut its lines where that does the job.
    header = rf"^\[mcp_servers\.{SERVER}(?:\..*)?\].*\n"
    cut = re.sub(rf"(?:^\r?\n)?{header}(?:[^\[#\r\n].*(?:\n|\Z))*", "", text, flags=re.MULTILINE)
    removed = _changed(text, lambda document: document["mcp_servers"].pop(SERVER))
    try:
        return cut if _parsed(cut) == _parsed(removed) else removed
    except ParseError:
        return removed


def _changed(text: str, change: Callable[[Any], object]) -> str:
    document = tomlkit.parse(text)
    change(document)
    changed = tomlkit.dumps(document)
    return re.sub(r"\r?\n", "\r\n", changed) if changed != text and "\r\n" in text else changed


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ParseError(f"not valid TOML ({error})") from error


def _read_config(path: str) -> dict[str, Any]:
    try:
        return _parsed(file_edits.decoded(file_edits.read(path)))
    except ParseError as error:
        raise HandrailError(f"{path}: {error}. Mend that file.") from error


def _switched_off(locations: Locations) -> str | None:
    folders = [folder for folder in lineage(os.getcwd()) if folder != locations.home]
    project = [os.path.join(folder, ".codex", "config.toml") for folder in folders]
    for path in filter(os.path.isfile, (_config_file(locations), *project, REQUIREMENTS)):
        config = _read_config(path)
        for name in ("hooks", "codex_hooks"):
            if section(config, "features").get(name) is False:
                return f"the hooks are switched off. Remove `{name} = false` from [features] in {path}."
        if config.get("allow_managed_hooks_only") and path == REQUIREMENTS:
            return f"the hooks are switched off. Remove `allow_managed_hooks_only` from {path}."
    if any(state.get("enabled") is False for state in _hook_states(locations)):
        return "a hook of Handrail's is switched off. Start `codex` and turn it on with /hooks."
    return None


def _untrusted(locations: Locations) -> str | None:
    if not _trust_is_recorded(locations):
        return f"the hooks are not trusted. {TRUST_THEM}"
    # Only Codex can tell whether the recorded hashes still match, and whether it accepts the rest of the file.
    if not (program := _program(locations)):
        return None
    ours = [hook for hook in listed_hooks(program, locations.env) if is_hook_command(hook.get("command"))]
    if not ours:
        return f"Codex does not load {_hooks_file(locations)}. Start `codex`, and mend what it warns of."
    if any(hook.get("trustStatus") not in ("trusted", "managed") for hook in ours):
        return f"the hooks have changed since they were trusted. {TRUST_THEM}"
    return None


def _trust_is_recorded(locations: Locations) -> bool:
    return all(state.get("trusted_hash") for state in _hook_states(locations))


def _hook_states(locations: Locations) -> list[Payload]:
    """Return what `config.toml` records for each of our hooks, under `<file>:<event>:<group>:<position>`."""
    path = _hooks_file(locations)
    recorded = section(section(_read_config(_config_file(locations)), "hooks"), "state")
    states = []
    for entry in entries.our_entries(entries.read_settings(path)):
        event = re.sub("(?<=.)(?=[A-Z])", "_", entry.event).lower()
        files = (path, os.path.join(os.path.realpath(_folder(locations)), "hooks.json"), os.path.realpath(path))
        candidates = (section(recorded, f"{file}:{event}:{entry.group}:{entry.position}") for file in files)
        states.append(next(filter(None, candidates), {}))
    return states
