"""Restoring: a preview, carrying it out, and taking that back."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple, assert_never

from starlette.responses import RedirectResponse, Response

from handrail.actions import hunks, overview, rewinds, undo
from handrail.actions.file_diffs import FileDiff
from handrail.actions.session import Session
from handrail.errors import HandrailError, NotFoundError
from handrail.history.change_sets import ChangeSet
from handrail.history.plans import RestorePlan, RewindRequest, SkipReason
from handrail.render import previews
from handrail.render.lines import Line
from handrail.store.trash import TrashEntry
from handrail.web import diff_rows
from handrail.web.site import PageView, Visit

ROWS = 200  # in one section of a preview


class OneHunk(NamedTuple):
    diff: FileDiff
    hunk: int


class OneVersion(NamedTuple):
    path: str
    number: int | None  # None for a folder


class Restorable(NamedTuple):
    """Something that can be taken back or brought back."""

    what: RewindRequest | OneHunk | OneVersion | FileDiff | ChangeSet | TrashEntry


class RestoreResult(NamedTuple):
    lines: tuple[Line, ...]
    is_good: bool
    title: str = "Nothing was restored"


def of_change(diff: FileDiff) -> Restorable:
    return Restorable(FileDiff(diff.change, diff.renamed_from))


def preview(visit: Visit, problem: str = "") -> PageView:
    restore = visit.record(Restorable)
    plan = _plan(visit.session, restore)
    values = {
        "plan": plan,
        "lines": list(previews.preview(plan, visit.workspace, ROWS)),
        "why_not": "" if plan else list(previews.outcome(plan, visit.workspace))[-1].text,
        "choices": _choices(restore, plan),
        "blocks": _hunk_blocks(visit, restore.what) if isinstance(restore.what, OneHunk) else [],
        "problem": problem,
    }
    selected = visit.url("turns", plan.turns[0].id) if plan.turns else ""
    return PageView("preview.html", "Preview", values, selected, status=409 if problem else 200)


def carry_out(visit: Visit) -> PageView | Response:
    plan = _plan(visit.session, visit.record(Restorable))
    try:
        done = rewinds.carry_out(visit.session, plan, previewed=visit.given.get("previewed", ""))
    except rewinds.StalePlanError:
        return preview(visit, "Something has changed since that preview, so nothing was restored. This one is new.")
    visit.enter(done.workspace)
    said = RestoreResult(tuple(previews.outcome(done, visit.workspace)), bool(done) and not done.falls_short)
    if done and (id := overview.last_rewind(visit.session)):
        return RedirectResponse(visit.url("rewinds", id, said=visit.site.key(said)), 303)
    return RedirectResponse(visit.url("restored", said), 303)


def undo_rewind(visit: Visit) -> Response:
    """It needs no preview: it too leaves later edits as they are, and what it replaces is saved."""
    state = overview.rewind(visit.session, visit.number("id"))
    visit.enter(state.rewind.workspace)
    plan = rewinds.plan_redo(visit.session) if state.is_last else None
    if not (plan is not None and plan.redoes and plan.redoes.id == state.rewind.id):
        why = "it is undone already" if state.is_redone else "a later restore must be undone first"
        raise HandrailError(f"nothing was changed: {why}")
    done = rewinds.carry_out(visit.session, plan)
    lines = [*previews.preview(plan, visit.workspace, ROWS), *previews.outcome(done, visit.workspace)]
    title = "Some of the restore could not be undone" if done.left else "The restore is undone"
    return RedirectResponse(visit.url("restored", RestoreResult(tuple(lines), not done.left, title)), 303)


def outcome(visit: Visit) -> PageView:
    said = visit.record(RestoreResult)
    return PageView("outcome.html", said.title, {"said": said})


def _plan(session: Session, restore: Restorable) -> RestorePlan:
    match what := restore.what:
        case RewindRequest():
            return rewinds.plan_rewind(session, what)
        case OneHunk():
            return hunks.plan_hunk(session, what.diff, what.hunk)
        case OneVersion():
            return undo.plan_path(session, what.path, what.number)
        case FileDiff():
            return hunks.plan_change(session, what)
        case ChangeSet():
            return hunks.plan_edits(session, what)
        case TrashEntry():
            if not undo.is_trash_id(session, what.id):
                raise NotFoundError("that is no longer in the trash")
            return undo.plan_path(session, what.id)
        case _:
            assert_never(what)


def _choices(restore: Restorable, plan: RestorePlan) -> list[tuple[str, Restorable]]:
    """Offer what the command line's --force and --beside do, where later edits are in the way."""
    request = restore.what
    if not isinstance(request, RewindRequest) or request.force or request.beside:
        return []
    if not any(one.why in (SkipReason.CHANGED, SkipReason.BETWEEN) and not one.in_git for one in plan.left):
        return []
    return [
        ("Take back the later edits too", Restorable(replace(request, force=True))),
        ("Put the old versions beside them", Restorable(replace(request, beside=True))),
    ]


def _hunk_blocks(visit: Visit, one: OneHunk) -> list[diff_rows.Block]:
    compared = hunks.compare(visit.session, one.diff)
    if hunks.is_secret(visit.visibility, compared):
        return []
    return diff_rows.blocks(compared, compared.hunk(one.hunk)[1:ROWS])
