"""The cmdlets that make, remove, move and copy files and folders."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from functools import partial

from handrail.effects import drives
from handrail.effects.command import UNKNOWN, known, stream
from handrail.effects.disk import Node
from handrail.effects.powershell.cmdlets.call import PATHS, Cmdlet, CmdletCall
from handrail.effects.powershell.cmdlets.targets import chosen, expand, for_each, given, is_wild, setting
from handrail.effects.powershell.session import FlowControl
from handrail.effects.powershell.values import FileItem, Value, text, written
from handrail.model import Op, Rule
from handrail.paths import within


def _remove(call: CmdletCall) -> None:
    narrowed = any(call.get(name) for name in ("filter", "include", "exclude"))

    def remove(path: str) -> None:
        is_link = call.session.sim.disk.is_link(drives.ROOT, path)
        if narrowed and is_link and not is_wild(call, given(call)[0]):
            _remove_chosen(call, os.path.join(path, ""))  # with a filter, it goes through a link that it is given
        if narrowed and call.has("recurse"):
            _remove_chosen(call, path)
        else:
            _remove_one(call, path)

    if "stream" not in call.values:
        for_each(call, remove, filtered=not (narrowed and call.has("recurse")))


def _remove_one(call: CmdletCall, path: str) -> None:
    sim = call.session.sim
    if call.has("recurse") or not sim.disk.is_folder(drives.ROOT, path, follow=False):
        call.report(drives.delete(sim, path, recursive=call.has("recurse")))
    elif not call.report(drives.delete_empty_folder(sim, path)):
        call.session.may_leave("error")  # it needs an answer to a prompt, which nobody is there to give


def _remove_chosen(call: CmdletCall, path: str, *, top: bool = True) -> None:
    """With -Recurse the filters pick names at every depth.

    So an excluded folder is emptied all the same, and a picked subfolder goes whole, excluded names and all.
    """
    sim = call.session.sim
    node, picked = drives.node(sim, path, follow=False), chosen(call, path)
    sim.step(3)
    if not drives.examinable(path):
        drives.delete(sim, path, recursive=True)
    elif not (folder := drives.node(sim, path) if top and not picked else node) or not folder.is_folder:
        if node and chosen(call, path, named=top):
            drives.delete(sim, path)
    elif picked and not (top and call.get("exclude") and _spares(call, path, folder)):
        drives.delete(sim, path, recursive=True)
    elif top and drives.below(sim, path) is None:
        drives.bound(sim, Op.DELETE, path)
    elif picked or call.get("include") or call.get("filter") or "literalpath" not in call.values:
        for entry in folder.entries():
            _remove_chosen(call, os.path.join(path, entry.name), top=False)
        if node is not folder and chosen(call, path, named=True):  # the link that it went through
            drives.delete(sim, path)


def _spares(call: CmdletCall, path: str, folder: Node) -> bool:
    files = (entry for entry in folder.entries() if not entry.is_folder)
    return not all(chosen(call, os.path.join(path, entry.name)) for entry in files)


def _destination(call: CmdletCall) -> str:
    return call.session.path(call.text("destination") or ".")


def _move(call: CmdletCall) -> None:
    sim = call.session.sim

    def move(path: str) -> None:
        to = drives.inside(sim, path, _destination(call))
        if drives.is_folder(sim, path) and not drives.node(sim, _destination(call)):
            to = _destination(call).rstrip(os.sep)
        if call.report(_move_to(call, path, to)) is not False and call.has("passthru"):
            call.emit(FileItem(to))

    if "destination" in call.values and call.get("destination") is None:
        raise FlowControl("error")
    for_each(call, move)


def _move_to(call: CmdletCall, path: str, to: str) -> bool | None:
    """Onto a folder that is there, some versions fail and others merge the two."""
    sim = call.session.sim
    source, there = drives.node(sim, path, follow=False), drives.node(sim, to)
    if not source or not there or not source.is_folder or not there.is_folder or within(to, path):
        return drives.move(sim, path, to, replace=call.has("force"))
    sim.step(drives.PATH_STEPS)
    with sim.unsure():
        for entry in source.entries():
            _move_to(call, os.path.join(path, entry.name), os.path.join(to, entry.name))
        drives.delete_empty_folder(sim, path)
    return None


def _rename(call: CmdletCall) -> None:
    def rename(path: str) -> None:
        folder, name = os.path.dirname(path.rstrip(os.sep)), re.sub(r"^\.[\\/]", "", call.text("newname"))
        to = drives.resolve(call.session.sim, folder, os.path.join(".", name) if name.startswith(UNKNOWN) else name)
        if not name or (known(to) and os.path.dirname(to) != folder):
            call.report(False)
        elif to != path:
            call.report(drives.move(call.session.sim, path, to, replace=False))

    name = given(call)[0]
    if is_wild(call, name) and not expand(call, name):
        call = replace(call, values={**call.values, "literalpath": name})
    for_each(call, rename)


def _copy(call: CmdletCall) -> None:
    sim = call.session.sim

    def copy(path: str) -> None:
        to = drives.inside(sim, path, _destination(call))
        if not drives.is_folder(sim, path):
            result = drives.copy(sim, path, to) if to != path else False
        else:
            result = _copy_folder(call, path, to if drives.node(sim, _destination(call)) else _destination(call))
        if call.report(result) is not False and call.has("passthru"):
            call.emit(FileItem(to))

    # A folder that is named outright is copied whatever the filters say, which then pick among its files.
    for_each(call, copy, filtered=not drives.is_folder(sim, call.session.path(given(call)[0])))


def _copy_folder(call: CmdletCall, path: str, to: str) -> bool | None:
    sim, to = call.session.sim, to.rstrip(os.sep) or to
    if not call.has("recurse"):
        return drives.make_folder(sim, to)
    entries = drives.below(sim, path) if call.get("filter") or call.get("exclude") else None
    if entries is None:
        drives.make_folder(sim, os.path.dirname(to))
        return drives.copy(sim, path, to)
    drives.make_folder(sim, to)
    for source, entry in entries:
        target = os.path.join(to, os.path.relpath(source, path))
        if entry.is_folder:
            drives.make_folder(sim, target)
        elif chosen(call, source):
            drives.copy(sim, source, target)
    return None


def _new(call: CmdletCall, *, kind: str = "") -> None:
    def new(parent: Value, _out: object) -> None:
        if setting(parent):
            call.session.sim.gap(f"{call.name} changes settings of the system")
            return
        path = call.session.path(os.path.join(text(parent), call.text("name")) if call.text("name") else parent)
        path = os.path.normpath(path)
        if call.report(_make(call, path, kind or call.text("itemtype").lower() or "file")) is not False:
            call.emit(FileItem(path))

    call.session.each(given(call, "." if call.text("name") else None), new, None)


def _make(call: CmdletCall, path: str, kind: str) -> bool | None:
    sim = call.session.sim
    there = drives.node(sim, path, follow=False)
    if there and not call.has("force"):
        return sim.failure()
    if "directory".startswith(kind) or kind == "container":
        return drives.is_folder(sim, path) or drives.make_folder(sim, path)
    if "file".startswith(kind) or not known(kind):
        content = stream(written(call.inputs("value"), end=""))
        return (
            drives.write(sim, path, content, parents=True) if call.has("force") else drives.create(sim, path, content)
        )
    if there and there.is_folder and drives.delete_empty_folder(sim, path) is False:
        return False
    if call.has("force"):
        drives.make_folder(sim, os.path.dirname(path))
    if "hardlink".startswith(kind):
        return sim.hard_link(drives.ROOT, call.session.path(call.get("value")), path)
    start = os.path.dirname(path) if "symboliclink".startswith(kind) else call.session.cwd
    return drives.link(sim, path, drives.resolve(sim, start, call.text("value")))


def _temporary(call: CmdletCall) -> None:
    call.emit(FileItem(call.session.sim.make_temporary()))


def _touch(call: CmdletCall) -> None:
    for_each(call, lambda path: call.report(drives.chmod(call.session.sim, path)))


def _erase(call: CmdletCall) -> None:
    call.session.sim.gap(f"{call.name} acts on a whole drive")
    call.session.sim.risk(Rule.UNSEEN, f"{call.name} erases what is on a drive, for good")


_NEW = "Path=0 Name= ItemType|Type= Value|Target= Force Credential="
CMDLETS = {
    "Remove-Item ri rm del erase rd rmdir": Cmdlet(_remove, PATHS + "Recurse", takes_paths=True),
    "Move-Item mi move mv": Cmdlet(_move, PATHS + "Destination=1 PassThru", takes_paths=True),
    "Rename-Item rni ren": Cmdlet(_rename, "Path=0 LiteralPath|PSPath|LP= NewName=1 Force PassThru", takes_paths=True),
    "Copy-Item cpi copy cp": Cmdlet(_copy, PATHS + "Destination=1 Container Recurse PassThru", takes_paths=True),
    "New-Item ni": Cmdlet(_new, _NEW),
    "mkdir md": Cmdlet(partial(_new, kind="directory"), _NEW),
    "New-TemporaryFile": Cmdlet(_temporary),
    "Set-Item si Set-Acl Unblock-File": Cmdlet(_touch, PATHS + "Value|AclObject=1 PassThru", takes_paths=True),
    "Set-ItemProperty sp": Cmdlet(_touch, PATHS + "Name=1 Value=2 Type= PassThru", takes_paths=True),
    "Format-Volume Clear-Disk Remove-Partition Clear-RecycleBin": Cmdlet(_erase),
}
