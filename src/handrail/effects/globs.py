"""Listing the names on the foreseen disk that match a wildcard pattern."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterator

from handrail.effects.disk import Disk, Kind, Node
from handrail.errors import LimitError

MAX_MATCHES = 50_000
_WILD = re.compile(r"[*?[]")


def glob(disk: Disk, cwd: str, pattern: str, *, hidden: bool = False, recursive: bool = False) -> list[str]:
    """Return the matches, spelt as the pattern spells them. `glob.escape` makes text literal.

    With `hidden` a wildcard matches a leading dot, and with `recursive` a `**` matches any depth.
    """
    drive, rest = os.path.splitdrive(pattern)
    *folders, last = rest.replace(os.sep, "/").split("/")
    found = [drive]
    for part in folders:
        below = (match for base in found for match in _step(disk, cwd, base, part, hidden, recursive))
        found = _capped(match if match.endswith("/") or (part and not match) else match + "/" for match in below)
    matches = (match for base in found for match in _step(disk, cwd, base, last, hidden, recursive))
    return _capped(match for match in matches if _exists(disk, cwd, match))


def walk(folder: Node, prefix: str = "", *, hidden: bool = True) -> Iterator[tuple[str, Node]]:
    """Yield the name, after `prefix`, and the node of all that is under a folder. Links are not followed."""
    pending = [(prefix + node.name, node) for node in reversed(folder.entries())]
    while pending:
        name, node = pending.pop()
        if hidden or not node.name.startswith("."):
            yield name, node
            pending += [(f"{name}/{below.name}", below) for below in reversed(node.entries())]


def _step(disk: Disk, cwd: str, base: str, part: str, hidden: bool, recursive: bool) -> Iterator[str]:
    if not _WILD.search(part):
        yield base + part
    elif folder := disk.find(cwd, base or "."):
        if recursive and part == "**":
            yield base
            yield from (name for name, _ in walk(folder, base, hidden=hidden))
            return
        dots = hidden or part.startswith(".")
        names = (node.name for node in folder.entries() if dots or not node.name.startswith("."))
        yield from (base + name for name in fnmatch.filter(names, part))


def _exists(disk: Disk, cwd: str, match: str) -> bool:
    kind = disk.kind(cwd, match, follow=False)
    return kind is Kind.FOLDER if match.endswith("/") else kind is not None


def _capped(matches: Iterator[str]) -> list[str]:
    found: list[str] = []
    for match in matches:
        if len(found) == MAX_MATCHES:
            raise LimitError(f"a wildcard matches more than {MAX_MATCHES} names")
        found.append(match)
    return found
