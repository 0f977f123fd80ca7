"""What both languages do with lists and mappings."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from handrail.effects.code.library import LibraryCall
from handrail.effects.code.values import Items, Object, Value, either, is_plain, items, truth
from handrail.effects.command import UNKNOWN


def fresh(request: LibraryCall, values: list[Value], *, sure: bool = True) -> Items:
    request.machine.spend(len(values) // 8)
    return Items(values, sure, request.machine.doubts)


def copied(request: LibraryCall) -> Items:
    listed = items(request.get(0)) if request.arguments else Items([])
    return fresh(request, list(listed.values), sure=listed.sure)


def backwards(request: LibraryCall) -> Items:
    listed = copied(request)
    listed.values.reverse()
    return listed


def ordered(request: LibraryCall) -> Items:
    """Sort by name. By any other key, such as the age, the order is not known."""
    listed = copied(request)
    by_name = len(request.arguments) == 1 and "key" not in request.keywords
    reverse = truth(request.option("reverse"))
    if by_name and reverse is not None and all(isinstance(one, str) and is_plain(one) for one in listed.values):
        listed.values.sort(reverse=reverse)
    else:
        listed.sure = False
    return listed


def in_place(rearrange: Callable[[LibraryCall], Items]) -> Callable[[LibraryCall], Value]:
    def method(request: LibraryCall) -> Value:
        if isinstance(target := request.get(0), Items):
            request.machine.refill(target, rearrange(request))
        return target

    return method


def append(request: LibraryCall) -> None:
    if isinstance(target := request.get(0), Items):
        request.machine.extend(target, Items(list(request.arguments[1:])))


def take(request: LibraryCall, position: Value) -> Value:
    listed = items(request.get(0))
    if not listed.values:
        return None
    if not listed.sure or position not in (0, -1):
        listed.sure = False
        request.machine.spend(len(listed.values))
        return either(listed.values)
    if request.machine.doubts > listed.doubts:
        listed.sure = False
        return listed.values[position]
    return listed.values.pop(position)


def mapped(request: LibraryCall, source: Value, change: Callable[[Value], Value]) -> Items:
    made = fresh(request, [])
    request.machine.each(source, lambda item: request.machine.extend(made, Items([change(item)])))
    return made


def filtered(request: LibraryCall, source: Value, test: Callable[[Value], Value]) -> Items:
    made, machine = fresh(request, []), request.machine

    def step(item: Value) -> None:
        if (verdict := truth(test(item))) is not False:
            machine.extend(made, Items([item], sure=bool(verdict)))

    machine.each(source, step)
    return made


def any_true(verdicts: Items, *, wanted: bool = True) -> Value:
    """Tell whether any of the values has the wanted truth."""
    found = set(map(truth, verdicts.values))
    if wanted in found and verdicts.sure:
        return True
    return UNKNOWN if found - {not wanted} else False


def all_true(verdicts: Items) -> Value:
    refuted = any_true(verdicts, wanted=False)
    return refuted if refuted == UNKNOWN else not refuted


def chained(request: LibraryCall, parts: Items) -> Items:
    """Join lists end to end."""
    made = fresh(request, [], sure=parts.sure)
    for part in parts.values:
        request.machine.extend(made, items(part))
    return made


def from_pairs(source: Value, kind: str) -> Object:
    if isinstance(source, Object):
        return Object(kind, dict(source.fields), source.sure)
    pairs = [(*items(pair).values, UNKNOWN, UNKNOWN)[:2] for pair in items(source).values]
    fields = {key: value for key, value in pairs if is_plain(key)}
    if others := [value for key, value in pairs if not is_plain(key)]:
        fields[UNKNOWN] = either(others)
    return Object(kind, fields, not others and (source is None or items(source).sure))


def numbered(request: LibraryCall) -> Items:
    listed, start = items(request.get(0)), request.get(1, "start", default=0)
    counts = listed.sure and type(start) is int
    pairs = [Items([start + n if counts else UNKNOWN, item]) for n, item in enumerate(listed.values)]
    return fresh(request, list(pairs), sure=listed.sure)


def _view(request: LibraryCall, part: Callable[[Value, Value], Value]) -> Items:
    mapping = request.get(0)
    if not isinstance(mapping, Object):
        return Items([part(UNKNOWN, either(items(mapping).values))], sure=False)
    entries = mapping.fields.items()
    return fresh(request, [part(*entry) for entry in entries], sure=mapping.sure)


keys = partial(_view, part=lambda key, _: key)
values = partial(_view, part=lambda _, value: value)
entries = partial(_view, part=lambda key, value: Items([key, value]))
