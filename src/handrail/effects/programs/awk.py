"""awk: the files that a program may write, and the output of those that only pick lines and fields."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from operator import eq, ge, gt, le, lt, ne

from handrail.effects.command import UNKNOWN, Command, Outcome, known
from handrail.effects.logic import negated
from handrail.effects.options import Options
from handrail.effects.programs.editors import edit_in_place
from handrail.effects.programs.patterns import regex
from handrail.effects.programs.streams import Subset, content, contents, derived_from, lazy, lines, selected
from handrail.effects.simulation import Program, Simulation

_LITERAL = re.compile(r'"(?:\\.|[^"\\\n])*+"|(?:(?<=[~(,!{;&|\n])|^)\s*+/(?:\\.|[^/\\\n])++/')
_PRINT = re.compile(r"\bprintf?\b[^;{}\n]*")
_PIECE = re.compile(r'\s*(?:\$([0-9]{1,3}|NF)|"((?:\\"|[^"\\])*)"|(,))')
_SIMPLE = re.compile(rf"([^{{}}]*?)\s*(?:\{{\s*print((?:{_PIECE.pattern})*)[\s;]*\}})?")
_RELATIONS: dict[str, Callable[[int, int], bool]] = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}


def awk(sim: Simulation, command: Command) -> Outcome:
    valued = "-F -v -f -i -e --field-separator --assign --file --include"
    options = sim.options(command, "", valued, stop_at_operand=True)
    if any(not name.startswith("inplace") for name in options.values("-i", "--include")):
        sim.doubt(command, "what awk includes is not followed")
    sources = options.values("-e") + [content(sim, command, name)() for name in options.values("-f", "--file")]
    operands = options.operands if sources else options.operands[1:]
    program = "\n".join(sources or options.operands[:1]).strip()
    files = [name for name in operands if not re.match(r"\w+=", name)]
    text = contents(sim, command, files)
    if not _only_prints(sim, command, program):
        sim.opaque(command)
    if any(name.startswith("inplace") for name in options.values("-i", "--include")):
        for name in files:
            edit_in_place(sim, command.cwd, name)
        return Outcome()
    return Outcome(output=lazy(lambda: _output(sim, options, program, text())))


def _only_prints(sim: Simulation, command: Command, program: str) -> bool:
    """Note the redirects and commands that are spelt out, and tell whether there are none at all."""
    # Blanked out at the same length, so that positions still point into the program.
    code = _LITERAL.sub(lambda found: '"' + "_" * (len(found[0]) - 2) + '"', program)
    harmless = known(code) and not re.search(r"\bsystem\s*\(|(?<!\|)\|(?!\|)|@(load|include)", code)
    for call in re.finditer(r'\bsystem\s*\(\s*"(_*)"\s*(\)?)', code):
        text = program[call.start(1) : call.end(1)].replace('\\"', '"') + ("" if call[2] else UNKNOWN)
        with sim.unsure():
            sim.interpret("bash", text, replace(command, argv=("sh",), stdin=None))
    for statement in _PRINT.finditer(code):
        bare = re.sub(r"\([^()]*\)", lambda found: " " * len(found[0]), statement[0])
        if not (redirect := re.search(r'(>>?)\s*(?:"(_*)"\s*$)?', bare)):
            continue
        start = statement.start()
        name = program[start + redirect.start(2) : start + redirect.end(2)] if redirect[2] else None
        harmless &= name in ("/dev/stderr", "/dev/stdout", "/dev/null")
        if name:
            with sim.unsure():
                if redirect[1] == ">":
                    sim.write(command.cwd, name)
                else:
                    sim.append(command.cwd, name)
    return harmless


def _output(sim: Simulation, options: Options, program: str, text: str) -> str:
    simple = _SIMPLE.fullmatch(program) if len(program) < 500 else None
    separator = options.value("-F", "--field-separator") or " "
    separator = "\t" if separator == r"\t" else separator
    if not simple or re.search("BEGIN|END|sub|[^=!<>]=[^=]", simple[1]) or len(separator) != 1 or options.has("-v"):
        return UNKNOWN
    counted = known(text) and not isinstance(text, Subset)
    rows = enumerate(lines(text), 1)
    answers = ((_printed(row, simple[2], separator), _holds(simple[1], row, n if counted else None)) for n, row in rows)
    return derived_from(text, selected(sim, answers))


def _holds(condition: str, row: str, index: int | None) -> bool | None:
    if not condition:
        return True
    if found := re.fullmatch(r"(!?)/([^/]*(?:\\/[^/]*)*)/", condition):
        compiled = regex(found[2], "extended")
        answer = compiled.search(row) if compiled else None
        return negated(answer) if found[1] else answer
    if (found := re.fullmatch(r"NR\s*([<>]=?|[=!]=)\s*([0-9]{1,9})", condition)) and index:
        return _RELATIONS[found[1]](index, int(found[2]))
    return None


def _printed(row: str, pieces: str | None, separator: str) -> str:
    def piece(found: re.Match[str]) -> str:
        if found[1]:
            return _field(row, found[1], separator)
        return " " if found[3] else found[2].replace('\\"', '"')

    return _PIECE.sub(piece, pieces) if pieces else row


def _field(row: str, which: str, separator: str) -> str:
    if which == "0":
        return row
    if not known(row + separator):
        return UNKNOWN
    fields = row.split(None if separator == " " else separator)
    return "".join(fields[-1:] if which == "NF" else fields[int(which) - 1 : int(which)])


PROGRAMS: dict[str, Program] = dict.fromkeys(("awk", "mawk", "nawk"), awk)
