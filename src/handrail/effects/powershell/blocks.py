"""Calling functions, script blocks and script files."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from handrail.effects import drives
from handrail.effects.command import UNKNOWN
from handrail.effects.powershell.arguments import Argument, CmdletParameter, bind
from handrail.effects.powershell.expressions import evaluate
from handrail.effects.powershell.operators import cast
from handrail.effects.powershell.session import FlowControl, Runspace, Sink, emit
from handrail.effects.powershell.values import Table, Value, text
from handrail.syntax.powershell import tree

MAX_CALLS = 20
_MANDATORY = re.compile(r"parameter\((?!.*parametersetname).*mandatory(?!\s*=\s*\$false)", re.DOTALL)
_PIPED = re.compile(r"valuefrompipeline(?!\s*=\s*\$false)")


def call_block(
    session: Runspace,
    block: tree.ScriptBlock,
    arguments: Sequence[Argument],
    out: Sink,
    piped: list[Value] | None = None,
    *,
    scope: dict[str, Value] | None,
) -> None:
    """`scope` holds the first variables of a new scope. With None the block runs in the caller's."""
    if len(session.calls) >= MAX_CALLS or (session.doubts and sum(one is block for one in session.calls) > 2):
        session.sim.gap("a function calls itself too often to follow")
        emit(out, UNKNOWN)
        return
    session.sim.step(10)
    depth = len(session.scopes)
    session.calls.append(block)
    if scope is not None:
        session.scopes.append(scope)
    try:
        _bind(session, block, arguments, piped)
        with session.landing("return"):
            session.run(block.begin, out)
        if block.process is not None:
            session.each([None] if piped is None else piped, lambda one, to: _process(session, block, one, to), out)
        with session.landing("return"):
            session.run(block.end, out)
    finally:
        session.calls.pop()
        del session.scopes[depth:]


def run_file(
    session: Runspace,
    script: tree.ScriptBlock,
    name: str,
    arguments: Sequence[Argument],
    out: Sink,
    *,
    dot: bool = True,
) -> None:
    """Run a parsed script. `name` is its file, if it ends in .ps1."""
    own: dict[str, Value] = {}
    if name.lower().endswith(".ps1"):
        path = session.path(name)
        invocation = Table({"mycommand": Table({"path": path, "definition": path}, whole=False)}, whole=False)
        own = {"psscriptroot": os.path.dirname(path), "pscommandpath": path, "myinvocation": invocation}
    before = {name: session.get(name) for name in own}
    if dot:
        session.scopes[-1] |= own
    with session.landing("exit"):
        call_block(session, script, arguments, out, scope=None if dot else own)
    if dot:
        session.scopes[-1] |= before


def call_file(session: Runspace, path: str, arguments: Sequence[Argument], out: Sink, *, dot: bool) -> None:
    with session.sim.script(drives.ROOT, path) as source:
        if source is None:
            session.sim.opaque(session.program([path, *(text(argument.value) for argument in arguments)]))
        elif script := session.parse(source):
            run_file(session, script, path, arguments, out, dot=dot)


def _bind(session: Runspace, block: tree.ScriptBlock, arguments: Sequence[Argument], piped: list[Value] | None) -> None:
    parameters = [
        CmdletParameter(
            (one.name, *_aliases(one)), "switch" not in one.types, None if "switch" in one.types else position
        )
        for position, one in enumerate(block.parameters)
    ]
    advanced = bool(re.search(r"\[(cmdletbinding|parameter)\(", block.source, re.IGNORECASE))
    bound = bind(parameters, arguments, common=advanced)
    session.set("args", bound.rest)
    session.set("input", piped or [])
    session.set("psboundparameters", Table(dict(bound.values)))
    for name in ("whatif", "erroraction"):
        if name in bound.values and not any(name in one.names for one in parameters):
            session.set(name + "preference", bound.values[name])
    for parameter in block.parameters:
        value = bound.values.get(parameter.name)
        if parameter.name not in bound.values and parameter.default:
            value = evaluate(session, parameter.default)
        if value in (None, "") and piped is None and any(map(_MANDATORY.match, parameter.types)):
            raise FlowControl("error")
        for type_name in reversed(parameter.types):
            value = value if value is None and type_name != "string" else cast(session, type_name, value)
        session.set(parameter.name, value)


def _aliases(parameter: tree.ParameterDeclaration) -> list[str]:
    return [name for one in parameter.types if one.startswith("alias(") for name in re.findall(r"\w+", one)[1:]]


def _process(session: Runspace, block: tree.ScriptBlock, subject: Value, out: Sink) -> None:
    if subject is not None:
        for parameter in block.parameters:
            if any(map(_PIPED.search, parameter.types)):
                session.set(parameter.name, subject)
    with session.subject(subject), session.landing("return"):
        session.run(block.process or (), out)
