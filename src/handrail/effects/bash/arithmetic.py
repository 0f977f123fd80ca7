"""Bash's arithmetic on 64-bit integers. A value that is not known is None."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import partial

from handrail.effects.bash.shell import Shell
from handrail.effects.bash.text import NONEMPTY, certain, numeral
from handrail.effects.command import UNKNOWN
from handrail.effects.logic import all_of, negated

Number = int | None

_TOKEN = re.compile(
    rf"[A-Za-z_]\w*+\[(?:[^][]|\[[^][]*+\])*+\]|[\w#{UNKNOWN}{NONEMPTY}]++"
    r"|\+\+|--|\*\*|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S"
)
_NAME = re.compile(r"([A-Za-z_]\w*)(?:\[(.*)\])?", re.A | re.S)
_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,17}")
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %", "**")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_ASSIGNMENTS = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="])
_MAX_DEPTH = 16  # of variables that hold expressions


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
    "**": lambda left, right: pow(left, right, 2**64),
    "<<": lambda left, right: left << right % 64, ">>": lambda left, right: left >> right % 64,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "&&": lambda left, right: bool(left and right), "||": lambda left, right: bool(left or right),
}  # fmt: skip
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": operator.pos, "!": operator.not_, "~": operator.inv}


def evaluate(shell: Shell, text: str, depth: int = 0) -> Number:
    if _DECIMAL.fullmatch(text):
        return int(text)
    try:
        return _Expression(shell, text, depth).whole()
    except (ValueError, ZeroDivisionError):
        if certain(text):
            shell.sim.gap("an arithmetic expression is not valid")
        return None


def key_of(shell: Shell, name: str, subscript: str) -> int | str | None:
    """Return the key that a subscript stands for in an array, if that is known."""
    variable = shell.variable(shell.resolved(name))
    if "A" in variable.flags:
        return subscript if certain(subscript) else None
    index = evaluate(shell, subscript)
    return index + next_index(elements(shell, name)) if index is not None and index < 0 else index


def elements(shell: Shell, name: str) -> dict[int | str, str]:
    value = shell.variable(shell.resolved(name)).value
    shell.sim.step(len(value or "") // 50)
    if value is None:
        return {}
    return {0: value} if isinstance(value, str) else dict(value)


def next_index(array: dict[int | str, str]) -> int:
    return max((key for key in array if isinstance(key, int)), default=-1) + 1


def element(shell: Shell, name: str, subscript: str) -> str | None:
    key, array = key_of(shell, name, subscript), elements(shell, name)
    if key is not None and (key in array or certain("".join(array.values()))):
        return array.get(key)
    return UNKNOWN  # what is not known may be any number of elements


def set_element(shell: Shell, name: str, subscript: str, value: str) -> None:
    key, array = key_of(shell, name, subscript), elements(shell, name)
    shell.set(name, {0: UNKNOWN} if key is None else {**array, key: value})


class _Expression:
    def __init__(self, shell: Shell, text: str, depth: int) -> None:
        self.shell, self.depth = shell, depth
        self.tokens: list[str] = ["", "", *reversed(_TOKEN.findall(text))]
        self.runs: bool | None = True  # whether the operand being read is evaluated, given `&&`, `||` and `?:`
        shell.sim.step(len(self.tokens))

    def whole(self) -> Number:
        if self.depth > _MAX_DEPTH:
            raise ValueError
        value = self._list() if self.tokens[-1] else 0
        self._expect("")
        return value

    def _take(self, token: str) -> bool:
        if found := self.tokens[-1] == token:
            self.tokens.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise ValueError

    def _list(self) -> Number:
        value = self._assignment()
        while self._take(","):
            value = self._assignment()
        return value

    def _assignment(self) -> Number:
        if self.tokens[-2] in _ASSIGNMENTS:
            name, symbol, value = self.tokens.pop(), self.tokens.pop(), self._assignment()
            return self._store(name, value if symbol == "=" else self._apply(symbol[:-1], self._load(name), value))
        condition = self._binary(0)
        if not self._take("?"):
            return condition
        chosen = None if condition is None else bool(condition)
        first = self._only_if(chosen, self._list)
        self._expect(":")
        second = self._only_if(negated(chosen), self._assignment)
        if chosen is None:
            return None
        return first if chosen else second

    def _binary(self, lowest: int) -> Number:
        left = self._unary()
        while (level := _PRECEDENCE.get(self.tokens[-1], -1)) >= lowest:
            symbol = self.tokens.pop()
            needed: bool | None = True
            if symbol in ("&&", "||"):
                needed = None if left is None else bool(left) == (symbol == "&&")
            right = self._only_if(needed, partial(self._binary, level if symbol == "**" else level + 1))
            left = self._apply(symbol, left, 0 if needed is False else right)
        return left

    def _unary(self) -> Number:
        if not (token := self.tokens.pop()):
            raise ValueError
        if token in ("++", "--"):
            return self._store(self.tokens[-1], self._apply(token[0], self._load(self.tokens.pop()), 1))
        if token in _UNARY:
            return None if (value := self._unary()) is None else int(_UNARY[token](value))
        if token == "(":
            value = self._list()
            self._expect(")")
            return value
        if not certain(token):
            return None
        if token[0].isdigit():
            base, _, digits = token.rpartition("#")
            is_octal = digits.startswith("0") and digits.isdigit()
            return _wrapped(int(digits, int(base or (8 if is_octal else 0))))
        value = self._load(token)
        if self.tokens[-1] in ("++", "--"):
            self._store(token, self._apply(self.tokens.pop()[0], value, 1))
        return value

    def _only_if(self, condition: bool | None, read: Callable[[], Number]) -> Number:
        outer = self.runs
        self.runs = all_of([outer, condition])
        value = read()
        self.runs = outer
        return value

    def _apply(self, symbol: str, left: Number, right: Number) -> Number:
        if left is None or right is None or self.runs is False:
            return None
        return _wrapped(_BINARY[symbol](left, right))

    def _load(self, token: str) -> Number:
        name, subscript = _reference(token)
        if self.runs is False:
            return None
        value = self.shell.get(name) if subscript is None else element(self.shell, name, subscript)
        return evaluate(self.shell, value or "0", self.depth + 1)

    def _store(self, token: str, value: Number) -> Number:
        name, subscript = _reference(token)
        text = numeral(value if self.runs else None)
        if self.runs is not False and subscript is None:
            self.shell.set(name, text)
        elif self.runs is not False and subscript is not None:
            set_element(self.shell, name, subscript, text)
        return value


def _reference(token: str) -> tuple[str, str | None]:
    if not (found := _NAME.fullmatch(token)):
        raise ValueError
    return found[1], found[2]


def _wrapped(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63
