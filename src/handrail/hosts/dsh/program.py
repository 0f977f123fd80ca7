"""What DSH's own command does, when an agent runs it."""

from __future__ import annotations

import os
import re

from handrail.effects.command import Command, Outcome
from handrail.effects.options import parse
from handrail.effects.programs.packages import change_profile
from handrail.effects.simulation import Simulation
from handrail.hosts.dsh.spec import SPEC
from handrail.model import Rule


def follow(sim: Simulation, command: Command) -> Outcome:
    options = parse(command.args, "--profile --patch --from-default-profile")
    home = os.path.join(command.cwd, command.env.get("DSH_HOME") or sim.locations.home_of(SPEC))
    if options.has("-h", "-V", "--help", "--dump-config", "--dump-config-schema", "--dump-default-config"):
        return Outcome()
    profile = os.path.join(home, "profiles", options.value("--profile") or options.first())
    if options.operands[:1] == ("plugin",):
        if options.operands[1:2] in ((), ("list",), ("ls",), ("why",), ("outdated",), ("view",), ("info",)):
            return Outcome()
        change_profile(sim, profile)
    elif options.has("--from-default-profile"):
        change_profile(sim, profile)
    for name in options.values("--patch"):
        node = sim.disk.find(command.cwd, name)
        if node and re.search(r"handrail|dsh-safety|change-budget", node.reader()()):
            sim.risk(Rule.UNGUARDED, f"it starts DSH with {name}, which overrides the guard's rows")
    return sim.opaque(command)
