"""The records of a bash syntax tree. They are named tuples, which are the quickest frozen records to make."""

from __future__ import annotations

from typing import NamedTuple


class Text(NamedTuple):
    text: str
    quoted: bool


class ParameterExpansion(NamedTuple):
    """`$name`, or `${<prefix>name[index]<operator><argument>/<replacement>}`. A slice's length is its replacement."""

    name: str
    quoted: bool
    prefix: str = ""  # "#" for the length, "!" for indirection
    subscript: Word | None = None
    operator: str = ""
    argument: tuple[Part, ...] = ()
    replacement: tuple[Part, ...] | None = None


class Substitution(NamedTuple):
    body: Node
    quoted: bool


class ProcessSubstitution(NamedTuple):
    body: Node
    writable: bool  # `>(...)`


class Arithmetic(NamedTuple):
    """`$((...))` in a word, or `((...))` as a command."""

    parts: tuple[Part, ...]
    quoted: bool = False


class Invalid(NamedTuple):
    """Text that bash rejects only when it comes to expand it."""

    reason: str


class Word(NamedTuple):
    parts: tuple[Part, ...]
    source: str
    literal: str | None = None  # its one value, if there is nothing to expand


class Assignment(NamedTuple):
    name: str
    subscript: Word | None
    appends: bool
    value: Word | None  # None for an array
    elements: tuple[Word | Assignment, ...]  # `[key]=value` is an assignment with no name
    source: str


class HereDocument:
    """Its body is filled in when the parser reaches the end of the line."""

    def __init__(self, delimiter: str, *, expands: bool, strips_tabs: bool) -> None:
        self.delimiter, self.expands, self.strips_tabs = delimiter, expands, strips_tabs
        self.body = Word((), "", "")


class Redirect(NamedTuple):
    descriptor: str  # digits, "{name}" or ""
    operator: str
    target: Word | HereDocument


class SimpleCommand(NamedTuple):
    assignments: tuple[Assignment, ...]
    words: tuple[Word | Assignment, ...]  # assignments are the arguments of `declare` and its like
    redirects: tuple[Redirect, ...]


class Pipeline(NamedTuple):
    commands: tuple[Node, ...]


class Not(NamedTuple):
    body: Node


class AndOr(NamedTuple):
    first: Node
    rest: tuple[tuple[str, Node], ...]


class Sequence(NamedTuple):
    commands: tuple[Node, ...]


class Background(NamedTuple):
    body: Node


class Subshell(NamedTuple):
    body: Node


class Redirected(NamedTuple):
    body: Node
    redirects: tuple[Redirect, ...]


class IfCommand(NamedTuple):
    branches: tuple[tuple[Node, Node], ...]  # a condition and its body
    otherwise: Node | None


class WhileCommand(NamedTuple):
    """Also `until`, with its condition negated, and `for ((...))`, which has a step."""

    condition: Node
    body: Node
    step: Node | None = None


class ForCommand(NamedTuple):
    name: str
    words: tuple[Word, ...]
    body: Node
    selects: bool = False


class Clause(NamedTuple):
    patterns: tuple[Word, ...]
    body: Node
    terminator: str


class Case(NamedTuple):
    subject: Word
    clauses: tuple[Clause, ...]


class FunctionDefinition(NamedTuple):
    name: str
    body: Node


class Test(NamedTuple):
    """One test of a `[[ ... ]]`; `AndOr` and `Not` combine them as they do commands."""

    operator: str
    operands: tuple[Word, ...]


Part = Text | ParameterExpansion | Substitution | ProcessSubstitution | Arithmetic | Invalid
Node = (
    SimpleCommand | Pipeline | Not | AndOr | Sequence | Background | Subshell | Redirected
    | IfCommand | WhileCommand | ForCommand | Case | FunctionDefinition | Test | Arithmetic | Invalid
)  # fmt: skip
