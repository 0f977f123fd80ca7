"""Comparing two texts line by line."""

from __future__ import annotations

import difflib
import io
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

CONTEXT = 3
MAX_MATCHED = 20_000  # lines between two that are known to match, since matching can take quadratic time
MAX_UNANCHORED = 500  # lines; more are first parted at those that each text has once, as in a patience diff
NO_NEWLINE = b"\\ No newline at end of file\n"


class _Matcher(difflib.SequenceMatcher[bytes]):
    """Matches only what lies between the first and the last difference, which is mostly little."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        self._start = start = _shared(old, new)
        self._end = end = _shared(old[start:][::-1], new[start:][::-1])
        self._lengths = len(old), len(new)
        self._inner = old[start : len(old) - end], new[start : len(new) - end]
        super().__init__(None, (), ())

    def get_matching_blocks(self) -> list[difflib.Match]:
        (old, new), start, end = self._lengths, self._start, self._end
        inner = ((a + start, b + start, size) for a, b, size in _matches(*self._inner))
        joined = [[0, 0, start]]
        for a, b, size in (*inner, (old - end, new - end, end)):
            last = joined[-1]
            if last[0] + last[2] == a and last[1] + last[2] == b:
                last[2] += size
            else:
                joined.append([a, b, size])
        return [*(difflib.Match(*block) for block in joined if block[2]), difflib.Match(old, new, 0)]


def hunks(old: bytes, new: bytes) -> Iterator[bytes]:
    """Yield the lines of a unified diff, without the two that name the file."""
    before, after = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    for group in _Matcher(before, after).get_grouped_opcodes(CONTEXT):
        yield b"@@ -%b +%b @@\n" % (_range(group[0][1], group[-1][2]), _range(group[0][3], group[-1][4]))
        for tag, old_start, old_end, new_start, new_end in group:
            yield from _marked(b" " if tag == "equal" else b"-", before[old_start:old_end])
            if tag != "equal":
                yield from _marked(b"+", after[new_start:new_end])


def _matches(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[tuple[int, int, int]]:
    """Yield where the texts agree: a start in each, and a length."""
    anchors = _anchors(old, new) if max(len(old), len(new)) > MAX_UNANCHORED else []
    old_at = new_at = 0
    for old_end, new_end in (*anchors, (len(old), len(new))):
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


def _range(start: int, end: int) -> bytes:
    if end - start == 1:
        return b"%d" % end
    return b"%d,%d" % (start + 1 if end > start else start, end - start)


def _marked(mark: bytes, lines: Sequence[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield from [mark + line] if line.endswith(b"\n") else [mark + line + b"\n", NO_NEWLINE]
