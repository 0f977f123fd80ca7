"""Claude Code's hook events and tools."""

from __future__ import annotations

import os
import shlex

from handrail.hosts.events import (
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
from handrail.model import SERVER, Action, Environment, Opaque, OwnTool, Read, Run, Verdict
from handrail.paths import within

# For a file that Claude Code counts as sensitive, such as its own settings, its check takes the place of a hook's
# "ask". In these modes that check asks too. The bypass mode would run the call, and "auto" would leave it to a model.
ASKING_MODES = ("default", "acceptEdits")

# They read, talk, plan, or start sub-agents, whose own calls are hooked. EnterWorktree only adds a checkout.
HARMLESS = frozenset({
    "Agent", "AskUserQuestion", "BashOutput", "CronDelete", "CronList", "EnterPlanMode", "EnterWorktree",
    "ExitPlanMode", "Glob", "Grep", "KillShell", "LS", "LSP", "ListAgents", "ListMcpResourcesTool", "NotebookRead",
    "ProposeGoal", "PushNotification", "Read", "ReadMcpResourceDirTool", "ReadMcpResourceTool", "ReadNotifications",
    "RefreshMcpTools", "ReportFindings", "ScheduleWakeup", "SendMessage", "StructuredOutput", "Task", "TaskCreate",
    "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite", "ToolSearch", "WebFetch",
    "WebSearch", "Workflow",
})  # fmt: skip


def project(env: Environment) -> str | None:
    return env.get("CLAUDE_PROJECT_DIR")


def event(payload: Payload) -> Event | None:
    call_id = text(payload, "tool_use_id")
    match payload["hook_event_name"]:
        case "SessionStart":
            return Start()
        case "UserPromptSubmit":
            prompt = text(payload, "prompt")
            return None if prompt.lstrip().startswith("<task-notification>") else Prompt(prompt)
        case "PreToolUse":
            tool = text(payload, "tool_name")
            if tool.startswith(own := f"mcp__{SERVER}__"):
                return Before(call_id, tool.removeprefix(own), OwnTool())
            action = _action(tool, section(payload, "tool_input"), text(payload, "cwd"))
            return Before(call_id, tool, action, asks=text(payload, "permission_mode") in ASKING_MODES)
        case "PostToolUse":
            return After((call_id,), ok=True)
        case "PostToolUseFailure":
            return After((call_id,), ok=False)
        case "PostToolBatch":  # the only word of a call that another hook, a rule or a headless run refused
            return After(tuple(text(call, "tool_use_id") for call in payload.get("tool_calls", ())), reported=False)
        case "Stop" | "SessionEnd":
            return End()
    return None


def refusal(verdict: Verdict) -> Payload:
    reason = verdict.message
    if verdict.decision == "ask" and verdict.question:
        # One text is shown to the person at the prompt, and given to the model when nobody is there.
        reason = f"[handrail] {verdict.question}\nFor the agent, if no prompt is shown: {verdict.next_step}"
    answer = {"permissionDecision": verdict.decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}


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
            return _worktree_removal(cwd, force=bool(arguments.get("discard_changes"))) if removes else Read()
    return Read() if tool in HARMLESS else opaque(arguments)


def _new_strings(edits: object) -> str | None:
    if not isinstance(edits, list):
        return None
    return "".join(text(part, "new_string") for part in edits if isinstance(part, dict))


def _worktree_removal(cwd: str, *, force: bool) -> Action:
    """Return the git commands that do what the tool does: remove the worktree that `cwd` is in, and its branch."""
    from handrail.git.repository import ask

    listing = ask(cwd, "worktree", "list", "--porcelain") or ""
    trees = [dict(line.partition(" ")[::2] for line in block.splitlines()) for block in listing.strip().split("\n\n")]
    around = [tree for tree in trees[1:] if within(os.path.realpath(cwd), os.path.realpath(tree["worktree"]))]
    if not around:
        return Opaque()
    tree = max(around, key=lambda tree: len(tree["worktree"]))
    commands = [["worktree", "remove", *(["--force"] if force else []), tree["worktree"]]]
    if "branch" in tree:
        commands.append(["branch", "-D" if force else "-d", tree["branch"].removeprefix("refs/heads/")])
    return Run("; ".join(shlex.join(["git", "-C", trees[0]["worktree"], *command]) for command in commands))
