"""A diff with both of its texts, and planning to take back one hunk of it, or the whole of it."""

from __future__ import annotations

import io
import os
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from handrail.actions import file_diffs, history, undo
from handrail.actions.file_diffs import FileDiff
from handrail.actions.session import Session
from handrail.actions.visibility import Visibility
from handrail.errors import HandrailError, NotFoundError
from handrail.history import changes, merges, planning, timeline
from handrail.history.change_sets import ChangeSet
from handrail.history.plans import RestorePlan
from handrail.store import versions
from handrail.store.versions import Version

_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Hunk(NamedTuple):
    row: int  # where its header is among the diff's rows
    old: range  # of lines, counted from 0
    new: range


@dataclass(frozen=True, slots=True)
class Comparison:
    diff: FileDiff
    hunks: list[Hunk]
    old: list[bytes]  # lines; none unless there are hunks
    new: list[bytes]
    added: int
    removed: int


def compare(session: Session, diff: FileDiff) -> Comparison:
    diff, change = file_diffs.compared(session.store, Visibility(session), diff), diff.change
    if not diff.hunks:
        return Comparison(diff, [], [], [], 0, 0)
    headers = ((index, _HEADER.match(row)) for index, row in enumerate(diff.hunks) if row[0] == "@")
    found = [Hunk(index, _span(*at.group(1, 2)), _span(*at.group(3, 4))) for index, at in headers if at]
    old, new = _lines(session, change.old, change.source), _lines(session, change.new)
    added = diff.count("+")
    return Comparison(diff, found, old, new, added, added + len(old) - len(new))


def is_secret(visibility: Visibility, comparison: Comparison) -> bool:
    diff, contents = comparison.diff, [b"".join(comparison.old), b"".join(comparison.new)]
    names, seen = filter(None, (diff.change.path, diff.renamed_from)), (diff.change.old, diff.change.new)
    return any(visibility.is_secret(name, seen, contents) for name in names)


def plan_hunk(session: Session, diff: FileDiff, index: int) -> RestorePlan:
    """Plan to take one hunk out of the file as it is now. Later edits stay."""
    compared, path = compare(session, diff), diff.change.path
    if not 0 <= index < len(compared.hunks):
        raise NotFoundError(f"that change to {path} can no longer be read from the history")
    _, old, new = compared.hunks[index]
    after = b"".join(compared.new)
    before = b"".join([*compared.new[: new.start], *compared.old[old.start : old.stop], *compared.new[new.stop :]])
    now = timeline.content(session.store, versions.stat_version(path), path)
    if now is None:
        raise HandrailError(f"{path} is no longer a file that can be edited; restore the whole file instead")
    if now in (before, after):
        return undo.plan_content(session, path, before)
    try:
        merged = merges.without_change(path, now, before=before, after=after)
    except merges.ConflictError as error:
        raise HandrailError(f"{path} has changed since, and {error}; restore the whole file instead") from error
    plan = undo.plan_content(session, path, merged)
    return replace(plan, files=replace(plan.files, merged={path}))


def plan_change(session: Session, diff: FileDiff) -> RestorePlan:
    """Plan to take back what happened to one file, whoever did it."""
    change, found = diff.change, [diff.change]
    if diff.renamed_from:
        found = [change._replace(path=diff.renamed_from, new=None), change._replace(old=None)]
    return planning.undo(session.store, history.workspace_of(session), change.path, found)


def plan_edits(session: Session, edits: ChangeSet) -> RestorePlan:
    """Plan to take back what the person changed between two points."""
    rows = changes.select(
        session.store, f"changes.id IN (SELECT id FROM changes WHERE {edits.condition})", *edits.values
    )
    if not (found := timeline.joined(map(timeline.net_change, rows))):
        raise HandrailError("nothing to undo: those edits come to nothing, or are no longer in the history")
    around = os.path.commonpath([change.path for change in found])
    return planning.undo(session.store, history.workspace_of(session), around, found)


def _span(start: str, count: str | None) -> range:
    length = 1 if count is None else int(count)
    first = int(start) - 1 if length else int(start)
    return range(first, first + length)


def _lines(session: Session, version: Version | None, source: str | None = None) -> list[bytes]:
    return io.BytesIO(timeline.content(session.store, version, source) or b"").readlines()
