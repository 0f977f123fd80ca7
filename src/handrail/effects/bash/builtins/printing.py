"""`echo` and `printf`."""

from __future__ import annotations

import re
import shlex

from handrail.effects.bash.assignments import assign_text
from handrail.effects.bash.limits import ITEMS_PER_STEP
from handrail.effects.bash.parameters import REFERENCE
from handrail.effects.bash.shell import Branches, Shell
from handrail.effects.bash.text import NONEMPTY, certain, plain
from handrail.effects.command import UNKNOWN, stream
from handrail.syntax.bash import escapes

_ECHO_FLAGS = re.compile(r"-[neE]+")
_DIRECTIVE = re.compile(r"%([-+ #0]*+)(\*|\d*+)(?:\.(\*|\d*+))?(\([^)]*\)T|.?)", re.S)
_DECIMAL = re.compile(r"0?|[-+]?[1-9][0-9]{0,17}")


def echo(shell: Shell, argv: list[str]) -> Branches:
    first = next((index for index, arg in enumerate(argv) if index and not _ECHO_FLAGS.fullmatch(arg)), len(argv))
    flags = "".join(argv[1:first])
    text = " ".join(argv[first:]) + ("" if "n" in flags else "\n")
    if flags.rfind("e") > flags.rfind("E"):
        text = escapes.unescape(text.partition("\\c")[0], escapes.ECHO)
    shell.print(stream(plain(text)))
    return shell.ending(0)


def printf(shell: Shell, argv: list[str]) -> Branches:
    name, args = (argv[2], argv[3:]) if argv[1:2] == ["-v"] and argv[2:] else ("", argv[1:])
    if args[:1] == ["--"]:
        args = args[1:]
    elif not args or (args[0].startswith("-") and args[0] != "-"):
        return shell.ending(2)
    text = _formatted(shell, args[0], args[:0:-1]) if args else ""
    if target := REFERENCE.fullmatch(name):
        assign_text(shell, target[1], target[2], text)
    else:
        shell.print(stream(plain(text)))
    return shell.ending(0 if certain(text) else None)


def _formatted(shell: Shell, template: str, pending: list[str]) -> str:
    """`pending` holds the arguments, last first. The template is used again until they run out."""
    parts: list[str] = []
    while True:
        left, at = len(pending), 0
        for found in _DIRECTIVE.finditer(template):
            parts += [escapes.unescape(template[at : found.start()], escapes.FORMAT), _converted(found, pending)]
            shell.sim.step(2 + len(parts[-1]) // ITEMS_PER_STEP)
            at = found.end()
        parts.append(escapes.unescape(template[at:], escapes.FORMAT))
        shell.sim.step(len(template) // ITEMS_PER_STEP)
        if len(pending) in (0, left):
            return "".join(parts)


def _converted(directive: re.Match[str], pending: list[str]) -> str:
    def take() -> str:
        return pending.pop() if pending else ""

    if directive[0] == "%%":
        return "%"
    flags, kind = directive[1], directive[4]
    width, precision = (take() if size == "*" else size for size in directive.group(2, 3))
    value = take()
    if not re.fullmatch(r"-?\d{0,4}\.\d{0,4}", f"{width}.{precision or ''}", re.A):
        return UNKNOWN
    spec = f"%{flags}{width}{'' if precision is None else '.' + precision}"
    if kind in ("s", "b", "q", "c"):
        text = {"b": escapes.unescape(value, escapes.ECHO), "q": shlex.quote(value), "c": value[:1]}.get(kind, value)
        return f"{spec}s" % text
    if kind in ("d", "i", "u", "x", "X", "o") and _DECIMAL.fullmatch(value) and (kind in "di" or "-" not in value):
        return f"{spec}{kind}" % int(value or 0)
    return NONEMPTY
