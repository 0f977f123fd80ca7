"""Bash's builtins. Each takes a shell and the whole command, and returns the branches that it ends on."""

from __future__ import annotations

from collections.abc import Callable

from handrail.effects.bash import conditions
from handrail.effects.bash.builtins import control, folders, printing, reading, variables
from handrail.effects.bash.shell import Branches, Shell
from handrail.effects.command import UNKNOWN_STREAM
from handrail.effects.options import parse
from handrail.syntax.bash.simple import DECLARATIONS


def _harmless(shell: Shell, argv: list[str]) -> Branches:
    shell.print(UNKNOWN_STREAM)
    return shell.ending(None)


def _not_followed(shell: Shell, argv: list[str]) -> Branches:
    if len(argv) > 1:
        shell.sim.opaque(shell.command(tuple(argv)))
        shell.sim.has_unknown_targets = True  # any later name may now start something else
    return _harmless(shell, argv)


def _harmless_with(flags: str) -> Callable[[Shell, list[str]], Branches]:
    def builtin(shell: Shell, argv: list[str]) -> Branches:
        return _not_followed(shell, argv) if parse(argv[1:], flags=flags).unknown else _harmless(shell, argv)

    return builtin


_HARMLESS = "bg caller complete dirs fg help times type ulimit umask"

BUILTINS: dict[str, Callable[[Shell, list[str]], Branches]] = {
    **dict.fromkeys(_HARMLESS.split(), _harmless),
    **dict.fromkeys(("disown", "kill", "unalias", "wait"), lambda shell, argv: shell.ending(None)),
    **dict.fromkeys(("alias", "enable", "fc", "history"), _not_followed),
    "compgen": _harmless_with("-abcdefguvA"),
    "hash": _harmless_with("-dlrt"),
    "jobs": _harmless_with("-lnprs"),
    **dict.fromkeys((":", "true"), lambda shell, argv: shell.ending(0)),
    "false": lambda shell, argv: shell.ending(1),
    **dict.fromkeys(("test", "["), conditions.test),
    "cd": folders.cd,
    "pushd": folders.pushd,
    "popd": folders.popd,
    "pwd": folders.pwd,
    "echo": printing.echo,
    "printf": printing.printf,
    "read": reading.read,
    **dict.fromkeys(("mapfile", "readarray"), reading.mapfile),
    **dict.fromkeys(DECLARATIONS, variables.declare_expanded),
    "unset": variables.unset,
    "let": variables.let,
    "set": variables.set_,
    "shopt": variables.shopt,
    "shift": variables.shift,
    "getopts": variables.getopts,
    "eval": control.eval_,
    **dict.fromkeys(("source", "."), control.source),
    "trap": control.trap,
    **dict.fromkeys(("exit", "return"), control.leave),
    **dict.fromkeys(("break", "continue"), control.leave_loop),
}
