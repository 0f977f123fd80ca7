"""What a call's result tells of the changes that were seen while it was open, and just after."""

from __future__ import annotations

import math
from collections.abc import Sequence

from handrail.history import activities, changes
from handrail.history.activities import HOOK_SECONDS, Activity, ActivityKind
from handrail.history.attribution import Attribution
from handrail.history.changes import Change
from handrail.store.database import Store

STOOD_SECONDS = 2  # a version that stood for so long before a prompted call's changes is the person's


def conclude(store: Store, call: int, activity: Activity | None, *, reported: bool, began: float | None) -> None:
    """Tell the call's own changes from the person's. `began` is when it started to run, if the host says."""
    with store.transaction(durable=False):
        if began is not None:
            early = "call = ? AND doubt = 'late' AND (SELECT at FROM points WHERE id = point) <= ?"
            disown(store, early, call, began - STOOD_SECONDS)
            store.run(f"DELETE FROM git_changes WHERE {early}", call, began - STOOD_SECONDS)
        elif activity and activity.prompted and reported:
            for change in _made_while_waiting(changes.of_call(store, call), activity.began):
                disown(store, "id = ?", change.id)
        if reported:
            for table in ("changes", "git_changes"):
                store.run(f"UPDATE {table} SET doubt = NULL WHERE call = ? AND doubt = 'late'", call)
        elif activity and activity.complete:
            # It may never have run, and nothing suggests that it would have changed these.
            disown(store, "call = ? AND doubt = 'late' AND NOT foreseen", call)


def include_hooks(store: Store, call: int, roots: Sequence[int]) -> None:
    """Give a call what changed between its result and now, as the host's other hooks for it ran."""
    turn, closed = store.row("SELECT turn, closed FROM calls WHERE id = ?", call) or (None, None)
    if not closed:
        return
    in_time = "point IN (SELECT id FROM points WHERE at BETWEEN ?2 AND ?3)"
    is_last = not store.value("SELECT 1 FROM calls WHERE turn = ? AND writes AND opened > ?", turn, closed)
    within_reach = "(path, root) IN (SELECT path, root FROM changes WHERE call = ?1)"
    if is_last:
        within_reach = f"root IN ({', '.join(map(str, roots))})"
    values = (call, closed, closed + HOOK_SECONDS)
    with store.transaction(durable=False):
        own = "author = 'agent', call = ?1, turn = ?4"
        store.run(f"UPDATE changes SET {own} WHERE {in_time} AND author = 'person' AND {within_reach}", *values, turn)
        if not any(one.kind is ActivityKind.JOB and not one.ended for one in activities.of_call(store, call)):
            alone = "NOT EXISTS (SELECT 1 FROM changes AS other WHERE point = changes.point AND turn != changes.turn)"
            store.run(
                f"UPDATE changes SET doubt = NULL WHERE call = ?1 AND doubt = 'job' AND {in_time} AND {alone}", *values
            )


def has_changed(store: Store, call: int) -> bool:
    return any(
        store.value(f"SELECT 1 FROM {table} WHERE call = ? LIMIT 1", call) for table in ("changes", "git_changes")
    )


def disown(store: Store, condition: str, *values: object) -> None:
    """Make some changes the person's."""
    theirs = "author = 'person', turn = NULL, call = NULL, doubt = NULL, foreseen = 0, by_git = 0"
    store.run(f"UPDATE changes SET {theirs} WHERE {condition}", *values)


def _made_while_waiting(own: Sequence[Change], began: float | None) -> list[Change]:
    """No event marks the end of a host's prompt, so it is taken to end just before the call's last change.

    If the call's process was seen earlier, it ended then. A foreseen change that lasted is the call's in any case.
    """
    end = min(max((change.at for change in own), default=0), began or math.inf) - STOOD_SECONDS
    last = {change.path: change for change in own}
    early = [change for change in own if change.doubt is Attribution.LATE and change.at <= end and change.new]
    return [change for change in early if not change.foreseen or last[change.path] is not change]
