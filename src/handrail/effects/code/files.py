"""The file operations of both languages. Each takes its paths first, as both do."""

from __future__ import annotations

import os
from collections.abc import Callable
from itertools import islice

from handrail.effects import globs
from handrail.effects.code.library import Function, LibraryCall
from handrail.effects.code.operators import joined
from handrail.effects.code.values import Items, Object, Value, items, text
from handrail.effects.command import NOTHING, UNKNOWN, known
from handrail.effects.disk import Node, NodeKind
from handrail.model import Op

MAX_LISTED = 40_000  # past this, what lies under a folder is known only to lie there


def path(request: LibraryCall, position: int = 0) -> str:
    """Return a path argument. A number is a file descriptor, which names no new file."""
    names = ("path", "file", "name", "src", "filename", "top") if position == 0 else ("dst", "target", "new")
    value = request.get(position, *names)
    if isinstance(value, Object) and value.kind == "file":
        return text(value.fields["name"])
    return "" if isinstance(value, int) else request.text(position, *names)


def remove(request: LibraryCall) -> None:
    request.sim.delete(request.cwd, path(request))


def remove_tree(request: LibraryCall) -> None:
    request.sim.delete(request.cwd, path(request), recursive=True)


def remove_empty(request: LibraryCall) -> None:
    request.sim.delete_empty_folder(request.cwd, path(request))


def make_folder(request: LibraryCall, *, parents: bool = False) -> None:
    request.sim.make_folder(request.cwd, path(request), parents=parents)


def rename(request: LibraryCall) -> Value:
    request.sim.move(request.cwd, path(request), path(request, 1))
    return request.get(1, "dst", "target")


def copy(request: LibraryCall) -> Value:
    request.sim.copy(request.cwd, path(request), path(request, 1))
    return request.get(1, "dst", "target")


def with_parents(operation: Function, position: int) -> Function:
    """Wrap an operation that first makes the folder of one of its paths."""

    def apply(request: LibraryCall) -> Value:
        if folder := os.path.dirname(path(request, position).rstrip("/")):
            request.sim.make_folder(request.cwd, folder, parents=True)
        return operation(request)

    return apply


def symlink(request: LibraryCall) -> None:
    if not request.sim.disk.find(request.cwd, path(request, 1), follow=False):
        request.sim.link(request.cwd, path(request, 1), path(request))


def hard_link(request: LibraryCall) -> None:
    if not request.sim.disk.find(request.cwd, path(request, 1), follow=False):
        request.sim.hard_link(request.cwd, path(request), path(request, 1))


def chmod(request: LibraryCall) -> None:
    request.sim.chmod(request.cwd, path(request))


def touch(request: LibraryCall) -> None:
    if not request.sim.may_exist(request.cwd, path(request)):
        request.sim.write(request.cwd, path(request), NOTHING)


def overwrite(request: LibraryCall) -> None:
    """Write content that is not followed."""
    request.sim.write(request.cwd, path(request))


def opened(request: LibraryCall, name: str, mode: str) -> Object:
    """Open a file. A mode that is not known is taken to be for reading, and the file is saved in case it is not."""
    if not known(mode):
        request.machine.sim.mention(request.cwd, name)
    if not set(mode) & set("wax+"):
        return reader(request, read(request.about(name)), name)
    written = Items([], doubts=request.machine.doubts)
    handle = Object("file", {"name": name, "#written": written})
    node = request.sim.disk.find(request.cwd, name)
    if (node and "x" in mode) or ("r" in mode and not request.sim.may_exist(request.cwd, name)):
        return handle
    before = node.reader() if node and "w" not in mode else NOTHING
    if "r" in mode:
        handle.fields["#content"], written.sure = before(), False
    op = Op.OVERWRITE if "w" in mode else Op.MODIFY
    request.sim.write(request.cwd, name, lambda: before() + joined("", written) if written.sure else UNKNOWN, op)
    return handle


def reader(request: LibraryCall, content: str, name: str = "") -> Object:
    lines = content.splitlines(keepends=True)
    request.machine.spend(len(lines) // 16)
    fields = {"name": name, "#written": Items([]), "#content": content, "#items": Items(lines, known(content))}
    return Object("file", fields)


def content_of(handle: Value) -> str:
    return text(handle.fields.get("#content")) if isinstance(handle, Object) else UNKNOWN


def write_to(request: LibraryCall, handle: Value, *parts: Value) -> None:
    if isinstance(handle, Object) and handle.kind == "file":
        request.machine.extend(handle.fields["#written"], Items(list(parts)))


def write(request: LibraryCall, mode: str = "w") -> None:
    write_to(request, opened(request, path(request), mode), request.get(1, "data"))


def read(request: LibraryCall) -> str:
    content = node.reader()() if (node := _look(request, path(request))) else UNKNOWN
    request.machine.spend(len(content) // 512)
    return content


def is_a(*kinds: NodeKind) -> Function:
    """Return a test of what is at a path. Only a test for a link does not follow links."""

    def test(request: LibraryCall) -> Value:
        sim, name = request.machine.sim, path(request)
        if request.machine.skimming or not sim.disk.is_known(request.cwd, name):
            return UNKNOWN
        node = sim.disk.find(request.cwd, name, follow=NodeKind.LINK not in kinds)
        if (node is None and not sim.exact) or sim.doubtful(sim.disk.locate(request.cwd, name)):
            return UNKNOWN
        return node is not None and node.kind in kinds

    return test


exists = is_a(NodeKind.FILE, NodeKind.FOLDER, NodeKind.SPECIAL)


def names_in(request: LibraryCall, folder: str, *, recursive: bool = False) -> Items:
    """Return the names in a folder, from that folder."""
    node = _look(request, folder)
    if node is None:
        is_absent = not request.machine.hurried and request.machine.sim.disk.is_known(request.cwd, folder)
        return Items([] if is_absent else [UNKNOWN], sure=False)
    found = (name for name, _ in globs.walk(node)) if recursive else (entry.name for entry in node.entries())
    names = list(islice(found, MAX_LISTED + 1))
    request.machine.spend(len(names) * 4)
    return Items(names, doubts=request.machine.doubts) if len(names) <= MAX_LISTED else Items([UNKNOWN], sure=False)


def matches(request: LibraryCall, folder: str, pattern: str, *, hidden: bool, recursive: bool) -> Items:
    """Return what a wildcard matches in a folder, spelt from that folder."""
    wild = min((at for sign in f"*?[{UNKNOWN}" if (at := pattern.find(sign)) >= 0), default=len(pattern))
    start = pattern[: pattern.replace(os.sep, "/").rfind("/", 0, wild) + 1]
    disk, cwd = request.machine.sim.disk, request.machine.sim.disk.absolute(request.cwd, folder)
    is_deep = recursive and "**" in pattern
    if request.machine.hurried or not known(folder + cwd + pattern):
        is_anywhere = pattern.startswith(UNKNOWN)
        loose = start + UNKNOWN if is_deep or "[" in pattern else pattern.replace("*", UNKNOWN).replace("?", UNKNOWN)
        return Items([loose if is_anywhere or start else "./" + loose], sure=False)
    if is_deep and names_in(request, os.path.join(cwd, start), recursive=True).values == [UNKNOWN]:
        return Items([(start or "./") + UNKNOWN], sure=False)
    found = globs.glob(disk, cwd, pattern, hidden=hidden, recursive=recursive)
    request.machine.spend(len(found) * 4)
    return Items(list(found), doubts=request.machine.doubts)


def converted(names: Value, convert: Callable[[str], Value]) -> Items:
    listed = items(names)
    return Items([convert(name) for name in listed.values], listed.sure, listed.doubts)


def temporary(request: LibraryCall, folder: str, kind: NodeKind) -> str:
    is_usable = folder and request.sim.disk.is_known(request.cwd, folder)
    return request.sim.make_temporary(os.path.join(request.cwd, folder) if is_usable else None, kind=kind)


def random_name(request: LibraryCall) -> Object:
    """Return a stand-in for a UUID, which no file has in its name."""
    name = f"XXXXXXXX{request.machine.effort}"
    return Object("instance", {"#text": name, "hex": name})


def entry(name: str, whole: str) -> Object:
    """Return an entry of a listing, or a file's status. Its methods are tests of the path."""
    return Object("entry", {"name": name, "#text": whole})


def _look(request: LibraryCall, name: str) -> Node | None:
    return None if request.machine.hurried else request.machine.sim.disk.find(request.cwd, name)
