"""The watchers that a long-lived process keeps on the roots in use. They are only a hint of where to look."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from handrail.history.activities import Activity
from handrail.history.roots import Root
from handrail.settings import Settings
from handrail.store.blobs import Writer
from handrail.store.database import Store
from handrail.system.watcher import Watcher

MAX_ROOTS = 32
PATIENCE_SECONDS = 1  # for which a host's event waits for a point that is being taken in the background


class WatchedRoot:
    def __init__(self, state: str, root: Root, settings: Settings) -> None:
        self.state, self.root, self.settings = state, root, settings
        self.used = time.monotonic()
        self.watcher = Watcher(root.path, lambda folder: folder == state or os.path.basename(folder) == ".git")
        self.pending = threading.Event()  # a point has left work undone
        self.closed = threading.Event()
        self.waited_for = 0  # how many of the hosts' events want a point now
        self.gate = threading.Condition()
        self.has_answered = False  # so the watcher works on this system and this disk
        self.is_busy = False
        self.unhurried: Writer | None = None
        self._looked_everywhere = 0.0
        self._with_gaps: set[str] = set()  # no event says that there is room again for what could not be saved
        self._is_behind = False  # the watcher was read for a point that then failed

    def changes(self, trusted_since: float) -> set[str] | None:
        """Return the folders that have changed since the last point; None to look at everything.

        That is also the answer if everything was last looked at before `trusted_since`.
        """
        changed, was_behind, self._is_behind = self.watcher.changes(), self._is_behind, True
        self.has_answered |= changed is not None
        if changed is None or was_behind or self._looked_everywhere < trusted_since:
            self._looked_everywhere = time.time()
            return None
        return changed | self._with_gaps

    def run_unhurried(self, writer: Writer) -> None:
        """Let a point take as long as a large file needs, unless a host comes to wait for it."""
        writer.seconds, self.unhurried = math.inf, writer

    def hurry(self) -> None:
        if writer := self.unhurried:
            writer.seconds = min(writer.seconds, time.monotonic() - writer.began)

    def recorded(self, unsaved: Iterable[str], *, pending: bool) -> None:
        self._is_behind, self._with_gaps = False, set(map(os.path.dirname, unsaved))
        if pending:
            self.pending.set()
        else:
            self.pending.clear()

    def close(self) -> None:
        self.closed.set()
        self.pending.set()
        self.hurry()
        self.watcher.close()


class Attendant(Protocol):
    def attend(self, watched: WatchedRoot) -> None: ...

    def follow(self, state: str, settings: Settings, activity: Activity) -> None: ...


_lock = threading.Lock()
_watched: dict[tuple[str, int], WatchedRoot] = {}
_attendant: Attendant | None = None


def enable(attendant: Attendant | None) -> None:
    """From now on, watch each root that is used and hand it to the attendant. With None, stop watching."""
    global _attendant
    with _lock:
        _attendant = attendant
        for watched in _watched.values():
            watched.close()
        _watched.clear()


def watch(store: Store, settings: Settings, root: Root) -> None:
    """Note that a conversation is at work in a root."""
    with _lock:
        if not _attendant or root.sparse:
            return
        key = (os.path.realpath(store.root), root.id)
        if (watched := _watched.get(key)) and watched.root == root and not watched.closed.is_set():
            watched.used, watched.settings = time.monotonic(), settings
            return
        if watched or len(_watched) >= MAX_ROOTS:
            _watched.pop(key if watched else min(_watched, key=lambda one: _watched[one].used)).close()
        _watched[key] = WatchedRoot(os.path.realpath(store.root), root, settings)
        _attendant.attend(_watched[key])


def follow(store: Store, settings: Settings, activity: Activity) -> None:
    """Have the attendant follow a job to its end, or a call that the host asks about."""
    with _lock:
        if _attendant:
            _attendant.follow(os.path.realpath(store.root), settings, activity)


def reports_saves(store: Store, root: Root) -> bool:
    return bool((watched := _watched.get((os.path.realpath(store.root), root.id))) and watched.has_answered)


@contextmanager
def turn_at(store: Store, root: Root, *, is_waited_for: bool) -> Iterator[WatchedRoot | None]:
    """Yield a root's watcher, if it has one, to one thread at a time. A thread that a host waits for goes first."""
    watched = _watched.get((os.path.realpath(store.root), root.id))
    if not watched or watched.root != root or watched.closed.is_set():
        yield None
        return
    with watched.gate:
        watched.waited_for += is_waited_for
        while watched.is_busy or (watched.waited_for and not is_waited_for):
            if not watched.gate.wait(PATIENCE_SECONDS) and is_waited_for:
                watched.hurry()
        watched.waited_for -= is_waited_for
        watched.is_busy = True
    try:
        yield watched
    finally:
        with watched.gate:
            watched.is_busy, watched.unhurried = False, None
            watched.gate.notify_all()
