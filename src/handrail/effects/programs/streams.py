"""What programs read and print, and how they end."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from handrail.effects.command import NOTHING, UNKNOWN, UNKNOWN_STREAM, Command, Outcome, Stream
from handrail.effects.logic import all_of
from handrail.effects.simulation import Simulation

MAX_OUTPUT = 8 * 1024 * 1024
SUCCEEDED, FAILED = Outcome(True, NOTHING), Outcome(False, NOTHING)


class Subset(str):
    """Output made of these lines or of only some of them, in any order."""

    __slots__ = ()


def lazy(compute: Stream) -> Stream:
    """Work output out once. While that goes on it is empty, like the file in `grep -r x . > found`."""
    result: list[str] = []

    def read() -> str:
        if not result:
            result.append("")
            result[0] = compute()
        return result[0]

    return read


def quiet(results: Iterable[bool | None]) -> Outcome:
    """Return the outcome of a program that prints nothing, and fails if any of its steps does."""
    return Outcome(all_of(results), NOTHING)


def lines(text: str, end: str = "\n") -> list[str]:
    return text.removesuffix(end).split(end) if text else []


def joined(items: Iterable[str], end: str = "\n") -> str:
    return "".join(item + end for item in items)


def content(sim: Simulation, command: Command, name: str) -> Stream:
    """Return what reading one operand gives at this point of the call."""
    if name in ("-", "/dev/stdin"):
        return command.stdin or NOTHING
    if name == "/dev/null":
        return NOTHING
    node = sim.disk.find(command.cwd, name)
    if node is None:
        return NOTHING if sim.exact and sim.disk.is_known(command.cwd, name) else UNKNOWN_STREAM
    return NOTHING if node.is_folder else node.reader()


def contents(sim: Simulation, command: Command, names: Sequence[str]) -> Stream:
    """Return the named files one after another, or the standard input if none is named."""
    parts = [content(sim, command, name) for name in names or ["-"]]
    return concatenated(parts)


def concatenated(parts: Sequence[Stream]) -> Stream:
    def read() -> str:
        texts = [part() for part in parts]
        if sum(map(len, texts)) > MAX_OUTPUT:
            return UNKNOWN
        return Subset("".join(texts)) if any(isinstance(text, Subset) for text in texts) else "".join(texts)

    return parts[0] if len(parts) == 1 else lazy(read)


def selected(sim: Simulation, answers: Iterable[tuple[str, bool | None]], end: str = "\n") -> str:
    """Print the lines that are or may be selected."""
    kept = [(line, answer) for line, answer in answers if answer is not False]
    text = joined((line for line, _ in kept), end)
    return text if all(answer for _, answer in kept) else subset_of(sim, text)


def subset_of(sim: Simulation, text: str) -> str:
    """Pass on all of a text, of which the program would print only some lines."""
    sim.gap("which lines a program selects is not known")
    return Subset(text)


def derived_from(original: str, text: str) -> str:
    """Return text made line by line from `original`, and so no surer than it."""
    return Subset(text) if isinstance(original, Subset) else text


def collated(command: Command, items: Iterable[str], end: str = "\n", *, reverse: bool = False) -> str:
    """Print items in alphabetical order, which outside the C locale may not be that of their characters."""
    ordered = sorted(items, reverse=reverse)
    locale = next(filter(None, map(command.env.get, ("LC_ALL", "LC_COLLATE", "LANG"))), "C")
    if locale.partition(".")[0] in ("C", "POSIX"):
        return joined(ordered, end)
    by_letters = sorted(ordered, key=lambda item: "".join(filter(str.isalnum, item)).lower(), reverse=reverse)
    return joined(ordered, end) if by_letters == ordered else Subset(joined(by_letters, end))


def number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"[-+]?[0-9]{1,18}", text) else None


def under(folder: str) -> str:
    """Return a name that stands for anything under a folder."""
    return UNKNOWN if folder.startswith(UNKNOWN) else f"{folder.rstrip('/')}/{UNKNOWN}"
