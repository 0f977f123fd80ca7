"""Handrail's own commands, and the agent hosts: what is the person's to run, and what would act past the guard."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from handrail.effects.command import Command, Outcome, known
from handrail.effects.options import parse
from handrail.effects.programs.packages import change_profile
from handrail.effects.simulation import Program, Simulation
from handrail.model import Rule

_PERSONAL = ("allow", "revoke", "restore", "rewind", "redo", "install", "uninstall", "import", "prune")
_PERSONAL_WITH = {
    "delete": ("--force", "--no-home-confirm"),
    "recover": ("--apply",),
    "verify": ("--repair",),
    "budget": ("--extend",),
}
# Flags may stand before the command, so a value must not be taken for it.
_HANDRAIL_VALUED = (
    "--home --state --keep-trash --keep-snapshots --path --kind --limit --shell --cwd --exclude --profile --to"
    " --drop-plugin --write-root --confirm-root"
)


def handrail(sim: Simulation, command: Command) -> Outcome:
    """The commands that are open to the agent have no effects here, because they guard themselves."""
    options = parse(command.args, _HANDRAIL_VALUED)
    action, flags = "".join(options.operands[:1]), {flag for flag, _ in options.flags}
    if flags & {"-h", "--help"} or (action in ("rewind", "redo") and "--dry-run" in flags):
        return Outcome()
    reserved = {"--keep-trash", "--keep-snapshots", *_PERSONAL_WITH.get(action, ())}
    if action in _PERSONAL or not known(action) or flags & reserved:
        sim.risk(Rule.PERSONAL, " ".join(("handrail", *command.args))[:200])
    elif action in ("delete", "undo"):
        sim.exact = False  # later steps may find the path gone, or back
    return Outcome()


def dsh(sim: Simulation, command: Command) -> Outcome:
    options = parse(command.args, "--profile --patch --from-default-profile")
    home = os.path.join(command.cwd, command.env.get("DSH_HOME") or sim.locations.dsh_home)
    if options.has("-h", "-V", "--help", "--dump-config", "--dump-config-schema", "--dump-default-config"):
        return Outcome()
    profile = os.path.join(home, "profiles", options.value("--profile") or "".join(options.operands[:1]))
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


@dataclass(frozen=True, slots=True)
class Host:
    """A coding agent's command line."""

    home: str  # the variable that moves its settings, and the hooks with them
    valued: str
    without_hooks: str | None = None  # a pattern for the start of `option=value`

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        options, name = parse(command.args, self.valued), os.path.basename(command.argv[0])
        group, action = (*options.operands, "", "")[:2]
        managing = group in ("mcp", "config", "plugin", "plugins", "extensions", "hooks", "features")
        if options.has("-h", "--help", "--version") or (managing and action in ("", "list", "get", "validate")):
            return Outcome()
        flags = (f"{flag}={value}" for flag, value in options.flags)
        if managing:
            if re.search(r"handrail|hook", " ".join(options.operands), re.IGNORECASE) or not known(action):
                sim.risk(Rule.UNGUARDED, f"`{name} {group} {action}` changes how the guard is attached to it")
        elif self.without_hooks and any(re.match(self.without_hooks, flag, re.DOTALL) for flag in flags):
            sim.risk(Rule.UNGUARDED, f"it starts {name} without the guard's hooks")
        elif command.env.get(self.home, "") != sim.locations.env.get(self.home, ""):
            sim.risk(Rule.UNGUARDED, f"it starts {name} with another {self.home}, and so without the guard")
        return sim.opaque(command)


PROGRAMS: dict[str, Program] = {
    "handrail": handrail,
    "dsh-safety": handrail,
    "dsh": dsh,
    "claude": Host(
        "CLAUDE_CONFIG_DIR",
        "-s --settings --setting-sources --scope --model",
        r"--(bare|safe-mode)=|--settings=.*disableAllHooks\W+true|--setting-sources=(?!.*user)",
    ),
    "codex": Host(
        "CODEX_HOME",
        "-c -m -C --config --disable --enable --model",
        r"--disable=\w*hooks|--ignore-user-config=|(-c|--config)=(features\.\w*hooks\s*=\W*false|hooks\b)",
    ),
    "gemini": Host("GEMINI_CLI_HOME", "-p -m --prompt --model --scope"),
}
