"""The values that a `for` goes through. Each round gives the loop variable's value and those of the next letters."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from handrail.effects import drives
from handrail.effects.cmd.builtins import listed
from handrail.effects.cmd.console import Console
from handrail.effects.command import UNKNOWN, known
from handrail.syntax.cmd import ForLoop, words

MAX_COUNTED = 1000
_LETTERS = 26


def rounds(console: Console, loop: ForLoop, output_of: Callable[[str], str]) -> list[list[str]]:
    items, option = console.expand_command(loop.items), console.expand_command(loop.option)
    if "f" in loop.switches:
        return _tokens(_text(console, items, "usebackq" in option.lower(), output_of), option)
    if "l" in loop.switches:
        return [[number] for number in _counted(words(items))]
    folders = _folders(console, console.path(option or ".")) if "r" in loop.switches else [""]
    found = (_names(console, folder, item, "d" in loop.switches) for folder in folders for item in words(items))
    return [[name] for names in found for name in names]


def _counted(items: list[str]) -> list[str]:
    try:
        start, step, end = map(int, items)
        numbers = range(start, end + (1 if step > 0 else -1), step)[: MAX_COUNTED + 1]
    except ValueError:
        return [UNKNOWN]
    return [UNKNOWN] if len(numbers) > MAX_COUNTED else list(map(str, numbers))


def _folders(console: Console, top: str) -> list[str]:
    entries = drives.below(console.sim, top) if drives.examinable(top) else None
    if entries is None:
        return [os.path.join(top, UNKNOWN)]
    return [top, *(path for path, entry in entries if entry.is_folder)]


def _names(console: Console, folder: str, item: str, wants_folders: bool) -> list[str]:
    name = folder + "\\" + item.replace('"', "") if folder else item
    if not re.search(r"[*?]", item):
        return [name]
    prefix = re.sub(r"[^\\/]*$", "", name.replace('"', ""))
    paths = listed(console.sim, console.path(name))
    chosen = (p for p in paths if not drives.examinable(p) or drives.is_folder(console.sim, p) == wants_folders)
    return [prefix + drives.name_of(path) for path in chosen]


def _text(console: Console, items: str, back_quotes: bool, output_of: Callable[[str], str]) -> str:
    command_quote, string_quote = "`'" if back_quotes else "'\""
    if items.startswith(command_quote):
        return output_of(items[1:-1])
    if items.startswith(string_quote):
        return items[1:-1]
    return "\n".join(drives.read(console.sim, console.path(name))() for name in words(items))


def _tokens(text: str, options: str) -> list[list[str]]:
    delimiters = re.search(r"delims=(.*?)(?= (?:tokens|skip|eol|usebackq)|$)", options, re.IGNORECASE)
    tokens = re.search(r"tokens=([-\d,*]+)", options, re.IGNORECASE)
    skip = re.search(r"skip=(\d{1,9})", options, re.IGNORECASE)
    between, wanted = delimiters[1] if delimiters else " \t", tokens[1] if tokens else "1"
    spans = re.findall(r"(\d{1,2})(?:-(\d{1,2}))?", wanted)
    numbers = [number for first, last in spans for number in range(int(first), int(last or first) + 1)]
    token = re.compile(f"[^{re.escape(between)}]+" if between else ".+")
    found: list[list[str]] = []
    for line in text.splitlines()[int(skip[1]) if skip and known(text) else 0 :]:
        parts = list(token.finditer(line))
        if not known(line) and between and wanted != "*":
            found.append([UNKNOWN] * _LETTERS)
        elif parts and not line.startswith(";"):
            values = [parts[number - 1][0] if 0 < number <= len(parts) else "" for number in numbers]
            rest = parts[max(numbers, default=0) :]
            found.append([*values, line[rest[0].start() :] if rest else ""] if "*" in wanted else values)
    return found
