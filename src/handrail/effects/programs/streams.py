"""What programs read and print, and how they end."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from handrail.effects.command import UNKNOWN, UNKNOWN_STREAM, Command, Outcome, Stream, known, stream
from handrail.effects.disk import Kind
from handrail.effects.scene import Scene

NOTHING = stream("")
FAILED = Outcome(False, NOTHING)


class Some(str):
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
    return Outcome(all_ok(results), NOTHING)


def all_ok(results: Iterable[bool | None]) -> bool | None:
    seen = set(results)
    return False if False in seen else None if None in seen else True


def lines(text: str, end: str = "\n") -> list[str]:
    return text.removesuffix(end).split(end) if text else []


def joined(items: Iterable[str], end: str = "\n") -> str:
    return "".join(item + end for item in items)


def content(scene: Scene, command: Command, name: str) -> Stream:
    """Return what reading one operand gives at this point of the call."""
    if name in ("-", "/dev/stdin"):
        return command.stdin or NOTHING
    if name == "/dev/null":
        return NOTHING
    node = scene.disk.find(command.cwd, name)
    if node is None:
        return NOTHING if scene.exact and known(scene.disk.absolute(command.cwd, name)) else UNKNOWN_STREAM
    return NOTHING if node.kind is Kind.FOLDER else node.reader()


def contents(scene: Scene, command: Command, names: Sequence[str]) -> Stream:
    """Return the named files one after another, or the standard input if none is named."""
    parts = [content(scene, command, name) for name in names or ["-"]]
    return parts[0] if len(parts) == 1 else lambda: "".join(part() for part in parts)


def under(folder: str) -> str:
    """Return a name that stands for anything under a folder."""
    return f"{folder.rstrip('/')}/{UNKNOWN}"
