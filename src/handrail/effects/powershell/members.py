"""The properties and methods of strings, lists, tables, dates and files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from handrail.effects import drives
from handrail.effects.command import UNKNOWN, known
from handrail.effects.powershell import dotnet
from handrail.effects.powershell.impact import COLLECTING_METHODS, READING_METHODS
from handrail.effects.powershell.operators import apply
from handrail.effects.powershell.session import FlowControl, Runspace, emit
from handrail.effects.powershell.values import (
    MAX_TEXT,
    Either,
    FileItem,
    Table,
    Value,
    any_one,
    collected,
    integer,
    items,
    kept,
    maybe,
    number,
    text,
    truth,
    vague,
)
from handrail.log import tolerating
from handrail.syntax.powershell.tree import ScriptBlock

_STRING_METHODS: dict[tuple[str, int], Callable[..., Value]] = {
    **dict.fromkeys((("tolower", 0), ("tolowerinvariant", 0)), str.lower),
    **dict.fromkeys((("toupper", 0), ("toupperinvariant", 0)), str.upper),
    **dict.fromkeys((("trim", 0), ("trim", 1)), str.strip),
    **dict.fromkeys((("trimend", 0), ("trimend", 1)), str.rstrip),
    **dict.fromkeys((("trimstart", 0), ("trimstart", 1)), str.lstrip),
    ("contains", 1): str.__contains__,
    ("startswith", 1): str.startswith,
    ("endswith", 1): str.endswith,
    ("equals", 1): str.__eq__,
    ("indexof", 1): str.find,
    ("lastindexof", 1): str.rfind,
    ("replace", 2): lambda own, old, new: own.replace(old, new) if own.count(old) * len(new) < MAX_TEXT else UNKNOWN,
    # With several characters, versions differ on whether each one splits.
    ("split", 1): lambda own, sign: list(own.split(sign)) if len(sign) == 1 else [UNKNOWN],
}
_SECONDS = {"adddays": 86400, "addhours": 3600, "addminutes": 60, "addseconds": 1}


def index(value: Value, key: Value) -> Value:
    if isinstance(value, Table):
        return value.get(text(key))
    if isinstance(key, list):
        return [found for one in key if not isinstance(one, list) and (found := index(value, one)) is not None]
    position = integer(key)
    if isinstance(value, str):
        return value[position:][:1] if known(value) and position is not None else UNKNOWN
    values = items(value)
    if position is not None and 0 <= position < len(values) and not vague(values[: position + 1]):
        return values[position]
    if position is None or vague(values):
        return collected(any_one(values))
    return values[position] if -len(values) <= position < 0 else None


def property_of(session: Runspace, value: Value, name: str) -> Value:
    if isinstance(value, Table):
        return _of_table(value, name)
    if isinstance(value, FileItem) and name != "count":
        return _of_item(session, value, name)
    if name == "length" and isinstance(value, str):
        return len(value) if known(value) else UNKNOWN
    if name in ("count", "length"):
        return UNKNOWN if vague(value) else len(items(value))
    if isinstance(value, list | Either):
        return collected(session.map(value, lambda one: items(property_of(session, one, name))))
    if isinstance(value, bool) and name == "ispresent":
        return value
    if isinstance(value, str) and known(value):
        return value if name == "guid" else None
    return None if value is None else UNKNOWN


def _of_table(table: Table, name: str) -> Value:
    if name in table.entries or not table.whole or name not in ("keys", "values", "count"):
        return UNKNOWN if name == "psobject" else table.get(name)
    if name == "keys":
        return [table.spellings.get(key, key) for key in table.entries]
    return list(table.entries.values()) if name == "values" else len(table.entries)


def _of_item(session: Runspace, item: FileItem, name: str) -> Value:
    if item.place:
        return _of_location(item.path, name)
    folder, last = os.path.split(item.path)
    match name:
        case "path":
            return None  # only a location has one
        case "fullname" | "pspath":
            return item.path
        case "name" | "pschildname":
            return last
        case "psparentpath":
            return folder
        case "extension" if "." in last:
            return last[last.rindex(".") :]
        case "extension":
            return "" if known(last) else UNKNOWN
    return _of_item_on_disk(session, item.path, name)


def _of_location(path: str, name: str) -> Value:
    if name in ("path", "providerpath"):
        return path
    return UNKNOWN if name == "drive" else None


def _of_item_on_disk(session: Runspace, path: str, name: str) -> Value:
    """Return a property that depends on what is at the path."""
    sim = session.sim
    folder, last = os.path.split(path)
    node, is_folder = drives.node(sim, path), drives.is_folder(sim, path)
    match name:
        case "basename":
            return last.rpartition(".")[0] if "." in last and not is_folder else last
        case "parent":  # a folder has only a parent, and a file only a directory
            return None if node and not is_folder else FileItem(folder)
        case "directory":
            return None if node and is_folder else FileItem(folder)
        case "directoryname":
            return None if node and is_folder else folder
        case "target" | "linktarget" if link := drives.node(sim, path, follow=False):
            return link.target or None
        case "psiscontainer" if node:
            return is_folder
    if node and node.source and node.content is None and sim.exact:
        with tolerating(OSError, ValueError, OverflowError, doing=f"looking at {path}"):
            if name == "lastwritetime" and node.original:
                return datetime.fromtimestamp(os.path.getmtime(node.source))
            if name == "length" and node.is_file:
                return os.path.getsize(node.source)
    return UNKNOWN


def call(session: Runspace, value: Value, name: str, arguments: list[Value]) -> Value:
    if name in ("foreach", "where") and arguments:
        return _through(session, value, name, arguments)
    if value is None:
        raise FlowControl("error")
    if name == "tostring" and (not arguments or isinstance(value, str)):
        return text(value)
    if isinstance(value, list | Either):
        return _on_list(session, value, name, arguments)
    if isinstance(value, FileItem) and (method := dotnet.of_item(session, value, name, arguments)):
        return method()
    if isinstance(value, ScriptBlock) and name in ("invoke", "invokereturnasis") and not value.parameters:
        return collected(session.output_of(value, None))
    if isinstance(value, Table) and value.whole:
        return _on_table(session, value, name, arguments)
    if isinstance(value, str) and value != UNKNOWN:
        return _on_string(value, name, arguments)
    if isinstance(value, datetime) and name in _SECONDS and (count := number(collected(arguments))) is not None:
        with suppress(OverflowError):
            return value + timedelta(seconds=count * _SECONDS[name])
    return dotnet.of_unknown(session, name, arguments)


def _through(session: Runspace, value: Value, name: str, arguments: list[Value]) -> Value:
    block = arguments[0]
    if not isinstance(block, ScriptBlock):
        return call(session, list(items(value)), text(block).lower(), arguments[1:])
    output: list[Value] = []
    if name == "foreach":
        session.each(value, lambda one, out: session.run_on(block, one, out), output)
        return output
    output = session.map(value, lambda one: kept(one, truth(session.output_of(block, one))))
    return [maybe(one) for one in items(value)] if arguments[1:] else output


def _on_list(session: Runspace, values: Value, name: str, arguments: list[Value]) -> Value:
    if name == "contains":
        return apply(session, "-ccontains", values, collected(arguments))
    if name in ("toarray", "getenumerator"):
        return values
    if name not in COLLECTING_METHODS:
        output: list[Value] = []
        session.each(values, lambda one, out: emit(out, call(session, one, name, arguments)), output)
        return collected(output)
    if isinstance(values, list):
        added = items(collected(arguments[-1:])) if name == "addrange" else arguments[-1:]
        if name in ("add", "addrange", "enqueue"):
            values += map(maybe, added) if session.doubts else list(added)
        else:
            values[:] = map(maybe, values + added)
    return UNKNOWN if name in ("pop", "dequeue") else None


def _on_table(session: Runspace, table: Table, name: str, arguments: list[Value]) -> Value:
    key = text(collected(arguments[:1]))
    if name == "getenumerator":
        keys = ((table.spellings.get(key, key), value) for key, value in table.entries.items())
        return [Table({"key": key, "name": key, "value": value}) for key, value in keys]
    if name in ("containskey", "contains") and known(key) and not vague(table.get(key)):
        return key.lower() in table.entries
    if name == "add":
        table.put(key, maybe(collected(arguments[1:])) if session.doubts else collected(arguments[1:]))
        return None
    if name in COLLECTING_METHODS:
        table.entries = {key: maybe(value) for key, value in table.entries.items()}
    return dotnet.of_unknown(session, name, arguments) if name not in READING_METHODS else UNKNOWN


def _on_string(own: str, name: str, arguments: list[Value]) -> Value:
    if name.startswith("trim") and len(arguments) > 1:
        arguments = ["".join(map(text, arguments))]
    texts = [text(argument) for argument in arguments]
    if not known(own + "".join(texts)):
        # The start of a path survives these, and is what bounds it.
        return own if name in ("trim", "trimend") and not re.match(r"\s", own) else UNKNOWN
    if name == "substring":
        start, length = integer(collected(arguments[:1])), integer(arguments[1]) if arguments[1:] else len(own)
        return UNKNOWN if start is None or length is None else own[start : start + length]
    method = _STRING_METHODS.get((name, len(texts)))
    return method(own, *texts) if method else UNKNOWN
