"""Working out expressions, and assigning to them."""

from __future__ import annotations

import os
from typing import assert_never

from handrail.effects import drives
from handrail.effects.command import UNKNOWN, stream
from handrail.effects.logic import as_value, negated
from handrail.effects.powershell import dotnet, members
from handrail.effects.powershell.operators import apply, cast
from handrail.effects.powershell.session import Runspace
from handrail.effects.powershell.values import (
    FileItem,
    Table,
    Value,
    collected,
    either,
    integer,
    items,
    joined,
    same,
    text,
    truth,
    vague,
)
from handrail.syntax.powershell import tree


def evaluate(session: Runspace, node: tree.Expression) -> Value:
    value = _evaluate(session, node)
    _count(session, value)
    return value


def _count(session: Runspace, value: Value) -> None:
    session.sim.step(1 + (len(value) // 1024 if isinstance(value, str) else len(items(value)) // 16))


def value_of(session: Runspace, statement: tree.Statement) -> Value:
    """Return a statement's output as one value. A lone expression keeps its shape, as a list of one item does."""
    if isinstance(statement, tree.PipelineStatement) and len(statement.stages) == 1:
        action, redirects = statement.stages[0].action, statement.stages[0].redirects
        if not redirects and not isinstance(action, tree.Invocation) and not session.undecided(statement.variables):
            return evaluate(session, action)
    output: list[Value] = []
    session.step(statement, output)
    return evaluate(session, statement.target) if isinstance(statement, tree.AssignmentStatement) else collected(output)


def _evaluate(session: Runspace, node: tree.Expression) -> Value:
    match node:
        case tree.LiteralValue():
            return node.value
        case tree.VariableReference():
            return session.get("_" if node.name == "psitem" else node.name)
        case tree.ExpandableString():
            return joined("", [text(evaluate(session, part)) for part in node.parts])
        case tree.Array():
            return [evaluate(session, item) for item in node.items]
        case tree.Subexpression():
            return _group(session, node)
        case tree.HashLiteral():
            table = Table()
            for key, statement in node.pairs:
                table.put(text(evaluate(session, key)), value_of(session, statement))
            return table
        case tree.ScriptBlock() | tree.TypeName():
            return node
        case tree.Cast():
            return cast(session, node.type, evaluate(session, node.operand))
        case tree.Unary():
            return _unary(session, node)
        case tree.Operation():
            return _operation(session, node)
        case tree.AccessChain():
            return _access(session, node.target, node.steps)
        case _:
            assert_never(node)


def _group(session: Runspace, node: tree.Subexpression) -> Value:
    if node.opener == "(":
        return value_of(session, node.body[0])
    output: list[Value] = []
    session.run(node.body, output)
    return output if node.opener == "@(" else collected(output)


def _unary(session: Runspace, node: tree.Unary) -> Value:
    value = evaluate(session, node.operand)
    if node.operator.endswith(("++", "--")):
        changed = apply(session, "-", value, -1 if node.operator.endswith("+") else 1)
        assign(session, node.operand, changed)
        return value if node.operator.startswith("post") else changed
    match node.operator:
        case "!" | "-not":
            return as_value(negated(truth(value)))
        case ",":
            return [value]
        case "-" | "+":
            return apply(session, node.operator, 0, value)
        case "-join":
            return joined("", items(value))
    return UNKNOWN


def _operation(session: Runspace, node: tree.Operation) -> Value:
    value = evaluate(session, node.first)
    for name, operand in node.rest:
        if name in ("-and", "-or"):
            decisive, left = name == "-or", truth(value)
            right = decisive if left == decisive else truth(evaluate(session, operand))
            value = as_value(right if left is not None or right == decisive else None)
        elif name == "??":
            if value is None or vague(value):
                fallback = evaluate(session, operand)
                value = fallback if value is None else either([value, fallback])
        else:
            value = apply(session, name, value, evaluate(session, operand))
            _count(session, value)
    return value


def _access(session: Runspace, target: tree.Expression, steps: tuple[tree.MemberAccess | tree.Index, ...]) -> Value:
    value = evaluate(session, target)
    for step in steps:
        _count(session, value)
        if isinstance(step, tree.Index):
            value = members.index(value, evaluate(session, step.key))
            continue
        name = text(evaluate(session, step.name)).lower()
        arguments = None if step.arguments is None else [evaluate(session, one) for one in step.arguments]
        if step.static:
            value = dotnet.static(session, value.name if isinstance(value, tree.TypeName) else UNKNOWN, name, arguments)
        elif arguments is None:
            value = members.property_of(session, value, name)
        else:
            value = members.call(session, value, name, arguments)
    return value


def assign(session: Runspace, target: tree.Expression, value: Value) -> None:
    match target:
        case tree.VariableReference(name=name) if "\\" in name or "/" in name:
            drives.write(session.sim, session.path(target.spelling), stream(text(value)))  # ${C:\file} = ...
        case tree.VariableReference():
            session.set(target.name, value)
        case tree.Cast():
            assign(session, target.operand, cast(session, target.type, value))
        case tree.Array():
            values = items(value)
            for position, one in enumerate(target.items):
                rest = values[position:] if position == len(target.items) - 1 else values[position : position + 1]
                assign(session, one, UNKNOWN if vague(value) else collected(rest))
        case tree.AccessChain():
            last = target.steps[-1]
            key = evaluate(session, last.key if isinstance(last, tree.Index) else last.name)
            _assign_member(session, _access(session, target.target, target.steps[:-1]), key, value)


def _assign_member(session: Runspace, owner: Value, key: Value, value: Value) -> None:
    # Every way shares the one object, so it has to hold what is true for all of them.
    if isinstance(owner, Table):
        old = owner.get(text(key))
        owner.put(text(key), either([old, value]) if session.doubts and not same(old, value) else value)
    elif isinstance(owner, list):
        if (position := integer(key)) is None or vague(owner):
            owner[:] = [UNKNOWN]
        elif -len(owner) <= position < len(owner):
            owner[position] = either([owner[position], value]) if session.doubts else value
    elif isinstance(owner, FileItem):
        drives.chmod(session.sim, owner.path)
    elif isinstance(owner, tree.TypeName) and text(key).lower() == "currentdirectory":
        session.move_process(os.path.normpath(dotnet.path(session, value)))
