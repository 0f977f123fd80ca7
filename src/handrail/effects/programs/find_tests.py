"""The tests of find's expression language. Each answers True, False, or None where it cannot tell."""

from __future__ import annotations

import math
import re
import stat
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial

from handrail.effects.command import known
from handrail.effects.disk import NodeKind
from handrail.effects.programs.patterns import Dialect, regex, wildcard
from handrail.effects.programs.streams import number
from handrail.effects.programs.walking import WalkedPath, modified, status
from handrail.effects.simulation import Simulation

Test = Callable[[WalkedPath], bool | None]

TYPE_LETTERS = {NodeKind.FILE: "f", NodeKind.FOLDER: "d", NodeKind.LINK: "l"}
_UNITS = {"c": 1, "w": 2, "b": 512, "": 512, "k": 1024, "M": 1024**2, "G": 1024**3}
_NOT_EVALUATED = re.compile(
    r"-(user|group|uid|gid|inum|links|fstype|context|used|[acB]newer|newer[aBcm][aBcmt]|B(min|time)|flags|samefile)"
)
_NOT_EVALUATED_ALONE = ("-readable", "-writable", "-executable", "-nouser", "-nogroup")


def make_test(sim: Simulation, cwd: str, word: str, take: Callable[[], str], dialect: Dialect | None) -> Test | None:
    """Return the test that a word names, taking its argument if it has one; None if it names none."""
    if word in _WITH_ARGUMENT:
        return partial(_WITH_ARGUMENT[word], take())
    if word in ("-regex", "-iregex"):
        pattern = take()
        if dialect is None:  # Emacs style: like the basic one, but for these two
            pattern = re.sub(r"(?<!\\)[+?]", lambda found: "\\" + found[0], pattern)
        compiled = regex(pattern, dialect or "basic", ignore_case=word == "-iregex", around="^{}$")
        return lambda entry: compiled.search(entry.name) if compiled else None
    if word in ("-newer", "-newermm", "-newermt"):
        moment = _date(take()) if word == "-newermt" else modified(sim.disk.find(cwd, take()))
        return lambda entry: None if moment is None or (own := modified(entry.node)) is None else own > moment
    if word == "-xtype":
        kinds = take()
        return lambda entry: _type(kinds, WalkedPath(entry.name, sim.disk.find(cwd, entry.name) or entry.node))
    if _NOT_EVALUATED.fullmatch(word):
        take()
        return lambda _: None
    return (lambda _: None) if word in _NOT_EVALUATED_ALONE else _ALONE.get(word)


def _type(kinds: str, entry: WalkedPath) -> bool | None:
    if not entry.node or not known(kinds):
        return None
    if entry.node.kind is NodeKind.SPECIAL:
        return None if set(kinds) & set("bcps") else False
    return TYPE_LETTERS[entry.node.kind] in kinds


def is_empty(entry: WalkedPath) -> bool | None:
    if not entry.node:
        return None
    if entry.node.is_file:
        return None if (size := _bytes(entry)) is None else size == 0
    return entry.is_folder and not entry.node.entries()


def _bytes(entry: WalkedPath) -> int | None:
    if info := status(entry.node):
        return info.st_size
    text = entry.node.reader()() if entry.node else None
    return len(text.encode(errors="replace")) if text is not None and known(text) else None


def _size(wanted: str, entry: WalkedPath) -> bool | None:
    amount = wanted.rstrip("".join(_UNITS))
    unit, size = _UNITS.get(wanted[len(amount) :]), _bytes(entry)
    return None if unit is None or size is None else _compare(amount, math.ceil(size / unit))


def _age(field: str, seconds: int, wanted: str, entry: WalkedPath) -> bool | None:
    info = status(entry.node)
    moment = getattr(info, field) if info else modified(entry.node)
    if moment is None:
        return None
    age = max(0.0, time.time() - moment) / seconds
    if seconds > 60:  # days are rounded down
        return _compare(wanted, math.floor(age))
    return _compare(wanted, age if wanted.startswith(("+", "-")) else math.ceil(age))


def _compare(wanted: str, actual: float) -> bool | None:
    if (limit := number(wanted)) is None:
        return None
    if wanted[0] == "+":
        return actual > limit
    return actual < -limit if wanted[0] == "-" else actual == limit


def _permissions(wanted: str, entry: WalkedPath) -> bool | None:
    found, info = re.fullmatch(r"([-/]?)([0-7]{1,4})", wanted), status(entry.node)
    if not found or not info:
        return None
    bits, mode = int(found[2], 8), stat.S_IMODE(info.st_mode)
    return {"": mode == bits, "-": mode & bits == bits, "/": bool(mode & bits) or not bits}[found[1]]


def _link_name(pattern: str, entry: WalkedPath) -> bool | None:
    return (entry.node.is_link and wildcard(pattern, entry.node.target)) if entry.node else None


def _date(text: str) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


_WITH_ARGUMENT: dict[str, Callable[[str, WalkedPath], bool | None]] = {
    "-name": lambda pattern, entry: wildcard(pattern, entry.base),
    "-iname": lambda pattern, entry: wildcard(pattern, entry.base, ignore_case=True),
    **dict.fromkeys(("-path", "-wholename"), lambda pattern, entry: wildcard(pattern, entry.name)),
    **dict.fromkeys(("-ipath", "-iwholename"), lambda pattern, entry: wildcard(pattern, entry.name, ignore_case=True)),
    "-lname": _link_name,
    "-type": _type,
    "-size": _size,
    "-perm": _permissions,
    **{f"-{letter}time": partial(_age, f"st_{letter}time", 24 * 60 * 60) for letter in "acm"},
    **{f"-{letter}min": partial(_age, f"st_{letter}time", 60) for letter in "acm"},
}
_ALONE: dict[str, Test] = {"-empty": is_empty, "-true": lambda _: True, "-false": lambda _: False}
