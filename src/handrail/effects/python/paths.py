"""Python's ways to spell and list paths: os.path, pathlib, glob and os.walk."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterator
from pathlib import PurePath

from handrail.effects.code import files, processes, texts
from handrail.effects.code.library import Function, LibraryCall, Table, each, nothing_known
from handrail.effects.code.texts import exactly
from handrail.effects.code.values import Items, Lazy, PathText, Value, is_unknown, text
from handrail.effects.command import UNKNOWN, known
from handrail.effects.disk import NodeKind


def as_path(name: str) -> PathText:
    return PathText(PurePath(name))


def _path(function: Function) -> Function:
    return lambda request: as_path(text(function(request)))


def _pure(change: Callable[..., object]) -> Function:
    """Wrap a method of `PurePath`."""
    return exactly(lambda name, *rest: str(change(PurePath(name), *rest)))


def _divide(request: LibraryCall) -> Value:
    is_path = any(isinstance(one, str) and not is_unknown(one) for one in request.arguments)
    return as_path(texts.path_join(request)) if is_path else UNKNOWN


def _expand_user(request: LibraryCall) -> str:
    name = request.text(0, "path")
    return processes.home(request) + name[1:] if re.match(r"~([\\/]|\Z)", name) else name


def _expand_variables(request: LibraryCall) -> str:
    env = processes.environment(request, "dict").fields
    variable = re.compile(r"\$(\w+)|\$\{(\w+)\}" + (r"|%(\w+)%" if os.name == "nt" else ""))
    return texts.substituted(variable, request.text(0), lambda m: text(env.get(m[m.lastindex or 0], UNKNOWN)), 0)


def _parents(request: LibraryCall) -> Items:
    name = request.text(0)
    if not known(name):
        return Items([as_path(texts.folder_of(name)), PathText(UNKNOWN)], sure=False)
    return Items(list(map(PathText, PurePath(name).parents)))


def _sibling(request: LibraryCall, last: str) -> PathText:
    return as_path(os.path.join(texts.folder_of(request.text(0)), last))


def _with_suffix(request: LibraryCall) -> PathText:
    return as_path(os.path.splitext(request.text(0))[0] + request.text(1, "suffix"))


def _list(request: LibraryCall) -> Items:
    return files.names_in(request, files.path(request) or ".")


def _scan(request: LibraryCall) -> Items:
    folder = files.path(request) or "."
    return files.converted(_list(request), lambda name: files.entry(name, os.path.join(folder, name)))


def _glob(request: LibraryCall) -> Items:
    folder, pattern = text(request.option("root_dir") or "."), request.text(0, "pathname")
    hidden, recursive = request.allows("include_hidden"), request.allows("recursive")
    return files.matches(request, folder, pattern, hidden=hidden, recursive=recursive)


def _glob_under(request: LibraryCall) -> Items:
    folder, pattern = request.text(0), ("**/" if request.name.endswith("rglob") else "") + request.text(1, "pattern")
    found = files.matches(request, folder, pattern, hidden=True, recursive=True)
    return files.converted(found, lambda name: as_path(os.path.join(folder, name)))


def _walk(request: LibraryCall) -> Lazy:
    """The loop may take names out of the list of folders, which are then not entered."""
    top, cwd = files.path(request), request.cwd
    downwards = request.get(1, "topdown", "top_down", default=True) is not False
    spell = as_path if request.name.startswith("Path") else str
    disk = request.machine.sim.disk

    def produce() -> Iterator[Items]:
        pending = [top]
        while pending:
            folder = pending.pop()
            listed = files.names_in(request, os.path.join(cwd, folder) if known(folder) else folder)
            if not listed.sure:
                if listed.values:
                    yield Items([spell(os.path.join(folder, UNKNOWN)), listed, Items([UNKNOWN], sure=False)])
                continue
            folders, others = Items([], doubts=listed.doubts), Items([], doubts=listed.doubts)
            for name in listed.values:
                group = folders if disk.is_folder(cwd, os.path.join(folder, name)) else others
                group.values.append(name)
            yield Items([spell(folder), folders, others])
            below = (os.path.join(folder, text(name)) for name in reversed(folders.values))
            pending += [one for one in below if request.allows("followlinks") or not disk.is_link(cwd, one)]

    return Lazy(produce if downwards else lambda: reversed(list(produce())))


_TESTS = {
    "exists": files.exists,
    "lexists": files.is_a(*NodeKind),
    **each("", "isfile is_file", files.is_a(NodeKind.FILE)),
    **each("", "isdir is_dir", files.is_a(NodeKind.FOLDER)),
    **each("", "islink is_symlink", files.is_a(NodeKind.LINK)),
}

LIBRARY: Table = {
    **{prefix + name: test for prefix in ("os.path.", "Path.", "entry.") for name, test in _TESTS.items()},
    **each("", "os.stat os.lstat os.path.getsize os.path.getmtime Path.stat", nothing_known),
    **each("", "pathlib.Path Path.joinpath", _path(texts.path_join)),
    **each("", "os.walk Path.walk", _walk),
    **each("glob.", "glob iglob", _glob),
    **each("Path.", "glob rglob", _glob_under),
    "/": _divide,
    "Path.absolute": _path(lambda request: texts.absolute(request, request.text(0))),
    "Path.as_posix": lambda request: request.text(0).replace(os.sep, "/"),
    "Path.expanduser": _path(_expand_user),
    "Path.iterdir": lambda r: files.converted(_list(r), lambda name: as_path(os.path.join(r.text(0), name))),
    "Path.match": exactly(lambda name, pattern: PurePath(name).match(pattern)),
    "Path.relative_to": _path(_pure(PurePath.relative_to)),
    "Path.resolve": _path(texts.real),
    "Path.with_name": lambda request: _sibling(request, request.text(1, "name")),
    "Path.with_stem": lambda request: _sibling(request, request.text(1) + PurePath(request.text(0)).suffix),
    "Path.with_suffix": _with_suffix,
    "glob.escape": texts.loosely(glob.escape),
    "os.getcwd": lambda request: request.cwd,
    "os.listdir": _list,
    "os.path.abspath": lambda request: texts.absolute(request, request.text(0)),
    "os.path.basename": texts.loosely(os.path.basename),
    "os.path.dirname": lambda request: texts.folder_of(request.text(0)),
    "os.path.expanduser": _expand_user,
    "os.path.expandvars": _expand_variables,
    "os.path.isabs": exactly(os.path.isabs),
    "os.path.join": texts.path_join,
    "os.path.normpath": lambda request: texts.normal(request.text(0)),
    "os.path.realpath": texts.real,
    "os.path.relpath": lambda request: texts.relative(request, request.text(0), request.text(1, "start", default=".")),
    "os.path.split": lambda request: Items([texts.folder_of(request.text(0)), os.path.basename(request.text(0))]),
    "os.path.splitext": lambda r: Items([os.path.splitext(r.text(0))[0], texts.extension(r.text(0))]),
    "os.scandir": _scan,
    "pathlib.Path.cwd": _path(lambda request: request.cwd),
    "pathlib.Path.home": _path(processes.home),
}

PROPERTIES: Table = {
    **each("", "os.sep os.path.sep", lambda _: os.sep),
    "Path.name": lambda request: PurePath(request.text(0)).name,
    "Path.parent": _path(lambda request: texts.folder_of(request.text(0))),
    "Path.parents": _parents,
    "Path.parts": texts.pieces(lambda name: list(PurePath(name).parts)),
    "Path.stem": lambda request: PurePath(request.text(0)).stem,
    "Path.suffix": lambda request: texts.extension(request.text(0)),
    "entry.path": lambda request: request.text(0),
    "os.curdir": lambda _: os.curdir,
    "os.devnull": lambda _: os.devnull,
    "os.pardir": lambda _: os.pardir,
}
