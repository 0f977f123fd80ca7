"""The cmdlets that run text, script blocks, modules and programs."""

from __future__ import annotations

from dataclasses import replace

from handrail.effects import drives
from handrail.effects.command import UNKNOWN
from handrail.effects.powershell.arguments import Argument
from handrail.effects.powershell.blocks import call_block, call_file
from handrail.effects.powershell.cmdlets.call import Cmdlet, CmdletCall
from handrail.effects.powershell.natives import CMD
from handrail.effects.powershell.session import Sink
from handrail.effects.powershell.values import Value, items, joined, possible, text
from handrail.effects.programs.windows import run_cmd, run_native
from handrail.syntax import cmd
from handrail.syntax.powershell.tree import ScriptBlock


def _expression(call: CmdletCall) -> None:
    def run(source: Value, out: Sink) -> None:
        if script := call.session.parse(text(source)):
            call_block(call.session, script, [], out, scope=None)

    call.session.each(call.inputs("command"), run, call.out)


def _block(call: CmdletCall) -> None:
    block = call.get("scriptblock")
    if isinstance(block, ScriptBlock) and not call.values.keys() & {"computername", "session"}:
        arguments = [Argument(value) for value in items(call.get("argumentlist"))]
        call_block(call.session, block, arguments, call.out, call.piped, scope={})
    else:
        call.session.sim.gap(f"what {call.name} runs is not followed")
        call.emit(UNKNOWN)


def _timed(call: CmdletCall) -> None:
    if isinstance(block := call.get("expression"), ScriptBlock):
        call.session.run_on(block, None, None)
    else:
        call.session.sim.gap(f"what {call.name} runs is not followed")
    call.emit(UNKNOWN)


def _module(call: CmdletCall) -> None:
    for name in possible(call.get("name")):
        path = call.session.path(name)
        if path.lower().endswith((".psm1", ".ps1")) and drives.node(call.session.sim, path):
            call_file(call.session, path, [], None, dot=True)
        else:
            call.session.sim.gap(f"the module {text(name)} is not followed")


def _process(call: CmdletCall) -> None:
    """Start-Process joins its arguments with spaces and quotes none of them."""
    session, name, line = call.session, call.text("filepath"), joined(" ", possible(call.get("argumentlist")))
    for redirect in ("redirectstandardoutput", "redirectstandarderror"):
        if call.text(redirect):
            drives.write(session.sim, session.path(call.get(redirect)))
    command = replace(session.program([name]), cwd=session.path(call.text("workingdirectory") or "."))
    if CMD.fullmatch(name):
        run_cmd(session.sim, line, command)
    else:
        run_native(session.sim, replace(command, argv=(name, *cmd.arguments(line))))
    call.report(None)
    call.emit(UNKNOWN if call.has("passthru") else None)


def _add_type(call: CmdletCall) -> None:
    if "assemblyname" not in call.values:
        call.session.sim.gap("the code that Add-Type compiles is not followed")


CMDLETS = {
    "Invoke-Expression iex": Cmdlet(_expression, "Command=0"),
    "Invoke-Command icm Start-Job sajb Start-ThreadJob": Cmdlet(
        _block, "ScriptBlock|Command=0 ArgumentList|Args= ComputerName|cn= Session= Credential= Name= NoNewScope"
    ),
    "Measure-Command": Cmdlet(_timed, "Expression=0"),
    "Import-Module ipmo": Cmdlet(_module, "Name=0 Force Global DisableNameChecking PassThru Scope="),
    "Start-Process saps start": Cmdlet(
        _process,
        "FilePath|Path=0 ArgumentList|Args=1 WorkingDirectory= NoNewWindow|nnw PassThru Verb= WindowStyle= Wait"
        " RedirectStandardError|RSE= RedirectStandardInput|RSI= RedirectStandardOutput|RSO=",
    ),
    "Add-Type": Cmdlet(_add_type, "AssemblyName|AN= TypeDefinition=0"),
}
