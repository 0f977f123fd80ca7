"""Walking the foreseen disk as find, grep and their like do, with a limit on the work."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from handrail.effects.command import UNKNOWN
from handrail.effects.disk import Node
from handrail.effects.programs.streams import under
from handrail.effects.simulation import Simulation
from handrail.log import tolerating
from handrail.paths import within

# For the whole call. Past the first, installed packages are passed over; past the second, a folder is a bound.
MAX_PACKAGE_ENTRIES = 10_000
MAX_ENTRIES = 100_000

_PACKAGES = re.compile(r"[\\/](node_modules|site-packages)([\\/]|$)")


@dataclass(frozen=True, slots=True)
class WalkedPath:
    """One thing met on a walk. With no node, it stands for whatever lies in a folder that was not listed."""

    name: str  # as the program would print it
    node: Node | None
    depth: int = 0

    @property
    def base(self) -> str:
        return os.path.basename(self.name.rstrip("/")) or self.name

    @property
    def is_folder(self) -> bool:
        return self.node is not None and self.node.is_folder

    @property
    def slashed(self) -> str:
        return self.name + "/" if self.is_folder else self.name


def start(sim: Simulation, cwd: str, root: str, *, follow: bool) -> WalkedPath | None:
    """Return the entry of a starting point, or None if it is surely not there."""
    node = sim.disk.find(cwd, root, follow=follow) or sim.disk.find(cwd, root, follow=False)
    if node:
        return WalkedPath(root, node)
    return WalkedPath(under(root), None) if sim.may_exist(cwd, root, in_doubt=True) else None


def children(sim: Simulation, cwd: str, folder: WalkedPath, *, follow: bool = False) -> list[WalkedPath]:
    """Return what a folder holds, in the order that the system lists it."""
    if not folder.node or not folder.is_folder:
        return []
    seen, source = sim.memory.get(WalkedPath, 0), folder.node.source or ""
    if seen > MAX_PACKAGE_ENTRIES and _PACKAGES.search(source) and not _holds_plugins(sim, source):
        sim.gap("there are too many installed packages to list")
        return []
    if seen > MAX_ENTRIES:
        sim.gap(f"there is too much under {folder.name} to list")
        return [WalkedPath(under(folder.name), None, folder.depth + 1)]
    nodes = folder.node.entries()
    sim.memory[WalkedPath] = seen + len(nodes)
    with suppress(OSError):  # the call makes the folder, or `entries` has logged why it cannot be listed
        order = {name: index for index, name in enumerate(os.listdir(source))}
        nodes.sort(key=lambda node: order.get(node.name, len(order)))
    prefix = folder.name if folder.name.endswith("/") or not folder.name else folder.name + "/"
    named = [(prefix + node.name, node) for node in nodes]
    return [
        WalkedPath(name, _through(sim, cwd, name, node) if follow else node, folder.depth + 1) for name, node in named
    ]


def descendants(sim: Simulation, cwd: str, root: WalkedPath, *, follow: bool = False) -> Iterator[WalkedPath]:
    """Yield an entry and all that is under it, each folder before what it holds."""
    pending = [root]
    while pending:
        yield (entry := pending.pop())
        pending += reversed(children(sim, cwd, entry, follow=follow))


def unignored(
    sim: Simulation,
    cwd: str,
    root: WalkedPath,
    *,
    hidden: bool,
    ignored: bool,
    follow: bool = False,
    depth: int | None = None,
) -> list[WalkedPath]:
    """Return what is under a folder as ripgrep and fd see it: without hidden and ignored names, unless asked."""
    from handrail.git import ignores

    found: list[WalkedPath] = []
    level = [root]
    while level and (depth is None or level[0].depth < depth):
        level = [entry for folder in level for entry in children(sim, cwd, folder, follow=follow)]
        level = [entry for entry in level if hidden or not entry.base.startswith(".")]
        if not ignored:
            paths = [sim.disk.locate(cwd, entry.name, follow=False) for entry in level]
            left_out = ignores.ignored(path for path in paths if UNKNOWN not in path)
            level = [entry for entry, path in zip(level, paths, strict=True) if path not in left_out]
        found += level
    return found


def status(node: Node | None) -> os.stat_result | None:
    """Return what the system says of a node that the call has not made or written."""
    if node and node.original and node.source and node.content is None:
        with tolerating(OSError, doing=f"looking at {node.source}"):
            return os.lstat(node.source)
    return None


def modified(node: Node | None) -> float | None:
    """Return when a node was last changed. A copy may have kept its source's time."""
    if info := status(node):
        return info.st_mtime
    return time.time() if node and (node.content or not node.source) else None


def _holds_plugins(sim: Simulation, path: str) -> bool:
    return any(within(path, folder) for folder in sim.locations.plugin_folders)


def _through(sim: Simulation, cwd: str, name: str, node: Node) -> Node:
    """Follow a link, unless it dangles or leads back to a folder that the walk is in."""
    target = sim.disk.find(cwd, name) if node.is_link else None
    above = name
    while target and above != (above := os.path.dirname(above)):
        if sim.disk.find(cwd, above or ".") is target:
            return node
    return target or node
