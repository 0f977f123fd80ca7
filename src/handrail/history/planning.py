"""Making the plan for a rewind, a redo, or for giving one path a version."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from handrail.history import changes, plan_checks, repositories, rewind_records, rewinds, timeline
from handrail.history.planner import Planner
from handrail.history.plans import RestorePlan, RewindRequest, Skipped, SkipReason
from handrail.history.rewind_records import Rewind
from handrail.history.timeline import NetChange, Turn, TurnChanges
from handrail.paths import within
from handrail.store import restores, trash
from handrail.store.database import Store
from handrail.store.disk import Disk
from handrail.store.progress import Progress, no_progress
from handrail.store.versions import Version


def rewind(store: Store, made: Sequence[TurnChanges], request: RewindRequest, track: Progress) -> RestorePlan:
    """Plan to take back what turns made, oldest first. At or under the request's paths, no doubt holds it back."""
    turns, paths = [one.turn for one in made], request.paths

    def is_wanted(path: str) -> bool:
        return not paths or any(within(path, named) for named in paths)

    found = [change for one in made for change in one.spans]
    wanted = [change._replace(doubt=None) for change in found if is_wanted(change.path)] if paths else found
    staying = [change for change in found if not is_wanted(change.path)] if paths else []
    entries = [entry for one in made for entry in one.trashed]
    there = {entry.id for entry in trash.entries(store)} if entries else ()
    beside = f".before-turn-{turns[0].id}" if request.beside else ""
    with Disk(store) as disk:
        planner = Planner(store, disk, track, force=request.force, beside=beside)
        planner.revert(wanted, paths)
        plan_checks.weed_out(planner, staying)
        trashed = plan_checks.take_out(planner, [e for e in entries if e.id in there and is_wanted(e.origin or "")])
    dropped = []
    for ref in () if paths else (ref for one in made for ref in one.dropped):
        if ref.commit not in (commits := repositories.commits(ref)):
            if commits and ref.name != repositories.STASH:
                planner.left.append(Skipped(ref, SkipReason.TAKEN))
            else:
                dropped.append(ref)
    turn = turns[0]
    moved = made[0].moved or list(filter(None, [repositories.head_since(turn.workspace, turn.started)]))
    is_limited = bool(paths) and bool(staying or made[0].dropped or len(trashed) < len(entries))
    unsaved = [skip for one in turns for skip in changes.skips_of_turn(store, one.id) if is_wanted(skip.path)]
    return RestorePlan(
        turn.workspace,
        turns,
        planner.result(),
        planner.left,
        trashed=trashed,
        dropped=dropped,
        moved=moved,
        unsaved=unsaved,
        whole=not is_limited and request.step is None,
        request=request,
    )


def changes_of(store: Store, turn: Turn, paths: Sequence[str]) -> TurnChanges:
    """Return what a turn made. A trashed folder is told file by file if part of it is named, or has come back."""
    earlier = (
        step.path for one in rewind_records.of_turn(store, turn.id) for step in restores.read_steps(store, one.id)
    )
    return timeline.turn_changes(store, turn, [*paths, *earlier])


def redo(store: Store, made: Rewind, track: Progress = no_progress) -> RestorePlan:
    """Plan to take a rewind or an undo back."""
    details = made.details
    trashed = [entry for entry in details.trashed if rewinds.is_as_returned(entry, details)]
    with Disk(store) as disk:
        planner = Planner(store, disk, track)
        planner.left += [Skipped(e.origin or "", SkipReason.CHANGED) for e in details.trashed if e not in trashed]
        planner.going = [entry.origin or "" for entry in trashed]
        planner.revert(itertools.starmap(NetChange, restores.read_steps(store, made.id)))
        plan_checks.weed_out(planner, is_redo=True)
    return RestorePlan(
        made.workspace,
        [timeline.turn(store, id) for id in made.turns],
        planner.result(),
        planner.left,
        trashed=trashed,
        dropped=list(filter(repositories.is_there, details.dropped)),
        request=RewindRequest(step=details.step),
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
