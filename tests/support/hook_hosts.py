"""The real Claude Code, Codex and Gemini CLI in their bypass modes, in a sandbox where only the box can be written."""

# ruff: noqa: RUF012

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import handrail
from tests.support import hook_model
from tests.support.programs import HOSTS, require

URL = f"http://127.0.0.1:{hook_model.PORT}"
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


@dataclass(frozen=True)
class Turn:
    output: str  # what the host printed
    results: list[str]  # one for each step, as the model saw it
    told: str  # all that the model was sent


class RealHost:
    """A host in a box. Subclasses say how it is started, and spell its tools."""

    def __init__(self, box):
        self.box, self.program, self.resuming = box, require(self.command), False
        box.git("init", "-q")
        (box.root / "passwd").write_text(f"dev:x:1000:1000::{box.home}:/bin/bash\n")
        for name, text in self.files.items():
            box.write(name, text)

    def run(self, *argv, stdin=""):
        node = Path(require("node")).resolve()
        system = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc")
        ours = (sys.prefix, sys.base_prefix, Path(handrail.__file__).parents[1], Path(__file__).parent)
        # Claude Code refuses its bypass mode to root.
        sandbox = [require("bwrap"), "--unshare-all", "--die-with-parent", "--uid", "1000", "--gid", "1000"]
        sandbox += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
        for folder in (*system, *ours, *_link_folders(sys.executable), HOSTS, node.parents[1]):
            sandbox += ["--ro-bind-try", folder, folder]
        sandbox += ["--ro-bind", self.box.root / "passwd", "/etc/passwd", "--bind", self.box.root, self.box.root]
        sandbox += ["--remount-ro", "/", "--chdir", self.box.project]
        path = (Path(self.program).parent, Path(sys.executable).parent, node.parent, "/usr/bin", "/bin")
        env = self.box.env | self.env | {"PATH": os.pathsep.join(map(str, path))}
        del env["HANDRAIL_STATE"]  # as for most people, only the installed commands know where the state is
        return subprocess.run([*sandbox, *argv], input=stdin, env=env, capture_output=True, text=True, timeout=300)

    def handrail(self, *args):
        return self.run(sys.executable, "-m", "handrail", *args)

    def turn(self, *steps):
        """Send one message, in the same session as the last. The model makes one call for each step."""
        job = json.dumps({"argv": [self.program, *self.arguments()], "steps": steps})
        done = self.run(sys.executable, "-I", hook_model.__file__, stdin=job)
        assert done.returncode == 0, done.stderr
        ran = json.loads(done.stdout)
        assert ran.pop("status") == 0 and len(ran["results"]) == len(steps), ran["output"]
        self.resuming = True
        return Turn(**ran)


class ClaudeCode(RealHost):
    name, command = "claude-code", "claude"
    settings = "~/.claude/settings.json"
    off_switch = (".claude/settings.local.json", '{"disableAllHooks": true}')
    files = {}
    env = {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }

    def arguments(self):
        output = ["--output-format", "stream-json", "--verbose"]
        return ["-p", "Go.", "--dangerously-skip-permissions", *output, *["-c"] * self.resuming]

    def shell(self, command):
        return ["Bash", {"command": command}]

    def write(self, name, text="new"):
        return ["Write", {"file_path": str(self.box.path(name)), "content": text + "\n"}]

    def mcp(self, tool, **arguments):
        return [f"mcp__handrail__{tool}", arguments]


class Codex(RealHost):
    name, command = "codex", "codex"
    settings = "~/.codex/hooks.json"
    off_switch = (".codex/config.toml", "features.hooks = false")
    files = {"~/.codex/config.toml": CODEX_CONFIG}
    env = {"SCRIPTED_KEY": "dummy"}
    trusted = False

    def arguments(self):
        flags = [
            "--dangerously-bypass-approvals-and-sandbox",
            *["--dangerously-bypass-hook-trust"] * (not self.trusted),
        ]
        return ["exec", "-m", "gpt-5.5", *flags, *["resume", "--last"] * self.resuming, "Go."]

    def shell(self, command):
        return ["exec_command", {"cmd": command, "yield_time_ms": 30000}]

    def write(self, name, text="new"):
        return ["apply_patch", f"*** Begin Patch\n*** Add File: {self.box.path(name)}\n+{text}\n*** End Patch\n"]

    def mcp(self, tool, **arguments):
        return [f"mcp__handrail.{tool}", arguments]

    def trust_hooks(self):
        """Record what Codex records when the person says yes."""
        ask = "from handrail.hosts.codex.app_server import *; print(json.dumps(listed_hooks('codex', os.environ)))"
        hooks = json.loads(self.run(sys.executable, "-c", ask).stdout)
        with self.box.path("~/.codex/config.toml").open("a") as config:
            for hook in hooks:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
        self.trusted = True


class Gemini(RealHost):
    name, command = "gemini", "gemini"
    settings = "~/.gemini/settings.json"
    off_switch = (".gemini/settings.json", '{"hooksConfig": {"enabled": false}}')
    files = {settings: GEMINI_SETTINGS}
    env = {
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }

    def arguments(self):
        return ["-m", "gemini-2.5-pro", "--yolo", *["-r", "latest"] * self.resuming, "-p", "Go."]

    def shell(self, command):
        return ["run_shell_command", {"command": command}]

    def write(self, name, text="new"):
        return ["write_file", {"file_path": str(self.box.path(name)), "content": text + "\n"}]

    def mcp(self, tool, **arguments):
        return [f"mcp_handrail_{tool}", arguments]


def _link_folders(program):
    """Yield the folders that a chain of links passes through, as from a virtual environment to its Python."""
    while os.path.islink(program):
        program = os.path.normpath(os.path.join(os.path.dirname(program), os.readlink(program)))
        yield os.path.dirname(program)
