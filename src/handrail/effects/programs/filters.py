"""Programs that pass text on, whole, in part or reshaped."""

from __future__ import annotations

import itertools
import re
import string
from collections.abc import Callable

from handrail.effects.command import NOTHING, UNKNOWN, Command, Outcome, known
from handrail.effects.logic import may_fail
from handrail.effects.options import ANY, Options, parse
from handrail.effects.programs.streams import (
    Subset,
    collated,
    contents,
    derived_from,
    joined,
    lazy,
    lines,
    number,
    subset_of,
)
from handrail.effects.simulation import Program, Simulation

Filter = Callable[[Simulation, Options, str], str]

_SORT_FLAGS = (
    "-bcCdfghimMnrRsuVz --check --human-numeric-sort --ignore-case --numeric-sort --reverse --stable --unique"
    " --version-sort --zero-terminated"
)
_SETS = {
    "[:upper:]": string.ascii_uppercase,
    "[:lower:]": string.ascii_lowercase,
    "[:digit:]": string.digits,
    "[:space:]": string.whitespace,
    "[:blank:]": " \t",
    **{"\\" + name: character for name, character in zip("nrt0\\", "\n\r\t\0\\", strict=True)},
    r"\000": "\0",
}


def _filter(transform: Filter, valued: str = "", flags: str = ANY) -> Program:
    """Make a program that reads its operands, or else its standard input."""

    def program(sim: Simulation, command: Command) -> Outcome:
        options = sim.options(command, flags, valued)
        text = contents(sim, command, options.operands)
        return Outcome(output=lazy(lambda: transform(sim, options, text())))

    return program


def _end(options: Options) -> str:
    return "\0" if options.has("-z", "--zero-terminated") else "\n"


def _cat(sim: Simulation, options: Options, text: str) -> str:
    return UNKNOWN if options.flags else text


def _tac(sim: Simulation, options: Options, text: str) -> str:
    return UNKNOWN if options.flags else derived_from(text, joined(reversed(lines(text))))


def _shuf(sim: Simulation, options: Options, text: str) -> str:
    return UNKNOWN if options.has("-e", "-i") else subset_of(sim, text)


def _head(sim: Simulation, options: Options, text: str) -> str:
    return _part_of(sim, options, text, lambda given, count: slice(count))


def _tail(sim: Simulation, options: Options, text: str) -> str:
    def part(given: str, count: int) -> slice:
        return slice(max(count - 1, 0), None) if given[0] == "+" else slice(-abs(count), None if count else 0)

    return _part_of(sim, options, text, part)


def _part_of(sim: Simulation, options: Options, text: str, part: Callable[[str, int], slice]) -> str:
    if options.has("-c", "--bytes", "-f", "-F", "--follow") or len(options.operands) > 1:
        return UNKNOWN
    given = options.value("-n", "--lines") or "".join(flag[1] for flag, _ in options.flags if flag[1].isdigit()) or "10"
    rows = lines(text, _end(options))
    if (count := number(given)) is None or not known(text):
        return subset_of(sim, text)
    kept = rows[part(given, count)]
    if isinstance(text, Subset):
        if kept == rows:
            return text
        return subset_of(sim, text) if kept else ""
    return joined(kept, _end(options))


def sort(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, _SORT_FLAGS, "-o -k -t -S -T --output --key --field-separator --buffer-size")
    text = contents(sim, command, options.operands)
    return _send(sim, command, options.value("-o", "--output"), lambda: _sorted(command, options, text()))


def _sorted(command: Command, options: Options, text: str) -> str:
    end, reverse = _end(options), options.has("-r", "--reverse")
    rows = lines(text, end)
    rows = list(dict.fromkeys(rows)) if options.has("-u", "--unique") else rows
    others = {flag for flag, _ in options.flags} - {"-r", "--reverse", "-z", "-o", "--output"}
    if others <= {"-u", "--unique"}:
        ordered = collated(command, rows, end, reverse=reverse)
    elif others <= {"-n", "--numeric-sort"}:
        ordered = joined(sorted(rows, key=_leading_number, reverse=reverse), end)
    else:
        ordered = Subset(joined(rows, end))
    return derived_from(text, ordered)


def _leading_number(row: str) -> tuple[float, str]:
    found = re.match(r"\s*(-?[0-9]+\.?[0-9]*)", row)
    return float(found[1]) if found else 0, row


def uniq(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, "-cdDiuz --count", "-f -s -w --skip-fields --skip-chars --check-chars")
    text = contents(sim, command, options.operands[:1])

    def output() -> str:
        flags = [flag for flag, _ in options.flags]
        if flags not in ([], ["-d"], ["-u"]) or (flags and isinstance(text(), Subset)):
            return UNKNOWN if options.has("-c", "--count") else subset_of(sim, text())
        runs = ((row, "-d" if len(list(run)) > 1 else "-u") for row, run in itertools.groupby(lines(text())))
        return derived_from(text(), joined(row for row, kind in runs if flags in ([], [kind])))

    return _send(sim, command, options.operands[1] if len(options.operands) > 1 else None, output)


def _send(sim: Simulation, command: Command, file: str | None, output: Callable[[], str]) -> Outcome:
    if file is None or file == "-":
        return Outcome(output=lazy(output))
    return Outcome(may_fail(sim.write(command.cwd, file, lazy(output))), NOTHING)


def _cut(sim: Simulation, options: Options, text: str) -> str:
    by_field = options.has("-f", "--fields")
    wanted = options.value("-f", "--fields", "-c", "--characters", "-b") or ""
    ranges = [re.fullmatch(r"([0-9]{0,9})(-?)([0-9]{0,9})", part) for part in wanted.split(",")]
    delimiter = options.value("-d", "--delimiter") or "\t"
    if not all(ranges) or not known(delimiter) or options.has("--complement", "--output-delimiter", "-s"):
        return UNKNOWN
    limits = [(int(r[1] or 1), int(r[3] or 10**9) if r[2] else int(r[1] or 0)) for r in ranges if r]

    def cut(row: str) -> str:
        if not known(row):
            return UNKNOWN
        if by_field and delimiter not in row:
            return row
        pieces = row.split(delimiter) if by_field else list(row)
        kept = [piece for index, piece in enumerate(pieces, 1) if any(low <= index <= high for low, high in limits)]
        return (delimiter if by_field else "").join(kept)

    return derived_from(text, joined(map(cut, lines(text, _end(options))), _end(options)))


def tr(sim: Simulation, command: Command) -> Outcome:
    options, text = parse(command.args), command.stdin or NOTHING

    def output() -> str:
        sets = [_characters(operand) for operand in options.operands]
        flags = {flag for flag, _ in options.flags}
        if not all(sets) or not all(map(known, sets)):
            return UNKNOWN
        if flags == {"-d"} and len(sets) == 1:
            return derived_from(text(), text().translate(dict.fromkeys(map(ord, sets[0]))))
        if flags or len(sets) != 2:
            return UNKNOWN
        old, new = sets
        return derived_from(text(), text().translate(str.maketrans(old, new.ljust(len(old), new[-1])[: len(old)])))

    return Outcome(output=lazy(output))


def _characters(spelt: str) -> str:
    def expand(found: re.Match[str]) -> str:
        if found[1]:
            return "".join(map(chr, range(ord(found[1]), ord(found[2]) + 1)))
        return _SETS.get(found[0], UNKNOWN)

    return re.sub(r"\[:\w+:\]|\\\d{3}|\\.|([ -~])-([ -~])", expand, spelt)


def _wc(sim: Simulation, options: Options, text: str) -> str:
    counts = {"-l": text.count("\n"), "-w": len(text.split()), "-c": len(text.encode(errors="replace"))}
    flags = [flag for flag, _ in options.flags]
    if options.operands or len(flags) != 1 or flags[0] not in counts or not known(text) or isinstance(text, Subset):
        return UNKNOWN
    return f"{counts[flags[0]]}\n"


def shuf(sim: Simulation, command: Command) -> Outcome:
    valued = "-n -i -o --head-count --output"
    outcome = _filter(_shuf, valued, "-erz")(sim, command)
    return _send(sim, command, parse(command.args, valued, flags="-erz").value("-o", "--output"), outcome.output)


PROGRAMS: dict[str, Program] = {
    "cat": _filter(_cat),
    "tac": _filter(_tac, "-s"),
    "head": _filter(_head, "-n -c --lines --bytes"),
    "tail": _filter(_tail, "-n -c -s --lines --bytes"),
    "cut": _filter(_cut, "-d -f -c -b --delimiter --fields --characters"),
    "wc": _filter(_wc),
    "sort": sort,
    "uniq": uniq,
    "shuf": shuf,
    "tr": tr,
}
