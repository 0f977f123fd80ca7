"""A command's arguments, and how they are bound to its parameters."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from handrail.effects.command import UNKNOWN
from handrail.effects.powershell.expressions import evaluate
from handrail.effects.powershell.session import Runspace
from handrail.effects.powershell.values import Table, Value, items
from handrail.syntax.powershell import tree

COMMON = """
    Verbose|vb Debug|db ErrorAction|ea= WarningAction|wa= InformationAction|infa= ProgressAction|proga=
    ErrorVariable|ev= WarningVariable|wv= InformationVariable|iv= OutVariable|ov= OutBuffer|ob= PipelineVariable|pv=
    WhatIf|wi Confirm|cf
"""


@dataclass(frozen=True, slots=True)
class Argument:
    value: Value = None
    name: str = ""  # of `-Name` or `-Name:value`
    alone: bool = False  # a name with no value joined on
    bare: bool = False  # a word without quotes
    tight: bool = False  # a list written `a,b`
    verbatim: bool = False  # what follows `--%`


@dataclass(frozen=True, slots=True)
class CmdletParameter:
    names: tuple[str, ...]  # in lower case, its own first
    valued: bool
    position: int | None = None


@dataclass(frozen=True, slots=True)
class Bound:
    values: dict[str, Value]
    rest: list[Value]  # what no parameter took
    has_unknown_name: bool  # a name fitted no parameter, or several


def gather(session: Runspace, nodes: Sequence[tree.Argument]) -> list[Argument]:
    found: list[Argument] = []
    for node in nodes:
        match node:
            case tree.CommandParameter(name=name, value=value):
                found.append(Argument(evaluate(session, value) if value else None, name, alone=not value))
            case tree.Splat():
                found += _splatted(evaluate(session, node.variable))
            case tree.Verbatim():
                found.append(Argument(node.text, verbatim=True))
            case tree.Array():
                found.append(Argument(evaluate(session, node), tight=node.tight))
            case _:
                bare = isinstance(node, tree.LiteralValue | tree.ExpandableString) and node.bare
                found.append(Argument(evaluate(session, node), bare=bare))
    return found


def _splatted(value: Value) -> list[Argument]:
    if isinstance(value, Table) and value.whole:
        return [Argument(entry, value.spellings.get(name, name)) for name, entry in value.entries.items()]
    return from_words(items(value)) if isinstance(value, list) else [Argument(UNKNOWN)]


def from_words(words: Sequence[Value]) -> list[Argument]:
    """Read arguments that come as plain words, as those of `pwsh -File` do."""
    found: list[Argument] = []
    for word in words:
        if isinstance(word, str) and (switch := re.fullmatch(r"-([^\W\d]\w*)(?::(.*))?", word)):
            value = {"$true": True, "$false": False}.get((switch[2] or "").lower(), switch[2])
            found.append(Argument(value, switch[1], alone=switch[2] is None))
        else:
            found.append(Argument(word))
    return found


@cache
def signature(spec: str) -> tuple[CmdletParameter, ...]:
    """Read "Path|PSPath=0 Filter= Force": aliases after `|`, `=` if it takes a value, and then its position."""
    parts = (word.lower().partition("=") for word in spec.split())
    return tuple(
        CmdletParameter(tuple(names.split("|")), bool(sign), int(at) if at else None) for names, sign, at in parts
    )


def bind(parameters: Sequence[CmdletParameter], arguments: Sequence[Argument], *, common: bool = True) -> Bound:
    values: dict[str, Value] = {}
    loose: list[Value] = []
    has_unknown_name = False
    pending = list(reversed(arguments))
    while pending:
        argument = pending.pop()
        if not argument.name:
            if not (argument.bare and argument.value == "--"):
                loose.append(argument.value)
        elif parameter := _named(parameters, argument.name) or (common and _named(signature(COMMON), argument.name)):
            follows = argument.alone and parameter.valued and pending and not pending[-1].name
            values[parameter.names[0]] = pending.pop().value if follows else argument.alone or argument.value
        else:
            has_unknown_name = True
            loose += ["-" + argument.name] if argument.alone else ["-" + argument.name + ":", argument.value]
    taken = values.keys() | ({"path", "filepath"} if "literalpath" in values else set())
    free = sorted((one.position, one.names[0]) for one in parameters if one.position is not None)
    names = [name for _, name in free if name not in taken]
    return Bound(values | dict(zip(names, loose, strict=False)), loose[len(names) :], has_unknown_name)


def _named(parameters: Sequence[CmdletParameter], spelt: str) -> CmdletParameter | None:
    """A name may be cut short, so long as only one parameter starts that way."""
    spelt = spelt.lower()
    fitting = [one for one in parameters if spelt in one.names]
    fitting = fitting or [one for one in parameters if any(name.startswith(spelt) for name in one.names)]
    return fitting[0] if len(fitting) == 1 else None
