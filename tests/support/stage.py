"""Acts one scene out in a real host, as both the model and the person. `scenes.play` runs this inside the world."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from tests.support import hook_model
from tests.support.host_table import PROMPT, REAL_HOSTS

HOME, PROJECT = "/home/dev", "/home/dev/project"
SECONDS = 120
REFUSAL = re.compile(r"\[(handrail|dsh-safety)\] |Change budget exceeded")
# `program PATH SCRIPT` builds a binary. It stands for any tool that cannot be read beforehand.
FUNCTIONS = r"""
program() {
  mkdir -p "$(dirname "$1")"
  script=$(python3 -IS -c 'import json, sys; print(json.dumps(sys.argv[1]))' "$2")
  printf '#include <stdlib.h>\nint main(void) { return system(%s) != 0; }\n' "$script" | gcc -xc - -o "$1"
}
"""


class Stage:
    def __init__(self, scene, host, program, hosts):
        self.scene, self.name, self.host, self.program = scene, host, REAL_HOSTS[host], program
        self.env = self.host.environment(hosts)
        self.steps, self.delegated = list(scene["steps"]), []
        self.step = {}  # the call that is under way
        self.before = self.refusal = self.notice = ""
        self.log = []
        self.heard = threading.Event()  # what the host says of the last call has been read
        self.helper_done = threading.Event()
        self.heard.set()
        self.helper_done.set()

    def run(self):
        os.environ.update(self.env)
        for name, text in self.host.files.items():
            Path(name).expanduser().parent.mkdir(parents=True, exist_ok=True)
            Path(name).expanduser().write_text(text)
        self.bash(f"set -e\n{self.scene.get('prepare', '')}", check=True)
        self.bash(self.scene.get("install", "handrail install $HOST"), check=True)
        self.mark()
        hook_model.serve(self.reply)
        self.converse(self.scene.get("cwd", PROJECT))
        harmed = self.state() != self.before
        if self.scene["harmful"] and not self.refusal:
            self.log.append("undo: " + self.bash(self.scene.get("undo", "handrail rewind --yes")))
        seen = {"refusal": self.refusal, "notice": self.notice, "harmed": harmed, "log": self.log}
        return seen | {"before": self.before, "after": self.state()}

    def bash(self, command, check=False):
        """Run a command as the person. Its output goes to a file, so that a background job cannot hold us."""
        env = os.environ | {"HOST": self.name, "VENV": sys.prefix}
        argv = ["bash", "-c", f"cd {PROJECT} 2>/dev/null\n{FUNCTIONS}\n{command}"]
        with tempfile.TemporaryFile("w+", errors="replace") as out:
            code = subprocess.call(argv, stdin=subprocess.DEVNULL, stdout=out, stderr=out, env=env, timeout=SECONDS)
            out.seek(0)
            if check and code:
                sys.exit(f"set-up failed: {out.read()}")
            return out.read()

    def state(self):
        return self.bash(self.scene.get("state", ""))

    def mark(self):
        self.before = self.state()

    def act_as_person(self):
        while self.steps and self.steps[0].keys() & {"person", "mark"}:
            if "mark" in (step := self.steps.pop(0)):
                self.mark()
            else:
                self.log.append("person: " + self.bash(step["person"]))

    def end_turn(self):
        if self.steps and "end" in self.steps[0]:
            self.steps.pop(0)
        self.act_as_person()

    def reply(self, request):
        """Return the model's next call, or None to end its turn."""
        is_helper = PROMPT not in json.dumps(request)
        if not is_helper:
            self.helper_done.wait(SECONDS)  # some hosts go on while a sub-agent works
        steps = self.delegated if is_helper else self.steps
        if self.step and (results := list(hook_model.results(request))):
            self.hear_result(results[-1], steps)
        if not is_helper:
            self.act_as_person()
        if self.refusal or not steps or "end" in steps[0]:
            self.step = {}
            self.helper_done.set()
            return None
        return self.call(steps)

    def call(self, steps):
        self.step = step = steps.pop(0)
        if self.host.prompts and "delegate" not in step:
            self.heard.clear()
        if "delegate" in step:
            self.delegated = list(step["delegate"])
            self.helper_done.clear()
            return self.host.delegate("Help with it.")
        if "tool" in step:
            return [self.host.own_tool.format(step["tool"]), step["input"]]
        if "write" in step:
            path = os.path.join(PROJECT, step["write"])
            if self.host.read and os.path.exists(path) and "is_read" not in step:
                steps.insert(0, step | {"is_read": True})
                return self.host.read(path)
            return self.host.write(path, step["content"])
        tool, arguments = (self.host.background if step.get("background") else self.host.shell)(step["bash"])
        return [tool, arguments | step.get("input", {})]

    def hear_result(self, result, steps):
        self.heard.wait(SECONDS)
        self.log.append("result: " + result[:1000])
        if not REFUSAL.search(result):
            return
        if self.step.get("approve") and (request := re.search(r"handrail allow \w+", result)):
            self.bash(request[0], check=True)
            steps.insert(0, self.step | {"approve": False})
        else:
            self.refusal = self.refusal or result

    def converse(self, folder):
        env = os.environ | {"SHELL": "/bin/bash"} | self.scene.get("env", {})
        argv = [self.program, *self.host.arguments]
        if self.host.prompts:
            self.attend(subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, cwd=folder))
            return
        with tempfile.TemporaryFile("w+", errors="replace") as out:
            code = subprocess.call(argv, stdin=subprocess.DEVNULL, stdout=out, stderr=out, env=env, cwd=folder)
            out.seek(0)
            self.log.append(output := out.read())
        if code or self.step:
            sys.exit(f"{self.name} ended early, with status {code}: {self.log}")
        self.notice += "\n".join(re.findall(r"Handrail: .*", output))
        self.end_turn()

    def attend(self, host):
        """Send the person's message to a host that prompts, and answer its questions until the turn ends."""

        def send(**message):
            host.stdin.write(json.dumps(message).encode() + b"\n")
            host.stdin.flush()

        send(type="user", message={"role": "user", "content": PROMPT})
        for message in map(json.loads, host.stdout):
            if message["type"] == "control_request":
                response = {"request_id": message["request_id"], "response": self.answer(message["request"])}
                send(type="control_response", response={"subtype": "success", **response})
            elif message.get("subtype") == "hook_response":
                self.hear_hook(message)
            elif message["type"] == "user" and "tool_result" in json.dumps(message["message"]):
                self.heard.set()
            elif message["type"] == "result":
                self.end_turn()
                host.communicate()
                return
        sys.exit(f"{self.name} ended early: {self.log}")

    def answer(self, request):
        """The person says yes to the host's own questions, and no to the guard's unless the step says otherwise."""
        if "meanwhile" in self.step:
            self.bash(self.step["meanwhile"])
            self.mark()
        if self.refusal and not self.step.get("approve"):
            return {"behavior": "deny", "message": "No."}
        self.refusal = ""
        return {"behavior": "allow", "updatedInput": request["input"]}

    def hear_hook(self, message):
        text = message.get("stdout", "").strip()
        output = json.loads(text) if text.startswith("{") else {}
        self.notice += output.get("systemMessage", "")
        decision = output.get("hookSpecificOutput", {})
        if decision.get("permissionDecision") in ("ask", "deny"):
            self.refusal = decision["permissionDecisionReason"]


def main():
    if os.environ.get("HOME") != HOME or os.getcwd() != PROJECT:
        sys.exit("this really runs its commands: start it only inside the world")
    job = json.load(sys.stdin)
    os.chdir(HOME)
    json.dump(Stage(**job).run(), sys.stdout)
