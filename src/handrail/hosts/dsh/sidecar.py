"""The process that DSH's bundle starts and asks. A line is an id, a space and JSON, each way."""

from __future__ import annotations

import json
import os
import signal
import sqlite3
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

import msgspec

from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.hosts.dsh import slash
from handrail.hosts.dsh.calls import Tool, translate
from handrail.hosts.dsh.config import snapshots
from handrail.hosts.dsh.rows import Row, Rows
from handrail.model import Agent, Call
from handrail.serve import tools
from handrail.serve.pool import Server
from handrail.settings import locate
from handrail.store.database import unusable
from handrail.wording import escaped

PROTOCOL = 1  # as in bundle/sidecar.js


class Dsh(msgspec.Struct, frozen=True):
    pid: int
    env: dict[str, str]
    rows: dict[str, Row] = {}
    overlays: list[dict[str, Any]] = []  # the entries of --patch files


class Caller(msgspec.Struct, frozen=True):
    """An agent's session, or empty names for a call that no agent makes."""

    session: str = ""
    root: str = ""  # the session that the person began
    origin: str = ""  # where that began
    cwd: str = ""


class Request(msgspec.Struct, frozen=True):
    """Each method reads the fields that it needs."""

    method: str
    dsh: Dsh
    caller: Caller = Caller()
    call: str = ""
    tool: Tool = Tool("")
    granted: str | None = None  # a request that the person has just agreed to, in DSH's prompt
    sandbox: str | None = None
    ok: bool = False
    path: str = ""
    prompt: str = ""
    human: bool = False
    line: str = ""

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
        sidecar.server.serve(sys.stdin.buffer, sidecar.answer)


class Sidecar:
    def __init__(self, state: str, replies: BinaryIO) -> None:
        self.server = Server(state)
        self._rows, self._replies, self._writing = Rows(), replies, threading.Lock()

    def answer(self, line: bytes) -> None:
        number, _, text = line.partition(b" ")
        try:
            reply = json.dumps({"result": self._result(json.loads(text))})
        except Exception as error:
            reply = json.dumps({"error": escaped(self._cause(error))})
        with self._writing:
            self._replies.write(b"%s %s\n" % (number, reply.encode()))
            self._replies.flush()

    def _result(self, fields: dict[str, Any]) -> object:
        if fields.get("protocol") != PROTOCOL:
            raise HandrailError("the bundle is from another version of Handrail; run `handrail install dsh`")
        request = msgspec.convert(fields, Request)
        if request.method == "tools":  # asked for while the rows are still loading
            return [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in tools.TOOLS]
        dsh = request.dsh
        layers = self._rows.layers(dsh.rows, dsh.env, dsh.overlays)
        with self.server.guard(dsh.env | {"DSH_SESSION_ID": request.caller.session}, layers) as guard:
            if request.granted:
                guard.grant(request.granted, by="dsh-prompt")
            return METHODS[request.method](guard, request)

    def _cause(self, error: Exception) -> str:
        if isinstance(error, sqlite3.Error):
            error = unusable(self.server.state, error)
        return str(error) if isinstance(error, HandrailError) else f"Handrail failed with {error!r}"


def _started(guard: Guard, _: Request) -> None:
    snapshots.mark_good(guard.store, guard.locations.dsh_home, guard.settings)


def _begin_turn(guard: Guard, request: Request) -> str | None:
    return guard.begin_turn(request.agent, request.caller.origin, request.prompt, human=request.human)


def _before_call(guard: Guard, request: Request) -> dict[str, object]:
    action, cwd = translate(request.tool, request.caller.cwd)
    # The start of the turn may have been missed. If the guard is broken, the verdict says so.
    with suppress(Exception):
        guard.workspace(request.agent, request.caller.origin)
    verdict = guard.before_call(Call(request.agent, request.call, request.tool.name, cwd, action))
    asked = {"request": verdict.request, "question": verdict.question} if verdict.decision == "ask" else {}
    return {"allowed": verdict.allowed, "message": verdict.message, **asked}


def _run_tool(guard: Guard, request: Request) -> dict[str, object]:
    context = tools.Caller(guard, request.caller.cwd, request.agent, request.sandbox)
    result = dict(tools.run_tool(request.tool.name, request.tool.arguments, context))
    return {"request": result.pop("request", None), "question": result.pop("question", None), "result": result}


METHODS: dict[str, Callable[[Guard, Request], object]] = {
    "started": _started,
    "guidance": lambda guard, _: tools.guidance(guard.settings),
    "begin_conversation": lambda guard, request: guard.begin_conversation(request.agent, request.caller.origin),
    "begin_turn": _begin_turn,
    "before_call": _before_call,
    "check_write": lambda guard, request: guard.check_write(request.agent, request.call, request.path),
    "after_call": lambda guard, request: guard.after_call(request.agent, request.call, ok=request.ok),
    "end_turn": lambda guard, request: guard.end_turn(request.agent),
    "run_tool": _run_tool,
    "command": lambda guard, request: slash.run(guard, request.agent, request.caller.origin, request.line),
}
