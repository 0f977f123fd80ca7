"""Whatever may be changing files now, apart from the person: calls, what they leave running, and rewinds.

An activity joins a root with a point. Once it has ended, it leaves each root with that root's next point.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum

import msgspec

from handrail.history import roots
from handrail.history.roots import Root
from handrail.store.database import Store, from_json, to_json
from handrail.store.targets import Target
from handrail.system import processes
from handrail.system.locks import BusyError, lock
from handrail.system.processes import Process

REWINDING = "rewinding"  # the lock that rewinds share while they last
HOOK_SECONDS = 30  # after a call's result, in which the host's other hooks for it may still write
FORGOTTEN_SECONDS = 86400  # after its end, if one of its roots has had no point since


class ActivityKind(StrEnum):
    CALL = "call"
    JOB = "job"  # what a command has left running
    HOOKS = "hooks"  # the host's other hooks for an edit, such as a formatter
    REWIND = "rewind"


class Activity(msgspec.Struct, kw_only=True, omit_defaults=True):
    id: int = 0
    kind: ActivityKind
    call: int | None = None
    turn: int | None = None
    conversation: int | None = None
    started: float
    ended: float | None = None
    reported: bool = False  # it ended with a result
    roots: dict[int, str] = {}  # with their paths; "" for a sparse one
    folders: list[str] = []  # where it runs
    targets: list[Target] = []
    secret: list[str] = []  # what is copied only if it is a foreseen target
    moved_to: list[str] = []  # where something goes that could not be saved: it must not count as created there
    complete: bool = False  # all its changes are foreseen
    runs: bool = False  # it starts programs
    uses_git: bool = False  # git is foreseen to change something for it
    background: bool = False
    host: Process | None = None
    processes: list[Process] = []  # it lasts while one of these does; a job with none lasts until the next message
    prompted: bool = False  # the host has asked the person about it
    began: float | None = None  # when a prompted call was first seen to be running

    @property
    def tops(self) -> list[str]:
        """The folders of its roots, but for the sparse ones."""
        return list(filter(None, self.roots.values()))


def add(store: Store, activity: Activity) -> None:
    activity.id = store.insert("activities", call=activity.call, state=to_json(activity))


def current(store: Store) -> list[Activity]:
    return _select(store, "1")


def of_call(store: Store, call: int) -> list[Activity]:
    return _select(store, "call = ?", call)


def roots_of(store: Store, own: Iterable[Activity]) -> list[Root]:
    """Where a sparse root overlaps another, that one has the first word."""
    found = filter(None, (roots.get(store, id) for id in {id for one in own for id in one.roots}))
    return sorted(found, key=lambda root: root.sparse)


@contextmanager
def changing(store: Store, activity: Activity) -> Iterator[Activity]:
    """Yield an activity as it is now, and store what is done to it, unless it is no longer on record."""
    with store.transaction(durable=False):
        yield (stored := next(iter(_select(store, "id = ?", activity.id)), activity))
        if stored.ended and not stored.roots:
            store.run("DELETE FROM activities WHERE id = ?", activity.id)
        else:
            store.run("UPDATE activities SET state = ? WHERE id = ?", to_json(stored), activity.id)


def end(store: Store, activity: Activity, *, reported: bool = False) -> None:
    with changing(store, activity) as stored:
        stored.ended = stored.ended or time.time()
        stored.reported |= reported


def refreshed(store: Store) -> list[Activity]:
    """Return the activities, having seen which of them have ended or begun without a word."""
    found, now = [], time.time()
    for activity in current(store):
        if activity.ended:
            if activity.ended < now - FORGOTTEN_SECONDS:
                store.run("DELETE FROM activities WHERE id = ?", activity.id)
                continue
        elif news := _news(store, activity, now):
            with changing(store, activity) as activity:
                for field, value in news.items():
                    setattr(activity, field, value)
        found.append(activity)
    return found


def _news(store: Store, activity: Activity, now: float) -> dict[str, object]:
    host = activity.host
    if activity.kind is ActivityKind.REWIND:
        with suppress(BusyError), lock(store.root, REWINDING, wait=0):
            return {"ended": now}
    if activity.kind is ActivityKind.HOOKS and now > activity.started + HOOK_SECONDS:
        return {"ended": now}
    if activity.processes:
        if any(map(processes.is_alive, activity.processes)):
            return {}
        # A job may have handed its work on to a daemon before it went.
        folders = activity.tops if activity.kind is ActivityKind.JOB else []
        heirs = processes.started_by(host.pid if host else 0, activity.started, folders, only_orphans=True)
        return {"processes": heirs} if heirs else {"ended": now}
    if host and not processes.is_alive(host):
        return {"ended": now}
    is_waiting = activity.kind is ActivityKind.CALL and activity.prompted and activity.runs and not activity.began
    return {"began": now} if is_waiting and host and processes.started_by(host.pid, activity.started) else {}


def _select(store: Store, condition: str, *values: object) -> list[Activity]:
    rows = store.rows(f"SELECT id, state FROM activities WHERE {condition} ORDER BY id", *values)
    return [msgspec.structs.replace(from_json(state, Activity), id=id) for id, state in rows]
