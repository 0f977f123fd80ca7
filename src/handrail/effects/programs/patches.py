"""Programs that apply patches."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from handrail.effects.command import Command, Outcome, known, stream
from handrail.effects.logic import may_fail
from handrail.effects.options import parse
from handrail.effects.programs.streams import content, number
from handrail.effects.simulation import Program, Simulation
from handrail.errors import ParseError
from handrail.model import Op
from handrail.syntax import patch

_DIFF_HEADER = re.compile(r"^(?:---|\*\*\*) ([^\t\n]++).*\n(?:\+\+\+|---) ([^\t\n]+)", re.MULTILINE)


def apply_patch(sim: Simulation, command: Command) -> Outcome:
    try:
        files = patch.parse(command.args[0] if command.args else content(sim, command, "-")())
    except ParseError as error:
        sim.gap(f"the patch cannot be parsed: {error}")
        return Outcome()
    cwd = command.cwd
    for file in files:
        if file.change == "add":
            sim.write(cwd, file.path, stream(file.added), parents=True)
        elif file.change == "delete":
            sim.delete(cwd, file.path)
        elif file.moved_to is None:
            sim.write(cwd, file.path, op=Op.MODIFY)
        else:
            sim.make_folder(cwd, os.path.dirname(file.moved_to) or ".", parents=True)
            sim.move(cwd, file.path, file.moved_to)
            sim.write(cwd, file.moved_to, op=Op.MODIFY)
    return Outcome()


def patch_files(sim: Simulation, command: Command) -> Outcome:
    """The classic `patch`. Hunks that fail leave `.rej` and `.orig` files, so the result is never complete."""
    options = parse(command.args, "-p -i -d -o -r -B -F -z --strip --input --directory --output --reject-file")
    if options.has("--dry-run", "-C", "--check"):
        sim.options(command, "-CRs --check --dry-run --reverse", "-p -i -d --strip --input --directory")
        return Outcome()
    sim.gap("patch may leave rejected hunks and backups")
    inner = replace(command, cwd=os.path.join(command.cwd, options.value("-d", "--directory") or ""))
    if (output := options.value("-o", "--output")) is not None:
        return Outcome(None if output == "-" else may_fail(sim.write(inner.cwd, output)))
    if options.operands:
        return Outcome(may_fail(sim.write(inner.cwd, options.operands[0], op=Op.MODIFY)))
    text = content(sim, inner, options.value("-i", "--input") or "-")()
    if not known(text):
        sim.bound(Op.MODIFY, inner.cwd, ".")
    stripped = number(options.value("-p", "--strip"))
    for pair in _DIFF_HEADER.findall(text):
        old, new = (_stripped(name.strip('"\r'), stripped) for name in pair)
        if options.has("-R", "--reverse"):
            old, new = new, old
        if new is None:
            sim.delete(inner.cwd, old or "")
        else:
            name = old if old and sim.may_exist(inner.cwd, old) else new
            if old is None or sim.may_exist(inner.cwd, name):
                sim.write(inner.cwd, name, op=Op.MODIFY, parents=True)
    return Outcome()


def _stripped(name: str, count: int | None) -> str | None:
    if name == "/dev/null":
        return None
    return os.path.basename(name) if count is None else "/".join(name.split("/")[count:])


PROGRAMS: dict[str, Program] = {"apply_patch": apply_patch, "applypatch": apply_patch, "patch": patch_files}
