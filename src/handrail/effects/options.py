"""Splitting a program's arguments into options and operands, as GNU `getopt_long` does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Options:
    flags: tuple[tuple[str, str], ...]  # in order: the name with its dashes, and its value or ""
    operands: tuple[str, ...]
    dashes: int | None = None  # how many operands stood before a `--`

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))

    def value(self, *names: str) -> str | None:
        """Return the last value given under any of the names."""
        return next(reversed(self.values(*names)), None)

    def values(self, *names: str) -> list[str]:
        return [value for flag, value in self.flags if any(_spells(flag, name) for name in names)]


def parse(args: Sequence[str], valued: str = "", *, attached: str = "", stop_at_operand: bool = False) -> Options:
    """`valued` lists the options that take a value, such as "-t --target-directory".

    `attached` lists the short ones whose value is optional and joined on, like `sed -i.bak`.
    A wrapper sets `stop_at_operand`, because what follows belongs to the program that it starts.
    """
    flags: list[tuple[str, str]] = []
    operands: list[str] = []
    takes_value = valued.split()
    rest = iter(args)
    for arg in rest:
        if arg == "--":
            return Options(tuple(flags), (*operands, *rest), len(operands))
        if arg.startswith("--"):
            name, equals, value = arg.partition("=")
            flags.append((name, next(rest, "") if not equals and name in takes_value else value))
        elif arg.startswith("-") and arg != "-":
            flags += _cluster(arg, rest, takes_value, attached.split())
        else:
            operands += [arg, *rest] if stop_at_operand else [arg]
    return Options(tuple(flags), tuple(operands))


def _cluster(arg: str, rest: Iterator[str], valued: list[str], attached: list[str]) -> Iterator[tuple[str, str]]:
    for end, letter in enumerate(arg[1:], 2):
        name = "-" + letter
        if name in valued or name in attached:
            yield name, arg[end:] or (next(rest, "") if name in valued else "")
            return
        yield name, ""


def _spells(flag: str, name: str) -> bool:
    """A long option may be shortened, as `--recur`; one that stops at a hyphen is another option's full name."""
    return flag == name or (len(flag) > 3 and name.startswith(flag) and name[len(flag)] != "-")
