"""The nodes of a PowerShell script. Names of variables, types and operators are in lower case."""

from __future__ import annotations

from msgspec import Struct, structs


class Ast(Struct, frozen=True):
    """A struct, because so many data classes are slow to import, and nested named tuples are slow to type-check."""


def children(node: object) -> tuple[object, ...]:
    """Return the fields of a node, or the items of a tuple."""
    if isinstance(node, Ast):
        return structs.astuple(node)
    return node if isinstance(node, tuple) else ()


class LiteralValue(Ast, frozen=True):
    value: str | int | float
    bare: bool = False  # an argument without quotes


class ExpandableString(Ast, frozen=True):
    """A string with variables or subexpressions in it."""

    parts: tuple[Expression, ...]
    bare: bool = False


class VariableReference(Ast, frozen=True):
    name: str  # with its scope or drive, as in "env:path"
    spelling: str


class Array(Ast, frozen=True):
    items: tuple[Expression, ...]
    tight: bool = False  # among arguments, with no space after a comma: a program gets it as one word


class Subexpression(Ast, frozen=True):
    opener: str  # "(", "$(" or "@("
    body: Body


class HashLiteral(Ast, frozen=True):
    pairs: tuple[tuple[Expression, Statement], ...]


class ParameterDeclaration(Ast, frozen=True):
    name: str
    types: tuple[str, ...]  # and attributes, as written
    default: Expression | None


class ScriptBlock(Ast, frozen=True):
    parameters: tuple[ParameterDeclaration, ...]
    begin: Body
    process: Body | None
    end: Body
    source: str


class TypeName(Ast, frozen=True):
    name: str


class Cast(Ast, frozen=True):
    type: str
    operand: Expression


class Unary(Ast, frozen=True):
    operator: str  # "post++" and "post--" follow their operand
    operand: Expression


class Operation(Ast, frozen=True):
    """Binary operators that apply from left to right."""

    first: Expression
    rest: tuple[tuple[str, Expression], ...]


class MemberAccess(Ast, frozen=True):
    name: Expression
    static: bool
    arguments: tuple[Expression, ...] | None  # None for a property


class Index(Ast, frozen=True):
    key: Expression


class AccessChain(Ast, frozen=True):
    target: Expression
    steps: tuple[MemberAccess | Index, ...]


class CommandParameter(Ast, frozen=True):
    """`-Name` or `-Name:value` among a command's arguments."""

    name: str
    value: Expression | None


class Splat(Ast, frozen=True):
    variable: VariableReference


class Verbatim(Ast, frozen=True):
    """What follows `--%`."""

    text: str


class FileRedirection(Ast, frozen=True):
    stream: str  # "1" to "6", or "*"
    appends: bool
    target: Expression


class Invocation(Ast, frozen=True):
    operator: str  # "&", "." or ""
    name: Expression
    arguments: tuple[Argument, ...]


class PipelineElement(Ast, frozen=True):
    action: Invocation | Expression
    redirects: tuple[FileRedirection, ...] = ()


class PipelineStatement(Ast, frozen=True):
    stages: tuple[PipelineElement, ...]
    variables: frozenset[str]  # all that are named anywhere in it


class PipelineChain(Ast, frozen=True):
    first: Statement
    rest: tuple[tuple[str, Statement], ...]  # after "&&" or "||"


class AssignmentStatement(Ast, frozen=True):
    target: Expression
    operator: str
    value: Statement


class IfStatement(Ast, frozen=True):
    clauses: tuple[tuple[Statement, Body], ...]
    otherwise: Body


class Loop(Ast, frozen=True):
    """`for`, `while` and `do`."""

    label: str
    start: Statement | None
    condition: Statement | None
    step: Statement | None
    body: Body
    tests_last: bool = False
    until: bool = False


class Foreach(Ast, frozen=True):
    label: str
    variable: VariableReference
    items: Statement
    body: Body


class SwitchStatement(Ast, frozen=True):
    """The `switch` statement."""

    label: str
    operator: str  # that compares the subject with a clause
    subject: Statement
    clauses: tuple[tuple[Expression, Body], ...]
    otherwise: Body


class TryStatement(Ast, frozen=True):
    """A `trap` is one with nothing but a handler."""

    body: Body
    handlers: tuple[Body, ...]
    final: Body


class FunctionStatement(Ast, frozen=True):
    name: str
    block: ScriptBlock


class JumpStatement(Ast, frozen=True):
    keyword: str  # "break", "continue", "return", "exit" or "throw"
    label: str
    value: Statement | None


class DeclarationStatement(Ast, frozen=True):
    keyword: str  # "class", "enum" or "using"
    text: str


Expression = (
    LiteralValue | ExpandableString | VariableReference | Array | Subexpression | HashLiteral | ScriptBlock | TypeName
    | Cast | Unary | Operation | AccessChain
)  # fmt: skip
Argument = Expression | CommandParameter | Splat | Verbatim
Statement = (
    PipelineStatement | PipelineChain | AssignmentStatement | IfStatement | Loop | Foreach | SwitchStatement
    | TryStatement | FunctionStatement | JumpStatement | DeclarationStatement
)  # fmt: skip
Body = tuple[Statement, ...]


def statement_of(action: Invocation | Expression) -> PipelineStatement:
    return PipelineStatement((PipelineElement(action),), frozenset())
