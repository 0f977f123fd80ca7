"""Printing: tables for a terminal, tab-separated lines for a pipe, JSON for a program."""

from __future__ import annotations

import dataclasses
import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from handrail.wording import escaped


def say(*lines: str) -> None:
    """Print each argument as one line, escaped, whatever file names or model text it holds."""
    for line in lines:
        print(escaped(line))


def say_wrapped(*paragraphs: str, indent: int = 2) -> None:
    """Print indented text, folded to the terminal's width with its further lines set in."""
    width, margin = shutil.get_terminal_size().columns, " " * indent
    # A path that is broken in two cannot be copied.
    folder = textwrap.TextWrapper(width, margin, margin + "  ", break_on_hyphens=False, break_long_words=False)
    for paragraph in paragraphs:
        print(folder.fill(escaped(paragraph)))


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=_plain))


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table in a terminal, and tab-separated rows with no header anywhere else."""
    cells = [[escaped(str(cell)) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        for row in cells:
            print("\t".join(row))
        return

    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    # The first column holds the id, which must stay in one piece to be copied.
    columns = (Column(header, overflow="fold", no_wrap=index == 0) for index, header in enumerate(headers))
    table = Table(*columns, box=None, pad_edge=False)
    for row in cells:
        table.add_row(*map(Text, row))
    Console().print(table)


def _plain(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return os.fspath(value)
