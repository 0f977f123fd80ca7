"""Following Python: inline, in scripts and as `python -m`."""

from __future__ import annotations

import os
from dataclasses import replace

from handrail.effects.code.following import follow
from handrail.effects.command import Command, Outcome
from handrail.effects.options import parse
from handrail.effects.python.language import PYTHON
from handrail.effects.simulation import Simulation


def interpret(sim: Simulation, source: str, command: Command) -> Outcome:
    names = {"__name__": "__main__", "__file__": sim.disk.absolute(command.cwd, command.argv[0])}
    return follow(sim, PYTHON, source, command, lambda: dict(names))


def run_module(sim: Simulation, command: Command) -> Outcome:
    """Follow `python -m`, whose module is `command.argv[0]`."""
    module = command.argv[0]
    for folder in ("", *command.env.get("PYTHONPATH", "").split(os.pathsep)):
        stem = os.path.join(folder, *module.split("."))
        for name in (os.path.join(stem, "__main__.py"), stem + ".py"):
            if sim.disk.is_file(command.cwd, name):
                return sim.run_script("python", replace(command, argv=(name, *command.args)))
    options = parse(command.args, "--indent")
    if module == "json.tool":
        for name in options.operands[1:2]:
            sim.write(command.cwd, name)
    elif module in ("autopep8", "black", "isort", "ruff", "yapf"):
        sim.run(command)
    return sim.opaque(command)
