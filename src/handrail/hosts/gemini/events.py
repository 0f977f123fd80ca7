"""Gemini CLI's hook events and tools."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from urllib.parse import unquote

from handrail.git import generated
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
    call_digest,
    edit,
    opaque,
    run,
    section,
    text,
)
from handrail.hosts.gemini.spec import SPEC
from handrail.hosts.installing.formats import JSON_WITH_COMMENTS
from handrail.hosts.launch import option_values
from handrail.model import SERVER, Action, Edit, OwnTool, Read
from handrail.settings import Locations
from handrail.system.walk import walk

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
# A headless run puts what the hooks said at its start, our guidance included, before the person's words.
_HOOK_CONTEXT = re.compile(r"\A<hook_context>.*?</hook_context>\s*", re.DOTALL)


def added_folders(argv: Sequence[str], project: str, locations: Locations) -> Iterator[str]:
    for value in option_values(argv, "--include-directories"):
        yield from map(str.strip, value.split(","))
    files = [os.path.join(folder, "settings.json") for folder in (locations.home_of(SPEC), f"{project}/.gemini")]
    yield from JSON_WITH_COMMENTS.strings(files, "context", "includeDirectories")


def event(payload: Payload) -> Event | None:
    match payload["hook_event_name"]:
        case "SessionStart":
            return Start()
        case "BeforeAgent":
            return Prompt(_HOOK_CONTEXT.sub("", text(payload, "prompt")))
        case "BeforeTool":
            return _before(payload)
        case "Notification" if payload.get("notification_type") == "ToolPermission":
            return Prompted()
        case "AfterTool":
            wrote = payload.get("tool_name") in EDITORS and not section(payload, "tool_response").get("error")
            return After((call_digest(payload),), ok=wrote or None)
        case "AfterAgent" | "SessionEnd":
            return End()
    return None


def _before(payload: Payload) -> Before:
    call_id, tool, arguments = call_digest(payload), text(payload, "tool_name"), section(payload, "tool_input")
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
    name, entered = os.path.basename(ending), count()

    def enters(folder: str) -> bool:
        is_skipped = folder != root and os.path.basename(folder) in (".git", *generated.NAMES)
        return not is_skipped and next(entered) < SEARCHED_FOLDERS

    for path, _ in walk(root, enters=enters):
        if os.path.basename(path) == name and path.endswith(ending) and not os.path.isdir(path):
            yield path


ADAPTER = Adapter(
    event=event,
    # A headless run hangs on "ask", and no event says whether a run is headless.
    refusal=lambda verdict: {"decision": "deny", "reason": verdict.message},
    reply=lambda said: {"decision": "deny", "reason": said},
    project=lambda env: env.get("GEMINI_PROJECT_DIR"),
    added_folders=added_folders,
)
