"""Finding a file by its name or a few of its words: in the history, in the trash, and among the files of today."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from handrail.actions import history
from handrail.actions.session import Session
from handrail.actions.timeline import Page
from handrail.actions.visibility import Visibility
from handrail.errors import HandrailError
from handrail.history import changes, file_versions, roots, timeline
from handrail.history.changes import Change
from handrail.history.search import MatchedLine, Occurrences, Searcher
from handrail.paths import within
from handrail.store import trash, trees
from handrail.store.database import Store
from handrail.store.trash import TrashEntry
from handrail.store.versions import Kind, Version, is_folder, same

BATCH = 400


@dataclass(frozen=True, slots=True)
class Match:
    path: str
    state: str  # removed (from a file that is still there), deleted, trashed or present
    place: MatchedLine | None  # None if only the name matches
    number: int | None = None  # of the last version that had it
    ended_by: Change | None = None
    trashed: TrashEntry | None = None
    is_folder: bool = False
    is_secret: bool = False  # the place is in a secret file, so only the person is shown it


def page(session: Session, text: str, limit: int = 50, offset: int = 0) -> Page[Match]:
    return Page.of(find(session, text), limit, offset)


def find(session: Session, text: str) -> Iterator[Match]:
    """Yield what is gone, the latest first, and then what is still there. Generated files come last in each."""
    if not text.split():
        raise HandrailError("the text to find is empty")
    return _Search(session, text).matches()


class _Search:
    def __init__(self, session: Session, text: str) -> None:
        self._store, self._visibility = session.store, Visibility(session)
        self._workspace = history.up_to_date(session, [history.workspace_of(session)])
        self._searcher, self._is_path = Searcher(self._store, text), "/" in text
        self._is_agent, self._folder = bool(session.caller), os.path.realpath(session.folder)
        self._latest: dict[str, Version | None] = {}
        self._told: set[str] = set()

    def matches(self) -> Iterator[Match]:
        """What is gone is looked for in every root, since a person may not remember the folder."""
        root = roots.at(self._store, self._workspace)
        own = f"+root = {root.id if root else 0}"
        yield from self._in_changes(f"{own} AND generated = ''")
        for entry in trash.entries(self._store):
            yield from self._in_trash(entry)
        yield from self._in_changes(f"NOT {own} AND generated = ''")
        yield from self._in_changes("generated != ''")
        for id, path in self._store.rows("SELECT id, path FROM roots WHERE sparse IS NULL ORDER BY used DESC"):
            is_here = within(self._folder, path) and not within(self._workspace, path)  # another work tree
            if is_here or within(path, self._workspace) or not os.path.lexists(path):
                yield from self._in_tree(roots.Root(id, path))

    def _in_changes(self, condition: str) -> Iterator[Match]:
        below = 2**62
        ids = f"SELECT id FROM changes WHERE id < ? AND {condition} ORDER BY id DESC LIMIT {BATCH}"
        while batch := changes.select(self._store, f"changes.id IN ({ids})", below):
            below = batch[0].id
            batch = [one for one in reversed(batch) if self._visibility.is_near(one.path)]
            self._searcher.read_ahead(one.old for one in batch)
            yield from filter(None, map(self._lost_by, batch))

    def _lost_by(self, change: Change) -> Match | None:
        path, old, search = change.path, change.old, self._searcher.in_version
        latest = self._latest.setdefault(path, change.new)
        if path in self._told or not (old and old.saved):
            return None
        had = self._visible(path, old, search(old))
        is_lost = had.total > 0 and had.total > search(latest).total
        if not (is_lost or (latest is None and self._is_named(path))):
            return None
        if is_lost and change.new is None and file_versions.other_half(self._store, change):
            return None  # it is found under its new name
        self._told.add(path)
        kept = {place.line for place in search(latest).places} if is_lost else set()
        place = next((one for one in had.places if one.line not in kept), had.first)
        known = file_versions.of_path(self._store, path)
        number = next((one.number for one in reversed(known) if same(one.version, old)), None)
        state = "removed" if latest else "deleted"
        return Match(path, state, place, number, change, None, is_folder(old), had.is_secret)

    def _in_trash(self, entry: TrashEntry) -> Iterator[Match]:
        for one in timeline.unpacked(self._store, entry):
            path, version, source = one.path, one.old, one.source
            if version and source and self._visibility.is_near(path):
                had = self._searcher.in_file(source) if version.kind is Kind.FILE else Occurrences()
                had = self._visible(path, version, had)
                if had.total or self._is_named(path):
                    name = path or entry.id
                    yield Match(name, "trashed", had.first, None, None, entry, is_folder(version), had.is_secret)

    def _in_tree(self, root: roots.Root) -> Iterator[Match]:
        tree = self._store.value("SELECT tree FROM points WHERE root = ? ORDER BY id DESC LIMIT 1", root.id)
        state = "present" if os.path.lexists(root.path) else "deleted"
        files = ((root.absolute(name), version) for name, version in _files(self._store, tree))
        while batch := list(islice(files, BATCH)):
            batch = [(path, one) for path, one in batch if path not in self._told and self._visibility.is_near(path)]
            self._searcher.read_ahead(version for _, version in batch)
            for path, version in batch:
                had = self._visible(path, version, self._searcher.in_version(version))
                if had.total or self._is_named(path):
                    self._told.add(path)
                    yield Match(path, state, had.first, is_secret=had.is_secret)

    def _visible(self, path: str, version: Version, found: Occurrences) -> Occurrences:
        """To say that a secret file has some text would give its content away, guess by guess."""
        if found.total and (found.is_secret or self._visibility.is_secret(path, [version])):
            return Occurrences() if self._is_agent else found._replace(is_secret=True)
        return found

    def _is_named(self, path: str) -> bool:
        return self._searcher.in_name(path.replace(os.sep, "/") if self._is_path else os.path.basename(path))


def _files(store: Store, tree: str | None) -> Iterator[tuple[str, Version]]:
    """Yield a tree's files and links, those in generated folders last."""
    generated, later = set[str](), []
    for name, entry in trees.walk(store, tree) if tree else ():
        if is_folder(entry.version):
            if trees.summary_of(entry).generated:
                generated.add(name)
        elif name.rpartition("/")[0] in generated:
            later.append((name, entry.version))
        elif entry.version.kind in (Kind.FILE, Kind.LINK):
            yield name, entry.version
    yield from later
