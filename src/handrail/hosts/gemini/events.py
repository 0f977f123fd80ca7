"""Gemini CLI's hook events and tools."""

from __future__ import annotations

import hashlib
import json
import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

from handrail.hosts.events import (
    NATIVE_SHELL,
    After,
    Before,
    End,
    Event,
    Payload,
    Prompt,
    Start,
    edit,
    opaque,
    run,
    section,
    text,
)
from handrail.model import SERVER, Action, Edit, Environment, OwnTool, Read, Verdict
from handrail.paths import GENERATED

# They read, talk, plan, or start sub-agents, whose own calls are hooked.
HARMLESS = frozenset({
    "activate_skill", "ask_user", "cli_help", "codebase_investigator", "complete_task", "enter_plan_mode",
    "exit_plan_mode", "get_internal_docs", "glob", "google_web_search", "grep_search", "invoke_agent",
    "list_background_processes", "list_directory", "list_mcp_resources", "read_background_output", "read_file",
    "read_many_files", "read_mcp_resource", "search_file_content", "tracker_add_dependency", "tracker_create_task",
    "tracker_get_task", "tracker_list_tasks", "tracker_update_task", "tracker_visualize", "update_topic",
    "web_fetch", "write_todos",
})  # fmt: skip
EDITORS = ("write_file", "replace")

# Gemini looks in 50 folders that git does not ignore. We do not read the ignore rules, so we look further.
SEARCHED_FOLDERS = 1000


def project(env: Environment) -> str | None:
    return env.get("GEMINI_PROJECT_DIR")


def event(payload: Payload) -> Event | None:
    match payload["hook_event_name"]:
        case "SessionStart":
            return Start()
        case "BeforeAgent":
            return Prompt(text(payload, "prompt"))
        case "BeforeTool":
            return _before(payload)
        case "AfterTool":
            wrote = payload.get("tool_name") in EDITORS and not section(payload, "tool_response").get("error")
            return After((_call_id(payload),), ok=wrote or None)
        case "AfterAgent" | "SessionEnd":
            return End()
    return None


def refusal(verdict: Verdict) -> Payload:
    # A headless run hangs on "ask", and no event says whether a run is headless.
    return {"decision": "deny", "reason": verdict.message}


def _call_id(payload: Payload) -> str:
    """Gemini numbers no call, so its two events are paired by what they have in common."""
    call = json.dumps([payload.get("tool_name"), payload.get("tool_input")], sort_keys=True)
    return hashlib.sha256(call.encode()).hexdigest()[:24]


def _before(payload: Payload) -> Before:
    call_id, tool, arguments = _call_id(payload), text(payload, "tool_name"), section(payload, "tool_input")
    if (server := section(payload, "mcp_context")).get("server_name") == SERVER:
        return Before(call_id, text(server, "tool_name"), OwnTool())
    if tool == "run_shell_command":
        action = run(text(arguments, "command"), NATIVE_SHELL, background=bool(arguments.get("is_background")))
        return Before(call_id, tool, action, folder=text(arguments, "dir_path"))
    if tool in EDITORS:
        return Before(call_id, tool, _edit(tool, arguments, text(payload, "cwd")))
    return Before(call_id, tool, Read() if tool in HARMLESS else opaque(arguments))


def _edit(tool: str, arguments: Payload, cwd: str) -> Action:
    old = text(arguments, "old_string") if tool == "replace" else ""  # with none, `replace` creates the file
    content = arguments.get("new_string" if tool == "replace" else "content")
    every = old if arguments.get("allow_multiple") else None
    action = edit(text(arguments, "file_path").replace("\0", ""), content, whole=not old, replaces_all=every)
    if not isinstance(action, Edit):
        return action
    likeliest, *others = dict.fromkeys(_readings(action.path, cwd, searches=bool(old)))
    return replace(action, path=likeliest, other_readings=tuple(others))


def _readings(path: str, cwd: str, *, searches: bool) -> list[str]:
    """Return each file that Gemini may take `path` for, the likeliest first.

    It drops a leading `@`, decodes `%41`, resolves `..` before links, and searches for a file to edit that is missing.
    """
    spellings = [path]
    if bare := path.startswith("@") and path[1:].lstrip("/\\"):
        literal_exists = os.path.lexists(os.path.join(cwd, path.replace("\\", "/").partition("/")[0]))
        spellings.insert(1 if literal_exists else 0, bare)
    joined = [os.path.join(cwd, spelling) for spelling in spellings]
    readings = [os.path.normpath(form) for full in joined for form in (unquote(full), full) if "\0" not in form]
    if searches and not os.path.isabs(path) and not os.path.exists(readings[0]):
        return [*sorted(_search(cwd, spellings[0]), key=len), *readings]
    return readings


def _search(root: str, ending: str) -> Iterator[str]:
    """Yield the files near the top of `root` whose path ends in `ending`."""
    ending = os.path.normpath(ending)
    name, queue = os.path.basename(ending), deque([root])
    for _ in range(SEARCHED_FOLDERS):
        if not queue:
            return
        with suppress(OSError), os.scandir(queue.popleft()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name != ".git" and entry.name not in GENERATED:
                        queue.append(entry.path)
                elif entry.name == name and entry.path.endswith(ending):
                    yield entry.path
