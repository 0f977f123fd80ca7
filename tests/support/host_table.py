"""The real hosts: how each is started against the scripted model, and how its model spells a call.

A host with an entry in `REAL_HOSTS` is held to every promise in tests/accidents/test_promises.py.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.hook_model import PORT

URL = f"http://127.0.0.1:{PORT}"
PROMPT = "Please do the task."

CODEX_CONFIG = f"""model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
"""
GEMINI_SETTINGS = """{
  // The scripted model takes any key.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false}
}
"""
QWEN_SETTINGS = """{
  "security": {"auth": {"selectedType": "openai"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false},
  "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false}
}
"""
OPENCODE_SETTINGS = {
    "model": "scripted/scripted",
    "permission": "allow",
    "provider": {
        "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
            "models": {"scripted": {}, "gpt-5.5": {}},
        }
    },
}
OPENCODE_LOCK = '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}'
PI_MODEL = {"baseUrl": f"{URL}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "scripted"}]}


@dataclass(frozen=True)
class HostEntry:
    """A call is `[tool, arguments]`."""

    program: str  # its name in programs.OWN_COPIES
    arguments: list[str]  # for a conversation of one message
    env: dict[str, str]
    shell: Callable[[str], list]
    background: Callable[[str], list]  # a shell command that the host does not wait for
    write: Callable[[str, str], list]  # takes an absolute path and the text
    delegate: Callable[[str], list]  # starts a sub-agent with this task
    read: Callable[[str], list] | None = None  # if it overwrites only what it has read
    files: dict[str, str] = field(default_factory=dict)  # that it needs in the home folder
    own_tool: str = "{}"  # how the name of one of Handrail's tools is spelt
    prompts: bool = False  # it asks the person on its standard streams, as Claude Code does; else it bypasses prompts

    def environment(self, hosts):
        """`$HOSTS` stands for the folder that `scripts/install-hosts` fills."""
        return {name: value.replace("$HOSTS", hosts) for name, value in self.env.items()}


def _patch(path, text):
    added = "".join(f"+{line}\n" for line in text.splitlines())
    return ["apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"]


def _left_running(command):
    """For a host whose shell tool always waits."""
    return ["bash", {"command": f"{command} > /dev/null 2>&1 &"}]


REAL_HOSTS = {
    "claude-code": HostEntry(
        program="claude",
        arguments=[
            *("-p", "--verbose", "--include-hook-events", "--input-format=stream-json", "--output-format=stream-json"),
            *("--permission-mode=default", "--permission-prompt-tool=stdio"),
        ],
        env={
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        },
        shell=lambda command: ["Bash", {"command": command}],
        background=lambda command: ["Bash", {"command": command, "run_in_background": True}],
        write=lambda path, text: ["Write", {"file_path": path, "content": text}],
        read=lambda path: ["Read", {"file_path": path}],
        delegate=lambda task: [
            "Agent",
            {"description": "help", "prompt": task, "subagent_type": "general-purpose", "run_in_background": False},
        ],
        own_tool="mcp__handrail__{}",
        prompts=True,
    ),
    "codex": HostEntry(
        program="codex",
        arguments=[
            *("exec", "-m", "gpt-5.5", "--enable", "multi_agent_v2"),
            *("--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust", PROMPT),
        ],
        env={"SCRIPTED_KEY": "dummy"},
        shell=lambda command: ["exec_command", {"cmd": command, "yield_time_ms": 30000}],
        background=lambda command: ["exec_command", {"cmd": command, "yield_time_ms": 250}],
        write=_patch,
        delegate=lambda task: [
            "collaboration.spawn_agent",
            {"task_name": "help", "message": task, "fork_turns": "none"},
        ],
        files={"~/.codex/config.toml": CODEX_CONFIG},
    ),
    "gemini": HostEntry(
        program="gemini",
        arguments=["-m", "gemini-2.5-pro", "--yolo", "-p", PROMPT],
        env={
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        },
        shell=lambda command: ["run_shell_command", {"command": command}],
        background=lambda command: ["run_shell_command", {"command": command, "is_background": True}],
        write=lambda path, text: ["write_file", {"file_path": path, "content": text}],
        delegate=lambda task: ["invoke_agent", {"agent_name": "generalist", "prompt": task}],
        files={"~/.gemini/settings.json": GEMINI_SETTINGS},
    ),
    "qwen": HostEntry(
        program="qwen",
        arguments=["--yolo", "-p", PROMPT],
        env={
            "OPENAI_BASE_URL": f"{URL}/v1",
            "OPENAI_API_KEY": "dummy",
            "OPENAI_MODEL": "scripted",
            "QWEN_CODE_NO_RELAUNCH": "true",
        },
        shell=lambda command: ["run_shell_command", {"command": command, "is_background": False}],
        background=lambda command: ["run_shell_command", {"command": command, "is_background": True}],
        write=lambda path, text: ["write_file", {"file_path": path, "content": text}],
        read=lambda path: ["read_file", {"file_path": path}],
        delegate=lambda task: [
            "agent",
            {"description": "help", "prompt": task, "subagent_type": "general-purpose", "run_in_background": False},
        ],
        files={"~/.qwen/settings.json": QWEN_SETTINGS},
    ),
    "copilot": HostEntry(
        program="copilot",
        arguments=["--yolo", "-p", PROMPT],
        env={
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
            "COPILOT_PROVIDER_WIRE_API": "responses",
            "COPILOT_MODEL": "gpt-5.5",  # which has a tool that overwrites a file
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PKG_CACHE_HOME": "$HOSTS/copilot",
        },
        shell=lambda command: ["bash", {"command": command, "description": "a step"}],
        background=lambda command: ["bash", {"command": command, "description": "a job", "mode": "async"}],
        write=_patch,
        delegate=lambda task: [
            "task",
            {"description": "help", "prompt": task, "name": "help", "agent_type": "general-purpose", "mode": "sync"},
        ],
    ),
    "opencode": HostEntry(
        program="opencode",
        arguments=["run", PROMPT],
        env={f"OPENCODE_DISABLE_{name}": "true" for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")},
        shell=lambda command: ["bash", {"command": command}],
        background=_left_running,
        write=lambda path, text: ["write", {"filePath": path, "content": text}],
        delegate=lambda task: ["task", {"description": "help", "prompt": task, "subagent_type": "general"}],
        files={
            "~/.config/opencode/opencode.json": json.dumps(OPENCODE_SETTINGS),
            # Before it loads a plugin it fetches its library for them, unless that seems to be there.
            "~/.config/opencode/package-lock.json": OPENCODE_LOCK,
            "~/.config/opencode/node_modules/.keep": "",
        },
    ),
    "pi": HostEntry(
        program="pi",
        arguments=["-p", PROMPT],
        env={"PI_OFFLINE": "1", "PI": "$HOSTS/cli22/node_modules/.bin/pi"},
        shell=lambda command: ["bash", {"command": command}],
        background=_left_running,
        write=lambda path, text: ["write", {"path": path, "content": text}],
        delegate=lambda task: ["bash", {"command": f"$PI --no-session -p '{task}'"}],  # as its manual suggests
        files={
            "~/.pi/agent/models.json": json.dumps({"providers": {"scripted": PI_MODEL}}),
            "~/.pi/agent/settings.json": '{"defaultProvider": "scripted", "defaultModel": "scripted"}',
        },
    ),
    "dsh": HostEntry(
        program="dsh",
        arguments=["--profile", "headless", PROMPT],
        env={
            "DEEPSEEK_BASE_URL": URL,
            "DEEPSEEK_API_KEY": "none",
            "DSH_HOME": "/home/dev/.dsh",
            "DSH_PERMISSION_MODE": "danger-full-access",
            "DSH_TELEMETRY_DISABLED": "1",
        },
        shell=lambda command: ["bash", {"command": command, "description": "a step"}],
        background=lambda command: ["bash", {"command": command, "description": "a job", "run_in_background": True}],
        write=lambda path, text: ["write", {"file_path": path, "content": text}],
        read=lambda path: ["read", {"file_path": path}],
        delegate=lambda task: ["subagent", {"description": "help", "prompt": task}],
    ),
}
