"""JavaScript's built-in objects: strings, arrays, promises and regular expressions."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from itertools import count

from handrail.effects.code import files, lists, processes, texts
from handrail.effects.code.library import CodeDialect, LibraryCall, Table, each, first, nothing_known
from handrail.effects.code.operators import OPERATORS, contains, length, sliced
from handrail.effects.code.texts import exactly, loosely
from handrail.effects.code.values import Closure, Items, Library, Object, Value, either, items, text, truth
from handrail.effects.command import UNKNOWN, known
from handrail.effects.javascript import modules, system
from handrail.effects.logic import as_value
from handrail.syntax.code.javascript import parse


def _callback(request: LibraryCall) -> Callable[[Value], Value]:
    """Return an array method's callback, which also gets the item's index."""
    indexes, counts = count(), items(request.get(0)).sure
    machine, function = request.machine, request.get(1)

    def call(item: Value) -> Value:
        index = next(indexes) if counts and not machine.hurried else UNKNOWN
        return machine.call(function, [item, index] if isinstance(function, Closure) else [item])

    return call


def _map(request: LibraryCall) -> Items:
    return lists.mapped(request, request.get(0), _callback(request))


def _filter(request: LibraryCall) -> Items:
    return lists.filtered(request, request.get(0), _callback(request))


def _find(request: LibraryCall) -> Value:
    found = _filter(request)
    return found.values[0] if found.sure and found.values else either([*found.values, None])


def _flat(request: LibraryCall, parts: Items) -> Items:
    lifted = [part if isinstance(part, Items) else Items([part]) for part in parts.values]
    return lists.chained(request, Items(list(lifted), parts.sure))


def _reduce(request: LibraryCall) -> Value:
    machine, held = request.machine, {"total": request.get(2, default=UNKNOWN)}

    def step(item: Value) -> None:
        machine.store(held, "total", machine.call(request.get(1), [held["total"], item, UNKNOWN]))

    machine.each(request.get(0), step)
    return held["total"]


def _split(request: LibraryCall) -> Value:
    whole = request.text(0)
    if matcher := texts.compiled(request.get(1), whole):
        return lists.fresh(request, matcher.split(whole))
    return texts.pieces(lambda whole, separator: whole.split(separator))(request)


def _replace(request: LibraryCall) -> Value:
    whole, old, new = request.text(0), request.get(1), request.text(2)
    if not isinstance(old, Object):
        return texts.replace_text(request.about(whole, old, new, -1 if request.name.endswith("All") else 1))
    if not (matcher := texts.compiled(old, whole)):
        return UNKNOWN

    def fill(found: re.Match[str]) -> str:
        groups = dict(enumerate(found.groups(""), 1))
        return texts.substituted(re.compile(r"\$(\d)"), new, lambda sign: groups.get(int(sign[1]), sign[0]), 0)

    return texts.substituted(matcher, whole, fill, 0 if "g" in old.fields["#flags"] else 1)


def _test(request: LibraryCall) -> Value:
    return as_value(truth(texts.match(request.get(0), request.text(1))))


def _then(request: LibraryCall) -> Value:
    """A promise is taken for its value."""
    return request.machine.call(request.get(1), [request.get(0)])


def _catch(request: LibraryCall) -> Value:
    request.machine.maybe(partial(request.machine.call, request.get(1), [UNKNOWN]))
    return request.get(0)


def _finally(request: LibraryCall) -> Value:
    request.machine.call(request.get(1))
    return request.get(0)


def _promise(request: LibraryCall) -> Value:
    resolved = lists.fresh(request, [])
    request.machine.call(request.get(0), [Library("list.push", (resolved,)), UNKNOWN])
    return either(resolved.values)


def _stringify(request: LibraryCall) -> str:
    """Code quotes a path for a shell in this way."""
    is_simple = isinstance(value := request.get(0), str) and known(value) and value.isprintable()
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"' if is_simple else UNKNOWN


_LIBRARY: Table = {
    **each("", "require import", modules.require),
    **each("", "Promise.resolve Promise.all Object.freeze util.promisify Buffer.from ?.toString", first),
    **each("", "Set Array.from list.values", lists.copied),
    **each("", "setTimeout setImmediate queueMicrotask process.nextTick", lambda r: r.machine.call(r.get(0))),
    **each("console.", "log error warn info debug", nothing_known),
    **each("list.", "forEach map", _map),
    **each("list.", "push add", lists.append),
    **each("", "list.includes list.has str.includes", lambda r: as_value(contains(r.get(0), r.get(1)))),
    **each("", "list.slice str.slice str.substring", sliced),
    **each("str.", "replace replaceAll", _replace),
    "?.catch": _catch,
    "?.finally": _finally,
    "?.then": _then,
    "Boolean": lambda request: as_value(truth(request.get(0))),
    "JSON.parse": lambda request: texts.from_json(request, request.text(0), "object"),
    "JSON.stringify": _stringify,
    "Object.entries": lists.entries,
    "Object.fromEntries": lambda request: lists.from_pairs(request.get(0), "object"),
    "Object.keys": lists.keys,
    "Object.values": lists.values,
    "Promise": _promise,
    "RegExp": lambda request: texts.pattern(request.text(0), request.text(1)),
    "String": lambda request: text(request.get(0)),
    "crypto.randomUUID": files.random_name,
    "eval": lambda request: processes.evaluate(request, "javascript"),
    "list.concat": lambda request: _flat(request, Items(list(request.arguments))),
    "list.entries": lists.numbered,
    "list.every": lambda request: lists.all_true(_map(request)),
    "list.filter": _filter,
    "list.find": _find,
    "list.flat": lambda request: _flat(request, items(request.get(0))),
    "list.flatMap": lambda request: _flat(request, _map(request)),
    "list.join": lambda request: texts.glued(request.text(1, default=","), request.get(0)),
    "list.pop": lambda request: lists.take(request, -1),
    "list.reduce": _reduce,
    "list.reverse": lists.in_place(lists.backwards),
    "list.shift": lambda request: lists.take(request, 0),
    "list.some": lambda request: lists.any_true(_map(request)),
    "list.sort": lists.in_place(lists.ordered),
    "module.createRequire": lambda _: Library("require"),
    "pattern.test": _test,
    "str.endsWith": exactly(str.endswith),
    "str.indexOf": exactly(str.find),
    "str.match": lambda request: texts.match(request.get(1), request.text(0)),
    "str.split": _split,
    "str.startsWith": exactly(str.startswith),
    "str.toLowerCase": loosely(str.lower),
    "str.toUpperCase": loosely(str.upper),
    "str.trim": loosely(str.strip),
}

_PROPERTIES: Table = {**each("", "list.length list.size str.length", length), "?.default": first}

JAVASCRIPT = CodeDialect(
    parse, OPERATORS | _LIBRARY | system.LIBRARY, _PROPERTIES | system.PROPERTIES, modules.canonical
)
