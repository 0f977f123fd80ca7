"""The timeline of a workspace, a turn's steps, and the files of either, each a page at a time."""

from __future__ import annotations

import math
import os
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Generic, TypeVar

from handrail.actions import file_diffs, history
from handrail.actions.file_diffs import FileDiff
from handrail.actions.session import Session
from handrail.actions.visibility import Visibility
from handrail.errors import NotFoundError
from handrail.history import change_sets, events, loss_records, rewind_records, roots, timeline
from handrail.history.change_sets import ChangeSet
from handrail.history.events import Edits, Refusal, Restore, TurnStart
from handrail.history.loss_records import LostFile
from handrail.history.timeline import Turn
from handrail.store import trash
from handrail.store.database import Store
from handrail.store.trash import TrashEntry
from handrail.wording import counted

MAX_SUMMED = 30  # files in a summary; the lines of more, or of more bytes than this, are not counted
MAX_SUMMED_BYTES = 2 * 1024**2

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    items: list[T]
    next: float | None  # the cursor or the offset of the next page, if there is one

    @classmethod
    def of(cls, items: Iterable[T], limit: int, offset: int) -> Page[T]:
        found = list(islice(items, offset, offset + limit + 1))
        return cls(found[:limit], offset + limit if found[limit:] else None)


@dataclass(frozen=True, slots=True)
class FilesSummary:
    files: list[FileDiff]  # the first few
    total: int
    generated: int  # further files, in generated folders
    lines: tuple[int, int] | None  # added and removed; None if there is too much to count


@dataclass(frozen=True, slots=True)
class TurnEntry:
    turn: Turn
    branch: str
    summary: FilesSummary
    losses: list[LostFile]  # the first few
    lost: int
    changed_git: bool


@dataclass(frozen=True, slots=True)
class EditsEntry:
    at: float
    first: int  # points, which name it for `edits_set`
    last: int
    summary: FilesSummary


@dataclass(frozen=True, slots=True)
class RewindEntry:
    at: float
    id: int
    turns: list[int]  # none for an undo
    subject: str  # the path that an undo was about
    redone: bool  # it has been taken back, and its files are no longer known
    summary: FilesSummary


@dataclass(frozen=True, slots=True)
class StepEntry:
    number: int  # as `rewind --step` takes it
    at: float
    tool: str
    command: str  # or its path
    summary: FilesSummary


TimelineEntry = TurnEntry | EditsEntry | RewindEntry | Refusal


def page(
    session: Session,
    limit: int = 20,
    before: float | None = None,
    *,
    only_turns: bool = False,
    max_bytes: int = MAX_SUMMED_BYTES,
) -> Page[TimelineEntry]:
    """Return the workspace's latest events. The person's edits between them do not count towards the limit."""
    store, workspace, trashed = session.store, history.up_to_date(session), _trash_by_turn(session.store)
    is_home = workspace == os.path.realpath(session.locations.home)
    found, following = events.page(
        store, workspace, limit, before or math.inf, trashed, only_turns=only_turns, is_home=is_home
    )
    visibility, entries = Visibility(session), list[TimelineEntry]()
    for event in found:
        match event:
            case TurnStart():
                begun = timeline.turn(store, event.id)
                entries.append(_turn_entry(store, visibility, begun, trashed[event.id], max_bytes))
            case Edits():
                edits = change_sets.of_person(event.root, event.first, event.last)
                summary = _summary(store, visibility, edits, max_bytes)
                entries += [EditsEntry(event.at, event.first, event.last, summary)] if summary.files else []
            case Restore():
                entries.append(_rewind_entry(store, visibility, event, max_bytes))
            case Refusal():
                is_shown = visibility.shows_prompts_of(workspace)
                entries.append(event if is_shown else event._replace(target="", reason=""))
    return Page(entries, following)


def turn(session: Session, id: int, *, max_bytes: int = MAX_SUMMED_BYTES) -> TurnEntry:
    found = history.named(session, id)
    return _turn_entry(session.store, Visibility(session), found, _trash_by_turn(session.store)[id], max_bytes)


def steps(
    session: Session, turn: int, limit: int = 50, offset: int = 0, *, max_bytes: int = MAX_SUMMED_BYTES
) -> Page[StepEntry]:
    """Return the calls of a turn that changed something, in their order."""
    store, visibility, found = session.store, Visibility(session), history.named(session, turn)
    calls, entries = _calls(store, found), []
    for number, (call, trashed) in enumerate(calls[offset : offset + limit], offset + 1):
        at, tool, command = store.rows("SELECT opened, tool, summary FROM calls WHERE id = ?", call)[0]
        summary = _summary(store, visibility, change_sets.of_call(call, trashed), max_bytes)
        shown = command if visibility.shows_prompts_of(found.workspace) else ""
        entries.append(StepEntry(number, at, tool, shown, summary))
    return Page(entries, offset + limit if len(calls) > offset + limit else None)


def turn_set(session: Session, turn: int, step: int | None = None) -> ChangeSet:
    """Name what a turn or one of its steps changed, for `files`."""
    store, found = session.store, history.named(session, turn)
    if step is None:
        return change_sets.of_turn(turn, timeline.trashed_by(store, found, _trash_by_turn(store)[turn]))
    if not 0 < step <= len(calls := _calls(store, found)):
        raise NotFoundError(f"turn {turn} has {counted(len(calls), 'step')}")
    return change_sets.of_call(*calls[step - 1])


def edits_set(session: Session, first: int, last: int) -> ChangeSet:
    root = roots.at(session.store, history.workspace_of(session))
    return change_sets.of_person(root.id if root else 0, first, last)


def files(
    session: Session, chosen: ChangeSet, limit: int = 100, offset: int = 0, *, generated: bool = False
) -> Page[FileDiff]:
    """Return changed files without their lines, which `file_diffs.compared` adds. A rename is seen within a page."""
    found = change_sets.files(session.store, chosen, limit + 1, offset, generated=generated)
    return Page(file_diffs.with_renames(session.store, found[:limit]), offset + limit if found[limit:] else None)


def _turn_entry(
    store: Store, visibility: Visibility, turn: Turn, entries: Sequence[TrashEntry], max_bytes: int
) -> TurnEntry:
    return TurnEntry(
        visibility.shown(turn),
        events.branch(store, turn.workspace, events.acted(store, turn.id)),
        _summary(store, visibility, change_sets.of_turn(turn.id, timeline.trashed_by(store, turn, entries)), max_bytes),
        loss_records.of_turn(store, turn.id, turn.workspace, MAX_SUMMED),
        loss_records.count(store, turn.id),
        bool(store.value("SELECT 1 FROM git_changes WHERE turn = ? LIMIT 1", turn.id)),
    )


def _rewind_entry(store: Store, visibility: Visibility, event: Restore, max_bytes: int) -> RewindEntry:
    rewind = rewind_records.get(store, event.id)
    summary = _summary(store, visibility, change_sets.of_rewind(event.id), max_bytes)
    back = [FileDiff(change_sets.returned(entry)) for entry in rewind.details.trashed if not event.redone]
    summary = replace(summary, files=back + summary.files, total=len(back) + summary.total)
    return RewindEntry(event.at, event.id, rewind.turns, rewind.details.subject, event.redone, summary)


def _summary(store: Store, visibility: Visibility, chosen: ChangeSet, max_bytes: int) -> FilesSummary:
    found, size = change_sets.files(store, chosen, MAX_SUMMED + 1), change_sets.size(store, chosen)
    diffs = [one for one in file_diffs.with_renames(store, found) if one.action not in ("temporary", "unchanged")]
    if len(found) > MAX_SUMMED:
        return FilesSummary(diffs, size.files - len(found) + len(diffs), size.generated, None)
    sizes = [version.size for one in diffs for version in (one.change.old, one.change.new) if version]
    if sum(one for one in sizes if one <= file_diffs.MAX_TEXT) > max_bytes:
        return FilesSummary(diffs, len(diffs), size.generated, None)
    diffs = [file_diffs.compared(store, visibility, one) for one in diffs]
    added, removed = (sum(one.count(mark) for one in diffs) for mark in "+-")
    return FilesSummary(diffs, len(diffs), size.generated, (added, removed))


def _trash_by_turn(store: Store) -> dict[int, list[TrashEntry]]:
    found: dict[int, list[TrashEntry]] = defaultdict(list)
    for entry in trash.entries(store):
        if entry.turn:
            found[entry.turn].append(entry)
    return found


def _calls(store: Store, turn: Turn) -> list[tuple[int, list[TrashEntry]]]:
    """Return the ids of a turn's steps, each with what it put in the trash."""
    changed = " OR ".join(f"EXISTS (SELECT 1 FROM {one} WHERE call = calls.id)" for one in ("changes", "git_changes"))
    calls = store.rows(f"SELECT id, opened, {changed} FROM calls WHERE turn = ? ORDER BY id", turn.id)
    opened, trashed = [row[1] for row in calls], defaultdict(list)
    for entry in timeline.trashed_by(store, turn, trash.entries(store)) if calls else ():
        trashed[calls[max(bisect(opened, entry.deleted) - 1, 0)][0]].append(entry)
    return [(id, trashed[id]) for id, _, has_changes in calls if has_changes or trashed[id]]
