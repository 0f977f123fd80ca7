"""The losses that a turn's notice told of, kept for the timeline."""

from __future__ import annotations

import os
from typing import NamedTuple

from handrail.paths import within
from handrail.store.database import Store


class LostFile(NamedTuple):
    path: str
    damage: str  # deleted, replaced, emptied (a database) or lines
    lines: int


def add(store: Store, turn: int, workspace: str, lost: LostFile) -> None:
    name = os.path.relpath(lost.path, workspace) if within(lost.path, workspace) else lost.path
    columns = "(turn, path, damage, lines) VALUES (?, ?, ?, ?)"
    store.run(f"INSERT OR REPLACE INTO losses {columns}", turn, name, lost.damage, lost.lines)


def count(store: Store, turn: int) -> int:
    return int(store.value("SELECT count(*) FROM losses WHERE turn = ?", turn))


def of_turn(store: Store, turn: int, workspace: str, limit: int = -1) -> list[LostFile]:
    rows = store.rows("SELECT path, damage, lines FROM losses WHERE turn = ? ORDER BY path LIMIT ?", turn, limit)
    return [LostFile(os.path.normpath(os.path.join(workspace, name)), damage, lines) for name, damage, lines in rows]
