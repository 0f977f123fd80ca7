"""xargs and GNU parallel, which turn a list into commands."""

from __future__ import annotations

import itertools
import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace

from handrail.effects.command import NOTHING, UNKNOWN, Command, Outcome, known
from handrail.effects.logic import all_of
from handrail.effects.options import Options
from handrail.effects.programs.streams import Subset, concatenated, content, lazy, lines, number
from handrail.effects.programs.wrappers import wrapper_options
from handrail.effects.simulation import Program, Simulation

_XARGS_FLAGS = "-0prtx --max-lines --no-run-if-empty --null --replace --verbose"
_XARGS_VALUED = "-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars"
_PARALLEL_VALUED = "-a -d -j -n -N -I -P -S --arg-file --delimiter --jobs --max-args --colsep --joblog --halt --timeout"
_WORD = re.compile(r"""(?:[^\s'"\\]|\\.|'[^'\n]*'|"[^"\n]*")+""", re.DOTALL)
_QUOTING = re.compile(r"""\\(.)|'([^']*)'|"([^"]*)["]""", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{(\d*)(|\.|/|//|/\.)\}")


def xargs(sim: Simulation, command: Command) -> Outcome:
    options = wrapper_options(sim, command, _XARGS_FLAGS, _XARGS_VALUED, attached="-i -l -e")
    template = options.operands or ("echo",)
    marker = options.value("-I", "-J", "-i", "--replace")
    marker = "{}" if marker == "" else marker
    source = content(sim, command, options.value("-a", "--arg-file") or "-")

    def commands(text: str) -> list[tuple[str, ...]]:
        if marker:
            return [
                tuple(arg.replace(marker, item) for arg in template) for item in _items(options, text, by_line=True)
            ]
        groups = _groups(options, text)
        return [(*template, *group) for group in groups or ([] if options.has("-r", "--no-run-if-empty") else [[]])]

    def run(text: str) -> Outcome:
        with sim.unsure(when=isinstance(text, Subset) or options.has("-p")):
            runs = [sim.run(replace(command, argv=argv, stdin=NOTHING)) for argv in commands(text)]
        output = concatenated([outcome.output for outcome in runs])
        return Outcome(
            all_of(outcome.ok for outcome in runs),
            lambda: Subset(output()) if isinstance(text, Subset) else output(),
        )

    if all(sim.changes_nothing(replace(command, argv=argv, stdin=NOTHING)) for argv in commands(UNKNOWN)):
        return Outcome(output=lazy(lambda: run(source()).output()))
    return run(source())


def _groups(options: Options, text: str) -> list[list[str]]:
    """Return the arguments of each run."""
    if options.has("-L", "-l", "--max-lines") and _delimiter(options) is None:
        rows = [row for row in (_items(options, line) for line in lines(text)) if row]
        size = max(number(options.value("-L", "-l", "--max-lines")) or 1, 1)
    else:
        rows = [[item] for item in _items(options, text)]
        size = max(number(options.value("-n", "--max-args", "-L")) or len(rows), 1)
    return [list(itertools.chain(*rows[start : start + size])) for start in range(0, len(rows), size)]


def _items(options: Options, text: str, *, by_line: bool = False) -> list[str]:
    if (delimiter := _delimiter(options)) is not None:
        return lines(text, delimiter)
    words = filter(None, (line.lstrip() for line in lines(text))) if by_line else _WORD.findall(text)
    return [_QUOTING.sub(lambda found: "".join(found.groups("")), word).partition("\0")[0] for word in words]


def _delimiter(options: Options) -> str | None:
    given = "\0" if options.has("-0", "--null") else options.value("-d", "--delimiter")
    return {r"\n": "\n", r"\0": "\0", r"\t": "\t"}.get(given, given) if given else None


def parallel(sim: Simulation, command: Command) -> Outcome:
    options = wrapper_options(sim, command, "-0kmquX --bar --dry-run --null --will-cite", _PARALLEL_VALUED)
    if options.has("--dry-run"):
        return Outcome()
    sim.gap("parallel has more ways to build commands than are followed")
    template: list[str] = []
    sources = [lines(content(sim, command, name)()) for name in options.values("-a", "--arg-file")]
    separator = ""
    for arg in options.operands:
        if arg in (":::", "::::", ":::+", "::::+"):
            separator = arg
            sources.append([])
        elif separator:
            sources[-1] += lines(content(sim, command, arg)()) if separator.startswith("::::") else [arg]
        else:
            template.append(arg.replace(options.value("-I") or "{}", "{}"))
    piped = lines(content(sim, command, "-")(), _delimiter(options) or "\n") if not sources else []
    for items in itertools.product(*sources or [piped]):
        words = [
            shlex.quote(word) if options.has("-q") and not _PLACEHOLDER.search(word) else word for word in template
        ]
        text = " ".join(filled(words, items, shlex.quote) if template else items)
        sim.interpret("bash", text, replace(command, argv=("bash",), stdin=NOTHING))
    return Outcome()


def filled(template: Sequence[str], items: Sequence[str], quote: Callable[[str], str] = str) -> tuple[str, ...]:
    """Put items in place of `{}`, `{.}`, `{/}` and the like, as parallel and fd do, or else at the end."""
    if not any(map(_PLACEHOLDER.search, template)):
        return (*template, *map(quote, items))

    def fill(arg: str, item: str) -> str:
        return _PLACEHOLDER.sub(lambda found: quote(_part(found[2], _nth(items, found[1], item))), arg)

    each = (items if re.search(r"\{[./]*\}", arg) else items[:1] for arg in template)
    return tuple(fill(arg, item) for arg, wanted in zip(template, each, strict=True) for item in wanted)


def _nth(items: Sequence[str], position: str, default: str) -> str:
    index = number(position)
    if index is None:
        return default
    return items[index - 1] if 0 < index <= len(items) else UNKNOWN


def _part(modifier: str, item: str) -> str:
    if modifier == "//":
        return os.path.dirname(item) or "."
    item = os.path.basename(item) if modifier.startswith("/") else item
    return os.path.splitext(item)[0] if modifier.endswith(".") and known(item) else item


PROGRAMS: dict[str, Program] = {"xargs": xargs, "parallel": parallel}
