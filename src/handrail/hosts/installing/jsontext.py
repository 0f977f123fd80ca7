"""Editing JSON as text, so that all around the edit stays as the person wrote it, comments included."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from handrail.errors import ParseError

Keys = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """Offsets of a member of an object or an array."""

    key: str | int
    start: int
    value: int
    end: int


def load(text: str, *, comments: bool = True) -> dict[str, Any]:
    """Return the object that `text` holds. An empty file is an empty object."""
    bare = _without_comments(text) if comments else text
    try:
        value = json.loads(bare) if bare.strip() else {}
    except json.JSONDecodeError as error:
        raise ParseError(f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})") from error
    if not isinstance(value, dict):
        raise ParseError("not a JSON object")
    return value


def put(text: str, keys: Keys, value: object) -> str:
    """Set the value at `keys`, making the objects above it."""
    return _set(text, keys, value, appending=False)


def append(text: str, keys: Keys, value: object) -> str:
    """Add a value to the array at `keys`, making the array and the objects above it."""
    return _set(text, keys, value, appending=True)


def drop(text: str, keys: Keys) -> str:
    """Remove the member at `keys`, if it is there."""
    if not load(text):
        return text
    bare = _without_comments(text)
    parent, missing = _descend(bare, keys[:-1])
    members, _ = ([], 0) if missing else _members(bare, parent)
    if not (member := {member.key: member for member in members}.get(keys[-1])):
        return text
    start = len(text[: member.start].rstrip())
    if bare[start - 1] == " " and not text[member.end :].lstrip(", \t").startswith(("\r", "\n")):
        start = member.start  # what follows must not join the line of a comment
    if member != members[-1]:
        comma = bare.index(",", member.end)
        return text[:start] + text[member.end : comma] + text[comma + 1 :]
    if len(members) > 1:
        comma = bare.rindex(",", 0, member.start)
        return text[:comma] + text[comma + 1 : start] + text[member.end :]
    before, after = text[:start], text[member.end :]
    return before + (after.lstrip() if start == parent + 1 and after.lstrip()[0] in "]}" else after)


def _set(text: str, keys: Keys, value: object, *, appending: bool) -> str:
    load(text)
    if not _without_comments(text).strip():
        text = (text.rstrip() + _newline(text)).lstrip() + "{}" + _newline(text)
    bare = _without_comments(text)
    start, missing = _descend(bare, keys)
    if missing:
        value = [value] if appending else value
        for key in reversed(missing[1:]):
            value = {key: value}
        return _insert(text, bare, start, f"{json.dumps(missing[0], ensure_ascii=False)}: ", value)
    if appending:
        if bare[start] != "[":
            raise ParseError(f"{_dotted(keys)} is not a list")
        return _insert(text, bare, start, "", value)
    old, end = _DECODER.raw_decode(bare, start)
    return text if old == value else text[:start] + _written(value, text, _margin(text, start)) + text[end:]


def _insert(text: str, bare: str, container: int, label: str, value: object) -> str:
    members, close = _members(bare, container)
    end = len(text[:close].rstrip())  # after any comment that follows the last member
    head = f"{text[: members[-1].end]},{text[members[-1].end : end]}" if members else text[:end]
    if members and "\n" not in text[container:close]:
        return f"{head} {label}{json.dumps(value, ensure_ascii=False)}{text[end:]}"
    outer, newline = _margin(text, container), _newline(text)
    margin = _margin(text, members[-1].start) if members else outer + _step(text)
    tail = text[end:] if "\n" in text[end:close] else newline + outer + text[close:]
    return head + newline + margin + label + _written(value, text, margin) + tail


def _descend(bare: str, keys: Keys) -> tuple[int, Keys]:
    """Follow `keys` as far as they exist. Return where that value starts, and the keys that are left."""
    start = bare.index("{")
    for depth, key in enumerate(keys):
        if bare[start] != ("{" if isinstance(key, str) else "["):
            raise ParseError(f"{_dotted(keys[:depth])} is not {'an object' if isinstance(key, str) else 'a list'}")
        values = {member.key: member.value for member in _members(bare, start)[0]}
        if key not in values:
            return start, keys[depth:]
        start = values[key]
    return start, ()


def _members(bare: str, container: int) -> tuple[list[_Member], int]:
    """Return the members of the object or array that starts at `container`, and where it closes."""
    members: list[_Member] = []
    start = _next_value(bare, container + 1)
    while bare[start] not in "]}":
        key, value = len(members), start
        if bare[container] == "{":
            key, after_key = _DECODER.raw_decode(bare, start)
            value = _next_value(bare, after_key)
        end = _DECODER.raw_decode(bare, value)[1]
        members.append(_Member(key, start, value, end))
        start = _next_value(bare, end)
    return members, start


def _next_value(bare: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(bare, position)
    return gap.end() if gap else position


def _without_comments(text: str) -> str:
    """Blank the comments out, keeping every offset and line number."""
    return _STRING_OR_COMMENT.sub(lambda found: found[0] if found[0][0] == '"' else re.sub(".", " ", found[0]), text)


def _written(value: object, text: str, margin: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", _newline(text) + margin)


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    first = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return first[0] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _dotted(keys: Keys) -> str:
    return '"' + ".".join(map(str, keys)) + '"'
