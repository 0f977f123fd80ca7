"""Following a program from its start, and the local modules that it imports."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from handrail.effects.code.flow import JumpError
from handrail.effects.code.library import ChangesFilesError, CodeDialect
from handrail.effects.code.machine import Machine
from handrail.effects.code.values import Object, Value
from handrail.effects.command import UNKNOWN, Command, Outcome
from handrail.effects.simulation import Simulation
from handrail.errors import ParseError

MAX_MODULES = 8
_PARTLY_KNOWN_NUMBER = re.compile(rf"(?<=[\s=(,])\d{{1,20}}{UNKNOWN}")  # as a shell leaves of `$(date +%s)`


def follow(
    sim: Simulation, dialect: CodeDialect, source: str, command: Command, names: Callable[[], dict[str, Value]]
) -> Outcome:
    """Most code changes nothing, and skimming finds that out without listing the folders that it walks."""
    program = dialect.parse(_PARTLY_KNOWN_NUMBER.sub(UNKNOWN, source))

    def play(*, skimming: bool) -> None:
        with suppress(JumpError):
            Machine(sim, dialect, command, skimming=skimming).run(program, names())

    try:
        try:
            play(skimming=True)
        except ChangesFilesError:
            play(skimming=False)
    except RecursionError:
        raise ParseError("it is nested too deeply") from None
    return sim.opaque(command)


def load(machine: Machine, path: str, names: dict[str, Value]) -> Object | None:
    """Return a local module, whose fields are its variables. None if it cannot be followed."""
    if path not in machine.modules and len(machine.modules) < MAX_MODULES:
        machine.modules[path] = None
        if node := machine.sim.disk.find(machine.cwd, path):
            with suppress(ParseError, JumpError):
                program = machine.dialect.parse(node.reader()())
                machine.modules[path] = Object("module", names)
                machine.run(program, names, path)
    return machine.modules.get(path)
