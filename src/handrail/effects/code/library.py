"""A language as the machine sees it: tables of functions and properties, and what each is given."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from handrail.effects.code.values import (
    UNSET,
    Closure,
    Items,
    Lazy,
    LexicalScope,
    Library,
    Object,
    OneOf,
    Output,
    PathText,
    Value,
    either,
    is_plain,
    is_unknown,
    items,
    text,
    truth,
)
from handrail.effects.command import UNKNOWN
from handrail.effects.simulation import Simulation
from handrail.syntax.code.tree import Node

if TYPE_CHECKING:
    from handrail.effects.code.machine import Machine

_RUN_OF_UNKNOWNS = re.compile(rf"{UNKNOWN}(?:[\\/]?{UNKNOWN})+")


class ChangesFilesError(Exception):
    """Skimming has met a change, so the code must be followed closely."""


@dataclass(eq=False, slots=True)
class LibraryCall:
    """One call of a library function. A method's object is its first argument."""

    machine: Machine
    name: str
    arguments: Sequence[Value]
    keywords: Mapping[str, Value]

    @property
    def cwd(self) -> str:
        return self.machine.cwd

    @property
    def sim(self) -> Simulation:
        """The simulation, for making a change on it."""
        if self.machine.skimming:
            raise ChangesFilesError
        return self.machine.sim

    def get(self, position: int, *names: str, default: Value = None) -> Value:
        if position < len(self.arguments):
            return self.arguments[position]
        return next((self.keywords[name] for name in names if name in self.keywords), default)

    def text(self, position: int, *names: str, default: str = "") -> str:
        value = self.get(position, *names)
        return default if value is None else _RUN_OF_UNKNOWNS.sub(UNKNOWN, text(value))

    def option(self, name: str, default: Value = None) -> Value:
        """Return a keyword argument, or a field of an options object."""
        tables = [self.keywords, *(one.fields for one in self.arguments if _is_object(one))]
        return next((table[name] for table in tables if name in table), default)

    def allows(self, name: str) -> bool:
        """Tell whether an option may be on."""
        return truth(self.option(name)) is not False

    def about(self, *arguments: Value) -> LibraryCall:
        return replace(self, arguments=arguments)


Function = Callable[[LibraryCall], Value]
Table = dict[str, Function]


@dataclass(frozen=True, slots=True)
class CodeDialect:
    """A method is listed as `<kind>.<name>`, where the kind `?` is any object. `#call` takes the unlisted calls."""

    parse: Callable[[str], Node]
    library: Table
    properties: Table
    canonical: Callable[[str], str]  # gives the listed name for another spelling of it


def each(prefix: str, names: str, function: Function) -> Table:
    return {prefix + name: function for name in names.split()}


def first(request: LibraryCall) -> Value:
    return request.get(0, default=UNKNOWN)


def nothing_known(_: LibraryCall) -> Value:
    return UNKNOWN


def named(machine: Machine, name: str) -> Value:
    """Return what a name from outside the code stands for."""
    name = machine.dialect.canonical(name)
    if read := machine.dialect.properties.get(name):
        return read(LibraryCall(machine, name, (), {}))
    return Library(name)


def member(machine: Machine, owner: Value, key: Value, *, is_item: bool = False) -> Value:
    if isinstance(owner, OneOf):
        return either([member(machine, one, key, is_item=is_item) for one in owner.choices])
    if isinstance(key, OneOf):
        return either([member(machine, owner, one, is_item=is_item) for one in key.choices])
    if owner is None:
        return None
    if isinstance(owner, Output) and f"Output.{key}" not in machine.dialect.library:
        return owner.read() if key == "stdout" else member(machine, owner.read(), key, is_item=is_item)
    if is_item or not isinstance(key, str) or not is_plain(key):
        return _item(machine, owner, key)
    if isinstance(owner, Library) and not owner.bound and owner.name.count(".") < 5:
        name, library = machine.dialect.canonical(f"{owner.name}.{key}"), machine.dialect.library
        if name in library or f"?.{key}" not in library:
            return named(machine, name)
    if isinstance(owner, Object) and owner.kind != "dict" and key in owner.fields:
        return _bound(machine, owner, owner.fields[key])
    for name in (f"{_kind(owner)}.{key}", f"?.{key}"):
        if read := machine.dialect.properties.get(name):
            return read(LibraryCall(machine, name, (owner,), {}))
        if name in machine.dialect.library:
            return Library(name, (owner,))
    if isinstance(owner, Items):  # the method may change it
        return Library("#disturb", (owner,))
    return _item(machine, owner, key) if _is_object(owner) else UNKNOWN


def _item(machine: Machine, owner: Value, key: Value) -> Value:
    if isinstance(owner, Object) and "#items" not in owner.fields:
        if not is_plain(key):
            machine.spend(len(owner.fields))
            return either(owner.fields.values()) if owner.sure or UNKNOWN in owner.fields else UNKNOWN
        return owner.fields.get(key, None if owner.sure else owner.fields.get(UNKNOWN, UNSET))
    if isinstance(owner, str) and is_plain(owner) and type(key) is int:
        return owner[key:][:1]
    listed = items(owner)
    if listed.sure and type(key) is int:
        return listed.values[key] if -len(listed.values) <= key < len(listed.values) else None
    machine.spend(len(listed.values))
    return either(listed.values)


def _bound(machine: Machine, owner: Object, value: Value) -> Value:
    if not isinstance(value, Closure) or not value.function.receiver or owner.kind == "module":
        return value
    method = replace(value, scope=LexicalScope({value.function.receiver: owner}, value.scope))
    return machine.call(method) if value.function.kind == "property" else method


def _kind(value: Value) -> str:
    if is_unknown(value):
        return "?"
    kinds = {PathText: "Path", str: "str", Items: "list", Lazy: "list", Output: "Output"}
    return value.kind if isinstance(value, Object) else kinds.get(type(value), "?")


def _is_object(value: Value) -> bool:
    return isinstance(value, Object) and value.kind == "object"
