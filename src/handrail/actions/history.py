"""Finding the turn that a person means, and taking it back."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from handrail.errors import HandrailError
from handrail.guard.context import Context
from handrail.history import plans, points, rewinds, timeline, turns
from handrail.history.plans import Plan
from handrail.history.timeline import Turn, TurnChanges
from handrail.history.workspace import find_workspace, has_checkpoint
from handrail.paths import real_parent, within
from handrail.render import previews
from handrail.store import journal
from handrail.store.restores import Progress, no_progress


def workspace_at(context: Context, folder: str) -> str:
    """Return the workspace that someone in `folder` means, even if a turn has deleted or moved it."""
    store, home, folder = context.store, context.locations.home, os.path.realpath(folder)
    known, own = timeline.workspaces(store), find_workspace(folder, home)
    # All else lies in the home folder, so that is meant only by someone who stands right in it.
    around = [one for one in known if one == own or (within(folder, one) and has_checkpoint(one, home))]
    gone = (one for one in known if not os.path.isdir(one))
    lost = (one for one in gone if os.path.dirname(one) == folder or timeline.has_made(store, one, folder))
    return max(around, key=len, default=None) or next(lost, own)


def listing(context: Context, folder: str) -> Iterator[TurnChanges]:
    """Yield the turns that changed something, the latest first."""
    workspace = workspace_at(context, folder)
    if latest := timeline.last_writing(context.store, workspace):
        _catch_up(context, latest)
    return timeline.of_workspace(context.store, workspace)


def shown(context: Context, folder: str, turn: int | None) -> TurnChanges:
    """Return what a turn did: by default the one that a rewind would take back, or else the latest."""
    if turn is not None:
        return timeline.deeds(context.store, _named(context, turn))
    latest = None
    for deeds in listing(context, folder):
        if not deeds.turn.rewound:
            return deeds
        latest = latest or deeds
    if latest is None:
        raise HandrailError(f"no turn has changed anything in {workspace_at(context, folder)}")
    return latest


def plan_rewind(
    context: Context, folder: str, turn: int | None, names: Sequence[str] = (), track: Progress = no_progress
) -> Plan:
    """Plan to take back `turn`, or else the latest one left that changed something, at `names` if any are given."""
    if not all(names):
        raise HandrailError("--path is empty")
    paths = [real_parent(os.path.join(folder, os.path.expanduser(name))) for name in names]
    for deeds in listing(context, folder) if turn is None else [shown(context, folder, turn)]:
        untouched = [path for path in paths if not deeds.touches(path)]
        if turn is None and (untouched == paths if paths else deeds.turn.rewound):
            continue
        if untouched:
            raise HandrailError(f"turn {deeds.turn.id} did not change {untouched[0]}; nothing was changed")
        plan = plans.rewind(context.store, deeds.turn, paths, track)
        # A turn that is rewound may have left a path that goes back only by name.
        if plan or turn is not None or not deeds.turn.rewound:
            return plan
    place = " or ".join(paths) or f"anything in {workspace_at(context, folder)}"
    raise HandrailError(f"nothing to rewind: no turn is left that changed {place}")


def plan_redo(context: Context, folder: str, track: Progress = no_progress) -> Plan:
    workspace = workspace_at(context, folder)
    if not (rewind := rewinds.last(context.store, workspace)):
        raise HandrailError(f"nothing to redo: no turn in {workspace} is rewound")
    return plans.redo(context.store, rewind, track)


def carry_out(context: Context, plan: Plan, track: Progress = no_progress) -> Plan:
    """Carry a plan out, for the person alone, and return it as it went. The model is told with their next message."""
    store, turn = context.store, plan.turn

    def record() -> None:
        journal.add(store, "redo" if plan.redoes else "rewind", target=turn.workspace, ref=str(turn.id), caller="user")
        if plan:
            tell = "UPDATE conversations SET note = coalesce(note || char(10), '') || ? WHERE id = ?"
            store.run(tell, previews.for_model(plan), turn.conversation)

    # A redo that can change nothing is still struck off, so that the rewind before it can be reached.
    if not (plan or plan.redoes):
        return plan
    failed = rewinds.carry_out(store, plan, record, track)
    undone = {left.what for left in failed}
    trashed = [entry for entry in plan.errands.trashed if entry.origin not in undone]
    dropped = [ref for ref in plan.errands.dropped if ref not in undone]
    return replace(plan, errands=replace(plan.errands, trashed=trashed, dropped=dropped), left=[*plan.left, *failed])


def _named(context: Context, id: int) -> Turn:
    turn = timeline.turn(context.store, id)
    _catch_up(context, turn)
    return turn


def _catch_up(context: Context, turn: Turn) -> None:
    """Record what a turn's unsettled calls have changed so far. They stay open, since they may still be running."""
    for call in turns.unfinished(context.store, turn.conversation):
        if call.turn == turn.id and call.writes:
            points.settle(context.store, call.id, context.settings, late=True, final=False)
