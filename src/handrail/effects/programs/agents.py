"""Handrail's own commands, and the agent hosts: what is the person's to run, and what would act past the guard."""

from __future__ import annotations

import os
import re
from functools import partial

from handrail.effects.command import Command, Outcome, known
from handrail.effects.options import parse
from handrail.effects.simulation import Program, Simulation
from handrail.model import Rule
from handrail.personal import personal_part
from handrail.settings import HostSpec, Locations

# Flags may stand before the command, so a value must not be taken for it.
_HANDRAIL_VALUED = (
    "--home --state --keep-trash --keep-snapshots --path --kind --limit --shell --cwd --exclude --profile --to"
    " --drop-plugin --write-root --confirm-root --host --step --before --after --port"
)


def program_named(locations: Locations, name: str) -> Program | None:
    """Return what follows Handrail's command, or a host's."""
    if name in locations.own_names:
        return handrail
    if spec := next((spec for spec in locations.hosts if spec.program == name), None):
        own = spec.part("program")
        return own.follow if own else partial(_host, spec)
    return None


def handrail(sim: Simulation, command: Command) -> Outcome:
    """The commands that are open to the agent have no effects here, because they guard themselves."""
    options = parse(command.args, _HANDRAIL_VALUED)
    action, flags = "".join(options.operands[:1]), {flag for flag, _ in options.flags}
    if personal_part(action, flags, options.operands[1:]) or not (known(action) or flags & {"-h", "--help"}):
        sim.risk(Rule.PERSONAL, " ".join(("handrail", *command.args))[:200])
    elif action in ("delete", "undo"):
        sim.exact = False  # later steps may find the path gone, or back
    return Outcome()


def _host(spec: HostSpec, sim: Simulation, command: Command) -> Outcome:
    options, name = parse(command.args, spec.valued_options), os.path.basename(command.argv[0])
    group, action = (*options.operands, "", "")[:2]
    managing = group in ("mcp", "config", "plugin", "plugins", "extensions", "hooks", "features")
    if options.has("-h", "--help", "--version") or (managing and action in ("", "list", "get", "validate")):
        return Outcome()
    flags = (f"{flag}={value}" for flag, value in options.flags)
    if managing:
        if re.search(r"handrail|hook", " ".join(options.operands), re.IGNORECASE) or not known(action):
            sim.risk(Rule.UNGUARDED, f"`{name} {group} {action}` changes how the guard is attached to it")
    elif spec.options_without_hooks and any(re.match(spec.options_without_hooks, flag, re.DOTALL) for flag in flags):
        sim.risk(Rule.UNGUARDED, f"it starts {name} without the guard's hooks")
    elif switch := next((one for one in spec.variables_without_hooks if _is_on(command.env.get(one, ""))), None):
        sim.risk(Rule.UNGUARDED, f"it starts {name} with {switch} set, and so without the guard")
    elif command.env.get(spec.home_variable, "") != sim.locations.env.get(spec.home_variable, ""):
        sim.risk(Rule.UNGUARDED, f"it starts {name} with another {spec.home_variable}, and so without the guard")
    return sim.opaque(command)


def _is_on(value: str) -> bool:
    return value.lower() not in ("", "0", "false")
