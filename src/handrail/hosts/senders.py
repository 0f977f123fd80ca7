"""Whom an event is from: a host may run another's hooks beside its own, and a sub-agent may name only its parent."""

from __future__ import annotations

import sqlite3

from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.history import turns
from handrail.hosts.events import Payload, text
from handrail.hosts.registry import HOSTS, Host
from handrail.log import tolerating
from handrail.model import Agent
from handrail.store import host_notes

_TROUBLE = (HandrailError, OSError, sqlite3.Error)  # it refuses a call that writes, later, and must not stop a read


def host_of(hooked: Host, payload: Payload) -> Host:
    """Return the host that has sent a payload to the hook which was installed for `hooked`."""
    borrowers = (host for host in HOSTS.values() if hooked.spec.lends_hooks and host.spec.borrows_hooks)
    return next((host for host in borrowers if host.adapter.claims(payload)), hooked)


def agent_of(guard: Guard, host: Host, payload: Payload, pid: int | None) -> Agent:
    conversation = text(payload, "session_id")
    if parent := text(payload, "parent_agent_id"):
        with tolerating(*_TROUBLE, doing="looking up a sub-agent's conversation"):
            conversation = host_notes.session_with(guard.store, host.name, "subagent", parent) or conversation
    return Agent(host.name, conversation, text(payload, "agent_id"), pid)


def note(guard: Guard, agent: Agent, hooked: Host, payload: Payload) -> None:
    """Keep what the other functions need to know of an event."""
    if text(payload, "parent_agent_id"):
        _note_once(guard, agent, "subagent", agent.subagent)
    if hooked.spec.borrows_hooks:
        _note_once(guard, agent, "hook", hooked.name)


def has_own_hooks(guard: Guard, agent: Agent) -> bool:
    """Tell whether the host's own hooks get each event too. That they are installed does not prove it."""
    with tolerating(*_TROUBLE, doing="looking for a host's own hooks"):
        current, hooks = turns.find(guard.store, agent), HOSTS[agent.host].spec.part("install").HOOKS
        is_heard = current and agent.host in host_notes.listed(guard.store, current.conversation, "hook")
        return bool(is_heard) and hooks.before in hooks.installed(guard.locations)
    return False


def _note_once(guard: Guard, agent: Agent, kind: host_notes.Kind, text: str) -> None:
    with tolerating(*_TROUBLE, doing="noting whom an event is from"):
        current = turns.find(guard.store, agent)
        if current and text not in host_notes.listed(guard.store, current.conversation, kind):
            host_notes.add(guard.store, current.conversation, kind, [text])
