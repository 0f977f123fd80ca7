"""PowerShell's values. A string may have unknown parts, and `UNKNOWN` alone is any number of any values."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeAlias

from handrail.effects.command import UNKNOWN, known
from handrail.syntax.powershell.tree import ScriptBlock, TypeName

MAX_TEXT = 1024 * 1024
MAX_ITEMS = 5000  # in a range or among lines of text; a longer one is unknown
MAX_OPTIONS = 4


@dataclass(frozen=True, slots=True)
class FileItem:
    """A file or a folder. A `place`, as Resolve-Path gives, has `.Path` where the others have `.FullName`."""

    path: str
    place: bool = False


@dataclass(eq=False, slots=True)
class Table:
    """A hash table or an object, with its keys in lower case."""

    entries: dict[str, Value] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    whole: bool = True  # it has no other keys

    def get(self, key: str) -> Value:
        return self.entries.get(key.lower(), None if self.whole else UNKNOWN) if known(key) else UNKNOWN

    def put(self, key: str, value: Value) -> None:
        self.entries[key.lower()] = value
        self.spellings[key.lower()] = key
        self.whole &= known(key)


@dataclass(frozen=True, eq=False, slots=True)
class Either:
    """One of several values. In a list, an option that is itself a list stands for its items."""

    options: tuple[Value, ...]


Value: TypeAlias = (
    "bool | int | float | str | datetime | FileItem | Table | ScriptBlock | TypeName | Either | list[Value] | None"
)

PERHAPS_MORE = Either(([],))  # ends a listing of a disk that is in doubt


def maybe(value: Value) -> Value:
    """Return a list item that may not be there."""
    return Either((*value.options, [])) if isinstance(value, Either) else Either((value, []))


def either(values: Iterable[Value]) -> Value:
    options: list[Value] = []
    for value in values:
        for option in value.options if isinstance(value, Either) else [value]:
            if not (any(same(option, other) for other in options)):
                options.append(option)
    if len(options) == 2 and isinstance(options[0], list) and isinstance(options[1], list):
        short, long = sorted((options[0], options[1]), key=len)
        if short and same(short, long[: len(short)]):
            return [*short, Either((long[len(short) :], []))]
    if len(options) == 1:
        return options[0]
    return Either(tuple(options)) if len(options) <= MAX_OPTIONS else UNKNOWN


def any_one(values: list[Value]) -> list[Value]:
    """Return output that is one of the values, or nothing."""
    options = possible(values)
    return [Either((*options, []))] if len(options) <= MAX_OPTIONS else list(map(maybe, options))


def same(one: Value, other: Value) -> bool:
    if isinstance(one, list) and isinstance(other, list) and one is not other:
        pairs = zip(one, other, strict=True)
        return len(one) == len(other) and all(a is b or (not isinstance(a, list) and same(a, b)) for a, b in pairs)
    return one is other or (type(one) is type(other) and one == other)


def items(value: Value) -> list[Value]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def possible(value: Value) -> list[Value]:
    """Return every item that the value may hold."""
    found: list[Value] = []
    for item in items(value):
        found += [one for option in item.options for one in possible(option)] if isinstance(item, Either) else [item]
    return found


def collected(output: list[Value]) -> Value:
    """Return what a pipeline's output is as one value."""
    if not output:
        return None
    return output[0] if len(output) == 1 else output


def vague(value: Value) -> bool:
    """Tell whether it is not known how many items the value stands for."""
    return any(
        isinstance(item, Either) or item == UNKNOWN or (isinstance(item, FileItem) and not known(item.path))
        for item in items(value)
    )


def text(value: Value) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case FileItem():
            return value.path
        case float() if value.is_integer():
            return str(int(value))
        case int() | float():
            return str(value)
        case ScriptBlock():
            return value.source
        case list():
            return joined(" ", value)
    return UNKNOWN


def joined(separator: str, values: list[Value]) -> str:
    parts = [UNKNOWN if isinstance(value, list) else text(value) for value in values]
    return separator.join(parts) if sum(map(len, parts)) + len(separator) * len(parts) <= MAX_TEXT else UNKNOWN


def written(values: list[Value], end: str = "\n") -> str:
    """Return output as a file or a program gets it. Objects are laid out in ways that are not followed."""
    plain: list[Value] = [value if isinstance(value, str | int) else UNKNOWN for value in values]
    return joined(end, plain) + end if plain else ""


def lines(content: str) -> list[Value]:
    found = re.split(r"\r?\n", content.removesuffix("\n").removesuffix("\r")) if content else []
    return list(found) if len(found) <= MAX_ITEMS else [UNKNOWN]


def number(value: Value) -> int | float | None:
    """None if it is not known to be a number."""
    if isinstance(value, int | float):
        return value if math.isfinite(value) else None
    spelt = text(value).strip() or "0"
    if re.fullmatch(r"[-+]?[0-9]{1,18}", spelt):
        return int(spelt)
    return float(spelt) if re.fullmatch(r"[-+]?[0-9]{0,18}\.[0-9]{1,18}", spelt) else None


def integer(value: Value) -> int | None:
    return None if (found := number(value)) is None else round(found)


def truth(value: Value) -> bool | None:
    """None if it cannot be told."""
    if isinstance(value, Either):
        answers = {truth(option) for option in value.options}
        return answers.pop() if len(answers) == 1 and value is not PERHAPS_MORE else None
    if isinstance(value, str):
        return bool(value.replace(UNKNOWN, "")) or (False if known(value) else None)
    if vague(value):
        return None
    if isinstance(value, list) and len(value) == 1:
        return bool(value[0]) if isinstance(value[0], list) else truth(value[0])
    return bool(value)


def kept(value: Value, holds: bool | None) -> list[Value]:
    """Return what a filter lets through."""
    if holds is None:
        return [maybe(value)]
    return [value] if holds else []
