"""Splitting a program's arguments into options and operands, as GNU `getopt_long` does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache

ANY = "*"  # in place of a list of flags: no option changes what the program does to files


@dataclass(frozen=True, slots=True)
class Options:
    flags: tuple[tuple[str, str], ...]  # in order: the name with its dashes, and its value or ""
    operands: tuple[str, ...]
    dashes: int | None = None  # how many operands stood before a `--`
    valued: frozenset[str] = frozenset()
    unknown: tuple[str, ...] = ()  # the options that were not listed, as they were spelt
    in_full: bool = False  # shortened names have been written out

    def has(self, *names: str) -> bool:
        return bool(self.flags and self.values(*names))

    def first(self, default: str = "") -> str:
        """Return the first operand."""
        return self.operands[0] if self.operands else default

    def value(self, *names: str) -> str | None:
        """Return the last value given under any of the names."""
        return next(reversed(self.values(*names)), None)

    def values(self, *names: str) -> list[str]:
        return [value for flag, value in self.flags if flag in names or self._shortens(flag, names)]

    def _shortens(self, flag: str, names: tuple[str, ...]) -> bool:
        """A long option may be shortened, as `--recur`; one that stops at a hyphen is another option's full name."""
        if self.in_full or len(flag) <= 3 or flag in self.valued:
            return False
        return any(name.startswith(flag) and name[len(flag)] != "-" for name in names)


def parse(
    args: Sequence[str], valued: str = "", *, flags: str = ANY, attached: str = "", stop_at_operand: bool = False
) -> Options:
    """`valued` lists the options that take a value, such as "-t --target-directory".

    `flags` lists those that take none, such as "-fv --force". Given that, any other option is `unknown`, and one that
    is the start of a single listed name is read as that name.
    `attached` lists the short ones whose value is optional and joined on, like `sed -i.bak`.
    A wrapper sets `stop_at_operand`, because what follows belongs to the program that it starts.
    """
    found: list[tuple[str, str]] = []
    operands: list[str] = []
    unknown: list[str] = []
    takes_value, dashes = _names(valued), None
    listed = None if flags == ANY else _listed(flags, f"{valued} {attached}")
    rest = iter(args)
    for arg in rest:
        if arg == "--":
            dashes = len(operands)
            operands += rest
        elif arg.startswith("--"):
            name, equals, value = arg.partition("=")
            if listed and name not in listed:
                unknown.append(name)
                longer = [option for option in listed if option.startswith(name)]
                name = longer[0] if len(longer) == 1 else name
            found.append((name, next(rest, "") if not equals and name in takes_value else value))
        elif arg.startswith("-") and arg != "-":
            cluster = list(_cluster(arg, rest, takes_value, _names(attached)))
            unknown += [name for name, _ in cluster if listed and name not in listed]
            found += cluster
        else:
            operands += [arg, *rest] if stop_at_operand else [arg]
    return Options(tuple(found), tuple(operands), dashes, takes_value, tuple(unknown), in_full=bool(listed))


@cache
def _listed(flags: str, others: str) -> frozenset[str]:
    long = [word for word in flags.split() if word.startswith("--")]
    short = ["-" + letter for word in flags.split() if word not in long for letter in word[1:]]
    return frozenset((*long, *short, *others.split(), "--help", "--version"))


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
