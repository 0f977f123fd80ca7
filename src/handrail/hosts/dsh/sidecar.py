"""The process that DSH's bundle starts and asks. A line is an id, a space and JSON, each way."""

from __future__ import annotations

import json
import os
import signal
import sqlite3
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import msgspec

from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.history.workspace import find_workspace
from handrail.hosts import repair
from handrail.hosts.dsh import slash
from handrail.hosts.dsh import tools as own_tools
from handrail.hosts.dsh.calls import DshTool, translate
from handrail.hosts.dsh.config import snapshots
from handrail.hosts.dsh.config.files import composition_files
from handrail.hosts.dsh.live_rows import Row, Rows
from handrail.hosts.dsh.spec import SPEC
from handrail.hosts.registry import SPECS
from handrail.log import tolerating, unexpected
from handrail.model import Agent, Call, OwnTool, Rule, Verdict
from handrail.paths import within
from handrail.render.guidance import guidance
from handrail.render.notice import notice_text
from handrail.serve import tools
from handrail.serve.pool import Server, meets_newer_store, release
from handrail.serve.watchdog import watchdog
from handrail.settings import locate
from handrail.store import approvals
from handrail.store.database import unusable
from handrail.wording import escaped

PROTOCOL = 1  # as in bundle/sidecar.js
TOOLS = tools.TOOLS | own_tools.TOOLS


class Dsh(msgspec.Struct, frozen=True):
    pid: int
    env: dict[str, str]
    rows: dict[str, Row] = {}
    overlays: list[dict[str, Any]] = []  # the entries of --patch files


class DshCaller(msgspec.Struct, frozen=True):
    """An agent's session, or empty names for a call that no agent makes."""

    session: str = ""
    root: str = ""  # the session that the person began
    origin: str = ""  # where that began
    cwd: str = ""


class SidecarRequest(msgspec.Struct, frozen=True):
    """Each method reads the fields that it needs."""

    method: str
    dsh: Dsh
    caller: DshCaller = DshCaller()
    call: str = ""
    tool: DshTool = DshTool("")
    granted: str | None = None  # a request that the person has just agreed to, in DSH's prompt
    declined: str = ""  # or one that they have turned down
    sandbox: str | None = None
    ok: bool = False
    path: str = ""
    prompt: str = ""
    human: bool = False
    line: str = ""
    again: bool = False  # an earlier process got stuck while it had this request

    @property
    def agent(self) -> Agent:
        session, root = self.caller.session, self.caller.root
        return Agent("dsh", root, "" if session == root else session, self.dsh.pid)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for DSH, which closes our input when it is done
    # Whatever else prints, a program that we start included, must not write into the replies.
    with open(os.dup(1), "wb") as replies:
        os.dup2(2, 1)
        sidecar = Sidecar(locate().state, replies)
        with sidecar.server:
            sidecar.server.serve(sys.stdin.buffer, sidecar.answer)


class Sidecar:
    def __init__(self, state: str, replies: BinaryIO) -> None:
        self.server = Server(SPECS, state)
        self._rows, self._replies, self._writing = Rows(), replies, threading.Lock()
        self._is_outdated = False  # the bundle then starts another for the next request

    def answer(self, line: bytes) -> None:
        number, _, text = line.partition(b" ")
        try:
            with watchdog():
                result = self._result(json.loads(text))
            reply = json.dumps({"result": result, "outdated": self._is_outdated})
        except Exception as error:
            reply = json.dumps({"error": escaped(self._cause(error)), "outdated": self._is_outdated})
        with self._writing:
            self._replies.write(b"%s %s\n" % (number, reply.encode()))
            self._replies.flush()

    def _result(self, fields: dict[str, Any]) -> object:
        if fields.get("protocol") != PROTOCOL:
            raise HandrailError("the bundle is from another version of Handrail; run `handrail install dsh`")
        request = msgspec.convert(fields, SidecarRequest)
        if request.method == "tools":  # asked for while the rows are still loading
            return list(map(tools.declared, TOOLS.values()))
        dsh = request.dsh
        layers = self._rows.layers(dsh.rows, dsh.env, dsh.overlays)
        with self.server.guard(dsh.env | {"DSH_SESSION_ID": request.caller.session}, layers) as guard:
            if request.method != "guidance":  # which only reads the settings, also for `doctor`
                self._is_outdated = meets_newer_store(guard)
            if request.again and request.method == "before_call":
                release(guard, request.agent, request.call)
            if request.granted:
                guard.grant(request.granted, by="dsh-prompt")
            return METHODS[request.method](guard, request)

    def _cause(self, error: Exception) -> str:
        if isinstance(error, sqlite3.Error):
            error = unusable(self.server.state, error)
        return str(error) if isinstance(error, HandrailError) else unexpected(error)


def _started(guard: Guard, _: SidecarRequest) -> None:
    snapshots.mark_good(guard.store, guard.locations.home_of(SPEC), guard.settings_for(SPEC.name))


def _guidance(guard: Guard, request: SidecarRequest) -> str:
    workspace = find_workspace(request.caller.origin, guard.locations.home) if request.caller.origin else None
    return f"{guidance(guard.settings_for(SPEC.name, workspace))}\n{own_tools.ADVICE}"


def _begin_conversation(guard: Guard, request: SidecarRequest) -> None:
    guard.begin_conversation(request.agent, request.caller.origin)


def _begin_turn(guard: Guard, request: SidecarRequest) -> str | None:
    if request.human:
        repair.at_message(guard, request.agent)
    return guard.begin_turn(request.agent, request.caller.origin, request.prompt, human=request.human)


def _before_call(guard: Guard, request: SidecarRequest) -> dict[str, object]:
    action, cwd = translate(request.tool, request.caller.cwd)
    # The start of the turn may have been missed. If the guard is broken, the verdict says so.
    with tolerating(Exception, doing="joining the conversation"):
        guard.current(request.agent, request.caller.origin)
    name = request.tool.name
    call = Call(request.agent, request.call, name, cwd, OwnTool() if name in TOOLS else action)
    if (verdict := guard.before_call(call)).allowed:
        repair.before_call(guard, call, verdict, request.caller.origin)
    if verdict.allowed and verdict.violations:
        _snapshot_if_touched(guard, verdict)
    asked = {"request": verdict.request, "question": verdict.question} if verdict.decision == "ask" else {}
    return {"allowed": verdict.allowed, "message": verdict.message, **asked}


def _snapshot_if_touched(guard: Guard, verdict: Verdict) -> None:
    """An approved change to DSH's configuration may keep it from starting, so there must be something to recover to."""
    home = guard.locations.home_of(SPEC)
    approved = [found.permission.target for found in verdict.violations if found.rule is Rule.PROTECTED]
    files = [form for file in composition_files(home) for form in (file, os.path.realpath(file))]
    if any(within(file, path) for file in files for path in approved):
        snapshots.take(guard.store, home, guard.settings_for(SPEC.name), "before-approved-change")


def _after_call(guard: Guard, request: SidecarRequest) -> None:
    repair.after_call(guard, request.agent, request.call)
    guard.after_call(request.agent, request.call, ok=request.ok)


def _end_turn(guard: Guard, request: SidecarRequest) -> str | None:
    repair.at_turn_end(guard, agent := request.agent)
    notices = (notice_text(guard.finish_turn(agent)), "" if agent.subagent else repair.take_notice(guard, agent))
    return "\n".join(filter(None, notices)) or None


def _run_tool(guard: Guard, request: SidecarRequest) -> dict[str, object]:
    session = Session(guard, request.caller.cwd, tool=request.tool.name, conversation=request.agent, from_model=True)
    in_sandbox = partial(own_tools.keep_to_sandbox, session, request.sandbox)
    result = tools.run_tool(session, request.tool.arguments, TOOLS, in_sandbox)
    return {"request": result.pop("request", None), "question": result.pop("question", None), "result": result}


METHODS: dict[str, Callable[[Guard, SidecarRequest], object]] = {
    "started": _started,
    "guidance": _guidance,
    "begin_conversation": _begin_conversation,
    "begin_turn": _begin_turn,
    "before_call": _before_call,
    "check_write": lambda guard, request: guard.check_write(request.agent, request.call, request.path),
    "after_call": _after_call,
    "end_turn": _end_turn,
    "dismiss": lambda guard, request: approvals.dismiss(guard.store, request.declined),
    "run_tool": _run_tool,
    "command": lambda guard, request: slash.run(
        Session(guard, request.caller.origin, conversation=request.agent), request.line
    ),
}
