"""Answering one hook event: the host's payload in, the text for its stdout out."""

from __future__ import annotations

import json
import os
from dataclasses import replace
from typing import assert_never

from handrail.errors import ParseError
from handrail.guard import Guard
from handrail.hosts.events import PROBE, Adapter, After, Before, End, Event, Payload, Prompt, Start, text
from handrail.hosts.registry import HOSTS, SPECS
from handrail.log import tolerating
from handrail.model import Agent, Call, Opaque, OwnTool, Run, Verdict
from handrail.policy import refusals
from handrail.render.guidance import guidance
from handrail.render.notice import notice_text
from handrail.serve import daemon
from handrail.wording import escaped

# What may stand between a host and its hook.
_WRAPPERS = frozenset(
    {"ash", "bash", "cmd", "dash", "env", "fish", "ksh", "powershell", "pwsh", "sh", "timeout", "zsh"}
)
_CLIENT = os.path.join("hosts", "client.py")


def main() -> None:
    """Decide the call that the hook's client has passed on, and perhaps stay as the daemon."""
    daemon.main(SPECS, answer)


def answer(host: str, payload: bytes, guard: Guard, pid: int, pre: bool = True) -> str:
    """Return ASCII JSON, or nothing to abstain: an "allow" would skip the host's own prompt.

    `pid` is the hook's parent process. `pre` says whether a call waits for this answer, should the payload not tell.
    """
    adapter = HOSTS[host].adapter
    try:
        fields = _parse(payload)
        if fields["hook_event_name"] == PROBE:
            return json.dumps({"state": guard.locations.state})
        event = adapter.event(fields)
        pre = isinstance(event, Before)
        reply = _reply(host, adapter, fields, event, guard, pid) if event else None
    except Exception as error:
        cause = escaped(guard.cause(error))
        if pre:
            reply = adapter.refusal(refusals.failure(cause))
        else:  # anything stronger would block the person's message, or force another turn
            reply = {"systemMessage": f"Handrail is not working: {cause}\nRun `handrail doctor`."}
    return json.dumps(reply) if reply else ""


def host_process(pid: int) -> int | None:
    """Climb from the hook's parent to the host, past shells and Windows' launcher of a virtual environment."""
    import psutil

    try:
        process = psutil.Process(pid)
        while _is_wrapper(process.cmdline()) and (parent := process.ppid()) > 1:
            process = psutil.Process(parent)
    except psutil.Error:
        return None
    return process.pid


def _is_wrapper(argv: list[str]) -> bool:
    program = os.path.basename(argv[0]).lower().removesuffix(".exe") if argv else ""
    return program in _WRAPPERS or any(word.endswith(_CLIENT) for word in argv)


def _parse(payload: bytes) -> Payload:
    try:
        fields = json.loads(payload.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise ParseError(f"the hook's input is cut short or is not JSON ({error})") from error
    if not isinstance(fields, dict) or not text(fields, "hook_event_name"):
        raise ParseError("the hook's input names no event")
    return fields


def _reply(host: str, adapter: Adapter, fields: Payload, event: Event, guard: Guard, pid: int) -> Payload | None:
    agent = Agent(host, text(fields, "session_id"), text(fields, "agent_id"))
    env = guard.locations.env
    cwd = text(fields, "cwd") or env["PWD"]
    project = adapter.project(env) or cwd
    match event:
        case Start():
            workspace = guard.begin_conversation(agent, project).workspace
            return _for_the_model(fields, guidance(guard.settings_for(host, workspace)))
        case Prompt():
            return _for_the_model(fields, guard.begin_turn(agent, project, event.text))
        case Before():
            if isinstance(event.action, Run | Opaque | OwnTool):
                agent = replace(agent, pid=host_process(pid))
            folder = os.path.normpath(os.path.join(cwd, event.folder))
            call = Call(agent, event.id, event.tool, folder, event.action, event.asks)
            if (verdict := _judge(event, call, project, guard)).allowed:
                return None
            return adapter.refusal(verdict if event.asks else replace(verdict, decision="deny"))
        case After():
            for call_id in event.ids:
                guard.after_call(agent, call_id, ok=event.ok, reported=event.reported)
            return None
        case End():
            notice = notice_text(guard.finish_turn(agent))
            return {"systemMessage": notice} if notice else None
        case _:
            assert_never(event)


def _judge(event: Before, call: Call, project: str, guard: Guard) -> Verdict:
    if not call.tool:
        raise ParseError("the hook's input names no tool")
    if event.repeats and guard.is_open(call.agent, event.repeats):
        return Verdict()
    if call.cwd != project:
        # Fix the workspace, in case the session's start went unseen. If the guard is broken, the verdict says so.
        with tolerating(Exception, doing="joining the conversation"):
            guard.current(call.agent, project)
    return guard.before_call(call)


def _for_the_model(fields: Payload, context: str | None) -> Payload | None:
    if not context:
        return None
    return {"hookSpecificOutput": {"hookEventName": fields["hook_event_name"], "additionalContext": context}}
