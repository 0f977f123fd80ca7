"""The cmdlets that filter, pick from and go through what is piped in."""

from __future__ import annotations

from datetime import datetime

from handrail.effects.command import UNKNOWN, known
from handrail.effects.powershell import members
from handrail.effects.powershell.cmdlets.call import Cmdlet, CmdletCall
from handrail.effects.powershell.cmdlets.readers import unknown
from handrail.effects.powershell.impact import Impact
from handrail.effects.powershell.operators import apply
from handrail.effects.powershell.session import Sink, emit
from handrail.effects.powershell.values import (
    FileItem,
    Table,
    Value,
    any_one,
    collected,
    integer,
    items,
    kept,
    maybe,
    possible,
    text,
    truth,
    vague,
    written,
)
from handrail.syntax.powershell.tree import ScriptBlock

_NEGATABLE = ("like", "match", "contains", "in")
_TESTS = ["eq", "ne", "gt", "ge", "lt", "le", *_NEGATABLE, *("not" + name for name in _NEGATABLE)]
_OPERATORS = ["is", "isnot", *(case + name for name in _TESTS for case in ("", "c", "i"))]


def _for_each(call: CmdletCall) -> None:
    session = call.session
    given = [*items(call.get("process")), *call.rest, *items(call.get("parallel"))]
    blocks = [block for block in given if isinstance(block, ScriptBlock)]
    first = call.get("begin") or (blocks.pop(0) if len(blocks) > 1 else None)
    last = call.get("end") or (blocks.pop() if len(blocks) > 1 else None)

    def process(subject: Value, out: Sink) -> None:
        for block in blocks:
            session.run_on(block, subject, out)
        if not blocks:
            name, arguments = text(given[0] if given else None).lower(), [*given[1:], *items(call.get("argumentlist"))]
            is_method = arguments or name in ("delete", "trim", "tostring", "tolower", "toupper") or not known(name)
            emit(out, members.call(session, subject, name, arguments) if is_method else _property(call, subject, name))

    if isinstance(first, ScriptBlock):
        session.run_on(first, None, call.out)
    session.each(call.inputs(), process, call.out)
    if isinstance(last, ScriptBlock):
        session.run_on(last, None, call.out)


def _property(call: CmdletCall, subject: Value, name: Value) -> Value:
    if isinstance(name, ScriptBlock):
        return collected(call.session.output_of(name, subject))
    return members.property_of(call.session, subject, text(name).lower()) if isinstance(name, str) else UNKNOWN


def _where(call: CmdletCall) -> None:
    operator = next((name for name in _OPERATORS if name in call.values), None)

    def holds(subject: Value) -> bool | None:
        value = _property(call, subject, call.get("property"))
        result = truth(apply(call.session, "-" + operator, value, call.get("value")) if operator else value)
        return None if result is None else result != call.has("not")

    call.emit(
        call.session.map(call.session.affordable(call.inputs(), 20), lambda subject: kept(subject, holds(subject)))
    )


def _select(call: CmdletCall) -> None:
    values = call.inputs()
    counts = {name: integer(call.get(name)) for name in ("skip", "skiplast", "first", "last") if name in call.values}
    if "index" in call.values or (counts and (vague(values) or None in counts.values() or len(counts) > 2)):
        values = any_one(values) if 1 in (counts.get("first"), counts.get("last")) else list(map(maybe, values))
    elif counts:
        values = values[counts.get("skip") or 0 : len(values) - (counts.get("skiplast") or 0)]
        ends = values[: counts.get("first") or 0] + values[max(len(values) - (counts.get("last") or 0), 0) :]
        values = ends if counts.keys() & {"first", "last"} else values
    if call.has("unique") and not call.values.keys() & {"property", "expandproperty"}:
        values = _distinct(values)
    if "expandproperty" in call.values:
        values = call.session.map(values, lambda one: items(_property(call, one, call.get("expandproperty"))))
    elif "property" in call.values:
        values = call.session.map(values, lambda one: [_picked(call, one)])
    call.emit(_distinct(values) if call.has("unique") else values)


def _picked(call: CmdletCall, subject: Value) -> Value:
    picked = Table()
    for column in items(call.get("property")):
        name = source = column
        if isinstance(column, Table):
            name = next((value for key, value in column.entries.items() if key.startswith(("n", "l"))), UNKNOWN)
            source = next((value for key, value in column.entries.items() if key.startswith("e")), UNKNOWN)
        picked.put(UNKNOWN if "*" in text(name) else text(name), _property(call, subject, source))
    return picked


def _distinct(values: list[Value]) -> list[Value]:
    return list({text(value) if known(text(value)) else id(value): value for value in values}.values())


def _sort(call: CmdletCall) -> None:
    """Where the order cannot be told, any item may be at any place, so that none is taken to be the first."""
    values, names = call.inputs(), items(call.get("property"))
    keys = [_key(_property(call, value, names[0]) if names else value) for value in values]
    if len(names) > 1 or None in keys or len(set(keys)) < len(keys) or call.values.keys() & {"top", "bottom"}:
        call.emit(values if len(values) < 2 else [*map(maybe, values[:1]), *values[1:]])
    else:
        order = sorted(range(len(values)), key=lambda at: keys[at] or (0, ""), reverse=call.has("descending"))
        call.emit([values[at] for at in order])


def _key(value: Value) -> tuple[float, str] | None:
    if isinstance(value, int | float | datetime):
        return ((value - datetime.min).total_seconds() if isinstance(value, datetime) else value, "")
    return (0, text(value).lower()) if isinstance(value, str | FileItem) and known(text(value)) else None


def _measure(call: CmdletCall) -> None:
    call.emit(Table({"count": UNKNOWN if vague(call.inputs()) else len(call.inputs())}, whole=False))


def _group(call: CmdletCall) -> None:
    """Which items fall together is not worked out: there may be a group with any of them."""
    unknown(CmdletCall(call.session, call.name, call.values, call.rest, call.piped, None))
    group: list[Value] = list(map(maybe, possible(call.inputs())))
    call.emit(UNKNOWN if call.has("ashashtable") else maybe(Table({"group": group}, whole=False)))


def _echo(call: CmdletCall) -> None:
    call.emit([one for value in (call.inputs(), *call.rest) for one in items(value)])


def _as_text(call: CmdletCall) -> None:
    call.emit(written(call.inputs()))


CMDLETS = {
    "ForEach-Object % foreach": Cmdlet(
        _for_each,
        "Process|MemberName=0 Begin= End= InputObject= ArgumentList|Args= Parallel= ThrottleLimit= ...",
        Impact.OUTPUT,
    ),
    "Where-Object ? where": Cmdlet(
        _where, "Property|FilterScript=0 Value=1 InputObject= Not " + " ".join(_OPERATORS), Impact.OUTPUT
    ),
    "Select-Object select": Cmdlet(
        _select,
        "Property=0 InputObject= ExcludeProperty= ExpandProperty= Unique Last= First= Skip= SkipLast= Wait Index=",
        Impact.OUTPUT,
    ),
    "Sort-Object sort": Cmdlet(
        _sort, "Property=0 InputObject= Stable Descending Unique Top= Bottom= Culture= CaseSensitive", Impact.OUTPUT
    ),
    "Measure-Object measure": Cmdlet(_measure, impact=Impact.OUTPUT),
    "Group-Object group": Cmdlet(_group, "Property=0 InputObject= NoElement AsHashTable AsString", Impact.OUTPUT),
    "Write-Output echo write": Cmdlet(_echo, "InputObject=0 NoEnumerate ...", Impact.OUTPUT),
    "Out-String": Cmdlet(_as_text, "InputObject= Width=", Impact.OUTPUT),
}
