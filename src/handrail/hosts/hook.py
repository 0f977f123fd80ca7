"""Answering one hook event: the host's payload in, the text for its stdout out."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import assert_never

from handrail.actions.session import Session
from handrail.errors import ParseError
from handrail.guard import Guard
from handrail.history import turns
from handrail.hosts import repair, schedules, senders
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
    Told,
    text,
)
from handrail.hosts.installing import stubs
from handrail.hosts.launch import existing_folders, host_process
from handrail.hosts.registry import HOSTS, SPECS, Host
from handrail.log import tolerating
from handrail.model import Agent, Call, Read, Run, Verdict
from handrail.policy import refusals
from handrail.render.guidance import guidance
from handrail.render.notice import notice_text
from handrail.serve import daemon
from handrail.settings import Locations
from handrail.store import host_notes
from handrail.wording import escaped


def main() -> None:
    """Decide the call that the hook's client has passed on, and perhaps stay as the daemon."""
    daemon.main(SPECS, answer)


def answer(name: str, payload: bytes, guard: Guard, pid: int, pre: bool = True) -> str:
    """Return lines of ASCII JSON, or nothing to abstain.

    `pid` is the hook's parent process. `pre` says whether a call waits for this answer, should the payload not tell.
    """
    host = hooked = HOSTS[name]
    fields: Payload = {}
    reply: Payload | Told = Told()
    try:
        fields = _parse(payload)
        if fields.get("hook_event_name") == PROBE:
            return json.dumps({"state": guard.locations.state})
        host = senders.host_of(hooked, fields)
        fields = host.adapter.completed(fields, guard.locations)
        if not text(fields, "hook_event_name"):
            raise ParseError("the hook's input names no event")
        event = host.adapter.event(fields)
        if pre and not event:
            raise ParseError(f"the hook's input names the event {fields['hook_event_name']!r}, which is not known")
        pre = isinstance(event, Before)
        if event:
            process = host_process(pid)
            agent = senders.agent_of(guard, host, fields, process.pid)
            if host is hooked or not senders.has_own_hooks(guard, agent):
                reply = _reply(host, agent, fields, event, guard, process.argv)
                senders.note(guard, agent, hooked, fields)
    except Exception as error:
        cause = escaped(guard.cause(error))
        if pre:
            reply = host.adapter.refusal(refusals.failure(cause))
        else:  # anything stronger would block the person's message, or force another turn
            reply = Told(person=f"Handrail is not working: {cause}\nRun `handrail doctor`.")
    return "\n".join(map(json.dumps, host.adapter.answer(fields, reply) if isinstance(reply, Told) else [reply]))


def _parse(payload: bytes) -> Payload:
    try:
        fields = json.loads(payload.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise ParseError(f"the hook's input is cut short or is not JSON ({error})") from error
    if not isinstance(fields, dict):
        raise ParseError("the hook's input names no event")
    return fields


def _reply(
    host: Host, agent: Agent, fields: Payload, event: Event, guard: Guard, argv: Sequence[str]
) -> Payload | Told:
    adapter, locations = host.adapter, guard.locations
    cwd = text(fields, "cwd") or locations.env["PWD"]
    project = adapter.project(locations.env) or cwd

    match event:
        case Start():
            workspace = guard.begin_conversation(agent, project).workspace
            return Told(model=guidance(guard.settings_for(host.name, workspace)) or "")
        case Prompt() if command := stubs.typed(event.text):
            return adapter.reply(_slash(guard, agent, cwd, *command))
        case Prompt():
            if schedules.holds(guard, agent, project, event):
                return Told()
            repair.at_message(guard, agent)
            return Told(guard.begin_turn(agent, project, event.text) or "", _notices(host, fields, guard, agent))
        case Before():
            call = _call(adapter, event, agent, cwd, locations)
            if not isinstance(call.action, Read):
                names = [*event.added_folders, *adapter.added_folders(argv, project, locations)]
                call = replace(call, added_folders=existing_folders(names, project, locations))
            verdict = _judge(event, call, project, guard)
            return Told() if verdict.allowed else adapter.refusal(verdict)
        case Prompted():
            guard.prompted(agent)
            return Told()
        case After():
            for call_id in event.ids:
                repair.after_call(guard, agent, call_id)  # first, so that the repair is a part of the call
                guard.after_call(agent, call_id, ok=event.ok, reported=event.reported, seconds=event.seconds)
            return Told(person=_notices(host, fields, guard, agent))
        case SettingsChanged():
            return event.veto if repair.is_being_damaged(guard, agent, event.finished) else Told()
        case End():
            if event.scheduled is not None:
                schedules.replace(guard, agent, project, event.scheduled)
            schedules.note_round(guard, agent, project, event.round)
            repair.at_turn_end(guard, agent)
            return Told(person=_notices(host, fields, guard, agent, notice_text(guard.finish_turn(agent))))
        case _:
            assert_never(event)


def _notices(host: Host, fields: Payload, guard: Guard, agent: Agent, loss: str | None = None) -> str:
    """Return all that the person has yet to be told, or keep it for an event whose answer they will see."""
    if host.adapter.shows_notice(fields):
        return "\n".join(filter(None, (loss, repair.take_notice(guard, agent))))
    if loss and (current := turns.find(guard.store, agent)):
        host_notes.add(guard.store, current.conversation, "notice", [loss])
    return ""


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
    with tolerating(Exception, doing="noting the round"):
        schedules.note_round(guard, call.agent, project, event.round)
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
