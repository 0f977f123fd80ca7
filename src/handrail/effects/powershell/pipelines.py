"""Running pipelines. Each stage gets the whole output of the one before it."""

from __future__ import annotations

import re
from functools import partial

from handrail.effects import drives
from handrail.effects.command import NOTHING, UNKNOWN, UNKNOWN_STREAM, stream
from handrail.effects.logic import all_of
from handrail.effects.powershell import cmdlets, natives
from handrail.effects.powershell.arguments import Argument, gather
from handrail.effects.powershell.blocks import call_block, call_file
from handrail.effects.powershell.expressions import evaluate
from handrail.effects.powershell.impact import Impact, impact
from handrail.effects.powershell.session import STACK, FlowControl, Runspace, Sink, emit
from handrail.effects.powershell.values import Either, Value, text, written
from handrail.syntax.powershell import tree

MAX_FORKS = 3  # of one pipeline inside another, for variables that have several possible values

# A package manager's own scripts are known by their names, and activating an environment changes no file.
_INSTALLED = re.compile(r"[\\/](node_modules|npm|nodejs)[\\/]", re.IGNORECASE)
_GOES_TO = re.compile(r"cd(\.\.|\\|~)|([a-z]:)", re.IGNORECASE)  # functions that PowerShell comes with
_ACTIVATES = re.compile(r"[\\/](scripts|bin)[\\/]activate(\.ps1)?$", re.IGNORECASE)


def impact_of(session: Runspace, node: object) -> Impact:
    def of_command(name: str) -> Impact:
        redefined = name.lower() in session.functions or name.lower() in session.aliases
        return Impact.WORLD if redefined else cmdlets.impact_of(name)

    if id(node) not in session.impacts:
        session.impacts[id(node)] = (node, impact(node, of_command))  # it holds the node, so that the id stays its own
    return session.impacts[id(node)][1]


def run_pipeline(session: Runspace, node: tree.PipelineStatement, out: Sink, forks: int = 0) -> None:
    """Run it once for each value that a variable in it may have, and in each folder that the shell may be in."""
    names = [*sorted(node.variables), *(("pwd", STACK) if isinstance(node.stages[-1].action, tree.Invocation) else ())]
    name = session.undecided(names) if forks < MAX_FORKS else None
    if name is None or not isinstance(value := session.get(name), Either):
        _stages(session, list(node.stages), out)
        return

    def given(option: Value, out: Sink) -> None:
        session.decide(name, option)
        run_pipeline(session, node, out, forks + 1)

    session.fork([partial(given, option) for option in value.options], out)


def _stages(session: Runspace, stages: list[tree.PipelineElement], out: Sink) -> None:
    whole = len(stages)
    while out is None and len(stages) > 1 and impact_of(session, stages[-1]) is Impact.OUTPUT:
        stages.pop()
    piped: list[Value] | None = None
    results: list[bool | None] = []
    for stage in stages:
        output: Sink = out if stage is stages[-1] else []
        _redirected(session, stage, piped, output)
        piped = output
        results.append(session.ok)
    session.ok = all_of(results) if len(stages) == whole or results[-1] is not False else None


def _redirected(session: Runspace, stage: tree.PipelineElement, piped: list[Value] | None, out: Sink) -> None:
    sim, output = session.sim, out
    files: list[tuple[tree.FileRedirection, str]] = []
    for redirect in stage.redirects:
        name = evaluate(session, redirect.target)
        if name is not None:
            files.append((redirect, path := session.path(name)))
            if not redirect.appends and drives.write(sim, path, NOTHING) is False:
                raise FlowControl("error")
        if redirect.stream in "1*":
            output = None if name is None else []
    if isinstance(stage.action, tree.Invocation):
        target, arguments = evaluate(session, stage.action.name), gather(session, stage.action.arguments)
        invoke = partial(_invoke, session, arguments, piped, stage.action.operator == ".")
        if isinstance(target, Either):
            session.each(target, invoke, output)
        else:
            invoke(target, output)
    else:
        value = evaluate(session, stage.action)
        is_step = isinstance(stage.action, tree.Unary) and stage.action.operator.endswith(("++", "--"))
        emit(output, None if is_step else value)
        session.ok = True if isinstance(stage.action, tree.LiteralValue | tree.VariableReference) else None
    for redirect, path in files:
        content = stream(written(output or [])) if redirect.stream == "1" else UNKNOWN_STREAM
        done = drives.put(sim, path, content, appends=redirect.appends)
        if not done or not sim.exact or "[" in path:
            session.ok = None


def _invoke(
    session: Runspace, arguments: list[Argument], piped: list[Value] | None, dot: bool, target: Value, out: Sink
) -> None:
    name = text(target)
    name = session.aliases.get(name.lower(), name)
    if place := _GOES_TO.fullmatch(name):
        name, arguments = "Set-Location", [Argument(place[1] or place[2])]
    if block := target if isinstance(target, tree.ScriptBlock) else session.functions.get(name.lower()):
        call_block(session, block, arguments, out, piped, scope=None if dot else {})
        session.ok = None
    elif cmdlet := cmdlets.find(name, arguments, piped is not None):
        cmdlets.run(session, name, cmdlet, arguments, piped, out)
    elif _ACTIVATES.search(name):
        session.ok = None
    elif script := _script(session, name):
        call_file(session, script, arguments, out, dot=dot)
        session.ok = None
    else:
        natives.run(session, name, arguments, piped, out)


def _script(session: Runspace, name: str) -> str | None:
    if not re.search(r"[\\/]", name) or _INSTALLED.search(name) or UNKNOWN in name:
        return None
    path = session.path(name if name.lower().endswith(".ps1") else name + ".ps1")
    return path if drives.node(session.sim, path) else None
