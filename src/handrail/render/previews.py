"""A rewind or a redo in words: for the person before and after it, for a program, and for the model."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict

from handrail.history import repositories
from handrail.history.plans import Plan, Skipped, SkipReason
from handrail.history.timeline import Attribution
from handrail.paths import within
from handrail.render.lines import DOUBTS, OBSERVED, Line, Names, Style, heading, moves, section
from handrail.store.restores import Step
from handrail.store.versions import is_folder, same_content
from handrail.wording import counted, escaped

ROWS = 40  # in one section of a preview
TOLD = 20  # paths named to the model

_STYLES: dict[str, Style] = {"restore": "added", "remove": "removed", "revert": "changed", "chmod": "changed"}
_REASONS: dict[SkipReason | Attribution, str] = {
    SkipReason.CHANGED: "changed since",
    SkipReason.BETWEEN: "the turn's earlier changes, since someone else changed it between calls",
    SkipReason.UNSAVED: "no copy was saved",
    SkipReason.DAMAGED: "the saved copy is damaged (see `handrail verify`)",
    SkipReason.UNREADABLE: "what is there now cannot be saved first",
    SkipReason.NOT_EMPTY: "the folder holds other things",
    SkipReason.BLOCKED: "a link or a file now stands where its folder was",
    SkipReason.ONLY_COPY: "it was moved here, and is not going back",
    SkipReason.TAKEN: "its place is taken",
    SkipReason.FAILED: "it could not be done",
} | DOUBTS


def preview(plan: Plan, folder: str, limit: int | None = ROWS) -> Iterator[Line]:
    names = Names(plan.turn.workspace, folder)
    foreseen = _rows(plan, names, observed=False) + _errand_rows(plan, names)
    yield from heading(f"{'Redo' if plan.redoes else 'Rewind'} turn {plan.turn.id}", plan.turn)
    yield from section("To do again" if plan.redoes else "To take back", foreseen, limit)
    yield from section(OBSERVED, _rows(plan, names, observed=True), limit)
    yield from _left_alone(plan.left, names, limit)
    yield from moves(plan.moved, names)
    if doubted := [str(left.what) for left in plan.left if left.why in (Attribution.LATE, Attribution.CONTESTED)]:
        near = os.path.commonpath(doubted) if all(within(path, names.workspace) for path in doubted) else doubted[0]
        yield from (Line(), Line("If that was the agent, name the file or its folder:"))
        yield Line(f"  handrail rewind {plan.turn.id} --path {shlex.quote(names(near))}", verbatim=True)


def outcome(done: Plan, folder: str) -> Iterator[Line]:
    """Say how it went, to someone who has seen the preview."""
    yield from _left_alone(
        [left for left in done.left if left.why is SkipReason.FAILED], Names(done.turn.workspace, folder)
    )
    yield Line()
    if not done:
        why = "all of it is left alone" if done.left else "it is all back already"
        yield Line(f"Nothing was changed: {why}. `handrail turns` lists the other turns.")
        return
    count = len(done.steps) + len(done.errands.trashed) + len(done.errands.dropped)
    tally = counted(count, "change") + (f", {len(done.left)} left alone" if done.left else "")
    verb, back = ("Redid", f"rewind {done.turn.id}") if done.redoes else ("Rewound", "redo")
    yield Line(f"{verb} turn {done.turn.id}: {tally}. To take that back: handrail {back}", "heading")


def fields(plan: Plan, *, done: bool) -> dict[str, object]:
    return {
        "turn": asdict(plan.turn) | ({"rewound": plan.whole and not plan.redoes} if done else {}),
        "done": done,
        "steps": [{"path": s.path, "action": verb(s), "observed": s.path in plan.observed} for s in plan.steps],
        "trash": [asdict(entry) for entry in plan.errands.trashed],
        "refs": [asdict(ref) for ref in plan.errands.dropped],
        "left": [
            {"path": what, "why": why, "detail": detail} if isinstance(what, str) else {"ref": asdict(what), "why": why}
            for what, why, detail in plan.left
        ],
        "moved": [
            {"repository": ref.repository, "name": ref.name, "old": ref.old, "new": ref.new} for ref in plan.moved
        ],
    }


def for_model(plan: Plan) -> str:
    turn = plan.turn
    names = Names(turn.workspace, turn.workspace)
    changed = [
        f"{names(step.path)}{' (removed)' * (step.new is None)}"
        for step in plan.steps
        if not is_folder(step.new or step.old)
    ]
    changed += [names(entry.origin or "", entry.is_folder) for entry in plan.errands.trashed]
    changed += map(repositories.label, plan.errands.dropped)
    changed = changed or [names(step.path, True) for step in plan.steps]
    listed = ", ".join(changed[:TOLD]) + (f" and {len(changed) - TOLD} more" if len(changed) > TOLD else "")
    which = f"the turn {turn.prompt!r}" if turn.prompt else "an earlier turn"
    if plan.redoes:
        return escaped(f"Handrail: the person undid their rewind of {which}. As that turn left them again: {listed}.")
    return escaped(
        f"Handrail: the person took back {'' if plan.whole and not plan.left else 'part of '}what {which} changed. "
        f"As they were before it: {listed}. Read them again before you rely on them, and do not make those changes "
        "again unless you are asked to."
    )


def verb(step: Step) -> str:
    if step.new is None or step.old is None:
        return "restore" if step.new else "remove"
    return "chmod" if same_content(step.old, step.new) else "revert"


def _rows(plan: Plan, names: Names, *, observed: bool) -> list[Line]:
    return [
        Line(f"{verb(step):<8}{names(step.path, is_folder(step.new or step.old))}", _STYLES[verb(step)])
        for step in plan.steps
        if (step.path in plan.observed) == observed
    ]


def _errand_rows(plan: Plan, names: Names) -> list[Line]:
    trashed = [names(entry.origin or "", entry.is_folder) for entry in plan.errands.trashed]
    dropped = [escaped(repositories.label(ref)) for ref in plan.errands.dropped]
    if plan.redoes:
        rows = [f"trash   {name}" for name in trashed] + [f"drop    {name}" for name in dropped]
    else:
        rows = [f"restore {name} (from the trash)" for name in trashed] + [f"restore {name}" for name in dropped]
    return [Line(row, "removed" if plan.redoes else "added") for row in rows]


def _left_alone(left: list[Skipped], names: Names, limit: int | None = None) -> Iterator[Line]:
    groups: dict[SkipReason | Attribution, list[Line]] = defaultdict(list)
    for what, why, detail in left:
        if not isinstance(what, str):
            row = f"{repositories.label(what)}, which was at {what.commit[:10]}"
        elif why is SkipReason.TAKEN:
            row = f"{names(what)} (to have it beside that: handrail undo {detail})"
        elif why is SkipReason.ONLY_COPY:
            row = f"{names(what)} (from {names(detail)})"
        else:
            row = f"{names(what)} ({detail})" if detail else names(what)
        groups[why].append(Line(escaped(row)))
    for why, rows in groups.items():
        yield from section(f"Left alone ({_REASONS[why]})", rows, limit)
