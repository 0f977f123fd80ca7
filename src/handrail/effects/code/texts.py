"""What both languages do with texts, paths and regular expressions."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable

from handrail.effects.code.library import Function, LibraryCall
from handrail.effects.code.operators import joined
from handrail.effects.code.values import Items, Object, Value, is_plain, items, text
from handrail.effects.command import UNKNOWN, known
from handrail.effects.disk import MAX_READ_BYTES
from handrail.effects.programs.patterns import regex


def exactly(function: Callable[..., Value]) -> Function:
    """Wrap a pure function. It is applied only to arguments that are wholly known."""

    def apply(request: LibraryCall) -> Value:
        given = [tuple(one.values) if isinstance(one, Items) and one.sure else one for one in request.arguments]
        parts = [part for one in given for part in (one if isinstance(one, tuple) else [one])]
        try:
            result = function(*given) if all(map(is_plain, parts)) and not request.keywords else UNKNOWN
        except (TypeError, ValueError, OverflowError):
            return UNKNOWN
        if isinstance(result, list | tuple):
            request.machine.spend(len(result) // 8)
            return Items(list(result), doubts=request.machine.doubts)
        return result

    return apply


def loosely(function: Callable[..., str]) -> Function:
    """Wrap a function that leaves the unknown parts of a text in place."""

    def apply(request: LibraryCall) -> Value:
        return exactly(lambda *rest: function(request.text(0), *rest))(request.about(*request.arguments[1:]))

    return apply


def pieces(function: Callable[..., list[str]]) -> Function:
    """Wrap a function that splits a text. An unknown part may hold any number of pieces."""

    def apply(request: LibraryCall) -> Value:
        result = loosely(function)(request)  # type: ignore[arg-type]
        return result if known(request.text(0)) else Items(items(result).values, sure=False)

    return apply


def replaced(whole: str, old: str, new: str, count: int = -1) -> str:
    fits = len(whole) + whole.count(old) * len(new) <= MAX_READ_BYTES
    return whole.replace(old, new, count) if fits else UNKNOWN


def replace_text(request: LibraryCall) -> Value:
    """Where the old text is not there, the new one need not be known."""
    whole, old, count = request.text(0), request.text(1), request.get(3, "count", default=-1)
    return replaced(whole, old, request.text(2), count) if known(old) and type(count) is int else UNKNOWN


def glued(separator: str, parts: Value) -> str:
    listed = items(parts)
    return joined(separator, listed) if listed.sure or separator.isspace() else UNKNOWN


def pattern(source: str, flags: str) -> Object:
    return Object("pattern", {"#source": source, "#flags": flags})


def compiled(expression: Value, subject: str) -> re.Pattern[str] | None:
    """Return a pattern, if it is known and safe to match against the subject."""
    if not isinstance(expression, Object) or expression.kind != "pattern":
        return None
    source, flags = expression.fields["#source"], expression.fields["#flags"]
    if lead := re.match(r"\(\?([imsx]+)\)", source):
        source, flags = source[lead.end() :], flags + lead[1]
    inline = "".join(flag for flag in "imsx" if flag in flags)
    found = regex(re.sub(r"\(\?<(?=\w)", "(?P<", source), "perl", around=f"(?{inline}:{{}})") if known(flags) else None
    return found.compiled if found and found.handles(subject) else None


def match(expression: Value, subject: str, method: str = "search") -> Value:
    if not (matcher := compiled(expression, subject)):
        return UNKNOWN
    found = getattr(matcher, method)(subject)
    return found and Object("match", {"#items": Items([found[0], *found.groups()])})


def substituted(matcher: re.Pattern[str], subject: str, new: Callable[[re.Match[str]], str], count: int) -> str:
    room = MAX_READ_BYTES

    def fill(found: re.Match[str]) -> str:
        nonlocal room
        room -= len(result := new(found) if room > 0 else UNKNOWN)
        return result

    return matcher.sub(fill, subject, count)


def from_json(request: LibraryCall, source: str, kind: str) -> Value:
    """`kind` is what the language makes of a JSON object."""

    def value(data: object) -> Value:
        if isinstance(data, dict):
            return Object(kind, {key: value(part) for key, part in data.items()}, sure=True)
        return Items(list(map(value, data)), doubts=request.machine.doubts) if isinstance(data, list) else data

    request.machine.spend(len(source) // 16)
    try:
        return UNKNOWN if request.machine.hurried else value(json.loads(source))
    except ValueError:
        return UNKNOWN


def path_join(request: LibraryCall) -> str:
    """Join paths so that a later absolute one wins."""
    return os.path.join("", *map(text, request.arguments))


def absolute(request: LibraryCall, name: str) -> str:
    return name if name.startswith(UNKNOWN) else normal(os.path.join(request.cwd, name))


def normal(name: str) -> str:
    """`..` after an unknown part could lead anywhere."""
    return UNKNOWN if ".." in re.split(r"[\\/]", name.partition(UNKNOWN)[2]) else os.path.normpath(name)


def real(request: LibraryCall) -> str:
    name = absolute(request, request.text(0, "path"))
    return request.machine.sim.disk.locate(request.cwd, request.text(0, "path")) if known(name) else name


def folder_of(name: str) -> str:
    """An unknown last part may be a whole path, unless a known folder stands before it."""
    folder, last = os.path.split(name)
    return folder if folder or known(last) else UNKNOWN


def relative(request: LibraryCall, name: str, start: str) -> Value:
    return exactly(os.path.relpath)(
        LibraryCall(request.machine, "", [absolute(request, one) for one in (name, start)], {})
    )


def extension(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return suffix or ("" if known(os.path.basename(stem)) else UNKNOWN)
