"""Carrying out a rewind, an undo or a redo.

The steps are taken all or not at all. Trash entries and git's data come back after them, and in a redo go before
them. So whichever was interrupted, the way to a sound state is the same: roll back any steps, then finish the rewind.
"""

from __future__ import annotations

import io
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from handrail.errors import HandrailError
from handrail.history import git_rewinds, rewind_records, roots
from handrail.history.git_rewinds import GitStep
from handrail.history.plans import RestorePlan, Skipped, SkipReason
from handrail.history.rewind_records import Details, Rewind
from handrail.log import tolerating
from handrail.paths import lineage, parent_of
from handrail.store import blobs, copies, reserve, restores, sqlite_files, trash, versions
from handrail.store.database import Store
from handrail.store.disk import Step
from handrail.store.progress import Progress, no_progress
from handrail.system import files, open_files

_FORCEABLE = (SkipReason.CHANGED, SkipReason.BETWEEN, SkipReason.IN_USE, SkipReason.UNSOUND)


def carry_out(
    store: Store, plan: RestorePlan, also: Callable[[], None], track: Progress = no_progress
) -> list[Skipped]:
    """Return what failed to come back from the trash or in git. `also` runs when the steps are made final."""
    reserve.release(store.root)
    with restores.restore_lock(store):
        finish_interrupted(store)
        _check_databases(plan)
        _save_contents(store, plan, track)
        return _redo(store, plan, plan.redoes, also, track) if plan.redoes else _rewind(store, plan, also, track)


def finish_interrupted(store: Store) -> list[Skipped]:
    """Finish a rewind whose steps are taken, inside `restore_lock`. Return what failed."""
    return [failed for rewind in rewind_records.unfinished(store) for failed in _finish(store, rewind)]


def is_as_returned(entry: trash.TrashEntry, details: Details) -> bool:
    origin = entry.origin or ""
    return bool(versions.stat_version(origin)) and copies.fingerprint(origin) == details.fingerprints.get(entry.id)


def _check_databases(plan: RestorePlan) -> None:
    """A process may have opened one since the preview."""
    mains = {sqlite_files.main_file(step.path) or "" for step in plan.files.sidecars}
    for path, names in open_files.users(mains).items():
        raise HandrailError(f"{path} has just been opened by {' and '.join(names)}{restores.UNCHANGED}")


def _save_contents(store: Store, plan: RestorePlan, track: Progress) -> None:
    """Put into the store what the steps need and it does not have yet."""
    if not (plan.files.sources or plan.files.contents):
        return
    with blobs.writing(store) as writer:
        digests = [versions.save_file(writer, path).digest for path in track(plan.files.sources, "Reading the trash")]
        for content in plan.files.contents:
            is_small = len(content) <= blobs.SMALL
            digests.append(writer.add(content) if is_small else writer.add_large(io.BytesIO(content), len(content)))
        with store.transaction():
            writer.flush()
            blobs.hold(store, digests, restores.KEEP_REPLACED_SECONDS)


def _rewind(store: Store, plan: RestorePlan, also: Callable[[], None], track: Progress) -> list[Skipped]:
    turns = [turn.id for turn in plan.turns]
    details = Details(
        trashed=list(plan.trashed),
        git=list(plan.git),
        emptied=list(plan.files.emptied),
        roots=_roots_of(store, plan),
        turns=turns if len(turns) > 1 else [],
        step=plan.request.step,
        paths=list(plan.request.paths),
        flags=[flag for flag in ("onward", "everyones", "force", "beside") if getattr(plan.request, flag)],
        subject=plan.subject,
        left_changed=bool(plan.files.copies) or any(one.why in _FORCEABLE for one in plan.left),
    )

    def record(_: Sequence[Step]) -> int:
        also()
        back = [*turns, *(turn.id for turn in plan.already_back)] if plan.whole else []
        return rewind_records.add(store, plan.workspace, turns[0] if turns else None, details, back)

    restores.carry_out(store, [*plan.steps, *plan.files.sidecars], record, track, checked=True)
    return finish_interrupted(store)


def _finish(store: Store, rewind: Rewind) -> list[Skipped]:
    """Each part can be run again. One that fails is struck out, and a new rewind of the turn tries it anew."""
    details, failed = rewind.details, []
    for entry in details.trashed:
        try:
            if files.status(trash.item(store, entry.id)):
                trash.take_back(store, entry.id, beside=False)
        except HandrailError as error:
            failed.append(Skipped(entry.origin or "", SkipReason.FAILED, str(error)))
    refused = git_rewinds.carry_out(store, details.git) if details.git else []
    failed += _failures(refused)
    for folder in details.emptied:
        with tolerating(OSError, doing=f"removing {folder}"), suppress(FileNotFoundError):
            os.rmdir(folder)
    trashed = [entry for entry in details.trashed if not files.status(trash.item(store, entry.id))]
    fingerprints = {entry.id: copies.fingerprint(entry.origin or "") for entry in trashed} | details.fingerprints
    git = [step for step in details.git if all(step != one for one, _ in refused)]
    done = replace(details, trashed=trashed, git=git, fingerprints=fingerprints)
    # The files are back, so a full disk must not make this look like a failure. The next start marks it.
    with tolerating(sqlite3.OperationalError, doing="marking a rewind as done"):
        rewind_records.mark_done(store, rewind.id, done, has_failures=bool(failed))
    return failed


def _redo(store: Store, plan: RestorePlan, rewind: Rewind, also: Callable[[], None], track: Progress) -> list[Skipped]:
    def record(steps: Sequence[Step]) -> None:
        rewind_records.mark_redone(store, rewind.id)
        blobs.hold(store, (versions.digest_of(step.old) for step in steps), restores.KEEP_REPLACED_SECONDS)
        also()

    if not all(is_as_returned(entry, rewind.details) for entry in plan.trashed):
        raise HandrailError(f"what was to go back to the trash has just been changed{restores.UNCHANGED}")
    if not rewind_records.mark_redoing(store, rewind.id):
        raise HandrailError("that rewind has just been taken back by something else")
    try:
        for entry in reversed(plan.trashed):
            trash.put_as(store, entry.origin or "", id=entry.id, deleted=entry.deleted, by=entry.by, turn=entry.turn)
        failed = _failures(git_rewinds.carry_out(store, plan.git)) if plan.git else []
        restores.carry_out(store, [*plan.steps, *plan.files.sidecars], record, track, checked=True)
    except BaseException:
        if not restores.interrupted(store):
            finish_interrupted(store)
        raise
    return failed


def _failures(refused: Sequence[tuple[GitStep, str]]) -> list[Skipped]:
    return [Skipped(step.label, SkipReason.FAILED, why, in_git=True) for step, why in refused]


def _roots_of(store: Store, plan: RestorePlan) -> dict[int, str]:
    folders = {plan.workspace, *(parent_of(step.path) for step in plan.steps), *(one.repository for one in plan.git)}
    above = {path for folder in folders for path in lineage(folder)}
    return {id: path for id, path in roots.paths(store).items() if path in above}
