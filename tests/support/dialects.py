"""Events as Qwen Code, Copilot CLI and Cursor send them, answered in this process."""

import itertools
import json
import os

from handrail.hosts import hook


class Sender:
    """It runs the hooks that were installed for each host in `hooks`, in that order."""

    def __init__(self, box, guard):
        self.box, self.guard, self.hooks, self.numbers = box, guard, [self.name], itertools.count()

    def send(self, event, **fields):
        """Return each line of the answers."""
        payload = json.dumps(self.common() | {"hook_event_name": event} | fields).encode()
        answers = [hook.answer(host, payload, self.guard, os.getpid(), event == self.before) for host in self.hooks]
        return [json.loads(line) for answer in answers for line in answer.splitlines()]

    def call(self, tool, arguments, does=None, **fields):
        """Return "ask" or "deny"; or have the call do its work, and return None."""
        fields = {"tool_name": tool, "tool_input": arguments, **self.numbered(str(next(self.numbers))), **fields}
        for answer in self.send(self.before, **fields):
            said = answer.get("permission") or answer.get("hookSpecificOutput", answer)["permissionDecision"]
            if said != "allow":
                return said
        if does:
            does()
        self.send(self.after, **fields)
        return None

    def shell(self, command, does=None, **fields):
        return self.call(self.shell_tool, {"command": command}, does, **fields)

    def writes(self, name, **fields):
        arguments = dict(zip(self.write_arguments, (str(self.box.path(name)), "x"), strict=True))
        return not self.call(self.write_tool, arguments, lambda: self.box.write(name), **fields)

    def says(self, prompt):
        return self.send(self.prompt, prompt=prompt)

    def stops(self):
        return self.send("Stop")


class Qwen(Sender):
    name, before, after, prompt = "qwen", "PreToolUse", "PostToolUse", "UserPromptSubmit"
    shell_tool, write_tool, write_arguments = "run_shell_command", "write_file", ("file_path", "content")

    def common(self):
        return {"session_id": "s", "cwd": str(self.box.project), "permission_mode": "yolo", "prompt_id": "s#0"}

    def numbered(self, number):
        return {"tool_call_id": number, "tool_use_id": f"toolu_{number}"}

    def says(self, prompt):
        return self.send(self.prompt, prompt=prompt, submitted_prompt=prompt)


class Copilot(Sender):
    name, before, after, prompt = "copilot", "PreToolUse", "PostToolUse", "UserPromptSubmit"
    shell_tool, write_tool, write_arguments = "Bash", "Write", ("path", "file_text")

    def common(self):
        return {"session_id": "s", "cwd": str(self.box.project), "timestamp": "2026-12-29T14:23:26.012Z"}

    def numbered(self, number):
        return {}


class Cursor(Sender):
    """Made from its manual."""

    name, before, after, prompt = "cursor", "preToolUse", "postToolUse", "beforeSubmitPrompt"
    shell_tool, write_tool, write_arguments = "Shell", "Write", ("file_path", "content")

    def common(self):
        return {"conversation_id": "s", "cursor_version": "3.1", "workspace_roots": [str(self.box.project)]}

    def numbered(self, number):
        return {"tool_use_id": number}

    def stops(self, status="completed"):
        return self.send("stop", status=status, loop_count=0)
