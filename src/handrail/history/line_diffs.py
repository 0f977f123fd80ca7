"""Comparing two texts line by line, and only as far as the result is read."""

from __future__ import annotations

import difflib
import io
import itertools
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

CONTEXT = 3
MAX_MATCHED = 20_000  # lines between two that are known to match, since matching can take quadratic time
WINDOW = 500  # lines; more are first parted at those that each text has once, as in a patience diff
NO_NEWLINE = b"\\ No newline at end of file\n"


class DiffRow(NamedTuple):
    mark: str  # as in a unified diff: "@" starts a hunk, and the others are " ", "-" and "+"
    hunk: int
    old: int  # how many lines of each text come before it
    new: int


def rows(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[DiffRow]:
    def context(old_at: int, new_at: int, count: int) -> Iterator[DiffRow]:
        return (DiffRow(" ", hunk, old_at + step, new_at + step) for step in range(count))

    hunk, old_at, new_at = -1, 0, 0
    for gone, come in _differences(old, new):
        gap = gone.start - old_at
        if hunk < 0 or gap > 2 * CONTEXT:
            if hunk >= 0:
                yield from context(old_at, new_at, CONTEXT)
            hunk, gap = hunk + 1, min(gap, CONTEXT)
            yield DiffRow("@", hunk, gone.start - gap, come.start - gap)
        yield from context(gone.start - gap, come.start - gap, gap)
        yield from (DiffRow("-", hunk, at, come.start) for at in gone)
        yield from (DiffRow("+", hunk, gone.stop, at) for at in come)
        old_at, new_at = gone.stop, come.stop
    if hunk >= 0:
        yield from context(old_at, new_at, min(CONTEXT, len(old) - old_at))


def spans(hunk: Sequence[DiffRow]) -> tuple[range, range]:
    """Return the lines of each text that a hunk's rows cover."""
    first, last = hunk[0], hunk[-1]
    return range(first.old, last.old + (last.mark != "+")), range(first.new, last.new + (last.mark != "-"))


def hunks(old: bytes, new: bytes) -> Iterator[bytes]:
    """Yield the lines of a unified diff, without the two that name the file."""
    before, after = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    for _, group in itertools.groupby(rows(before, after), lambda row: row.hunk):
        own = list(group)
        yield b"@@ -%b +%b @@\n" % tuple(map(_range, spans(own)))
        for mark, _, old_at, new_at in own[1:]:
            line = mark.encode() + (after[new_at] if mark == "+" else before[old_at])
            yield from [line] if line.endswith(b"\n") else [line + b"\n", NO_NEWLINE]


def _differences(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[tuple[range, range]]:
    """Only what lies between the first and the last difference is matched, which is mostly little."""
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    old_at = new_at = 0
    for a, b, size in itertools.chain(_matches(old, new), [(len(old), len(new), 0)]):
        if a > old_at or b > new_at:
            yield range(start + old_at, start + a), range(start + new_at, start + b)
        old_at, new_at = a + size, b + size


def _matches(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[tuple[int, int, int]]:
    """Yield where the texts agree: a start in each, and a length."""
    old_at = new_at = 0
    for old_end, new_end in itertools.chain(_all_anchors(old, new), [(len(old), len(new))]):
        if old_at < old_end and new_at < new_end:
            before, after = old[old_at:old_end], new[new_at:new_end]
            if before == after:
                yield old_at, new_at, len(before)
            elif max(len(before), len(after)) <= MAX_MATCHED and not set(before).isdisjoint(after):
                found = difflib.SequenceMatcher(None, before, after).get_matching_blocks()
                yield from ((a + old_at, b + new_at, size) for a, b, size in found if size)
        if old_end < len(old):
            yield old_end, new_end, 1
        old_at, new_at = old_end + 1, new_end + 1


def _all_anchors(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Look through a window. It grows while it holds so few that they may be there by chance."""
    old_at, new_at, size = 0, 0, WINDOW
    while old_at < len(old) and new_at < len(new) and max(len(old), len(new)) > WINDOW:
        found = _anchors(old[old_at : old_at + size], new[new_at : new_at + size])
        is_all = old_at + size >= len(old) and new_at + size >= len(new)
        if not is_all and len(found) * 4 < size:
            size *= 2
            continue
        yield from ((a + old_at, b + new_at) for a, b in found)
        if is_all:
            return
        old_at, new_at, size = old_at + found[-1][0] + 1, new_at + found[-1][1] + 1, WINDOW


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """Return the places of the most lines that each text has once, and that both have in one order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_new[line] == 1}
    pairs = [(at, places[line]) for at, line in enumerate(old) if line in places and in_old[line] == 1]
    ends: list[int] = []  # the least place in `new` at which a run of each length ends
    lengths = []
    for _, place in pairs:
        length = bisect_left(ends, place) if ends and place < ends[-1] else len(ends)
        ends[length : length + 1] = [place]
        lengths.append(length)
    longest: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(longest):
            longest.append(pair)
    return longest[::-1]


def _shared(old: Sequence[bytes], new: Sequence[bytes]) -> int:
    differing = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _range(lines: range) -> bytes:
    if len(lines) == 1:
        return b"%d" % lines.stop
    return b"%d,%d" % (lines.start + 1 if lines else lines.start, len(lines))
