"""PowerShell's binary operators and casts."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from handrail.effects import drives
from handrail.effects.command import UNKNOWN, known
from handrail.effects.logic import any_of, as_value
from handrail.effects.powershell.session import Runspace
from handrail.effects.powershell.values import (
    MAX_ITEMS,
    MAX_TEXT,
    Either,
    FileItem,
    Table,
    Value,
    integer,
    items,
    joined,
    kept,
    number,
    text,
    truth,
    vague,
)
from handrail.effects.programs.patterns import Regex, regex
from handrail.syntax.powershell.tree import TypeName

_COMPARISON = re.compile(r"-([ic]?)(not)?(eq|ne|gt|ge|lt|le|like|match|contains|in|replace|split)")
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
}
_GROUP = re.compile(r"\$(?:(\d{1,2})|\{(\w+)\}|([&$]))")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,3})(?::[dD](\d{1,2})|([,:][^{}]*+))?\}")


def apply(session: Runspace, name: str, left: Value, right: Value) -> Value:
    if found := _COMPARISON.fullmatch(name):
        return _compared(session, found[3], left, right, case=found[1] == "c", negated=bool(found[2]))
    if name == "+" and isinstance(left, list):
        return [*left, *items(right)]
    if name == "+" and isinstance(left, Either) and all(isinstance(option, list) for option in left.options):
        return [left, *items(right)]
    if name in _ARITHMETIC:
        return _calculated(name, left, right)
    if name == "-join":
        session.sim.step(len(items(left)) // 8)
        return joined(text(right), items(left))
    if name == "-f":
        return formatted(text(left), items(right))
    if name == "..":
        first, last = integer(left), integer(right)
        if first is None or last is None or abs(last - first) >= MAX_ITEMS:
            return [UNKNOWN]
        return list(range(first, last + 1) if first <= last else range(first, last - 1, -1))
    if name in ("-is", "-isnot") and isinstance(left, FileItem) and isinstance(right, TypeName):
        folder = {"io.directoryinfo": True, "io.fileinfo": False}.get(right.name)
        if folder is not None and drives.node(session.sim, left.path):
            return (drives.is_folder(session.sim, left.path) == folder) == (name == "-is")
    return UNKNOWN


def cast(session: Runspace, name: str, value: Value) -> Value:
    if name == "void":
        return None
    if name == "string":
        return text(value)
    if name in ("bool", "switch"):
        return as_value(truth(value))
    if name in ("int", "long", "int32", "int64"):
        return UNKNOWN if (found := integer(value)) is None else found
    if name in ("io.fileinfo", "io.directoryinfo"):
        return FileItem(drives.resolve(session.sim, session.command.cwd, text(value)))
    if name == "array" or name.endswith("[]") or name.startswith("collections."):
        if name in ("char[]", "byte[]"):
            return UNKNOWN
        return value if isinstance(value, Table) else list(items(value))
    unchanged = name in ("ordered", "hashtable", "pscustomobject", "psobject", "object", "scriptblock")
    return value if unchanged or name.endswith(")") else UNKNOWN


def formatted(template: str, values: list[Value]) -> str:
    def fill(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0][0]
        unknown = found[3] or int(found[1]) >= len(values)
        return UNKNOWN if unknown else text(values[int(found[1])]).zfill(int(found[2] or 0))

    longest = max((len(text(value)) for value in values), default=0)
    return _PLACEHOLDER.sub(fill, template) if template.count("{") * longest <= MAX_TEXT else UNKNOWN


def pattern_of(pattern: str, *, case: bool) -> Regex | None:
    return regex(re.sub(r"\(\?<(?=\w)", "(?P<", pattern), "perl", ignore_case=not case)


def replaced(session: Runspace, subject: str, pattern: str, replacement: str, *, case: bool) -> str:
    def fill(found: re.Match[str]) -> str:
        groups = {str(index): group for index, group in enumerate((found[0], *found.groups()))}
        groups |= {**found.groupdict(), "&": found[0], "$": "$"}
        return _GROUP.sub(lambda name: groups.get(name[1] or name[2] or name[3], name[0]) or "", replacement)

    compiled = pattern_of(pattern, case=case)
    if not compiled or not compiled.handles(subject) or len(subject) * len(replacement) > MAX_TEXT:
        return UNKNOWN
    result, count = compiled.compiled.subn(fill, subject, count=MAX_ITEMS)
    session.sim.step(count + len(subject) // 512)
    return result if count < MAX_ITEMS else UNKNOWN


def _calculated(name: str, left: Value, right: Value) -> Value:
    if name == "+" and left is None:
        return right
    if name == "+" and isinstance(left, str | FileItem):
        return joined("", [left, text(right)]) if left != UNKNOWN or isinstance(right, str) else UNKNOWN
    if name == "+" and isinstance(left, Table) and isinstance(right, Table):
        return Table(left.entries | right.entries, left.spellings | right.spellings, left.whole and right.whole)
    one, other = number(left), number(right)
    if name == "*" and isinstance(left, str):
        return left * other if isinstance(other, int) and len(left) * abs(other) < MAX_TEXT else UNKNOWN
    if one is None or other is None or (name in "/%" and (not other or one < 0)):
        return UNKNOWN
    result: int | float = _ARITHMETIC[name](one, other)
    return result if abs(result) < 2**63 else UNKNOWN


def _compared(session: Runspace, name: str, left: Value, right: Value, *, case: bool, negated: bool) -> Value:
    def holds(one: Value) -> bool | None:
        result = _holds(name, one, right, case)
        return None if result is None else result != negated

    if name in ("contains", "in"):
        collection, member = (left, right) if name == "contains" else (right, left)
        is_in = any_of(_holds("eq", item, member, case) for item in items(collection))
        return UNKNOWN if is_in is None else is_in != negated
    if name == "replace":
        pattern, replacement = [*items(right), "", ""][:2]
        with_text = text(replacement) if isinstance(replacement, str | int | FileItem) else UNKNOWN
        changed = session.map(left, lambda one: [replaced(session, text(one), text(pattern), with_text, case=case)])
        if isinstance(left, list):
            return changed
        return changed[0] if changed else ""
    if name == "split":
        return session.map(left, lambda one: _split(text(one), items(right), case))
    if isinstance(left, list):
        return session.map(left, lambda one: kept(one, holds(one)))
    if name == "match":
        _note_groups(session, text(left), pattern_of(text(right), case=case))
    return as_value(holds(left))


def _split(subject: str, arguments: list[Value], case: bool) -> list[Value]:
    compiled = pattern_of(text(arguments[0]), case=case) if 0 < len(arguments) < 3 else None
    most = integer(arguments[1]) if arguments[1:] else 0
    if not compiled or not compiled.handles(subject) or most is None or most == 1 or abs(most) > MAX_ITEMS:
        return [UNKNOWN]
    parts = compiled.compiled.split(subject, maxsplit=most - 1 if most > 0 else MAX_ITEMS)
    return list(parts) if len(parts) <= MAX_ITEMS else [UNKNOWN]


def _note_groups(session: Runspace, subject: str, compiled: Regex | None) -> None:
    if not compiled or not compiled.handles(subject):
        session.set("matches", UNKNOWN)
    elif found := compiled.compiled.search(subject):
        groups = {str(index): group for index, group in enumerate((found[0], *found.groups()))} | found.groupdict()
        session.set("matches", Table({name.lower(): group for name, group in groups.items()}))


def _holds(name: str, left: Value, right: Value, case: bool) -> bool | None:
    if name in ("eq", "ne") and (left is None or right is None):
        other = right if left is None else left
        return None if vague(other) else (other is None) == (name == "eq")
    if isinstance(left, datetime) and isinstance(right, datetime):
        return bool(getattr(operator, name)(left, right))
    if isinstance(left, bool) and name in ("eq", "ne"):
        return None if truth(right) is None else (left == truth(right)) == (name == "eq")
    one, two = text(left), text(right)
    if isinstance(left, FileItem) and name in ("eq", "ne") and one.lower() == two.lower():
        return None  # two objects for one file are not equal
    if not known(one + two):
        return None
    if name == "like":
        return drives.like(one, two, case=case)
    if name == "match":
        return compiled.search(one) if (compiled := pattern_of(two, case=case)) else None
    if isinstance(left, int | float):
        return None if number(right) is None else bool(getattr(operator, name)(left, number(right)))
    if name not in ("eq", "ne") and not (one + two).isalnum():
        return None  # the order of other characters depends on the culture
    return bool(getattr(operator, name)(*((one, two) if case else (one.lower(), two.lower()))))
