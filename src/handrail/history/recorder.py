"""The points that no event of a host asks for: after a file is saved, and for what did not fit before a call."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from typing import Self

from handrail.history import activities, points, roots, watchers
from handrail.history.activities import Activity, ActivityKind
from handrail.history.points import Cause
from handrail.history.roots import Root
from handrail.history.watchers import WatchedRoot
from handrail.log import tolerating
from handrail.settings import Settings
from handrail.store.database import Store
from handrail.system import processes
from handrail.system.stamps import stamp_at

LIVE_SECONDS = 8 * 3600  # after a conversation's last event in a root
SETTLE_SECONDS = 0.2  # an editor saves in several steps
PAUSE_SECONDS = 1  # between two points, while files keep changing
RETRY_SECONDS = 30
STOP_SECONDS = 5
PROMPT_SECONDS = 3600  # for which the targets of a call that the host asks about are polled


class Recorder:
    """While one is started, this process watches the roots that its guards use. A process has one at most."""

    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self._stopped.clear()
        watchers.enable(self)

    def stop(self) -> None:
        """Wait a while for the points that are under way. One that is cut short does no harm."""
        watchers.enable(None)
        self._stopped.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def attend(self, watched: WatchedRoot) -> None:
        self._run(lambda: _follow_saves(watched))
        self._run(lambda: _finish_pending(watched))

    def follow(self, state: str, settings: Settings, activity: Activity) -> None:
        def work() -> None:
            with tolerating(Exception, doing=f"following call {activity.call}"), Store(state) as store:
                poll = self._poll_targets if activity.kind is ActivityKind.CALL else self._await_end
                poll(store, settings, activity)

        self._run(work)

    def _run(self, work: Callable[[], None]) -> None:
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        self._threads.append(threading.Thread(target=work, daemon=True))
        self._threads[-1].start()

    def _poll_targets(self, store: Store, settings: Settings, call: Activity) -> None:
        """Keep what the person saves in a call's targets while it is open, where no watcher reports that."""
        unwatched = (root for root in activities.roots_of(store, [call]) if not watchers.reports_saves(store, root))
        places = [
            (root, paths)
            for root in unwatched
            if (paths := [one.path for one in call.targets if one.foreseen and one.sparse == root.sparse])
        ]
        stamps: dict[Root, list[str]] = {}
        deadline = time.monotonic() + PROMPT_SECONDS
        while places and not self._stopped.wait(PAUSE_SECONDS / 2) and time.monotonic() < deadline:
            if not _going_on(store, call):
                return
            for root, paths in places:
                if stamps.get(root) != (now := list(map(stamp_at, paths))):
                    stamps[root] = now
                    points.take(store, settings, root, Cause.SAVE)

    def _await_end(self, store: Store, settings: Settings, job: Activity) -> None:
        """Take a point once a job has ended, so that the person's next save is surely theirs."""
        pause = SETTLE_SECONDS
        current: Activity | None = job  # it may have ended already, and needs its point all the same
        while current and not self._stopped.wait(pause):
            pause = min(pause * 1.5, RETRY_SECONDS)
            if not any(map(processes.is_alive, current.processes)):
                for root in activities.roots_of(store, [current]):
                    if os.path.isdir(root.path):
                        points.take(store, settings, root, Cause.SAVE)
                current = _going_on(store, job)


def _going_on(store: Store, activity: Activity) -> Activity | None:
    return next((one for one in activities.refreshed(store) if one.id == activity.id and not one.ended), None)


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
