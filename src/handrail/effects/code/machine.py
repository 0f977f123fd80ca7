"""The machine that evaluates the common tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from typing import Any

from handrail.effects.code.flow import Flow, Frame, JumpError
from handrail.effects.code.library import CodeDialect, LibraryCall, member, named
from handrail.effects.code.values import (
    MAX_CHOICES,
    UNSET,
    Closure,
    Items,
    LexicalScope,
    Library,
    Object,
    OneOf,
    Value,
    choices,
    either,
    generalized,
    is_plain,
    is_unknown,
    items,
    truth,
)
from handrail.effects.command import UNKNOWN, Command
from handrail.effects.disk import MAX_READ_BYTES
from handrail.effects.simulation import Simulation
from handrail.syntax.code import tree

MAX_CALL_DEPTH = 24
MAX_HURRIED_CALLS = 12  # of one function
# Any other library function is called once for each value that its arguments may have.
_TAKE_CHOICES = ("", "#dict", "#object", "#unknown", "print")


@dataclass(eq=False, slots=True)
class _Manager:
    """A call of a `@contextmanager` function, which runs around the body of a `with`."""

    start: Callable[[Callable[[Value], object]], object]


class Machine(Flow):
    """A machine that is `skimming` lists no folder and reads no file, and stops at the first change to one."""

    def __init__(self, sim: Simulation, dialect: CodeDialect, command: Command, *, skimming: bool) -> None:
        super().__init__(sim, skimming=skimming)
        self.dialect, self.command, self.cwd = dialect, command, command.cwd
        self.state: dict[str, Value] = {}  # the library's, such as the environment
        self.scope = LexicalScope({})
        self.module: str | None = None  # the imported file that is being followed
        self.modules: dict[str, Object | None] = {}
        self._active: list[int] = []
        self._hurried_calls: Counter[int] = Counter()

    def run(self, program: tree.Node, names: dict[str, Value], module: str | None = None) -> None:
        """Follow a whole file, whose top-level variables are `names`."""
        self._enter(program, LexicalScope(names), Frame(), module)

    def evaluate(self, node: tree.Node) -> Value:
        self.spend(1)
        return _EVALUATORS[type(node)](self, node)

    def call(self, callee: Value, arguments: Sequence[Value] = (), keywords: Mapping[str, Value] = {}) -> Value:
        match callee:
            case Library(name, bound):
                return self._call_library(name, [*bound, *arguments], keywords)
            case Closure(tree.Function(kind="manager")):
                return _Manager(partial(self._invoke, callee, arguments, keywords))
            case Closure(tree.Function(kind="generator")):
                made = Items([], doubts=self.doubts)
                self._invoke(callee, arguments, keywords, lambda item: self.extend(made, Items([item])))
                return made
            case Closure():
                return self._invoke(callee, arguments, keywords)
            case OneOf():
                return self.one_of([partial(self.call, one, arguments, keywords) for one in callee.choices])
            case Object("class", members):
                instance = Object("instance", {**members, **keywords})
                if isinstance(constructor := member(self, instance, members["#constructor"]), Closure):
                    self.call(constructor, arguments, keywords)
                else:  # a dataclass, whose fields are its parameters
                    fields = (
                        name for name, one in members.items() if name != "#constructor" and not isinstance(one, Closure)
                    )
                    instance.fields.update(zip(fields, arguments, strict=False))
                return instance
        return self._call_library("", arguments, keywords)

    def _call_library(self, name: str, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        function = self.dialect.library.get(name) or self.dialect.library["#call"]
        self.spend(3 + sum(len(one) // 512 for one in arguments if isinstance(one, str)))
        ways = [arguments]
        if name not in _TAKE_CHOICES and any(isinstance(one, OneOf) for one in arguments):
            options = [choices(one) for one in arguments]
            if prod(map(len, options)) > MAX_CHOICES:
                options = [one if len(one) == 1 else (generalized(one),) for one in options]
            ways = list(product(*options))
        steps = [partial(function, LibraryCall(self, name, way, keywords)) for way in ways]
        result = self.one_of(steps) if len(steps) > 1 else steps[0]()
        return UNKNOWN if isinstance(result, str) and len(result) > MAX_READ_BYTES else result

    def _invoke(
        self,
        closure: Closure,
        arguments: Sequence[Value],
        keywords: Mapping[str, Value],
        on_yield: Callable[[Value], object] | None = None,
    ) -> Value:
        key = id(closure.function)
        self.spend(15)
        if self.hurried:
            self._hurried_calls[key] += 1
            if key in self._active or self._hurried_calls[key] > (1 if self.exhausted else MAX_HURRIED_CALLS):
                return UNKNOWN
        # Recursion that nothing known brings to an end would only repeat itself.
        has_unknown_argument = any(UNKNOWN in one for one in arguments if isinstance(one, str))
        if len(self._active) >= MAX_CALL_DEPTH or (has_unknown_argument and key in self._active):
            return UNKNOWN
        scope, frame = LexicalScope(self._bind(closure, arguments, keywords), closure.scope), Frame(on_yield)
        self._active.append(key)
        try:
            self._enter(closure.function.body, scope, frame, closure.module)
        finally:
            self._active.pop()
        return either(frame.returned)

    def _enter(self, body: tree.Node, scope: LexicalScope, frame: Frame, module: str | None) -> None:
        outer = self.scope, self.frame, self.module
        credited = self.sim.script("", module) if module and module != self.module and not self.skimming else None
        self.scope, self.frame, self.module = scope, frame, module
        try:
            with credited or nullcontext():
                self.evaluate(body)
            frame.returned.append(None)
        except JumpError as jump:
            if jump.kind == "raise":
                raise
        finally:
            self.scope, self.frame, self.module = outer

    def _bind(self, closure: Closure, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> dict[str, Value]:
        names: dict[str, Value] = {}
        rest, given = list(arguments), dict(keywords)
        for parameter in closure.function.parameters:
            if parameter.gathers == "arguments":
                names[parameter.name], rest = Items(rest), []
            elif parameter.gathers:
                names[parameter.name] = Object("dict", given, sure=True)
            elif rest or parameter.name in given:
                names[parameter.name] = rest.pop(0) if rest else given.pop(parameter.name)
            else:
                names[parameter.name] = self._within(closure.scope, parameter.default or tree.unknown())
        return names

    def _within(self, scope: LexicalScope, node: tree.Node) -> Value:
        outer, self.scope = self.scope, scope
        try:
            return self.evaluate(node)
        finally:
            self.scope = outer

    def _name(self, node: tree.Name) -> Value:
        scope: LexicalScope | None = self.scope
        while scope:
            if node.text in scope.names:
                return scope.names[node.text]
            scope = scope.outer
        return named(self, node.text)

    def _member(self, node: tree.Member) -> Value:
        return member(self, self.evaluate(node.owner), self.evaluate(node.key), is_item=node.is_item)

    def _call(self, node: tree.CallExpression) -> Value:
        callee = self.evaluate(node.callee)
        arguments = Items([], doubts=self.doubts)
        for argument in node.arguments:
            value = self.evaluate(argument)
            if isinstance(argument, tree.Spread):
                self.extend(arguments, items(value))
            else:
                arguments.values.append(value)
        keywords: dict[str, Value] = {}
        for name, argument in node.keywords:
            value = self.evaluate(argument)
            if name:
                keywords[name] = value
            elif isinstance(value, Object):
                keywords |= value.fields
        is_list = isinstance(callee, Library) and callee.name == "#list"
        return arguments if is_list else self.call(callee, arguments.values, keywords)

    def _logical(self, node: tree.Logical) -> Value:
        left, right = self.evaluate(node.left), partial(self.evaluate, node.right)
        if left is UNSET and node.operator != "&&":
            return right() or left

        def short_circuits(value: Value) -> bool | None:
            if node.operator == "??":
                return None if is_unknown(value) else value is not None
            return None if (is_true := truth(value)) is None else is_true == (node.operator == "||")

        kept = [one for one in choices(left) if short_circuits(one) is not False]
        if all(map(short_circuits, choices(left))):
            return left
        if node.operator == "&&":  # what is kept is false, whatever else is unknown about it
            kept = [one if is_plain(one) else False for one in kept]
        return self.one_of([partial(either, kept), right]) if kept else right()

    def _assign(self, node: tree.Assign) -> Value:
        value = self.evaluate(node.value)
        if isinstance(node.target, tree.Member):
            owner, key = self.evaluate(node.target.owner), self.evaluate(node.target.key)
            self.call(Library("#set"), [owner, key, Items([value])])
        elif isinstance(node.target, tree.Name):
            scope, name = self.scope, node.target.text
            while scope.outer and node.reach != "block":
                is_here = name in scope.names if node.reach == "outer" else not scope.is_block
                if is_here:
                    break
                scope = scope.outer
            self.store(scope.names, name, value)
        return value

    def _block(self, node: tree.CodeBlock) -> Value:
        if node.scoped:
            return self._within(LexicalScope({}, self.scope, is_block=True), tree.CodeBlock(node.steps))
        value, jumped = None, len(self.frame.jumped)
        for position, step in enumerate(node.steps):
            if len(self.frame.jumped) > jumped:
                return self.maybe(partial(self.evaluate, tree.CodeBlock(node.steps[position:])))
            value = self.evaluate(step)
        return value

    def _if(self, node: tree.If) -> Value:
        if (taken := truth(self.evaluate(node.test))) is not None:
            return self.evaluate(node.then if taken else node.otherwise)
        return self.one_of([partial(self.evaluate, node.then), partial(self.evaluate, node.otherwise)])

    def _for(self, node: tree.For) -> None:
        def step(item: Value) -> None:
            self.scope.names[node.name] = item
            self.evaluate(node.body)

        self.each(self.evaluate(node.items), step)

    def _while(self, node: tree.While) -> None:
        self.repeat_while(lambda: truth(self.evaluate(node.test)), partial(self.evaluate, node.body))

    def _try(self, node: tree.Try) -> None:
        handlers = [partial(self.evaluate, handler) for handler in node.handlers]
        leaving = None
        try:
            self.evaluate(node.body)
        except JumpError as jump:
            leaving = jump
        try:
            if leaving and leaving.kind == "raise" and handlers:
                self.one_of(handlers)
                return
            for handler in handlers:  # the body is not seen to fail, but it may
                self.maybe(handler)
            if leaving:
                raise leaving
        finally:
            self.evaluate(node.final)

    def _with(self, node: tree.With) -> None:
        manager, here = self.evaluate(node.manager), (self.scope, self.frame, self.module)

        def body(value: Value) -> None:
            inner = self.scope, self.frame, self.module
            self.scope, self.frame, self.module = here
            self.scope.names[node.name] = value
            try:
                self.evaluate(node.body)
            finally:
                self.scope, self.frame, self.module = inner

        if isinstance(manager, _Manager):
            manager.start(body)
            return
        fields = manager.fields if isinstance(manager, Object) else {}
        try:
            body(fields.get("#entered", manager))
        finally:
            if "#exit" in fields:
                self.call(fields["#exit"])

    def _jump(self, node: tree.Jump) -> None:
        value = self.evaluate(node.value)
        if node.kind == "return":
            self.frame.returned.append(value)
        raise JumpError(node.kind)

    def _yield(self, node: tree.Yield) -> Value:
        value = self.evaluate(node.value)
        if self.frame.on_yield:
            self.frame.on_yield(value)
        return UNKNOWN

    def _class(self, node: tree.Class) -> Value:
        members: dict[str, Value] = {"#constructor": node.constructor}
        for base in map(self.evaluate, reversed(node.bases)):
            if isinstance(base, Object) and base.kind == "class":
                members |= base.fields
        with suppress(JumpError):
            self._within(LexicalScope(members, self.scope), node.body)
        for method in members.values():  # a method does not see the other members as variables
            if isinstance(method, Closure) and method.scope.names is members:
                method.scope = self.scope
        return Object("class", members)


_EVALUATORS: dict[type, Callable[[Machine, Any], Value]] = {
    tree.Assign: Machine._assign,
    tree.CodeBlock: Machine._block,
    tree.CallExpression: Machine._call,
    tree.Class: Machine._class,
    tree.Constant: lambda _, node: node.value,
    tree.For: Machine._for,
    tree.Function: lambda machine, node: Closure(node, machine.scope, machine.module),
    tree.If: Machine._if,
    tree.Jump: Machine._jump,
    tree.Logical: Machine._logical,
    tree.Member: Machine._member,
    tree.Name: Machine._name,
    tree.Spread: lambda machine, node: machine.evaluate(node.value),
    tree.Try: Machine._try,
    tree.While: Machine._while,
    tree.With: Machine._with,
    tree.Yield: Machine._yield,
}
