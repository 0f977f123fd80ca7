"""The points that no event of a host asks for: after a file is saved, and for what did not fit before a call."""

from __future__ import annotations

import os
import threading
import time
from typing import Self

from handrail.history import points, roots, watchers
from handrail.history.points import Cause
from handrail.history.watchers import WatchedRoot
from handrail.log import tolerating
from handrail.store.database import Store

LIVE_SECONDS = 8 * 3600  # after a conversation's last event in a root
SETTLE_SECONDS = 0.2  # an editor saves in several steps
PAUSE_SECONDS = 1  # between two points, while files keep changing
RETRY_SECONDS = 30


class Recorder:
    """While one is started, this process watches the roots that its guards use. A process has one at most."""

    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        watchers.enable(self._attend)

    def stop(self, seconds: float = 5) -> None:
        """Wait for the points that are under way, but no longer than `seconds`: one that is cut short does no harm."""
        watchers.enable(None)
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _attend(self, watched: WatchedRoot) -> None:
        new = [threading.Thread(target=work, args=[watched], daemon=True) for work in (_follow_saves, _finish_pending)]
        self._threads = [*(thread for thread in self._threads if thread.is_alive()), *new]
        for thread in new:
            thread.start()


def _follow_saves(watched: WatchedRoot) -> None:
    while not watched.closed.is_set():
        if (left := watched.used + LIVE_SECONDS - time.monotonic()) <= 0:
            watched.close()
        elif watched.watcher.wait(left) and not watched.closed.wait(SETTLE_SECONDS) and watched.watcher.wait(0):
            began = time.monotonic()
            is_taken = _take(watched, Cause.SAVE)
            # Where a point looks at everything, as on macOS, it must not keep a core busy.
            watched.closed.wait(max(PAUSE_SECONDS, 2 * (time.monotonic() - began)) if is_taken else RETRY_SECONDS)


def _finish_pending(watched: WatchedRoot) -> None:
    while watched.pending.wait() and not watched.closed.is_set():
        watched.closed.wait(0.01 if _take(watched, Cause.BACKGROUND) else RETRY_SECONDS)


def _take(watched: WatchedRoot, cause: Cause) -> bool:
    # A root that is gone may only have been renamed, and a state folder that is gone is not made again for this.
    if not (os.path.isdir(watched.root.path) and os.path.isdir(watched.state)):
        watched.close()
        return False
    with tolerating(Exception, doing=f"taking a point of {watched.root.path}"), Store(watched.state) as store:
        if roots.get(store, watched.root.id) != watched.root:
            watched.close()
            return False
        points.take(store, watched.settings, watched.root, cause)
        return True
    return False
