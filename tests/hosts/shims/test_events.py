"""What each tool of OpenCode and pi means."""

import os

import pytest

from handrail.hosts.events import NATIVE_SHELL
from handrail.hosts.registry import HOSTS
from handrail.model import Edit, Opaque, Read, Run

CWD = os.path.abspath("/project")
A = os.path.join(CWD, "a")


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "shell", "action"),
    [
        ("pi", "bash", {"command": "ls"}, "", Run("ls")),
        ("pi", "powershell", {"command": "ls"}, "", Run("ls", "pwsh")),
        ("pi", "write", {"path": "link/../a", "content": ""}, "", Edit(A, "")),
        ("pi", "write", {"path": "@a", "content": "x"}, "", Edit(os.path.join(CWD, "@a"), "x", other_readings=(A,))),
        ("pi", "edit", {"path": "a", "edits": [{"newText": "x"}, {"newText": "y"}]}, "", Edit(A, "xy", whole=False)),
        ("pi", "edit", {"path": "a", "diff": "x"}, "", Opaque(("a", "x"))),
        ("pi", "grep", {"pattern": "x"}, "", Read()),
        ("pi", "mcp__files__move", {"to": "a"}, "", Opaque(("a",))),
        ("opencode", "bash", {"command": "ls"}, "/bin/zsh", Run("ls")),
        ("opencode", "bash", {"command": "ls"}, "/usr/bin/fish", Run("ls", NATIVE_SHELL)),
        ("opencode", "bash", {"command": "ls"}, r"C:\PowerShell\pwsh.exe", Run("ls", "pwsh")),
        ("opencode", "write", {"filePath": "link/../a", "content": ""}, "", Edit(A, "")),
        ("opencode", "write", {"path": "a", "content": "x"}, "", Opaque(("a", "x"))),
        ("opencode", "edit", {"filePath": A, "oldString": "", "newString": "x"}, "", Edit(A, "x")),
        (
            "opencode",
            "edit",
            {"filePath": A, "oldString": "o", "newString": "x", "replaceAll": True},
            "",
            Edit(A, "x", whole=False, replaces_all="o"),
        ),
        ("opencode", "task", {"prompt": "x"}, "", Read()),
        ("opencode", "files_move", {"to": "a"}, "", Opaque(("a",))),
    ],
)
def test_a_call_becomes_its_action_and_a_tool_that_is_not_known_is_saved_for(host, tool, arguments, shell, action):
    payload = {"hook_event_name": "before", "cwd": CWD, "call": "1", "tool": tool, "input": arguments, "shell": shell}
    assert HOSTS[host].adapter.event(payload).action == action
