"""What the commands about the history share: numbers, lines in colour, and progress."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import click

from handrail.render.lines import Line, Style
from handrail.render.terminal import folded

LONG_WORK = 200  # items
NUMBER = click.IntRange(1, 2**62)

T = TypeVar("T")

_LOOKS: dict[Style, dict[str, Any]] = {
    "heading": {"bold": True},
    "quiet": {"dim": True},
    "added": {"fg": "green"},
    "removed": {"fg": "red"},
    "changed": {"fg": "yellow"},
    "hunk": {"fg": "cyan"},
}


def show(lines: Iterable[Line]) -> None:
    """Print lines. A terminal gets them folded between words, and in colour."""
    if not sys.stdout.isatty():
        sys.stdout.writelines(f"{line.text}\n" for line in lines)
        return
    looks = {} if os.environ.get("NO_COLOR") else _LOOKS
    for text, style, verbatim in lines:
        text = text if verbatim else folded(text)
        click.echo(click.style(text, **looks[style]) if style in looks else text)


def track(items: Sequence[T], doing: str) -> Iterator[T]:
    """Yield the items, with a progress bar if there are many and someone is watching."""
    if len(items) < LONG_WORK or not sys.stderr.isatty():
        yield from items
        return

    from rich import progress
    from rich.console import Console

    yield from progress.track(items, doing, console=Console(stderr=True), transient=True)
