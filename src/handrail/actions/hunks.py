"""A diff with both of its texts, and planning to take back one hunk of it, or the whole of it."""

from __future__ import annotations

import io
import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from handrail.actions import file_diffs, history, undo
from handrail.actions.file_diffs import FileDiff
from handrail.actions.session import Session
from handrail.actions.visibility import Visibility
from handrail.errors import HandrailError, NotFoundError
from handrail.history import changes, line_diffs, merges, planning, timeline
from handrail.history.change_sets import ChangeSet
from handrail.history.line_diffs import DiffRow
from handrail.history.plans import RestorePlan
from handrail.store import versions
from handrail.store.database import Store
from handrail.store.versions import Version


@dataclass(frozen=True, slots=True)
class Comparison:
    diff: FileDiff  # with its remark
    old: Sequence[bytes] = ()  # lines; none unless these are two texts that differ
    new: Sequence[bytes] = ()

    @property
    def has_lines(self) -> bool:
        return bool(self.old or self.new)

    def rows(self) -> Iterator[DiffRow]:
        """The start of a long diff costs no more than a short diff."""
        return line_diffs.rows(self.old, self.new)

    def hunk(self, index: int) -> list[DiffRow]:
        so_far = itertools.takewhile(lambda row: row.hunk <= index, self.rows())
        return [row for row in so_far if row.hunk == index]


def compare(session: Session, diff: FileDiff) -> Comparison:
    """It shows everything, so it is for the person only."""
    store, change = session.store, diff.change
    old, new = _text(store, change.old, change.source), _text(store, change.new)
    if old is None or new is None or old == new:
        return Comparison(file_diffs.compared(store, Visibility(session), diff))
    modes = [version.mode for version in (change.old, change.new) if version]
    remark = f"mode {modes[0]:o} to {modes[1]:o}" if len(set(modes)) > 1 else ""
    return Comparison(replace(diff, remark=remark), io.BytesIO(old).readlines(), io.BytesIO(new).readlines())


def is_secret(visibility: Visibility, comparison: Comparison) -> bool:
    diff, contents = comparison.diff, [b"".join(comparison.old), b"".join(comparison.new)]
    names, seen = filter(None, (diff.change.path, diff.renamed_from)), (diff.change.old, diff.change.new)
    return any(visibility.is_secret(name, seen, contents) for name in names)


def plan_hunk(session: Session, diff: FileDiff, index: int) -> RestorePlan:
    """Plan to take one hunk out of the file as it is now. Later edits stay."""
    compared, path = compare(session, diff), diff.change.path
    if not (rows := compared.hunk(index)):
        raise NotFoundError(f"that change to {path} can no longer be read from the history")
    old, new = line_diffs.spans(rows)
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


def _text(store: Store, version: Version | None, source: str | None = None) -> bytes | None:
    if version is None:
        return b""
    content = timeline.content(store, version, source) if version.size <= file_diffs.MAX_TEXT else None
    return None if content is None or b"\0" in content else content
