"""Prompts that look like a person's and must refill nothing: one that the model scheduled, or that goes on a round."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from functools import partial

from handrail.guard import Guard
from handrail.hosts.events import Prompt
from handrail.model import Agent
from handrail.store import host_notes

COMPARED = 200  # characters, since a host may list a long prompt cut short


def add(guard: Guard, agent: Agent, project: str, prompt: str) -> None:
    host_notes.add(guard.store, guard.current(agent, project).conversation, "scheduled", [_digest(prompt)])


def replace(guard: Guard, agent: Agent, project: str, prompts: Iterable[str]) -> None:
    host_notes.replace(guard.store, guard.current(agent, project).conversation, "scheduled", map(_digest, prompts))


def note_round(guard: Guard, agent: Agent, project: str, round: str) -> None:
    if round and not agent.subagent:
        conversation = guard.current(agent, project).conversation
        if round not in host_notes.listed(guard.store, conversation, "round"):
            host_notes.replace(guard.store, conversation, "round", [round])


def holds(guard: Guard, agent: Agent, project: str, prompt: Prompt) -> bool:
    listed = partial(host_notes.listed, guard.store, guard.current(agent, project).conversation)
    return _digest(prompt.text) in listed("scheduled") or prompt.round in listed("round")


def _digest(prompt: str) -> str:
    return hashlib.sha256(prompt.strip()[:COMPARED].encode(errors="surrogatepass")).hexdigest()
