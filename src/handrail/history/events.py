"""What has happened in a workspace, the latest first: turns, the person's edits between them, rewinds and refusals."""

from __future__ import annotations

import math
import os
from collections.abc import Collection
from typing import NamedTuple

from handrail.history import roots
from handrail.store import blobs
from handrail.store.database import Store, from_json

_HAS_CHANGES = """
    EXISTS (SELECT 1 FROM changes WHERE turn = turns.id) OR EXISTS (SELECT 1 FROM git_changes WHERE turn = turns.id)
    OR EXISTS (SELECT 1 FROM calls JOIN ref_changes ON call = calls.id WHERE turn = turns.id)
    OR EXISTS (SELECT 1 FROM rewinds WHERE turn = turns.id)
"""
_IN_HOME = """
    EXISTS (
        SELECT 1 FROM changes CROSS JOIN roots ON roots.id = root WHERE turn = turns.id AND (
            roots.path = ?2 OR sparse NOT NULL
            AND instr(replace(roots.path || changes.path, '\\', '/'), replace(?2, '\\', '/') || '/') = 1
        )
    )
"""


class TurnStart(NamedTuple):
    at: float
    id: int


class Edits(NamedTuple):
    """What the person changed between two other events."""

    at: float  # of the last of them
    root: int
    first: int  # points
    last: int


class Restore(NamedTuple):
    at: float
    id: int
    turn: int | None  # the earliest that it took back; None for an undo
    redone: bool


class Refusal(NamedTuple):
    """A call that was refused, or put to the person."""

    at: float
    host: str
    tool: str
    target: str
    reason: str
    request: str | None  # set if the person could allow it


Event = TurnStart | Edits | Restore | Refusal


def page(
    store: Store,
    workspace: str,
    limit: int,
    before: float,
    trashing: Collection[int],
    *,
    only_turns: bool = False,
    is_home: bool = False,
) -> tuple[list[Event], float | None]:
    """Return `limit` events with the edits between them, and the `before` of the next page if there is one.

    `trashing` are the turns that put something in the trash. The home folder also has the turns of any workspace that
    changed something in it, outside their projects.
    """
    found: list[TurnStart | Restore | Refusal] = [*_turns(store, workspace, limit + 1, before, trashing, is_home)]
    if not only_turns:
        floor = found[-1].at if len(found) > limit else 0
        found += _restores(store, workspace, limit + 1, floor, before)
        found += _refusals(store, workspace, limit + 1, floor, before)
    found = sorted(found, key=lambda event: -event.at)[: limit + 1]
    following = found[limit - 1].at if len(found) > limit else None
    if only_turns or not (root := roots.at(store, workspace)):
        return list(found[:limit]), following
    newer = [before, *(event.at for event in found)]
    # A turn's message prompts the point that finds the person's last edits, so a turn parts them where it first acts.
    times = (acted(store, event.id) if isinstance(event, TurnStart) else event.at for event in found)
    edges = [*map(min, times, newer), 0.0]
    events: list[Event] = [*_edits(store, root.id, edges[0], before)] if before == math.inf else []
    for index, event in enumerate(found[:limit]):
        events += [event, *_edits(store, root.id, edges[index + 1], edges[index])]
    return events, following


def acted(store: Store, turn: int) -> float:
    """Return a moment after all that came before a turn was seen, and no later than its own first change."""
    first = "SELECT at FROM changes JOIN points ON points.id = point WHERE call = calls.id LIMIT 1"
    seen = f"SELECT ({first}) AS seen FROM calls WHERE turn = ?1 AND seen NOT NULL ORDER BY id LIMIT 1"
    closed = "SELECT coalesce(closed, opened) FROM calls WHERE turn = ?1 ORDER BY id LIMIT 1"
    return float(store.value(f"SELECT coalesce(({seen}), ({closed}), started) FROM turns WHERE id = ?1", turn))


def branch(store: Store, workspace: str, at: float) -> str:
    """Return the branch that the workspace was on at a moment, or nothing if it was on none."""
    if not (root := roots.at(store, workspace)):
        return ""
    git = store.value("SELECT git FROM points WHERE at <= ? AND +root = ? ORDER BY at DESC LIMIT 1", at, root.id)
    head = """
        SELECT digest FROM git_states JOIN git_files USING (repository)
        WHERE git_states.id = ?1 AND name = ?2 AND since <= ?1 ORDER BY since DESC LIMIT 1
    """
    for state, tops in store.rows("SELECT state, tops FROM git_places WHERE point = ?", git):
        for own, top in from_json(tops, dict[str, str]).items():
            if top == os.curdir and (digest := store.value(head, state, f"{own}HEAD")):
                text = os.fsdecode(blobs.read_many(store, [digest]).get(digest, b"")).strip()
                name = text.partition("ref: refs/heads/")[2]
                return "" if name == ".invalid" else name  # a reftable keeps HEAD elsewhere
    return ""


def _turns(
    store: Store, workspace: str, limit: int, before: float, trashing: Collection[int], is_home: bool
) -> list[TurnStart]:
    own = f"(workspace = ?2 OR {_IN_HOME})" if is_home else "workspace = ?2"
    query = f"""
        SELECT turns.started, turns.id FROM turns CROSS JOIN conversations ON conversations.id = conversation
        WHERE turns.started < ?1 AND {own} AND (turns.id IN ({", ".join(map(str, trashing))}) OR {_HAS_CHANGES})
        ORDER BY turns.started DESC LIMIT {limit:d}
    """
    return [TurnStart(*row) for row in store.rows(query, before, workspace)]


def _restores(store: Store, workspace: str, limit: int, floor: float, before: float) -> list[Restore]:
    query = "SELECT at, id, turn, state FROM rewinds WHERE workspace = ? AND at >= ? AND at < ?"
    rows = store.rows(f"{query} ORDER BY id DESC LIMIT ?", workspace, floor, before, limit)
    return [Restore(at, id, turn, state == "redone") for at, id, turn, state in rows]


def _refusals(store: Store, workspace: str, limit: int, floor: float, before: float) -> list[Refusal]:
    query = """
        SELECT at, host, coalesce(tool, ''), coalesce(target, ''), coalesce(reason, ''), ref
        FROM journal CROSS JOIN conversations
        ON host = substr(caller, 1, instr(caller, ':') - 1) AND session = substr(caller, instr(caller, ':') + 1)
        WHERE kind = 'guard-block' AND workspace = ? AND at >= ? AND at < ? ORDER BY at DESC LIMIT ?
    """
    return [Refusal(*row) for row in store.rows(query, workspace, floor, before, limit)]


def _edits(store: Store, root: int, since: float, before: float) -> list[Edits]:
    between = "SELECT id FROM points WHERE at >= ? AND at < ? AND +root = ? ORDER BY at {} LIMIT 1"
    ends = [store.value(between.format(order), since, before, root) for order in ("ASC", "DESC")]
    own = "SELECT point FROM changes WHERE author = 'person' AND root = ? AND point BETWEEN ? AND ? AND generated = ''"
    first, last = (store.value(f"{own} ORDER BY point {order} LIMIT 1", root, *ends) for order in ("ASC", "DESC"))
    return [Edits(store.value("SELECT at FROM points WHERE id = ?", last), root, first, last)] if last else []
