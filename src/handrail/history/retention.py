"""Keeping the store bounded. A record goes first, and content only once nothing names it."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from handrail.errors import HandrailError
from handrail.settings import Settings
from handrail.store import blobs, journal, reserve, snapshots, trash, trees
from handrail.store.database import Store
from handrail.system import files
from handrail.system.locks import WAIT_SECONDS, BusyError, lock

DAY = 86400
SPARED_SECONDS = 7 * DAY  # from every default limit
DEFAULT_DAYS = 30
DEFAULT_TRASH = 200
BATCH = 500
ROOMY = 0.8  # of the cap: pruning stops here, so that the next turn has room

_TURNS = """
    SELECT turns.id, workspace, max(
        turns.started,
        coalesce((SELECT max(coalesce(closed, opened)) FROM calls WHERE turn = turns.id), 0),
        coalesce((SELECT max(seen) FROM calls JOIN changes ON call = calls.id WHERE turn = turns.id), 0),
        coalesce((SELECT max(at) FROM rewinds WHERE turn = turns.id), 0)
    ) AS at
    FROM turns JOIN conversations ON conversations.id = conversation
    WHERE NOT EXISTS (SELECT 1 FROM rewinds WHERE turn = turns.id AND state IN ('rewinding', 'redoing'))
    AND NOT EXISTS (SELECT 1 FROM calls JOIN watches ON call = calls.id WHERE turn = turns.id AND since > ?)
"""
_WEIGHT = """
    SELECT sum(stored) FROM blobs WHERE digest IN (
        SELECT old_digest FROM calls JOIN changes ON call = calls.id WHERE turn = ?1
        UNION SELECT new_digest FROM calls JOIN changes ON call = calls.id WHERE turn = ?1
        UNION SELECT old_digest FROM rewinds JOIN steps ON rewind = rewinds.id WHERE turn = ?1
    )
"""


@dataclass(slots=True)
class Pruned:
    turns: int = 0
    trash: int = 0
    snapshots: int = 0
    checkpoints: int = 0
    bytes: int = 0


class _Item(NamedTuple):
    at: float
    weight: float  # erasing it frees no more than this
    is_latest: bool  # it is what the person would take back next
    erase: Callable[[], None]


def usage(store: Store) -> int:
    """Return how many bytes saved content and the trash take."""
    return blobs.stored_bytes(store) + sum(entry.size for entry in trash.entries(store))


def prune_if_due(store: Store, settings: Settings) -> None:
    """Prune once a day, and sooner when the store fills. It waits for nobody, and a failure stops no turn."""
    pruned, stored, then = store.rows("SELECT pruned, stored, stored_when_pruned FROM upkeep")[0]
    reserve.refill(store.root)
    cap = blobs.cap(settings)
    has_grown = stored > then + cap / 20 or (stored != then and stored > cap * ROOMY)
    if abs(time.time() - pruned) > DAY or has_grown or (settings.max_store_bytes and usage(store) > cap):
        with suppress(HandrailError, OSError, sqlite3.OperationalError):
            prune(store, settings, wait=0)


def prune(store: Store, settings: Settings, wait: float = WAIT_SECONDS) -> Pruned:
    pruned, before = Pruned(), usage(store)
    with lock(store.root, "content", wait=wait):
        pruned.trash = prune_trash(store, settings)
        pruned.snapshots = _prune_snapshots(store, settings)
        _expire(store, settings, pruned)
        _collect(store)
        _make_room(store, settings, pruned)
    pruned.bytes = max(before - usage(store), 0)
    with store.transaction(durable=False):
        store.run("UPDATE upkeep SET pruned = ?, stored_when_pruned = stored", time.time())
        if pruned.turns or pruned.checkpoints:
            journal.add(store, "prune", removedTurns=pruned.turns, removedCheckpoints=pruned.checkpoints)
    return pruned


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


def collect_if_idle(store: Store) -> bool:
    """Erase the content that nothing names, unless another process is saving. Return whether that freed any."""
    before = blobs.stored_bytes(store)
    with suppress(BusyError), lock(store.root, "content", wait=0):
        _collect(store)
    return blobs.stored_bytes(store) < before


def shrink(store: Store) -> None:
    """Give the database's unused pages back to the disk, if that is worth it and there is room to."""
    if store.value("PRAGMA freelist_count") * 10 > store.value("PRAGMA page_count"):
        with suppress(sqlite3.OperationalError):
            store.run("VACUUM")
            store.rows("PRAGMA wal_checkpoint(TRUNCATE)")


def named(store: Store) -> set[str]:
    """Return the digests of all the content that a record names."""
    references = """
        SELECT name, "from" FROM sqlite_master, pragma_foreign_key_list(name) WHERE type = 'table' AND "table" = 'blobs'
    """
    digests = {digest for digest, _ in in_trees(store)}
    for table, column in store.rows(references):
        digests.update(row[0] for row in store.run(f"SELECT DISTINCT {column} FROM {table} WHERE {column} NOT NULL"))
    return digests


def in_trees(store: Store) -> Iterator[tuple[str, str]]:
    """Yield the digests and paths in every checkpoint and watch."""
    roots = "SELECT tree FROM checkpoints UNION SELECT checkpoint FROM watches UNION SELECT targets FROM watches"
    return trees.contents(store, [row[0] for row in store.rows(roots) if row[0]])


def _collect(store: Store) -> None:
    """Erase the content that nothing names, while holding the content lock."""
    with store.transaction():
        store.run("DELETE FROM holds WHERE until < ?", time.time())
    unnamed = sorted({row[0] for row in store.run("SELECT digest FROM blobs")} - named(store))
    # In batches, which keep the log small and other processes moving.
    for start in range(0, len(unnamed), BATCH):
        # Whoever holds the write lock needs no content lock, and may just have named one.
        with suppress(sqlite3.IntegrityError), store.transaction():
            store.db.executemany("DELETE FROM blobs WHERE digest = ?", zip(unnamed[start : start + BATCH]))
    with store.transaction():
        large = {row[0] for row in store.rows("SELECT digest FROM blobs WHERE data IS NULL")}
        for path in (store.root / "objects").glob("*"):
            if path.name not in large:
                files.remove(str(path))


def _spared_since(limit: int | None) -> float:
    """Return the time since which a limit erases nothing: only a default one spares anything."""
    return time.time() - SPARED_SECONDS if limit is None else float("inf")


def _prune_snapshots(store: Store, settings: Settings) -> int:
    before = store.value("SELECT count(*) FROM snapshots")
    for home, backups in store.rows("SELECT DISTINCT home, backup FROM snapshots"):
        for newest in snapshots.listed(store, home, backups=bool(backups))[:1]:
            snapshots.prune(store, home, settings, newest)
    return int(before - store.value("SELECT count(*) FROM snapshots"))


def _expire(store: Store, settings: Settings, pruned: Pruned) -> None:
    oldest = time.time() - (settings.keep_days or DEFAULT_DAYS) * DAY
    with store.transaction():
        expired = f"DELETE FROM turns WHERE id IN (SELECT id FROM ({_TURNS}) WHERE at < ?)"
        pruned.turns += store.run(expired, oldest, oldest).rowcount
        store.run("DELETE FROM conversations WHERE id NOT IN (SELECT conversation FROM turns)")
        pruned.checkpoints += store.run("DELETE FROM checkpoints WHERE used < ?", oldest).rowcount


def _make_room(store: Store, settings: Settings, pruned: Pruned) -> None:
    """Erase the oldest things. What the person would take back next goes only if the cap itself is passed."""
    cap, spared_since = blobs.cap(settings), _spared_since(settings.max_store_bytes)
    if usage(store) <= cap * ROOMY:
        return
    items = sorted((item for item in _items(store, pruned) if item.at < spared_since), key=lambda item: item.at)
    for is_latest, goal in ((False, cap * ROOMY), (True, cap)):
        waiting = [item for item in reversed(items) if item.is_latest == is_latest]
        while waiting and (excess := float(usage(store) - goal)) > 0:
            while waiting and excess > 0:
                item = waiting.pop()
                item.erase()
                excess -= item.weight
            _collect(store)


def _items(store: Store, pruned: Pruned) -> Iterator[_Item]:
    def erase_entry(id: str) -> None:
        _erase_trash(store, [id])
        pruned.trash += 1

    def erase_checkpoint(workspace: str) -> None:
        with store.transaction():
            pruned.checkpoints += store.run("DELETE FROM checkpoints WHERE workspace = ?", workspace).rowcount

    def erase_turn(turn: int) -> None:
        """The turn itself stays, since its conversation may still be at it."""
        with store.transaction():
            for table in ("changes", "ref_changes", "skips", "watches"):
                store.run(f"DELETE FROM {table} WHERE call IN (SELECT id FROM calls WHERE turn = ?)", turn)
            store.run("DELETE FROM rewinds WHERE turn = ?", turn)
        pruned.turns += 1

    for place, entry in enumerate(trash.entries(store)):
        yield _Item(entry.deleted, entry.size, place == 0, partial(erase_entry, entry.id))
    for place, (workspace, used) in enumerate(store.rows("SELECT workspace, used FROM checkpoints ORDER BY used DESC")):
        yield _Item(used, float("inf"), place == 0, partial(erase_checkpoint, workspace))
    met = set()
    for turn, workspace, at in store.rows(f"{_TURNS} ORDER BY turns.id DESC", time.time() - DAY):
        if weight := store.value(_WEIGHT, turn):
            yield _Item(at, weight, workspace not in met, partial(erase_turn, turn))
            met.add(workspace)


def _erase_trash(store: Store, ids: list[str]) -> None:
    for id in ids:
        trash.erase(store, id)
    if ids:
        journal.add(store, "prune", removedTrash=len(ids), trash=ids)
