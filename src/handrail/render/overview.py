"""The screen of a bare `handrail`, and the status line."""

from __future__ import annotations

from collections.abc import Iterator

from handrail.actions.glance import Glance, Overview
from handrail.render import timeline
from handrail.render.lines import Line, Names
from handrail.wording import counted, escaped, short_path

FILES = 3  # of each turn; one fewer while a request needs the room
WAITING = 2


def screen(found: Overview, folder: str, home: str) -> Iterator[Line]:
    names = Names(found.workspace, folder)
    if found.problem:
        yield from (Line(escaped(f"Every change is being refused: {found.problem}"), "removed"), Line())
    if found.turns:
        yield from timeline.entries(found.turns, names, FILES - bool(found.waiting))
    else:
        yield Line(escaped(f"No turn has changed anything in {short_path(found.workspace, home=home)}."))
    if found.waiting:
        yield from (Line(), Line("Waiting for you (handrail allow ID):", "changed"))
    for one in found.waiting[:WAITING]:
        yield Line(f"  {one.id}  {timeline.command(one.assessment or one.needs[0].target, names)}")
    if more := len(found.waiting[WAITING:]):
        yield Line(f"  and {more} more: handrail approvals", "quiet")


def status_line(found: Glance) -> str:
    parts = ["settings broken"] if found.problem else []
    if found.turn:
        parts.append(f"turn {found.turn} {'rewound' if found.rewound else 'changed ' + counted(found.files, 'file')}")
    if found.lost and not found.rewound:
        parts.append(f"{found.lost} lost")
    if found.waiting:
        parts.append(f"{found.waiting} to allow")
    return f"handrail: {', '.join(parts) or 'no changes'}"
