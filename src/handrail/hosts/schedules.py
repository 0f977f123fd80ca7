"""The prompts that a model has scheduled. A host sends one just as it sends a person's, and it must refill nothing."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

from handrail.guard import Guard
from handrail.model import Agent
from handrail.store import host_notes

COMPARED = 200  # characters, since a host may list a long prompt cut short


def add(guard: Guard, agent: Agent, project: str, prompt: str) -> None:
    host_notes.add(guard.store, guard.current(agent, project).conversation, "scheduled", [_digest(prompt)])


def replace(guard: Guard, agent: Agent, project: str, prompts: Iterable[str]) -> None:
    host_notes.replace(guard.store, guard.current(agent, project).conversation, "scheduled", map(_digest, prompts))


def holds(guard: Guard, agent: Agent, project: str, prompt: str) -> bool:
    return _digest(prompt) in host_notes.listed(guard.store, guard.current(agent, project).conversation, "scheduled")


def _digest(prompt: str) -> str:
    return hashlib.sha256(prompt.strip()[:COMPARED].encode(errors="surrogatepass")).hexdigest()
