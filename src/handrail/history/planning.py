"""Making the plan for a rewind, a redo, or for giving a path an earlier version."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from handrail.history import git_plans, plan_checks, rewind_records, rewinds, timeline
from handrail.history.attribution import Attribution
from handrail.history.git_plans import GitPlan
from handrail.history.planner import Planner
from handrail.history.plans import RestorePlan, RewindRequest, Skipped, SkipReason
from handrail.history.rewind_records import Rewind
from handrail.history.timeline import MAX_READ, NetChange, Turn, TurnChanges
from handrail.paths import within
from handrail.store import trash
from handrail.store.database import Store
from handrail.store.disk import Disk
from handrail.store.progress import Progress, no_progress
from handrail.store.trash import TrashEntry
from handrail.store.versions import Version, is_folder


def rewind(store: Store, made: Sequence[TurnChanges], request: RewindRequest, track: Progress) -> RestorePlan:
    """Plan to take back what turns made, oldest first. At or under the request's paths, no doubt holds it back."""
    turns, paths, force = [one.turn for one in made], request.paths, request.force or request.everyones

    def is_wanted(path: str) -> bool:
        return not paths or any(within(path, named) for named in paths)

    found = _in_order(store, made, request)
    wanted = [change._replace(doubt=None) for change in found if is_wanted(change.path)] if paths else found
    staying = [change for change in found if not is_wanted(change.path)] if paths else []
    git = _plan_git(store, made, wanted, paths, force)
    wanted = _not_left_to_git(store, [change for change in wanted if not git.covers(change.path)], git)
    entries = [entry for one in made for entry in one.trashed]
    there = {entry.id for entry in trash.entries(store)} if entries else ()
    partial = {folder for one in made for folder in one.partial} | {one.generated for one in found if one.partial}
    with Disk(store) as disk:
        beside = f".before-turn-{turns[0].id}" if request.beside else ""
        planner = Planner(store, disk, track, force=force, beside=beside)
        planner.going_later = git.going
        planner.revert(wanted, paths)
        plan_checks.spare_partly_saved(planner, partial)
        plan_checks.weed_out(planner, staying)
        trashed = plan_checks.take_out(planner, [e for e in entries if e.id in there and is_wanted(e.origin or "")])
    has_git = any(one.git or one.dropped for one in made)
    is_limited = bool(paths) and bool(staying or has_git or len(trashed) < len(entries))
    return RestorePlan(
        turns[0].workspace,
        turns,
        planner.result(),
        [*planner.left, *git.left],
        trashed=trashed,
        git=git.steps,
        stays=git.stays,
        moved=[ref for one in made for ref in one.moved if ref.repository not in git.returning],
        partly_saved=sorted(top for top in partial if is_wanted(top) or any(within(path, top) for path in paths)),
        unsaved=sorted({skip for one in made for skip in one.unsaved if is_wanted(skip.path)}),
        whole=not is_limited and request.step is None,
        request=request,
    )


def changes_of(store: Store, turn: Turn, paths: Sequence[str], known: TurnChanges | None = None) -> TurnChanges:
    """Return what a turn made, told as finely as `paths` and its earlier rewinds need. It may be `known` roughly."""
    made, earlier = known or timeline.turn_changes(store, turn), rewind_records.of_turn(store, turn.id)
    if made.trashed:  # a folder is told file by file if part of it is named, or has come back
        paths = [*paths, *(step.path for one in earlier for step in rewind_records.steps_of(store, one))]
        made = timeline.turn_changes(store, turn, paths)
    if any(one.details.step for one in earlier):  # a file may be as it was between two steps
        steps = (timeline.turn_changes(store, turn, paths, step.call) for step in made.steps)
        made = replace(made, spans=[change for step in steps for change in step.spans])
    return made


def redo(store: Store, made: Rewind, track: Progress = no_progress) -> RestorePlan:
    """Plan to take a rewind or an undo back."""
    details = made.details
    trashed = [entry for entry in details.trashed if rewinds.is_as_returned(entry, details)]
    git = git_plans.redo(store, details.git) if details.git else GitPlan()
    with Disk(store) as disk:
        planner = Planner(store, disk, track)
        planner.left += [Skipped(e.origin or "", SkipReason.CHANGED) for e in details.trashed if e not in trashed]
        planner.going = [*(entry.origin or "" for entry in trashed), *git.going]
        planner.revert(itertools.starmap(NetChange, rewind_records.steps_of(store, made)))
        plan_checks.weed_out(planner, is_redo=True)
    return RestorePlan(
        made.workspace,
        [timeline.turn(store, id) for id in made.turns if store.value("SELECT 1 FROM turns WHERE id = ?", id)],
        planner.result(),
        [*planner.left, *git.left],
        trashed=trashed,
        git=git.steps,
        request=RewindRequest(made.turn, details.paths, details.step, **dict.fromkeys(details.flags, True)),
        subject=details.subject,
        redoes=made,
    )


def put(store: Store, workspace: str, path: str, version: Version, content: bytes | None = None) -> RestorePlan:
    """Plan to make a path a saved version, or that version with other `content`."""
    with Disk(store) as disk:
        planner = Planner(store, disk, no_progress)
        planner.put(path, version, content)
        plan_checks.weed_out(planner)
    return RestorePlan(workspace, (), planner.result(), planner.left, subject=path)


def undo(
    store: Store,
    workspace: str,
    path: str,
    found: Sequence[NetChange],
    entries: Sequence[TrashEntry] = (),
    track: Progress = no_progress,
) -> RestorePlan:
    """Plan to take back some changes at and under a path, whoever made them."""
    partial = {change.generated for change in found if change.partial}
    with Disk(store) as disk:
        planner = Planner(store, disk, track)
        planner.revert(change._replace(doubt=None, observed=False) for change in found)
        plan_checks.spare_partly_saved(planner, partial)
        plan_checks.weed_out(planner)
        trashed = plan_checks.take_out(planner, entries)
    files = planner.result()
    return RestorePlan(workspace, (), files, planner.left, trashed, partly_saved=sorted(partial), subject=path)


def _in_order(store: Store, made: Sequence[TurnChanges], request: RewindRequest) -> list[NetChange]:
    found = [change for one in made for change in one.spans]
    if len({one.turn.conversation for one in made}) > 1:  # their turns may have run side by side
        found.sort(key=lambda change: change.point or 0)
    if not request.everyones:
        return found
    everyones = timeline.changes_since(store, made[0].turn)
    seen = {change.path for change in everyones}
    return [*everyones, *(change for change in found if change.path not in seen and _is_apart(change, made[0].turn))]


def _is_apart(change: NetChange, turn: Turn) -> bool:
    """Tell whether the workspace's own points can have missed a change."""
    return change.source is not None or not within(change.path, turn.workspace)


def _plan_git(
    store: Store, made: Sequence[TurnChanges], wanted: Sequence[NetChange], paths: Sequence[str], force: bool
) -> GitPlan:
    spans, dropped = [span for one in made for span in one.git], [ref for one in made for ref in one.dropped]
    if not (spans or dropped):
        return GitPlan()
    created = {change.path for change in wanted if is_folder(change.new) and not is_folder(change.old)}
    return git_plans.rewind(store, spans, paths, force, created=created, dropped=dropped)


def _not_left_to_git(store: Store, found: list[NetChange], git: GitPlan) -> list[NetChange]:
    """What followed HEAD goes back if HEAD does, or if git no longer holds what was there."""
    if not (followed := [change for change in found if change.doubt is Attribution.GIT]):
        return found
    returning = {one for one in followed if any(within(one.path, top) for top in git.returning)}
    files = [
        one for one in followed if one not in returning and one.old and one.old.digest and one.old.size <= MAX_READ
    ]
    held = timeline.in_git(store, files)
    returning.update(one for one in files if one.path not in held)
    return [change._replace(doubt=None) if change in returning else change for change in found]
