"""Ends a process that is stuck, so that a fresh one can take its place.

A thread cannot be stopped, and one that is in a regular expression keeps every other from running. So the timer is
faulthandler's, which needs no Python to run. It prints where each thread is to standard error, and exits.
"""

from __future__ import annotations

import faulthandler
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

STALL_SECONDS = 5  # for which no other thread gets to run
BEAT_SECONDS = 0.5

_lock, _busy = threading.Lock(), threading.Event()
_deadlines: list[float] = []  # one for each piece of work under way
_heart: threading.Thread | None = None


@contextmanager
def watchdog(seconds: float = math.inf) -> Iterator[None]:
    """End the process if it stalls during this work, or soon after the work has taken `seconds`."""
    global _heart
    deadline = time.monotonic() + seconds
    with _lock:
        if not _heart:
            _heart = threading.Thread(target=_beat, daemon=True)
            _heart.start()
        if not _deadlines:
            _wind()
            _busy.set()
        _deadlines.append(deadline)
    try:
        yield
    finally:
        with _lock:
            _deadlines.remove(deadline)
            if not _deadlines:
                _busy.clear()
                faulthandler.cancel_dump_traceback_later()


def _beat() -> None:
    while _busy.wait():
        time.sleep(BEAT_SECONDS)  # most work is over by then, and is not slowed by a second winding
        with _lock:
            if _deadlines and time.monotonic() < min(_deadlines):
                _wind()


def _wind() -> None:
    faulthandler.dump_traceback_later(STALL_SECONDS, exit=True, file=2)
