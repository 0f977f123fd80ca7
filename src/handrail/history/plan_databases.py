"""Planning for SQLite databases, each of which comes back sound and whole, with its logs, or not at all."""

from __future__ import annotations

from handrail.history.planner import Planner
from handrail.history.plans import SkipReason
from handrail.store import databases, sqlite_files
from handrail.store.disk import Step
from handrail.store.versions import digest_of, same
from handrail.system import open_files

WRITTEN = "the database has been written to"


def check(planner: Planner, coming: set[str], *, is_redo: bool) -> set[str]:
    """Leave the databases that are in use or unsound. Return all that are touched, now or once those `coming` are."""
    steps, disk = planner.steps, planner.disk
    changed = {one.what for one in planner.left if one.why is SkipReason.CHANGED}
    with_logs = {main for path in planner.changes if (main := sqlite_files.main_file(path))}
    there = {*changed, *with_logs, *(path for path, old, _ in steps.values() if databases.has_its_size(old))}
    mains = coming | {path for path in there if databases.is_one(path, disk.stat(path))}
    logs = {log: main for main in mains for log in sqlite_files.sidecars(main)}
    only_log = {logs[log] for log in logs if steps.pop(log, None) and not log.endswith("-shm")}
    for main in () if is_redo else sorted(only_log.difference(planner.changes)):
        planner.leave(main, SkipReason.UNSAVED, "only the change to its log is on record")
    written = mains & changed
    kept = (one for one in planner.left if one.what not in logs)
    planner.left = [one._replace(detail=WRITTEN) if one.what in written else one for one in kept]
    for main in mains.intersection(with_logs, planner.changes) if is_redo else ():
        _redo_log_alone(planner, main)
    users = open_files.users([path for path in (*mains, *logs) if disk.stat(path)])
    doubted = () if is_redo or planner.force else coming
    for main in sorted(mains):
        names = sorted({name for path in (main, *sqlite_files.sidecars(main)) for name in users.get(path, ())})
        step = steps.get(main)
        if names and (step or main in changed):
            planner.left = [one for one in planner.left if one.what != main]
            planner.leave(main, SkipReason.IN_USE, " and ".join(names))
        elif not step:
            continue
        elif main in doubted and not databases.is_sound(planner.store, digest_of(step.new) or ""):
            planner.leave(main, SkipReason.UNSOUND)
        else:
            # History compares a database with its log applied, but its files are saved and replaced as they are.
            steps[main] = step._replace(old=disk.look(main, alone=True))
    return mains


def sidecar_steps(planner: Planner, main: str) -> list[Step]:
    """A step that changes nothing is there to stop the restore if a log appears meanwhile."""
    if main not in planner.steps:
        return []
    changes = planner.changes
    return [
        Step(log, planner.disk.look(log), changes[log][0].old if log in changes else None)
        for log in sqlite_files.sidecars(main)
    ]


def _redo_log_alone(planner: Planner, main: str) -> None:
    """A rewind may have replaced a database with the same bytes, and so have taken away nothing but its log."""
    if main in planner.steps or any(one.what == main for one in planner.left):
        return
    change, now = planner.changes[main][0], planner.disk.look(main)
    if same(now, change.new):
        planner.steps[main] = Step(main, now, change.old)
    else:
        planner.leave(main, SkipReason.CHANGED, WRITTEN)
