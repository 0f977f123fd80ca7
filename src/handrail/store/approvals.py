"""Requests for a person's consent. One is pending, then granted, then used once or expired; any can be revoked."""

from __future__ import annotations

import json
import secrets
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Literal

from handrail.errors import HandrailError
from handrail.model import Permission
from handrail.paths import fold, lineage
from handrail.store import journal
from handrail.store.database import Store
from handrail.wording import moment

KEEP_PENDING = 200
KEEP_FINISHED = 250
_OPEN = "consumed IS NULL AND revoked IS NULL AND (expires IS NULL OR expires > ?)"

State = Literal["pending", "granted", "consumed", "expired", "revoked"]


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

    @property
    def summary(self) -> str:
        expiry = f" (one use, expires {moment(self.expires)})" if self.expires and self.state == "granted" else ""
        return f"{self.state} {self.id}: {', '.join(f'{need.label} {need.target}' for need in self.needs)}{expiry}"


def uncovered(needs: Iterable[Permission], granted: Iterable[Permission]) -> list[Permission]:
    """Return the needs that consent to `granted` does not extend to."""
    given = {(need.kind, _key(need, need.target), need.recursive, need.final) for need in granted}

    def covered(need: Permission) -> bool:
        ways = [(need.target, need.recursive)]
        if need.kind != "call":
            ways += [(folder, True) for folder in lineage(need.target)]
        return any(
            (need.kind, _key(need, target), recursive, final) in given
            for target, recursive in ways
            for final in {True, need.final}
        )

    return [need for need in needs if not covered(need)]


def encode(needs: Iterable[Permission]) -> str:
    return json.dumps([astuple(need) for need in needs])


def decode(text: str) -> tuple[Permission, ...]:
    return tuple(Permission(*fields) for fields in json.loads(text))


def request(
    store: Store, needs: Sequence[Permission], assessment: str, *, by: str, story: Mapping[str, str] | None = None
) -> Approval:
    """File a request, or return the pending one that asks for the same."""
    with store.transaction():
        waiting = (one for one in live(store) if one.state == "pending")
        if same := next((one for one in waiting if not uncovered(needs, one.needs) and _near(needs, one, story)), None):
            if story:
                store.run("UPDATE approvals SET story = ? WHERE id = ?", json.dumps(story), same.id)
            return get(store, same.id)
        new = secrets.token_hex(4)
        _insert(store, new, needs, assessment, story or {}, by, None, time.time(), None, None, None, None)
        journal.add(store, "safety-ask", ref=new, target=needs[0].target, caller=by, reason=assessment, story=story)
        _trim(store)
        return get(store, new)


def grant(store: Store, id: str, ttl_ms: int, *, by: str) -> Approval:
    with store.transaction():
        approval = get(store, id)
        if approval.state == "expired":
            raise HandrailError(f"expired: approval {id} has run out; have the agent try again")
        if approval.state not in ("pending", "granted"):
            raise HandrailError(f"not-found: approval {id} was already {approval.state}")
        now = time.time()
        update = "UPDATE approvals SET granted_by = ?, granted = ?, expires = ? WHERE id = ?"
        store.run(update, by, now, now + ttl_ms / 1000, id)
        journal.add(store, "grant", ref=id, target=approval.needs[0].target, caller=by)
        return get(store, id)


def revoke(store: Store, id: str, *, by: str) -> Approval:
    with store.transaction():
        approval = get(store, id)
        if approval.state in ("consumed", "revoked"):
            raise HandrailError(f"not-found: approval {id} was already {approval.state}")
        store.run("UPDATE approvals SET revoked = ? WHERE id = ?", time.time(), id)
        journal.add(store, "revoke", ref=id, target=approval.needs[0].target, caller=by)
        return get(store, id)


def consume(store: Store, needs: Sequence[Permission], *, tool: str) -> list[str] | None:
    """Use up grants that together cover every need, and return their ids. If there are none such, use nothing."""
    with store.transaction():
        grants = [one for one in live(store) if one.state == "granted"]
        grants.sort(key=lambda one: len(uncovered(needs, one.needs)))
        left, used = list(needs), []
        for one in grants:
            if len(rest := uncovered(left, one.needs)) < len(left):
                left = rest
                used.append(one)
        if left:
            return None
        for one in used:
            store.run("UPDATE approvals SET consumed = ? WHERE id = ?", time.time(), one.id)
            journal.add(store, "approval-consume", ref=one.id, target=one.needs[0].target, tool=tool)
        return [one.id for one in used]


def give_back(store: Store, ids: Iterable[str]) -> None:
    """Make grants usable again, when the call that took them is refused after all."""
    with store.transaction():
        for id in ids:
            store.run("UPDATE approvals SET consumed = NULL WHERE id = ?", id)


def answered_in_host(store: Store, id: str, *, by: str, tool: str) -> None:
    """Record that the person said yes in the host's own prompt, and that the call has run."""
    with store.transaction():
        if approval := next((one for one in live(store) if one.id == id), None):
            now = time.time()
            store.run("UPDATE approvals SET granted_by = ?, granted = ?, consumed = ? WHERE id = ?", by, now, now, id)
            journal.add(store, "grant", ref=id, target=approval.needs[0].target, caller=by)
            journal.add(store, "approval-consume", ref=id, target=approval.needs[0].target, tool=tool)


def get(store: Store, id: str) -> Approval:
    if row := store.row("SELECT * FROM approvals WHERE id = ?", id):
        return _approval(row)
    raise HandrailError(f"not-found: there is no approval {id!r}; `handrail approvals` lists them")


def live(store: Store) -> list[Approval]:
    """Return what is pending or granted, oldest first."""
    return [_approval(row) for row in store.rows(f"SELECT * FROM approvals WHERE {_OPEN} ORDER BY rowid", time.time())]


def history(store: Store) -> list[Approval]:
    return [_approval(row) for row in store.rows("SELECT * FROM approvals ORDER BY created")]


def import_history(
    store: Store,
    *,
    id: str,
    kind: Literal["write", "delete"],
    target: str | None,
    recursive: bool,
    story: Mapping[str, str],
    requested_by: str,
    granted_by: str | None,
    created: float,
    granted: float | None,
    consumed: float | None,
    revoked: float | None,
) -> bool:
    """Keep a record made elsewhere. It comes in expired, since nothing proves that a person granted it."""
    with store.transaction():
        if store.value("SELECT 1 FROM approvals WHERE id = ?", id):
            return False
        needs = [Permission(kind, target or "(any)", recursive)]
        _insert(store, id, needs, "", story, requested_by, granted_by, created, granted, 0, consumed, revoked)
        return True


def _near(needs: Sequence[Permission], pending: Approval, story: Mapping[str, str] | None) -> bool:
    """A refusal never points to a wider request than it needs; the model's story may join one."""
    return bool(story) or not uncovered(pending.needs, needs)


def _key(need: Permission, target: str) -> str:
    return target if need.kind == "call" else fold(target)


def _insert(
    store: Store, id: str, needs: Sequence[Permission], assessment: str, story: Mapping[str, str], *rest: object
) -> None:
    encoded = encode(needs)
    store.run(
        f"INSERT INTO approvals VALUES ({', '.join('?' * 11)})", id, encoded, assessment, json.dumps(story), *rest
    )


def _trim(store: Store) -> None:
    for which, keep in ((f"{_OPEN} AND granted IS NULL", KEEP_PENDING), (f"NOT ({_OPEN})", KEEP_FINISHED)):
        oldest = f"SELECT id FROM approvals WHERE {which} ORDER BY created DESC LIMIT -1 OFFSET {keep}"
        store.run(f"DELETE FROM approvals WHERE id IN ({oldest})", time.time())


def _approval(row: sqlite3.Row) -> Approval:
    needs = decode(row["needs"])
    return Approval(row["id"], _state(row), needs, row["assessment"], json.loads(row["story"]), *row[4:])


def _state(row: sqlite3.Row) -> State:
    if row["revoked"] is not None:
        return "revoked"
    if row["consumed"] is not None:
        return "consumed"
    if row["expires"] is None:
        return "pending"
    return "granted" if row["expires"] > time.time() else "expired"
