"""When the home folder's points are taken: a small one's at once, and a large one's by a process of its own."""

from __future__ import annotations

import math
import os
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from handrail.git import process
from handrail.history.home import points, records
from handrail.history.home.scans import FEW_ENTRIES
from handrail.history.points import Cause
from handrail.history.roots import Root
from handrail.log import log_to, tolerating
from handrail.store import blobs
from handrail.store.blobs import Writer
from handrail.store.database import Store
from handrail.store.progress import Progress
from handrail.system import background
from handrail.system.locks import BusyError, lock

FIRST_SECONDS = 0.7  # with what it takes to write the tree, a second
SMALL_SECONDS = 0.5
COMPARE_SECONDS = 10  # of which a little over half is for looking
YIELD_SECONDS = 5  # for a point in the background to be cut short
BACKGROUND_BATCH = 256 * 1024  # a call may have to wait while one is written

_WORKER = "home-worker"


def refresh(store: Store, root: Root, cause: Cause, covered: Collection[str]) -> None:
    """Have the home folder's point brought up to date. `covered` are the conversation's other roots."""
    with records.changing(store, root) as home:
        home.asked, home.covered = time.time(), sorted(covered)
    is_first = not store.value("SELECT 1 FROM points WHERE root = ? LIMIT 1", root.id)
    is_pending = True
    if is_first or (home.entries is not None and home.entries <= FEW_ENTRIES):
        seconds = FIRST_SECONDS if is_first else SMALL_SECONDS
        with (
            suppress(BusyError),
            lock(store.root, points.LOCK, wait=0),
            blobs.writing(store, home.settings, seconds=seconds) as writer,
        ):
            is_pending = points.take(writer, root, cause, hurried=True)
    if is_pending:
        _start_worker(store, root)


def compare(store: Store, root: Root, cause: Cause, covered: Collection[str] | None = None) -> None:
    """Take a point now. If there is no time for all, the background finishes it, and a later notice tells."""
    with records.changing(store, root) as home:
        home.covered = home.covered if covered is None else sorted(covered)
    is_pending = True
    with (
        tolerating(BusyError, doing="comparing the home folder"),
        _ahead_of_the_background(store),
        blobs.writing(store, home.settings, seconds=COMPARE_SECONDS) as writer,
    ):
        is_pending = points.take(writer, root, cause, hurried=True)
    if is_pending:
        _start_worker(store, root)


def complete(store: Store, root: Root, track: Progress) -> None:
    """Take a point, however long that takes."""
    settings = records.get(store, root).settings
    with _ahead_of_the_background(store), blobs.writing(store, settings, seconds=math.inf) as writer:
        points.take(writer, root, Cause.START, hurried=False, track=track)


def work(state: str, folder: str) -> None:
    """Be the background: take points for as long as they are asked for, and nobody else wants to take one."""
    log_to(state)
    if not os.path.isdir(state):
        return
    with (
        tolerating(Exception, doing="saving the home folder"),
        suppress(BusyError),
        Store(state) as store,
        lock(store.root, _WORKER, wait=YIELD_SECONDS),
    ):
        while root := records.find(store, folder):
            began, settings = time.time(), records.get(store, root).settings
            with lock(store.root, points.LOCK), blobs.writing(store, settings, seconds=math.inf) as writer:
                writer.batch = BACKGROUND_BATCH
                with _making_way(writer):
                    points.take(writer, root, Cause.BACKGROUND, hurried=False)
            if writer.seconds < math.inf or records.get(store, root).asked < began:
                return


def _start_worker(store: Store, root: Root) -> None:
    with tolerating(OSError, doing="starting to save the home folder"):
        background.start(work, [str(store.root), root.path], process.current_environment())


@contextmanager
def _ahead_of_the_background(store: Store) -> Iterator[None]:
    with lock(store.root, blobs.MAKE_WAY, shared=True), lock(store.root, points.LOCK, wait=YIELD_SECONDS):
        yield


@contextmanager
def _making_way(writer: Writer) -> Iterator[None]:
    """End a writer's time as soon as someone else wants the lock."""
    done = threading.Event()

    def watch() -> None:
        try:
            while not done.wait(0.1):
                with lock(writer.store.root, blobs.MAKE_WAY, wait=0):
                    pass
        except (BusyError, sqlite3.Error):  # or the state folder has gone
            writer.seconds = time.monotonic() - writer.began

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
