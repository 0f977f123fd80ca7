"""The nodes of a PowerShell script. Names of variables, types and operators are in lower case."""

from __future__ import annotations

from msgspec import Struct, structs


class Node(Struct, frozen=True):
    """A struct, because so many data classes are slow to import, and nested named tuples are slow to type-check."""


def children(node: object) -> tuple[object, ...]:
    """Return the fields of a node, or the items of a tuple."""
    return structs.astuple(node) if isinstance(node, Node) else node if isinstance(node, tuple) else ()


class Constant(Node, frozen=True):
    value: str | int | float
    bare: bool = False  # an argument without quotes


class Text(Node, frozen=True):
    """A string with variables or subexpressions in it."""

    parts: tuple[Expression, ...]
    bare: bool = False


class Variable(Node, frozen=True):
    name: str  # with its scope or drive, as in "env:path"
    spelling: str


class Array(Node, frozen=True):
    items: tuple[Expression, ...]
    tight: bool = False  # among arguments, with no space after a comma: a program gets it as one word


class Group(Node, frozen=True):
    opener: str  # "(", "$(" or "@("
    body: Body


class Table(Node, frozen=True):
    pairs: tuple[tuple[Expression, Statement], ...]


class Parameter(Node, frozen=True):
    name: str
    types: tuple[str, ...]  # and attributes, as written
    default: Expression | None


class Block(Node, frozen=True):
    parameters: tuple[Parameter, ...]
    begin: Body
    process: Body | None
    end: Body
    source: str


class TypeName(Node, frozen=True):
    name: str


class Cast(Node, frozen=True):
    type: str
    operand: Expression


class Unary(Node, frozen=True):
    operator: str  # "post++" and "post--" follow their operand
    operand: Expression


class Operation(Node, frozen=True):
    """Binary operators that apply from left to right."""

    first: Expression
    rest: tuple[tuple[str, Expression], ...]


class Member(Node, frozen=True):
    name: Expression
    static: bool
    arguments: tuple[Expression, ...] | None  # None for a property


class Index(Node, frozen=True):
    key: Expression


class Access(Node, frozen=True):
    target: Expression
    steps: tuple[Member | Index, ...]


class Switch(Node, frozen=True):
    """`-Name` or `-Name:value` among a command's arguments."""

    name: str
    value: Expression | None


class Splat(Node, frozen=True):
    variable: Variable


class Verbatim(Node, frozen=True):
    """What follows `--%`."""

    text: str


class Redirect(Node, frozen=True):
    stream: str  # "1" to "6", or "*"
    appends: bool
    target: Expression


class Invocation(Node, frozen=True):
    operator: str  # "&", "." or ""
    name: Expression
    arguments: tuple[Argument, ...]


class Stage(Node, frozen=True):
    action: Invocation | Expression
    redirects: tuple[Redirect, ...] = ()


class Pipeline(Node, frozen=True):
    stages: tuple[Stage, ...]
    variables: frozenset[str]  # all that are named anywhere in it


class Chain(Node, frozen=True):
    first: Statement
    rest: tuple[tuple[str, Statement], ...]  # after "&&" or "||"


class Assignment(Node, frozen=True):
    target: Expression
    operator: str
    value: Statement


class If(Node, frozen=True):
    clauses: tuple[tuple[Statement, Body], ...]
    otherwise: Body


class Loop(Node, frozen=True):
    """`for`, `while` and `do`."""

    label: str
    start: Statement | None
    condition: Statement | None
    step: Statement | None
    body: Body
    tests_last: bool = False
    until: bool = False


class Foreach(Node, frozen=True):
    label: str
    variable: Variable
    items: Statement
    body: Body


class Choice(Node, frozen=True):
    """The `switch` statement."""

    label: str
    operator: str  # that compares the subject with a clause
    subject: Statement
    clauses: tuple[tuple[Expression, Body], ...]
    otherwise: Body


class Try(Node, frozen=True):
    """A `trap` is one with nothing but a handler."""

    body: Body
    handlers: tuple[Body, ...]
    final: Body


class Function(Node, frozen=True):
    name: str
    block: Block


class Jump(Node, frozen=True):
    keyword: str  # "break", "continue", "return", "exit" or "throw"
    label: str
    value: Statement | None


class Declaration(Node, frozen=True):
    keyword: str  # "class", "enum" or "using"
    text: str


Expression = Constant | Text | Variable | Array | Group | Table | Block | TypeName | Cast | Unary | Operation | Access
Argument = Expression | Switch | Splat | Verbatim
Statement = Pipeline | Chain | Assignment | If | Loop | Foreach | Choice | Try | Function | Jump | Declaration
Body = tuple[Statement, ...]


def statement_of(expression: Expression, variables: frozenset[str] = frozenset()) -> Pipeline:
    return Pipeline((Stage(expression),), variables)
