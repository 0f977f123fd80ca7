"""Brace expansion: `a{b,c}` and `{1..9}`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from handrail.effects.bash.limits import MAX_BRACE_WORDS
from handrail.effects.simulation import Simulation
from handrail.errors import LimitError
from handrail.syntax.bash.tree import Part, Text

_OPEN, _COMMA, _CLOSE = (Text(mark, False) for mark in "{,}")
_MARK = re.compile(r"([{,}])")
_RANGE = re.compile(r"(?:([-+]?\d{1,18})\.\.([-+]?\d{1,18})|([a-zA-Z])\.\.([a-zA-Z]))(?:\.\.[-+]?(\d{1,18}))?", re.A)

Parts = tuple[Part, ...]


def expand_braces(sim: Simulation, parts: Parts) -> Sequence[Parts]:
    if not any(isinstance(part, Text) and not part.quoted and "{" in part.text for part in parts):
        return (parts,)
    tokens: list[Part] = []
    for part in parts:
        if isinstance(part, Text) and not part.quoted:
            tokens += [Text(text, False) for text in _MARK.split(part.text) if text]
        else:
            tokens.append(part)
    sim.step(len(tokens))
    return [_rejoined(word) for word in _expand(sim, tokens, _groups(tokens), 0, len(tokens))]


def _groups(tokens: list[Part]) -> dict[int, list[int]]:
    """Map the place of each `{` that is closed to the places of its own commas and its `}`."""
    groups: dict[int, list[int]] = {}
    unclosed: list[list[int]] = []
    for at, token in enumerate(tokens):
        if not isinstance(token, Text):
            continue
        if token == _OPEN:
            unclosed.append([at])
        elif unclosed and token in (_COMMA, _CLOSE):
            unclosed[-1].append(at)
            if token == _CLOSE:
                start, *marks = unclosed.pop()
                groups[start] = marks
    return groups


def _expand(sim: Simulation, tokens: list[Part], groups: dict[int, list[int]], at: int, end: int) -> list[Parts]:
    words: list[Parts] = [()]
    while at < end:
        marks = groups.get(at, [])
        endings: list[Parts] = []
        if len(marks) > 1:
            for before, after in pairwise([at, *marks]):
                endings += _expand(sim, tokens, groups, before + 1, after)
                _check(len(endings))
        elif marks == [at + 2] and isinstance(inner := tokens[at + 1], Text) and not inner.quoted:
            endings = [(Text(item, False),) for item in _range(inner.text)]
        following = marks[-1] + 1 if endings else at + 1
        endings, at = endings or [(tokens[at],)], following
        _check(len(words) * len(endings))
        sim.step(len(words) * len(endings) * (1 + len(words[0]) // 20))
        words = [word + ending for word in words for ending in endings]
    return words


def _range(text: str) -> list[str]:
    if not (found := _RANGE.fullmatch(text)):
        return []
    first, last = (int(found[1]), int(found[2])) if found[1] else (ord(found[3]), ord(found[4]))
    step = int(found[5] or 1) or 1
    values = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    _check(len(values))
    if not found[1]:
        return list(map(chr, values))
    padded = any(re.match(r"-?0\d", bound) for bound in found.group(1, 2))
    width = max(map(len, found.group(1, 2))) if padded else 0
    return [str(value).zfill(width) for value in values]


def _rejoined(word: Parts) -> Parts:
    parts: list[Part] = []
    for part in word:
        if parts and isinstance(last := parts[-1], Text) and isinstance(part, Text) and last.quoted == part.quoted:
            parts[-1] = Text(last.text + part.text, part.quoted)
        else:
            parts.append(part)
    return tuple(parts)


def _check(count: int) -> None:
    if count > MAX_BRACE_WORDS:
        raise LimitError(f"braces expand to more than {MAX_BRACE_WORDS} words")
