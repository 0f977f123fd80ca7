"""The disk as a call would leave it: the real one, read lazily, with the call's changes laid over it in memory."""

from __future__ import annotations

import os
import re
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from handrail.effects.command import UNKNOWN, UNKNOWN_STREAM, Stream
from handrail.log import log, tolerating
from handrail.paths import fold
from handrail.system import files

MAX_LINK_HOPS = 40
MAX_READ_BYTES = 1024 * 1024
_SEPARATOR = re.compile(r"[\\/]" if sys.platform == "win32" else "/")


class NodeKind(Enum):
    FILE = auto()
    FOLDER = auto()
    LINK = auto()
    SPECIAL = auto()


_KINDS = {stat.S_IFDIR: NodeKind.FOLDER, stat.S_IFREG: NodeKind.FILE}


@dataclass(eq=False, slots=True)
class Node:
    kind: NodeKind
    name: str = ""
    source: str | None = None  # the real path whose content shows here
    original: bool = False  # it is the thing at `source` itself, perhaps moved, and not a copy
    content: Stream | None = None  # set once the call writes it
    target: str = ""  # of a link
    children: dict[str, Node | None] = field(default_factory=dict)
    listed: bool = False

    @property
    def is_file(self) -> bool:
        return self.kind is NodeKind.FILE

    @property
    def is_folder(self) -> bool:
        return self.kind is NodeKind.FOLDER

    @property
    def is_link(self) -> bool:
        return self.kind is NodeKind.LINK

    def child(self, name: str) -> Node | None:
        key = fold(name)
        if key not in self.children and self.kind is NodeKind.FOLDER and self.source:
            self.children[key] = _load(_join(self.source, name), name, self.original)
        return self.children.get(key)

    def entries(self) -> list[Node]:
        """Return what a folder holds, sorted by name."""
        if not self.listed and self.kind is NodeKind.FOLDER and self.source:
            with tolerating(OSError, doing=f"listing {self.source}"):
                for name in os.listdir(self.source):
                    if node := self.child(name):
                        node.name = name
        self.listed = True
        return sorted(filter(None, self.children.values()), key=lambda node: node.name)

    def originals(self) -> Iterator[Node]:
        """Yield the topmost things, at or under this one, that existed before the call."""
        if self.original:
            yield self
        else:
            for node in filter(None, self.children.values()):
                yield from node.originals()

    def is_writable(self) -> bool:
        return not (self.original and self.source) or os.access(self.source, os.W_OK)

    def clone(self, *, original: bool = False) -> Node:
        children = {key: node and node.clone(original=original) for key, node in self.children.items()}
        return replace(self, original=original and self.original, children=children)

    def reader(self) -> Stream:
        """Return the file's text as it is at this point of the call."""
        source = self.source
        return self.content or ((lambda: _read(source)) if source and self.kind is NodeKind.FILE else UNKNOWN_STREAM)


class SimulatedDisk:
    """Methods that take `cwd` and `name` take them as a program does. Those that take `path` need a real one."""

    def __init__(self, temporary: str) -> None:
        self.temporary = temporary
        self._roots: dict[str, Node | None] = {}
        self._is_as_found = True  # nothing has been put anywhere

    def absolute(self, cwd: str, name: str) -> str:
        """Join the two, leaving `..` and a trailing separator in, since they matter after a link."""
        if sys.platform == "win32":
            name = re.sub(r"^/(?:cygdrive/|mnt/)?([a-zA-Z])(?:/|$)", lambda drive: drive[1].upper() + ":/", name)
            name = re.sub(r"^/tmp(?=/|$)", lambda _: self.temporary, name).removeprefix("\\\\?\\")
        return os.path.join(cwd, name)

    def anchored(self, cwd: str, name: str) -> str:
        """Do the same, unless the name starts with unknown text, and so may itself be absolute."""
        return name if name.startswith(UNKNOWN) else self.absolute(cwd, name)

    def is_known(self, cwd: str, name: str) -> bool:
        return UNKNOWN not in self.absolute(cwd, name)

    def locate(self, cwd: str, name: str, *, follow: bool = True) -> str:
        """Return the real path. Without `follow` a last link stays, unless it is spelt `link/` or `link/.`."""
        return self._walk(self.absolute(cwd, name), follow)[0]

    def at(self, path: str) -> Node | None:
        root, pending = _split(path)
        node = self._root(root)
        while node and pending:
            if part := pending.pop():
                node = node.child(part)
        return node

    def find(self, cwd: str, name: str, *, follow: bool = True) -> Node | None:
        """Return what the name stands for; None if nothing is there or the name is not wholly known."""
        spelt = self.absolute(cwd, name)
        return self._walk(spelt, follow)[1] if name and UNKNOWN not in spelt else None

    def kind(self, cwd: str, name: str, *, follow: bool = True) -> NodeKind | None:
        return node.kind if (node := self.find(cwd, name, follow=follow)) else None

    def is_file(self, cwd: str, name: str) -> bool:
        if self._is_as_found and not os.path.lexists(self.absolute(cwd, name)):
            return False  # the quick answer for most of the PATH
        return self.kind(cwd, name) is NodeKind.FILE

    def is_folder(self, cwd: str, name: str, *, follow: bool = True) -> bool:
        return self.kind(cwd, name, follow=follow) is NodeKind.FOLDER

    def is_link(self, cwd: str, name: str) -> bool:
        return self.kind(cwd, name, follow=False) is NodeKind.LINK

    def with_only(self, folder: str | None) -> SimulatedDisk:
        """Return a disk that holds a copy of one real folder, or nothing at all."""
        disk = SimulatedDisk(self.temporary)
        root, above = _split(folder or self.temporary)
        node = disk._roots[fold(root)] = Node(NodeKind.FOLDER, root)
        if folder and (shared := self.at(folder)):
            for name in filter(None, reversed(above[1:])):
                below = node.children[fold(name)] = Node(NodeKind.FOLDER, name)
                node = below
            disk.put(folder, shared.clone())
        return disk

    def listed_names(self, path: str) -> Iterator[str]:
        """Yield the components of a real path that lie in a folder which the call has listed."""
        root, pending = _split(path)
        node = self._root(root)
        for name in filter(None, reversed(pending)):
            if node and node.listed:
                yield name
            node = node and node.child(name)

    def put(self, path: str, node: Node | None) -> None:
        """Place `node` at `path`, or with None empty the place. It does nothing if there is no folder to hold it."""
        self._is_as_found = False
        folder, name = os.path.split(path)
        if name and (parent := self.at(folder)) and parent.kind is NodeKind.FOLDER:
            parent.children[fold(name)] = node
            if node:
                node.name = name

    def _walk(self, spelt: str, follow: bool) -> tuple[str, Node | None]:
        path, pending = _split(spelt)
        trail = [self._root(path)]
        hops = 0
        while pending:
            part = pending.pop()
            if part == ".." and len(trail) > 1:
                path = os.path.dirname(path)
                trail.pop()
            if part in ("", ".", ".."):
                continue
            node = trail[-1].child(part) if trail[-1] else None
            if node and node.kind is NodeKind.LINK and (follow or pending) and (hops := hops + 1) <= MAX_LINK_HOPS:
                path, ahead = _split(self.absolute(path, node.target))
                trail, pending = [self._root(path)], pending + ahead
            else:
                path = _join(path, part)
                trail.append(node)
        return path, trail[-1]

    def _root(self, root: str) -> Node | None:
        key = fold(root)
        if key not in self._roots:
            self._roots[key] = _load(root, root, original=True)
        return self._roots[key]


def _join(folder: str, name: str) -> str:
    """Join one component on. Every look at the disk does this many times, and `os.path.join` is slow."""
    return folder + name if folder.endswith(os.sep) else folder + os.sep + name


def _split(path: str) -> tuple[str, list[str]]:
    """Return the root, and the other components last first."""
    drive, rest = os.path.splitdrive(path)
    return os.path.normpath(drive + os.sep), _SEPARATOR.split(rest)[::-1]


def _load(path: str, name: str, original: bool) -> Node | None:
    # On the real disk these are the guard's own open files, and not those of the call.
    if path in ("/dev/fd", "/proc/self"):
        return Node(NodeKind.FOLDER, name, path, original)
    if path.startswith(("/dev/fd/", "/proc/self/fd/")):
        return Node(NodeKind.SPECIAL, name, path, original)
    try:
        info = os.lstat(path)
        # A junction is a folder to lstat, and a link in all that matters here.
        if stat.S_ISLNK(info.st_mode) or getattr(info, "st_reparse_tag", 0) == 0xA0000003:
            return Node(NodeKind.LINK, name, path, original, target=os.readlink(path))
    except (OSError, ValueError):
        return None
    return Node(_KINDS.get(stat.S_IFMT(info.st_mode), NodeKind.SPECIAL), name, path, original)


def _read(path: str) -> str:
    try:
        data = files.peek(path, MAX_READ_BYTES + 1, download=True)
    except OSError as error:
        log.info("%s cannot be read: %r", path, error)
        return UNKNOWN
    return UNKNOWN if len(data) > MAX_READ_BYTES else data.decode("utf-8-sig", "surrogateescape")
