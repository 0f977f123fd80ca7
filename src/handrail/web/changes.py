"""The views of the timeline's entries: a turn or one of its steps, the person's edits, a rewind and a refusal."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from starlette.responses import HTMLResponse, Response

from handrail.actions import diffs, overview, timeline
from handrail.actions.file_diffs import FileDiff
from handrail.actions.timeline import EditsEntry, StepEntry, TurnEntry
from handrail.errors import NotFoundError
from handrail.history.change_sets import ChangeSet
from handrail.history.events import Refusal
from handrail.history.plans import RewindRequest
from handrail.web import cards, restores
from handrail.web.cards import Card
from handrail.web.restores import Restorable
from handrail.web.site import PageView, Visit
from handrail.web.timeline import COUNTED_BYTES, first_page

FILES = 25
STEPS = 10


class TreeRow(NamedTuple):
    depth: int
    name: str
    card: Card | None  # None for a folder


def latest(visit: Visit) -> PageView:
    entries = [item.entry for item in first_page(visit).items]
    if not any(isinstance(entry, TurnEntry) for entry in entries):
        entries += timeline.page(visit.session, 1, only_turns=True, max_bytes=COUNTED_BYTES).items
    if last_turn := next((entry for entry in entries if isinstance(entry, TurnEntry)), None):
        return _turn(visit, last_turn, None)
    if last_edits := next((entry for entry in entries if isinstance(entry, EditsEntry)), None):
        return _edits(visit, last_edits.first, last_edits.last)
    return PageView("empty.html", "No history yet", {}, is_live=True)


def turn(visit: Visit) -> PageView:
    id, number = visit.number("turn"), visit.number("step")
    entry = timeline.turn(visit.session, id, max_bytes=COUNTED_BYTES)
    if "step" not in visit.given:
        return _turn(visit, entry, None)
    if not (number and (found := timeline.steps(visit.session, id, 1, number - 1, max_bytes=COUNTED_BYTES).items)):
        raise NotFoundError(f"turn {id} has no step {number}")
    return _turn(visit, entry, found[0])


def more_steps(visit: Visit) -> Response:
    return HTMLResponse(visit.render("steps.html", **_steps(visit, visit.number("turn"), visit.number("from"))))


def git(visit: Visit) -> Response:
    made = diffs.chosen(visit.session, visit.number("turn"))
    return HTMLResponse(visit.render("git.html", rows=diffs.of(visit.session, made, lines=False).git))


def edits(visit: Visit) -> PageView:
    return _edits(visit, visit.number("first"), visit.number("to"))


def rewind(visit: Visit) -> PageView:
    state = overview.rewind(visit.session, visit.number("id"))
    said = visit.record(restores.RestoreResult, "said") if "said" in visit.given else None
    values = {"state": state, "said": said, **_files(visit, state.changes, restores.of_change)}
    return PageView("rewind.html", "Restore", values, visit.url("rewinds", state.rewind.id), state.rewind.at)


def refusal(visit: Visit) -> PageView:
    found = visit.record(Refusal)
    return PageView("refusal.html", "Stopped", {"refusal": found}, visit.url("refusals", found), found.at)


def _turn(visit: Visit, entry: TurnEntry, step: StepEntry | None) -> PageView:
    id, number, entry = entry.turn.id, step.number if step else None, overview.still_lost(visit.session, entry)

    def of_file(diff: FileDiff) -> Restorable:
        paths = tuple(filter(None, (diff.change.path, diff.renamed_from)))
        return Restorable(RewindRequest(id, paths, number))

    chosen, lost = timeline.turn_set(visit.session, id, number), {loss.path for loss in entry.losses}
    values = {
        "entry": entry,
        "step": step,
        "summary": step.summary if step else entry.summary,
        "budgets": overview.budgets(visit.session, id),
        "restore": Restorable(RewindRequest(id, step=number)),
        "onward": Restorable(RewindRequest(id, onward=True)),
        "everything": Restorable(RewindRequest(id, onward=True, everyones=True)),
        "all_losses": Restorable(RewindRequest(id, tuple(sorted(lost)))),
        "losses": [(loss, Restorable(RewindRequest(id, (loss.path,)))) for loss in entry.losses],
        **_steps(visit, id, 0),
        **_files(visit, chosen, of_file, lost),
    }
    title = f"Step {number} of turn {id}" if step else f"Turn {id}"
    return PageView("turn.html", title, values, visit.url("turns", id), entry.turn.started, is_live=True)


def _steps(visit: Visit, turn: int, offset: int) -> dict[str, Any]:
    found = timeline.steps(visit.session, turn, STEPS, offset, max_bytes=COUNTED_BYTES)
    steps = [(step, Restorable(RewindRequest(turn, step=step.number))) for step in found.items]
    more = found.next and visit.url("turns", turn, "steps", **{"from": found.next})
    return {"turn_id": turn, "steps": steps, "more_steps": more}


def _edits(visit: Visit, first: int, last: int) -> PageView:
    chosen = timeline.edits_set(visit.session, first, last)
    values = {"restore": Restorable(chosen), **_files(visit, chosen, restores.of_change)}
    return PageView("edits.html", "Your edits", values, visit.url("edits", first, to=last), is_live=True)


def _files(
    visit: Visit, chosen: ChangeSet, restore: Callable[[FileDiff], Restorable], lost: Collection[str] = ()
) -> dict[str, Any]:
    offset, is_generated = visit.number("offset"), "generated" in visit.given
    found = timeline.files(visit.session, chosen, FILES, offset, generated=is_generated)
    changed = [diff for diff in found.items if diff.action != "unchanged"]
    changed.sort(key=lambda diff: _tree_order(visit.name(diff.change.path)))
    made = [cards.card(visit, diff, restore(diff), is_lost=diff.change.path in lost) for diff in changed]
    shown = {"cards": cards.with_first_bodies(visit, made), "tree": list(_tree(made))}
    return {**shown, **visit.pages(FILES, found.next), "is_generated": is_generated}


def _tree_order(name: str) -> list[tuple[bool, str]]:
    *folders, last = name.split(os.sep)
    return [*((False, folder) for folder in folders), (True, last)]


def _tree(made: Sequence[Card], start: int = 0, depth: int = 0) -> Iterator[TreeRow]:
    """`start` is how much of their names the cards share. A folder that holds only a folder is joined with it."""
    folders: dict[str, list[Card]] = {}
    for card in made:
        first, is_folder, _ = card.name[start:].partition(os.sep)
        if is_folder:
            folders.setdefault(first, []).append(card)
    for inside in folders.values():
        levels = zip(*(card.name.split(os.sep)[:-1] for card in inside), strict=False)
        shared = len(os.sep.join(same[0] for same in itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
        yield TreeRow(depth, inside[0].name[start:shared] or os.sep, None)
        yield from _tree(inside, shared + 1, depth + 1)
    yield from (TreeRow(depth, card.name[start:], card) for card in made if os.sep not in card.name[start:])
