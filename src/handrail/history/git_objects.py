"""Keeping a repository's objects. They never change, so a hard link is a copy; across volumes they are copied.

Each repository has a folder in the state folder that is laid out like its own, so git can read from it.
"""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator, Sequence

from handrail.git import folder as git_folder
from handrail.log import log, tolerating
from handrail.store import blobs, versions
from handrail.store.blobs import UnsavableError, Writer
from handrail.store.database import Store
from handrail.system import files

GRACE_SECONDS = 3600  # for a new state or point to be named by a record
COPIES_SHARE = 0.5  # of the store's cap

_BLOCK = 4 * 1024**2
_IN_STATE = (
    "repository = (SELECT repository FROM git_states WHERE id = ?1) AND since <= ?1 AND (until > ?1 OR until IS NULL)"
)


def folder_of(store: Store, repository: int) -> str:
    return os.path.join(store.root, "git", str(repository))


def is_pending(store: Store, repository: int) -> bool:
    return bool(
        store.value("SELECT 1 FROM git_objects WHERE repository = ? AND NOT kept AND until IS NULL", repository)
    )


def keep(writer: Writer, repository: int, source: str) -> None:
    """Keep the objects that are not kept yet, or raise UnsavableError. The next try goes on where this one stopped."""
    store, kept, room = writer.store, [], None
    wanted = "SELECT name, size FROM git_objects WHERE repository = ? AND NOT kept AND until IS NULL ORDER BY size"
    pool = folder_of(store, repository)
    try:
        for name, size in store.rows(wanted, repository):
            if writer.past_deadline:
                raise UnsavableError(blobs.OUT_OF_TIME)
            original, copy = git_folder.path_in(source, name), git_folder.path_in(pool, name)
            try:
                if not _link(original, copy):
                    room = (_room(writer) if room is None else room) - size
                    if room < 0:
                        raise UnsavableError("its objects are on another volume, and the store has no room for copies")
                    _copy(original, copy, writer)
                kept.append(name)
            except FileNotFoundError:
                log.info("%s went before it could be kept", original)
    finally:
        for folder in {os.path.dirname(git_folder.path_in(pool, name)) for name in kept}:
            files.sync_folder(folder)
        with store.transaction(durable=False):
            mark = "UPDATE git_objects SET kept = 1 WHERE repository = ? AND name = ?"
            store.db.executemany(mark, [(repository, name) for name in kept])


def names(store: Store, state: int) -> set[str]:
    return {row[0] for row in store.rows(f"SELECT name FROM git_objects WHERE {_IN_STATE}", state)}


def lacking(store: Store, state: int, now: int | None, folder: str) -> tuple[list[str], list[str]]:
    """Return the objects of a state that a git folder, which is in the state `now`, has lost and has damaged."""
    query = f"SELECT name, inode, size FROM git_objects WHERE {_IN_STATE}"
    then, there = ({name: facts for name, *facts in store.rows(query, one)} for one in (state, now))
    replaced = [name for name in then if name in there and there[name] != then[name]]
    damaged = [name for name in replaced if not git_folder.is_sound(git_folder.path_in(folder, name))]
    return sorted(then.keys() - there.keys()), damaged


def put_back(store: Store, state: int, wanted: Sequence[str], folder: str) -> list[str]:
    """Give a git folder objects of a state, and return those of which there is no copy."""
    repository = store.value("SELECT repository FROM git_states WHERE id = ?", state)
    pool, not_kept = folder_of(store, repository), []
    # Git finds a pack by its index, so that comes last.
    for name in sorted(wanted, key=lambda name: name.endswith(".idx")):
        copy, original = git_folder.path_in(pool, name), git_folder.path_in(folder, name)
        # A link shares the fate of a file that is overwritten in place, which its first size gives away.
        first = "SELECT size FROM git_objects WHERE repository = ? AND name = ? ORDER BY since LIMIT 1"
        if not (found := files.status(copy)) or found.st_size != store.value(first, repository, name):
            not_kept.append(name)
            continue
        if os.path.exists(original) and not git_folder.is_sound(original):
            versions.save_version(store, original)
            files.remove(original)
        if not _link(copy, original):
            _copy(copy, original)
    for parent in {os.path.dirname(git_folder.path_in(folder, name)) for name in set(wanted) - set(not_kept)}:
        files.sync_folder(parent)
    return not_kept


def prune(store: Store) -> None:
    """Drop what no record needs, while holding the content lock."""
    references = """
        SELECT name, "from" FROM sqlite_master, pragma_foreign_key_list(name)
        WHERE type = 'table' AND "table" = 'git_points' AND name != 'git_places'
    """
    named = [f"SELECT {column} FROM {table} WHERE {column} NOT NULL" for table, column in store.rows(references)]
    old = time.time() - GRACE_SECONDS
    with store.transaction():
        store.run(f"DELETE FROM git_points WHERE at < ? AND id NOT IN ({' UNION '.join(named)})", old)
        in_use = "SELECT id FROM git_states WHERE at >= ?1 UNION SELECT state FROM git_places"
        owners = f"SELECT repository FROM git_states WHERE id IN ({in_use})"
        store.run(f"DELETE FROM git_repositories WHERE id NOT IN ({owners})", old)
        latest = "SELECT max(id) FROM git_states GROUP BY repository"
        store.run(f"DELETE FROM git_states WHERE id NOT IN ({in_use} UNION {latest})", old)
        for table in ("git_files", "git_objects"):
            holders = f"SELECT 1 FROM git_states WHERE repository = {table}.repository AND id >= since AND id < until"
            store.run(f"DELETE FROM {table} WHERE until NOT NULL AND NOT EXISTS ({holders})")
    rows = store.rows("SELECT DISTINCT repository, name FROM git_objects")
    needed = {git_folder.path_in(folder_of(store, repository), name) for repository, name in rows}
    needed |= {_draft_of(path) for path in needed}
    for path, _ in _kept_files(store):
        if path not in needed:
            with tolerating(OSError, doing=f"erasing {path}"):
                files.remove(path)
    live = {str(row[0]) for row in store.rows("SELECT id FROM git_repositories")}
    top = os.path.join(store.root, "git")
    for name in set(os.listdir(top) if os.path.isdir(top) else ()) - live:
        with tolerating(OSError, doing=f"erasing git/{name}"):
            files.remove_tree(os.path.join(top, name))


def stored_bytes(store: Store) -> int:
    """Return the size of the objects that no repository shares any more. It looks at every kept file."""
    return sum(found.st_size for _, found in _kept_files(store) if found.st_nlink == 1)


def missing(store: Store, repository: int) -> list[str]:
    """Return the names of the kept objects that are not there."""
    kept = store.rows("SELECT DISTINCT name FROM git_objects WHERE repository = ? AND kept", repository)
    return [name for (name,) in kept if not os.path.exists(git_folder.path_in(folder_of(store, repository), name))]


def repair(store: Store, repository: int) -> None:
    """Have the next point keep again what is missing, and save git's files again."""
    with store.transaction():
        forget = "UPDATE git_objects SET kept = 0 WHERE repository = ? AND name = ?"
        store.db.executemany(forget, [(repository, name) for name in missing(store, repository)])
        store.run("UPDATE git_repositories SET stamp = '' WHERE id = ?", repository)
        store.run("UPDATE git_files SET stamp = '' WHERE repository = ? AND until IS NULL", repository)


def _kept_files(store: Store) -> Iterator[tuple[str, os.stat_result]]:
    for folder, _, below in os.walk(os.path.join(store.root, "git")):
        for path in (os.path.join(folder, name) for name in below):
            if found := files.status(path):
                yield path, found


def _room(writer: Writer) -> float:
    store = writer.store
    return min(writer.cap * COPIES_SHARE - stored_bytes(store), blobs.free_bytes(str(store.root)) / 2)


def _link(source: str, destination: str) -> bool:
    """Return False if there can be no hard link between the two. What is there already stays."""
    if not os.path.isdir(folder := os.path.dirname(destination)):
        files.make_folders(folder)
    try:
        os.link(source, destination)
    except FileNotFoundError:
        raise
    except OSError:
        return os.path.lexists(destination)
    return True


def _copy(source: str, destination: str, writer: Writer | None = None) -> None:
    """Copy whole or not at all. With a `writer`, go on with an earlier draft, and stop when its time is up."""
    draft = _draft_of(destination)
    with open(source, "rb") as original, open(draft, "ab" if writer else "wb") as copy:
        original.seek(copy.tell())
        while block := original.read(_BLOCK):
            copy.write(block)
            if writer and writer.out_of_time:
                break
        copy.flush()
        files.sync(copy.fileno())
        if original.read(1):
            raise UnsavableError(blobs.OUT_OF_TIME)
    os.replace(draft, destination)
    shutil.copymode(source, destination)


def _draft_of(path: str) -> str:
    """Git cleans up such a name, should one be left in a repository."""
    return os.path.join(os.path.dirname(path), "tmp_obj_" + os.path.basename(path).replace(".", "_"))
