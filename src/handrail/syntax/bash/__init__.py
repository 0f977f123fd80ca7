"""Bash text to a tree. Extended patterns such as `!(keep)` are always accepted, whatever `shopt` says."""

from __future__ import annotations

from collections.abc import Iterator

from handrail.syntax.bash.commands import BashParser
from handrail.syntax.bash.tree import Node, Sequence


def parse(text: str) -> Sequence:
    return Sequence(tuple(parse_lines(text)))


def parse_lines(text: str) -> Iterator[Node]:
    """Yield one line's commands at a time: bash runs them before it meets a later line's syntax error."""
    return BashParser(text).lines()
