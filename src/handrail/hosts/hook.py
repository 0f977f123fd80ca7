"""Answering one hook event: the host's payload in, the text for its stdout out."""

from __future__ import annotations

import json
import os
from dataclasses import replace
from typing import assert_never

from handrail.actions.session import Session
from handrail.errors import ParseError
from handrail.guard import Guard
from handrail.hosts import repair, schedules
from handrail.hosts.events import (
    PROBE,
    Adapter,
    After,
    Before,
    End,
    Event,
    Payload,
    Prompt,
    Prompted,
    SettingsChanged,
    Start,
    text,
)
from handrail.hosts.installing import stubs
from handrail.hosts.launch import existing_folders, host_process
from handrail.hosts.registry import HOSTS, SPECS
from handrail.log import tolerating
from handrail.model import Agent, Call, Read, Run, Verdict
from handrail.policy import refusals
from handrail.render.guidance import guidance
from handrail.render.notice import notice_text
from handrail.serve import daemon
from handrail.settings import Locations
from handrail.wording import escaped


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
        if pre and not event:
            raise ParseError(f"the hook's input names the event {fields['hook_event_name']!r}, which is not known")
        pre = isinstance(event, Before)
        reply = _reply(host, adapter, fields, event, guard, pid) if event else None
    except Exception as error:
        cause = escaped(guard.cause(error))
        if pre:
            reply = adapter.refusal(refusals.failure(cause))
        else:  # anything stronger would block the person's message, or force another turn
            reply = {"systemMessage": f"Handrail is not working: {cause}\nRun `handrail doctor`."}
    return json.dumps(reply) if reply else ""


def _parse(payload: bytes) -> Payload:
    try:
        fields = json.loads(payload.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise ParseError(f"the hook's input is cut short or is not JSON ({error})") from error
    if not isinstance(fields, dict) or not text(fields, "hook_event_name"):
        raise ParseError("the hook's input names no event")
    return fields


def _reply(host: str, adapter: Adapter, fields: Payload, event: Event, guard: Guard, pid: int) -> Payload | None:
    process, env = host_process(pid), guard.locations.env
    agent = Agent(host, text(fields, "session_id"), text(fields, "agent_id"), process.pid)
    cwd = text(fields, "cwd") or env["PWD"]
    project = adapter.project(env) or cwd
    match event:
        case Start():
            workspace = guard.begin_conversation(agent, project).workspace
            return _for_the_model(fields, guidance(guard.settings_for(host, workspace)))
        case Prompt() if command := stubs.typed(event.text):
            return adapter.reply(_slash(guard, agent, cwd, *command))
        case Prompt():
            if schedules.holds(guard, agent, project, event.text):
                return None
            repair.at_message(guard, agent)
            note = _for_the_model(fields, guard.begin_turn(agent, project, event.text))
            return {**(note or {}), **(_for_the_person(repair.take_notice(guard, agent)) or {})}
        case Before():
            call = _call(adapter, event, agent, cwd, guard.locations)
            if not isinstance(call.action, Read):
                names = adapter.added_folders(process.argv, project, guard.locations)
                call = replace(call, added_folders=existing_folders(names, project, guard.locations))
            verdict = _judge(event, call, project, guard)
            return None if verdict.allowed else adapter.refusal(verdict)
        case Prompted():
            guard.prompted(agent)
            return None
        case After():
            for call_id in event.ids:
                repair.after_call(guard, agent, call_id)  # first, so that the repair is a part of the call
                guard.after_call(agent, call_id, ok=event.ok, reported=event.reported, seconds=event.seconds)
            return _for_the_person(repair.take_notice(guard, agent))
        case SettingsChanged():
            return event.veto if repair.is_being_damaged(guard, agent, event.finished) else None
        case End():
            if event.scheduled is not None:
                schedules.replace(guard, agent, project, event.scheduled)
            repair.at_turn_end(guard, agent)
            return _for_the_person(notice_text(guard.finish_turn(agent)), repair.take_notice(guard, agent))
        case _:
            assert_never(event)


def _slash(guard: Guard, agent: Agent, cwd: str, program: str, line: str) -> str:
    """A model may have sent the prompt, and can read the host's transcript. So it shows only what a model may see."""
    from handrail.hosts import slash

    try:
        return slash.answer(Session(guard, cwd, conversation=agent, from_model=True), program, line)
    except Exception as error:  # any other answer would pass the command on to the model
        return escaped(f"handrail: {guard.cause(error)}")


def _call(adapter: Adapter, event: Before, agent: Agent, cwd: str, locations: Locations) -> Call:
    action = event.action
    if isinstance(action, Run) and action.language == "bash":
        action = replace(action, zsh=adapter.uses_zsh(locations.env))
    return Call(agent, event.id, event.tool, os.path.normpath(os.path.join(cwd, event.folder)), action, event.asks)


def _judge(event: Before, call: Call, project: str, guard: Guard) -> Verdict:
    if not call.tool:
        raise ParseError("the hook's input names no tool")
    if event.repeats and guard.is_open(call.agent, event.repeats):
        return Verdict()
    if call.cwd != project:
        # Fix the workspace, in case the session's start went unseen. If the guard is broken, the verdict says so.
        with tolerating(Exception, doing="joining the conversation"):
            guard.current(call.agent, project)
    if event.schedules:
        schedules.add(guard, call.agent, project, event.schedules)
    verdict = guard.before_call(call)
    if verdict.allowed and event.asks and event.arguments is not None:
        from handrail.serve.tools import ask_first

        session = Session(guard, call.cwd, tool=call.tool, conversation=call.agent, from_model=True)
        return ask_first(session, call, event.arguments)
    if verdict.decision == "ask" and not event.asks:
        return replace(verdict, decision="deny")
    if verdict.decision != "deny":
        repair.before_call(guard, call, verdict, project)
    return verdict


def _for_the_person(*notices: str | None) -> Payload | None:
    return {"systemMessage": "\n".join(filter(None, notices))} if any(notices) else None


def _for_the_model(fields: Payload, context: str | None) -> Payload | None:
    if not context:
        return None
    return {"hookSpecificOutput": {"hookEventName": fields["hook_event_name"], "additionalContext": context}}
