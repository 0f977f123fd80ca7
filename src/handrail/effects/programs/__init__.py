"""What each external program does to the simulation. A family's module lists its programs in `PROGRAMS`."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from importlib import import_module

from handrail.effects.command import Command, Outcome, known
from handrail.effects.programs import scripts
from handrail.effects.programs.environment import doubt_variables
from handrail.effects.programs.lookup import find_program, is_system_program, program_name
from handrail.effects.reading import ALWAYS_READ
from handrail.effects.simulation import Program, Simulation

# Searched in order and imported on the way, so the everyday ones come first.
FAMILIES = (
    "readers",
    "filters",
    "removing",
    "copying",
    "making",
    "printing",
    "searching",
    "sed",
    "listing",
    "find",
    "xargs",
    "launchers",
    "wrappers",
    "packages",
    "builders",
    "patches",
    "editors",
    "perl",
    "awk",
    "downloads",
    "syncing",
    "remotes",
    "archives",
    "renaming",
    "scaffolders",
    "windows",
)

# These do not take their options as `getopt` does, and say for themselves what they cannot follow.
_OWN_SYNTAX = ("git", "find", "test", "[", "printf", "apply_patch")


def run_program(sim: Simulation, command: Command) -> Outcome:
    """Follow one program. The result stays complete only if the file, its variables and its options are all known."""
    from handrail.effects.final import note_final  # which uses this package's modules

    if not command.argv:
        return Outcome(ok=True)
    name = program_name(command.argv[0])
    if not known(name):
        return sim.opaque(command)
    note_final(sim, command)
    program, path = _listed(name) or _agent(sim, name), find_program(sim, command)
    if not path or is_system_program(sim, command.cwd, path):
        return _follow(sim, command, name, program) if program else sim.opaque(command)
    if scripts.is_script(sim, command, path, familiar=program is not None):
        return scripts.run_file(sim, replace(command, argv=(path, *command.args)))
    if program is None or not scripts.is_installed(sim, command, path):
        return sim.opaque(command)
    sim.doubt(command, f"{path} is not one of the system's programs")
    return replace(_follow(sim, command, name, program), ok=None)


def _follow(sim: Simulation, command: Command, name: str, program: Program) -> Outcome:
    doubt_variables(sim, command)
    if command.args in (("--help",), ("--version",)):
        return Outcome()
    outcome = program(sim, command)
    if not sim.options_checked and any(arg.startswith("-") for arg in command.args) and _must_list_options(name):
        sim.options(command, flags="")
    return outcome


def _must_list_options(name: str) -> bool:
    return not (name in ALWAYS_READ or name in _OWN_SYNTAX or name in _programs_of("windows") or not _listed(name))


def _agent(sim: Simulation, name: str) -> Program | None:
    from handrail.effects.programs.agents import program_named

    return program_named(sim.locations, name)


def is_known(sim: Simulation, spelt: str) -> bool:
    name = program_name(spelt)
    return bool(_listed(name) or _agent(sim, name))


@lru_cache(maxsize=1024)
def _listed(name: str) -> Program | None:
    if name == "git":
        from handrail.effects.git import git

        return git
    return next((table[name] for table in map(_programs_of, FAMILIES) if name in table), None)


def _programs_of(family: str) -> dict[str, Program]:
    programs: dict[str, Program] = import_module(f"{__name__}.{family}").PROGRAMS
    return programs
