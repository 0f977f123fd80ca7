"""The points that are taken around a call, a turn and a rewind."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from handrail.errors import HandrailError
from handrail.history import activities, coverage, points, results, retention, roots, watchers
from handrail.history.activities import Activity, ActivityKind
from handrail.history.coverage import Site
from handrail.history.home import records, schedule, suspects
from handrail.history.points import Cause
from handrail.history.roots import Root
from handrail.log import tolerating
from handrail.model import Effects
from handrail.paths import lineage, parent_of, within
from handrail.settings import Settings
from handrail.store import targets
from handrail.store.database import Store
from handrail.store.targets import Target
from handrail.store.versions import Unsaved, Version
from handrail.system import processes
from handrail.system.locks import lock


@dataclass(frozen=True, slots=True)
class Plan:
    """What is known of a call before it runs."""

    call: int
    turn: int
    cwd: str
    effects: Effects
    extras: tuple[str, ...] = ()  # files to save in case the call changes them
    secret: tuple[str, ...] = ()  # those of them that are only compared, beside the site's credentials
    runs: bool = False  # it starts programs
    background: bool = False
    prompted: bool = False
    host: int | None = None  # the process that runs it


@dataclass(frozen=True, slots=True)
class Saved:
    unsaved: tuple[Unsaved, ...] = ()  # the foreseen targets that could not be saved
    at_risk: tuple[Unsaved, ...] = ()  # what else a call that cannot be followed could destroy for good


def at_moment(store: Store, settings: Settings, site: Site, cause: Cause) -> list[Root]:
    """Take the points of a conversation's start, of a message, or of a turn's end. Return the roots."""
    began, own = time.monotonic(), [one for one in activities.current(store) if one.conversation == site.conversation]
    for activity in own:
        is_unseen_job = activity.kind is ActivityKind.JOB and not activity.processes
        if activity.kind is ActivityKind.HOOKS or (is_unseen_job and cause is Cause.MESSAGE):
            activities.end(store, activity)
    known = coverage.own(store, site)
    _take(store, settings, known, cause, began=began)
    linked, _ = coverage.linked(store, site, known)
    others = [root for root in dict.fromkeys([*linked, *activities.roots_of(store, own)]) if root not in known]
    _take(store, settings, others, cause, began=began)
    return [*known, *others]


def before(store: Store, settings: Settings, site: Site, plan: Plan) -> Saved:
    """Save durably, within `saveSeconds`. From now on, what changes may be the call's doing."""
    began = time.monotonic()
    saved, was_full = _before(store, settings, site, plan, began)
    wanted = [gap.path for gap in (*saved.unsaved, *saved.at_risk)]
    if was_full and wanted and retention.make_room_for(store, settings, wanted):
        withdraw(store, plan.call)
        saved, _ = _before(store, settings, site, plan, began)
    return saved


def withdraw(store: Store, call: int) -> None:
    """The call will not run after all."""
    with store.transaction(durable=False):
        store.run("DELETE FROM activities WHERE call = ?", call)
        store.run("DELETE FROM skips WHERE call = ?", call)
        results.disown(store, "call = ?", call)


def prompted(store: Store, settings: Settings, call: int) -> None:
    """The host is asking the person about a call, and they may go on working meanwhile."""
    for activity in activities.of_call(store, call):
        with activities.changing(store, activity) as stored:
            stored.prompted = True
        if not activity.prompted:
            watchers.follow(store, settings, activity)


def so_far(store: Store, settings: Settings, call: int) -> bool:
    """Tell whether a call that may go on has changed anything that was foreseen."""
    _take(store, settings, activities.roots_of(store, activities.of_call(store, call)), Cause.LOOK)
    return bool(store.value("SELECT 1 FROM changes WHERE call = ? AND foreseen LIMIT 1", call))


def after(store: Store, settings: Settings, call: int, *, reported: bool, seconds: float | None = None) -> bool:
    """Record what a call has changed, and return whether it has changed anything.

    `reported` says that its result has come, and `seconds` how long the host says that it ran.
    """
    now, own = time.time(), activities.of_call(store, call)
    running = next((one for one in own if one.kind is ActivityKind.CALL), None)
    remainder = None
    if running and not running.ended:
        remainder = _remainder(running, reported=reported)
        with store.transaction(durable=False):
            activities.end(store, running, reported=reported)
            if remainder:
                activities.add(store, remainder)
    try:
        _take(store, settings, activities.roots_of(store, own), Cause.AFTER_CALL)
    finally:
        results.conclude(store, call, running, reported=reported, began=None if seconds is None else now - seconds)
    if remainder and remainder.processes:
        watchers.follow(store, settings, remainder)
    return results.has_changed(store, call)


def after_hooks(store: Store, settings: Settings, site: Site, call: int) -> None:
    """The host has run all its hooks for a call, so what has changed since its result is the call's too."""
    own = activities.of_call(store, call)
    for activity in own:
        if activity.kind is ActivityKind.HOOKS:
            activities.end(store, activity)
    known = coverage.own(store, site)
    _take(store, settings, list(dict.fromkeys([*known, *activities.roots_of(store, own)])), Cause.AFTER_CALL)
    results.include_hooks(store, call, [root.id for root in known])


def catch_up(store: Store, settings: Settings, workspace: str, paths: Collection[str] = ()) -> None:
    """Record what a workspace's calls and jobs have changed so far, and anyone has in the roots of `paths`."""
    conversations = {row[0] for row in store.rows("SELECT id FROM conversations WHERE workspace = ?", workspace)}
    own = [one for one in activities.current(store) if one.conversation in conversations]
    with tolerating(HandrailError, OSError, doing="bringing the history up to date"):
        around = [root for path in paths for root in roots.around(store, path)[:1]]
        whole = (root for root in around if not root.home)
        _take(store, settings, list(dict.fromkeys((*activities.roots_of(store, own), *whole))), Cause.LOOK)
        for root in records.every(store) if settings.save_home else ():
            if root in around or suspects.are_unseen(store):
                schedule.compare(store, root, Cause.LOOK)


@contextmanager
def rewinding(
    store: Store, settings: Settings, workspace: str, paths: Collection[str], written: Mapping[str, Version]
) -> Iterator[None]:
    """Take a point before and after a rewind, which is the author of all that changes at and under `paths` meanwhile.

    A rewind saves what it replaces by itself, so it goes ahead even if these points cannot be taken.
    The files that it has `written` need not be read.
    """
    listed = set(paths)
    tops = [path for path in listed if listed.isdisjoint(lineage(parent_of(path)))]
    folders = {os.path.dirname(path) for path in tops} | {workspace}
    around = {root for folder in folders if (root := roots.whole_around(store, folder))}
    wanted = [
        Target(path, tree=True, foreseen=True, sparse=not any(within(path, one.path) for one in around))
        for path in tops
    ]
    # A folder that only gets its mode back may hold credentials, and much else that the rewind leaves alone.
    if staying := {one.path for one in wanted if one.sparse and os.path.isdir(one.path)}:
        inside = [path for path in listed if not staying.isdisjoint(lineage(path))]
        wanted = [one for one in wanted if one.path not in staying]
        wanted += [Target(path, foreseen=True, sparse=True) for path in inside]
    activity = Activity(kind=ActivityKind.REWIND, started=time.time(), targets=wanted)
    with lock(store.root, activities.REWINDING, shared=True):
        with tolerating(Exception, doing="taking a point before a rewind"):
            chosen = [*around, *_sparse_roots(store, wanted, roots.REWINDS)]
            _take(store, settings, chosen, Cause.BEFORE_REWIND, activity)
        try:
            yield
        finally:
            with tolerating(Exception, doing="taking a point after a rewind"):
                activities.end(store, activity)
                _take(store, settings, activities.roots_of(store, [activity]), Cause.REWIND, written=written)


def _before(store: Store, settings: Settings, site: Site, plan: Plan, began: float) -> tuple[Saved, bool]:
    effects, cwd = plan.effects, os.path.realpath(plan.cwd)
    for other in activities.current(store):
        if other.kind is ActivityKind.HOOKS and other.conversation == site.conversation:
            activities.end(store, other)
    by_git = [os.path.dirname(effect.path) for effect in effects.items if effect.by_git]
    by_git += [ref.repository for ref in effects.dropped]
    may_roam = plan.runs or not effects.complete
    known = coverage.own(store, site, [cwd, *effects.visited, *by_git] if may_roam else [])
    wanted = targets.of_effects(effects, [root.path for root in known])
    activity = Activity(
        kind=ActivityKind.CALL,
        call=plan.call,
        turn=plan.turn,
        conversation=site.conversation,
        started=time.time(),
        folders=list(effects.visited or [cwd]),
        targets=coverage.placed(_with_extras(wanted, plan.extras), known, site),
        secret=[*site.secret, *plan.secret],
        complete=effects.complete,
        runs=plan.runs,
        uses_git=bool(by_git),
        background=plan.background,
        host=processes.identify(plan.host) if plan.host else None,
        prompted=plan.prompted,
    )
    # What the call names comes first. The workspace's links are known only once it has been looked at.
    sparse = _sparse_roots(store, activity.targets, site.conversation)
    taken = _take(store, settings, [*sparse, *known], Cause.BEFORE_CALL, activity, began)
    folders, files = coverage.linked(store, site, known) if may_roam else ([], [])
    if folders or files:
        activity.targets = coverage.placed(_with_extras(wanted, [*plan.extras, *files]), known + folders, site)
        sparse = _sparse_roots(store, activity.targets, site.conversation) if files else []
        taken += _take(store, settings, [*folders, *sparse], Cause.BEFORE_CALL, activity, began)
    gaps = list(dict.fromkeys(gap for one in taken for gap in one.unsaved))
    holed = {above for gap in gaps for above in lineage(gap.path)}
    with store.transaction(), activities.changing(store, activity) as stored:
        stored.targets, stored.started = activity.targets, time.time()
        stored.moved_to = [effect.to for effect in effects.items if effect.to and effect.path in holed]
    if plan.prompted:
        watchers.follow(store, settings, activity)
    unsaved = targets.first_gaps(gaps, activity.targets)
    saved_nearby = set(plan.extras).difference(effects.named)
    at_risk = [] if effects.complete else [gap for gap in gaps if gap not in unsaved and gap.path not in saved_nearby]
    return Saved(tuple(unsaved), tuple(at_risk)), any(one.was_full for one in taken)


def _with_extras(wanted: list[Target], extras: Iterable[str]) -> list[Target]:
    taken = {target.path for target in wanted}
    return wanted + [Target(path) for path in dict.fromkeys(extras) if path not in taken]


def _remainder(call: Activity, *, reported: bool) -> Activity | None:
    """Return what goes on once a call is over: a job, or the host's other hooks."""
    may_start = call.runs or not call.complete
    left = []
    if call.runs or call.host:
        folders = call.tops if call.runs else []
        left = processes.started_by(call.host.pid if call.host else os.getpid(), call.started, folders)
    # A job is taken on trust if it was asked for, or if the call may be running where no process can be seen.
    is_unseen = (call.background and reported) or (may_start and not reported and not call.host)
    if not (left or is_unseen) or not (may_start or reported):
        return None
    return Activity(
        kind=ActivityKind.JOB if may_start else ActivityKind.HOOKS,
        call=call.call,
        turn=call.turn,
        conversation=call.conversation,
        started=call.started if may_start else time.time(),
        roots=call.roots,
        folders=call.folders,
        targets=call.targets,
        secret=call.secret,
        host=call.host,
        processes=left,
    )


def _take(
    store: Store,
    settings: Settings,
    chosen: Iterable[Root],
    cause: Cause,
    joining: Activity | None = None,
    began: float | None = None,
    written: Mapping[str, Version] | None = None,
) -> list[points.Taken]:
    taken, began = [], began or time.monotonic()
    for root in chosen:
        watchers.watch(store, settings, root)
        taken.append(points.take(store, settings, root, cause, joining, began, written))
    return taken


def _sparse_roots(store: Store, wanted: Iterable[Target], owner: int) -> list[Root]:
    disks = {roots.disk_of(target.path) for target in wanted if target.sparse}
    return [roots.sparse(store, disk, owner) for disk in sorted(disks)]
