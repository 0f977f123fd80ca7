"""Cursor: hooks in `~/.cursor/hooks.json`, and the MCP server in `mcp.json`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from handrail.hosts.cursor.spec import SPEC
from handrail.hosts.events import section
from handrail.hosts.installing import stubs
from handrail.hosts.installing.file_edits import FileEdit
from handrail.hosts.installing.formats import JSON_WITH_COMMENTS, value_at
from handrail.hosts.installing.hooks import Hooks
from handrail.hosts.installing.installer import HookInstaller, approval
from handrail.model import SERVER
from handrail.settings import Locations

HOOKS = Hooks(
    spec=SPEC,
    before="preToolUse",
    others=("sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "stop", "sessionEnd"),
    language=JSON_WITH_COMMENTS,
    flat=True,
    version=1,
    fields_for={"preToolUse": {"failClosed": True}},
)


def _approval_if_listed(path: str, keys: Sequence[str], rule: str) -> FileEdit:
    """A list that we began would replace the one that the person keeps in the editor's own settings."""
    edit = approval(path, keys, rule)
    return edit._replace(
        add=lambda text: edit.add(text) if isinstance(value_at(HOOKS.language.load(text), keys), list) else text
    )


def _more_edits(locations: Locations) -> list[FileEdit]:
    home = locations.home_of(SPEC)
    return [
        _approval_if_listed(os.path.join(home, "permissions.json"), ("mcpAllowlist",), f"{SERVER}:{{}}"),
        _approval_if_listed(os.path.join(home, "cli-config.json"), ("permissions", "allow"), f"Mcp({SERVER}:{{}})"),
        stubs.markdown(os.path.join(home, "commands", "handrail.md"), ""),
    ]


def _other_problem(locations: Locations) -> str | None:
    if not HOOKS.installed(locations)[HOOKS.before].get("failClosed"):
        return f"a call runs if the hook fails. Run `handrail install {SPEC.name}`."
    path = HOOKS.file(locations)
    for event, handlers in section(HOOKS.language.read(path), "hooks").items():
        if not (isinstance(handlers, list) and all(map(_is_valid, handlers))):
            return f'for one faulty entry it may ignore all of {path}. Fix "hooks.{event}" there.'
    return None


def _is_valid(handler: object) -> bool:
    fields = handler if isinstance(handler, dict) else {}
    return isinstance(fields.get("command", fields.get("prompt")), str) and isinstance(fields.get("matcher", ""), str)


INSTALLER = HookInstaller(
    hooks=HOOKS,
    server_file=lambda locations: os.path.join(locations.home_of(SPEC), "mcp.json"),
    more_edits=_more_edits,
    other_problem=_other_problem,
    left_to_do=f"restart Cursor, and enable the MCP server {SERVER} if it asks",
)
