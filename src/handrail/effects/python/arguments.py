"""argparse, played by the real one on the options that the code declares."""

from __future__ import annotations

from typing import Any

from handrail.effects.code.library import LibraryCall, Table, each, first
from handrail.effects.code.values import Items, Library, Object, Value, is_plain, items, text
from handrail.effects.command import UNKNOWN

MAX_ARGUMENTS = 200


def _declare(request: LibraryCall) -> None:
    request.get(0).fields["#items"].values.append(request)


def _parse(request: LibraryCall) -> Value:
    import argparse

    class RaisingParser(argparse.ArgumentParser):
        def error(self, message: str) -> Any:
            raise ValueError(message)

    declared: list[LibraryCall] = items(request.get(0)).values
    given = request.get(1, "args")
    argv = list(request.machine.command.args if given is None else map(text, items(given).values))
    parser, types = RaisingParser(add_help=False), {}
    if len(argv) + len(declared) > MAX_ARGUMENTS:
        return UNKNOWN
    try:
        for one in declared:
            plain = {name: one.keywords[name] for name in ("action", "nargs", "const", "dest") if name in one.keywords}
            if not all(map(is_plain, plain.values())) or plain.get("nargs", 0) not in (*"?*+", *range(10)):
                return UNKNOWN
            if plain.get("action") not in ("version", "help"):
                action = parser.add_argument(*map(text, one.arguments[1:]), **plain)
                action.default = one.keywords.get("default", action.default)
                types[action.dest] = one.keywords.get("type")
        found = vars(parser.parse_known_args(argv)[0])
    except (argparse.ArgumentError, ValueError, TypeError, AttributeError, IndexError):
        return UNKNOWN
    return Object("instance", {name: _typed(request, value, types.get(name)) for name, value in found.items()})


def _typed(request: LibraryCall, value: Value, convert: Value) -> Value:
    if isinstance(value, list):
        return Items([_typed(request, item, convert) for item in value])
    return request.machine.call(convert, [value]) if isinstance(convert, Library) and isinstance(value, str) else value


LIBRARY: Table = {
    **each("parser.", "add_argument_group add_mutually_exclusive_group", first),
    "argparse.ArgumentParser": lambda _: Object("parser", {"#items": Items([])}),
    "parser.add_argument": _declare,
    "parser.parse_args": _parse,
    "parser.parse_known_args": lambda request: Items([_parse(request), UNKNOWN]),
}
