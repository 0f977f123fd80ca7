"""What the commands about the history share: numbers, lines in colour, and progress."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

import click

from handrail.render.lines import Line, Style
from handrail.render.terminal import folded

LONG_WORK = 200  # items

T = TypeVar("T")

_LOOKS: dict[Style, dict[str, Any]] = {
    "heading": {"bold": True},
    "quiet": {"dim": True},
    "added": {"fg": "green"},
    "removed": {"fg": "red"},
    "changed": {"fg": "yellow"},
    "hunk": {"fg": "cyan"},
}


class _Number(click.ParamType[int]):
    """From 1 up. A range would have the help print its bounds."""

    name = "integer"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if not 0 < (number := int(click.INT.convert(value, param, ctx))) < 2**62:
            self.fail(f"{value} is not a number from 1 up", param, ctx)
        return number


NUMBER = _Number()


def show(lines: Iterable[Line]) -> None:
    """Print lines. A terminal gets them folded between words, and in colour."""
    if not sys.stdout.isatty():
        sys.stdout.writelines(f"{line.text}\n" for line in lines)
        return
    for text in _styled(lines):
        click.echo(text, nl=False)


def page(lines: Iterable[Line]) -> None:
    """Show lines, through the person's pager if they are more than the terminal holds."""
    if not (sys.stdout.isatty() and sys.stdin.isatty()):
        show(lines)
        return
    texts, height = _styled(lines), shutil.get_terminal_size().lines
    first = "".join(islice(texts, height))
    if first.count("\n") < height:
        click.echo(first, nl=False)
    else:
        os.environ["LESS"] = f"{os.environ.get('LESS', '-FX')} -R"  # as git does: colour, and the text stays afterwards
        click.echo_via_pager(chain([first], texts), color=True)


def _styled(lines: Iterable[Line]) -> Iterator[str]:
    looks = {} if os.environ.get("NO_COLOR") else _LOOKS
    for text, style, verbatim in lines:
        text = text if verbatim else folded(text)
        yield f"{click.style(text, **looks[style]) if style in looks else text}\n"


def track(items: Sequence[T], doing: str) -> Iterator[T]:
    """Yield the items, with a progress bar if there are many and someone is watching."""
    if len(items) < LONG_WORK or not sys.stderr.isatty():
        yield from items
        return

    from rich import progress
    from rich.console import Console

    yield from progress.track(items, doing, console=Console(stderr=True), transient=True)
