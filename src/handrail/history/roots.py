"""The folders that have a history. Each has an id, and its records hold relative paths, so it may be renamed."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

from handrail.log import log
from handrail.paths import lineage, within
from handrail.store import trash, trees
from handrail.store.database import Store, to_json
from handrail.store.versions import Kind, stat_version
from handrail.system.identity import identity, is_sure

USED_SECONDS = 3600  # the time of last use is no finer, so that a point which finds nothing writes nothing
REWINDS = 0  # the owner of the sparse root that rewinds use


class Root(NamedTuple):
    id: int
    path: str
    sparse: bool = False  # a whole disk, of which only named paths are saved
    home: bool = False  # a home folder, of which a selection is saved; its points are taken in `home/`

    def absolute(self, name: str) -> str:
        return self.path.rstrip(os.sep) + os.sep + name.replace("/", os.sep) if name else self.path

    def relative(self, path: str) -> str:
        return path[len(self.path) :].lstrip(os.sep).replace(os.sep, "/")


def get(store: Store, id: int) -> Root | None:
    return next(iter(_select(store, "id = ?", id)), None)


def at(store: Store, folder: str) -> Root | None:
    return next(iter(_select(store, "path = ? AND sparse IS NULL", folder)), None)


def around(store: Store, path: str) -> list[Root]:
    """Return the roots that a path lies in, the innermost first, without the sparse ones."""
    above = list(lineage(path))
    found = _select(store, f"path IN ({', '.join('?' * len(above))}) AND sparse IS NULL", *above)
    return sorted(found, key=lambda root: -len(root.path))


def whole_around(store: Store, path: str) -> Root | None:
    """Return the innermost root that saves all that is at a path."""
    return next((root for root in around(store, path) if not root.home), None)


def inside(store: Store, folder: str) -> list[Root]:
    return [root for root in _select(store, "sparse IS NULL") if root.path != folder and within(root.path, folder)]


def paths(store: Store) -> dict[int, str]:
    """Return where each root is now."""
    return {root.id: root.path for root in _select(store, "1")}


def disk_of(path: str) -> str:
    return PurePath(path).anchor


def of_folder(store: Store, folder: str, excluded: Iterable[str]) -> Root:
    """Return a folder's root, which is made if it has none. What is `excluded` is never copied from it."""
    follow(store, folder)
    secret = to_json(sorted(path for path in excluded if within(path, folder)))
    return Root(_use(store, folder, None, secret), folder)


def of_home(store: Store, folder: str) -> Root:
    return Root(_use(store, folder, None, "[]"), folder, home=True)


def sparse(store: Store, disk: str, conversation: int) -> Root:
    return Root(_use(store, disk, conversation, "[]"), disk, sparse=True)


def follow(store: Store, folder: str) -> None:
    """If a root has been renamed or moved to `folder`, or to a folder above it, let its history come along."""
    if at(store, folder) or not os.path.isdir(folder):
        return
    rows = store.rows("SELECT id, path, identity FROM roots WHERE sparse IS NULL AND identity != '' ORDER BY used DESC")
    for place in lineage(folder):
        if at(store, place):
            continue
        now = identity(place)
        for id, path, known in rows:
            root = Root(id, path)
            if known == now and is_sure(now):
                is_it = identity(path) != now  # else it is there twice, as through a bind mount
            else:
                may_be = (known == now or place == folder) and not os.path.lexists(path)
                is_it = may_be and _resembles(store, root, place)
            if is_it and not _was_moved_by_agent(store, root):
                _move(store, root, place)
                return


def _use(store: Store, path: str, owner: int | None, excluded: str) -> int:
    find = "SELECT id, used, excluded FROM roots WHERE path = ? AND sparse IS ?"
    row = store.row(find, path, owner)
    if row and row["excluded"] == excluded and abs(time.time() - row["used"]) < USED_SECONDS:
        return int(row["id"])
    with store.transaction(durable=False):
        store.run("INSERT OR IGNORE INTO roots (path, sparse, used) VALUES (?, ?, 0)", path, owner)
        id: int = store.value(find, path, owner)
        store.run("UPDATE roots SET used = ?, excluded = ? WHERE id = ?", time.time(), excluded, id)
    return id


def _resembles(store: Store, root: Root, folder: str) -> bool:
    """Tell whether most of a root's files are in a folder, with their sizes and times, as after a `cp -a`."""
    tree = store.value("SELECT tree FROM points WHERE root = ? ORDER BY id DESC LIMIT 1", root.id)
    alike = unlike = 0
    for name, entry in trees.walk(store, tree) if tree else ():
        if entry.version.kind is Kind.FILE:
            now = stat_version(Root(0, folder).absolute(name))
            if now and (now.size, now.mtime_ns // 10**9) == (entry.version.size, entry.version.mtime_ns // 10**9):
                alike += 1
            else:
                unlike += 1
            if alike + unlike >= 20:
                break
    return alike > unlike


def _was_moved_by_agent(store: Store, root: Root) -> bool:
    """Such a move is a change like any other, and a rewind takes it back."""
    last = "SELECT author, new FROM changes WHERE path = '' AND root = ? ORDER BY id DESC LIMIT 1"
    return tuple(store.row(last, root.id) or ()) == ("agent", "null")


def _move(store: Store, root: Root, folder: str) -> None:
    with store.transaction():
        if get(store, root.id) != root:
            return  # another process has come first
        for one in (root, *inside(store, root.path)):
            moved = Root(0, folder).absolute(root.relative(one.path))
            store.run("UPDATE OR IGNORE roots SET path = ? WHERE id = ?", moved, one.id)
            for table in ("conversations", "rewinds"):
                store.run(f"UPDATE {table} SET workspace = ? WHERE workspace = ?", moved, one.path)
        trash.follow(store, root.path, folder)
    log.info("the history of %s goes on in %s", root.path, folder)


def _select(store: Store, condition: str, *values: object) -> list[Root]:
    query = f"SELECT id, path, sparse NOT NULL, id IN (SELECT root FROM homes) FROM roots WHERE {condition}"
    return [Root(id, path, bool(sparse), bool(home)) for id, path, sparse, home in store.rows(query, *values)]
