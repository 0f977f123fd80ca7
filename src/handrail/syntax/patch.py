"""The `apply_patch` format: which files a patch adds, updates, moves and deletes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from handrail.errors import ParseError

Change = Literal["add", "update", "delete"]

_BEGIN, _END, _END_OF_FILE, _MOVE = "*** Begin Patch", "*** End Patch", "*** End of File", "*** Move to:"
_HEADERS: dict[str, Change] = {"*** Add File:": "add", "*** Update File:": "update", "*** Delete File:": "delete"}
_HEREDOC = re.compile(r"(?:apply_?patch\s+)?<<-?\s*(['\"]?)(\w+)\1")


@dataclass(frozen=True, slots=True)
class FilePatch:
    change: Change
    path: str
    moved_to: str | None = None
    added: str = ""  # the lines that it adds, each with its newline


def parse(text: str) -> tuple[FilePatch, ...]:
    """Return a record for each file, in order."""
    sections: list[tuple[Change, str, list[str]]] = []
    for line in _body(text):
        # A context line may quote a header, but hosts differ on whether it then is one: it counts as one.
        if header := _header(line):
            sections.append((*header, []))
        elif sections:
            sections[-1][2].append(line)
        elif line.strip() and not line.startswith("*** Environment ID:"):
            raise ParseError(f"{line[:60]!r} is not a file header")
    return tuple(_file(*section) for section in sections)


def _body(text: str) -> list[str]:
    lines = [line.removesuffix("\r") for line in text.strip().split("\n")]
    if (wrapper := _HEREDOC.fullmatch(lines[0].strip())) and lines[-1].strip() == wrapper[2]:
        lines = "\n".join(lines[1:-1]).strip().split("\n")
    if lines[0].strip() != _BEGIN:
        raise ParseError(f"a patch starts with '{_BEGIN}'")
    if lines[-1].strip() != _END:
        raise ParseError(f"a patch ends with '{_END}'")
    return lines[1:-1]


def _header(line: str) -> tuple[Change, str] | None:
    marker, colon, path = line.strip().partition(":")
    change = _HEADERS.get(marker + colon)
    return (change, _path(path, marker)) if change else None


def _file(change: Change, path: str, lines: list[str]) -> FilePatch:
    moved_to = None
    added = []
    for line in lines:
        if change == "update" and moved_to is None and line.strip().startswith(_MOVE):
            moved_to = _path(line.strip().removeprefix(_MOVE), _MOVE)
        elif line.startswith("+") and change != "delete":
            added.append(line[1:] + "\n")
        elif line.strip() not in ("", _END_OF_FILE) and not (change == "update" and line.startswith((" ", "-", "@@"))):
            raise ParseError(f"{line[:60]!r} does not belong in the patch of {path[:200]!r}")
    return FilePatch(change, path, moved_to, "".join(added))


def _path(text: str, marker: str) -> str:
    if not text.strip():
        raise ParseError(f"'{marker}' names no file")
    return text.strip()
