"""sed: the files that it edits or writes, and the output of simple scripts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from handrail.effects.command import UNKNOWN, Command, Outcome, Stream, known
from handrail.effects.logic import may_fail
from handrail.effects.options import Options
from handrail.effects.programs.editors import edit_in_place
from handrail.effects.programs.patterns import Dialect, regex
from handrail.effects.programs.streams import (
    Subset,
    content,
    contents,
    derived_from,
    joined,
    lazy,
    lines,
    number,
    quiet,
    subset_of,
)
from handrail.effects.simulation import Program, Simulation

_OPTIONS = "-Enrsuz --follow-symlinks --in-place --null-data --posix --quiet --regexp-extended --silent"
_ADDRESS = r"(?:[0-9]+(?:~[0-9]+)?|\$|/(?:\\.|\[[^]\n]*+\]|[^/\\])*+/[IM]*|\\[^\w\s\\].*?[^\w\s\\][IM]*(?=[\s,!a-z{=]))"
_HEAD = re.compile(rf"[\s;]*+(?:({_ADDRESS}|{UNKNOWN}+)(?:\s*,\s*([+~]?{_ADDRESS}|\+?{UNKNOWN}+))?)?\s*+(!?)\s*+(\S)")
_TO_LINE_END = re.compile(r"(?:\\.|[^\n\\])*+", re.DOTALL)
_TO_SEPARATOR = re.compile(r"[^;\n}]*")
_FLAGS = re.compile(rf"([gpiImMe0-9{UNKNOWN}]*)(?:\s*w\s*([^\n]*))?")


@dataclass(frozen=True, slots=True)
class _Step:
    name: str
    first: str | None = None
    last: str | None = None
    negated: bool = False
    args: tuple[str, ...] = ()  # of `s`: the pattern, the replacement and the flags
    file: str | None = None  # that it writes


def sed(sim: Simulation, command: Command) -> Outcome:
    args = _without_empty_suffix(command.args)
    options = sim.options(command, _OPTIONS, "-e -f -l --expression --file", args=args, attached="-i -I")
    scripts = options.values("-e", "--expression")
    scripts += [content(sim, command, name)() for name in options.values("-f", "--file")]
    files = options.operands if scripts else options.operands[1:]
    steps = list(_steps("\n".join(scripts or options.operands[:1])))
    for step in steps:
        if step.file:
            sim.write(command.cwd, step.file)
        if step.name in ("e", UNKNOWN) or "e" in "".join(step.args[2:]):
            sim.opaque(command)
    suffix = options.value("-i", "-I", "--in-place")
    run = partial(_output, sim, options, steps)
    if suffix is None:
        return Outcome(output=_after(run, contents(sim, command, files)))
    follow = options.has("--follow-symlinks")
    texts = ((name, _after(run, content(sim, command, name))) for name in files)
    return quiet([may_fail(edit_in_place(sim, command.cwd, name, suffix, text, follow=follow)) for name, text in texts])


def _after(run: partial[str], text: Stream) -> Stream:
    return lazy(lambda: run(text()))


def _without_empty_suffix(args: tuple[str, ...]) -> list[str]:
    """On a Mac the suffix of `-i` is an argument of its own, as in `sed -i '' ...` and `sed -i .bak ...`."""
    result: list[str] = []
    for arg in args:
        if result[-1:] in (["-i"], ["-Ei"]) and re.fullmatch(r"(\.\w+)?", arg):
            result[-1] += arg
        else:
            result.append(arg)
    return result


def _steps(script: str) -> Iterator[_Step]:
    """Yield the script's commands. One named UNKNOWN stands for a rest that cannot be read."""
    position = 0
    while head := _HEAD.match(script, position):
        name, position = head[4], head.end()
        args: tuple[str, ...] = ()
        file = None
        if name in "sy":
            mark = re.escape(script[position : position + 1] or "/")
            pattern = rf"((?:\\.|\[\^?\]?[^]\n]*+\](?=.*?{mark}.*?{mark})|(?!{mark}).)*+){mark}"
            body = re.compile(rf"{mark}{pattern}((?:\\.|(?!{mark}).)*+){mark}", re.DOTALL).match(script, position)
            if not body or not (flags := _FLAGS.match(script, body.end())):
                yield _Step(UNKNOWN)
                return
            unescaped = body[1].replace("\\" + script[position], f"[{script[position]}]")
            args, file, position = (unescaped, body[2], flags[1]), flags[2], flags.end()
        elif name not in "{}" and (
            rest := (_TO_LINE_END if name in "aicrRwWe#" else _TO_SEPARATOR).match(script, position)
        ):
            file, position = rest[0].strip() if name in "wW" else None, rest.end()
        known_name = name in "{}=aicbtTdDegGhHlnNpPqQrRsvwWxyzF:#"
        yield _Step(name if known_name else UNKNOWN, head[1], head[2], bool(head[3]), args, file)


def _output(sim: Simulation, options: Options, steps: list[_Step], text: str) -> str:
    dialect: Dialect = "extended" if options.has("-E", "-r", "--regexp-extended") else "basic"
    printed = not options.has("-n", "--quiet", "--silent")
    by_position = any(not (step.first or "/").startswith("/") or step.last or step.name == "q" for step in steps)
    followed = not options.has("-z", "-s") and not (by_position and (isinstance(text, Subset) or not known(text)))
    rows = _run(steps, lines(text), dialect, printed) if followed and len(steps) < 50 else None
    if rows is not None:
        return derived_from(text, joined(rows))
    return subset_of(sim, text) if all(step.name in "pdq" for step in steps) else UNKNOWN


def _run(steps: list[_Step], rows: list[str], dialect: Dialect, printed: bool) -> list[str] | None:
    """Return None unless the script is made of `s`, `p`, `d` and `q` with plain addresses."""
    output: list[str] = []
    for index, row in enumerate(rows, 1):
        ended = ""
        for step in steps:
            applies = _applies(step, row, index, len(rows), dialect)
            if applies is None or step.name not in "spdq":
                return None
            if applies and step.name == "s":
                if (changed := substitute(row, *step.args, dialect=dialect)) is None:
                    return None
                row = changed[0]
                if "p" in step.args[2] and changed[1]:
                    output.append(row)
            elif applies and step.name == "p":
                output.append(row)
            elif applies:
                ended = step.name
                break
        if printed and ended != "d":
            output.append(row)
        if ended == "q":
            break
    return output


def _applies(step: _Step, row: str, index: int, count: int, dialect: Dialect) -> bool | None:
    if step.first is None:
        return not step.negated
    if step.first.startswith("/") and step.first.endswith("/") and step.last is None:
        compiled = regex(step.first[1:-1], dialect)
        found = compiled.search(row) if compiled else None
        return None if found is None else found != step.negated
    first, last = (count if end == "$" else number(end) for end in (step.first, step.last or step.first))
    if first is None or last is None or (step.last or "").startswith("+"):
        return None
    return (first <= index <= max(first, last)) != step.negated


def substitute(text: str, pattern: str, replacement: str, flags: str, *, dialect: Dialect) -> tuple[str, bool] | None:
    """Return the text after an `s` command and whether it matched, or None if that cannot be told."""
    compiled = regex(pattern, dialect, ignore_case="i" in flags.lower()) if pattern else None
    if not compiled or not compiled.handles(text) or set(flags) - set("gpiI") or re.search(r"\\[LUluE]", replacement):
        return None
    references = r"\\(.)|\$\{?(\d)\}?|\$&" if dialect == "perl" else r"\\(.)()|&"

    def expand(match: re.Match[str]) -> str:
        def piece(found: re.Match[str]) -> str:
            name = found[1] or found[2] or "0"
            if name in "0123456789":
                return (match[int(name)] or "") if int(name) <= match.re.groups else UNKNOWN
            return {"n": "\n", "t": "\t"}.get(name, name)

        return re.sub(references, piece, replacement, flags=re.DOTALL)

    result, count = compiled.compiled.subn(expand, text, count=0 if "g" in flags else 1)
    return (result, count > 0) if len(result) < 1024 * 1024 else None


PROGRAMS: dict[str, Program] = {"sed": sed}
