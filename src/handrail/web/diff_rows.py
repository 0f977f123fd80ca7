"""A page of a diff as blocks of numbered lines, in the colours of their syntax and with the changed words marked."""

from __future__ import annotations

import difflib
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from handrail.actions.hunks import Comparison
from handrail.history.line_diffs import DiffRow
from handrail.web import colours
from handrail.web.colours import StyledText

MAX_COUNTED = 500  # rows
MAX_WORDS = 300  # in a line whose changed words are marked, since matching can take quadratic time

_WORD = re.compile(r"\w+|\s+|.")


class CodeLine(NamedTuple):
    old: int | None  # its numbers
    new: int | None
    code: Markup


class Block(NamedTuple):
    kind: str  # hunk (its header), same or change
    lines: Sequence[CodeLine] = ()  # of a change, the removed ones first
    start: DiffRow | None = None  # of a hunk


def page(compared: Comparison, start: int, count: int) -> tuple[list[DiffRow], int | None]:
    """Return about `count` rows, and where the next page starts. A short change is not cut in two."""
    most = count + count // 2
    rows = list(itertools.islice(compared.rows(), start, start + most + 1))
    if len(rows) <= most:
        return rows, None
    end = next((at for at in range(count, most) if rows[at].mark in " @" and rows[at - 1].mark != "@"), count)
    return rows[:end], start + end


def counts(compared: Comparison) -> tuple[int, int]:
    """Return the lines that were added and removed, or none if counting them would hold the view up."""
    old, new = len(compared.old), len(compared.new)
    if not (old and new):
        return new, old
    marks = [row.mark for row in itertools.islice(compared.rows(), MAX_COUNTED + 1)]
    return (marks.count("+"), marks.count("-")) if len(marks) <= MAX_COUNTED else (0, 0)


def blocks(compared: Comparison, rows: Sequence[DiffRow], *, is_whole: bool = False) -> list[Block]:
    path = compared.diff.change.path
    hides_returns = all(lines[0].endswith(b"\r\n") for lines in (compared.old, compared.new) if lines)
    old = colours.lines(path, compared.old, [row.old for row in rows if row.mark == "-"], hides_returns)
    new = colours.lines(path, compared.new, [row.new for row in rows if row.mark in " +"], hides_returns)
    made = []
    for kind, group in itertools.groupby(rows, lambda row: {"@": "hunk", " ": "same"}.get(row.mark, "change")):
        own = list(group)
        if kind == "hunk":
            made += [] if is_whole else [Block(kind, start=own[0])]
        elif is_whole:
            made.append(Block("same", [CodeLine(None, row.old + 1, colours.html(old[row.old])) for row in own]))
        elif kind == "same":
            made.append(Block(kind, [CodeLine(row.old + 1, row.new + 1, colours.html(new[row.new])) for row in own]))
        else:
            removed = {row.old + 1: old[row.old] for row in own if row.mark == "-"}
            made.append(Block(kind, _change(removed, {row.new + 1: new[row.new] for row in own if row.mark == "+"})))
    return made


def changed_words(old: str, new: str) -> tuple[list[range], list[range]]:
    """Return the characters that differ in each of two lines, or none if the lines have little in common."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    if max(len(before), len(after)) > MAX_WORDS:
        return [], []
    codes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    shared = sum(len("".join(before[a:b]).strip()) for tag, a, b, _, _ in codes if tag == "equal")
    if shared * 6 < len(old.strip()) + len(new.strip()):
        return [], []
    differing = [code for code in codes if code[0] != "equal"]
    return _spans(before, [code[1:3] for code in differing]), _spans(after, [code[3:5] for code in differing])


def _change(removed: dict[int, list[StyledText]], added: dict[int, list[StyledText]]) -> list[CodeLine]:
    old_marks, new_marks = {}, {}
    for old, new in zip(removed, added, strict=False):
        old_marks[old], new_marks[new] = changed_words(colours.text(removed[old]), colours.text(added[new]))
    return [
        *(CodeLine(at, None, colours.html(line, old_marks.get(at, ()))) for at, line in removed.items()),
        *(CodeLine(None, at, colours.html(line, new_marks.get(at, ()))) for at, line in added.items()),
    ]


def _spans(words: Sequence[str], changed: Sequence[tuple[int, int]]) -> list[range]:
    """Two changes with only a space between them are marked as one."""
    starts, spans = [0, *itertools.accumulate(map(len, words))], list[range]()
    for first, end in changed:
        if first < end:
            is_next = bool(spans) and first > 0 and words[first - 1] == " " and spans[-1].stop == starts[first - 1]
            spans.append(range(spans.pop().start if is_next else starts[first], starts[end]))
    return spans
