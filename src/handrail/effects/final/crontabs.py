"""Installing a crontab, which replaces the old one unless it was built from it."""

from __future__ import annotations

from handrail.effects.command import Command, known
from handrail.effects.options import parse
from handrail.effects.programs.streams import content
from handrail.effects.simulation import Simulation


def replaces_crontab(sim: Simulation, command: Command) -> bool:
    options = parse(command.args, "-u --user")
    if options.has("-l", "--list"):
        sim.memory[replaces_crontab] = True
    if any(flag not in ("-u", "--user", "-i") for flag, _ in options.flags):
        return False
    # What `crontab -l` prints is not known, and so neither is a text that holds it.
    was_listed = replaces_crontab in sim.memory
    return not was_listed or known(content(sim, command, options.first("-"))())
