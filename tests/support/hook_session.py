"""Hook events as a host would send them, answered in this process."""

import json
import os

import pytest

from handrail.hosts import hook

ROOT_VARIABLES = {"claude-code": "CLAUDE_PROJECT_DIR", "codex": "PWD", "gemini": "GEMINI_PROJECT_DIR"}
GEMINI_NAMES = {
    "UserPromptSubmit": "BeforeAgent",
    "PreToolUse": "BeforeTool",
    "PostToolUse": "AfterTool",
    "Stop": "AfterAgent",
}


def only(*hosts):
    return pytest.mark.parametrize("session", hosts, indirect=True)


class Session:
    """Sends events as a host would. Event names are Claude Code's."""

    def __init__(self, host, box, guard):
        self.host, self.box, self.guard = host, box, guard

    def raw(self, payload, **more):
        text = hook.answer(self.host, payload, self.guard, os.getpid(), **more)
        assert text.isascii()
        return json.loads(text) if text else None

    def send(self, event, **fields):
        name = GEMINI_NAMES.get(event, event) if self.host == "gemini" else event
        common = {"session_id": "s", "cwd": str(self.box.project), "hook_event_name": name}
        common["permission_mode"] = "default"
        return self.raw(json.dumps(common | fields).encode(), pre=event == "PreToolUse")

    def shell(self, command):
        tool = "run_shell_command" if self.host == "gemini" else "Bash"
        return {"tool_name": tool, "tool_input": {"command": command}, "tool_use_id": command}

    def write(self, name):
        tool = {"claude-code": "Write", "codex": "apply_patch", "gemini": "write_file"}[self.host]
        arguments = {"file_path": str(self.box.path(name)), "content": "x\n"}
        if self.host == "codex":
            arguments = {"command": f"*** Begin Patch\n*** Add File: {self.box.path(name)}\n+x\n*** End Patch"}
        return {"tool_name": tool, "tool_input": arguments, "tool_use_id": name}

    def decide(self, call, **more):
        return decision(self.send("PreToolUse", **call, **more))

    def writes(self, name):
        """Write a file if the guard lets it, and say whether it did."""
        if self.decide(self.write(name)):
            return False
        self.box.write(name)
        assert self.send("PostToolUse", **self.write(name)) is None
        return True


def decision(reply):
    return reply and (reply.get("decision") or reply["hookSpecificOutput"]["permissionDecision"])
