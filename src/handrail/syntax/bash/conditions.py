"""Reading the expression of a `[[ ... ]]`."""

from __future__ import annotations

import re

from handrail.syntax.bash.scanner import END_OF_WORD
from handrail.syntax.bash.simple import SimpleReader
from handrail.syntax.bash.tree import AndOr, Node, Not, Test, Word

UNARY = frozenset("-" + letter for letter in "abcdefghknoprstuvwxzGLNORS")
BINARY = frozenset({"=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"})

_BINARY = re.compile(rf"[<>]|(?:=~|{'|'.join(sorted(BINARY))}){END_OF_WORD}")
_NOT = re.compile("!" + END_OF_WORD)
_CLOSE = re.compile(r"\]\]" + END_OF_WORD)


def read_condition(reader: SimpleReader) -> Node:
    """Read what follows a `[[`, and the `]]`."""
    condition = _joined(reader, "||")
    if not reader.match(_CLOSE):
        raise reader.error("`]]`")
    return condition


def _joined(reader: SimpleReader, operator: str) -> Node:
    """Unlike between commands, `&&` binds tighter than `||`."""
    terms: list[Node] = []
    while not terms or (reader.linebreak() and reader.take(operator)):
        terms.append(_joined(reader, "&&") if operator == "||" else _term(reader))
    return AndOr(terms[0], tuple((operator, term) for term in terms[1:])) if len(terms) > 1 else terms[0]


def _term(reader: SimpleReader) -> Node:
    reader.linebreak()
    if reader.match(_NOT):
        with reader.nested():
            return Not(_term(reader))
    if reader.take("("):
        with reader.nested():
            group = _joined(reader, "||")
        reader.expect(")")
        return group
    first = _operand(reader)
    if first.source in UNARY:
        return Test(first.source, (_operand(reader),))
    reader.peek()
    if operator := reader.match(_BINARY):
        return Test(operator[0], (first, _operand(reader, regex=operator[0] == "=~")))
    return Test("-n", (first,))


def _operand(reader: SimpleReader, *, regex: bool = False) -> Word:
    reader.peek()
    if _CLOSE.match(reader.text, reader.at):
        raise reader.error("something to test")
    return reader.required_word("something to test", regex=regex)
