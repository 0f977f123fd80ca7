"""Claude Code's hook events and tools."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence

from handrail.errors import HandrailError
from handrail.hosts import worktrees
from handrail.hosts.claude_code.spec import SPEC
from handrail.hosts.events import (
    Adapter,
    After,
    Before,
    End,
    Event,
    Payload,
    Prompt,
    Prompted,
    SettingsChanged,
    Start,
    edit,
    opaque,
    run,
    seconds,
    section,
    text,
)
from handrail.hosts.installing.formats import JSON
from handrail.hosts.launch import option_values
from handrail.log import tolerating
from handrail.model import SERVER, Action, Environment, OwnTool, Read, Verdict
from handrail.paths import lineage
from handrail.settings import Locations

# For a file that Claude Code counts as sensitive, such as its own settings, its check takes the place of a hook's
# "ask". In these modes that check asks too. The bypass mode would run the call, and "auto" would leave it to a model.
ASKING_MODES = ("default", "acceptEdits")

# They read, talk, plan, or start sub-agents, whose own calls are hooked. EnterWorktree only adds a checkout.
HARMLESS = frozenset({
    "Agent", "AskUserQuestion", "BashOutput", "CronCreate", "CronDelete", "CronList", "EnterPlanMode", "EnterWorktree",
    "ExitPlanMode", "Glob", "Grep", "KillShell", "LS", "LSP", "ListAgents", "ListMcpResourcesTool", "NotebookRead",
    "ProposeGoal", "PushNotification", "Read", "ReadMcpResourceDirTool", "ReadMcpResourceTool", "ReadNotifications",
    "RefreshMcpTools", "ReportFindings", "ScheduleWakeup", "SendMessage", "StructuredOutput", "Task", "TaskCreate",
    "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite", "ToolSearch", "WebFetch",
    "WebSearch", "Workflow",
})  # fmt: skip
IF_NOT_ASKED = "[handrail] If this call ran, the person approved it. If it was refused without asking them:"
TRANSCRIPT_TAIL = 1024**2
SCHEDULERS = ("CronCreate", "ScheduleWakeup")
# How the prompts begin that Claude Code writes itself: when a background task ends, and for a loop that has no text.
OWN_PROMPTS = ("<task-notification>", "# Autonomous loop ")


def added_folders(argv: Sequence[str], project: str, locations: Locations) -> Iterator[str]:
    yield from option_values(argv, "--add-dir", takes_many=True)
    local = [os.path.join(project, ".claude", name) for name in ("settings.json", "settings.local.json")]
    files = [os.path.join(locations.home_of(SPEC), "settings.json"), *local]
    yield from JSON.strings(files, "permissions", "additionalDirectories")


def uses_zsh(env: Environment) -> bool:
    """It takes the first of these that is bash or zsh. With any other shell, it looks for zsh before bash."""
    for shell in (env.get("CLAUDE_CODE_SHELL", ""), env.get("SHELL", "")):
        if ("bash" in shell or "zsh" in shell) and os.access(shell, os.X_OK):
            return "zsh" in os.path.basename(shell)
    return "bash" not in env.get("SHELL", "") and bool(shutil.which("zsh", path=env.get("PATH")))


def event(payload: Payload) -> Event | None:
    match name := payload["hook_event_name"]:
        case "SessionStart":
            return Start()
        case "UserPromptSubmit":
            prompt = text(payload, "prompt")
            is_own = prompt.lstrip().startswith(OWN_PROMPTS) or prompt in _saved_tasks(text(payload, "cwd"))
            return None if is_own else Prompt(prompt)
        case "PreToolUse":
            return _before(payload)
        case "PermissionRequest":
            return Prompted()
        case "PostToolUse" | "PostToolUseFailure":
            call_id = text(payload, "tool_use_id")
            return After((call_id,), name == "PostToolUse", seconds=seconds(payload, "duration_ms"))
        case "PostToolBatch":  # the only word of a call that another hook, a rule or a headless run refused
            return After(tuple(text(call, "tool_use_id") for call in payload.get("tool_calls", ())), reported=False)
        case "ConfigChange":
            veto = {"decision": "block", "reason": "[handrail] A call has changed this so as to turn the guard off."}
            return SettingsChanged(veto, _answered_calls(text(payload, "transcript_path")))
        case "Stop" | "SessionEnd":
            return End(_prompts(payload["session_crons"]) if "session_crons" in payload else None)
    return None


def refusal(verdict: Verdict) -> Payload:
    answer = {"permissionDecision": verdict.decision, "permissionDecisionReason": verdict.message}
    if verdict.decision == "ask" and verdict.question:
        # The prompt shows the reason. Only the model is given the context, and it is given it whatever the answer.
        answer["permissionDecisionReason"] = f"[handrail] {verdict.question}"
        answer["additionalContext"] = f"{IF_NOT_ASKED} {verdict.next_step}"
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}


def _before(payload: Payload) -> Before:
    call_id, tool, arguments = text(payload, "tool_use_id"), text(payload, "tool_name"), section(payload, "tool_input")
    asks = text(payload, "permission_mode") in ASKING_MODES
    if tool.startswith(own := f"mcp__{SERVER}__"):
        return Before(call_id, tool.removeprefix(own), OwnTool(), asks=asks, arguments=arguments)
    schedules = text(arguments, "prompt") if tool in SCHEDULERS else ""
    return Before(call_id, tool, _action(tool, arguments, text(payload, "cwd")), asks=asks, schedules=schedules)


def _answered_calls(transcript: str) -> tuple[str, ...]:
    """No event follows a call that the person declined or interrupted, but the transcript has its result."""
    with tolerating(OSError, doing="reading the transcript"), open(transcript, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TRANSCRIPT_TAIL))
        return tuple(found.decode() for found in re.findall(rb'"tool_use_id": ?"([\w-]+)"', file.read()))
    return ()


def _saved_tasks(cwd: str) -> Iterator[str]:
    """Yield the prompts that were scheduled to outlast their conversation."""
    for folder in lineage(cwd):
        with tolerating(HandrailError, doing="reading the scheduled tasks"):
            yield from _prompts(JSON.read(os.path.join(folder, ".claude", "scheduled_tasks.json")).get("tasks"))


def _prompts(tasks: object) -> tuple[str, ...]:
    return tuple(text(task, "prompt") for task in tasks if isinstance(task, dict)) if isinstance(tasks, list) else ()


def _action(tool: str, arguments: Payload, cwd: str) -> Action:
    path = arguments.get("file_path")
    match tool:
        case "Write":
            return edit(path, arguments.get("content"), whole=True)
        case "Edit":
            every = text(arguments, "old_string") if arguments.get("replace_all") else None
            return edit(path, arguments.get("new_string"), whole=False, replaces_all=every)
        case "MultiEdit":
            return edit(path, _new_strings(arguments.get("edits")), whole=False)
        case "NotebookEdit":
            source = "" if arguments.get("edit_mode") == "delete" else arguments.get("new_source")
            return edit(arguments.get("notebook_path"), source, whole=False)
        case "Bash" | "PowerShell" | "Monitor":
            background = tool == "Monitor" or bool(arguments.get("run_in_background"))
            return run(text(arguments, "command"), "pwsh" if tool == "PowerShell" else "bash", background=background)
        case "ExitWorktree":
            removes = arguments.get("action") == "remove"
            return worktrees.removal(cwd, force=bool(arguments.get("discard_changes"))) if removes else Read()
    return Read() if tool in HARMLESS else opaque(arguments)


def _new_strings(edits: object) -> str | None:
    if not isinstance(edits, list):
        return None
    return "".join(text(part, "new_string") for part in edits if isinstance(part, dict))


ADAPTER = Adapter(
    event=event,
    refusal=refusal,
    project=lambda env: env.get("CLAUDE_PROJECT_DIR"),
    added_folders=added_folders,
    uses_zsh=uses_zsh,
)
