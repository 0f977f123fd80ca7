"""Bash's wildcard patterns, in which a backslash quotes the next character.

Matching carries along the set of all positions reached, so it never backtracks.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from handrail.effects.bash.text import NONEMPTY, certain
from handrail.effects.simulation import Simulation


class PatternGroup(NamedTuple):
    kind: str  # one of ?*+@!
    alternatives: tuple[Pattern, ...]


Token = str | re.Pattern[str] | PatternGroup | None  # text, one character of a set, a group, or `*`
Pattern = tuple[Token, ...]

_SPECIAL = re.compile(r"[][\\*?()|!^@+-]")
_TOKEN = re.compile(
    r"\\.|[?*+@!]\(|\[[!^]?+\]?+(?:\[:\w{1,6}:\]|\\.|[^]]){0,200}+\]|[^][\\*?+@!()|]++|.",
    re.S,
)
_MEMBER = re.compile(r"\[:(\w+):\]|\\?(.)(?:-\\?(.))?", re.S)
_CLASSES = {
    "alpha": r"[^\W\d_]", "alnum": r"[^\W_]", "digit": "[0-9]", "upper": "[A-ZÀ-Þ]", "lower": "[a-zß-ÿ]",
    "xdigit": "[0-9a-fA-F]", "space": r"\s", "blank": r"[ \t]", "punct": r"[!-/:-@\[-`{-~]", "word": r"\w",
    "cntrl": r"[\0-\x1f\x7f]", "print": r"[^\0-\x1f\x7f]", "graph": r"[^\0- \x7f]", "ascii": r"[\0-\x7f]",
}  # fmt: skip
_ANY = re.compile(".", re.S)
_POSITIONS_PER_STEP = 40


def escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Pattern:
    open_groups: list[tuple[str, list[list[Token]]]] = [("", [[]])]
    for text in _TOKEN.findall(pattern):
        kind, alternatives = open_groups[-1]
        if len(text) == 2 and text[1] == "(" and text[0] != "\\":
            open_groups.append((text[0], [[]]))
        elif kind and text == "|":
            alternatives.append([])
        elif kind and text == ")":
            open_groups.pop()
            open_groups[-1][1][-1].append(PatternGroup(kind, tuple(map(tuple, alternatives))))
        else:
            alternatives[-1].append(_token(text))
    return tuple(open_groups[0][1][0]) if len(open_groups) == 1 else (pattern,)


def _token(text: str) -> Token:
    if text in ("*", "?"):
        return None if text == "*" else _ANY
    if len(text) == 1 or text[0] not in "[\\":
        return text
    if text[0] == "\\":
        return text[1]
    negated = text[1] in "!^"
    members = [
        _CLASSES.get(name, "(?!)") if name else f"[{re.escape(first)}-{re.escape(last or first)}]"
        for name, first, last in _MEMBER.findall(text[2:-1] if negated else text[1:-1])
        if not last or first <= last
    ]
    return re.compile(f"(?{'!' if negated else '='}{'|'.join(members) or '(?!)'}).", re.S)


def spelt(pattern: Pattern) -> str:
    """Return the text that the pattern stands for, with each wildcard as something unknown."""
    return "".join(token if isinstance(token, str) else NONEMPTY for token in pattern)


def is_wild(pattern: Pattern) -> bool:
    return not all(isinstance(token, str) for token in pattern)


def backwards(pattern: Pattern) -> Pattern:
    def turned(token: Token) -> Token:
        if isinstance(token, PatternGroup):
            return PatternGroup(token.kind, tuple(map(backwards, token.alternatives)))
        return token[::-1] if isinstance(token, str) else token

    return tuple(map(turned, reversed(pattern)))


def matches(sim: Simulation, pattern: str, text: str) -> bool | None:
    if certain(pattern) and certain(text):
        return len(text) in ends(sim, compiled(pattern), text, (0,))
    if not pattern:
        return False if NONEMPTY in text else None
    return True if pattern == "*" else None


def ends(sim: Simulation, pattern: Pattern, text: str, starts: Collection[int]) -> Collection[int]:
    """Return every position at which a match that begins at one of `starts` can end."""
    for token in pattern:
        if not starts:
            break
        sim.step(len(starts) // _POSITIONS_PER_STEP + (1 if len(pattern) > 8 else 0))
        if token is None:
            starts = range(min(starts), len(text) + 1)
        elif isinstance(token, str):
            starts = [at + len(token) for at in starts if text.startswith(token, at)]
        elif isinstance(token, PatternGroup):
            starts = set(_group_ends(sim, token, text, starts))
        else:
            starts = [at + 1 for at in starts if token.match(text, at)]
    return starts


def _group_ends(sim: Simulation, group: PatternGroup, text: str, starts: Collection[int]) -> Iterator[int]:
    def once(origins: Collection[int]) -> set[int]:
        sim.step(len(group.alternatives))
        return {end for pattern in group.alternatives for end in ends(sim, pattern, text, origins)}

    if group.kind == "!":
        for start in starts:
            sim.step(len(text) // _POSITIONS_PER_STEP)
            yield from set(range(start, len(text) + 1)) - once((start,))
        return
    reached = fresh = once(starts)
    while fresh and group.kind in "*+":
        fresh = once(fresh) - reached
        reached |= fresh
    yield from reached
    yield from starts if group.kind in "?*" else ()
