"""What each turn has taken from its change budget. A charge is reserved with its call, and stays unless released."""

from __future__ import annotations

from handrail.model import Cost
from handrail.store.database import Store


def spent(store: Store, turn: int, subagent: str | None) -> Cost:
    """Return one agent's charges, or with None those of all the turn's agents. Pending ones count."""
    rows = store.rows("SELECT * FROM charges WHERE turn = ?", turn)
    if subagent is not None:
        rows = [row for row in rows if row["subagent"] == subagent and row["current"]]
    files = {row["file"]: row["file"] for row in rows if row["file"] is not None}
    return Cost(files, sum(row["mutations"] for row in rows), sum(row["bytes"] for row in rows))


def subagents(store: Store, turn: int) -> list[str]:
    rows = store.rows("SELECT DISTINCT subagent FROM charges WHERE turn = ? AND subagent != '' ORDER BY 1", turn)
    return [row["subagent"] for row in rows]


def reserve(store: Store, call: int, turn: int, subagent: str, cost: Cost) -> None:
    owner = {"call": call, "turn": turn, "subagent": subagent}
    with store.transaction():
        for file in cost.files:
            store.insert("charges", **owner, file=file)
        if cost.mutations:
            store.insert("charges", **owner, mutations=cost.mutations, bytes=cost.bytes)


def release(store: Store, call: int) -> None:
    with store.transaction(durable=False):
        store.run("DELETE FROM charges WHERE call = ?", call)


def refill(store: Store, turn: int, subagent: str) -> None:
    """Give one agent a fresh budget of its own. The budget that the whole turn shares stays as it is."""
    with store.transaction(durable=False):
        store.run("UPDATE charges SET current = 0 WHERE turn = ? AND subagent = ?", turn, subagent)
