"""Which call may have made a change in the home folder. Its points are not taken around calls, so times decide."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from handrail.history import activities
from handrail.history.activities import ActivityKind
from handrail.history.attribution import ABANDONED_SECONDS, Attribution, Author, Claim
from handrail.history.home import records
from handrail.history.home.routine import Routine, surviving
from handrail.history.home.selection import Selection
from handrail.history.roots import Root
from handrail.store import sqlite_files
from handrail.store.database import Store
from handrail.store.trees import Difference
from handrail.store.versions import Kind, Version
from handrail.system import stamps

JOB_SECONDS = 600  # after its call, for which a job is suspected of what is lost outside the other roots
LATE_SECONDS = 600  # after a call, when the person may as well have removed what is found to be gone
LATEST_CALLS = 5000

NOBODYS = Claim(Author.PERSON)  # or another program's

_WINDOWS = f"""
    SELECT id, turn, opened, closed, id IN (SELECT call FROM home_jobs) FROM calls
    WHERE id > (SELECT max(id) FROM calls) - {LATEST_CALLS} AND writes AND NOT complete
        AND (closed IS NULL OR closed >= ? OR id IN (SELECT call FROM home_jobs))
    ORDER BY id
"""


class Window(NamedTuple):
    """The time in which a call that could not be followed, or its job, may have changed anything."""

    call: int
    turn: int
    start: float
    end: float
    is_job: bool = False


def windows(store: Store, since: float) -> list[Window]:
    found = []
    for call, turn, opened, closed, has_job in store.rows(_WINDOWS, since):
        found.append(Window(call, turn, opened, closed or opened + ABANDONED_SECONDS))
        if has_job and closed:
            found.append(Window(call, turn, closed, closed + JOB_SECONDS, is_job=True))
    return [window for window in found if window.end >= since]


def are_unseen(store: Store) -> bool:
    """Tell whether something unforeseeable has run since the home folder was last looked at."""
    looked = [records.get(store, root).looked for root in records.every(store)]
    return bool(looked and windows(store, max(looked)))


def note_job(store: Store, call: int) -> None:
    """Remember that a call has left a job, until a point has seen all that it did."""
    if any(one.kind is ActivityKind.JOB for one in activities.of_call(store, call)):
        store.run("INSERT OR IGNORE INTO home_jobs (call) VALUES (?)", call)


def ended_jobs(store: Store) -> list[int]:
    noted = [row[0] for row in store.rows("SELECT call FROM home_jobs")]
    alive = {one.call for one in activities.refreshed(store) if not one.ended} if noted else ()
    return [call for call in noted if call not in alive]


def forget_jobs(store: Store, calls: list[int]) -> None:
    store.db.executemany("DELETE FROM home_jobs WHERE call = ?", [(call,) for call in calls])


class Suspects:
    """Answers for the changes that one point has found."""

    def __init__(self, selection: Selection, open_then: list[Window], found: Mapping[str, Difference]) -> None:
        self._selection, self._windows, self._found = selection, open_then, found
        self._of_folder = cache(self._claims_in)
        self._surviving = cache(surviving)
        tops = [path for path in found if not _is_gone(found.get(os.path.dirname(path)))]
        self._changed_in = Counter(map(os.path.dirname, tops))

    def claimed(self, store: Store, root: Root) -> Iterator[tuple[Difference, Claim]]:
        """What is new is never put down to a turn, so no rewind removes it."""
        claims = {path: self.claims(path, one.old, one.new) for path, one in self._found.items()}
        if suspected := {path: self._found[path] for path, own in claims.items() if own}:
            others = {path: one for path, one in self._found.items() if path not in suspected}
            routine = Routine(store, root, self._selection, others)

            def unexplained() -> dict[str, Difference]:
                return {p: one for p, one in suspected.items() if one.old and not routine.explains(p, one.old, one.new)}

            if (suspected := unexplained()) and all(window.end < time.time() for window in self._windows):
                routine.watch([*suspected, *self._found])
                suspected = unexplained()
        for path, difference in self._found.items():
            for claim in claims[path] if path in suspected else [NOBODYS]:
                yield difference, claim

    def claims(self, path: str, old: Version | None, new: Version | None) -> list[Claim]:
        if not (old and self._windows):
            return []
        if new is None:
            return self._of_folder(self._surviving(os.path.dirname(path)))
        is_file = old.kind is new.kind is Kind.FILE
        if is_file and self._selection.is_secret(path, old.mode, old.size):
            return []  # there is no copy, and the person has been told
        is_emptied = is_file and old.size > 0 and new.size == 0
        written = max(map(stamps.changed_at, (path, *sqlite_files.sidecars(path))))
        # A job may run for minutes, in which the person goes on saving their documents.
        suspects_jobs = is_emptied or self._selection.is_settings(path, old.size)
        during = [one for one in self._around(written) if suspects_jobs or not one.is_job]
        return _claims(during, None if is_emptied else Attribution.HOME)

    def claims_at(self, moment: float) -> list[Claim]:
        return _claims(self._around(moment), Attribution.HOME)

    def _claims_in(self, folder: str) -> list[Claim]:
        """Return the claims to what is gone from a folder, whose time is that of the last name to come or go."""
        last = stamps.changed_at(folder)
        if during := self._around(last):
            return _claims(during, None)
        before = [window for window in self._windows if window.start <= last and not window.is_job][-1:]
        if self._selection.is_shared(folder):
            is_soon = bool(before) and time.time() < before[0].end + LATE_SECONDS
            return _claims(before, None if is_soon else Attribution.HOME)
        return _claims(before, Attribution.HOME) if self._changed_in[folder] > 1 else []

    def _around(self, moment: float) -> list[Window]:
        slack = stamps.clock_lag(moment)
        during = [window for window in self._windows if window.start - slack <= moment <= window.end]
        return [window for window in during if not window.is_job] or during


def _claims(during: list[Window], doubt: Attribution | None) -> list[Claim]:
    by_turn = {window.turn: window for window in during}
    if len(by_turn) > 1:
        doubt = Attribution.CONTESTED
    return [
        Claim(Author.AGENT, one.turn, one.call, Attribution.JOB if one.is_job else doubt) for one in by_turn.values()
    ]


def _is_gone(difference: Difference | None) -> bool:
    return difference is not None and difference.new is None
