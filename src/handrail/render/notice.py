"""A notice in words."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from handrail.guard.notices import Damage, Loss, Notice
from handrail.paths import within
from handrail.wording import counted, escaped

NAMED = 3

_VERBS = {Damage.DELETED: "deleted", Damage.REPLACED: "replaced", Damage.EMPTIED: "removed most rows from"}


def notice_text(notice: Notice | None) -> str | None:
    return escaped("Handrail: " + " ".join(_sentences(notice))) if notice else None


def _sentences(notice: Notice) -> Iterator[str]:
    kept = [loss for loss in notice.losses if loss.is_kept]
    certain = [loss for loss in kept if loss.is_certain]
    if certain:
        yield f"This turn {_done(certain, notice.workspace)}, which git does not hold."
    if lost := [name.replace(notice.workspace + os.sep, "") for name in notice.git_losses]:
        yield f"{'It also' if certain else 'This turn'} lost {_listed(lost)}."
    if certain or notice.git_losses:
        turns = sorted({loss.turn for loss in certain} or {notice.turn}, reverse=True)
        yield f"To see it: `handrail open {turns[0]}`."
        yield f"To take it back: {', '.join(f'`handrail rewind {turn}`' for turn in turns)}."
    for turn in sorted({loss.turn for loss in kept if not loss.is_certain}):
        own = [loss for loss in kept if loss.turn == turn and not loss.is_certain]
        who = "This turn" if turn == notice.turn else f"A job that turn {turn} left running"
        yield f"{who} may have {_done(own, notice.workspace)}, which git does not hold."
        yield f"Look with `handrail open {turn}`; take it back with `handrail rewind {turn} --path PATH`."
    if final := [loss for loss in notice.losses if not loss.is_kept]:
        verb = "" if all(loss.is_certain for loss in final) else "may have "
        yield f"This turn {verb}{_done(final, notice.workspace)}, of which there is no copy."
    if notice.unsaved:
        names = _listed([_short(skip.path, notice.workspace) for skip in notice.unsaved])
        yield f"Not saved, so no rewind could bring it back: {names} ({notice.unsaved[0].reason})."


def _done(losses: Sequence[Loss], workspace: str) -> str:
    parts = []
    for damage in Damage:
        if own := [loss for loss in losses if loss.damage is damage]:
            verb = _VERBS.get(damage) or f"overwrote {counted(sum(loss.lines for loss in own), 'line')} of yours in"
            parts.append(f"{verb} {_listed(list(dict.fromkeys(_short(loss.path, workspace) for loss in own)))}")
    return " and ".join(parts)


def _listed(names: Sequence[str]) -> str:
    rest = f" and {counted(len(names) - NAMED, 'other')}" if len(names) > NAMED else ""
    return ", ".join(names[:NAMED]) + rest


def _short(path: str, workspace: str) -> str:
    return os.path.relpath(path, workspace) if within(path, workspace) else path
