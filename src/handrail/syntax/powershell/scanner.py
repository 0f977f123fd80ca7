"""The parser's place in the text, and the strings and variables that read alike in every mode."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from handrail.errors import LimitError, ParseError
from handrail.syntax.powershell.tree import (
    Body,
    ExpandableString,
    Expression,
    LiteralValue,
    Subexpression,
    VariableReference,
)

MAX_DEPTH = 80  # a statement counts one level and so does an operand, which makes 40 brackets
MAX_TOKENS = 30_000

# PowerShell takes typographic quotes and dashes for the plain ones.
_PLAIN = str.maketrans("\u2018\u2019\u201a\u201b\u201c\u201d\u201e\u2013\u2014\u2015", "''''\"\"\"---")

_SPACE = r"[^\S\r\n]+|`\r\n|`\s|<#.*?#>|#[^\r\n]*"
_BLANKS = re.compile(f"(?:{_SPACE})*+", re.DOTALL)
_LINES = re.compile(rf"(?:{_SPACE}|[\r\n])*+", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:\{((?:[^`{}]|`.)++)\}|([$^?])|(\w(?:[\w?]|:(?=[\w?]))*+))", re.DOTALL)
_SINGLE = re.compile(r"'((?:[^']|'')*+)'")
_HERE_START = re.compile(r"""@(['"])[^\S\r\n]*(?:\r\n|\r|\n)""")
_ESCAPE = re.compile(r"`(?:u\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\}|(.))", re.DOTALL)
_ESCAPES = {"0": "\0", "a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_IN_QUOTES = re.compile(r'[^"`$]+')
_IN_HERE = re.compile(r'(?:[^\r\n`$]|\r?\n(?!"@))++')
_HERE_END = re.compile(r'(?:\r\n|\r|\n)"@')
_IN_WORD = re.compile(r"""[^\s{}();,|&'"`$]+""")
WORD_END = re.compile(r"[\s{}();,|&]|\Z")


class PowerShellScanner(ABC):
    def __init__(self, source: str) -> None:
        self.source = source
        self.text = source.translate(_PLAIN)  # what is matched; content is taken from `source`
        self.at = 0
        self.variables: list[str] = []
        self._depth = self._tokens = 0

    @abstractmethod
    def body(self, closer: str) -> Body:
        """Read statements up to and including `closer`."""

    def sees(self, start: str | tuple[str, ...]) -> bool:
        return self.text.startswith(start, self.at)

    def looks(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.at)

    def take(self, start: str) -> bool:
        if found := self.sees(start):
            self._advance(self.at + len(start))
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if (found := pattern.match(self.text, self.at)) and found.end() > self.at:
            self._advance(found.end())
        return found

    def _advance(self, to: int) -> None:
        self.at = to
        self._tokens += 1
        if self._tokens > MAX_TOKENS:
            raise LimitError(f"the PowerShell text has more than {MAX_TOKENS} words, signs and spaces")

    def expect(self, start: str) -> None:
        self.lines()
        if not self.take(start):
            self.fail(f"`{start}` is missing")

    def blanks(self) -> None:
        self.match(_BLANKS)
        if self.sees("<#"):
            self.fail("a comment is not closed")

    def lines(self) -> None:
        self.match(_LINES)
        self.blanks()

    def after_lines(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Take `pattern` if it comes next, on this line or a later one."""
        start = self.at
        self.lines()
        if not (found := self.match(pattern)):
            self.at = start
        return found

    def fail(self, problem: str) -> NoReturn:
        line = self.text.count("\n", 0, self.at) + 1
        raise ParseError(f"{problem} on line {line}")

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise LimitError(f"the PowerShell text is nested more than {MAX_DEPTH // 2} deep")
        yield
        self._depth -= 1

    def variable(self) -> VariableReference | None:
        if not (found := self.match(_VARIABLE)):
            return None
        spelling = found[2] or found[3] or found[1].replace("`", "")
        if found[3] and self.sees(":") and not self.sees("::"):
            self.fail("a variable name ends in a colon")
        return self.named(spelling)

    def named(self, spelling: str) -> VariableReference:
        self.variables.append(spelling.lower())
        return VariableReference(spelling.lower(), spelling)

    def string(self) -> Expression | None:
        if self.sees("'"):
            return LiteralValue(self._single())
        if self.take('"'):
            return _joined(self._double())
        if not (opened := self.match(_HERE_START)):
            return None
        if self.take(opened[1] + "@"):
            return LiteralValue("")
        return _joined(self._here()) if opened[1] == '"' else LiteralValue(self._literal_here())

    def word(self) -> Expression:
        """Read an argument that does not start with a quote, though it may hold some."""
        parts: list[Expression] = []
        start = self.at
        while not self.looks(WORD_END):
            if self.sees("'"):
                parts.append(LiteralValue(self._single()))
            elif self.take('"'):
                parts += self._double()
            else:
                parts.append(self._part(_IN_WORD))
        if self.at == start:
            self.fail("an argument is missing")
        return _joined(parts, bare=True)

    def _single(self) -> str:
        if not (found := self.match(_SINGLE)):
            self.fail("a string is not closed")
        return self.source[found.start(1) : found.end(1)].replace("''", "'")

    def _double(self) -> list[Expression]:
        parts: list[Expression] = []
        while True:
            if self.take('""'):
                parts.append(LiteralValue('"'))
            elif self.take('"'):
                return parts
            else:
                parts.append(self._part(_IN_QUOTES))

    def _here(self) -> list[Expression]:
        parts: list[Expression] = []
        while not self.match(_HERE_END):
            parts.append(self._part(_IN_HERE))
        return parts

    def _literal_here(self) -> str:
        if not (end := re.compile(r"(?:\r\n|\r|\n)'@").search(self.text, self.at)):
            self.fail("a here-string is not closed")
        start, self.at = self.at, end.end()
        return self.source[start : end.start()]

    def _part(self, plain: re.Pattern[str]) -> Expression:
        start = self.at
        if start >= len(self.text):
            self.fail("a string is not closed")
        if escape := self.match(_ESCAPE):
            char = chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], self.source[start + 1])
            return LiteralValue(char)
        if self.take("$("):
            return Subexpression("$(", self.body(")"))
        if variable := self.variable():
            return variable
        if self.sees("${"):
            self.fail("a variable name is not closed")
        if not self.match(plain):
            self._advance(start + 1)
        return LiteralValue(self.source[start : self.at])


def _joined(parts: list[Expression], *, bare: bool = False) -> Expression:
    constants = [str(part.value) for part in parts if isinstance(part, LiteralValue)]
    if len(constants) == len(parts):
        return LiteralValue("".join(constants), bare)
    return ExpandableString(tuple(parts), bare)
