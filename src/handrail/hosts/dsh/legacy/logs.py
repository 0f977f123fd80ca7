"""Importing the JavaScript plugin's journal, audit log, alerts, counters and approvals."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, Literal

from handrail.hosts.dsh.legacy import marks
from handrail.model import Permission
from handrail.store import approvals, journal
from handrail.store.database import Store
from handrail.store.trash import is_id

Record = dict[str, Any]

_START = re.compile(r'\{\s*"')
_STORY = ("what", "why", "consequence", "alternative")
_COLUMNS = ("kind", "target", "ref", "tool", "caller", "reason")
_BATCH = 2000  # records under one hold of the write lock, which a running guard needs too


def read_records(text: str) -> tuple[list[Record], int]:
    """Return the records in JSON Lines, also those that follow a torn one, and how many lines are damaged."""
    records, damaged = [], 0
    for line in filter(str.strip, text.split("\n")):
        found = list(_records_in(line))
        records += [record for record, _ in found]
        damaged += sum(length for _, length in found) != len(line.strip())
    return records, damaged


def _records_in(line: str) -> Iterator[tuple[Record, int]]:
    position = 0
    while start := _START.search(line, position):
        try:
            record, position = json.JSONDecoder().raw_decode(line, start.start())
        except (ValueError, RecursionError):
            position = start.start() + 1
        else:
            if text_of(record, "kind"):
                yield record, position - start.start()


def text_of(record: Record, key: str) -> str | None:
    return value if isinstance(value := record.get(key), str) and value else None


def time_of(value: object) -> float | None:
    """Return an ISO time, or one in milliseconds, as seconds since the epoch."""
    try:
        if isinstance(value, str):
            value = datetime.fromisoformat(value).timestamp() * 1000
    except (ValueError, OverflowError, OSError):
        return None
    return value / 1000 if isinstance(value, int | float) and 0 <= value < 1e14 else None


def journal_entry(record: Record) -> Record:
    target = next(filter(None, (text_of(record, key) for key in ("original", "dest", "target"))), None)
    rest = {key: value for key, value in record.items() if key not in ("id", "original", "dest")}
    return rest | {"target": target, "ref": text_of(record, "id"), "tool": record.get("tool") or record.get("op")}


def audit_entry(record: Record) -> Record:
    """The audit log repeats the journal, so its entries get kinds of their own and are not counted twice."""
    rest = {key: value for key, value in record.items() if key != "ts" and value != "unknown"}
    return rest | {"kind": f"audit-{record['kind']}", "at": record.get("ts")}


def alert_entry(record: Record) -> Record:
    return {"kind": journal.ALERT, "at": record.get("ts"), "ref": record["kind"], "reason": record.get("detail")}


def import_log(store: Store, records: list[Record], translate: Callable[[Record], Record]) -> int:
    """Add the records that are not in the journal yet. Equal records are told apart by counting them."""
    seen: Counter[str] = Counter()
    added, at = 0, 0.0
    for start in range(0, len(records), _BATCH):
        with store.transaction():
            for record in records[start : start + _BATCH]:
                entry = translate(record)
                at = time_of(entry.pop("at", None)) or at
                seen[key := json.dumps(record, sort_keys=True)] += 1
                if marks.advance(store, "record", key, to=seen[key]):
                    _add(store, entry, at)
                    added += 1
    return added


def _add(store: Store, entry: Record, at: float) -> None:
    columns = {name: text_of(entry, name) for name in _COLUMNS[1:]}
    details = {name: value for name, value in entry.items() if name not in (*_COLUMNS, "store")}
    details["imported"] = True
    journal.add(store, entry["kind"], at=at, **columns, **details)


def import_counters(store: Store, folder: str, state: Record) -> int:
    added = 0
    with store.transaction():
        for tool, count in _inside(state, "guard", "blocks", dict).items():
            sound = isinstance(count, int) and count < 2**53
            if sound and (new := marks.advance(store, "blocks", os.path.realpath(folder), tool, to=count)):
                journal.add_blocks(store, tool, new)
                added += new
    return added


def import_approvals(store: Store, state: Record) -> int:
    added = 0
    with store.transaction():
        for record in _inside(state, "approvals", "list", list):
            id = text_of(record, "id") if isinstance(record, dict) else None
            if id and is_id(id) and marks.advance(store, "approval", id):
                kind: Literal["write", "delete"] = "write" if record.get("kind") == "write" else "delete"
                added += approvals.import_record(
                    store,
                    id,
                    Permission(kind, text_of(record, "target") or "(any)", record.get("recursive") is True),
                    {key: text for key in _STORY if (text := text_of(record, key))},
                    requested_by=text_of(record, "requestedBy") or "unknown",
                    granted_by=text_of(record, "grantedBy"),
                    created=time_of(record.get("createdAt")) or 0,
                    granted=time_of(record.get("grantedAt")),
                    consumed=time_of(record.get("consumedAt")),
                    revoked=time_of(record.get("revokedAt")),
                )
    return added


def _inside(state: Record, outer: str, inner: str, kind: type) -> Any:
    value = section.get(inner) if isinstance(section := state.get(outer), dict) else None
    return value if isinstance(value, kind) else kind()
