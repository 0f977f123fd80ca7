"""The lines of a report on a turn. Their text is safe to show; a terminal may add colour by their style."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from handrail.actions.file_diffs import FileDiff
from handrail.history.attribution import Attribution
from handrail.history.changes import RefChange
from handrail.history.timeline import Turn
from handrail.paths import within
from handrail.store.versions import is_folder
from handrail.wording import escaped, moment

Style = Literal["plain", "heading", "quiet", "added", "removed", "changed", "hunk"]

ACTIONS: dict[str, Style] = {
    "created": "added",
    "modified": "changed",
    "renamed": "changed",
    "deleted": "removed",
    "trashed": "removed",
}
OBSERVED = "Observed while a program ran, not foreseen"
DOUBTS = {
    Attribution.LATE: "the call had no result, so perhaps not the agent's doing",
    Attribution.JOB: "a background job was running, so perhaps not the agent's doing",
    Attribution.CONTESTED: "another conversation was at work at the same time",
    Attribution.HOME: "in your home folder, where other programs write too",
    Attribution.GIT: "git's own doing, when HEAD moved",
}


class Line(NamedTuple):
    text: str = ""
    style: Style = "plain"
    verbatim: bool = False  # it must not be folded


class Names(NamedTuple):
    """Spells paths for someone who stands in `folder`, so that they can pass them on to --path."""

    workspace: str
    folder: str

    def __call__(self, path: str, is_folder: bool = False) -> str:
        near = within(path, self.workspace) and within(self.folder, self.workspace)
        is_in_other_tree = within(path, self.folder) and not within(self.workspace, self.folder)
        name = escaped(os.path.relpath(path, self.folder) if near or is_in_other_tree else path)
        return name + os.sep if is_folder else name

    def in_words(self, text: str) -> str:
        """Shorten the workspace's own paths in a sentence."""
        text = text.replace(f" in {self.workspace} ", " ")
        return escaped(text.replace(self.workspace + os.sep, "") if self.folder == self.workspace else text)


def as_text(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


def heading(title: str, turn: Turn) -> Iterator[Line]:
    yield Line(escaped(f"{title}: {turn.prompt}" if turn.prompt else title), "heading")
    yield Line(escaped(f"{turn.host}, {moment(turn.started)}, in {turn.workspace}"), "quiet")


def section(title: str, rows: Sequence[Line], limit: int | None = None, total: int = 0) -> Iterator[Line]:
    """Give the `total` if the rows past the limit have not been made."""
    if rows:
        yield from (Line(), Line(f"{title}:", "heading"))
        yield from (Line(f"  {row.text}", row.style) for row in rows[:limit])
        if limit is not None and (more := (total or len(rows)) - limit) > 0:
            yield Line(f"  and {more} more; --dry-run lists them all", "quiet")


def moves(moved: Sequence[RefChange], names: Names) -> Iterator[Line]:
    """Tell where each ref began the turn and where it ended."""
    first = {(ref.repository, ref.name): ref.old for ref in reversed(moved)}
    last = {(ref.repository, ref.name): ref.new for ref in moved}
    rows = []
    for (top, name), new in last.items():
        if (old := first[top, name]) != new:
            what = escaped(name.removeprefix("refs/heads/")) + ("" if top == names.workspace else f" of {names(top)}")
            rows.append(Line(f"{what} moved from {old[:10] or 'nothing'} to {new[:10] or 'nothing'}"))
    return section("Commits are left to git (see `git reflog`)", rows)


def line_counts(added: int, removed: int) -> str:
    return " ".join(f"{mark}{count}" for mark, count in (("+", added), ("-", removed)) if count)


def file_line(diff: FileDiff, names: Names) -> Line:
    name = names(diff.change.path, is_folder(diff.change.new or diff.change.old))
    name = f"{names(diff.renamed_from)} -> {name}" if diff.renamed_from else name
    parts = (name, line_counts(diff.count("+"), diff.count("-")), diff.remark and escaped(f"({diff.remark})"))
    return Line(f"{diff.action:<8} " + "  ".join(filter(None, parts)), ACTIONS.get(diff.action, "plain"))


def file_fields(diff: FileDiff) -> dict[str, object]:
    change, version = diff.change, diff.change.new or diff.change.old
    told = {"path": change.path, "action": diff.action, "kind": version and version.kind, "saved": change.kept}
    return {**told, "renamed_from": diff.renamed_from} if diff.renamed_from else {**told}
