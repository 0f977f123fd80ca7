"""The states of one git folder: saving the next one, and writing one out again."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from handrail.git import folder as git_folder
from handrail.history import git_objects
from handrail.log import tolerating
from handrail.store import blobs, versions
from handrail.store.blobs import DamagedError, UnsavableError, Writer
from handrail.store.database import Store, from_json, stored, to_json
from handrail.system import files, stamps
from handrail.system.identity import identity
from handrail.system.locks import lock

Listing = Mapping[str, os.stat_result]


class GitFile(NamedTuple):
    digest: str | None
    mode: int
    target: str | None = None  # of a link


class State(NamedTuple):
    id: int
    repository: int
    identity: str
    heads: dict[str, str]  # by work tree


def save(store: Store, folder: str) -> tuple[int, int]:
    """Return the ids of a repository and of its state now, which is new only if something has changed.

    Call it while content is kept from pruning. Objects are listed here, and kept by `git_objects.keep`.
    """
    latest = """
        SELECT id, (SELECT max(id) FROM git_states WHERE repository = git_repositories.id) FROM git_repositories
        WHERE path = ? AND stamp = ?
    """
    listing = git_folder.data_files(folder) | git_folder.object_folders(folder)
    if row := store.row(latest, folder, stamps.joint_stamp(listing, listing.values())):
        return row[0], row[1]
    with lock(store.root, "git"):
        return _save_changes(store, folder)


def save_now(store: Store, folder: str) -> int | None:
    """Save a git folder and keep its objects, without limits. Return its state, or None if nothing is there."""
    if not os.path.isdir(folder):
        return None
    with blobs.writing(store) as writer:
        repository, state = save(store, folder)
        # A rewind removes no object, so it need not wait for room to copy them.
        with tolerating(OSError, UnsavableError, doing=f"keeping the objects of {folder}"), lock(store.root, "git"):
            git_objects.keep(writer, repository, folder)
    return state


def read(store: Store, id: int) -> State:
    if not (row := store.row("SELECT repository, identity, heads FROM git_states WHERE id = ?", id)):
        raise DamagedError("git's data from that time is no longer kept")
    return State(id, row[0], row[1], from_json(row[2], dict[str, str]))


def files_of(store: Store, state: State) -> dict[str, GitFile]:
    query = """
        SELECT name, digest, mode, target FROM git_files
        WHERE repository = ?1 AND since <= ?2 AND (until > ?2 OR until IS NULL)
    """
    return {name: GitFile(*rest) for name, *rest in store.rows(query, state.repository, state.id)}


def write_file(store: Store, file: GitFile, path: str) -> None:
    """Put a file in place, whole or not at all."""
    if file.target is not None or os.path.islink(path):
        files.remove(path)
    if file.target is not None:
        files.make_folders(os.path.dirname(path))
        files.make_link(path, file.target)
    elif file.digest:
        files.replace_file(path, blobs.read(store, file.digest), mode=file.mode)


def _save_changes(store: Store, folder: str) -> tuple[int, int]:
    began = time.time_ns()
    with store.transaction(durable=False):
        store.run("INSERT OR IGNORE INTO git_repositories (path) VALUES (?)", folder)
    repository, seen = store.rows("SELECT id, folders FROM git_repositories WHERE path = ?", folder)[0]
    # Refs are read first, so that the objects which are listed afterwards are all that they need.
    listing, heads = git_folder.data_files(folder), git_folder.heads(folder)
    writer = Writer(store, None)  # these files are few and small, and a state that lacks some is of no use
    restamped, changed_files = _changed_files(writer, repository, folder, listing)
    folders = git_folder.object_folders(folder)
    changed_objects = _changed_objects(store, repository, folder, folders, from_json(seen, dict[str, str]))
    everything = listing | folders
    is_racy = any(stamps.is_racy(found, began) for found in everything.values())
    with store.transaction(durable=False):
        writer.flush()
        state = store.value("SELECT max(id) FROM git_states WHERE repository = ?", repository)
        if changed_files or changed_objects or not state:
            facts = {"identity": identity(folder), "heads": to_json(heads)}
            state = store.insert("git_states", repository=repository, at=time.time(), **facts)
            _replace_rows(store, "git_files", "digest, mode, target, stamp", repository, state, changed_files)
            _replace_rows(store, "git_objects", "inode, size", repository, state, changed_objects)
        restamp = "UPDATE git_files SET stamp = ? WHERE repository = ? AND name = ? AND until IS NULL"
        store.db.executemany(restamp, [(_stamp(listing[name], began), repository, stored(name)) for name in restamped])
        store.run(
            "UPDATE git_repositories SET stamp = ?, folders = ? WHERE id = ?",
            "" if is_racy else stamps.joint_stamp(everything, everything.values()),
            to_json({name: _stamp(found, began) for name, found in folders.items()}),
            repository,
        )
    return repository, state


def _changed_files(
    writer: Writer, repository: int, folder: str, listing: Listing
) -> tuple[list[str], dict[str, tuple[object, ...] | None]]:
    """Return the names of the files that were read, and the new row of each that has changed."""
    query = "SELECT name, stamp, digest, mode, target FROM git_files WHERE repository = ? AND until IS NULL"
    known = {name: (stamp, GitFile(*rest)) for name, stamp, *rest in writer.store.rows(query, repository)}
    changed: dict[str, tuple[object, ...] | None] = dict.fromkeys(known.keys() - listing.keys())
    read = []
    for name, found in listing.items():
        stamp, before = known.get(name, ("", None))
        if stamp != stamps.stamp(found):
            read.append(name)
            if (now := _save_file(writer, git_folder.path_in(folder, name), found)) != before:
                changed[name] = (*now, "") if now else None
    return read, changed


def _save_file(writer: Writer, path: str, found: os.stat_result) -> GitFile | None:
    if files.is_link(found):
        return GitFile(None, 0, os.readlink(path))
    try:
        version = versions.save_file(writer, path)
    except UnsavableError:
        if os.path.lexists(path):
            raise
        return None
    return GitFile(version.digest, version.mode)


def _changed_objects(
    store: Store, repository: int, folder: str, folders: Listing, seen: Mapping[str, str]
) -> dict[str, tuple[object, ...] | None]:
    query = "SELECT name, inode, size FROM git_objects WHERE repository = ? AND name > ? AND name < ? AND until IS NULL"
    changed: dict[str, tuple[object, ...] | None] = {}
    for name in folders.keys() | seen.keys():
        if name in folders and seen.get(name) == stamps.stamp(folders[name]):
            continue
        known = {row[0]: tuple(row[1:]) for row in store.rows(query, repository, name + "/", name + "0")}
        there = {one: (str(found.st_ino), found.st_size) for one, found in git_folder.objects_in(folder, name).items()}
        changed |= {one: there.get(one) for one in known.keys() | there.keys() if known.get(one) != there.get(one)}
    return changed


def _replace_rows(
    store: Store, table: str, columns: str, repository: int, state: int, rows: Mapping[str, Iterable[object] | None]
) -> None:
    end = f"UPDATE {table} SET until = ? WHERE repository = ? AND name = ? AND until IS NULL"
    store.db.executemany(end, [(state, repository, stored(name)) for name in rows])
    marks = ", ".join("?" for _ in columns.split())
    add = f"INSERT INTO {table} (repository, name, since, {columns}) VALUES (?, ?, ?, {marks})"
    added = ((repository, name, state, *row) for name, row in rows.items() if row)
    store.db.executemany(add, [[stored(value) for value in row] for row in added])


def _stamp(found: os.stat_result, now_ns: int) -> str:
    return "" if stamps.is_racy(found, now_ns) else stamps.stamp(found)
