"""Telling the routine of other programs from an accident. Nothing says who wrote a file, so this goes by signs."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

from handrail.history import changes
from handrail.history.home.selection import Selection
from handrail.history.roots import Root
from handrail.paths import lineage
from handrail.store.database import Store
from handrail.store.trees import Difference
from handrail.store.versions import Kind, Version
from handrail.system import stamps, walk
from handrail.system.identity import birth

REMEMBERED = 5000  # changes that no turn made
REMEMBERED_SECONDS = 7 * 86400
RECENT_SECONDS = 3600
JUST_SECONDS = 600
WATCH_SECONDS = 0.3  # for which the places of suspected losses are watched, once the calls are over
WATCHED_FOLDERS = 200


class Routine:
    """What has been seen to change while no call was running."""

    def __init__(self, store: Store, root: Root, selection: Selection, others: Mapping[str, Difference]) -> None:
        """`others` are the differences of this point that no call can have made."""
        self._selection, self._now = selection, time.time()
        self._replaced: dict[str, set[int]] = defaultdict(set)  # each with the points that saw it
        self._busy: set[str] = set()
        self._rotating: dict[str, set[int]] = defaultdict(set)
        self._stirring: set[str] = set()  # paths and places that went on changing while they were watched
        self._shedding: set[str] = set()  # places that lost a file meanwhile
        theirs = "author = 'person' AND point IN (SELECT id FROM points WHERE root = ? AND at > ?)"
        earlier = changes.select(store, theirs, root.id, self._now - REMEMBERED_SECONDS, newest=REMEMBERED)
        came = {one.path for one in earlier if one.old is None and one.at > self._now - RECENT_SECONDS}
        seen = [(one.point, one.path, one.old, one.new) for one in earlier]
        for point, path, old, new in (*seen, *((0, path, one.old, one.new) for path, one in others.items())):
            if old and old.kind is Kind.FILE:
                self._busy.add(place := self._place(path))
                if new:
                    self._replaced[path].add(point)
                elif path in came or selection.application(path):
                    self._rotating[place].add(point)

    def watch(self, paths: Iterable[str]) -> None:
        """Look twice at the folders of some paths. What still changes when no call runs is another program's."""
        folders = list(dict.fromkeys(map(surviving, dict.fromkeys(map(os.path.dirname, paths)))))[:WATCHED_FOLDERS]
        first = {folder: stamps_in(folder) for folder in folders}
        time.sleep(WATCH_SECONDS)
        for folder, before in first.items():
            after = stamps_in(folder)
            for name in {name for name, _ in before.items() ^ after.items()}:
                self._stirring.add(path := os.path.join(folder, name))
                if not self._selection.is_shared(place := self._place(path)):
                    self._stirring.add(place)
                    if name not in after:
                        self._shedding.add(place)

    def explains(self, path: str, old: Version, new: Version | None) -> bool:
        if new is None:
            return self._explains_loss(path, old)
        selection, place, age = self._selection, self._place(path), self._now - old.mtime_ns / 1e9
        is_by_hand = selection.is_written_by_hand(path)
        if path in self._stirring:
            return True
        if len(self._replaced.get(path, ())) >= (2 if is_by_hand else 1):
            return bool(new.size or selection.application(path)) and not (is_by_hand and not new.size)
        if is_by_hand or age > RECENT_SECONDS:
            return False
        if not selection.application(path):
            return place in self._stirring
        # A program that has been there for a while wrote this just before the turn, and so may be at it again.
        is_in_use = age < JUST_SECONDS < self._now - (birth(place) or self._now) and bool(new.size)
        return place in self._stirring or place in self._busy or is_in_use

    def _explains_loss(self, path: str, old: Version) -> bool:
        selection, folder = self._selection, surviving(os.path.dirname(path))
        if selection.is_shared(folder) or selection.is_written_by_hand(path):
            return False
        if place := selection.application(path):
            return path in self._stirring or place in self._rotating or place in self._shedding
        is_rotating = len(self._rotating.get(folder, ())) > 1 or folder in self._shedding
        return is_rotating and folder == os.path.dirname(path) and self._now - old.mtime_ns / 1e9 < RECENT_SECONDS

    def _place(self, path: str) -> str:
        return self._selection.application(path) or os.path.dirname(path)


def surviving(folder: str) -> str:
    """Return the nearest folder that is still there."""
    return next((above for above in lineage(folder) if os.path.isdir(above)), folder)


def stamps_in(folder: str) -> dict[str, str]:
    try:
        return {name: stamps.stamp(found) for name, found in walk.list_folder(folder).items()}
    except OSError:
        return {}  # the scan has reported it
