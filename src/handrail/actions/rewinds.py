"""Taking back a turn or several, and taking that back. Each is planned first, and then carried out."""

from __future__ import annotations

import itertools
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from handrail.actions import history
from handrail.actions.session import Session
from handrail.actions.visibility import Visibility
from handrail.errors import HandrailError, NotFoundError
from handrail.history import calls, planning, rewind_records, rewinds, timeline, turns
from handrail.history.plans import RestorePlan, RewindRequest
from handrail.history.timeline import Turn, TurnChanges
from handrail.paths import parent_of, within
from handrail.store import journal
from handrail.store.database import Store
from handrail.store.progress import Progress, no_progress
from handrail.store.versions import is_folder
from handrail.wording import counted, escaped

TOLD = 20  # paths named to the model
LARGE, BUSY = 1000, 5  # steps in a plan, and in one of its folders


class StalePlanError(HandrailError):
    """The disk is no longer as it was in the preview."""


def plan_rewind(session: Session, request: RewindRequest, track: Progress = no_progress) -> RestorePlan:
    _check(request)
    request = replace(request, paths=[history.path_of(session, name) for name in request.paths])
    if request.turn is None and request.step is None:
        return _as_shown(session, _plan_latest(session, request, track))
    made = _chosen(session, request)
    untouched = [path for path in request.paths if not any(one.touches(path) for one in made)]
    if untouched and not request.everyones:
        which = f"turn {made[0].turn.id}" if request.step is None else f"step {request.step}"
        raise HandrailError(f"{which} did not change {untouched[0]}; nothing was changed")
    return _as_shown(session, planning.rewind(session.store, made, request, track))


def plan_redo(session: Session, track: Progress = no_progress) -> RestorePlan:
    workspace = history.workspace_of(session)
    if not (rewind := rewind_records.last(session.store, workspace)):
        raise HandrailError(f"nothing to redo: no turn in {workspace} is rewound")
    return _as_shown(session, planning.redo(session.store, rewind, track))


def carry_out(
    session: Session, plan: RestorePlan, track: Progress = no_progress, *, previewed: str | None = None
) -> RestorePlan:
    """Carry a plan out, and return it as it went. The model is told with the person's next message.

    A front end that plans anew after its preview gives the fingerprint of the plan that was `previewed`.
    """
    if previewed is not None and previewed != plan.fingerprint:
        raise StalePlanError("something has changed since the preview, so nothing was changed; look at it again")
    # A redo that can change nothing is still struck off, so that the rewind before it can be reached.
    if not (plan or plan.redoes):
        return plan
    written = {path: new for path, _, new in plan.steps if new and new.digest}
    with calls.rewinding(session.store, session.recovery_context.settings, plan.workspace, _reach(plan), written):
        failed = rewinds.carry_out(session.store, plan, lambda: _record(session, plan), track)
    undone = {one.what for one in failed}
    trashed = [entry for entry in plan.trashed if entry.origin not in undone]
    git = [step for step in plan.git if step.label not in undone]
    return replace(plan, trashed=trashed, git=git, left=[*plan.left, *failed])


def _as_shown(session: Session, plan: RestorePlan) -> RestorePlan:
    if Visibility(session).shows_prompts_of(plan.workspace):
        return plan
    return replace(plan, turns=[replace(turn, prompt="") for turn in plan.turns], passed_over=())


def _check(request: RewindRequest) -> None:
    for is_wrong, message in (
        (request.force and request.beside, "--force replaces a file and --beside leaves it, so give only one"),
        (request.everyones and not request.onward, "--all goes with --to TURN"),
        (request.onward and request.turn is None, "--to needs a turn"),
        (request.everyones and request.beside, "--all takes back every change, so it cannot go with --beside"),
        (request.onward and request.step is not None, "--step is a part of one turn, so it cannot go with --to"),
    ):
        if is_wrong:
            raise HandrailError(message)


def _chosen(session: Session, request: RewindRequest) -> list[TurnChanges]:
    """Return what the turns that a request names have made, oldest first."""
    store, paths = session.store, request.paths
    if request.step is not None:
        made = history.shown(session, request.turn)
        if request.step > len(made.steps):
            steps = counted(len(made.steps), "step")
            raise NotFoundError(f"turn {made.turn.id} has {steps}; `handrail diff {made.turn.id} --steps` lists them")
        return [timeline.turn_changes(store, made.turn, paths, made.steps[request.step - 1].call)]
    first = history.named(session, request.turn or 0)
    if not request.onward:
        return [planning.changes_of(store, first, paths)]
    if request.everyones:
        calls.catch_up(store, session.recovery_context.settings, first.workspace, [first.workspace])
    onward = itertools.takewhile(lambda made: made.turn.id >= first.id, timeline.of_workspace(store, first.workspace))
    later = [made for made in onward if made.turn.id > first.id and (paths or _is_open(store, made.turn))]
    own = planning.changes_of(store, first, paths)
    if not (paths or _is_open(store, first)):
        own = TurnChanges(first, [], [], [], [])
    return [own, *(planning.changes_of(store, made.turn, paths, made) for made in reversed(later))]


def _is_open(store: Store, turn: Turn) -> bool:
    """Tell whether anything of a turn may still be there."""
    return not turn.rewound or any(one.details.left_changed for one in rewind_records.of_turn(store, turn.id))


def _plan_latest(session: Session, request: RewindRequest, track: Progress) -> RestorePlan:
    """Plan for the latest turn of which anything is still to be taken back."""
    store, paths, workspace = session.store, request.paths, history.workspace_of(session)
    last = rewind_records.last(store, workspace)
    # What the last rewind has just left alone is what --force and --beside are about.
    unsettled = last.turn if last and last.details.left_changed and (request.force or request.beside) else None
    passed: list[TurnChanges] = []
    listing = history.listing(session)
    for made in listing:
        turn, is_open = made.turn, not made.turn.rewound or made.turn.id == unsettled
        untouched = [path for path in paths if not made.touches(path)]
        if untouched == paths if paths else not is_open:
            continue
        if untouched:
            raise HandrailError(f"turn {turn.id} did not change {untouched[0]}; nothing was changed")
        made = planning.changes_of(store, turn, paths, made)
        # A turn that is rewound may have left a path that goes back only by name.
        plan = planning.rewind(store, [made], request if is_open else replace(request, force=False), track)
        if plan:
            return plan if paths else _passing(store, plan, passed)
        if is_open and (plan.left or plan.partly_saved):
            earlier = next((one.turn.id for one in listing if not one.turn.rewound), None)
            return replace(plan if paths else _passing(store, plan, passed), earlier=earlier)
        if not turn.rewound:
            passed.append(made)
    raise HandrailError(_nothing_left(session, workspace, paths))


def _passing(store: Store, plan: RestorePlan, passed: Sequence[TurnChanges]) -> RestorePlan:
    """Add the later turns that a plan passes over. Of those `passed`, nothing was found to take back."""
    back = [made.turn for made in passed if made.spans or made.trashed]
    later = {*timeline.ran_programs_after(store, plan.turns[0]), *(made.turn for made in passed)}
    others = sorted((turn for turn in later.difference(back) if not turn.rewound), key=lambda turn: -turn.id)
    return replace(plan, already_back=back, passed_over=others)


def _nothing_left(session: Session, workspace: str, paths: Sequence[str]) -> str:
    said = f"nothing to rewind: no turn is left that changed {' or '.join(paths) or f'anything in {workspace}'}"
    known = timeline.workspaces(session.store)
    if known and workspace not in known and not session.caller:
        return f"{said}; the latest turn was in {known[0]}"
    return f"{said}; `handrail undo PATH` also takes back your own changes"


def _reach(plan: RestorePlan) -> set[str]:
    """Return where a plan changes things. In a large one, a folder of the workspace stands for its many files."""
    paths = {step.path for step in plan.steps}
    if len(paths) > LARGE:
        counts = Counter(map(parent_of, paths))
        busy = {folder for folder, count in counts.items() if count >= BUSY and within(folder, plan.workspace)}
        paths = busy.union(path for path in paths if parent_of(path) not in busy)
    return paths.union(plan.files.emptied, (entry.origin or "" for entry in plan.trashed))


def _record(session: Session, plan: RestorePlan) -> None:
    store = session.store
    kind = "redo" if plan.redoes else "rewind" if plan.turns else "undo"
    ref = str(plan.turns[0].id) if plan.turns else None
    journal.add(store, kind, target=plan.subject or plan.workspace, ref=ref, caller="user")
    latest = None if plan.turns else turns.latest(store, plan.workspace)
    told = {turn.conversation for turn in plan.turns}
    if latest and latest.workspace == plan.workspace:
        told.add(latest.conversation)
    for conversation in told if plan else ():
        tell = "UPDATE conversations SET note = coalesce(note || char(10), '') || ? WHERE id = ?"
        store.run(tell, escaped(_note(plan)), conversation)


def _note(plan: RestorePlan) -> str:
    listed = _listed(plan)
    reread = "Read them again before you rely on them"
    if not plan.turns:
        return f"Handrail: the person put another version of these files in place: {listed}. {reread}."
    first = plan.turns[0]
    which = f"the turn {first.prompt!r}" if first.prompt else "an earlier turn"
    if len(plan.turns) > 1:
        which += " and all later turns"
    if plan.redoes:
        return f"Handrail: the person undid their rewind of {which}. As that turn left them again: {listed}."
    how_much = "what" if plan.whole and not plan.left else "part of what"
    state = "Without those changes" if plan.files.merged else "As they were before it"
    return (
        f"Handrail: the person took back {how_much} {which} changed. {state}: {listed}. "
        f"{reread}, and do not make those changes again unless you are asked to."
    )


def _listed(plan: RestorePlan) -> str:
    def name(path: str) -> str:
        return os.path.relpath(path, plan.workspace) if within(path, plan.workspace) else path

    steps = [step for step in plan.steps if not is_folder(step.new or step.old)] or plan.steps
    others = [*(name(entry.origin or "") for entry in plan.trashed), *(step.label for step in plan.git)]
    names = [name(path) if new else f"{name(path)} (removed)" for path, _, new in steps[:TOLD]] + others
    more = len(steps) + len(others) - TOLD
    return ", ".join(names[:TOLD]) + (f" and {more} more" if more > 0 else "")
