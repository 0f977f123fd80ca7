"""Taking back a turn, several turns or a path, and taking that back. Each is planned first, and then carried out."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from handrail.actions import history
from handrail.actions.session import Session
from handrail.actions.visibility import Visibility
from handrail.errors import HandrailError
from handrail.history import calls, planning, repositories, rewind_records, rewinds, turns
from handrail.history.plans import RestorePlan, RewindRequest
from handrail.history.timeline import Turn
from handrail.paths import real_parent, within
from handrail.store import journal, versions
from handrail.store.progress import Progress, no_progress
from handrail.store.versions import Kind, Version, is_folder
from handrail.wording import escaped

TOLD = 20  # paths named to the model


class StalePlanError(HandrailError):
    """The disk is no longer as it was in the preview."""


def plan_rewind(session: Session, request: RewindRequest, track: Progress = no_progress) -> RestorePlan:
    _check(request)
    request = replace(request, paths=[path_of(session, name) for name in request.paths])
    if request.turn is None:
        return _as_shown(session, _plan_latest(session, request, track))
    store, turn = session.store, history.named(session, request.turn)
    chosen = [turn]
    made = [planning.changes_of(store, one, request.paths) for one in chosen]
    if untouched := [path for path in request.paths if not any(one.touches(path) for one in made)]:
        raise HandrailError(f"turn {turn.id} did not change {untouched[0]}; nothing was changed")
    return _as_shown(session, planning.rewind(store, made, request, track))


def plan_redo(session: Session, track: Progress = no_progress) -> RestorePlan:
    workspace = history.workspace_of(session)
    if not (rewind := rewind_records.last(session.store, workspace)):
        raise HandrailError(f"nothing to redo: no turn in {workspace} is rewound")
    return _as_shown(session, planning.redo(session.store, rewind, track))


def plan_content(session: Session, name: str, content: bytes) -> RestorePlan:
    """Plan to give a file this content, as for taking back one hunk."""
    now = versions.stat_version(path := path_of(session, name))
    like = now if now and now.kind is Kind.FILE else Version(Kind.FILE, mode=0o644, mtime_ns=time.time_ns())
    return planning.put(session.store, history.workspace_of(session), path, like, content)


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
    paths = [*(step.path for step in plan.steps), *(entry.origin for entry in plan.trashed if entry.origin)]
    with calls.rewinding(session.store, session.recovery_context.settings, plan.workspace, paths):
        failed = rewinds.carry_out(session.store, plan, lambda: _record(session, plan), track)
    undone = {one.what for one in failed}
    trashed = [entry for entry in plan.trashed if entry.origin not in undone]
    dropped = [ref for ref in plan.dropped if ref not in undone]
    return replace(plan, trashed=trashed, dropped=dropped, left=[*plan.left, *failed])


def path_of(session: Session, name: str) -> str:
    return real_parent(os.path.join(session.folder, os.path.expanduser(name)))


def _as_shown(session: Session, plan: RestorePlan) -> RestorePlan:
    if Visibility(session).shows_prompts_of(plan.workspace):
        return plan
    return replace(plan, turns=[replace(turn, prompt="") for turn in plan.turns], passed_over=())


def _check(request: RewindRequest) -> None:
    for is_wrong, message in (
        (not all(request.paths), "--path is empty"),
        (request.force and request.beside, "--force replaces a file and --beside leaves it, so give only one"),
        (request.everyones and not request.onward, "--all goes with --to TURN"),
        (request.onward and request.step is not None, "--step is a part of one turn, so it cannot go with --to"),
    ):
        if is_wrong:
            raise HandrailError(message)


def _plan_latest(session: Session, request: RewindRequest, track: Progress) -> RestorePlan:
    """Plan for the latest turn of which anything is still to be taken back."""
    store, paths, workspace = session.store, request.paths, history.workspace_of(session)
    last = rewind_records.last(store, workspace)
    # What the last rewind has just left alone is what --force and --beside are about.
    unsettled = last.turn if last and last.details.left_changed and (request.force or request.beside) else None
    back: list[Turn] = []
    listing = history.listing(session)
    for made in listing:
        turn, is_open = made.turn, not made.turn.rewound or made.turn.id == unsettled
        untouched = [path for path in paths if not made.touches(path)]
        if untouched == paths if paths else not is_open:
            continue
        if untouched:
            raise HandrailError(f"turn {turn.id} did not change {untouched[0]}; nothing was changed")
        if made.trashed:
            made = planning.changes_of(store, turn, paths)
        # A turn that is rewound may have left a path that goes back only by name.
        plan = planning.rewind(store, [made], request if is_open else replace(request, force=False), track)
        if plan:
            return replace(plan, already_back=back)
        if is_open and (plan.left or plan.partly_saved):
            return replace(plan, earlier=next((one.turn.id for one in listing if not one.turn.rewound), None))
        if plan.whole and not turn.rewound:
            back.append(turn)
    place = " or ".join(paths) or f"anything in {workspace}"
    raise HandrailError(f"nothing to rewind: no turn is left that changed {place}")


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
    others = [*(name(entry.origin or "") for entry in plan.trashed), *map(repositories.label, plan.dropped)]
    names = [name(path) if new else f"{name(path)} (removed)" for path, _, new in steps[:TOLD]] + others
    more = len(steps) + len(others) - TOLD
    return ", ".join(names[:TOLD]) + (f" and {more} more" if more > 0 else "")
