"""What a rewind, an undo or a redo would do to the disk as it is now, and what it must leave alone."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from handrail.history.attribution import Attribution, Author
from handrail.history.changes import RefChange
from handrail.history.file_versions import FileVersion
from handrail.history.git_rewinds import GitStep
from handrail.history.rewind_records import Rewind
from handrail.history.timeline import Turn
from handrail.store import trash
from handrail.store.disk import Step
from handrail.store.versions import Unsaved, Version


class SkipReason(StrEnum):
    """Why something is left alone, if not for its `Attribution`."""

    CHANGED = "changed-since"
    BETWEEN = "changed-between-calls"  # it does go back, but only as far as that change
    NOT_EMPTY = "not-empty"
    BLOCKED = "blocked"
    ONLY_COPY = "only-copy"
    TAKEN = "taken"
    UNSAVED = "not-saved"
    DAMAGED = "damaged"
    UNSOUND = "unsound"
    UNREADABLE = "unreadable"
    NO_ROOM = "no-room"
    IN_USE = "in-use"
    FAILED = "failed"


# These are left because Handrail cannot bring them back, and the others because it should not.
SHORTFALLS = frozenset({
    SkipReason.UNSAVED, SkipReason.DAMAGED, SkipReason.UNSOUND, SkipReason.UNREADABLE, SkipReason.NO_ROOM,
    SkipReason.IN_USE, SkipReason.FAILED,
})  # fmt: skip


class ChangedBy(NamedTuple):
    author: Author
    turn: int | None
    at: float | None


class Skipped(NamedTuple):
    what: str  # a path, or the words for a part of git's data
    why: SkipReason | Attribution
    detail: str = ""
    by: ChangedBy | None = None
    in_git: bool = False


@dataclass(frozen=True, slots=True)
class RewindRequest:
    turn: int | None = None  # by default the latest that is not back
    paths: Sequence[str] = ()
    step: int | None = None  # only this one of the turn's steps, counted from 1
    onward: bool = False  # every later turn too
    everyones: bool = False  # with `onward`: the person's own changes too
    force: bool = False
    beside: bool = False


@dataclass(frozen=True, slots=True)
class FileSteps:
    """The part of a plan that is carried out all or not at all."""

    steps: list[Step]
    sidecars: Sequence[Step] = ()  # of the databases among the steps
    sources: Sequence[str] = ()  # files in the trash whose content the steps need
    contents: Collection[bytes] = ()  # what they need that is in no file yet
    merged: Collection[str] = ()
    forced: Mapping[str, ChangedBy] = field(default_factory=dict)  # where later changes are taken back too
    copies: Mapping[str, str] = field(default_factory=dict)  # the path that each copy is put beside
    observed: Collection[str] = ()
    emptied: Sequence[str] = ()  # folders that go afterwards, once their repository has, the deepest first


@dataclass(frozen=True, slots=True)
class RestorePlan:
    workspace: str
    turns: Sequence[Turn]  # oldest first; none if it is a path that goes back, and not a turn
    files: FileSteps
    left: list[Skipped]
    trashed: Sequence[trash.TrashEntry] = ()  # a rewind takes them out of the trash, and a redo puts them in again
    git: Sequence[GitStep] = ()
    stays: Sequence[str] = ()  # sentences about the commits and switches that stay
    moved: Sequence[RefChange] = ()
    partly_saved: Sequence[str] = ()  # generated folders, which must be built again
    unsaved: Sequence[Unsaved] = ()  # what the turns may have changed unseen
    passed_over: Sequence[Turn] = ()  # later turns that ran programs, and of which nothing can be taken back
    already_back: Sequence[Turn] = ()  # later turns that someone has taken back by other means
    earlier: int | None = None  # the turn to go on to, if nothing of this one can be taken back
    whole: bool = True  # it is not limited to some paths, or to a step
    request: RewindRequest = field(default_factory=RewindRequest)
    subject: str = ""  # the path that an undo is about
    version: FileVersion | None = None  # which of its versions
    undoes: ChangedBy | None = None  # whose change in a folder
    redoes: Rewind | None = None

    def __bool__(self) -> bool:
        return bool(self.count)

    @property
    def steps(self) -> list[Step]:
        return self.files.steps

    @property
    def count(self) -> int:
        return len(self.steps) + len(self.trashed) + len(self.git)

    @property
    def falls_short(self) -> bool:
        """Tell whether something that should come back cannot."""
        return bool(self.partly_saved) or any(one.why in SHORTFALLS for one in self.left)

    @property
    def is_complete(self) -> bool:
        return not (self.left or self.partly_saved or self.unsaved or self.files.copies)

    @property
    def fingerprint(self) -> str:
        """Two plans have the same fingerprint if they make the same changes to the same disk."""
        hasher = hashlib.sha256()
        parts = (
            [entry.id for entry in self.trashed],
            [(step.repository, step.label) for step in self.git],
            self.redoes and self.redoes.id,
        )
        hasher.update(ascii(parts).encode())
        for path, old, new in self.steps:
            hasher.update(ascii((path, _identity(old), _identity(new))).encode())
        return hasher.hexdigest()[:16]


def _identity(version: Version | None) -> object:
    return version and (version.kind.value, version.digest, version.mode, version.target)
