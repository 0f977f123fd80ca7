"""Marks of what has been imported. Write each in the transaction that imports its record."""

from __future__ import annotations

import hashlib
import json

from handrail.store.database import Store


def count(store: Store, *key: object) -> int:
    """Return how many of the thing that `key` names have been imported."""
    return int(store.value("SELECT count FROM imported WHERE mark = ?", _mark(key)) or 0)


def advance(store: Store, *key: object, to: int = 1) -> int:
    """Note that `to` of the thing have been imported now, and return how many of those are new."""
    with store.transaction():
        if new := max(to - count(store, *key), 0):
            store.run("INSERT OR REPLACE INTO imported VALUES (?, ?)", _mark(key), to)
    return new


def _mark(key: object) -> str:
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:32]
