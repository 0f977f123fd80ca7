"""Conversations, their turns and the calls that were let through."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from handrail.history import roots
from handrail.model import Agent, Call, Permission
from handrail.secrets import redacted
from handrail.store.approvals import decode, encode
from handrail.store.database import Store

_CURRENT = """
    SELECT host, session, conversation, turns.id, workspace, conversations.started
    FROM turns JOIN conversations ON conversations.id = conversation
"""


@dataclass(frozen=True, slots=True)
class CurrentTurn:
    """A conversation, at one of its turns."""

    host: str
    session: str
    conversation: int
    turn: int
    workspace: str
    started: float

    @property
    def caller(self) -> str:
        return f"{self.host}:{self.session}"


class CallState(StrEnum):
    ASKED = "asked"  # the host is asking the person; no event will say what they answered, or when
    RUNNING = "running"
    DONE = "done"  # its own post-tool event has come, whether it succeeded or failed
    UNREPORTED = "unreported"  # it is over with no such event: declined, refused by another hook, or interrupted


@dataclass(frozen=True, slots=True)
class CallRecord:
    """A call that was let through, or put to the person. The fields are the columns of `calls`."""

    id: int
    turn: int
    subagent: str
    host_id: str
    tool: str
    cwd: str | None
    summary: str
    state: CallState
    host_pid: int | None
    writes: bool
    complete: bool
    may_still_write: bool  # it was closed without a result, and the history still waits for one
    approved: list[Permission]
    request: str | None
    shell_id: str | None
    shell_cwd: str | None
    opened: float
    closed: float | None

    @property
    def is_open(self) -> bool:
        return self.state in (CallState.ASKED, CallState.RUNNING)


def find(store: Store, agent: Agent) -> CurrentTurn | None:
    """Return the agent's conversation at its latest turn."""
    latest = f"{_CURRENT} WHERE host = ? AND session = ? ORDER BY turns.id DESC LIMIT 1"
    return CurrentTurn(*row) if (row := store.row(latest, agent.host, agent.conversation)) else None


def at(store: Store, turn: int) -> CurrentTurn:
    return CurrentTurn(*store.rows(f"{_CURRENT} WHERE turns.id = ?", turn)[0])


def latest(store: Store, workspace: str, host: str | None = None) -> CurrentTurn | None:
    """Return the workspace's newest turn, or failing that the newest of all."""
    newest = f"{_CURRENT} WHERE host = coalesce(?, host) {{}} ORDER BY turns.id DESC LIMIT 1"
    row = store.row(newest.format("AND workspace = ?"), host, workspace) or store.row(newest.format(""), host)
    return CurrentTurn(*row) if row else None


def join(store: Store, agent: Agent, workspace: Callable[[], str]) -> CurrentTurn:
    """Return where the agent stands, starting its conversation if it is new."""
    if found := find(store, agent):
        if os.path.isdir(found.workspace):
            return found
        roots.follow(store, workspace())
        return at(store, found.turn)
    with store.transaction(durable=False):
        new = "INSERT OR IGNORE INTO conversations (host, session, workspace, started) VALUES (?, ?, ?, ?)"
        store.run(new, agent.host, agent.conversation, workspace(), time.time())
        same = "SELECT id FROM conversations WHERE host = ? AND session = ?"
        return find(store, agent) or at(store, _add_turn(store, store.value(same, agent.host, agent.conversation), ""))


def begin(store: Store, current: CurrentTurn, prompt: str) -> None:
    first_line = redacted(prompt.strip().partition("\n")[0].strip()[:1000])[:200]
    with store.transaction(durable=False):
        # The turn that a conversation starts with is taken over, unless calls came before any message.
        unused = "id = ? AND prompt = '' AND NOT EXISTS (SELECT 1 FROM calls WHERE turn = turns.id)"
        taken = store.run(
            f"UPDATE turns SET prompt = ?, started = ? WHERE {unused}", first_line, time.time(), current.turn
        )
        if not taken.rowcount:
            _add_turn(store, current.conversation, first_line)


def take_note(store: Store, conversation: int) -> str | None:
    """Return what the model has yet to be told, once."""
    with store.transaction(durable=False):
        note: str | None = store.value("SELECT note FROM conversations WHERE id = ?", conversation)
        store.run("UPDATE conversations SET note = NULL WHERE id = ? AND note IS NOT NULL", conversation)
    return note


def take_untold(store: Store, current: CurrentTurn) -> tuple[int, int]:
    """Return the last point and the last call that the person has had a notice about, and move on from them."""
    with store.transaction(durable=False):
        point = store.value("SELECT told FROM conversations WHERE id = ?", current.conversation)
        call = store.value("SELECT max(told) FROM turns WHERE conversation = ?", current.conversation)
        last_point = "coalesce((SELECT max(id) FROM points), told)"
        store.run(f"UPDATE conversations SET told = {last_point} WHERE id = ?", current.conversation)
        store.run("UPDATE turns SET told = coalesce((SELECT max(id) FROM calls), told) WHERE id = ?", current.turn)
    return point, call


def open_call(
    store: Store, turn: int, call: Call, state: CallState, approved: Sequence[Permission] = (), **columns: object
) -> int:
    names = {"turn": turn, "subagent": call.agent.subagent, "host_id": call.id, "tool": call.tool, "cwd": call.cwd}
    with store.transaction():
        return store.insert("calls", **names, state=state, approved=encode(approved), opened=time.time(), **columns)


def close_call(store: Store, call: int, state: CallState, *, may_still_write: bool) -> None:
    update = "UPDATE calls SET state = ?, closed = coalesce(closed, ?), may_still_write = ? WHERE id = ?"
    with store.transaction(durable=False):
        store.run(update, state, time.time(), may_still_write, call)


def forget_shell_move(store: Store, call: int) -> None:
    """The call never ran, so its shell still stands where it did."""
    store.run("UPDATE calls SET shell_id = NULL WHERE id = ?", call)


def drop_call(store: Store, call: int) -> None:
    with store.transaction(durable=False):
        store.run("DELETE FROM calls WHERE id = ?", call)


def unfinished(store: Store, conversation: int) -> list[CallRecord]:
    """Return the conversation's calls that are open or may still write, oldest first."""
    return _calls(store, "(closed IS NULL OR may_still_write) AND +conversation = ?", conversation)


def with_id(store: Store, conversation: int, host_id: str) -> CallRecord | None:
    """Return the call that a host means by an id: the oldest open one, or else the latest."""
    waiting = [call for call in unfinished(store, conversation) if call.host_id == host_id]
    latest = "SELECT calls.id FROM calls CROSS JOIN turns ON turns.id = turn WHERE host_id = ? AND conversation = ?"
    found = waiting or _calls(store, f"calls.id = ({latest} ORDER BY calls.id DESC LIMIT 1)", host_id, conversation)
    return min(found, key=lambda call: not call.is_open, default=None)


def running(store: Store) -> list[CallRecord]:
    """Return the open calls that can start programs, oldest first."""
    return _calls(store, "closed IS NULL AND host_pid IS NOT NULL")


def shell_directory(store: Store, conversation: int, agent: Agent, shell_id: str) -> str | None:
    """Return where the last call left a shell that keeps its directory."""
    last = """
        SELECT shell_cwd FROM turns JOIN calls ON turn = turns.id
        WHERE conversation = ? AND subagent = ? AND shell_id = ? ORDER BY turns.id DESC, calls.id DESC LIMIT 1
    """
    found: str | None = store.value(last, conversation, agent.subagent, shell_id)
    return found


def mark_seen(store: Store, host: str) -> None:
    with store.transaction(durable=False):
        upsert = "INSERT INTO hosts (name, seen) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET seen = excluded.seen"
        store.run(upsert, host, time.time())


def last_seen(store: Store, host: str) -> float | None:
    seen: float | None = store.value("SELECT seen FROM hosts WHERE name = ?", host)
    return seen


def _add_turn(store: Store, conversation: int, prompt: str) -> int:
    return store.insert("turns", conversation=conversation, prompt=prompt, started=time.time())


def _calls(store: Store, condition: str, *values: object) -> list[CallRecord]:
    rows = store.rows(f"SELECT calls.* FROM calls JOIN turns ON turns.id = turn WHERE {condition}", *values)
    return sorted(map(_record, rows), key=lambda call: call.id)


def _record(row: sqlite3.Row) -> CallRecord:
    parsed: dict[str, Any] = {"state": CallState(row["state"]), "approved": decode(row["approved"])}
    return CallRecord(**dict(row) | parsed)
