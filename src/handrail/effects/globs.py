"""Listing the names on the foreseen disk that match a wildcard pattern."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from handrail.effects.disk import Node, NodeKind, SimulatedDisk
from handrail.errors import LimitError

MAX_MATCHES = 20_000
_Match = TypeVar("_Match")
_WILD = re.compile(r"[*?[]")


@dataclass(frozen=True, slots=True)
class AnyDepth:
    """The component `**`."""

    hidden: bool


Component = str | Callable[[str], bool] | AnyDepth


def glob(disk: SimulatedDisk, cwd: str, pattern: str, *, hidden: bool = False, recursive: bool = False) -> list[str]:
    """Return the matches, spelt as the pattern spells them. `glob.escape` makes text literal.

    With `hidden` a wildcard matches a leading dot, and with `recursive` a `**` matches any depth.
    """

    def component(part: str) -> Component:
        if recursive and part == "**":
            return AnyDepth(hidden)
        if not _WILD.search(part):
            return part
        return lambda name: (hidden or part[0] == "." or name[0] != ".") and fnmatch.fnmatch(name, part)

    drive, rest = os.path.splitdrive(pattern)
    first, *others = map(component, rest.replace(os.sep, "/").split("/"))
    return expand(disk, cwd, [drive + first if isinstance(first, str) else first, *others])


def expand(disk: SimulatedDisk, cwd: str, components: Sequence[Component]) -> list[str]:
    """Return the paths whose components are, or fit, those given."""
    *folders, last = components
    found = [""]
    for component in folders:
        below = (match for base in found for match in _step(disk, cwd, base, component, folders=True))
        found = _capped(match if match.endswith("/") or (component and not match) else match + "/" for match in below)
        if isinstance(component, AnyDepth) and component is components[0] and components[1]:
            # As in bash, a `**` at the very start leads through no link.
            found = [base for base in found if disk.kind(cwd, base[:-1], follow=False) is not NodeKind.LINK]
    matches = _capped(match for base in found for match in _step(disk, cwd, base, last, folders=False))
    return matches if callable(last) else [match for match in matches if _exists(disk, cwd, match)]


def walk(folder: Node, prefix: str = "", *, hidden: bool = True) -> Iterator[tuple[str, Node]]:
    """Yield the name, after `prefix`, and the node of all that is under a folder. Links are not followed."""
    pending = [(prefix + node.name, node) for node in reversed(folder.entries())]
    while pending:
        name, node = pending.pop()
        if hidden or not node.name.startswith("."):
            yield name, node
            pending += [(f"{name}/{below.name}", below) for below in reversed(node.entries())]


def _step(disk: SimulatedDisk, cwd: str, base: str, component: Component, *, folders: bool) -> Iterator[str]:
    """With `folders`, more components follow, so files are of no use."""
    if isinstance(component, str):
        yield base + component
    elif (folder := disk.find(cwd, base or ".")) and folder.is_folder:
        if isinstance(component, AnyDepth):
            yield base
            found = _capped(walk(folder, base, hidden=component.hidden))
        else:
            found = [(base + node.name, node) for node in folder.entries() if component(node.name)]
        yield from (name for name, node in found if not folders or not node.is_file)


def _exists(disk: SimulatedDisk, cwd: str, match: str) -> bool:
    kind = disk.kind(cwd, match, follow=False)
    return kind is NodeKind.FOLDER if match.endswith("/") else kind is not None


def _capped(matches: Iterator[_Match]) -> list[_Match]:
    found = list(islice(matches, MAX_MATCHES + 1))
    if len(found) > MAX_MATCHES:
        raise LimitError(f"a wildcard matches more than {MAX_MATCHES} names")
    return found
