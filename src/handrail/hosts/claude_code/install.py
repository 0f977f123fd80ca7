"""Claude Code: hooks in `~/.claude/settings.json`, and the MCP server in `~/.claude.json`."""

from __future__ import annotations

import glob
import os
import sys

from handrail.hosts.claude_code import schema
from handrail.hosts.claude_code.spec import SPEC
from handrail.hosts.installing import file_edits, stubs, switches
from handrail.hosts.installing.formats import JSON
from handrail.hosts.installing.hooks import Hooks, Windows
from handrail.hosts.installing.installer import HookInstaller, approval
from handrail.hosts.installing.switches import Switch, unless_true
from handrail.model import SERVER
from handrail.settings import Locations

_AFTER = ("PostToolUse", "PostToolUseFailure", "PostToolBatch")
HOOKS = Hooks(
    spec=SPEC,
    before="PreToolUse",
    others=("SessionStart", "UserPromptSubmit", *_AFTER, "Stop", "SessionEnd"),
    optional=("PermissionRequest", "ConfigChange"),
    fields_for={"PreToolUse": {"onFailure": "block"}},
    windows=Windows(
        program_key="command",
        per_call=("PreToolUse", "PermissionRequest", *_AFTER),
        powershell_fields={"shell": "powershell"},  # the default depends on whether Git Bash is there
    ),
)
SWITCHES = switches.usual(SPEC)
MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}.get(sys.platform, "/etc/claude-code")
MANAGED_SWITCHES = (*SWITCHES, Switch(("allowManagedHooksOnly",), unless_true))


def _registry(locations: Locations) -> str:
    return os.path.join(locations.expand(locations.env.get(SPEC.home_variable) or "~"), ".claude.json")


def _more_edits(locations: Locations) -> list[file_edits.FileEdit]:
    return [
        approval(HOOKS.file(locations), ("permissions", "allow"), f"mcp__{SERVER}__{{}}"),
        stubs.markdown(os.path.join(locations.home_of(SPEC), "commands", "handrail.md")),
    ]


def _other_problem(locations: Locations) -> str | None:
    drop_ins = sorted(glob.glob(f"{MANAGED}/managed-settings.d/*.json"))
    managed = [os.path.join(MANAGED, "managed-settings.json"), *drop_ins]
    return switches.problem(managed, JSON, MANAGED_SWITCHES) or _dropped(HOOKS.file(locations), locations)


def _dropped(path: str, locations: Locations) -> str | None:
    fault = schema.fault(file_edits.decoded(file_edits.read(path)), locations.env)
    return fault and f"it ignores all of {path}, the hooks included ({fault}). Fix that file."


INSTALLER = HookInstaller(
    hooks=HOOKS, server_file=_registry, more_edits=_more_edits, switches=SWITCHES, other_problem=_other_problem
)
