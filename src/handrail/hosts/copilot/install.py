"""Copilot CLI: hooks in `~/.copilot/hooks/handrail.json`, and the MCP server in `mcp-config.json`."""

from __future__ import annotations

import os

from handrail.hosts.copilot.spec import SPEC
from handrail.hosts.installing import stubs, switches
from handrail.hosts.installing.file_edits import FileEdit
from handrail.hosts.installing.formats import JSON_WITH_COMMENTS
from handrail.hosts.installing.hooks import Hooks, Windows
from handrail.hosts.installing.installer import HookInstaller
from handrail.hosts.installing.switches import Switch, unless_true
from handrail.settings import Locations

# Under these names, and not its own such as `preToolUse`, a payload names its event, as those for borrowed hooks do.
HOOKS = Hooks(
    spec=SPEC,
    before="PreToolUse",
    others=("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"),
    optional=("Notification",),
    language=JSON_WITH_COMMENTS,
    flat=True,
    version=1,
    fields_for={"PreToolUse": {"timeout": 900}},  # then it runs the call; the client refuses long before
    denial=lambda reason: {"permissionDecision": "deny", "permissionDecisionReason": reason},
    windows=Windows(program_key="exec", per_call=("PreToolUse", "PostToolUse", "PostToolUseFailure", "Notification")),
)
SWITCHES = switches.usual(SPEC)
MANAGED = "/etc/github-copilot/managed-settings.json"
MANAGED_SWITCHES = (*SWITCHES, Switch(("allowManagedHooksOnly",), unless_true))


def _more_edits(locations: Locations) -> list[FileEdit]:
    skill = os.path.join(locations.home_of(SPEC), "skills", "handrail", "SKILL.md")
    return [stubs.markdown(skill, is_skill=True)]


INSTALLER = HookInstaller(
    hooks=HOOKS,
    server_file=lambda locations: os.path.join(locations.home_of(SPEC), "mcp-config.json"),
    more_edits=_more_edits,
    switches=SWITCHES,
    other_problem=lambda _: switches.problem([MANAGED], HOOKS.language, MANAGED_SWITCHES),
)
