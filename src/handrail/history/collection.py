"""Erasing the content that no record names. Whatever erases here needs the content lock to be held."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from handrail.history import git_objects, roots
from handrail.history.roots import Root
from handrail.log import tolerating
from handrail.store import blobs, reserve, snapshots, trees
from handrail.store.blobs import DamagedError
from handrail.store.database import Store, from_json
from handrail.store.trees import Entry, Listing
from handrail.system import files

BATCH = 500  # rows
BATCH_BYTES = 8 * 1024**2

_RECORDED = """
    SELECT roots.path, changes.path FROM changes JOIN roots ON roots.id = root WHERE old_digest = ?1 OR new_digest = ?1
    UNION SELECT path, '' FROM steps WHERE old_digest = ?1 OR new_digest = ?1
    UNION SELECT path, name FROM git_files JOIN git_repositories ON id = repository WHERE digest = ?1
"""
_IN_SNAPSHOTS = "SELECT home, name FROM snapshot_files JOIN snapshots ON number = snapshot WHERE digest = ?"


class Reach:
    """Goes through trees, and through each folder that they share only once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._met: set[tuple[str, bool]] = set()
        self.generated: set[str] = set()  # the files that were met in generated folders

    @property
    def listings(self) -> set[str]:
        return {digest for digest, _ in self._met}

    def more(self, tops: Iterable[str]) -> set[str]:
        """Return the digests of the listings that had not been met, and of their files unless those are generated."""
        found: set[str] = set()
        waiting = {(digest, False) for digest in tops}
        while waiting := waiting - self._met:
            self._met |= waiting
            level, waiting = waiting, set()
            for is_generated in {kind for _, kind in level}:
                digests = [digest for digest, kind in level if kind == is_generated]
                found.update(digests)
                entries = (entry for listing in listings(self._store, digests) for entry in listing.values())
                held = self.generated if is_generated else found
                for entry in entries:
                    if entry.listing:
                        waiting.add((entry.listing, bool(entry.summary and entry.summary.generated)))
                    elif entry.version.digest:
                        held.add(entry.version.digest)
        return found


def named(store: Store) -> set[str]:
    """Return the digests of all that a record names, directly or in a tree, without the chunks of large files."""
    reach = Reach(store)
    in_trees = reach.more(row[0] for row in store.rows("SELECT tree FROM points WHERE tree NOT NULL"))
    return (in_trees - {trees.EMPTY}) | reach.generated | referenced(store)


def paths_of(store: Store, digests: Collection[str]) -> dict[str, list[str]]:
    """Return the paths of the files, or folders, that each content was saved from."""
    paths: dict[str, set[str]] = {digest: set() for digest in digests}
    for id, top in roots.paths(store).items() if digests else ():
        own = [row[0] for row in store.rows("SELECT tree FROM points WHERE root = ? AND tree NOT NULL", id)]
        for digest, name in trees.contents(store, own):
            if digest in paths:
                paths[digest].add(Root(id, top).absolute(name))
    for digest, found in paths.items():
        found.update(Root(0, top).absolute(name) for top, name in store.rows(_RECORDED, digest))
        found.update(snapshots.path_of(*row) for row in store.rows(_IN_SNAPSHOTS, digest))
    return {digest: sorted(found) for digest, found in paths.items()}


def referenced(store: Store, but: Collection[str] = ()) -> set[str]:
    """Return what any column that REFERENCES blobs holds, but for those of some tables."""
    references = """
        SELECT name, "from" FROM sqlite_master, pragma_foreign_key_list(name) WHERE type = 'table' AND "table" = 'blobs'
    """
    digests: set[str] = set()
    for table, column in store.rows(references):
        if table not in but:
            digests.update(row[0] for row in store.run(f"SELECT {column} FROM {table} WHERE {column} NOT NULL"))
    return digests


def collect(store: Store) -> None:
    """Erase what nothing names. Every record is read first, so damage to one of them stops this before it starts."""
    git_objects.prune(store)
    with store.transaction():
        store.run("DELETE FROM holds WHERE until < ?", time.time())
    needed = named(store)
    needed |= blobs.chunks_of(store, needed)
    unnamed = {row[0] for row in store.run("SELECT digest FROM blobs")} - needed
    _in_batches(store, "DELETE FROM blobs WHERE digest = ?", unnamed)
    with store.transaction():
        for path in (store.root / "objects").glob("*"):
            row = store.row("SELECT data IS NULL FROM blobs WHERE digest = ?", path.name)
            # A file that is named but has lost its row is left for `verify --repair`.
            if not (row[0] if row else path.name in needed):
                files.remove(str(path))


def give_up(store: Store, digests: Iterable[str]) -> None:
    """Drop content although records name it. They stay, to say that there is no copy. `collect` frees the rest."""
    upsert = """
        INSERT INTO blobs (digest, size, stored, data) VALUES (?, 0, 0, x'')
        ON CONFLICT (digest) DO UPDATE SET stored = 0, data = x''
    """
    _in_batches(store, upsert, digests)


def _in_batches(store: Store, sql: str, digests: Iterable[str]) -> None:
    """What is erased is overwritten, through the write-ahead log. Small batches fit into a disk that is nearly full."""
    waiting = sorted(digests)
    while waiting:
        room = min(BATCH_BYTES, max(blobs.free_bytes(str(store.root)) // 4, reserve.SLICE // 8))
        # Whoever holds the write lock needs no content lock, and may just have named one.
        with store.transaction():
            for _ in range(BATCH):
                if not waiting or room <= 0:
                    break
                digest = waiting.pop()
                room -= store.value("SELECT length(data) FROM blobs WHERE digest = ?", digest) or 0
                with suppress(sqlite3.IntegrityError):
                    store.run(sql, digest)
        store.rows("PRAGMA wal_checkpoint(PASSIVE)")  # so that the next batch writes the log from its start


def listings(store: Store, digests: list[str]) -> Iterator[Listing]:
    """Yield those of some listings that can be read."""
    for start in range(0, len(digests), BATCH):
        small = blobs.read_many(store, some := digests[start : start + BATCH])
        for digest in some:
            with tolerating(DamagedError, doing="reading a folder's listing"):
                yield from_json(small[digest], dict[str, Entry]) if digest in small else trees.read(store, digest)
