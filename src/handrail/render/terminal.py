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
    """Print each argument as one line, escaped, whatever file names or model text it holds. A terminal's are folded."""
    for line in map(escaped, lines):
        print(folded(line) if sys.stdout.isatty() else line)


def folded(line: str) -> str:
    """Fold a line to the terminal's width, with its further lines set in. A path stays in one piece, to be copied."""
    width, margin = shutil.get_terminal_size().columns, " " * (len(line) - len(line.lstrip()) + 2)
    return textwrap.fill(line, width, subsequent_indent=margin, break_on_hyphens=False, break_long_words=False)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=plain))


def tell(as_json: bool, value: object, *lines: str) -> None:
    """Print the value for a program, or else the lines."""
    if as_json:
        say_json(value)
    else:
        say(*lines)


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A terminal gets a table, or a list if it is too narrow. A pipe gets tab-separated rows with no header."""
    cells = [[escaped(str(cell)) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        for row in cells:
            print("\t".join(row))
        return

    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(headers, *cells, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) <= shutil.get_terminal_size().columns:
        for row in (list(headers), *cells):
            print("  ".join(map(set_cell_size, row, widths)).rstrip())
        return
    # Columns that are squeezed to fit would break every path and id.
    for row in cells:
        say("  ".join(row[:2]), *(f"  {name}: {cell}" for name, cell in zip(headers[2:], row[2:], strict=True) if cell))


def plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return os.fspath(value)
