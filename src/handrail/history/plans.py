"""Deciding what a rewind or a redo would do to the disk as it is now, and what it must leave alone."""

from __future__ import annotations

import itertools
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from handrail.history import repositories, timeline
from handrail.history.changes import RefChange
from handrail.history.timeline import Attribution, NetChange, Turn
from handrail.model import DroppedRef
from handrail.paths import lineage, within
from handrail.store import copies, restores, trash, versions
from handrail.store.database import Store
from handrail.store.restores import Progress, Step, no_progress
from handrail.store.versions import Kind, Version, digest_of, is_folder, same, same_content


class SkipReason(StrEnum):
    """Why something is left alone, if not for a `Attribution`."""

    CHANGED = "changed-since"
    BETWEEN = "changed-between-calls"  # it does go back, but only as far as that change
    UNSAVED = "not-saved"
    DAMAGED = "damaged"
    UNREADABLE = "unreadable"
    NOT_EMPTY = "not-empty"
    BLOCKED = "blocked"
    ONLY_COPY = "only-copy"
    TAKEN = "taken"
    FAILED = "failed"


class Skipped(NamedTuple):
    what: str | DroppedRef
    why: SkipReason | Attribution
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Errands:
    """What goes back and forth in one piece: trash entries by a rename, stashes and branches through git."""

    trashed: list[trash.Entry] = field(default_factory=list)
    dropped: list[DroppedRef] = field(default_factory=list)
    fingerprints: dict[str, str] = field(default_factory=dict)  # by entry id: how it was once it was back

    def __bool__(self) -> bool:
        return bool(self.trashed or self.dropped)


@dataclass(frozen=True, slots=True)
class Rewind:
    """One that has been made."""

    id: int
    turn: int
    errands: Errands


@dataclass(frozen=True, slots=True)
class Plan:
    turn: Turn
    steps: list[Step]
    errands: Errands
    left: list[Skipped]
    observed: Collection[str] = ()
    sources: Sequence[str] = ()  # files in the trash whose content the steps need
    moved: Sequence[RefChange] = ()
    whole: bool = True
    redoes: Rewind | None = None

    def __bool__(self) -> bool:
        return bool(self.steps or self.errands)


def rewind(store: Store, turn: Turn, paths: Sequence[str] = (), track: Progress = no_progress) -> Plan:
    """Plan to take a turn back: all of it, or only what lies at or under `paths`, whatever the doubts about that."""
    earlier = store.rows("SELECT path FROM steps JOIN rewinds ON rewind = id WHERE turn = ? AND NOT whole", turn.id)
    deeds = timeline.deeds(store, turn, [*paths, *(row[0] for row in earlier)])

    def is_wanted(path: str) -> bool:
        return not paths or any(within(path, named) for named in paths)

    spans = [replace(span, doubt=None) if paths else span for span in deeds.spans if is_wanted(span.path)]
    others = [span for span in deeds.spans if not is_wanted(span.path)]
    draft = _Draft(store)
    draft.revert(spans, track, paths, others)
    there = {entry.id for entry in trash.entries(store)}
    trashed = draft.take_out([e for e in deeds.trashed if e.id in there and is_wanted(e.origin or "")])
    dropped = []
    for ref in () if paths else deeds.dropped:
        if ref.commit not in (commits := repositories.commits(ref)):
            if commits and ref.name != repositories.STASH:
                draft.left.append(Skipped(ref, SkipReason.TAKEN))
            else:
                dropped.append(ref)
    observed = {span.path for span in spans if span.observed}
    errands = Errands(trashed, dropped)
    # A commit changes no file, so no call's record shows it; nor one that the person has made since.
    moved = deeds.moved or list(filter(None, [repositories.head_since(turn.workspace, turn.started)]))
    whole = not paths or not (others or deeds.dropped or len(trashed) < len(deeds.trashed))
    return Plan(turn, draft.ordered, errands, draft.left, observed, draft.sources, moved, whole)


def redo(store: Store, made: Rewind, track: Progress = no_progress) -> Plan:
    """Plan to take a rewind back."""
    draft, errands = _Draft(store), made.errands
    trashed = [entry for entry in errands.trashed if is_as_returned(entry, errands)]
    draft.left += [Skipped(entry.origin or "", SkipReason.CHANGED) for entry in errands.trashed if entry not in trashed]
    draft.going = [entry.origin or "" for entry in trashed]
    draft.revert(sorted(itertools.starmap(NetChange, restores.read_steps(store, made.id)), key=_path), track)
    dropped = list(filter(repositories.is_there, errands.dropped))
    chosen = replace(errands, trashed=trashed, dropped=dropped)
    return Plan(timeline.turn(store, made.turn), draft.ordered, chosen, draft.left, redoes=made)


def is_as_returned(entry: trash.Entry, errands: Errands) -> bool:
    origin = entry.origin or ""
    return bool(versions.stat_version(origin)) and copies.fingerprint(origin) == errands.fingerprints.get(entry.id)


class _Draft:
    """The steps of a plan, as they are weeded out."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.steps: dict[str, Step] = {}
        self.left: list[Skipped] = []
        self.sources: list[str] = []
        self.going: list[str] = []  # what goes to the trash before the steps are taken

    @property
    def ordered(self) -> list[Step]:
        return sorted(self.steps.values(), key=_path)

    def revert(
        self, spans: Sequence[NetChange], track: Progress, named: Collection[str] = (), others: Sequence[NetChange] = ()
    ) -> None:
        """Find the steps that take spans back. `others` are the rest of the turn's, which stay."""
        for path, own in track([(path, list(own)) for path, own in itertools.groupby(spans, _path)], "Looking"):
            now = None if any(within(path, gone) for gone in self.going) else restores.look(path)
            self._walk_back(own, now, named=path in named)
        self._find_content(track)
        with restores.reaching(self.steps):
            count = None
            while count != len(self.steps):  # leaving one path alone may rule out another
                count = len(self.steps)
                self._keep_only_copies([*others, *spans])
                self._leave_impossible()

    def take_out(self, entries: Sequence[trash.Entry]) -> list[trash.Entry]:
        """Return the entries whose place is free once the steps are taken, in the order of their return."""
        after, chosen = dict(self.steps), []
        for entry in reversed(entries):
            origin = entry.origin or ""
            step = after.get(origin)
            if step and step.new and not step.old and origin in self.steps:
                continue  # a comparison saw it go as well, so the steps bring it back
            if (step.new if step else versions.stat_version(origin)) or not restores.has_place(origin, after):
                self.left.append(Skipped(origin, SkipReason.TAKEN, entry.id))
                continue
            after[origin] = Step(origin, None, versions.stat_version(trash.item(self.store, entry.id)))
            self.left = [one for one in self.left if not (isinstance(one.what, str) and within(one.what, origin))]
            chosen.append(entry)
        return chosen

    def _walk_back(self, spans: Sequence[NetChange], now: Version | None, *, named: bool) -> None:
        """Go back through a path's spans for as long as each left it as it is then found."""
        path = spans[0].path
        # Where nothing is, nothing can be lost: this is the way to a file that has been edited since.
        wanted = spans[-1].new if named and now is None and spans[-1].old else now
        source, gone_back = None, False
        why: SkipReason | Attribution | None = None
        for span in reversed(spans):
            if not same(wanted, span.new):
                if same(wanted, span.old):
                    continue
                why = SkipReason.BETWEEN if gone_back else SkipReason.CHANGED
            if why := why or span.doubt:
                break
            wanted, source, gone_back = span.old, span.source, True
        if why and not same(wanted, spans[0].old):
            self.left.append(Skipped(path, why))
        if source and wanted and wanted.kind is Kind.FILE:
            wanted = versions.hash_version(source)
            self.sources.append(source)
        if not same(now, wanted):
            self.steps[path] = Step(path, now, wanted)

    def _find_content(self, track: Progress) -> None:
        """Leave the paths that cannot be saved or put back. A file that was only moved is its own copy."""
        at_hand = {(old.size, old.mtime_ns): old.digest for _, old, _ in self.steps.values() if old and old.digest}
        digests = {*at_hand.values(), *(digest_of(versions.hash_version(source)) for source in self.sources)} - {None}
        for path, old, new in track(self.ordered, "Checking the copies"):
            if same_content(old, new):
                continue
            if new and new.kind is Kind.FILE and not new.digest:
                new = new._replace(digest=at_hand.get((new.size, new.mtime_ns)))
                self.steps[path] = Step(path, old, new)
            if new and not new.saved:
                self._leave(path, SkipReason.UNSAVED)
            elif old and not old.saved:
                self._leave(path, SkipReason.UNREADABLE)
            elif digest_of(new) not in digests and not restores.can_take(self.store, self.steps[path]):
                self._leave(path, SkipReason.DAMAGED)

    def _keep_only_copies(self, spans: Iterable[NetChange]) -> None:
        """Keep a file that was moved from a path which will not have it back."""
        returning = {_identity(step.new) for step in self.steps.values()}
        homes = {_identity(span.old): span for span in spans if span.old and span.old.size}
        for path, old, new in list(self.steps.values()):
            if old and not same_content(old, new) and _identity(old) not in returning:
                home = homes.get(_identity(old)) or homes.get(_identity(old._replace(digest=None)))
                if (
                    home
                    and home.path != path
                    and (home.path in self.steps or not same_content(restores.look(home.path), old))
                ):
                    self._leave(path, SkipReason.ONLY_COPY, home.path)

    def _leave_impossible(self) -> None:
        """Leave the folders that would not be empty, and what has no folder to go in."""
        filled = {above for step in self.steps.values() if step.new for above in lineage(os.path.dirname(step.path))}
        after = {path: Step(path, None, None) for path in self.going} | self.steps
        for path, old, new in reversed(self.ordered):
            if is_folder(old) and not is_folder(new) and (path in filled or not restores.is_emptied(path, after)):
                self._leave(path, SkipReason.NOT_EMPTY)
                del after[path]
        for path, _, new in self.ordered:
            if new and not restores.has_place(path, self.steps) and not any(within(path, one) for one in self.going):
                self._leave(path, SkipReason.BLOCKED)

    def _leave(self, path: str, why: SkipReason, detail: str = "") -> None:
        del self.steps[path]
        self.left.append(Skipped(path, why, detail))


def _path(one: NetChange | Step) -> str:
    return one.path


def _identity(version: Version | None) -> object:
    """Return what tells a file's content from another's: its digest, or for want of one its size and time."""
    return version and (version.digest or (version.size, version.mtime_ns))
