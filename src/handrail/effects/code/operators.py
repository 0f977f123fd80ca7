"""The operators, and the other calls that the parsers write."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

from handrail.effects.code.library import LibraryCall, Table, nothing_known
from handrail.effects.code.values import Closure, Items, Object, Value, choices, either, is_plain, items, text, truth
from handrail.effects.command import UNKNOWN, known
from handrail.effects.disk import MAX_READ_BYTES
from handrail.effects.logic import as_value, negated

_ORDERS: dict[str, Callable[[Value, Value], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def unlisted(request: LibraryCall) -> Value:
    """A function that is not known may call those that it is given, and change the files that it is given."""
    machine = request.machine
    # What a route's or an event's handler does depends on requests that this call does not make.
    names_an_event = isinstance(request.get(0), str) and is_plain(request.get(0))
    given = [*request.arguments, *request.keywords.values()]
    given += [part for one in given if isinstance(one, Object) and one.kind == "object" for part in one.fields.values()]
    for value in (choice for one in given for choice in choices(one)):
        if isinstance(value, Closure):
            if names_an_event and value.function.parameters:
                continue
            machine.maybe(partial(machine.call, value, [UNKNOWN] * len(value.function.parameters)))
        elif isinstance(value, Object) and value.kind == "file":
            value.fields["#written"].sure = False
        elif isinstance(value, str):
            machine.sim.mention(request.cwd, value)
            if not machine.skimming:
                machine.sim.gap("the code calls functions that cannot be followed")
    return UNKNOWN


def disturb(request: LibraryCall) -> Value:
    for value in request.arguments:
        if isinstance(value, Items | Object):
            value.sure = False
    return unlisted(request)


def concatenated(request: LibraryCall) -> str:
    return joined("", Items(list(request.arguments)))


def joined(separator: str, parts: Items) -> str:
    texts = [text(part) for part in parts.values]
    return separator.join(texts) if sum(map(len, texts)) + len(separator) * len(texts) <= MAX_READ_BYTES else UNKNOWN


def equal(left: Value, right: Value) -> bool | None:
    if is_plain(left) and is_plain(right):
        return bool(left == right)
    if left is None or right is None:
        other = right if left is None else left
        return False if truth(other) or isinstance(other, Items) else None
    return True if left is right and isinstance(left, Object) else None


def contains(whole: Value, part: Value) -> bool | None:
    if isinstance(whole, str):
        if not isinstance(part, str) or not known(part):
            return None
        return part in whole or (False if known(whole) else None)
    listed = items(whole)
    answers = {equal(part, item) for item in listed.values}
    if True in answers:
        return listed.sure or None
    return None if None in answers or (isinstance(whole, Object) and not whole.sure) else False


def sliced(request: LibraryCall) -> Value:
    whole, bounds = request.get(0), [request.get(position) for position in (1, 2, 3)]
    is_exact = all(one is None or type(one) is int for one in bounds) and bounds[2] != 0
    if isinstance(whole, str):
        return whole[slice(*bounds)] if is_exact and known(whole) else UNKNOWN
    listed = items(whole)
    request.machine.spend(len(listed.values) // 8)
    is_exact = is_exact and listed.sure
    return Items(listed.values[slice(*bounds) if is_exact else slice(None)], is_exact, request.machine.doubts)


def length(request: LibraryCall) -> Value:
    value = request.get(0)
    if isinstance(value, str):
        return len(value) if known(value) else UNKNOWN
    return len(listed.values) if (listed := items(value)).sure else UNKNOWN


def _add(request: LibraryCall) -> Value:
    left, right = request.get(0), request.get(1)
    if isinstance(left, Items) or isinstance(right, Items):
        total = Items([], doubts=request.machine.doubts)
        for part in (left, right):
            request.machine.extend(total, items(part))
        return total
    if any(isinstance(one, str) and one != UNKNOWN for one in (left, right)):
        return text(left) + text(right)
    return _calculate(request, operator.add)


def _subtract(request: LibraryCall) -> Value:
    left, right = request.arguments[0], request.arguments[-1]
    if isinstance(left, Items):  # of sets
        request.machine.spend(len(left.values) * len(items(right).values) // 8)
        verdicts = [(item, contains(right, item)) for item in left.values]
        sure = left.sure and all(verdict is not None for _, verdict in verdicts)
        return Items([item for item, verdict in verdicts if not verdict], sure)
    return _calculate(request if len(request.arguments) == 2 else request.about(0, right), operator.sub)


def _calculate(request: LibraryCall, combine: Callable[[int, int], int]) -> Value:
    small = all(type(one) is int and abs(one) < 2**53 for one in request.arguments)
    return combine(*request.arguments) if small and len(request.arguments) == 2 else UNKNOWN


def _order(request: LibraryCall) -> Value:
    left, right = request.arguments
    alike = is_plain(left) and is_plain(right) and type(left) is type(right) and left is not None
    return _ORDERS[request.name](left, right) if alike else UNKNOWN


def _in(request: LibraryCall) -> Value:
    part, whole = request.arguments
    request.machine.spend(len(items(whole).values) // 4)
    is_in = contains(whole, part)
    return as_value(is_in if request.name == "#in" else negated(is_in))


def _mapping(request: LibraryCall) -> Object:
    """The arguments are keys and values in turn. The key None spreads a mapping."""
    made = Object(request.name[1:], sure=True)
    for key, value in zip(request.arguments[::2], request.arguments[1::2], strict=True):
        if key is None and isinstance(value, Object):
            request.machine.spend(len(value.fields) // 8)
            made.fields |= value.fields
            made.sure &= value.sure
        elif key is not None and is_plain(key):
            made.fields[key] = value
        else:
            _set_somewhere(made, UNKNOWN if key is None else value)
    return made


def _set(request: LibraryCall) -> None:
    """The value comes in a list, so that it is stored as it is and not once for each of its choices."""
    owner, key, (value,) = *request.arguments[:2], request.get(2).values
    if isinstance(owner, Object) and is_plain(key):
        request.machine.store(owner.fields, key, value)
        owner.sure &= not request.machine.doubts or owner.kind != "dict"
    elif isinstance(owner, Object):
        _set_somewhere(owner, value)
    elif isinstance(owner, Items):
        request.machine.extend(owner, Items([value], sure=False))


def _set_somewhere(owner: Object, value: Value) -> None:
    owner.fields[UNKNOWN], owner.sure = either([owner.fields.get(UNKNOWN, value), value]), False


def _refill(request: LibraryCall) -> None:
    if isinstance(target := request.get(0), Items):
        request.machine.refill(target, items(request.get(1)))


OPERATORS: Table = {
    **dict.fromkeys(_ORDERS, _order),
    **dict.fromkeys(("#in", "#not in"), _in),
    **dict.fromkeys(("#dict", "#object"), _mapping),
    **dict.fromkeys(("#unknown", "|"), nothing_known),
    "!": lambda request: as_value(negated(truth(request.get(0)))),
    "!=": lambda request: as_value(negated(equal(*request.arguments))),
    "#call": unlisted,
    "#disturb": disturb,
    "#refill": _refill,
    "#set": _set,
    "#slice": sliced,
    "#text": concatenated,
    "*": lambda request: _calculate(request, operator.mul),
    "+": _add,
    "-": _subtract,
    "==": lambda request: as_value(equal(*request.arguments)),
}
