"""Build tools. They are never followed in full, but what they plainly destroy is."""

from __future__ import annotations

from dataclasses import dataclass, replace

from handrail.effects.command import Command, Outcome, known
from handrail.effects.options import parse
from handrail.effects.programs.makefiles import Makefile
from handrail.effects.programs.streams import FAILED
from handrail.effects.programs.wrappers import entered, in_shell
from handrail.effects.simulation import Program, Simulation
from handrail.model import Op

MAX_RECIPE_LINES = 200  # for the whole call

_CMAKE_COMMANDS = {
    "rm": ("rm",),
    "remove": ("rm",),
    "remove_directory": ("rm", "-r"),
    "rename": ("mv", "-T"),
    "copy": ("cp",),
    "copy_if_different": ("cp",),
    "copy_directory": ("cp", "-rT"),
}


def make(sim: Simulation, command: Command) -> Outcome:
    options = parse(command.args, "-C -f -I -o -W --directory --file --makefile", attached="-j -l")
    if not (inner := entered(sim, command, options.value("-C", "--directory"))):
        return FAILED
    sim.opaque(inner)
    names = options.values("-f", "--file", "--makefile") or ["GNUmakefile", "makefile", "Makefile"]
    name = next((name for name in names if sim.disk.find(inner.cwd, name)), None)
    if name and not options.has("-n", "-q", "-t", "--dry-run", "--just-print", "--question", "--touch"):
        with sim.script(inner.cwd, name) as source, sim.unsure():
            overrides = dict(word.partition("=")[::2] for word in options.operands if "=" in word)
            makefile = Makefile(source or "", {**inner.env, "CURDIR": inner.cwd}, overrides)
            goals = [word for word in options.operands if "=" not in word and not word.isdecimal()]
            _follow(sim, inner, makefile, goals or [goal for goal in makefile.rules if goal[0] not in ".%"][:1])
    return Outcome()


def _follow(sim: Simulation, command: Command, makefile: Makefile, targets: list[str]) -> None:
    """Follow the recipes that surely run: those of targets that are not files which may be up to date."""
    phony = makefile.rules[".PHONY"].needs if ".PHONY" in makefile.rules else []
    for target in targets:
        rule = makefile.rules.pop(target, None)
        if not rule or (target not in phony and sim.may_exist(command.cwd, target)):
            continue
        _follow(sim, command, makefile, rule.needs)
        for line in rule.recipe:
            sim.memory[make] = followed = sim.memory.get(make, 0) + 1
            if followed <= MAX_RECIPE_LINES and known(text := makefile.expand(line, target)):
                in_shell(sim, command, text.lstrip("@+- \t"))


def cmake(sim: Simulation, command: Command) -> Outcome:
    if command.args[:1] == ("-E",) and (program := _CMAKE_COMMANDS.get("".join(command.args[1:2]))):
        sim.options(command, "-Efr")
        return Outcome(output=sim.run(replace(command, argv=(*program, *command.args[2:]))).output)
    return sim.opaque(command)


@dataclass(frozen=True, slots=True)
class Builder:
    """A tool that first empties the folder that it is told to work in. The fields list options."""

    folder: str
    when: str = ""  # that make it do so; always, if there are none
    unless: str = ""

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        options = parse(command.args, self.folder)
        folder = options.value(*self.folder.split())
        empties = (not self.when or options.has(*self.when.split())) and not options.has(*self.unless.split())
        if folder and empties and sim.disk.find(command.cwd, folder):
            # Not a tree delete, since emptying its own last output is how such a tool is meant to be used.
            sim.bound(Op.DELETE, command.cwd, folder)
        return sim.opaque(command)


PROGRAMS: dict[str, Program] = {
    "make": make,
    "cmake": cmake,
    "pytest": Builder("--basetemp"),
    "vite": Builder("--outDir", when="--emptyOutDir"),
    "mkdocs": Builder("-d --site-dir", unless="--dirty"),
    "jekyll": Builder("-d --destination"),
    "hugo": Builder("-d --destination", when="--cleanDestinationDir"),
}
