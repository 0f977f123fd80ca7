"""Erasing every saved version of a path, for good.

The records are rewritten so that they never saw the path, and then the content that nothing names is collected.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

import msgspec

from handrail.history import collection, roots
from handrail.paths import fold, within
from handrail.store import blobs, journal, reserve, restores, salvage, trash, trees
from handrail.store.blobs import Writer
from handrail.store.database import Store
from handrail.store.trash import TrashEntry
from handrail.store.trees import Entry, Mark
from handrail.system import files

FORGOTTEN = "its saved versions were erased by `handrail forget`"

_CHANGES = """
    SELECT changes.id, roots.path, changes.path, old_digest, new_digest FROM changes JOIN roots ON roots.id = root
"""
_SNAPSHOT_FILES = "SELECT snapshot, home, name, digest FROM snapshot_files JOIN snapshots ON number = snapshot"

_Way = tuple[str, tuple[str, ...]]  # a listing, and the names that lead from it to the path


@dataclass(frozen=True, slots=True)
class Forgetting:
    """What is held of a path."""

    path: str
    versions: int = 0  # of files, in the history and in snapshots
    trash: tuple[str, ...] = ()  # the entries that it is, or is part of
    snapshots: int = 0
    repositories: tuple[str, ...] = ()  # the git folders in it, whose kept data goes too
    # What may still hold it afterwards:
    same_content: tuple[str, ...] = ()  # other paths
    repositories_around: tuple[str, ...] = ()
    set_aside: tuple[str, ...] = ()  # by `verify --repair`
    exists: bool = False
    unfinished: bool = False  # traces of it, or of what was forgotten before, may be in the database's files

    def __bool__(self) -> bool:
        return bool(self.versions or self.trash or self.repositories)


def preview(store: Store, path: str) -> Forgetting:
    with blobs.keeping(store):
        return _Held(store, path).summary()


def forget(store: Store, path: str) -> Forgetting:
    """If this is cut short, running it again finishes it."""
    with restores.restore_lock(store), blobs.erasing(store.root):
        reserve.release(store.root)
        held = _Held(store, path)
        found = held.summary()
        with store.transaction(), blobs.writing(store) as writer:
            held.drop_records(writer)
            store.run("UPDATE upkeep SET forgetting = 1")
            if found:
                journal.add(store, "forget", target=path, versions=found.versions, trash=found.trash)
        for entry in held.trash:
            if part := held.in_trash(entry):
                trash.erase_part(store, entry, part)
        collection.collect(store)
        left = [one for one in held.digests if store.value("SELECT size FROM blobs WHERE digest = ? AND stored", one)]
        elsewhere = {copied for paths in collection.paths_of(store, left).values() for copied in paths}
        is_scrubbed = store.compact()
        store.run("UPDATE upkeep SET forgetting = ?", not is_scrubbed)
    return replace(found, same_content=tuple(sorted(elsewhere)), unfinished=not is_scrubbed)


class _Held:
    """Finds all that is held at and under one path."""

    def __init__(self, store: Store, path: str) -> None:
        self._store, self._path = store, path
        self._on_the_way: dict[_Way, dict[str, Entry]] = {}
        self._rewritten: dict[_Way, str] = {}
        self._ways: dict[int, _Way] = {}  # by point
        self._roots_inside: list[int] = []
        self.digests = self._in_trees()
        self._changes = self._rows(_CHANGES)
        self._steps = self._rows("SELECT rowid, path, '', old_digest, new_digest FROM steps")
        self._snapshot_files = self._rows(_SNAPSHOT_FILES)
        self._repositories = self._rows("SELECT id, path, '' FROM git_repositories")
        self.trash = [entry for entry in trash.entries(store) if self.in_trash(entry)]

    def summary(self) -> Forgetting:
        known = [row[0] for row in self._store.rows("SELECT path FROM git_repositories")]
        around = [one for one in known if within(self._path, os.path.dirname(one)) and not within(one, self._path)]
        return Forgetting(
            self._path,
            versions=len(self.digests),
            trash=tuple(entry.id for entry in self.trash),
            snapshots=len({number for number, _ in self._snapshot_files}),
            repositories=tuple(one for one in known if within(one, self._path)),
            repositories_around=tuple(around),
            set_aside=tuple(map(str, salvage.set_aside(self._store.root))),
            unfinished=bool(self._store.value("SELECT forgetting FROM upkeep")),
            exists=os.path.lexists(self._path),
        )

    def in_trash(self, entry: TrashEntry) -> str | None:
        """Return where in the trash the path, or the part of it that an entry holds, is kept."""
        item = trash.item(self._store, entry.id)
        if entry.origin and within(entry.origin, self._path):
            return item
        if not entry.origin or not within(self._path, entry.origin):
            return None
        part = os.path.join(item, *_names(self._path, entry.origin))
        return part if not files.obstacle(part) and files.status(part) else None

    def drop_records(self, writer: Writer) -> None:
        store = self._store
        for point, way in self._ways.items():
            if (tree := self._without(writer, way)) != way[0]:
                writer.flush()
                store.run("UPDATE points SET tree = ? WHERE id = ?", tree, point)
        for id, _ in self._changes:
            # So that a rewind of that turn says what it cannot bring back.
            skip = "INSERT OR IGNORE INTO skips (call, path, reason) SELECT call, ?, ? FROM changes"
            store.run(f"{skip} WHERE id = ? AND call NOT NULL", self._path, FORGOTTEN, id)
            store.run("DELETE FROM changes WHERE id = ?", id)
        for root in self._roots_inside:
            store.run("DELETE FROM points WHERE root = ?", root)
        for id, _ in self._steps:
            store.run("DELETE FROM steps WHERE rowid = ?", id)
        for number, name in self._snapshot_files:
            store.run("DELETE FROM snapshot_files WHERE snapshot = ? AND name = ?", number, name)
            store.run("UPDATE snapshots SET size = size - 1 WHERE number = ?", number)
        for id, _ in self._repositories:
            store.run("DELETE FROM git_places WHERE state IN (SELECT id FROM git_states WHERE repository = ?)", id)
            store.run("DELETE FROM git_repositories WHERE id = ?", id)
        store.db.executemany("DELETE FROM holds WHERE digest = ?", zip(self.digests))

    def _in_trees(self) -> set[str]:
        found: list[Entry] = []
        for root, top in roots.paths(self._store).items():
            is_inside = within(top, self._path)
            if not is_inside and not within(self._path, top):
                continue
            if is_inside:
                self._roots_inside.append(root)
            names = ("",) if is_inside else ("", *_names(self._path, top))
            for point, tree in self._store.rows("SELECT id, tree FROM points WHERE root = ? AND tree NOT NULL", root):
                found += self._descend((tree, names))
                if not is_inside:
                    self._ways[point] = (tree, names)
        reach = collection.Reach(self._store)
        below = reach.more(entry.listing for entry in found if entry.listing) - reach.listings
        return {entry.version.digest for entry in found if entry.version.digest} | below | reach.generated

    def _descend(self, way: _Way) -> Iterator[Entry]:
        """Yield the entries at the end of a way, unless it has been gone before."""
        if way not in self._on_the_way:
            digest, (name, *rest) = way
            self._on_the_way[way] = {}
            for listing in collection.listings(self._store, [digest]):
                self._on_the_way[way] = {key: entry for key, entry in listing.items() if fold(key) == fold(name)}
            for entry in self._on_the_way[way].values():
                if not rest:
                    yield entry
                elif entry.listing:
                    yield from self._descend((entry.listing, tuple(rest)))

    def _without(self, writer: Writer, way: _Way) -> str:
        """Return a listing in which the end of the way was never seen."""
        if way not in self._rewritten:
            digest, (_, *rest) = way
            edits = {}
            for name, entry in self._on_the_way[way].items():
                if not rest and entry != trees.ABSENT:
                    edits[name] = trees.UNSEEN
                elif entry.listing and (below := self._without(writer, (entry.listing, tuple(rest)))) != entry.listing:
                    # The mark makes the next scan look here, and save what is still on the disk.
                    summary = trees.summary_of(entry)
                    summary = msgspec.structs.replace(summary, marks=summary.marks | {Mark.URGENT})
                    edits[name] = entry._replace(listing=below, stamp="", summary=summary)
            self._rewritten[way] = trees.write(writer, trees.read(self._store, digest) | edits) if edits else digest
        return self._rewritten[way]

    def _rows(self, query: str) -> list[tuple[int, str]]:
        """Of rows with an id, a folder, a name in it and digests, return the ids and names of those at the path."""
        found = []
        for id, folder, name, *digests in self._store.run(query):
            if within(os.path.normpath(os.path.join(folder, name)), self._path):
                found.append((id, name))
                self.digests.update(filter(None, digests))
        return found


def _names(path: str, folder: str) -> tuple[str, ...]:
    return PurePath(path).parts[len(PurePath(folder).parts) :]
