"""What a turn changed, file by file and line by line."""

from __future__ import annotations

import difflib
import io
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from handrail.actions import history
from handrail.actions.session import Session
from handrail.actions.visibility import Visibility
from handrail.history import git_changes, git_plans, timeline
from handrail.history.timeline import NetChange, TurnChanges
from handrail.store.database import Store
from handrail.store.versions import Kind, Version, is_folder, same_content
from handrail.wording import size

MAX_TEXT = 1024**2
MAX_LINES = 20_000  # matching lines can take quadratic time


@dataclass(frozen=True, slots=True)
class FileDiff:
    change: NetChange
    remark: str = ""  # what the hunks do not show
    hunks: tuple[str, ...] = ()

    def count(self, mark: str) -> int:
        return sum(line.startswith(mark) for line in self.hunks)


@dataclass(frozen=True, slots=True)
class TurnDiff:
    made: TurnChanges
    files: list[FileDiff]
    git: list[tuple[str, str]]  # dropped, changed or created, and the words for a part of git's data
    has_lines: bool


def of_turn(session: Session, turn: int | None, *, lines: bool = True) -> TurnDiff:
    """With no `turn`, it is the latest that is not rewound."""
    return _of(session.store, Visibility(session), history.shown(session, turn), lines)


def of_turns(session: Session) -> Iterator[TurnDiff]:
    """Yield the workspace's turns that changed something, the latest first, without their lines."""
    visibility = Visibility(session)
    return (_of(session.store, visibility, made, lines=False) for made in history.listing(session))


def of_change(store: Store, visibility: Visibility, change: NetChange) -> FileDiff:
    old, new = change.old, change.new
    remarks = []
    if old and new and old.kind is new.kind and old.mode != new.mode:
        remarks.append(f"mode {old.mode:o} to {new.mode:o}")
    if same_content(old, new) or all(is_folder(version) for version in (old, new) if version):
        return FileDiff(change, "; ".join(remarks))
    contents = _content(store, old, change.source), _content(store, new, None)
    if why := visibility.withheld(change.path, (old, new), contents):
        return FileDiff(change, "; ".join([*remarks, why]))
    before, after = _text(old, contents[0], change.source), _text(new, contents[1], None)
    if isinstance(before, list) and isinstance(after, list):
        return FileDiff(change, "; ".join(remarks), _hunks(before, after))
    sides = [side if isinstance(side, str) else "text" for side, there in ((before, old), (after, new)) if there]
    return FileDiff(change, "; ".join([*remarks, " to ".join(sides)]))


def _of(store: Store, visibility: Visibility, made: TurnChanges, lines: bool) -> TurnDiff:
    if not visibility.shows_prompts_of(made.turn.workspace):
        made = replace(made, turn=replace(made.turn, prompt=""))
    found = [of_change(store, visibility, change) if lines else FileDiff(change) for change in made.spans]
    git = git_changes.summary(store, made.git) + [("dropped", git_plans.step_for(ref).label) for ref in made.dropped]
    return TurnDiff(made, found, git, lines)


def _content(store: Store, version: Version | None, source: str | None) -> bytes | None:
    return timeline.content(store, version, source) if version and version.size <= MAX_TEXT else None


def _text(version: Version | None, content: bytes | None, source: str | None) -> list[str] | str:
    """Return a version's lines, or else a few words on what it is."""
    if version is None:
        return []
    if version.kind is not Kind.FILE:
        return f"link -> {version.target}" if version.target else version.kind if version.saved else "not saved"
    if not (version.digest or source):
        return f"not saved, {size(version.size)}"
    if version.size > MAX_TEXT:
        return f"large, {size(version.size)}"
    if content is None:
        return "the saved copy is damaged"
    if b"\0" in content:
        return f"binary, {size(version.size)}"
    lines = [line.decode(errors="backslashreplace") for line in io.BytesIO(content)]
    return lines if len(lines) <= MAX_LINES else f"large, {size(version.size)}"


def _hunks(before: list[str], after: list[str]) -> tuple[str, ...]:
    rows = []
    for row in itertools.islice(difflib.unified_diff(before, after), 2, None):
        rows += [row[:-1]] if row.endswith("\n") else [row, "\\ No newline at end of file"]
    return tuple(rows)
