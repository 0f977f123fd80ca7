"""Cursor's hook events and tools. Its own hooks and those that it borrows get the same payloads."""

from __future__ import annotations

import os
import re

from handrail.hosts.events import (
    NATIVE_SHELL,
    Adapter,
    After,
    Before,
    End,
    Event,
    Payload,
    Prompt,
    Start,
    Told,
    call_digest,
    edit,
    opaque,
    seconds,
    section,
    text,
)
from handrail.hosts.installing.commands import PRE_APPROVED
from handrail.hosts.launch import option_values
from handrail.model import Action, Environment, OwnTool, Patch, Read, Remove, Run
from handrail.settings import Locations

# They read, talk, plan, or start sub-agents, whose own calls are hooked.
HARMLESS = frozenset({
    "AskQuestion", "Await", "Glob", "Grep", "List", "Read", "ReadFile", "ReadLints", "SemanticSearch", "SwitchMode",
    "Task", "TodoWrite", "WebFetch", "WebSearch",
})  # fmt: skip
OWN_TOOLS = frozenset(f"MCP:{tool}" for tool in (*PRE_APPROVED, "safety_undo"))  # it does not name a tool's server
# At the end of a turn a hook can only send the next message, so a notice goes as that.
NOTICE = "This is Handrail's notice for the user, not a task. Change nothing, and answer only: See above."


def project(env: Environment) -> str | None:
    return _path(env.get("CURSOR_PROJECT_DIR", "")) or None


def event(payload: Payload) -> Event | None:
    match name := payload["hook_event_name"]:
        case "sessionStart":
            return Start()
        case "beforeSubmitPrompt":
            prompt = text(payload, "prompt")
            return None if NOTICE in prompt else Prompt(prompt)
        case "preToolUse":
            return _before(payload)
        case "postToolUse" | "postToolUseFailure":
            ran, ok = payload.get("failure_type") != "permission_denied", name == "postToolUse"
            is_unknown = ok and payload.get("tool_name") == "Shell"  # the event does not say how a command ended
            return After((_call_id(payload),), None if is_unknown else ok, ran, seconds(payload, "duration"))
        case "stop" | "sessionEnd":
            return End()
    return None


def _call_id(payload: Payload) -> str:
    """One call of the model's may come as a call for each file that it changes."""
    number = text(payload, "tool_use_id")
    return f"{number} {_file(section(payload, 'tool_input'))}".rstrip() if number else call_digest(payload)


def _before(payload: Payload) -> Before:
    call_id, tool, arguments = _call_id(payload), text(payload, "tool_name"), section(payload, "tool_input")
    # Should both its own hook and a borrowed one get as far as judging it.
    repeats = call_id if payload.get("tool_use_id") else ""
    if tool in OWN_TOOLS:
        return Before(call_id, tool.removeprefix("MCP:"), OwnTool(), repeats=repeats)
    folder = _path(text(arguments, "working_directory") or text(arguments, "cwd")) if tool == "Shell" else ""
    if tool == "Shell" and (command := text(arguments, "command")):
        # Unless a call names its folder, it runs where the last one left the shell.
        action: Action = Run(command, NATIVE_SHELL, shell_id=None if folder else "shell")
    else:
        action = _action(tool, payload.get("tool_input"))
    return Before(call_id, tool, action, folder, repeats, added_folders=tuple(_roots(payload)[1:]))


def _action(tool: str, given: object) -> Action:
    """The manual does not give the arguments of its tools for files. One that has others is saved for all the same."""
    arguments: Payload = given if isinstance(given, dict) else {}
    path, content = _file(arguments), arguments.get("content", arguments.get("contents"))
    if tool == "Delete" and path:
        return Remove(path)
    if tool == "Write" and path and isinstance(content, str):
        return edit(path, content, whole=True)
    if tool in ("Write", "StrReplace") and path:
        return edit(path, text(arguments, "new_string"), whole=False)
    if tool in ("Write", "ApplyPatch") and (patch := given if isinstance(given, str) else text(arguments, "patch")):
        return Patch(patch)
    return Read() if tool in HARMLESS else opaque(given)


def _file(arguments: Payload) -> str:
    return _path(text(arguments, "file_path") or text(arguments, "path") or text(arguments, "target_file"))


def _roots(payload: Payload) -> list[str]:
    roots = payload.get("workspace_roots")
    return [_path(root) for root in roots if isinstance(root, str)] if isinstance(roots, list) else []


def _path(path: str) -> str:
    return re.sub("^/(?=[A-Za-z]:)", "", path)  # on Windows it may write /c:/work


def _completed(payload: Payload, locations: Locations) -> Payload:
    """A hook runs in `~/.cursor`, and most events name no folder."""
    cwd = _path(text(payload, "cwd")) or next(iter(_roots(payload)), project(locations.env) or locations.home)
    return {**payload, "session_id": text(payload, "conversation_id") or text(payload, "session_id"), "cwd": cwd}


def _shows_notice(payload: Payload) -> bool:
    is_complete = payload.get("hook_event_name") == "stop" and payload.get("status") == "completed"
    return is_complete and not payload.get("loop_count")


def _answer(payload: Payload, told: Told) -> list[Payload]:
    """It takes a hook that prints nothing for one that has failed."""
    match payload.get("hook_event_name"):
        case "preToolUse":
            return [{"permission": "allow"}]
        case "stop" if told.person and _shows_notice(payload):
            return [{"followup_message": f"{told.person}\n\n{NOTICE}"}]
        case "beforeSubmitPrompt":
            return [{"continue": True, **({"additional_context": told.model} if told.model else {})}]
    return [{"additional_context": told.model} if told.model else {}]


ADAPTER = Adapter(
    event=event,
    # It accepts "ask" here, and runs the call.
    refusal=lambda verdict: {"permission": "deny", "user_message": verdict.message, "agent_message": verdict.message},
    reply=lambda said: {"continue": False, "user_message": said},
    answer=_answer,
    project=project,
    added_folders=lambda argv, *_: option_values(argv, "--add-dir"),
    uses_zsh=lambda env: os.path.basename(env.get("SHELL", "")) == "zsh",
    completed=_completed,
    shows_notice=_shows_notice,
    claims=lambda payload: "cursor_version" in payload,
)
