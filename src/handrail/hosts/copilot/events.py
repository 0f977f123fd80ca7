"""Copilot CLI's hook events and tools. Its own hooks and those that it borrows get the same payloads."""

from __future__ import annotations

import json
import mmap
import os
import re
from contextlib import suppress

from handrail.hosts.copilot.spec import SPEC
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
    Told,
    call_digest,
    edit,
    opaque,
    permission,
    run,
    section,
    text,
)
from handrail.hosts.installing.commands import PRE_APPROVED
from handrail.hosts.launch import option_values
from handrail.model import SERVER, Action, OwnTool, Patch, Read
from handrail.settings import Locations

# They read, talk, plan, or start sub-agents, whose own calls are hooked. `sql` has only a database of the session's.
HARMLESS = frozenset({
    "Agent", "AskUserQuestion", "Glob", "Grep", "Read", "Skill", "Task", "TodoWrite", "WebFetch", "WebSearch",
    "ask_user", "exit_plan_mode", "fetch_copilot_cli_documentation", "list_agents", "list_bash", "list_powershell",
    "manage_schedule", "read_agent", "read_bash", "read_powershell", "report_intent", "rg", "session_store_sql",
    "skill", "sql", "stop_bash", "stop_powershell", "task_complete", "write_agent",
})  # fmt: skip
# How the prompts begin that it writes itself: when a job ends, on a schedule, and to keep its autopilot going.
OWN_PROMPTS = ("<system_notification>", "[Scheduled prompt #", "You have not yet marked the task as complete")

_OUR_SKILL = re.compile(r'<skill-context name="handrail">\n.*\n\n((?s:.*))</skill-context>\s*\Z')
_OWN_TOOL = re.compile(rf"{SERVER}-(\w+)")
_MODE_CHANGE = b'{"type":"session.permissions_changed"'


def event(payload: Payload) -> Event | None:
    match name := payload["hook_event_name"]:
        case "SessionStart":
            return Start()
        case "UserPromptSubmit":
            prompt = text(payload, "prompt")
            if payload.get("agent_id") or prompt.lstrip().startswith(OWN_PROMPTS):
                return None
            return Prompt(skill[1] if (skill := _OUR_SKILL.search(prompt)) else prompt)
        case "PreToolUse":
            return _before(payload)
        case "Notification" if payload.get("notification_type") == "permission_prompt":
            return Prompted()
        case "PostToolUse" | "PostToolUseFailure":
            succeeded = None if payload.get("tool_name") == "Bash" else True  # a command's event comes however it ends
            return After((call_digest(payload),), ok=succeeded if name == "PostToolUse" else False)
        case "Stop" | "SessionEnd":
            return End()
    return None


def reply(said: str) -> Payload:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", said))])  # it is shown as Markdown
    return {"handled": True, "responseContent": f"{fence}\n{said}\n{fence}"}


def _before(payload: Payload) -> Before:
    call_id, tool = call_digest(payload), text(payload, "tool_name")
    if own := _OWN_TOOL.fullmatch(tool):
        return Before(call_id, own[1], OwnTool())
    action = _action(tool, payload.get("tool_input"))
    return Before(call_id, tool, action, asks=not isinstance(action, Read) and _asks(text(payload, "transcript_path")))


def _action(tool: str, given: object) -> Action:
    """Its tools come under borrowed names, several under one, and with their own arguments."""
    arguments: Payload = given if isinstance(given, dict) else {}
    if tool == "Bash" and "command" in arguments:
        background = arguments.get("mode") == "async" or bool(arguments.get("detach"))
        return run(text(arguments, "command"), NATIVE_SHELL, background=background)
    if tool in ("Write", "Edit"):
        if patch := given if isinstance(given, str) else text(arguments, "input"):
            return Patch(patch)
        if "file_text" in arguments:
            return edit(arguments.get("path"), arguments["file_text"], whole=True)
        if "path" in arguments and arguments.get("command") != "view":
            return edit(arguments["path"], text(arguments, "new_str"), whole=False)
    return Read() if tool in HARMLESS else opaque(given)


def _asks(transcript: str) -> bool:
    """In its assisted mode a model answers a hook's "ask" for the person. Only the transcript tells the mode."""
    with (
        suppress(OSError, ValueError),  # then it is not known
        open(transcript, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as events,
    ):
        if (start := events.rfind(b"\n" + _MODE_CHANGE)) < 0:
            return True
        events.seek(start + 1)
        change = section(json.loads(events.readline()), "data")
        return (change.get("mode") or change.get("allowAllPermissionMode")) in ("off", "on", "manual", "allow-all")
    return False


def _completed(payload: Payload, locations: Locations) -> Payload:
    """A sub-agent has a session of its own, and two events are in its other style whatever their hook is called."""
    session = text(payload, "parent_agent_id") or text(payload, "session_id") or text(payload, "sessionId")
    name = payload.get("hook_event_name") or payload.get("hookName")
    name = "Notification" if "notification_type" in payload else name
    transcript = os.path.join(locations.home_of(SPEC), "session-state", session, "events.jsonl")
    return {**payload, "hook_event_name": name, "session_id": session, "transcript_path": transcript}


def _answer(payload: Payload, told: Told) -> list[Payload]:
    """No setting approves a tool in every folder, so the hook does that for those of ours that need no approval."""
    own = _OWN_TOOL.fullmatch(text(payload, "tool_name"))
    if payload.get("hook_event_name") == "PreToolUse" and own and own[1] in PRE_APPROVED:
        return [{"permissionDecision": "allow"}]
    notice: list[Payload] = [{"type": "progress", "message": told.person}] if told.person else []
    return [*notice, {"additionalContext": told.model}] if told.model else notice


ADAPTER = Adapter(
    event=event,
    refusal=permission,
    reply=reply,
    project=lambda env: env.get("COPILOT_PROJECT_DIR"),
    added_folders=lambda argv, *_: option_values(argv, "--add-dir"),
    completed=_completed,
    answer=_answer,
    shows_notice=lambda payload: payload["hook_event_name"] == "Stop" and not payload.get("agent_id"),
    claims=lambda sent: "timestamp" in sent and sent.keys().isdisjoint(("permission_mode", "tool_use_id", "prompt_id")),
)
