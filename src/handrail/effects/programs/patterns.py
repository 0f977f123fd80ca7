"""Regular expressions and wildcards as the POSIX tools read them. Matching answers None where it cannot tell."""

from __future__ import annotations

import fnmatch
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from handrail.effects.command import known

Dialect = Literal["basic", "extended", "perl", "fixed"]

MAX_PATTERN = 2000
MAX_BACKTRACKING = 10**8
MAX_CHOICES = 12  # optional parts and groups, each of which may double the work

_CLASSES = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "alnum": "a-zA-Z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "xdigit": "0-9a-fA-F",
    "space": r" \t\n\r\f\v",
    "blank": r" \t",
    "punct": r"!-/:-@\[-`{-~",
}
_TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^]])*+\]|\\.|.", re.DOTALL)
_ESCAPES = {r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)"}
_REPEATED_GROUP = re.compile(r"[*+?}|][^()]*\)+[*+{]")
_WIDE_REPEAT = re.compile(r"(?:(?<!\\)\.|\\[SWD]|\[\^[^]]{0,80}\])[*+{]")


@dataclass(frozen=True, slots=True)
class Regex:
    compiled: re.Pattern[str]
    longest: int  # past this many characters, a match could take too long

    def handles(self, text: str) -> bool:
        return known(text) and len(text) <= self.longest

    def search(self, text: str) -> bool | None:
        return bool(self.compiled.search(text)) if self.handles(text) else None


@lru_cache(maxsize=256)
def regex(pattern: str, dialect: Dialect, *, ignore_case: bool = False, around: str = "{}") -> Regex | None:
    """Return None for a pattern that is unknown, invalid, or able to keep Python's matcher busy.

    `around` puts the pattern in a context, such as `^{}$`.
    """
    if not known(pattern) or len(pattern) > MAX_PATTERN:
        return None
    try:
        source = _as_python(pattern, dialect)
        if _REPEATED_GROUP.search(source) or len(re.findall(r"(?<!\\)[*+]", source)) > 8:
            return None
        if len(re.findall(r"(?<![\\(])[?{]|(?<!\\)\(", source)) > MAX_CHOICES:
            return None
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            compiled = re.compile(around.format(f"(?:{source})"), re.IGNORECASE if ignore_case else 0)
    except (re.error, KeyError, OverflowError, Warning):
        return None
    return Regex(compiled, int(MAX_BACKTRACKING ** (1 / (len(_WIDE_REPEAT.findall(source)) + 1))))


def wildcard(pattern: str, text: str, *, ignore_case: bool = False) -> bool | None:
    """Match as `find -name` does: a wildcard also matches `/` and a leading dot."""
    if not known(pattern + text) or "[:" in pattern or len(pattern) > MAX_PATTERN:
        return None
    pattern = _fnmatch_pattern(pattern)
    if ignore_case:
        text, pattern = text.lower(), pattern.lower()
    return fnmatch.fnmatchcase(text, pattern)


def path_wildcard(pattern: str, path: str) -> bool | None:
    """Match a relative path as rsync and ripgrep do: from its end, unless the pattern starts with `/`."""
    if not known(pattern + path) or pattern.count("*") > 8 or len(pattern) > MAX_PATTERN:
        return None
    pieces = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}
    if "{" in pattern:
        pieces[","] = "|"
    tokens = re.findall(r"\*\*/?|\[[\w!^.-]+\]|.", pattern.removeprefix("/"), re.DOTALL)
    body = "".join(pieces.get(t) or (t.replace("[!", "[^") if len(t) > 1 else re.escape(t)) for t in tokens)
    try:
        return bool(re.search(("^" if pattern.startswith("/") else "(?:^|/)") + body + "$", path))
    except re.error:
        return None


@lru_cache(maxsize=256)
def _fnmatch_pattern(pattern: str) -> str:
    return re.sub(
        r"\\(.)", lambda found: f"[{found[1]}]" if found[1] in "*?[" else found[1], pattern.replace("[^", "[!")
    )


def _as_python(pattern: str, dialect: Dialect) -> str:
    if dialect == "fixed":
        return re.escape(pattern)
    if dialect == "perl":
        return pattern
    result: list[str] = []
    for token in _TOKEN.findall(pattern):
        at_start = not result or result[-1] in ("(", "|", "^")
        if token[0] == "[" and len(token) > 1:
            inner = re.sub(r"\[:(\w+):\]|[\\[&~|]", lambda m: _CLASSES[m[1]] if m[1] else "\\" + m[0], token[1:-1])
            result.append(f"[{inner}]")
        elif dialect == "basic" and token[-1] in "(){}|+?":
            result.append(token[1] if len(token) == 2 else "\\" + token)
        elif dialect == "basic" and ((token == "*" and at_start) or (token == "^" and not at_start)):
            result.append("\\" + token)
        elif len(token) == 2 and token[1].isalpha() and token[1] not in "wWsSbBnt":
            raise re.error("tools differ on this escape")
        else:
            result.append(_ESCAPES.get(token, token))
    source = "".join(result)
    return re.sub(r"(?<![\\\[])\$(?=[^)|\]])", r"\\$", source) if dialect == "basic" else source
