"""What each external program does to the simulation. A family's module lists its programs in `PROGRAMS`."""

from __future__ import annotations

import re
from functools import lru_cache
from importlib import import_module

from handrail.effects.command import Command, Outcome, known
from handrail.effects.programs import scripts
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
    "agents",
    "windows",
)

_SUFFIX = re.compile(r"\.(exe|com|cmd|bat|ps1)$", re.IGNORECASE)
_GNU = re.compile(r"^g(?=..)")
_VERSION = re.compile(r"(?<=[a-z])-?\d+(\.\d+)*t?$")


def run_program(sim: Simulation, command: Command) -> Outcome:
    """Follow one program, named by a path or by a bare name."""
    if not command.argv:
        return Outcome(ok=True)
    name = re.split(r"[\\/]", command.argv[0])[-1]
    if not known(name):
        return sim.opaque(command)
    program = _program(name)
    if script := scripts.locate(sim, command, familiar=program is not None):
        return scripts.run_file(sim, script)
    if program is None:
        return sim.opaque(command)
    if command.args in (("--help",), ("--version",)):
        return Outcome()
    return program(sim, command)


@lru_cache(maxsize=1024)
def _program(name: str) -> Program | None:
    """Look a name up as it is, then without a version (`python3.12`) or the `g` of GNU tools on a Mac."""
    name = _SUFFIX.sub("", name).lower()
    return _listed(name) or _listed(_VERSION.sub("", name)) or _listed(_GNU.sub("", name))


def _listed(name: str) -> Program | None:
    if name == "git":
        from handrail.effects.git import git

        return git
    tables = (import_module(f"{__name__}.{family}").PROGRAMS for family in FAMILIES)
    return next((table[name] for table in tables if name in table), None)
