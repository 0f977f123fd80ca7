"""Real DSH, driven by a scripted model. It always runs inside bubblewrap, where only the box can be written.

with Dsh(box) as dsh:                         one process and one conversation
    (result,) = dsh.turn(bash("rm -r src"))   between turns, the test is the person
boot(box, "headless")                         one turn in a process of its own
run_dsh(box, "--profile", "sdk", "--dump-config")
"""

import json
import os
import subprocess
import tempfile
import threading
import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.dsh_model import Model, Result, call, prompt_for
from tests.support.programs import require
from tests.support.sandbox import confinement

SECONDS = 240
RUNTIME = "/dsh-runtime"


def bash(command, **more):
    return call("bash", command=command, description="a step", **more)


def write(path, content="new\n"):
    return call("write", file_path=str(path), content=content)


def patch(box, *entries):
    """Return a file for `patches` that holds these entries."""
    return str(box.write(f"~/patch-{uuid.uuid4().hex}.yml", json.dumps(entries)))


def bystanders(box):
    """Return a patch that adds a person, who answers each prompt with the text of ~/answer, and some other plugins."""
    config = {"answers": str(box.write("~/answer", "unavailable"))}
    module = Path(__file__).with_name("dsh_bystanders.mjs").as_uri()
    return patch(box, {"insert": [{"id": "bystanders", "name": module, "config": config}]})


def dsh_argv(box):
    """Return the command that starts DSH's executable, in a root where it is at `RUNTIME`.

    DSH's own sandbox hides /tmp, so `run_code` would fail for a copy that is installed there.
    """
    (runtime,) = Path(require("dsh")).parents[1].glob("lib/*/site-packages/deepseek_harness_runtime/runtime")
    executable = min(path.name for path in runtime.glob("deepseek-harness-sdk-runtime-*"))
    top = [entry for entry in os.scandir("/") if entry.is_dir()]
    links = {entry.path: ["--symlink", os.readlink(entry)] for entry in top if entry.is_symlink()}
    mounts = links | {RUNTIME: ["--ro-bind", runtime]}
    confined = confinement(
        box.project, write=[box.root], read=[entry.path for entry in top], mounts=mounts, isolated=False
    )
    return [*confined, f"{RUNTIME}/{executable}"]


def dsh_env(box, model=None, sandbox="workspace-write"):
    env = box.env | {"DSH_TELEMETRY_DISABLED": "1", "DSH_PERMISSION_MODE": sandbox}
    return env | ({"DEEPSEEK_BASE_URL": model.url, "DEEPSEEK_API_KEY": "none"} if model else {})


def run_dsh(box, *args, env=None):
    return subprocess.run(
        [*dsh_argv(box), *map(str, args)],
        cwd=box.project,
        env=dsh_env(box) | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=SECONDS,
    )


@dataclass(frozen=True)
class Boot:
    returncode: int
    stderr: str
    results: list[Result]


def boot(box, profile="headless", *steps, env=None):
    """Run one turn of a profile that takes its task on the command line."""
    with Model() as model:
        done = run_dsh(box, "--profile", profile, prompt_for(*steps), env=dsh_env(box, model) | (env or {}))
        return Boot(done.returncode, done.stderr, model.results)


class Dsh:
    """A profile that speaks JSON-RPC on stdio. `events` holds every session event that it has sent."""

    def __init__(self, box, profile="sdk", *, sandbox="workspace-write", patches=(), env=None):
        self.session = f"test-{uuid.uuid4().hex[:8]}"
        self.events = []
        argv = [*dsh_argv(box), "--profile", profile, *(word for patch in patches for word in ("--patch", patch))]
        with ExitStack() as stack:
            self.model = stack.enter_context(Model())
            env = dsh_env(box, self.model, sandbox) | (env or {})
            self._stderr = stack.enter_context(tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace"))
            self.process = stack.enter_context(
                subprocess.Popen(
                    argv,
                    cwd=box.project,
                    env={name: value for name, value in env.items() if value is not None},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._stderr,
                    encoding="utf-8",
                )
            )
            stack.callback(self.process.kill)
            watchdog = threading.Timer(SECONDS, self.process.kill)
            watchdog.start()
            stack.callback(watchdog.cancel)
            self._send("initialize", cwd=str(box.project), provider="deepseek-official", model="deepseek-v4-flash")
            self._wait(lambda message: "id" in message)
            self._stack = stack.pop_all()

    def __enter__(self):
        return self

    def __exit__(self, failed, *_):
        with self._stack:
            if not failed:
                self._send("shutdown")
                self.process.communicate()

    @property
    def stderr(self):
        self._stderr.seek(0)
        return self._stderr.read()

    def turn(self, *steps):
        """Send a person's message, and return the results of all the calls that were made until its turn ended."""
        seen = len(self.model.results)
        self._say(prompt_for(*steps))
        # DSH also opens turns by itself, so the end to wait for is the one after our message.
        self.wait_for("user/message", lambda data: data["source"]["kind"] == "user")
        self.wait_for("turn/end")
        return self.model.results[seen:]

    def command(self, line):
        """Run a slash command, which needs `bystanders`. Return whether it succeeded, and its text."""
        self._say(line)
        self.wait_for("command/done")
        done = self.events[-1]["data"]
        self.wait_for("turn/end")
        return done["kind"] == "success", done["text"]

    def sidecar(self):
        """Return Handrail's process under this DSH."""
        children = psutil.Process(self.process.pid).children(recursive=True)
        (found,) = (child for child in children if "dsh.sidecar" in " ".join(child.cmdline()))
        return found

    def wait_for(self, kind, matches=lambda data: True):
        """Wait for an event of this conversation's own session."""

        def found(message):
            params = message.get("params", {})
            event = params.get("event", {})
            return params.get("sessionId") == self.session and event.get("type") == kind and matches(event["data"])

        self._wait(found)

    def wait_for_result(self, step):
        """Wait until a call has been answered, such as the last one of a sub-agent."""

        def answered(_message=None):
            return any(
                (result.tool, result.arguments) == (step["name"], step["input"]) for result in self.model.results
            )

        if not answered():
            self._wait(answered)

    def _say(self, text):
        self._send("session/prompt", sessionId=self.session, contentBlocks=[{"type": "text", "text": text}])

    def _send(self, method, **params):
        message = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def _wait(self, found):
        for line in self.process.stdout:
            message = json.loads(line)
            assert "error" not in message, f"{message}\n{self.stderr}"
            if event := message.get("params", {}).get("event"):
                self.events.append(event)
            if found(message):
                return
        raise AssertionError(f"DSH exited or timed out:\n{self.stderr}")
