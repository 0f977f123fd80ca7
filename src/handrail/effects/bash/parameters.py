"""Looking parameters up, and the operators of `${...}` that change their text."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable

from handrail.effects.bash.arithmetic import element, elements
from handrail.effects.bash.patterns import Pattern, backwards, compiled, ends, matches
from handrail.effects.bash.shell import FAILURE, Shell
from handrail.effects.bash.text import NONEMPTY, certain, numeral
from handrail.effects.command import UNKNOWN

REFERENCE = re.compile(r"([A-Za-z_]\w*|\d+|[@*])(?:\[(.+)\])?", re.A | re.S)


def value_of(shell: Shell, name: str, subscript: str | None) -> str | None:
    """Return one parameter's value, or None if it is unset."""
    if subscript is not None:
        return element(shell, name, subscript)
    if name.isdigit():
        position = int(name[:9])
        if position < len(shell.argv):
            return shell.argv[position]
        return UNKNOWN if UNKNOWN in shell.argv else None
    match name:
        case "#":
            return count(list(shell.argv[1:]))
        case "?":
            return numeral(None if shell.status == FAILURE else shell.status)
        case "$" | "-":
            return NONEMPTY
    return shell.get(name)


def items_of(shell: Shell, name: str) -> dict[int | str, str]:
    """Return the elements of an array, or the arguments, in order."""
    found: dict[int | str, str] = dict(enumerate(shell.argv[1:], 1)) if name in "@*" else elements(shell, name)
    shell.sim.step(len(found) // 4)
    return {key: found[key] for key in sorted(found, key=lambda key: (isinstance(key, str), key))}


def count(values: list[str]) -> str:
    return numeral(len(values) if certain("".join(values)) else None)


def sliced(value: str, offset: int | None, length: int | None) -> str:
    if offset is None or length is None or not certain(value):
        return UNKNOWN
    start = offset + len(value) if offset < 0 else offset
    return value[start : start + length if length >= 0 else length] if start >= 0 else ""


def trimmed(shell: Shell, operator: str, pattern: str, value: str) -> str:
    """Apply `#`, `##`, `%` or `%%`."""
    if not certain(pattern + value):
        return UNKNOWN
    choose = min if len(operator) == 1 else max
    if operator[0] == "#":
        return value[choose(ends(shell.sim, compiled(pattern), value, (0,)), default=0) :]
    length = choose(ends(shell.sim, backwards(compiled(pattern)), value[::-1], (0,)), default=0)
    return value[: len(value) - length]


def replaced(shell: Shell, operator: str, pattern: str, replacement: Callable[[str], str], value: str) -> str:
    """Apply `/`, `//`, `/#` or `/%`."""
    if not certain(pattern + value):
        return UNKNOWN
    tokens = compiled(pattern)
    if operator == "/%":
        cut = len(value) - _longest(shell, backwards(tokens), value[::-1], 0)
        return value if cut > len(value) else value[:cut] + replacement(value[cut:])
    if operator == "/#" or not value:
        cut = _longest(shell, tokens, value, 0) if pattern or operator == "/#" else -1
        return value if cut < 0 else replacement(value[:cut]) + value[cut:]
    parts, at = [], 0
    while at < len(value):
        end = _longest(shell, tokens, value, at)
        parts.append(replacement(value[at:end]) if end > at else value[at])
        shell.sim.step(1 + len(parts[-1]) // 50)
        if end > at and operator == "/":
            return "".join(parts) + value[end:]
        at = max(end, at + 1)
    return "".join(parts)


def recased(shell: Shell, operator: str, pattern: str, value: str) -> str:
    """Apply `^`, `^^`, `,` or `,,`."""
    change, reach = str.upper if operator[0] == "^" else str.lower, len(value) if len(operator) == 2 else 1
    if not pattern:
        return change(value[:reach]) + value[reach:]
    shell.sim.step(reach)
    changed = (change(char) if matches(shell.sim, pattern, char) else char for char in value[:reach])
    return "".join(changed) + value[reach:] if certain(pattern) else UNKNOWN


def transformed(letter: str, value: str) -> str:
    """Apply `@Q` and its like."""
    changes: dict[str, Callable[[str], str]] = {"U": str.upper, "L": str.lower, "Q": shlex.quote}
    return changes[letter](value) if letter in changes else UNKNOWN


def _longest(shell: Shell, pattern: Pattern, text: str, start: int) -> int:
    found = ends(shell.sim, pattern, text, (start,))
    shell.sim.step(len(found) // 100)
    return max(found, default=-1)
