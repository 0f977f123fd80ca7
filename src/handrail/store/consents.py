"""What the person has said yes to. Only a grant, or a call's own post-tool event, proves a yes."""

from __future__ import annotations

from handrail.model import Permission
from handrail.store.approvals import decode
from handrail.store.database import Store

_PROVEN = """
    SELECT DISTINCT approved FROM turns JOIN calls ON turn = turns.id
    WHERE approved != '[]' AND (request IS NULL OR state = 'done')
"""


def of_conversation(store: Store, conversation: int) -> list[Permission]:
    return [one for row in store.rows(f"{_PROVEN} AND conversation = ?", conversation) for one in decode(row[0])]


def is_budget_lifted(store: Store, turn: int) -> bool:
    return any(one.kind == "budget" for row in store.rows(f"{_PROVEN} AND turn = ?", turn) for one in decode(row[0]))
