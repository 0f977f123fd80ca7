"""Programs that rename many files by a pattern."""

from __future__ import annotations

import os
import re

from handrail.effects.command import UNKNOWN, Command, Outcome, known
from handrail.effects.disk import Kind
from handrail.effects.globs import glob
from handrail.effects.options import parse
from handrail.effects.programs.sed import substitute
from handrail.effects.programs.streams import content, lines
from handrail.effects.scene import Program, Scene

_SUBSTITUTION = re.compile(r"s([^\w\s\\])((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1(\w*);?")


def rename(scene: Scene, command: Command) -> Outcome:
    """Two programs have this name: Perl's takes an expression, and util-linux's takes two texts."""
    options, cwd = parse(command.args, "-e -E"), command.cwd
    words = [*options.values("-e", "-E")[:1], *options.operands]
    if options.has("-n", "--no-act", "--nono", "--dry-run") or not words:
        return Outcome()
    if options.has("-e", "-E") or re.match(r"(s|y|tr)\W.*\W\w*$|.*\$_", words[0]):
        names = words[1:] or lines(content(scene, command, "-")(), "\0" if options.has("-0", "--null") else "\n")
        moves = [(name, _by_expression(words[0], name)) for name in names]
        replaces = options.has("-f", "--force")
    else:
        count = -1 if options.has("-a", "--all") else 1
        moves = [(name, name.replace(words[0], words[1], count) if known(words[0]) else None) for name in words[2:]]
        replaces = not options.has("-o", "--no-overwrite")
    for name, new in moves:
        if new is None:
            scene.move(cwd, name, os.path.join(os.path.dirname(name), UNKNOWN) if replaces else UNKNOWN)
        elif new != name and (replaces or not scene.disk.find(cwd, new, follow=False)):
            scene.move(cwd, name, new)
    return Outcome()


def _by_expression(expression: str, name: str) -> str | None:
    if expression in ("y/A-Z/a-z/", "y/a-z/A-Z/"):
        return name.lower() if expression[2] == "A" else name.upper()
    found = _SUBSTITUTION.fullmatch(expression)
    result = substitute(name, *found.groups()[1:], dialect="perl") if found else None
    return result[0] if result else None


def mmv(scene: Scene, command: Command) -> Outcome:
    options, cwd = parse(command.args), command.cwd
    if options.has("-n"):
        return Outcome()
    scene.opaque(command)
    if len(options.operands) != 2 or options.has("-c", "-o", "-a", "-l", "-s") or options.operands[0].count("*") > 4:
        return Outcome()
    pattern, template = options.operands
    shape = re.escape(pattern).replace(r"\*", "(.*?)").replace(r"\?", "(.)")
    for name in glob(scene.disk, cwd, pattern):
        found = re.fullmatch(shape, name)
        parts = {f"#{index}": part for index, part in enumerate(found.groups() if found else (), 1)}
        new = "".join(
            parts.get(piece, UNKNOWN if piece[:1] == "#" else piece) for piece in re.split(r"(#\w)", template)
        )
        into_folder = scene.disk.kind(cwd, new) is Kind.FOLDER
        scene.move(cwd, name, os.path.join(new, os.path.basename(name)) if into_folder else new)
    return Outcome()


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("rename", "prename", "perl-rename", "file-rename", "rename.ul"), rename),
    "mmv": mmv,
}
