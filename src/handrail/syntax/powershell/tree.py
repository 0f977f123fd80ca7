"""The nodes of a PowerShell script. Names of variables, types and operators are in lower case."""

from __future__ import annotations

from typing import NamedTuple

# Named tuples, because so many data classes would take a noticeable time to import.


class Constant(NamedTuple):
    value: str | int | float
    bare: bool = False  # an argument without quotes


class Text(NamedTuple):
    """A string with variables or subexpressions in it."""

    parts: tuple[Expression, ...]
    bare: bool = False


class Variable(NamedTuple):
    name: str  # with its scope or drive, as in "env:path"
    spelling: str


class Array(NamedTuple):
    items: tuple[Expression, ...]
    tight: bool = False  # among arguments, with no space after a comma: a program gets it as one word


class Group(NamedTuple):
    opener: str  # "(", "$(" or "@("
    body: Body


class Table(NamedTuple):
    pairs: tuple[tuple[Expression, Statement], ...]


class Parameter(NamedTuple):
    name: str
    types: tuple[str, ...]  # and attributes, as written
    default: Expression | None


class Block(NamedTuple):
    parameters: tuple[Parameter, ...]
    begin: Body
    process: Body | None
    end: Body
    source: str


class TypeName(NamedTuple):
    name: str


class Cast(NamedTuple):
    type: str
    operand: Expression


class Unary(NamedTuple):
    operator: str  # "post++" and "post--" follow their operand
    operand: Expression


class Operation(NamedTuple):
    """Binary operators that apply from left to right."""

    first: Expression
    rest: tuple[tuple[str, Expression], ...]


class Member(NamedTuple):
    name: Expression
    static: bool
    arguments: tuple[Expression, ...] | None  # None for a property


class Index(NamedTuple):
    key: Expression


class Access(NamedTuple):
    target: Expression
    steps: tuple[Member | Index, ...]


class Switch(NamedTuple):
    """`-Name` or `-Name:value` among a command's arguments."""

    name: str
    value: Expression | None


class Splat(NamedTuple):
    variable: Variable


class Verbatim(NamedTuple):
    """What follows `--%`."""

    text: str


class Redirect(NamedTuple):
    stream: str  # "1" to "6", or "*"
    appends: bool
    target: Expression


class Invocation(NamedTuple):
    operator: str  # "&", "." or ""
    name: Expression
    arguments: tuple[Argument, ...]


class Stage(NamedTuple):
    action: Invocation | Expression
    redirects: tuple[Redirect, ...] = ()


class Pipeline(NamedTuple):
    stages: tuple[Stage, ...]
    variables: frozenset[str]  # all that are named anywhere in it


class Chain(NamedTuple):
    first: Statement
    rest: tuple[tuple[str, Statement], ...]  # after "&&" or "||"


class Assignment(NamedTuple):
    target: Expression
    operator: str
    value: Statement


class If(NamedTuple):
    clauses: tuple[tuple[Statement, Body], ...]
    otherwise: Body


class Loop(NamedTuple):
    """`for`, `while` and `do`."""

    label: str
    start: Statement | None
    condition: Statement | None
    step: Statement | None
    body: Body
    tests_last: bool = False
    until: bool = False


class Foreach(NamedTuple):
    label: str
    variable: Variable
    items: Statement
    body: Body


class Choice(NamedTuple):
    """The `switch` statement."""

    label: str
    operator: str  # that compares the subject with a clause
    subject: Statement
    clauses: tuple[tuple[Expression, Body], ...]
    otherwise: Body


class Try(NamedTuple):
    """A `trap` is one with nothing but a handler."""

    body: Body
    handlers: tuple[Body, ...]
    final: Body


class Function(NamedTuple):
    name: str
    block: Block


class Jump(NamedTuple):
    keyword: str  # "break", "continue", "return", "exit" or "throw"
    label: str
    value: Statement | None


class Declaration(NamedTuple):
    keyword: str  # "class", "enum" or "using"
    text: str


Expression = Constant | Text | Variable | Array | Group | Table | Block | TypeName | Cast | Unary | Operation | Access
Argument = Expression | Switch | Splat | Verbatim
Statement = Pipeline | Chain | Assignment | If | Loop | Foreach | Choice | Try | Function | Jump | Declaration
Body = tuple[Statement, ...]


def statement_of(expression: Expression, variables: frozenset[str] = frozenset()) -> Pipeline:
    return Pipeline((Stage(expression),), variables)
