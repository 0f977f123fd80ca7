"""Requests for a person's consent. One is pending, then granted, then used once or expired; any can be revoked."""

from __future__ import annotations

import json
import secrets
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from handrail.errors import ExpiredError, NotFoundError
from handrail.model import Permission
from handrail.policy.decision import uncovered
from handrail.secrets import redacted
from handrail.store import journal
from handrail.store.database import Store, from_json, to_json

KEEP_PENDING = 200
KEEP_FINISHED = 250
_OPEN = "consumed IS NULL AND revoked IS NULL AND dismissed IS NULL AND (expires IS NULL OR expires > ?)"

State = Literal["pending", "granted", "consumed", "expired", "revoked", "dismissed"]


@dataclass(frozen=True, slots=True)
class Approval:
    id: str
    state: State
    needs: tuple[Permission, ...]
    assessment: str  # Handrail's own
    story: Mapping[str, str]  # the model's
    requested_by: str
    granted_by: str | None
    created: float
    granted: float | None
    expires: float | None
    consumed: float | None
    revoked: float | None
    dismissed: float | None
    command: str
    workspace: str


def encode(permissions: Iterable[Permission]) -> str:
    return to_json(list(permissions))


def decode(text: str) -> list[Permission]:
    return from_json(text, list[Permission])


def request(
    store: Store,
    needs: Sequence[Permission],
    assessment: str,
    *,
    by: str,
    story: Mapping[str, str] | None = None,
    command: str = "",
    workspace: str = "",
) -> Approval:
    """File a request, or return the pending one that asks for the same."""
    with store.transaction():
        waiting = (one for one in live(store) if one.state == "pending")
        if same := next((one for one in waiting if not uncovered(needs, one.needs) and _near(needs, one, story)), None):
            if story:
                store.run("UPDATE approvals SET story = ? WHERE id = ?", json.dumps(story), same.id)
            if command:
                again = "UPDATE approvals SET created = ?, assessment = ?, command = ?, workspace = ? WHERE id = ?"
                store.run(again, time.time(), redacted(assessment), command, workspace, same.id)
            return get(store, same.id)
        new = secrets.token_hex(4)
        said = {"needs": encode(needs), "assessment": redacted(assessment), "story": json.dumps(story or {})}
        store.insert(
            "approvals", id=new, **said, requested_by=by, created=time.time(), command=command, workspace=workspace
        )
        journal.add(store, "safety-ask", ref=new, target=needs[0].target, caller=by, reason=assessment, story=story)
        _trim(store)
        return get(store, new)


def grant(store: Store, id: str, ttl_ms: int, *, by: str) -> Approval:
    with store.transaction():
        approval = get(store, id)
        if approval.state == "expired":
            raise ExpiredError(f"approval {id} has run out; have the agent try again")
        if approval.state not in ("pending", "granted", "dismissed"):
            raise NotFoundError(f"approval {id} was already {approval.state}")
        now = time.time()
        update = "UPDATE approvals SET granted_by = ?, granted = ?, expires = ?, dismissed = NULL WHERE id = ?"
        store.run(update, by, now, now + ttl_ms / 1000, id)
        journal.add(store, "grant", ref=id, target=approval.needs[0].target, caller=by)
        return get(store, id)


def revoke(store: Store, id: str, *, by: str) -> Approval:
    with store.transaction():
        approval = get(store, id)
        if approval.state in ("consumed", "revoked"):
            raise NotFoundError(f"approval {id} was already {approval.state}")
        store.run("UPDATE approvals SET revoked = ? WHERE id = ?", time.time(), id)
        journal.add(store, "revoke", ref=id, target=approval.needs[0].target, caller=by)
        return get(store, id)


def grants_for(store: Store, wanted: Sequence[Permission]) -> list[Approval]:
    """Return as few live grants as cover as much as can be covered."""
    grants = [one for one in live(store) if one.state == "granted"] if wanted else []
    left, chosen = list(wanted), []
    for one in sorted(grants, key=lambda one: len(uncovered(wanted, one.needs))):
        if len(rest := uncovered(left, one.needs)) < len(left):
            left = rest
            chosen.append(one)
    return chosen


def consume(store: Store, grants: Iterable[Approval], *, tool: str) -> None:
    for one in grants:
        store.run("UPDATE approvals SET consumed = ? WHERE id = ?", time.time(), one.id)
        journal.add(store, "approval-consume", ref=one.id, target=one.needs[0].target, tool=tool)


def give_back(store: Store, ids: Iterable[str]) -> None:
    """Make grants usable again, when the call that took them is refused after all."""
    with store.transaction():
        for id in ids:
            store.run("UPDATE approvals SET consumed = NULL WHERE id = ?", id)


def dismiss(store: Store, id: str) -> None:
    """The host's prompt has ended without a yes. It can still be granted by its id, as after a headless run."""
    store.run("UPDATE approvals SET dismissed = ? WHERE id = ? AND granted IS NULL", time.time(), id)


def answered_in_host(store: Store, id: str, *, by: str, tool: str) -> None:
    """Record that the person said yes in the host's own prompt, and that the call has run."""
    with store.transaction():
        if approval := next((one for one in history(store) if one.id == id and one.state != "consumed"), None):
            now = time.time()
            store.run("UPDATE approvals SET granted_by = ?, granted = ?, consumed = ? WHERE id = ?", by, now, now, id)
            journal.add(store, "grant", ref=id, target=approval.needs[0].target, caller=by)
            journal.add(store, "approval-consume", ref=id, target=approval.needs[0].target, tool=tool)


def get(store: Store, id: str) -> Approval:
    if row := store.row("SELECT * FROM approvals WHERE id = ?", id):
        return _approval(row)
    raise NotFoundError(f"there is no approval {id!r}; `handrail approvals` lists them")


def live(store: Store) -> list[Approval]:
    """Return what is pending or granted, oldest first."""
    return [_approval(row) for row in store.rows(f"SELECT * FROM approvals WHERE {_OPEN} ORDER BY rowid", time.time())]


def history(store: Store) -> list[Approval]:
    return [_approval(row) for row in store.rows("SELECT * FROM approvals ORDER BY created")]


def import_record(store: Store, id: str, wanted: Permission, story: Mapping[str, str], **columns: object) -> bool:
    """Keep a record made elsewhere. It comes in expired, since nothing proves that a person granted it."""
    with store.transaction():
        if store.value("SELECT 1 FROM approvals WHERE id = ?", id):
            return False
        said = {"needs": encode([wanted]), "assessment": "", "story": json.dumps(story)}
        store.insert("approvals", id=id, **said, expires=0, **columns)
        return True


def _near(needs: Sequence[Permission], pending: Approval, story: Mapping[str, str] | None) -> bool:
    """A refusal never points to a wider request than it needs; the model's story may join one."""
    return bool(story) or not uncovered(pending.needs, needs)


def _trim(store: Store) -> None:
    for which, keep in ((f"{_OPEN} AND granted IS NULL", KEEP_PENDING), (f"NOT ({_OPEN})", KEEP_FINISHED)):
        oldest = f"SELECT id FROM approvals WHERE {which} ORDER BY created DESC LIMIT -1 OFFSET {keep}"
        store.run(f"DELETE FROM approvals WHERE id IN ({oldest})", time.time())


def _approval(row: sqlite3.Row) -> Approval:
    parsed = {"state": _state(row), "needs": tuple(decode(row["needs"])), "story": json.loads(row["story"])}
    return Approval(**dict(row) | parsed)


def _state(row: sqlite3.Row) -> State:
    if row["revoked"] is not None:
        return "revoked"
    if row["consumed"] is not None:
        return "consumed"
    if row["expires"] is None:
        return "pending" if row["dismissed"] is None else "dismissed"
    return "granted" if row["expires"] > time.time() else "expired"
