"""How each host's events and tools are translated."""

import os

import pytest

from handrail.hosts.claude_code import events as claude_code
from handrail.hosts.codex import events as codex
from handrail.hosts.events import NATIVE_SHELL, After, End, Prompt, Prompted, Start
from handrail.hosts.gemini import events as gemini
from handrail.model import Edit, Opaque, Patch, Read, Run, Verdict

PATCH = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\n"
REPLACE = {"file_path": "a", "old_string": "x", "new_string": "y"}


def before(adapter, tool, arguments, **more):
    name = "BeforeTool" if adapter is gemini else "PreToolUse"
    fields = {"hook_event_name": name, "cwd": os.getcwd(), "tool_name": tool, "tool_input": arguments}
    return adapter.ADAPTER.event(fields | more)


@pytest.mark.parametrize(
    ("adapter", "tool", "arguments", "action"),
    [
        (claude_code, "Write", {"file_path": "a", "content": "x"}, Edit("a", "x")),
        (claude_code, "Write", {"file_path": "a", "content": ""}, Edit("a", "")),
        (claude_code, "Edit", REPLACE, Edit("a", "y", whole=False)),
        (claude_code, "Edit", REPLACE | {"new_string": ""}, Edit("a", "", whole=False)),
        (claude_code, "Edit", REPLACE | {"replace_all": True}, Edit("a", "y", whole=False, replaces_all="x")),
        (claude_code, "MultiEdit", {"file_path": "a", "edits": [REPLACE, REPLACE]}, Edit("a", "yy", whole=False)),
        (claude_code, "NotebookEdit", {"notebook_path": "n", "new_source": "2"}, Edit("n", "2", whole=False)),
        (claude_code, "NotebookEdit", {"notebook_path": "n", "edit_mode": "delete"}, Edit("n", "", whole=False)),
        (claude_code, "Bash", {"command": "ls"}, Run("ls")),
        (claude_code, "Bash", {"command": "ls", "run_in_background": True}, Run("ls", background=True)),
        (claude_code, "PowerShell", {"command": "dir"}, Run("dir", "pwsh")),
        (claude_code, "Monitor", {"command": "tail -f a"}, Run("tail -f a", background=True)),
        (claude_code, "Monitor", {"ws": {"url": "ws://example"}}, Read()),
        (claude_code, "ExitWorktree", {"action": "keep"}, Read()),
        (claude_code, "ExitWorktree", {"action": "remove"}, Opaque()),
        (claude_code, "Read", {"file_path": "a"}, Read()),
        (claude_code, "Agent", {"prompt": "rm -rf ~"}, Read()),
        (claude_code, "TodoWrite", {"todos": []}, Read()),
        (claude_code, "mcp__fs__move", {"from": "a", "to": [{"path": "b"}], "n": 1}, Opaque(("a", "b"))),
        (claude_code, "mcp__other__Read", {"path": "a"}, Opaque(("a",))),
        (codex, "apply_patch", {"command": PATCH}, Patch(PATCH)),
        (codex, "Bash", {"command": "ls"}, Run("ls", NATIVE_SHELL, unseen_input=True)),
        (codex, "Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}EOF\n"}, Patch(PATCH)),
        (codex, "collaborationspawn_agent", {"message": "go"}, Read()),
        (codex, "update_plan", {"plan": []}, Read()),
        (codex, "js_repl", "code", Opaque(("code",))),
        (gemini, "run_shell_command", {"command": "ls"}, Run("ls", NATIVE_SHELL)),
        (gemini, "run_shell_command", {"command": "a", "is_background": True}, Run("a", NATIVE_SHELL, background=True)),
        (gemini, "read_file", {"file_path": "a"}, Read()),
        (gemini, "invoke_agent", {"prompt": "go"}, Read()),
        (gemini, "mcp_fs_write", {"path": "a"}, Opaque(("a",))),
    ],
)
def test_a_tool_becomes_the_action_that_it_takes(adapter, tool, arguments, action):
    assert before(adapter, tool, arguments).action == action


@pytest.mark.parametrize(
    "arguments",
    [None, "text", [], {}, {"file_path": "", "content": "x"}, {"file_path": 7, "content": "x", "command": ["ls"]},
     {"file_path": "a", "content": None, "new_string": {}, "edits": 3, "command": ""}],
)  # fmt: skip
def test_malformed_arguments_change_nothing(arguments):
    writers = {
        claude_code: ("Write", "Edit", "MultiEdit", "NotebookEdit", "Bash", "PowerShell", "Monitor", "ExitWorktree"),
        codex: ("apply_patch", "Bash"),
        gemini: ("write_file", "replace", "run_shell_command"),
    }
    actions = {before(adapter, tool, arguments).action for adapter, tools in writers.items() for tool in tools}
    assert actions == {Read()}


@pytest.mark.parametrize(
    ("adapter", "tool", "more", "named"),
    [
        (claude_code, "mcp__handrail__safe_delete", {}, "safe_delete"),
        (claude_code, "mcp__other__safe_delete", {}, "mcp__other__safe_delete"),
        (codex, "mcp__handrail__safe_delete", {}, "safe_delete"),
        (gemini, "mcp_handrail_x", {"mcp_context": {"server_name": "handrail", "tool_name": "x"}}, "x"),
        (
            gemini,
            "mcp_handrail_x_y",
            {"mcp_context": {"server_name": "handrail_x", "tool_name": "y"}},
            "mcp_handrail_x_y",
        ),
    ],
)
def test_only_our_own_servers_tools_go_by_their_own_names(adapter, tool, more, named):
    assert before(adapter, tool, {}, **more).tool == named


@pytest.mark.parametrize(
    ("adapter", "name", "fields", "event"),
    [
        (claude_code, "SessionStart", {}, Start()),
        (claude_code, "UserPromptSubmit", {"prompt": "Hi"}, Prompt("Hi")),
        (claude_code, "UserPromptSubmit", {"prompt": "<task-notification>\ndone"}, None),
        (claude_code, "PostToolUse", {"tool_use_id": "1"}, After(("1",), ok=True)),
        (claude_code, "PostToolUseFailure", {"tool_use_id": "1"}, After(("1",), ok=False)),
        (
            claude_code,
            "PostToolBatch",
            {"tool_calls": [{"tool_use_id": "1"}, {"tool_use_id": "2"}]},
            After(("1", "2"), reported=False),
        ),
        (claude_code, "Stop", {}, End()),
        (claude_code, "CwdChanged", {}, None),
        (codex, "UserPromptSubmit", {"prompt": "Hi"}, Prompt("Hi")),
        (codex, "UserPromptSubmit", {"prompt": "Hi", "agent_id": "kid"}, None),
        (codex, "PostToolUse", {"tool_name": "Bash", "tool_use_id": "1"}, After(("1",))),
        (codex, "PostToolUse", {"tool_name": "apply_patch", "tool_use_id": "1"}, After(("1",), ok=True)),
        (codex, "Interrupt", {}, End()),
        (gemini, "BeforeAgent", {"prompt": "Hi"}, Prompt("Hi")),
        (gemini, "BeforeAgent", {"prompt": "<hook_context>Ours.\nMore.</hook_context>\n\nHi"}, Prompt("Hi")),
        (gemini, "Notification", {"notification_type": "ToolPermission"}, Prompted()),
        (codex, "PermissionRequest", {}, Prompted()),
        (claude_code, "PermissionRequest", {}, Prompted()),
        (claude_code, "PostToolUse", {"tool_use_id": "1", "duration_ms": 250}, After(("1",), ok=True, seconds=0.25)),
        (gemini, "AfterAgent", {}, End()),
    ],
)
def test_an_event_means_what_the_host_means_by_it(adapter, name, fields, event):
    assert adapter.ADAPTER.event({"hook_event_name": name, **fields}) == event


def test_a_call_runs_in_the_folder_that_it_names():
    assert before(codex, "Bash", {"command": f"cd sub && apply_patch <<'EOF'\n{PATCH}EOF"}).folder == "sub"
    assert before(gemini, "run_shell_command", {"command": "ls", "dir_path": "sub"}).folder == "sub"


def test_only_claude_code_is_ever_told_to_ask():
    verdict = Verdict("ask", "rule", "Blocked.\nNext: wait.", "May it?", next_step="wait.")
    asked = claude_code.refusal(verdict)["hookSpecificOutput"]
    assert asked["permissionDecision"] == "ask"
    assert asked["permissionDecisionReason"] == "[handrail] May it?" and "wait." in asked["additionalContext"]
    denied = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": verdict.message}
    assert codex.refusal(verdict) == {"hookSpecificOutput": denied}
    assert gemini.ADAPTER.refusal(verdict) == {"decision": "deny", "reason": verdict.message}
