"""Carrying out a rewind or a redo.

The steps are taken all or not at all. A rewind runs its errands after them, and a redo before them, so whichever
was interrupted, the way to a sound state is the same: roll back any steps, then run the rewind's errands.
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict

from handrail.errors import HandrailError
from handrail.history import plans, repositories
from handrail.history.plans import Errands, Plan, Rewind, Skipped, SkipReason
from handrail.model import DroppedRef
from handrail.store import blobs, copies, restores, trash, versions
from handrail.store.database import Store
from handrail.store.restores import Progress, Step, no_progress
from handrail.system import files


def last(store: Store, workspace: str) -> Rewind | None:
    """Return the workspace's latest rewind that has not been taken back."""
    own = "SELECT turns.id FROM turns JOIN conversations ON conversation = conversations.id WHERE workspace = ?"
    return next(iter(_rewinds(store, f"turn IN ({own})", workspace)), None)


def carry_out(store: Store, plan: Plan, also: Callable[[], None], track: Progress = no_progress) -> list[Skipped]:
    """Return the errands that failed. `also` runs in the transaction that makes the steps final."""
    with restores.restore_lock(store):
        finish_interrupted(store)
        return _redo(store, plan, plan.redoes, also, track) if plan.redoes else _rewind(store, plan, also, track)


def interrupted(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM rewinds WHERE state != 'rewound' LIMIT 1"))


def finish_interrupted(store: Store) -> list[Skipped]:
    """Run the errands of a rewind that has not finished, inside `restore_lock`. Return those that failed."""
    return [left for rewind in _rewinds(store, "state != 'rewound'") for left in _run_errands(store, rewind)]


def _rewind(store: Store, plan: Plan, also: Callable[[], None], track: Progress) -> list[Skipped]:
    def record(steps: Sequence[Step]) -> None:
        insert = "INSERT INTO rewinds VALUES (NULL, ?, ?, ?, 'rewinding', ?) RETURNING id"
        id = store.value(insert, plan.turn.id, time.time(), plan.whole, json.dumps(asdict(plan.errands)))
        restores.write_steps(store, id, steps)
        also()

    with blobs.writing(store) as writer:
        saved = [versions.save_file(writer, source) for source in track(plan.sources, "Reading the trash")]
        with store.transaction():
            writer.flush()
            blobs.hold(store, map(versions.digest_of, saved), restores.KEEP_REPLACED_SECONDS)
    restores.carry_out(store, plan.steps, record, track)
    return finish_interrupted(store)


def _run_errands(store: Store, rewind: Rewind) -> list[Skipped]:
    """Each errand can be run again. One that fails is struck out, and a new rewind of the turn tries it anew."""
    errands, failed = rewind.errands, []
    for entry in errands.trashed:
        origin = entry.origin or ""
        try:
            if files.status(trash.item(store, entry.id)):
                trash.take_back(store, entry.id, beside=False)
        except HandrailError as error:
            failed.append(Skipped(origin, SkipReason.FAILED, str(error)))
    # The stashes were dropped from the top down.
    failed += [
        Skipped(ref, SkipReason.FAILED, "git refused")
        for ref in errands.dropped[::-1]
        if not repositories.put_back(ref)
    ]
    trashed = [entry for entry in errands.trashed if not files.status(trash.item(store, entry.id))]
    dropped = [ref for ref in errands.dropped if all(ref != left.what for left in failed)]
    fingerprints = {entry.id: copies.fingerprint(entry.origin or "") for entry in trashed} | errands.fingerprints
    done = json.dumps(asdict(Errands(trashed, dropped, fingerprints)))
    with store.transaction():
        finish = "UPDATE rewinds SET state = 'rewound', errands = ?, whole = whole AND ? WHERE id = ?"
        store.run(finish, done, not failed, rewind.id)
    return failed


def _redo(store: Store, plan: Plan, rewind: Rewind, also: Callable[[], None], track: Progress) -> list[Skipped]:
    def record(steps: Sequence[Step]) -> None:
        store.run("DELETE FROM rewinds WHERE id = ?", rewind.id)
        blobs.hold(store, (versions.digest_of(step.old) for step in steps), restores.KEEP_REPLACED_SECONDS)
        also()

    errands = plan.errands
    if not all(plans.is_as_returned(entry, errands) for entry in errands.trashed):
        raise HandrailError("what was to go back to the trash has just been changed; nothing was changed")
    with store.transaction():
        if not store.run("UPDATE rewinds SET state = 'redoing' WHERE id = ?", rewind.id).rowcount:
            raise HandrailError("that rewind has just been taken back by something else")
    try:
        for entry in reversed(errands.trashed):
            trash.put_as(store, entry.origin or "", id=entry.id, deleted=entry.deleted, by=entry.by, turn=entry.turn)
        failed = [
            Skipped(ref, SkipReason.FAILED, "git refused") for ref in errands.dropped if not repositories.drop(ref)
        ]
        restores.carry_out(store, plan.steps, record, track)
    except BaseException:
        if not restores.interrupted(store):
            finish_interrupted(store)
        raise
    return failed


def _rewinds(store: Store, condition: str, *values: object) -> list[Rewind]:
    rows = store.rows(f"SELECT id, turn, errands FROM rewinds WHERE {condition} ORDER BY id DESC", *values)
    return [Rewind(id, turn, _errands(errands)) for id, turn, errands in rows]


def _errands(text: str) -> Errands:
    fields = json.loads(text)
    trashed = [trash.Entry(**entry) for entry in fields["trashed"]]
    return Errands(trashed, [DroppedRef(**ref) for ref in fields["dropped"]], fields["fingerprints"])
