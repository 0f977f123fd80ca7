"""The tests of `[[ ... ]]`, `[` and `test`. An answer that cannot be told is None."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable

from handrail.effects.bash.arithmetic import evaluate
from handrail.effects.bash.fields import Mode
from handrail.effects.bash.patterns import escaped, matches
from handrail.effects.bash.shell import Branches, Shell
from handrail.effects.bash.text import NONEMPTY, certain, is_filled, plain
from handrail.effects.bash.words import Expander
from handrail.effects.command import UNKNOWN, known
from handrail.effects.disk import Node, NodeKind
from handrail.effects.logic import all_of, any_of, negated
from handrail.effects.programs.patterns import regex
from handrail.effects.programs.streams import Subset
from handrail.syntax.bash.conditions import BINARY, UNARY
from handrail.syntax.bash.tree import Test

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_KINDS = {"-f": NodeKind.FILE, "-d": NodeKind.FOLDER, "-L": NodeKind.LINK, "-h": NodeKind.LINK}
_ACCESS = {"-r": os.R_OK, "-w": os.W_OK, "-x": os.X_OK}
_INTEGER = re.compile(r"\s*[-+]?[0-9]{1,18}\s*")


def follow_test(node: Test, shell: Shell) -> Branches:
    expander, symbol = Expander(shell, deciding=True), node.operator
    left = expander.text(node.operands[0])
    if len(node.operands) == 1:
        return _ending(shell, _unary(shell, symbol, left), [symbol, left])
    if symbol in ("=", "==", "!="):
        fold = str.lower if "nocasematch" in shell.options else str
        answer = matches(shell.sim, fold(expander.pattern(node.operands[1].parts)), fold(left))
        return _ending(shell, negated(answer) if symbol == "!=" else answer)
    if symbol == "=~":
        pieces = expander.pieces(node.operands[1].parts)
        quoted = (re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", t) if mode is Mode.QUOTED else t for t, mode in pieces)
        return _ending(shell, _search(shell, "".join(quoted), left))
    right = expander.text(node.operands[1])
    if symbol in _COMPARISONS:
        return _ending(shell, _compare(symbol, evaluate(shell, left), evaluate(shell, right)))
    return _ending(shell, None)  # by the locale's order, or by the files' times


def test(shell: Shell, argv: list[str]) -> Branches:
    if argv[0] == "[" and argv[-1] != "]":
        return shell.ending(2)
    args = argv[1 : -1 if argv[0] == "[" else None]
    try:
        return _ending(shell, _expression(shell, args), args)
    except ValueError:
        return shell.ending(2 if certain("".join(args)) else None)


def _ending(shell: Shell, answer: bool | None, args: list[str] | None = None) -> Branches:
    if answer is None and args and args[:-1] in (["-d"], ["!", "-d"]):
        there, inverted = shell.fork(), args[0] == "!"
        there.folders |= {os.path.normpath(shell.sim.disk.absolute(shell.cwd, plain(args[-1])))}
        return there.answering(not inverted) + shell.answering(inverted)
    return shell.answering(answer)


def _expression(shell: Shell, args: list[str]) -> bool | None:
    shell.sim.step(len(args))
    if len(args) < 2:
        return is_filled("".join(args))
    if len(args) == 3 and args[1] in BINARY:
        return _binary(shell, *args)
    if len(args) > 4 and "(" in args:
        return None
    for joiner, combine in (("-o", any_of), ("-a", all_of)):
        if joiner in args[1:-1] and not (len(args) == 4 and args[0] == "!" and args[2] == joiner):
            at = args.index(joiner, 1)
            return combine([_expression(shell, args[:at]), _expression(shell, args[at + 1 :])])
    if args[0] == "!":
        return negated(_expression(shell, args[1:]))
    if len(args) == 2 and args[0] in UNARY:
        return _unary(shell, *args)
    if (args[0], args[-1]) == ("(", ")"):
        return _expression(shell, args[1:-1])
    raise ValueError


def _binary(shell: Shell, left: str, symbol: str, right: str) -> bool | None:
    if symbol in ("=", "==", "!="):
        left, right = (right, left) if not left else (left, right)
        answer = matches(shell.sim, escaped(right), left) if not certain(left + right) else left == right
        return negated(answer) if symbol == "!=" else answer
    if not certain(left + right):
        return None
    if symbol in _COMPARISONS:
        if not (_INTEGER.fullmatch(left) and _INTEGER.fullmatch(right)):
            raise ValueError
        return _compare(symbol, int(left), int(right))
    return {"<": left < right, ">": left > right}.get(symbol)


def _compare(symbol: str, left: int | None, right: int | None) -> bool | None:
    return None if left is None or right is None else _COMPARISONS[symbol](left, right)


def _search(shell: Shell, pattern: str, text: str) -> bool | None:
    expression = regex(plain(pattern), "extended", ignore_case="nocasematch" in shell.options)
    shell.sim.step(20 + len(text))
    if not expression or not expression.handles(plain(text)):
        shell.set("BASH_REMATCH", {0: UNKNOWN})
        return None
    found = expression.compiled.search(text)
    shell.set("BASH_REMATCH", dict(enumerate((found[0], *found.groups("")))) if found else {})
    return bool(found)


def _unary(shell: Shell, symbol: str, text: str) -> bool | None:
    sim = shell.sim
    if symbol in ("-n", "-z"):
        return is_filled(text) if symbol == "-n" else negated(is_filled(text))
    if symbol == "-v":
        value = shell.get(text) if text.isidentifier() else NONEMPTY
        return None if value in (UNKNOWN, NONEMPTY) else value is not None
    if not text:
        return False
    if symbol in ("-t", "-o", "-R") or not sim.exact or not certain(sim.disk.absolute(shell.cwd, text)):
        return None
    node = sim.disk.find(shell.cwd, text, follow=symbol not in ("-L", "-h"))
    if node is None or (text.endswith("/") and not node.is_folder):
        return False
    if symbol in _KINDS:
        return node.kind is _KINDS[symbol]
    if symbol in _ACCESS:
        return (node.source and not sim.changes and os.access(node.source, _ACCESS[symbol])) or None
    if symbol in ("-e", "-a"):
        return True
    return _has_content(node) if symbol == "-s" else None


def _has_content(node: Node) -> bool | None:
    text = node.reader()()
    return bool(text) if known(text) and not isinstance(text, Subset) else None
