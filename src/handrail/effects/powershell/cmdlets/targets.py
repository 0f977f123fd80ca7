"""The paths that a cmdlet's -Path, -LiteralPath, -Filter, -Include and -Exclude stand for."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable

from handrail.effects import drives
from handrail.effects.command import known, wildcards_unknown
from handrail.effects.powershell.cmdlets.call import CmdletCall
from handrail.effects.powershell.session import FlowControl
from handrail.effects.powershell.values import FileItem, Value, items, possible, text, vague
from handrail.effects.simulation import Simulation
from handrail.log import tolerating

_WILD = re.compile(r"[*?[]")
_SETTINGS = re.compile(r"(env|variable|function|alias|hk\w+|registry|cert|wsman):+[\\/]?(.*)", re.IGNORECASE)


def given(call: CmdletCall, default: Value = None) -> list[Value]:
    """Return the names as they were given. One that is null or empty fails the whole command."""
    value = next((call.get(name) for name in ("literalpath", "path", "filepath") if name in call.values), None)
    names = items(default if value == "" else value) or items(default)
    if not names or any(name is None or name == "" for name in names):
        raise FlowControl("error")
    return names


def setting(name: Value) -> tuple[str, str] | None:
    """Return the drive and the rest of a name such as `Env:\\PATH`, which is no file."""
    found = _SETTINGS.match(text(name))
    return (found[1].lower(), found[2].lower()) if found else None


def is_wild(call: CmdletCall, name: Value) -> bool:
    return "literalpath" not in call.values and not isinstance(name, FileItem) and bool(_WILD.search(text(name)))


def expand(call: CmdletCall, name: Value) -> list[str]:
    """Return the paths that one name stands for. A plain one is returned whether it exists or not."""
    sim, path = call.session.sim, call.session.path(name)
    if not is_wild(call, name):
        return [path]
    if not drives.examinable(path):
        return [wildcards_unknown(path)]
    # The current folder's own name is no pattern.
    base = os.path.join(call.session.cwd, "")
    pattern = re.sub(r"[*?[]", r"`\g<0>", base) + path[len(base) :] if path.startswith(base) else path
    if call.get("include") and "[" in drives.name_of(text(name)):
        pattern = os.path.join(os.path.dirname(pattern), "*")  # -Include takes the place of such a pattern
    matches = sorted(drives.matching(sim, pattern, drives.like, "*?["), key=lambda one: not drives.is_folder(sim, one))
    return [match for match in matches if call.has("force", "hidden") or not hidden(sim, match)]


def for_each(call: CmdletCall, action: Callable[[str], object], *, filtered: bool = True) -> None:
    """Act on each path, allowing for those that may not be among them."""

    def one(name: Value, _out: object) -> None:
        if found := setting(name):
            _change_setting(call, *found)
            return
        paths = [
            path for path in expand(call, name) if not filtered or chosen(call, path, named=not is_wild(call, name))
        ]
        if not paths or is_wild(call, name):
            call.report(None)
        for path in paths:
            action(path)

    call.session.each(given(call), one, None)


def _change_setting(call: CmdletCall, drive: str, name: str) -> None:
    if drive in ("env", "variable"):
        call.session.set(f"{drive}:{name}", call.get("value"))
    elif drive not in ("function", "alias"):
        call.session.sim.gap(f"{call.name} changes settings of the system")


def chosen(call: CmdletCall, path: str, *, named: bool = False) -> bool:
    """Tell whether -Filter, -Include and -Exclude let a name through, or may. -Filter passes one that is `named`."""
    name, pattern = drives.name_of(path), "" if named else call.text("filter")
    if not known(name):
        return True
    include = [text(one) for one in possible(call.get("include"))]
    exclude = [text(one) for one in items(call.get("exclude")) if not vague(one)]
    return (
        (not pattern or not known(pattern) or drives.fits(name, pattern))
        and (not include or any(not known(one) or drives.like(name, one) for one in include))
        and not any(drives.like(name, one) for one in exclude)
    )


def hidden(sim: Simulation, path: str) -> bool:
    if not drives.WINDOWS:
        return drives.name_of(path).startswith(".")
    node = drives.node(sim, path, follow=False)
    with tolerating(OSError, doing=f"looking at {path}"):
        attributes = getattr(os.lstat(node.source), "st_file_attributes", 0) if node and node.source else 0
        return bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN)
    return False
