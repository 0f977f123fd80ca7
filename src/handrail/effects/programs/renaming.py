"""Programs that rename many files by a pattern."""

from __future__ import annotations

import os
import re

from handrail.effects.command import UNKNOWN, Command, Outcome, known
from handrail.effects.programs.sed import substitute
from handrail.effects.programs.streams import content, lines
from handrail.effects.simulation import Program, Simulation

_SUBSTITUTION = re.compile(r"s([^\w\s\\])((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1(\w*);?")


def rename(sim: Simulation, command: Command) -> Outcome:
    """Two programs have this name: Perl's takes an expression, and util-linux's takes two texts."""
    flags = "-0afnov --all --dry-run --force --no-act --no-overwrite --nono --null --verbose"
    options, cwd = sim.options(command, flags, "-e -E"), command.cwd
    words = [*options.values("-e", "-E")[:1], *options.operands]
    if options.has("-n", "--no-act", "--nono", "--dry-run") or not words:
        return Outcome()
    if options.has("-e", "-E") or re.match(r"(s|y|tr)\W.*\W\w*$|.*\$_", words[0]):
        names = words[1:] or lines(content(sim, command, "-")(), "\0" if options.has("-0", "--null") else "\n")
        moves = [(name, _by_expression(words[0], name)) for name in names]
        replaces = options.has("-f", "--force")
    else:
        count = -1 if options.has("-a", "--all") else 1
        moves = [(name, name.replace(words[0], words[1], count) if known(words[0]) else None) for name in words[2:]]
        replaces = not options.has("-o", "--no-overwrite")
    for name, new in moves:
        if new is None:
            sim.move(cwd, name, os.path.join(os.path.dirname(name), UNKNOWN) if replaces else UNKNOWN)
        elif new != name and (replaces or not sim.disk.find(cwd, new, follow=False)):
            sim.move(cwd, name, new)
    return Outcome()


def _by_expression(expression: str, name: str) -> str | None:
    if expression in ("y/A-Z/a-z/", "y/a-z/A-Z/"):
        return name.lower() if expression[2] == "A" else name.upper()
    found = _SUBSTITUTION.fullmatch(expression)
    result = substitute(name, *found.groups()[1:], dialect="perl") if found else None
    return result[0] if result else None


PROGRAMS: dict[str, Program] = dict.fromkeys(("rename", "prename", "perl-rename", "file-rename", "rename.ul"), rename)
