"""Telling the person, as a turn ends, of what they would not want to find out later. Most turns get no notice."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from handrail.guard.context import Context
from handrail.guard.places import Places
from handrail.history import changes, provenance, timeline, turns
from handrail.history.timeline import NetChange
from handrail.history.turns import CurrentTurn
from handrail.history.workspace import has_checkpoint
from handrail.paths import GENERATED, within
from handrail.policy.zones import Zone
from handrail.store import trash
from handrail.store.database import Store
from handrail.store.generated import AMBIGUOUS, Generated
from handrail.store.versions import Kind, Version, is_folder, same_content
from handrail.wording import counted

NAMED = 3
MANY_UNFORESEEN = 25
MAX_TRASHED_FILES = 2000  # looked at in one entry
MAX_COMPARED = 256 * 1024
MAX_ASKED_OF_GIT = 256 * 1024**2  # bytes, since the host is waiting; the rest counts as not held

_WORD = re.compile(rb"[\w\x80-\xff]+")


@dataclass(frozen=True, slots=True)
class Notice:
    sentences: list[str]


def notice(context: Context, current: CurrentTurn) -> Notice | None:
    """Return what the person should hear about the calls that have finished since the last notice."""
    if not (calls := turns.take_untold(context.store, current.turn)):
        return None
    ids = {call.id for call in calls}
    made = [change for change in changes.of_turn(context.store, current.turn) if change.call in ids]
    sentences = [*_changes(context, current, made, calls[0].opened), *_gaps(context, current, ids)]
    return Notice(sentences) if sentences else None


def _changes(context: Context, current: CurrentTurn, made: Sequence[changes.Change], since: float) -> Iterator[str]:
    turn, workspace = current.turn, current.workspace
    spans = timeline.joined(NetChange(change.path, change.old, change.new, change.observed) for change in made)
    lost = [*_lost(context, current, spans), *_trashed(context, current, since)]
    kept, final = [span for span in lost if span.kept], [span for span in lost if not span.kept]
    unforeseen = {span.path for span in spans if span.observed and not is_folder(span.new or span.old)}
    unforeseen -= {change.path for change in made if change.by_git}
    if len(unforeseen) < max(MANY_UNFORESEEN, 3 * sum(not span.observed for span in spans)):
        unforeseen = set()

    if kept:
        yield f"This turn {_done_to(kept, workspace)}, which git does not hold."
    if unforeseen:
        yield f"{'It' if kept else 'This turn'} changed {len(unforeseen)} files that its commands did not name."
    told = unforeseen | {span.path for span in kept}
    if any(change.path in told and (change.late or change.contested) for change in made):
        yield f"Look with `handrail diff {turn}`; take it back with `handrail rewind {turn} --path PATH`."
    elif told:
        yield f"To take it back: `handrail rewind {turn}`."
    if final:
        yield f"This turn {_done_to(final, workspace)}, of which no copy could be saved."


def _trashed(context: Context, current: CurrentTurn, since: float) -> Iterator[NetChange]:
    """Yield a span for each of the turn's trash entries that holds something of the person's."""
    for entry in reversed(trash.entries(context.store)):
        if entry.turn == current.turn and entry.deleted >= since:
            inside = list(islice(timeline.unpacked(context.store, entry, Generated().is_folder), MAX_TRASHED_FILES))
            if _lost(context, current, inside):
                yield inside[0]


def _lost(context: Context, current: CurrentTurn, spans: Sequence[NetChange]) -> list[NetChange]:
    """Return the spans that took away a file of the person's which is now nowhere else. Cheap tests come first."""
    store, zones = context.store, Places(context.locations, context.settings, current.workspace)
    arrived = [span.new for span in spans if span.new and span.new.kind is Kind.FILE]
    digests, stamps = {new.digest for new in arrived}, {(new.size, new.mtime_ns) for new in arrived}

    def is_gone(old: Version | None) -> bool:
        if not (old and old.kind is Kind.FILE and old.size):
            return False
        return old.digest not in digests if old.digest else (old.size, old.mtime_ns) not in stamps

    found = [span for span in spans if is_gone(span.old) and zones.of_path(span.path).zone is not Zone.TEMPORARY]
    generated = provenance.generated([span.path for span in found], context.locations.home)
    found = [span for span in found if span.path not in generated and not _is_installed(span.path, current.workspace)]
    found.sort(key=_size)
    affordable = sum(total <= MAX_ASKED_OF_GIT for total in accumulate(map(_size, found)))
    held = timeline.in_git(store, found[:affordable])
    found.sort(key=lambda span: span.path)
    return [s for s in found if s.path not in held and not _is_edit(store, s) and not _is_own_work(store, current, s)]


def _size(span: NetChange) -> int:
    return span.old.size if span.old else 0


def _is_installed(path: str, workspace: str) -> bool:
    """Some folder names mean a generated folder even where no git says so."""
    return not (GENERATED - AMBIGUOUS).isdisjoint(os.path.dirname(path.removeprefix(workspace)).split(os.sep))


def _is_edit(store: Store, span: NetChange) -> bool:
    """Tell whether at least half of a file is still there: of its words, or if they cannot be read, of its size."""
    if not (span.old and span.new and span.new.kind is Kind.FILE):
        return False
    small = max(span.old.size, span.new.size) <= MAX_COMPARED
    old, new = (timeline.content(store, version) if small else None for version in (span.old, span.new))
    if old is None or new is None:
        return 2 * span.new.size >= span.old.size
    words = Counter(_WORD.findall(old))
    return 2 * (words & Counter(_WORD.findall(new))).total() >= words.total()


def _is_own_work(store: Store, current: CurrentTurn, span: NetChange) -> bool:
    """Tell whether the conversation made what was lost, from nothing or from what git holds."""
    version: Version | None = span.old
    for old, new in timeline.own_changes(store, current.conversation, span.path):
        if same_content(new, version):
            version = old
            if old is None or timeline.in_git(store, [NetChange(span.path, old, new)]):
                return True
    return False


def _gaps(context: Context, current: CurrentTurn, calls: set[int]) -> Iterator[str]:
    """Say what a rewind could not bring back, the first time that it is so in a conversation."""
    store, workspace = context.store, current.workspace
    if not has_checkpoint(workspace, context.locations.home):
        if turns.first_incomplete(store, current.conversation) in calls:
            yield (
                "The workspace is your whole home folder, so it has no checkpoint: what a script or a build changes "
                "cannot be taken back. Start the agent in a project's folder to have one."
            )
        return
    skips = timeline.new_skips(store, current.conversation, min(calls))
    if skips := [skip for skip in skips if os.path.basename(skip.path) not in GENERATED]:
        names = _names([skip.path for skip in skips], workspace)
        yield f"Not saved, so no rewind could bring it back: {names} ({skips[0].reason})."


def _done_to(spans: Sequence[NetChange], workspace: str) -> str:
    deleted = [span.path for span in spans if span.new is None]
    replaced = [span.path for span in spans if span.new is not None]
    parts = (("deleted", deleted), ("replaced", replaced))
    return " and ".join(f"{verb} {_names(paths, workspace)}" for verb, paths in parts if paths)


def _names(paths: Sequence[str], workspace: str) -> str:
    names = [os.path.relpath(path, workspace) if within(path, workspace) else path for path in paths[:NAMED]]
    return ", ".join(names) + (f" and {counted(len(paths) - NAMED, 'other')}" if len(paths) > NAMED else "")
