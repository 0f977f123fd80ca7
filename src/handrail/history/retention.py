"""Keeping the store bounded. A record goes first, and content only once nothing names it."""

from __future__ import annotations

import math
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from handrail.errors import HandrailError
from handrail.history import collection, git_objects, pieces, room
from handrail.history.pieces import DAY, Piece, PieceKind, Worth
from handrail.history.room import Goal
from handrail.log import tolerating
from handrail.settings import Settings
from handrail.store import blobs, copies, journal, reserve, snapshots, trash
from handrail.store.database import Store
from handrail.system.locks import WAIT_SECONDS, BusyError

SPARED_SECONDS = 7 * DAY  # from every default limit
DEFAULT_DAYS = 30
DEFAULT_TRASH = 200
# Shares of the cap. Each kind of content is saved until more than ROOMY is in use.
ROOMY = 0.8  # pruning starts here, and comes back to here if it can
TIGHT = 0.9
FULL = 0.95

_EXPIRED_TURNS = """
    DELETE FROM turns WHERE started < ?1
    AND NOT EXISTS (SELECT 1 FROM calls WHERE turn = turns.id AND coalesce(closed, opened) >= ?1)
    AND NOT EXISTS (SELECT 1 FROM changes WHERE turn = turns.id)
    AND NOT EXISTS (SELECT 1 FROM rewinds WHERE turn = turns.id)
"""


@dataclass(frozen=True, slots=True)
class Pruned:
    turns: int = 0
    trash: int = 0
    snapshots: int = 0
    points: int = 0
    generated: int = 0  # saved versions of generated files
    bytes: int = 0


def usage(store: Store) -> int:
    """Return how many bytes saved content, the trash and the git objects that only Handrail holds take."""
    return _quick_usage(store) + git_objects.stored_bytes(store)


def prune_if_due(store: Store, settings: Settings) -> None:
    """Prune once a day, and sooner when the store fills. It waits for nobody, and a failure stops no turn."""
    with tolerating(HandrailError, OSError, sqlite3.OperationalError, doing="pruning"), suppress(BusyError):
        pruned, then = store.rows("SELECT pruned, stored_when_pruned FROM upkeep")[0]
        cap, used = blobs.cap(settings), _quick_usage(store)
        step = cap / 50 if used > cap * ROOMY else cap / 20
        if abs(time.time() - pruned) > DAY or used > then + step or (used > cap and used != then):
            prune(store, settings, wait=0)
    reserve.refill(store.root)


def make_room_for(store: Store, settings: Settings, paths: Iterable[str]) -> bool:
    """Prune enough for some files that did not fit, unless others keep saving. Return whether that freed any room."""
    with suppress(BusyError):
        return prune(store, settings, wait=2, wanted=sum(map(copies.total_size, paths))).bytes > 0
    return False


def prune(store: Store, settings: Settings, wait: float = WAIT_SECONDS, wanted: int = 0) -> Pruned:
    """Erase what is beyond the limits, and what it takes to have room for `wanted` more bytes."""
    now, cap = time.time(), blobs.cap(settings)
    oldest = now - (settings.keep_days or DEFAULT_DAYS) * DAY
    with blobs.erasing(store.root, wait):
        before = usage(store)
        reserve.release(store.root)
        erased = _erase(store, [piece for piece in pieces.of_history(store, oldest) if piece.at < oldest])
        _expire(store, oldest)
        erased[PieceKind.TRASH] += prune_trash(store, settings)
        erased_snapshots = _prune_snapshots(store, settings)
        collection.collect(store)
        goals = [Goal(cap * ROOMY, Worth.ORDINARY), Goal(cap * TIGHT, Worth.ORDINARY), Goal(cap, Worth.LATEST)]
        if cap * FULL - wanted < cap * ROOMY:
            goals.insert(0, Goal(cap * FULL - wanted, Worth.ORDINARY))
        if (used := usage(store)) > goals[0].size and (
            chosen := room.choose(store, used, goals, _spared_since(settings.max_store_bytes), oldest)
        ):
            erased += _erase(store, chosen)
            collection.collect(store)
            used = usage(store)
    with store.transaction(durable=False):
        store.run("UPDATE upkeep SET pruned = ?, stored_when_pruned = ?", now, _quick_usage(store))
    if used < before:
        store.scrub(wait=min(wait, 1))
    turns, points, generated = (erased[kind] for kind in (PieceKind.TURN, PieceKind.POINT, PieceKind.CONTENT))
    return Pruned(turns, erased[PieceKind.TRASH], erased_snapshots, points, generated, max(before - used, 0))


def prune_trash(store: Store, settings: Settings, *, keep: str | None = None) -> int:
    """Erase the entries beyond the limits, but never `keep`. Return how many went."""
    entries, now = sorted(trash.entries(store), key=lambda entry: entry.id != keep), time.time()
    doomed = [
        entry
        for place, entry in enumerate(entries)
        if entry.id != keep
        and (
            (place >= (settings.keep_trash or DEFAULT_TRASH) and entry.deleted < _spared_since(settings.keep_trash))
            or (settings.keep_days and entry.deleted < now - settings.keep_days * DAY)
        )
    ]
    _erase_trash(store, [entry.id for entry in reversed(doomed)])
    return len(doomed)


def _quick_usage(store: Store) -> int:
    return blobs.stored_bytes(store) + sum(entry.size for entry in trash.entries(store))


def _spared_since(limit: int | None) -> float:
    """Return the time since which a limit erases nothing: only a default one spares anything."""
    return time.time() - SPARED_SECONDS if limit is None else math.inf


def _prune_snapshots(store: Store, settings: Settings) -> int:
    before = store.value("SELECT count(*) FROM snapshots")
    for home, backups in store.rows("SELECT DISTINCT home, backup FROM snapshots"):
        for newest in snapshots.listed(store, home, backups=bool(backups))[:1]:
            snapshots.prune(store, home, settings, newest)
    return int(before - store.value("SELECT count(*) FROM snapshots"))


def _expire(store: Store, oldest: float) -> None:
    """Drop the old rows that have nothing left to show."""
    with store.transaction():
        store.run(_EXPIRED_TURNS, oldest)
        store.run("DELETE FROM conversations WHERE id NOT IN (SELECT conversation FROM turns)")
        store.run("DELETE FROM roots WHERE used < ? AND id NOT IN (SELECT root FROM points)", oldest)


def _erase(store: Store, doomed: Sequence[Piece]) -> Counter[PieceKind]:
    """What can be rebuilt goes first, in case this is cut short."""
    counts = Counter(piece.kind for piece in doomed)
    collection.give_up(store, [str(piece.id) for piece in doomed if piece.kind is PieceKind.CONTENT])
    _erase_trash(store, [str(piece.id) for piece in doomed if piece.kind is PieceKind.TRASH])
    if counts.keys() - {PieceKind.TRASH}:
        with store.transaction():
            pieces.erase_records(store, doomed)
            turns, points, generated = (counts[kind] for kind in (PieceKind.TURN, PieceKind.POINT, PieceKind.CONTENT))
            journal.add(store, "prune", removedTurns=turns, removedPoints=points, removedGenerated=generated)
    return counts


def _erase_trash(store: Store, ids: list[str]) -> None:
    for id in ids:
        trash.erase(store, id)
    if ids:
        journal.add(store, "prune", removedTrash=len(ids), trash=ids)
