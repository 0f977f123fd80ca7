"""The journal: what was refused, asked, granted, deleted and taken back, with alerts on unusual rates."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from handrail.secrets import redacted
from handrail.settings import Settings
from handrail.store.database import Store

MAX_ROWS = 1_000_000
ALERT = "alert"


@dataclass(frozen=True, slots=True)
class JournalEntry:
    at: float
    kind: str
    caller: str | None
    tool: str | None
    target: str | None
    ref: str | None
    reason: str | None
    details: dict[str, Any]


def add(
    store: Store,
    kind: str,
    *,
    target: str | None = None,
    ref: str | None = None,
    tool: str | None = None,
    caller: str | None = None,
    reason: str | None = None,
    at: float | None = None,
    **details: object,
) -> None:
    # A target may be a command, and a reason may quote one.
    texts = {
        "target": target and redacted(target),
        "reason": reason and redacted(reason),
        "details": json.dumps(details),
    }
    with store.transaction():
        when = time.time() if at is None else at
        newest = store.insert("journal", at=when, kind=kind, caller=caller, tool=tool, ref=ref, **texts)
        store.run("DELETE FROM journal WHERE id <= ?", newest - MAX_ROWS)


def tail(store: Store, limit: int | None, kind: str | None = None) -> Iterator[JournalEntry]:
    """Yield the newest entries, oldest first. Alerts come only when asked for by kind."""
    chosen = f"SELECT * FROM journal WHERE kind {'=' if kind else '!='} ?"
    if limit is not None:
        chosen = f"SELECT * FROM ({chosen} ORDER BY at DESC, id DESC LIMIT {limit:d})"
    for row in store.run(f"{chosen} ORDER BY at, id", kind or ALERT):
        names = ("at", "kind", "caller", "tool", "target", "ref", "reason")
        yield JournalEntry(**{name: row[name] for name in names}, details=json.loads(row["details"]))


def count(store: Store, kind: str, since: float) -> int:
    return int(store.value("SELECT count(*) FROM journal WHERE kind = ? AND at >= ?", kind, since))


def raise_alerts(store: Store, settings: Settings) -> None:
    """Add one alert that lists every rate above its threshold. An alert blocks nothing."""
    rates = (
        ("high-block-rate", "guard-block", "blocks/min", 60, settings.blocks_per_min),
        ("high-block-rate-hour", "guard-block", "blocks/hour", 3600, settings.blocks_per_hour),
        ("high-delete-rate", "trash", "deletes/min", 60, settings.deletes_per_min),
        ("high-delete-rate-hour", "trash", "deletes/hour", 3600, settings.deletes_per_hour),
        ("high-snapshot-rate", "snapshot", "snapshots/hour", 3600, settings.snapshots_per_hour),
    )
    high = {
        name: f"{label}={seen} > threshold={threshold}"
        for name, kind, label, seconds, threshold in rates
        if (seen := count(store, kind, time.time() - seconds)) > threshold
    }
    if high:
        add(store, ALERT, ref=";".join(high), reason="; ".join(high.values()))


def add_blocks(store: Store, tool: str, count: int = 1) -> None:
    with store.transaction():
        store.run("INSERT OR IGNORE INTO blocks (tool, count) VALUES (?, 0)", tool)
        store.run("UPDATE blocks SET count = count + ? WHERE tool = ?", count, tool)


def blocks(store: Store) -> dict[str, int]:
    """Return how many calls of each tool have ever been refused."""
    return {row["tool"]: row["count"] for row in store.rows("SELECT * FROM blocks ORDER BY tool")}


def add_attempt(store: Store, conversation: int, refusal: str) -> int:
    """Count one more of the same refusal in a conversation, and return how many there have been."""
    key, same = (conversation, redacted(refusal)), "conversation = ? AND refusal = ?"
    with store.transaction():
        store.run("INSERT OR IGNORE INTO attempts (conversation, refusal, count) VALUES (?, ?, 0)", *key)
        store.run(f"UPDATE attempts SET count = count + 1 WHERE {same}", *key)
        return int(store.value(f"SELECT count FROM attempts WHERE {same}", *key))
