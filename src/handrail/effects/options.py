"""Splitting a program's arguments into options and operands, as GNU `getopt_long` does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True, slots=True)
class Options:
    flags: tuple[tuple[str, str], ...]  # in order: the name with its dashes, and its value or ""
    operands: tuple[str, ...]
    dashes: int | None = None  # how many operands stood before a `--`
    valued: frozenset[str] = frozenset()

    def has(self, *names: str) -> bool:
        return bool(self.flags and self.values(*names))

    def value(self, *names: str) -> str | None:
        """Return the last value given under any of the names."""
        return next(reversed(self.values(*names)), None)

    def values(self, *names: str) -> list[str]:
        return [value for flag, value in self.flags if flag in names or self._shortens(flag, names)]

    def _shortens(self, flag: str, names: tuple[str, ...]) -> bool:
        """A long option may be shortened, as `--recur`; one that stops at a hyphen is another option's full name."""
        if len(flag) <= 3 or flag in self.valued:
            return False
        return any(name.startswith(flag) and name[len(flag)] != "-" for name in names)


def parse(args: Sequence[str], valued: str = "", *, attached: str = "", stop_at_operand: bool = False) -> Options:
    """`valued` lists the options that take a value, such as "-t --target-directory".

    `attached` lists the short ones whose value is optional and joined on, like `sed -i.bak`.
    A wrapper sets `stop_at_operand`, because what follows belongs to the program that it starts.
    """
    flags: list[tuple[str, str]] = []
    operands: list[str] = []
    takes_value = _names(valued)
    rest = iter(args)
    for arg in rest:
        if arg == "--":
            return Options(tuple(flags), (*operands, *rest), len(operands), takes_value)
        if arg.startswith("--"):
            name, equals, value = arg.partition("=")
            flags.append((name, next(rest, "") if not equals and name in takes_value else value))
        elif arg.startswith("-") and arg != "-":
            flags += _cluster(arg, rest, takes_value, _names(attached))
        else:
            operands += [arg, *rest] if stop_at_operand else [arg]
    return Options(tuple(flags), tuple(operands), None, takes_value)


@cache
def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _cluster(arg: str, rest: Iterator[str], valued: Set[str], attached: Set[str]) -> Iterator[tuple[str, str]]:
    for end, letter in enumerate(arg[1:], 2):
        name = "-" + letter
        if name in valued or name in attached:
            yield name, arg[end:] or (next(rest, "") if name in valued else "")
            return
        yield name, ""
