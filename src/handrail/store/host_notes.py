"""What one event of a host leaves for a later one of the same conversation."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from handrail.store.database import Store

Kind = Literal[
    "scheduled",  # the digest of a prompt that the model has scheduled
    "notice",  # what the person has yet to be told
    "warned",  # what they are told only once
    "round",  # the host's id for the stretch of work that is under way
    "subagent",  # the id of one, which may start others
    "hook",  # the host whose hooks have been heard from
]


def add(store: Store, conversation: int, kind: Kind, texts: Iterable[str]) -> None:
    insert = "INSERT OR IGNORE INTO host_notes (conversation, kind, text) VALUES (?, ?, ?)"
    with store.transaction(durable=False):
        for text in texts:
            store.run(insert, conversation, kind, text)


def listed(store: Store, conversation: int, kind: Kind) -> list[str]:
    select = "SELECT text FROM host_notes WHERE conversation = ? AND kind = ? ORDER BY rowid"
    return [row["text"] for row in store.rows(select, conversation, kind)]


def session_with(store: Store, host: str, kind: Kind, text: str) -> str | None:
    """Return the host's id for a conversation that has this note."""
    joined = "host_notes JOIN conversations ON conversations.id = conversation"
    row = store.row(f"SELECT session FROM {joined} WHERE host = ? AND kind = ? AND text = ?", host, kind, text)
    return str(row["session"]) if row else None


def replace(store: Store, conversation: int, kind: Kind, texts: Iterable[str] = ()) -> list[str]:
    """Return the notes that were there."""
    with store.transaction(durable=False):
        old = listed(store, conversation, kind)
        store.run("DELETE FROM host_notes WHERE conversation = ? AND kind = ?", conversation, kind)
        add(store, conversation, kind, texts)
    return old
