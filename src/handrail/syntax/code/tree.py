"""What Python and JavaScript have in common. Every node is an expression, and patterns are plain assignments."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from handrail.errors import ParseError

MAX_SOURCE = 256 * 1024

# Which variable an assignment sets: the innermost block's, the function's, or whichever is already there.
Reach = Literal["block", "function", "outer"]


@dataclass(frozen=True, slots=True)
class Constant:
    value: str | float | bool | None


@dataclass(frozen=True, slots=True)
class Name:
    text: str


@dataclass(frozen=True, slots=True)
class Member:
    owner: Node
    key: Node
    is_item: bool = False  # Python's `a[b]`, which never finds a method


@dataclass(frozen=True, slots=True)
class Spread:
    value: Node


@dataclass(frozen=True, slots=True)
class CallExpression:
    """Operators are calls too, of a name that no variable can have, such as `+` or `#list`."""

    callee: Node
    arguments: tuple[Node, ...]
    keywords: tuple[tuple[str | None, Node], ...] = ()  # None is `**`


@dataclass(frozen=True, slots=True)
class Logical:
    operator: str  # "&&", "||" or "??"
    left: Node
    right: Node


@dataclass(frozen=True, slots=True)
class Assign:
    target: Node
    value: Node
    reach: Reach = "function"


@dataclass(frozen=True, slots=True)
class CodeBlock:
    """Its value is that of its last step."""

    steps: tuple[Node, ...]
    scoped: bool = False


@dataclass(frozen=True, slots=True)
class If:
    test: Node
    then: Node
    otherwise: Node


@dataclass(frozen=True, slots=True)
class For:
    name: str
    items: Node
    body: Node


@dataclass(frozen=True, slots=True)
class While:
    test: Node
    body: Node


@dataclass(frozen=True, slots=True)
class Try:
    body: Node
    handlers: tuple[Node, ...]
    final: Node


@dataclass(frozen=True, slots=True)
class With:
    name: str
    manager: Node
    body: Node


@dataclass(frozen=True, slots=True)
class Jump:
    kind: str  # "continue", "break", "return" or "raise"
    value: Node


@dataclass(frozen=True, slots=True)
class Yield:
    value: Node


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    default: Node | None = None
    gathers: Literal["arguments", "keywords"] | None = None


@dataclass(frozen=True, slots=True)
class Function:
    parameters: tuple[Parameter, ...]
    body: Node
    kind: Literal["plain", "generator", "manager", "property"] = "plain"
    receiver: str | None = None  # what a method calls its object


@dataclass(frozen=True, slots=True)
class Class:
    bases: tuple[Node, ...]
    body: Node
    constructor: str


Node = (
    Constant | Name | Member | Spread | CallExpression | Logical | Assign | CodeBlock | If | For | While | Try
    | With | Jump | Yield | Function | Class
)  # fmt: skip

NOTHING = Constant(None)


def operation(name: str, *operands: Node) -> CallExpression:
    return CallExpression(Name(name), operands)


def unknown(*parts: Node) -> CallExpression:
    """Return something whose value is not followed, though its parts are."""
    return operation("#unknown", *parts)


@contextmanager
def within_limits(source: str) -> Iterator[None]:
    if len(source) > MAX_SOURCE:
        raise ParseError(f"it is longer than {MAX_SOURCE} characters")
    try:
        yield
    except (RecursionError, MemoryError):
        raise ParseError("it is nested too deeply") from None
