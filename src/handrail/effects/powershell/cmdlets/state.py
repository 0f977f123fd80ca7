"""The cmdlets that change the shell itself: its folder, variables and aliases."""

from __future__ import annotations

import os

from handrail.effects import drives
from handrail.effects.command import UNKNOWN
from handrail.effects.powershell import dotnet
from handrail.effects.powershell.cmdlets.call import Cmdlet, CmdletCall
from handrail.effects.powershell.cmdlets.targets import expand
from handrail.effects.powershell.impact import Impact
from handrail.effects.powershell.session import STACK, FlowControl
from handrail.effects.powershell.values import FileItem, Table, collected, either, items, text


def _enter(call: CmdletCall, default: str = "~") -> bool | None:
    """With no path Set-Location goes to the home folder. With a null one it does too, or in older versions fails."""
    session, name = call.session, call.text("literalpath") or call.text("path") or default
    paths = [UNKNOWN] if name in ("-", "+") else expand(call, name)
    ok = drives.can_enter(session.sim, paths[0]) if len(paths) == 1 else session.sim.failure()
    if ok and call.values.keys() & {"path", "literalpath"} and not call.text("literalpath") + call.text("path"):
        ok = None
    old, new = session.get("pwd"), FileItem(os.path.normpath(paths[0]) if len(paths) == 1 else UNKNOWN, place=True)

    if ok is None and call.stops:
        session.may_leave("throw")
    if ok or (ok is None and call.stops):
        session.scopes[0]["pwd"] = new
    elif ok is None:
        session.scopes[0]["pwd"] = unsure = either([new, old])
        session.may_have_moved = (unsure, new, old)
    return call.report(ok)


def _push(call: CmdletCall) -> None:
    session, before = call.session, call.session.cwd
    if _enter(call, ".") is not False:
        session.set(STACK, f"{text(session.get(STACK))}\0{before}")


def _pop(call: CmdletCall) -> None:
    """With nothing pushed in this call, it may go back to where an earlier call was."""
    session = call.session
    rest, _, last = text(session.get(STACK)).rpartition("\0")
    back = FileItem(last or UNKNOWN, place=True)
    session.scopes[0]["pwd"] = back if last else either([session.get("pwd"), back])
    session.set(STACK, rest)


def _set_variable(call: CmdletCall) -> None:
    scope = call.text("scope").lower()
    for name in items(call.get("name")):
        try:
            prefix = scope + ":" if scope in ("global", "script") else ""
            call.session.set(prefix + text(name).lower(), collected(call.inputs("value")))
        except FlowControl:
            call.report(False)


def _alias(call: CmdletCall) -> None:
    call.session.aliases[call.text("name").lower()] = call.text("value")
    call.session.impacts.clear()


def _new_object(call: CmdletCall) -> None:
    name = call.text("typename").lower().removeprefix("system.")
    if name in ("psobject", "pscustomobject", "object"):
        call.emit(call.get("property") or Table(whole=False))
        return
    made = dotnet.static(call.session, name or "com", "new", items(call.get("argumentlist")))
    if call.out is not None:
        call.out.append(made)  # a list stays one object


_LOCATION = "Path=0 LiteralPath|PSPath|LP= PassThru StackName="
CMDLETS = {
    "Set-Location cd chdir sl": Cmdlet(_enter, _LOCATION, takes_paths=True),
    "Push-Location pushd": Cmdlet(_push, _LOCATION, takes_paths=True),
    "Pop-Location popd": Cmdlet(_pop),
    "Set-Variable sv set New-Variable nv Clear-Variable clv Remove-Variable rv": Cmdlet(
        _set_variable, "Name=0 Value=1 Scope= Option= Description= Force PassThru", Impact.VARIABLES
    ),
    "Set-Alias sal New-Alias nal": Cmdlet(_alias, "Name=0 Value=1 Scope= Option= Description= Force"),
    "New-Object": Cmdlet(_new_object, "TypeName=0 ArgumentList|Args=1 Property= ComObject= Strict"),
}
