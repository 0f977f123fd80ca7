"""Codex's hook events and tools."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence

from handrail.hosts.codex.spec import SPEC
from handrail.hosts.events import (
    NATIVE_SHELL,
    Adapter,
    After,
    Before,
    End,
    Event,
    Payload,
    Prompt,
    Prompted,
    Start,
    opaque,
    run,
    section,
    text,
)
from handrail.hosts.installing.formats import TOML
from handrail.hosts.launch import option_values
from handrail.model import SERVER, Environment, OwnTool, Patch, Read, Verdict
from handrail.settings import Locations
from handrail.system.accounts import login_shell

# They read, talk, plan, or start sub-agents, whose own calls are hooked.
HARMLESS = frozenset({
    "close_agent", "create_goal", "followup_task", "get_goal", "grep_files", "interrupt_agent", "list_agents",
    "list_dir", "list_mcp_resource_templates", "list_mcp_resources", "read_file", "read_mcp_resource",
    "request_permissions", "request_user_input", "resume_agent", "send_input", "send_message", "spawn_agent",
    "tool_search", "update_goal", "update_plan", "view_image", "wait", "wait_agent", "web_search",
})  # fmt: skip

# A command that is nothing but a patch. Codex applies it itself, so it counts as a structured edit.
# Any other spelling is left to the shell interpreter.
_ONLY_A_PATCH = re.compile(
    r"\s*(?:cd (?P<folder>\w[\w./-]*) *&& *)?apply_patch *<< *(?P<quote>['\"])(?P<end>\w+)(?P=quote)\n"
    r"(?P<patch>(?:(?!(?P=end)\n).*\n)*+)(?P=end)\s*"
)


def added_folders(argv: Sequence[str], project: str, locations: Locations) -> Iterator[str]:
    yield from option_values(argv, "--add-dir")
    files = [os.path.join(folder, "config.toml") for folder in (locations.home_of(SPEC), f"{project}/.codex")]
    yield from TOML.strings(files, "sandbox_workspace_write", "writable_roots")


def uses_zsh(env: Environment) -> bool:
    """It goes by the account, not by $SHELL. For a shell that it does not know it takes the system's usual one."""
    shell = os.path.basename(login_shell())
    return shell == "zsh" or (sys.platform == "darwin" and shell not in ("bash", "sh"))


def event(payload: Payload) -> Event | None:
    match payload["hook_event_name"]:
        case "SessionStart":
            return Start()
        case "UserPromptSubmit":
            return None if payload.get("agent_id") else Prompt(text(payload, "prompt"))
        case "PreToolUse":
            return _before(payload)
        case "PermissionRequest":
            return Prompted()
        case "PostToolUse":
            # A patch has a post event only if it applied, while a command's does not tell how it ended.
            if payload.get("tool_name") != "apply_patch":
                return After((text(payload, "tool_use_id"),))
            ids = (text(payload, "tool_use_id"), text(payload, "parent_tool_use_id"))
            return After(tuple(filter(None, ids)), ok=True)
        case "Stop" | "Interrupt":
            return End()
    return None


def refusal(verdict: Verdict) -> Payload:
    # Codex takes "ask" for a failed hook, and runs the call if the answer has any other key.
    answer = {"permissionDecision": "deny", "permissionDecisionReason": verdict.message}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}


def _before(payload: Payload) -> Before:
    call_id, tool = text(payload, "tool_use_id"), text(payload, "tool_name")
    command = text(section(payload, "tool_input"), "command")
    if tool == "apply_patch":
        return Before(call_id, tool, Patch(command) if command else Read(), repeats=text(payload, "parent_tool_use_id"))
    if tool == "Bash":
        if found := _ONLY_A_PATCH.fullmatch(command):
            return Before(call_id, "apply_patch", Patch(found["patch"]), folder=found["folder"] or "")
        # What `write_stdin` types into a running command reaches no hook.
        return Before(call_id, tool, run(command, NATIVE_SHELL, unseen_input=True))
    if tool.startswith(own := f"mcp__{SERVER}__"):
        return Before(call_id, tool.removeprefix(own), OwnTool())
    harmless = tool.removeprefix("collaboration") in HARMLESS  # the namespace is joined on with no separator
    return Before(call_id, tool, Read() if harmless else opaque(payload.get("tool_input")))


# A hook runs in the folder that Codex was started in.
ADAPTER = Adapter(
    event=event, refusal=refusal, project=lambda env: env.get("PWD"), added_folders=added_folders, uses_zsh=uses_zsh
)
