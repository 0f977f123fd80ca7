"""The values that code works with. One that is not known at all is the text `UNKNOWN`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail.effects.command import UNKNOWN, Stream, known
from handrail.syntax.code.tree import Function

MAX_CHOICES = 12

# None, a bool, a number, a text, or one of the classes below.
Value = Any


class PathText(str):
    """A `pathlib` path."""


class _Unset(str):
    """An environment variable that is not known. Where the code gives a default for it, the default is taken."""


UNSET = _Unset(UNKNOWN)


@dataclass(eq=False, slots=True)
class Items:
    """A list, a tuple or a set. Unless it is `sure`, each item may be there any number of times, in any order."""

    values: list[Value]
    sure: bool = True
    doubts: int = 0  # how many steps that may not run were open when it was made


@dataclass(eq=False, slots=True)
class Lazy:
    """Items that depend on what the loop over them does, as those of `os.walk` do."""

    produce: Callable[[], Iterator[Value]]


@dataclass(eq=False, slots=True)
class Output:
    """What a program has printed. It is worked out only if the code uses it, and is its own `stdout`."""

    read: Stream


@dataclass(eq=False, slots=True)
class Object:
    """A dictionary or an object. Its methods are the library's `<kind>.<name>`.

    What is stored under keys that are not known is in the field `UNKNOWN`.
    """

    kind: str
    fields: dict[Any, Value] = field(default_factory=dict)
    sure: bool = False  # it has these fields, and no others


@dataclass(frozen=True, slots=True)
class Library:
    """A name from outside the code, such as `os.path.join`, and the object that it is a method of."""

    name: str
    bound: tuple[Value, ...] = ()


@dataclass(eq=False, slots=True)
class LexicalScope:
    names: dict[str, Value]
    outer: LexicalScope | None = None
    is_block: bool = False


@dataclass(eq=False, slots=True)
class Closure:
    function: Function
    scope: LexicalScope
    module: str | None  # the imported file that it is written in


@dataclass(eq=False, slots=True)
class OneOf:
    """What a variable holds after branches of which any may have been taken."""

    choices: tuple[Value, ...]


def choices(value: Value) -> tuple[Value, ...]:
    return value.choices if isinstance(value, OneOf) else (value,)


def either(values: Iterable[Value]) -> Value:
    """Return a value that stands for any of these."""
    distinct = {(type(one), one): one for value in values for one in choices(value)}
    found = list(distinct.values())
    if len(found) == 1:
        return found[0]
    if not found or all(isinstance(one, int | float) or (type(one) is str and one == UNKNOWN) for one in found):
        return UNKNOWN
    return OneOf(tuple(found)) if len(found) <= MAX_CHOICES else generalized(found)


def is_unknown(value: Value) -> bool:
    return isinstance(value, Library) or (value == UNKNOWN and not isinstance(value, PathText))


def is_plain(value: Value) -> bool:
    """Tell whether it is a wholly known text, number or None."""
    return known(value) if isinstance(value, str) else value is None or isinstance(value, int | float)


def truth(value: Value) -> bool | None:
    match value:
        case PathText() | Closure():
            return True
        case str():
            return bool(value.strip(UNKNOWN)) or (None if value else False)
        case Items():
            return bool(value.values) and (value.sure or None)
        case Object("dict"):
            return bool(value.fields) if value.sure else None
        case Object():
            return True
        case Output():
            return None
        case OneOf():
            answers = set(map(truth, value.choices))
            return answers.pop() if len(answers) == 1 else None
    return None if isinstance(value, Library) else bool(value)


def text(value: Value) -> str:
    if isinstance(value, Output):
        return value.read()
    if isinstance(value, Object) and isinstance(value.fields.get("#text"), str):
        value = value.fields["#text"]
    if isinstance(value, OneOf):
        return text(generalized([text(one) for one in value.choices]))
    return str(value) if isinstance(value, str) or type(value) is int else UNKNOWN


def items(value: Value) -> Items:
    """Return what a loop over the value meets."""
    match value:
        case Items():
            return value
        case Lazy():
            return Items(list(value.produce()))
        case Object(fields={"#items": Items() as found}):
            return found
        case Object("dict"):
            return Items(list(value.fields), value.sure)
        case OneOf():
            return Items([item for one in value.choices for item in items(one).values], sure=False)
    return Items([] if value is None else [UNKNOWN], sure=False)


def generalized(values: Sequence[Value]) -> Value:
    """Keep what many values share, so that paths keep the folder that they lie under."""
    if all(isinstance(one, Items) and len(one.values) == len(values[0].values) <= 3 for one in values):
        return Items([either(column) for column in zip(*(one.values for one in values), strict=True)])
    texts = [one for one in values if isinstance(one, str)]
    if not texts or any(one is not None and not isinstance(one, str) for one in values):
        return UNKNOWN
    start = os.path.commonprefix(texts).partition(UNKNOWN)[0]  # noqa: RUF071 - part of a name counts
    if any("/" in one[len(start) :].replace(os.sep, "/") for one in texts):
        start = start[: start.replace(os.sep, "/").rfind("/") + 1]
    if not start and not any(one.startswith(UNKNOWN) or os.path.isabs(one) or ".." in one for one in texts):
        start = "./"
    return PathText(start + UNKNOWN) if isinstance(texts[0], PathText) else start + UNKNOWN
