"""Comparing two texts line by line."""

from __future__ import annotations

import difflib
import io
from collections.abc import Iterator, Sequence

CONTEXT = 3
MAX_MATCHED = 20_000  # lines between the first and the last that differ, since matching can take quadratic time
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
        is_affordable = all(self._inner) and max(map(len, self._inner)) <= MAX_MATCHED
        inner = difflib.SequenceMatcher(None, *self._inner).get_matching_blocks() if is_affordable else []
        blocks = [(0, 0, start), *((a + start, b + start, size) for a, b, size in inner), (old - end, new - end, end)]
        return [*(difflib.Match(*block) for block in blocks if block[2]), difflib.Match(old, new, 0)]


def hunks(old: bytes, new: bytes) -> Iterator[bytes]:
    """Yield the lines of a unified diff, without the two that name the file."""
    before, after = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    for group in _Matcher(before, after).get_grouped_opcodes(CONTEXT):
        yield b"@@ -%b +%b @@\n" % (_range(group[0][1], group[-1][2]), _range(group[0][3], group[-1][4]))
        for tag, old_start, old_end, new_start, new_end in group:
            yield from _marked(b" " if tag == "equal" else b"-", before[old_start:old_end])
            if tag != "equal":
                yield from _marked(b"+", after[new_start:new_end])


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
