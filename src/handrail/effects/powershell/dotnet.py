"""Calls into .NET. It reads a relative path from where the process started, whatever Set-Location has done since."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from datetime import datetime
from functools import partial

from handrail.effects import drives
from handrail.effects.command import UNKNOWN, known, stream, wildcards_unknown
from handrail.effects.disk import NodeKind
from handrail.effects.logic import as_value, negated
from handrail.effects.powershell.impact import COLLECTING_METHODS, READING_METHODS, READING_STATICS, READING_TYPES
from handrail.effects.powershell.operators import formatted, replaced
from handrail.effects.powershell.session import FlowControl, Runspace
from handrail.effects.powershell.values import FileItem, Table, Value, items, joined, text, truth
from handrail.model import Op, Rule

Method = Callable[..., Value]  # takes the session and then at least three arguments, made up with None

_FOLDERS = {"userprofile": "", "desktop": "Desktop", "mydocuments": "Documents", "personal": "Documents"}
_FOLDERS |= {"applicationdata": "AppData/Roaming", "localapplicationdata": "AppData/Local", "mypictures": "Pictures"}


def path(session: Runspace, name: Value) -> str:
    if not text(name):
        raise FlowControl("error")
    return drives.resolve(session.sim, session.command.cwd, text(name))


def static(session: Runspace, owner: str, name: str, arguments: list[Value] | None) -> Value:
    """`arguments` is None for a property."""
    if arguments is None:
        return _property(session, owner, name)
    short = owner.removeprefix("io.").removeprefix("compression.").removeprefix("microsoft.visualbasic.fileio.")
    if method := _METHODS.get(f"{short}::{name}"):
        return method(session, *arguments, *[None] * (3 - len(arguments)))
    if name == "new" and re.match(r"collections\.(arraylist|generic\.(list|hashset|queue))", owner):
        return list(items(arguments[0])) if arguments and isinstance(arguments[0], list) else []
    if owner not in READING_TYPES and not owner.startswith("collections.") and name not in READING_STATICS:
        _opaque(session, f"[{owner}]::{name}", arguments)
    return UNKNOWN


def of_item(session: Runspace, item: FileItem, name: str, arguments: list[Value]) -> Callable[[], Value] | None:
    """Return the method of a FileInfo or a DirectoryInfo, as the static one that does the same."""
    owner = "directory" if drives.is_folder(session.sim, item.path) or not known(item.path) else "file"
    if name == "delete" and not known(item.path) and not arguments:
        owner = "file"
    name = {"moveto": "move", "copyto": "copy", "getfilesysteminfos": "getfilesystementries"}.get(name, name)
    if name.startswith(("get", "enumerate")) and (listing := _METHODS.get(f"directory::{name}")):
        found = listing(session, item, *arguments, None, None)
        return partial(session.map, found, lambda one: [FileItem(text(one))])
    method = _METHODS.get(f"{owner}::{name}")
    return method and partial(method, session, item, *arguments, None, None)


def of_unknown(session: Runspace, name: str, arguments: list[Value]) -> Value:
    """Follow a method of an object that is not known."""
    if name == "delete":
        session.sim.risk(Rule.UNBOUNDED, "it calls Delete() on something that could be any path")
    if name in ("deletefolder", "deletefile") and arguments:  # of Scripting.FileSystemObject
        drives.delete(session.sim, wildcards_unknown(path(session, arguments[0])), recursive=True)
    if name in ("save", "downloadfile") and arguments:
        _overwrite(session, arguments[-1 if name == "downloadfile" else 0])
    elif name not in READING_METHODS | COLLECTING_METHODS | {"replace"}:
        _opaque(session, f"the method {name}", arguments)
    return UNKNOWN


def stand_in(session: Runspace, *_: Value) -> str:
    """Return a name that nothing has yet, in place of a random one."""
    session.stand_ins += 1
    return f"XXXXXXXX-XXXX-XXXX-XXXX-{session.stand_ins:012}"


def _opaque(session: Runspace, what: str, arguments: list[Value]) -> None:
    session.sim.opaque(session.program([what, *(path(session, one) for one in arguments if text(one))]))


def _property(session: Runspace, owner: str, name: str) -> Value:
    constants: dict[str, Value] = {
        "string::empty": "",
        "environment::newline": os.linesep,
        "environment::currentdirectory": session.command.cwd,
        "io.path::directoryseparatorchar": os.sep,
        "datetime::now": datetime.now(),
    }
    is_choice = owner in ("io.searchoption", "io.filemode", "io.fileaccess", "environment+specialfolder")
    return name if is_choice else constants.get(f"{owner}::{name}", UNKNOWN)


def _done(result: bool | None) -> None:
    if result is False:
        raise FlowControl("error")


def _write(session: Runspace, name: Value, content: Value, *_: Value, add: bool = False, end: str = "") -> None:
    written = stream(joined(end, items(content)) + end)
    _done(drives.put(session.sim, path(session, name), written, appends=add))


def _overwrite(session: Runspace, name: Value, *_: Value) -> Value:
    _done(drives.write(session.sim, path(session, name)))
    return UNKNOWN


def _open(session: Runspace, name: Value, mode: Value, access: Value, *_: Value) -> Value:
    return UNKNOWN if text(access).lower() == "read" else _overwrite(session, name)


def _writer(session: Runspace, name: Value, *_: Value) -> Value:
    return UNKNOWN if name == UNKNOWN else _overwrite(session, name)  # it may be a stream, opened before


def _delete_file(session: Runspace, name: Value, *_: Value) -> None:
    drives.delete(session.sim, path(session, name))


def _delete_folder(session: Runspace, name: Value, recursive: Value, *_: Value) -> None:
    folder = path(session, name)
    node = drives.node(session.sim, folder, follow=False)
    if node and node.is_file:
        _done(False)
    elif truth(recursive) is not False or (node and node.is_link):
        _done(drives.delete(session.sim, folder, recursive=True))
    else:
        _done(drives.delete_empty_folder(session.sim, folder))


def _move(session: Runspace, source: Value, target: Value, replace: Value, *_: Value) -> None:
    _done(drives.move(session.sim, path(session, source), path(session, target), replace=truth(replace) is not False))


def _replace(session: Runspace, source: Value, target: Value, backup: Value, *_: Value) -> None:
    if text(backup):
        _copy(session, target, backup, True)
    _move(session, source, target, True)


def _copy(session: Runspace, source: Value, target: Value, replace: Value, *_: Value) -> None:
    to = path(session, target)
    refused = truth(replace) is False and drives.node(session.sim, to)
    _done(session.sim.failure() if refused else drives.copy(session.sim, path(session, source), to))


def _make_folder(session: Runspace, name: Value, *_: Value) -> Value:
    _done(drives.make_folder(session.sim, folder := path(session, name)))
    return FileItem(folder)


def _exists(session: Runspace, name: Value, *_: Value, folder: bool) -> Value:
    there = drives.exists(session.sim, path(session, name)) if text(name) else False
    return as_value(there and drives.is_folder(session.sim, path(session, name)) == folder)


def _list(session: Runspace, name: Value, pattern: Value, depth: Value, *_: Value, folders: bool | None) -> Value:
    sim, top = session.sim, path(session, name)
    deep = text(depth).lower() not in ("", "topdirectoryonly", "0")
    wanted = text(pattern) or "*"
    entries = drives.below(sim, top, lambda _path, _node: deep) if drives.examinable(top + wanted) else None
    if entries is None:
        return [os.path.join(top, UNKNOWN)]
    paths = (found for found, entry in entries if drives.fits(entry.name, wanted))
    return [found for found in paths if folders in (None, drives.is_folder(sim, found))]


def _combine(_session: Runspace, *parts: Value) -> Value:
    """A part that starts at a root drops those before it."""
    names = [text(part) for part in parts if text(part)]
    rooted = [position for position, name in enumerate(names) if re.match(r"[\\/]|[A-Za-z]:", name)]
    return os.path.join("", *names[max(rooted, default=0) :])


def _part(pattern: str) -> Method:
    def find(_session: Runspace, name: Value, *_: Value) -> Value:
        found = re.fullmatch(pattern, text(name)[:4096], re.DOTALL)
        if not known(text(name)):
            return UNKNOWN
        return found[1] if found else ""

    return find


def _set_variable(session: Runspace, name: Value, value: Value, *_: Value) -> None:
    session.set("env:" + text(name).lower(), value)


def _special_folder(session: Runspace, name: Value, *_: Value) -> Value:
    folder = _FOLDERS.get(text(name).lower())
    return UNKNOWN if folder is None else os.path.normpath(os.path.join(session.sim.locations.home, folder))


def _unpack(session: Runspace, _archive: Value, folder: Value, *options: Value) -> None:
    replaces = any(truth(option) is not False for option in options)
    drives.bound(session.sim, Op.OVERWRITE if replaces else Op.CREATE, path(session, folder))


def _is_empty(_session: Runspace, value: Value, *_: Value, blanks: str = "") -> Value:
    return as_value(negated(truth(text(value).strip(blanks))))


_METHODS: dict[str, Method] = {
    "file::writealltext": _write,
    "file::writealllines": partial(_write, end="\n"),
    "file::appendalltext": partial(_write, add=True),
    "file::appendalllines": partial(_write, add=True, end="\n"),
    **dict.fromkeys(("file::writeallbytes", "file::create", "file::createtext", "file::openwrite"), _overwrite),
    **dict.fromkeys(("file::open", "filestream::new"), _open),
    "streamwriter::new": _writer,
    **dict.fromkeys(("file::delete", "filesystem::deletefile"), _delete_file),
    "directory::delete": _delete_folder,
    "filesystem::deletedirectory": lambda session, name, *_: _delete_folder(session, name, True),
    **dict.fromkeys(("file::move", "directory::move"), _move),
    "file::replace": _replace,
    "file::copy": _copy,
    "directory::createtempsubdirectory": lambda session, *_: FileItem(session.sim.make_temporary(kind=NodeKind.FOLDER)),
    "directory::createdirectory": _make_folder,
    "file::exists": partial(_exists, folder=False),
    "directory::exists": partial(_exists, folder=True),
    "file::readalltext": lambda session, name, *_: session.read(path(session, name)),
    "file::readalllines": lambda session, name, *_: session.read_lines(path(session, name)),
    **dict.fromkeys(("directory::getfiles", "directory::enumeratefiles"), partial(_list, folders=False)),
    **dict.fromkeys(("directory::getdirectories", "directory::enumeratedirectories"), partial(_list, folders=True)),
    "directory::getfilesystementries": partial(_list, folders=None),
    "directory::getcurrentdirectory": lambda session, *_: session.command.cwd,
    "directory::setcurrentdirectory": lambda session, name, *_: session.move_process(path(session, name)),
    **dict.fromkeys(("fileinfo::new", "directoryinfo::new"), lambda session, name, *_: FileItem(path(session, name))),
    "path::combine": _combine,
    "path::getfullpath": lambda session, name, *_: path(session, name),
    "path::getfilename": _part(r"(?:.*[\\/])?(.*)"),
    "path::getfilenamewithoutextension": _part(r"(?>(?:.*[\\/])?)(.*(?=\.)|.*).*"),
    "path::getextension": _part(r".*(\.[^.\\/]++)"),
    "path::getdirectoryname": _part(r"(.*)[\\/].*"),
    "path::changeextension": lambda _session, name, new, *_: (
        os.path.splitext(text(name))[0] + ("." + text(new).removeprefix(".") if new else "")
    ),
    "path::gettemppath": lambda session, *_: os.path.join(session.sim.disk.temporary, ""),
    "path::gettempfilename": lambda session, *_: session.sim.make_temporary(),
    **dict.fromkeys(("path::getrandomfilename", "guid::newguid"), stand_in),
    "zipfile::extracttodirectory": _unpack,
    "zipfile::createfromdirectory": lambda session, _, to, *__: _done(drives.create(session.sim, path(session, to))),
    "environment::getenvironmentvariable": lambda session, name, *_: session.get("env:" + text(name).lower()),
    "environment::setenvironmentvariable": _set_variable,
    "environment::getfolderpath": _special_folder,
    "string::isnullorempty": _is_empty,
    "string::isnullorwhitespace": partial(_is_empty, blanks=" \t\r\n"),
    "string::format": lambda _session, template, *values: formatted(text(template), list(values)),
    "regex::escape": lambda _session, value, *_: re.escape(text(value)),
    "regex::replace": lambda session, subject, pattern, new, *more: (
        replaced(session, text(subject), text(pattern), new, case=True)
        if isinstance(new, str) and not more
        else UNKNOWN
    ),
    "scriptblock::create": lambda session, source, *_: session.parse(text(source)) or UNKNOWN,
    "hashtable::new": lambda *_: Table(),
}
