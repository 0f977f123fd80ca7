"""Programs that fill a folder from a template, and can be told to empty it or to write over what it holds."""

from __future__ import annotations

import os
from dataclasses import dataclass

from handrail.effects.command import Command, Outcome
from handrail.effects.options import parse
from handrail.effects.simulation import Program, Simulation
from handrail.model import Op

_VALUED = "-t -p -o --template --python --prompt --preset --output-dir --manager --identifier"


@dataclass(frozen=True, slots=True)
class Scaffolder:
    empties: str = ""  # the options that make it empty the folder first
    overwrites: str = ""
    subcommands: str = ""
    position: int | None = 0  # of the folder, among the operands after the subcommand
    default: str = "."
    asks: bool = False  # it offers to empty the folder, which piped input may accept
    spared: tuple[str, ...] = (".git",)

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        options, cwd = parse(command.args, _VALUED), command.cwd
        operands = list(options.operands)
        if not self.subcommands or (operands and operands.pop(0) in self.subcommands.split()):
            given = [] if self.position is None else operands[self.position :]
            folder = options.value("-o", "--output-dir") or (*given, self.default)[0]
            if options.has(*self.empties.split()) or (self.asks and command.stdin is not None):
                empty(sim, cwd, folder, self.spared)
            elif options.has(*self.overwrites.split()) and sim.may_exist(cwd, folder):
                sim.bound(Op.OVERWRITE, cwd, folder)
        return sim.opaque(command)


def empty(sim: Simulation, cwd: str, folder: str, spared: tuple[str, ...]) -> None:
    if node := sim.disk.find(cwd, folder):
        for entry in node.entries():
            if entry.name not in spared:
                sim.delete(cwd, os.path.join(folder, entry.name), recursive=True)
    elif sim.may_exist(cwd, folder):
        sim.bound(Op.DELETE, cwd, folder, tree=True)


def virtualenv(sim: Simulation, command: Command) -> Outcome:
    """Clearing a folder that is a virtual environment is how one is renewed; clearing another is a loss."""
    options = parse(command.args, _VALUED)
    folder = options.first(".venv")
    if options.has("-c", "--clear") and not sim.disk.find(command.cwd, os.path.join(folder, "pyvenv.cfg")):
        empty(sim, command.cwd, folder, ())
    return sim.opaque(command)


PROGRAMS: dict[str, Program] = {
    "create-vite": Scaffolder("--overwrite", default="vite-project", asks=True),
    "create-vue": Scaffolder("--force", default="vue-project", asks=True),
    "create-tauri-app": Scaffolder("-f --force", default="tauri-app", asks=True),
    "create-rsbuild": Scaffolder(overwrites="--override", default="rsbuild-project"),
    "create-remix": Scaffolder(overwrites="--overwrite"),
    "create-react-router": Scaffolder(overwrites="--overwrite"),
    "vue": Scaffolder("-f --force", subcommands="create", spared=()),
    "nuxi": Scaffolder(overwrites="-f --force", subcommands="init"),
    "rails": Scaffolder(overwrites="-f --force", subcommands="new"),
    "ng": Scaffolder(overwrites="-f --force", subcommands="new"),
    "flutter": Scaffolder(overwrites="--overwrite", subcommands="create"),
    "dotnet": Scaffolder(overwrites="--force", subcommands="new", position=1),
    "copier": Scaffolder(overwrites="-f -w --force --overwrite", subcommands="copy", position=1),
    "cookiecutter": Scaffolder(overwrites="-f --overwrite-if-exists", position=None),
    **dict.fromkeys(("degit", "tiged"), Scaffolder(overwrites="-f --force", position=1)),
    "giget": Scaffolder("--force-clean", "--force", position=1, spared=()),
    **dict.fromkeys(("virtualenv", "venv"), virtualenv),
}
