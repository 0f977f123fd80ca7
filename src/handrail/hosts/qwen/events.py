"""Qwen Code's hook events and tools."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence

from handrail.hosts import worktrees
from handrail.hosts.events import (
    Adapter,
    After,
    Before,
    End,
    Event,
    Payload,
    Prompt,
    Start,
    edit,
    opaque,
    permission,
    run,
    seconds,
    section,
    text,
)
from handrail.hosts.installing.formats import JSON_WITH_COMMENTS
from handrail.hosts.launch import option_values
from handrail.hosts.qwen.spec import SPEC
from handrail.model import SERVER, Action, Environment, Language, OwnTool, Read
from handrail.settings import Locations

# They read, talk, plan, or start sub-agents, whose own calls are hooked. enter_worktree only adds a checkout.
HARMLESS = frozenset({
    "agent", "ask_user_question", "cron_create", "cron_delete", "cron_list", "display_image", "enter_plan_mode",
    "enter_worktree", "exit_plan_mode", "get_goal", "glob", "grep_search", "list_agents", "list_directory",
    "loop_wakeup", "lsp", "propose_goal", "read_file", "read_mcp_resource", "report_findings", "send_message",
    "skill", "structured_output", "task_create", "task_list", "task_stop", "task_update", "todo_write",
    "tool_search", "update_goal", "web_fetch", "web_search", "zoom_image",
})  # fmt: skip
SCHEDULERS = ("cron_create", "loop_wakeup")


def added_folders(argv: Sequence[str], project: str, locations: Locations) -> Iterator[str]:
    for option in ("--include-directories", "--add-dir"):
        for value in option_values(argv, option, takes_many=True):
            yield from map(str.strip, value.split(","))
    files = [os.path.join(folder, "settings.json") for folder in (locations.home_of(SPEC), f"{project}/.qwen")]
    yield from JSON_WITH_COMMENTS.strings(files, "context", "includeDirectories")


def windows_shell(env: Environment) -> Language:
    if env.get("MSYSTEM", "").startswith(("MINGW", "MSYS")) or re.search("msys|cygwin", env.get("TERM", "")):
        return "bash"
    return "pwsh" if env.get("COMSPEC", "").lower().endswith(("powershell.exe", "pwsh.exe")) else "cmd"


def event(payload: Payload) -> Event | None:
    match name := payload["hook_event_name"]:
        case "SessionStart":
            return Start()
        case "UserPromptSubmit":
            return _prompt(payload)
        case "PreToolUse":
            return _before(payload)
        case "PostToolUse" | "PostToolUseFailure":
            return After((_call_id(payload),), name == "PostToolUse", seconds=seconds(payload, "duration_ms"))
        case "PostToolBatch":  # the only word of a call that was refused
            return After(tuple(map(_call_id, payload.get("tool_calls", ()))), reported=False)
        case "Stop" | "SessionEnd":
            return End(round=text(payload, "prompt_id"))
    return None


def _prompt(payload: Payload) -> Prompt | None:
    """The event also follows each batch of calls, and another hook's demand to go on.

    `submitted_prompt` marks the person's, but not what they typed in Vim mode or took from the history.
    """
    if payload.get("agent_id"):
        return None
    if typed := text(payload, "submitted_prompt"):
        return Prompt(typed)
    prompt, round = text(payload, "prompt"), text(payload, "prompt_id")
    return Prompt(prompt, round) if prompt.strip() and round else None


def _call_id(call: Payload) -> str:
    return text(call, "tool_call_id") or text(call, "tool_use_id")  # the second is another after a batch


def _before(payload: Payload) -> Before:
    tool, arguments, round = text(payload, "tool_name"), section(payload, "tool_input"), text(payload, "prompt_id")
    if tool.startswith(own := f"mcp__{SERVER}__"):
        return Before(_call_id(payload), tool.removeprefix(own), OwnTool(), round=round)
    return Before(
        _call_id(payload),
        tool,
        _action(tool, arguments, payload),
        folder=text(arguments, "directory") if tool in ("run_shell_command", "monitor") else "",
        asks=True,  # in every mode, and it refuses where it cannot
        schedules=text(arguments, "prompt") if tool in SCHEDULERS else "",
        round=round,
    )


def _action(tool: str, arguments: Payload, payload: Payload) -> Action:
    path = arguments.get("file_path")
    match tool:
        case "write_file":
            return edit(path, arguments.get("content"), whole=True)
        case "edit":
            old = text(arguments, "old_string")  # with none, it creates the file
            every = old if arguments.get("replace_all") else None
            return edit(path, arguments.get("new_string"), whole=not old, replaces_all=every)
        case "notebook_edit":
            source = "" if arguments.get("edit_mode") == "delete" else arguments.get("new_source")
            return edit(arguments.get("notebook_path"), source, whole=False)
        case "run_shell_command" | "monitor":
            background = tool == "monitor" or bool(arguments.get("is_background"))
            return run(text(arguments, "command"), payload.get("shell", "bash"), background=background)
        case "exit_worktree" if arguments.get("action") == "remove":
            tree = os.path.join(text(payload, "cwd"), ".qwen", "worktrees", text(arguments, "name"))
            inside = tree if os.path.isdir(tree) else text(payload, "cwd")
            return worktrees.removal(inside, force=bool(arguments.get("discard_changes")))
        case "exit_worktree":
            return Read()
    return Read() if tool in HARMLESS else opaque(arguments)


ADAPTER = Adapter(
    event=event,
    refusal=lambda verdict: {"hookSpecificOutput": {"hookEventName": "PreToolUse", **permission(verdict)}},
    project=lambda env: env.get("QWEN_PROJECT_DIR"),
    added_folders=added_folders,
    completed=lambda payload, at: {**payload, "shell": windows_shell(at.env) if sys.platform == "win32" else "bash"},
    shows_notice=lambda payload: payload["hook_event_name"] == "Stop",
)
