"""The cmdlets that are followed. Each family's module lists its own in `CMDLETS`, with their aliases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from handrail.effects import drives
from handrail.effects.powershell.arguments import Argument, bind, signature
from handrail.effects.powershell.cmdlets import content, files, listing, objects, readers, running, state
from handrail.effects.powershell.cmdlets.call import Cmdlet, CmdletCall
from handrail.effects.powershell.impact import Impact
from handrail.effects.powershell.natives import is_cmd_usage
from handrail.effects.powershell.session import Runspace, Sink
from handrail.effects.powershell.values import FileItem, Table, Value, collected, items, text, truth
from handrail.syntax.powershell.tree import ScriptBlock

_CMDLETS: dict[str, Cmdlet] = {
    name: cmdlet
    for family in (readers, content, files, listing, objects, running, state)
    for names, cmdlet in family.CMDLETS.items()
    for name in names.lower().split()
}
_CHANGING = {cmdlet for family in (content, files) for cmdlet in family.CMDLETS.values()}  # these obey -WhatIf
# Aliases on Windows, and programs elsewhere.
_PROGRAMS_TOO = frozenset({"cat", "cp", "curl", "ls", "mkdir", "mv", "rm", "rmdir", "sc", "sort", "tee", "wget"})


def impact_of(name: str) -> Impact:
    cmdlet = _CMDLETS.get(name.lower())
    return cmdlet.impact if cmdlet and name.lower() != "sort" else Impact.WORLD


def find(name: str, arguments: Sequence[Argument], piped: bool) -> Cmdlet | None:
    """Where a name is a program's too, the way it is used says which is meant: `rm -Recurse`, or `rm -rf`."""
    name = name.lower().removeprefix("microsoft.powershell.management\\").removeprefix("microsoft.powershell.utility\\")
    cmdlet = _CMDLETS.get(name)
    if not cmdlet or is_cmd_usage(name, arguments):
        return None
    if name not in _PROGRAMS_TOO:
        return cmdlet
    bound = bind(signature(cmdlet.signature or ""), arguments)
    if bound.has_unknown_name or bound.rest or any(one.bare and text(one.value).startswith("-") for one in arguments):
        return None
    if any(len(one.name) > 1 for one in arguments) or name in ("sc", "ls"):
        return cmdlet
    as_on_windows = any(one.tight or "\\" in text(one.value) for one in arguments)
    return cmdlet if (drives.WINDOWS or piped or as_on_windows) and name not in ("curl", "wget") else None


def run(
    session: Runspace, name: str, cmdlet: Cmdlet, arguments: Sequence[Argument], piped: list[Value] | None, out: Sink
) -> None:
    session.sim.step(10 + len(arguments))
    session.ok = True
    bound = bind(signature(cmdlet.signature or ""), arguments)
    call = CmdletCall(session, name, bound.values, bound.rest, piped, out)
    if cmdlet.signature is not None and (bound.has_unknown_name or (bound.rest and "..." not in cmdlet.signature)):
        # PowerShell would refuse these, but another version may know them.
        if cmdlet.impact is Impact.WORLD:
            session.sim.opaque(session.program([name, *(text(one.value) for one in arguments)]))
        readers.unknown(call)
        return
    if truth(bound.values.get("whatif", session.get("whatifpreference"))) and cmdlet in _CHANGING:
        return
    output: list[Value] = []
    if variable := call.text("outvariable").lower():
        call = replace(call, out=output)
    if piped is not None and cmdlet.takes_paths:
        session.each(piped, lambda one, to: cmdlet.run(_for_one(call, one, to)), call.out)
    else:
        cmdlet.run(call)
    if variable:
        session.set(variable.lstrip("+"), items(session.get(variable[1:])) + output if "+" in variable else output)
        replace(call, out=out).emit(output)


def _for_one(call: CmdletCall, subject: Value, out: Sink) -> CmdletCall:
    """Bind one piped thing. A script block given for a parameter is worked out for each."""
    values = {
        name: collected(call.session.output_of(value, subject)) if isinstance(value, ScriptBlock) else value
        for name, value in call.values.items()
    }
    if not values.keys() & {"path", "literalpath"}:
        if isinstance(subject, Table):
            name = "literalpath" if subject.entries.keys() & {"literalpath", "pspath"} else "path"
            values[name] = subject.entries.get("pspath") or subject.get(name)
        else:
            values["literalpath" if isinstance(subject, FileItem) else "path"] = subject
    return replace(call, values=values, piped=None, out=out, streamed=True)
