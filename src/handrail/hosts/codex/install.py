"""Codex: hooks in `~/.codex/hooks.json`, and the MCP server in `config.toml`. Only the person can trust a hook."""

from __future__ import annotations

import os
import re

import tomlkit

from handrail.errors import ParseError
from handrail.hosts.codex.app_server import listed_hooks
from handrail.hosts.codex.repair import SWITCHES, config_file, hooks_file, trust_records
from handrail.hosts.codex.spec import SPEC
from handrail.hosts.events import Payload, section
from handrail.hosts.installing import entries, file_edits, switches
from handrail.hosts.installing.commands import PRE_APPROVED, SECONDS, is_hook_command, mcp_server
from handrail.hosts.installing.formats import JSON, TOML, value_at
from handrail.hosts.installing.hooks import Hooks
from handrail.hosts.installing.switches import Switch, unless_true
from handrail.hosts.repair import switch_files
from handrail.model import SERVER
from handrail.settings import Locations
from handrail.settings.locations import XDG_FOLDERS

# Codex trusts a hook by its hash, so any change to a handler has the person asked again.
HOOKS = Hooks(
    spec=SPEC,
    before="PreToolUse",
    others=("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "Interrupt"),
    optional=("PermissionRequest",),
    fields_for={"PreToolUse": {"onFailure": "block"}, "Interrupt": {"timeout": 3}},  # the most that Codex allows there
    is_trusted_by_hash=True,
)
REQUIREMENTS = "/etc/codex/requirements.toml"
REQUIRED_SWITCHES = (*SWITCHES, Switch(("allow_managed_hooks_only",), unless_true))
TRUST_THEM = (
    "Start `codex` and trust Handrail's hooks when it asks (or with /hooks). Until then it skips them silently."
)


def found(locations: Locations) -> bool:
    return os.path.isdir(locations.home_of(SPEC)) or bool(locations.program_of(SPEC))


def plan(locations: Locations) -> list[str]:
    return file_edits.unfinished(_edits(locations))


def install(locations: Locations) -> list[str]:
    changed = file_edits.add(_edits(locations), locations)
    trusted = hooks_file(locations) not in changed and all(one.get("trusted_hash") for _, one in _records(locations))
    return entries.changes_told(changed, installing=True) + ([] if trusted else [f"Left to do: {TRUST_THEM}"])


def uninstall(locations: Locations) -> list[str]:
    return entries.changes_told(file_edits.take_out(_edits(locations), locations), installing=False)


def examine(locations: Locations, *, live: bool = True) -> list[tuple[str, str | None]]:
    # Even `codex --version` makes the folder, with `tmp` in it.
    if not os.path.isdir(home := locations.home_of(SPEC)) or os.listdir(home) == ["tmp"]:
        return []
    problem = (
        HOOKS.problem(locations, live=live)
        or switches.problem([config_file(locations), *switch_files(SPEC, os.getcwd(), locations)], TOML, SWITCHES)
        or switches.problem([REQUIREMENTS], TOML, REQUIRED_SWITCHES)
        or _untrusted(locations, live)
        or entries.server_problem(SPEC.name, section(TOML.read(config_file(locations)), "mcp_servers"))
    )
    return [("", problem)]


def _edits(locations: Locations) -> list[file_edits.FileEdit]:
    # Codex starts an MCP server with a bare environment. These decide where our settings and the protected folders are.
    forwarded = ["HANDRAIL_STATE", *XDG_FOLDERS, *(spec.home_variable for spec in locations.hosts)]
    forwarded = [name for name in dict.fromkeys(forwarded) if name]
    server = mcp_server(locations.state) | {"env_vars": forwarded, "startup_timeout_sec": SECONDS}
    return [
        file_edits.FileEdit(hooks_file(locations), lambda text: HOOKS.added(text, locations), entries.without_hooks),
        file_edits.FileEdit(config_file(locations), lambda text: _with_server(text, server), _without_server),
    ]


def _with_server(text: str, server: Payload) -> str:
    servers, keys = TOML.load(text).get("mcp_servers", {}), ("mcp_servers", SERVER)
    if not isinstance(servers, dict) or not isinstance(servers.get(SERVER, {}), dict):
        raise ParseError(f'"mcp_servers" or "mcp_servers.{SERVER}" is not a table')
    approved = {tool: {"approval_mode": "approve"} for tool in PRE_APPROVED}
    if SERVER in servers:
        for key, value in server.items():
            text = TOML.put(text, (*keys, key), value)
        for tool, value in approved.items():
            if value_at(servers[SERVER], ("tools", tool)) is None:  # the person's own choice for a tool stays
                text = TOML.put(text, (*keys, "tools", tool), value)
        return text
    server, newline = {**server, "tools": approved}, "\r\n" if "\r\n" in text else "\n"
    table = tomlkit.dumps({"mcp_servers": {SERVER: server}}).replace("\n", newline)
    appended = text + newline * (0 if not text else 1 if text.endswith("\n") else 2) + table
    try:
        TOML.load(appended)
    except ParseError:  # the servers stand in an inline table, which a header cannot add to
        return TOML.put(text, keys, server)
    return appended


def _without_server(text: str) -> str:
    if SERVER not in section(TOML.load(text), "mcp_servers"):
        return text
    # tomlkit would drop the comments that follow our table along with it, so cut its lines where that does the job.
    header = rf"^\[mcp_servers\.{SERVER}(?:\..*)?\].*\n"
    cut = re.sub(rf"(?:^\r?\n)?{header}(?:[^\[#\r\n].*(?:\n|\Z))*", "", text, flags=re.MULTILINE)
    removed = TOML.drop(text, ("mcp_servers", SERVER))
    try:
        return cut if TOML.load(cut) == TOML.load(removed) else removed
    except ParseError:
        return removed


def _untrusted(locations: Locations, live: bool) -> str | None:
    records = [record for event, record in _records(locations) if event not in HOOKS.optional]
    if any(record.get("enabled") is False for record in records):
        return "a hook of Handrail's is switched off. Start `codex` and turn it on with /hooks."
    if not all(record.get("trusted_hash") for record in records):
        return f"the hooks are not trusted. {TRUST_THEM}"
    # Only Codex can tell whether the recorded hashes still match, and whether it accepts the rest of the file.
    if not (live and (program := locations.program_of(SPEC))):
        return None
    ours = [hook for hook in listed_hooks(program, locations.env) if is_hook_command(hook.get("command"))]
    if not ours:
        return f"Codex does not load {hooks_file(locations)}. Start `codex`, and fix what it warns of."
    optional = {event.lower() for event in HOOKS.optional}
    needed = [hook for hook in ours if str(hook.get("eventName")).lower() not in optional]
    if any(hook.get("trustStatus") not in ("trusted", "managed") for hook in needed):
        return f"the hooks have changed since they were trusted. {TRUST_THEM}"
    return None


def _records(locations: Locations) -> list[tuple[str, Payload]]:
    """Return the event of each hook of ours, with what Codex has recorded of its trust."""
    records = trust_records(JSON.read(hooks_file(locations)), TOML.read(config_file(locations)), locations)
    return [(entry.event, record) for entry, _, record in records]
