"""Turning expanded text into arguments: splitting it into fields, and listing the names that match."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache

from handrail.effects import globs
from handrail.effects.bash.patterns import compiled, ends, escaped, is_wild, spelt
from handrail.effects.bash.shell import Failed, Shell
from handrail.effects.bash.text import certain
from handrail.effects.command import UNKNOWN
from handrail.errors import LimitError


class Mode(Enum):
    QUOTED = auto()
    BARE = auto()  # its wildcards count
    EXPANDED = auto()  # it is split, too
    BREAK = auto()  # between words, or the items of "$@"; its text joins them where no fields are made


Piece = tuple[str, Mode]
BREAK: Piece = (" ", Mode.BREAK)

_WILD = re.compile(r"[*?[(]")
# Whether other unknown text is empty makes no difference that the simulation does not allow for itself.
_MATTERS_IF_EMPTY = re.compile(
    rf"(?:^|[/=\0]){UNKNOWN}++(?:$|[/\0])|{UNKNOWN}[^\0{UNKNOWN}]*[*?[]|[*?[][^\0*?[]*{UNKNOWN}"
)


def joined(pieces: Iterable[Piece]) -> str:
    return "".join([text for text, _ in pieces])


def as_pattern(pieces: Iterable[Piece]) -> str:
    return "".join([escaped(text) if mode is Mode.QUOTED else text for text, mode in pieces])


def emptied(pieces: list[Piece]) -> list[Piece] | None:
    """Return the pieces as they are if all that is unknown is empty, or None if that makes no difference."""
    whole = "".join(["\0" if mode is Mode.BREAK else text for text, mode in pieces])
    if UNKNOWN not in whole or not _MATTERS_IF_EMPTY.search(whole):
        return None
    rest = ((text.replace(UNKNOWN, ""), mode) for text, mode in pieces)
    return [(text, mode) for text, mode in rest if text or mode is not Mode.BARE]


def unsplit(pieces: list[Piece]) -> list[Piece] | None:
    """Return the pieces as zsh takes them, which splits no variable, or None if that makes no difference."""
    whole = [(text, Mode.QUOTED if mode is Mode.EXPANDED and " " in text else mode) for text, mode in pieces]
    return None if whole == pieces else whole


def arguments(shell: Shell, pieces: list[Piece]) -> list[str]:
    found: list[str] = []
    for field in _fields(shell, pieces):
        if "noglob" not in shell.options and any(mode is not Mode.QUOTED and _WILD.search(t) for t, mode in field):
            found += _names(shell, field)
        else:
            found.append(joined(field))
    shell.sim.step(len(found))
    return found


def separators(shell: Shell) -> str:
    ifs = shell.get("IFS")
    if ifs is not None and not certain(ifs):
        shell.sim.gap("IFS is not known")
    return ifs if ifs is not None and certain(ifs) else " \t\n"


@lru_cache(maxsize=16)
def delimiter(ifs: str) -> re.Pattern[str]:
    """Match what ends a field. The group is set unless that is only white space."""
    white = "".join(char for char in ifs if char in " \t\n")
    other = re.escape("".join(char for char in ifs if char not in white))
    blank, mark = (f"[{chars}]" if chars else "(?!)" for chars in (white, other))
    return re.compile(f"(?:{blank})*+({mark})(?:{blank})*+|(?:{blank})++")


def _fields(shell: Shell, pieces: list[Piece]) -> Iterator[list[Piece]]:
    field: list[Piece] = []
    for text, mode in pieces:
        if mode is Mode.EXPANDED:
            *parts, last = delimiter(separators(shell)).split(text)
            shell.sim.step(len(parts) // 2)
            for part, mark in zip(parts[::2], parts[1::2], strict=True):
                if field or part or mark:
                    yield [*field, (part, mode)]
                field = []
            if last:
                field.append((last, mode))
        elif mode is not Mode.BREAK:
            field.append((text, mode))
        elif field:
            yield field
            field = []
    if field:
        yield field


def _names(shell: Shell, field: list[Piece]) -> list[str]:
    # A backslash that came from a variable is most likely a part of a Windows path.
    pattern = as_pattern((text if mode is Mode.QUOTED else text.replace("\\", "\\\\"), mode) for text, mode in field)
    sim, text, parts = shell.sim, joined(field), pattern.split("/")
    if not any(is_wild(compiled(part)) for part in parts):
        return [text]
    vague = "/".join(spelt(compiled(part)) for part in parts)
    vague = "./" + vague if certain(text[0]) and not certain(vague[0]) else vague  # a wildcard gives no absolute path
    if not certain(sim.disk.absolute(shell.cwd, text)):
        return [vague]
    if shell.variables.get("GLOBIGNORE"):
        sim.gap("GLOBIGNORE is not followed")
    try:
        names = globs.expand(sim.disk, shell.cwd, [_component(shell, part) for part in parts])
    except LimitError as error:
        sim.step(2 * globs.MAX_MATCHES)
        shell.process.unlisted[vague] = error
        return [vague]
    if names:
        return sorted(names)
    if "failglob" in shell.options:
        sim.gap(f"{text} matches nothing")
        raise Failed
    return [] if "nullglob" in shell.options else [text]


def _component(shell: Shell, part: str) -> globs.Component:
    hidden = "dotglob" in shell.options or "GLOBIGNORE" in shell.variables
    if part == "**" and "globstar" in shell.options:
        shell.sim.step(globs.MAX_MATCHES // 10)
        return globs.AnyDepth(hidden)
    if not is_wild(compiled(part)):
        return spelt(compiled(part))
    fold = str.lower if "nocaseglob" in shell.options else str
    pattern, dots = compiled(fold(part)), hidden or bool(re.match(r"\.|[?*+@]\((.*\|)?\.", part))

    def fits(name: str) -> bool:
        shell.sim.step()
        return (dots or name[0] != ".") and len(fold(name)) in ends(shell.sim, pattern, fold(name), (0,))

    return fits
