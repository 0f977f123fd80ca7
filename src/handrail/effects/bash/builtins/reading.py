"""`read` and `mapfile`."""

from __future__ import annotations

import re

from handrail.effects.bash.assignments import assign_text
from handrail.effects.bash.fields import delimiter, separators
from handrail.effects.bash.shell import Branches, Shell
from handrail.effects.bash.streams import Source
from handrail.effects.bash.text import NONEMPTY, certain
from handrail.effects.command import UNKNOWN
from handrail.effects.options import Options, parse
from handrail.effects.programs.streams import Subset, number

_ESCAPE = re.compile(r"\\(.?)", re.S)
_SHIELD = 0xF0000  # an escaped character is moved to a private plane while the line is split


def read(shell: Shell, argv: list[str]) -> Branches:
    options = parse(argv[1:], "-a -d -i -n -N -p -t -u", stop_at_operand=True)
    source = _source(shell, options)
    if source is None or options.has("-n", "-N", "-t"):
        return _take(shell.fork(), options, NONEMPTY, 0) + _take(shell, options, "", 1)
    text, start, mark = source.text, shell.offsets.get(source, 0), _mark(options)
    ended: Branches = []
    if isinstance(text, Subset) and start < len(text):
        shell.sim.gap("which lines are read is not known")
        ended = _take(_moved(shell.fork(), source, len(text)), options, "", 1)
    end = _line_end(text, start, mark, raw=options.has("-r"))
    line = text[start:end]
    if line and not line.strip(UNKNOWN + "\n"):  # any number of lines: one of them is read, or none is left
        return _take(shell.fork(), options, NONEMPTY, 0) + read(_moved(shell, source, end + 1), argv) + ended
    complete = end < len(text) or line.endswith(UNKNOWN)
    return _take(_moved(shell, source, end + 1), options, line, int(not complete)) + ended


def mapfile(shell: Shell, argv: list[str]) -> Branches:
    options = parse(argv[1:], "-d -n -O -s -u -C -c", stop_at_operand=True)
    source, mark = _source(shell, options), _mark(options)
    items = [UNKNOWN]
    if options.has("-C"):
        shell.sim.gap("the callback of mapfile is not followed")
    if source and not options.has("-n", "-O", "-s"):
        if isinstance(source.text, Subset):
            shell.sim.gap("which lines are read is not known")
        *lines, last = source.text[shell.offsets.get(source, 0) :].split(mark)
        items = [line + ("" if options.has("-t") else mark.strip("\0")) for line in lines]
        if last:
            items.append(last)
        _moved(shell, source, len(source.text))
    shell.sim.step(len(items))
    shell.set(options.first("MAPFILE"), dict(enumerate(items)))
    return shell.ending(0)


def _source(shell: Shell, options: Options) -> Source | None:
    found = shell.descriptors.get(number(options.value("-u")) or 0)
    return found if isinstance(found, Source) else None


def _mark(options: Options) -> str:
    given = options.value("-d")
    return "\n" if given is None else given[:1] or "\0"


def _moved(shell: Shell, source: Source, offset: int) -> Shell:
    shell.offsets = {**shell.offsets, source: min(offset, len(source.text))}
    return shell


def _line_end(text: str, start: int, mark: str, *, raw: bool) -> int:
    mark = re.escape(mark)
    line = re.compile(f"[^{mark}]*+" if raw else rf"(?:[^\\{mark}]++|\\.?)*+", re.S).match(text, start)
    return line.end() if line else start


def _take(shell: Shell, options: Options, line: str, status: int) -> Branches:
    """Share a line out among the variables."""
    shell.sim.step(8 + len(line) // 50)
    if not options.has("-r"):
        line = _ESCAPE.sub(lambda found: _shielded(found[1]), line)
    names, ifs = options.operands, separators(shell)
    if (array := options.value("-a")) is not None:
        shell.set(array, dict(enumerate(map(_unshielded, _split(line, ifs, 0)))))
    elif not names:
        shell.set("REPLY", _unshielded(line))
    else:
        values = _split(line, ifs, len(names))
        values += ["" if certain(line) else UNKNOWN] * len(names)
        for name, value in zip(names, values, strict=False):
            assign_text(shell, name, None, _unshielded(value))
    return shell.ending(status)


def _split(line: str, ifs: str, most: int) -> list[str]:
    """Split into at most so many fields, of which the last takes the rest; 0 sets no limit."""
    line = line.strip("".join(char for char in ifs if char in " \t\n"))
    fields = delimiter(ifs).split(line)[::2]
    fields = fields if fields[-1] else fields[:-1]
    if not most or len(fields) <= most:
        return fields
    return delimiter(ifs).split(line, most - 1)[::2] if most > 1 else [line]


def _shielded(char: str) -> str:
    if char in ("", "\n"):
        return ""
    return chr(_SHIELD + ord(char)) if char.isascii() else char


def _unshielded(text: str) -> str:
    return text.translate(_UNSHIELD)


_UNSHIELD = {_SHIELD + code: code for code in range(128)}
