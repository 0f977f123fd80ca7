"""What each turn has taken from its change budget. A charge is reserved with its call, and stays unless released."""

from __future__ import annotations

import time

from handrail.model import Cost
from handrail.store.database import Store

CARRIED_SECONDS = 86400


def spent(store: Store, turn: int, subagent: str | None) -> Cost:
    """Return one agent's charges, or with None those of all the turn's agents. Pending ones count."""
    select = "SELECT charges.*, state FROM charges LEFT JOIN calls ON calls.id = call WHERE charges.turn = ?"
    rows = store.rows(select, turn)
    if subagent is not None:
        rows = [row for row in rows if row["subagent"] == subagent and row["current"]]
    charged = [row for row in rows if row["file"] is not None]
    files = {row["file"]: row["file"] for row in charged if row["state"] != "asked"}
    # The person may have said no, of which a host need not tell. Such a file counts, but pays for no retry.
    files |= {f"asked {row['file']}": row["file"] for row in charged if row["file"] not in files}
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


def extend(store: Store, turn: int) -> None:
    store.insert("extensions", turn=turn, at=time.time())


def extensions(store: Store, turn: int) -> int:
    """Count the budgets that were added to a turn.

    One that no call came after was given too late for its own turn, and goes to the next in that workspace.
    """
    counted = """
        WITH this AS (
            SELECT turns.id, turns.started, workspace FROM turns JOIN conversations ON conversations.id = conversation
            WHERE turns.id = ?
        )
        SELECT count(*) FROM this, extensions JOIN turns AS own ON own.id = extensions.turn
        JOIN conversations ON conversations.id = own.conversation
        WHERE own.id = this.id OR (
            conversations.workspace = this.workspace AND at <= this.started AND at > this.started - ? AND NOT EXISTS (
                SELECT 1 FROM turns JOIN calls ON calls.turn = turns.id
                JOIN conversations AS other ON other.id = turns.conversation
                WHERE turns.id >= own.id AND turns.id < this.id AND other.workspace = this.workspace AND opened > at
                AND (turns.id = own.id OR turns.started >= at)
            )
        )
    """
    return int(store.value(counted, turn, CARRIED_SECONDS))
