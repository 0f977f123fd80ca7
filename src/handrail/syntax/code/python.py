"""Python, from `ast` to the common tree."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from handrail.errors import ParseError
from handrail.syntax.code import tree
from handrail.syntax.code.tree import NOTHING, Assign, CodeBlock, Constant, If, Member, Name, Node, operation, unknown

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%", ast.BitOr: "|", ast.Not: "!",
    ast.USub: "-", ast.Eq: "==", ast.NotEq: "!=", ast.Is: "==", ast.IsNot: "!=", ast.Lt: "<", ast.LtE: "<=",
    ast.Gt: ">", ast.GtE: ">=", ast.In: "#in", ast.NotIn: "#not in",
}  # fmt: skip
_HOLE = "\u1160"  # a filler that counts as a letter, so that a name may hold it


def parse(source: str, hole: str) -> Node:
    """`hole` is a character that stands for unknown text, inside a string or outside one."""
    with tree.within_limits(source), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            module = ast.parse(source.replace(hole, _HOLE))
        except (SyntaxError, ValueError) as error:
            raise ParseError(str(error)) from None
        return _Body(hole).block(module.body)


@dataclass
class _Body:
    """The body of one module, class or function."""

    hole: str
    of_class: bool = False
    outer: set[str] = field(default_factory=set)
    yields: bool = False

    def block(self, statements: Iterable[ast.stmt]) -> CodeBlock:
        return CodeBlock(tuple(map(self.statement, statements)))

    def statement(self, node: ast.stmt) -> Node:
        match node:
            case ast.Assign(targets, value):
                return self.assign_all(self.value(value), [(target, None) for target in targets])
            case ast.AnnAssign(target, _, ast.expr() as value):
                return self.assign(target, self.value(value))
            case ast.AnnAssign(target) if self.of_class:
                return self.assign(target, unknown())
            case ast.AugAssign(target, operator, value):
                return self.assign(target, _operate(operator, self.value(target), self.value(value)))
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                return Assign(Name(name), self.function(node))
            case ast.ClassDef(name, bases, _, body):
                members = _Body(self.hole, of_class=True).block(body)
                return Assign(Name(name), tree.Class(self.values(bases), members, "__init__"))
            case ast.Import(names):
                return CodeBlock(tuple(map(_import, names)))
            case ast.ImportFrom(module, names, level):
                return _import_from("." * level + (module or ""), names)
            case ast.Global(names) | ast.Nonlocal(names):
                self.outer.update(names)
                return NOTHING
            case ast.Delete(targets):  # of these, only `del folders[:]` and the like can matter
                owners = (target.value for target in targets if isinstance(target, ast.Subscript))
                return operation("#disturb", *self.values(owners))
        return self.flow(node)

    def flow(self, node: ast.stmt) -> Node:
        match node:
            case ast.If(test, body, otherwise):
                return If(self.value(test), self.block(body), self.block(otherwise))
            case ast.For(target, items, body, otherwise) | ast.AsyncFor(target, items, body, otherwise):
                return _with_else(self.loop(target, items, self.block(body)), self.block(otherwise))
            case ast.While(test, body, otherwise):
                return _with_else(tree.While(self.value(test), self.block(body)), self.block(otherwise))
            case ast.With(managers, body) | ast.AsyncWith(managers, body):
                inner: Node = self.block(body)
                for item in reversed(managers):
                    named = self.assign(item.optional_vars, Name("#with")) if item.optional_vars else NOTHING
                    inner = tree.With("#with", self.value(item.context_expr), CodeBlock((named, inner)))
                return inner
            case ast.Try(body, handlers, otherwise, final) | ast.TryStar(body, handlers, otherwise, final):
                caught = tuple(self.block(handler.body) for handler in handlers)
                return tree.Try(self.block([*body, *otherwise]), caught, self.block(final))
            case ast.Match(subject, cases):
                branches = (If(unknown(), self.block(one.body), NOTHING) for one in cases)
                return CodeBlock((self.value(subject), *branches))
            case ast.Return(value) | ast.Raise(value):
                return tree.Jump(type(node).__name__.lower(), self.value(value))
            case ast.Break() | ast.Continue():
                return tree.Jump(type(node).__name__.lower(), NOTHING)
        return self.parts(node)

    def values(self, nodes: Iterable[ast.expr | None]) -> tuple[Node, ...]:
        return tuple(map(self.value, nodes))

    def value(self, node: ast.expr | None) -> Node:
        match node:
            case None:
                return NOTHING
            case ast.Name(name):
                return Name(name)
            case ast.Constant(bytes() as data):
                return Constant(data.decode(errors="replace"))
            case ast.Constant(str() as text):
                return Constant(text.replace(_HOLE, self.hole))
            case ast.Constant(int() | float() | None as constant):
                return Constant(constant)
            case ast.Attribute(owner, name):
                return Member(self.value(owner), Constant(name))
            case ast.Subscript(owner, ast.Slice(start, stop, step)):
                return operation("#slice", *self.values((owner, start, stop, step)))
            case ast.Subscript(owner, key):
                return Member(self.value(owner), self.value(key), is_item=True)
            case ast.Call(callee, arguments, keywords):
                named = tuple((one.arg, self.value(one.value)) for one in keywords)
                return tree.CallExpression(self.value(callee), self.values(arguments), named)
            case ast.Starred(inner):
                return tree.Spread(self.value(inner))
            case ast.Await(inner):
                return self.value(inner)
            case ast.NamedExpr(target, inner):
                return self.assign(target, self.value(inner))
            case ast.Yield(inner) | ast.YieldFrom(inner):
                self.yields = True
                many = self.value(inner) if isinstance(node, ast.YieldFrom) else None
                return tree.For("#item", many, tree.Yield(Name("#item"))) if many else tree.Yield(self.value(inner))
        return self.compound(node)

    def compound(self, node: ast.expr) -> Node:
        match node:
            case ast.BinOp(left, operator, right):
                return _operate(operator, self.value(left), self.value(right))
            case ast.Compare(left, [comparison], [right]):
                return _operate(comparison, self.value(left), self.value(right))
            case ast.UnaryOp(sign, operand):
                return _operate(sign, self.value(operand))
            case ast.BoolOp(joint, (first, *others)):
                joined = self.value(first)
                for other in self.values(others):
                    joined = tree.Logical("&&" if isinstance(joint, ast.And) else "||", joined, other)
                return joined
            case ast.IfExp(test, then, otherwise):
                return If(*self.values((test, then, otherwise)))
            case ast.JoinedStr(parts):
                return operation("#text", *self.values(parts))
            case ast.FormattedValue(inner, conversion, spec):
                shown = operation("repr", self.value(inner)) if conversion == ord("r") else self.value(inner)
                return operation("format", shown, self.value(spec)) if spec else shown
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return operation("#list", *self.values(items))
            case ast.Dict(keys, entries):
                pairs = zip(self.values(keys), self.values(entries), strict=True)
                return operation("#dict", *(part for pair in pairs for part in pair))
            case ast.ListComp(item, loops) | ast.SetComp(item, loops) | ast.GeneratorExp(item, loops):
                return self.comprehension(self.value(item), loops)
            case ast.DictComp(key, item, loops):
                return operation("dict", self.comprehension(operation("#list", *self.values((key, item))), loops))
            case ast.Lambda(arguments, body):
                return tree.Function(self.parameters(arguments), tree.Jump("return", self.value(body)))
        return self.parts(node)

    def parts(self, node: ast.AST) -> Node:
        parts = self.values(child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
        return CodeBlock(parts) if isinstance(node, ast.stmt) else unknown(*parts)

    def assign(self, target: ast.expr, value: Node) -> Node:
        match target:
            case ast.Tuple(parts) | ast.List(parts):
                star = next((n for n, part in enumerate(parts) if isinstance(part, ast.Starred)), len(parts))
                return self.assign_all(
                    value, [(part, n - len(parts) if n > star else n) for n, part in enumerate(parts)]
                )
            case ast.Starred(inner):
                return self.assign(inner, unknown())
            case ast.Subscript(owner, ast.Slice(None, None, None)):
                return operation("#refill", self.value(owner), value)
        is_outer = isinstance(target, ast.Name) and target.id in self.outer
        return Assign(self.value(target), value, "outer" if is_outer else "function")

    def assign_all(self, value: Node, targets: Sequence[tuple[ast.expr, int | None]]) -> Node:
        """Give each target the value, or its item at an index."""
        if len(targets) == 1 and targets[0][1] is None:
            return self.assign(targets[0][0], value)
        whole = Name(f"#{id(targets)}")
        shares = ((target, whole if n is None else Member(whole, Constant(n), True)) for target, n in targets)
        return CodeBlock((Assign(whole, value), *(self.assign(target, share) for target, share in shares)))

    def loop(self, target: ast.expr, items: ast.expr, body: Node) -> Node:
        return tree.For("#item", self.value(items), CodeBlock((self.assign(target, Name("#item")), body)))

    def comprehension(self, item: Node, loops: Sequence[ast.comprehension]) -> Node:
        body: Node = tree.Yield(item)
        for loop in reversed(loops):
            for test in reversed(loop.ifs):
                body = If(self.value(test), body, NOTHING)
            body = self.loop(loop.target, loop.iter, body)
        return tree.CallExpression(tree.Function((), body, "generator"), ())

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Node:
        """A decorator is taken to leave the function as it is, but for those that are built in."""
        inner = _Body(self.hole)
        function = tree.Function(self.parameters(node.args), inner.block(node.body))
        marks = {getattr(mark, "attr", None) or getattr(mark, "id", None) for mark in node.decorator_list}
        if self.of_class and "staticmethod" not in marks and function.parameters:
            function = replace(function, receiver=function.parameters[0].name, parameters=function.parameters[1:])
        if inner.yields:
            return replace(function, kind="manager" if "contextmanager" in marks else "generator")
        return replace(function, kind="property") if marks & {"property", "cached_property"} else function

    def parameters(self, node: ast.arguments) -> tuple[tree.Parameter, ...]:
        def plain(names: Sequence[ast.arg], defaults: Sequence[ast.expr | None]) -> list[tree.Parameter]:
            pairs = zip(names, [*[None] * (len(names) - len(defaults)), *defaults], strict=True)
            return [tree.Parameter(name.arg, self.value(default) if default else None) for name, default in pairs]

        return (
            *plain(node.posonlyargs + node.args, node.defaults),
            *([tree.Parameter(node.vararg.arg, gathers="arguments")] if node.vararg else []),
            *plain(node.kwonlyargs, node.kw_defaults),
            *([tree.Parameter(node.kwarg.arg, gathers="keywords")] if node.kwarg else []),
        )


def _operate(operator: ast.AST, *operands: Node) -> Node:
    return operation(_OPERATORS.get(type(operator), "#unknown"), *operands)


def _with_else(loop: Node, otherwise: CodeBlock) -> Node:
    return CodeBlock((loop, If(unknown(), otherwise, NOTHING))) if otherwise.steps else loop


def _import(alias: ast.alias) -> Node:
    package = alias.name.partition(".")[0]
    return Assign(
        Name(alias.asname or package), operation("#import", Constant(alias.name if alias.asname else package))
    )


def _import_from(name: str, aliases: Sequence[ast.alias]) -> Node:
    module = operation("#import", Constant(name))
    if aliases[0].name == "*":
        return operation("#import all", module)
    return CodeBlock(tuple(Assign(Name(one.asname or one.name), Member(module, Constant(one.name))) for one in aliases))
