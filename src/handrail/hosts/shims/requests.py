"""What a shim asks for that is no hook event: a model's tool, the person's command, or their answer to a question.

Each has a process of its own, since it may take longer than a hook is given and must never be done twice.
"""

from __future__ import annotations

import json
import os
import sys
from typing import Any, Literal

import msgspec

from handrail.actions.session import Session
from handrail.guard import Guard
from handrail.guard.callers import calling_call
from handrail.hosts import own_command, slash
from handrail.hosts.registry import SPECS
from handrail.model import Agent
from handrail.serve import tools
from handrail.store import approvals
from handrail.wording import escaped


class Request(msgspec.Struct, frozen=True):
    """Each method reads the fields that it needs."""

    method: Literal["tool", "command", "grant", "dismiss"]
    host: str
    state: str
    session_id: str
    agent_id: str
    pid: int
    cwd: str
    tool: str = ""
    input: Any = None
    line: str = ""
    request: str = ""


def main() -> None:
    request = msgspec.json.decode(sys.stdin.buffer.read(), type=Request)
    with Guard(SPECS, state=os.environ.get("HANDRAIL_STATE") or request.state) as guard:
        try:
            answer = _answer(guard, request)
        except Exception as error:
            answer = {"error": escaped(guard.cause(error))}
    json.dump(answer, sys.stdout)


def _answer(guard: Guard, request: Request) -> dict[str, Any]:
    agent = Agent(request.host, request.session_id, request.agent_id, request.pid)
    as_model = Session(guard, request.cwd, tool=request.tool, conversation=agent, from_model=True)
    if request.method == "tool":
        return tools.run_tool(as_model, request.input)
    if request.method == "dismiss":
        approvals.dismiss(guard.store, request.request)
        return {}
    if _was_started_by_an_agent(guard, agent):
        if request.method == "command":
            return {"text": slash.answer(as_model, own_command.PROGRAM, request.line)}
        return {"error": f"An agent started this program, so only `handrail allow {request.request}` can approve that."}
    if request.method == "command":
        session = Session(guard, request.cwd, conversation=agent)
        return {"text": own_command.run(session, request.line, by=f"{agent.host}-command")}
    guard.grant(request.request, by=f"{agent.host}-prompt")
    return {}


def _was_started_by_an_agent(guard: Guard, agent: Agent) -> bool:
    """An agent's shell can start the host, and give it a command or an answer as a person would."""
    call = calling_call(guard.store)
    return bool(agent.subagent or (call and call.host_pid != agent.pid))
