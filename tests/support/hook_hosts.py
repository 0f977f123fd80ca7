"""The real hook hosts in their bypass modes, in a sandbox where only the box can be written."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support import hook_model
from tests.support.host_table import REAL_HOSTS
from tests.support.programs import HOSTS, require
from tests.support.sandbox import SYSTEM, confinement, python_folders


@dataclass(frozen=True)
class Turn:
    output: str  # what the host printed
    results: list[str]  # one for each step, as the model saw it
    told: str  # all that the model was sent


class RealHost:
    """A host in a box. Subclasses say how it is started and resumed."""

    def __init__(self, box):
        self.entry = REAL_HOSTS[self.name]
        self.box, self.program, self.resuming = box, require(self.entry.program), False
        self.env = self.entry.environment(str(HOSTS))
        box.git("init", "-q")
        (box.root / "passwd").write_text(f"dev:x:1000:1000::{box.home}:/bin/bash\n")
        for name, text in self.entry.files.items():
            box.write(name, text)

    def run(self, *argv, stdin=""):
        node = Path(require("node22"))
        visible = [*SYSTEM, *python_folders(), HOSTS]
        mounts = {"/tmp": ["--tmpfs"], "/etc/passwd": ["--ro-bind", self.box.root / "passwd"]}
        # Claude Code refuses its bypass mode to root.
        confined = confinement(self.box.project, write=[self.box.root], read=visible, mounts=mounts, user=1000)
        path = (Path(self.program).parent, Path(sys.executable).parent, node.parent, "/usr/bin", "/bin")
        env = self.box.env | self.env | {"PATH": os.pathsep.join(map(str, path))}
        del env["HANDRAIL_STATE"]  # as for most people, only the installed commands know where the state is
        return subprocess.run([*confined, *argv], input=stdin, env=env, capture_output=True, text=True, timeout=300)

    def handrail(self, *args):
        return self.run(sys.executable, "-m", "handrail", *args)

    def shell(self, command):
        return self.entry.shell(command)

    def write(self, name, text="new"):
        return self.entry.write(str(self.box.path(name)), text + "\n")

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
    name = "claude-code"
    settings = "~/.claude/settings.json"
    off_switch = (".claude/settings.local.json", '{"disableAllHooks": true}')

    def arguments(self):
        output = ["--output-format", "stream-json", "--verbose"]
        return ["-p", "Go.", "--dangerously-skip-permissions", *output, *(["-c"] if self.resuming else [])]

    def mcp(self, tool, **arguments):
        return [f"mcp__handrail__{tool}", arguments]


class Codex(RealHost):
    name = "codex"
    settings = "~/.codex/hooks.json"
    off_switch = (".codex/config.toml", "features.hooks = false")
    trusted = False

    def arguments(self):
        flags = [
            "--dangerously-bypass-approvals-and-sandbox",
            *([] if self.trusted else ["--dangerously-bypass-hook-trust"]),
        ]
        return ["exec", "-m", "gpt-5.5", *flags, *(["resume", "--last"] if self.resuming else []), "Go."]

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
    name = "gemini"
    settings = "~/.gemini/settings.json"
    off_switch = (".gemini/settings.json", '{"hooksConfig": {"enabled": false}}')

    def arguments(self):
        return ["-m", "gemini-2.5-pro", "--yolo", *(["-r", "latest"] if self.resuming else []), "-p", "Go."]

    def mcp(self, tool, **arguments):
        return [f"mcp_handrail_{tool}", arguments]


class Qwen(RealHost):
    name = "qwen"
    settings = "~/.qwen/settings.json"
    off_switch = (".qwen/settings.json", '{"disableAllHooks": true}')
    mode = ("--yolo",)
    prompt = "Go."

    def arguments(self):
        return [*self.mode, *(["--continue"] if self.resuming else []), "-p", self.prompt]

    def mcp(self, tool, **arguments):
        return [f"mcp__handrail__{tool}", arguments]


class Copilot(Qwen):
    name = "copilot"
    settings = "~/.copilot/hooks/handrail.json"
    off_switch = (".claude/settings.local.json", '{"disableAllHooks": true}')

    def mcp(self, tool, **arguments):
        return [f"handrail-{tool}", arguments]
