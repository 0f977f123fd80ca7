"""The trash. It needs no database: each entry is a folder that holds the item and a note of where it came from.

An entry is built, and taken apart, under `pending/`, so whatever is under `trash/` is whole.
"""

from __future__ import annotations

import errno
import itertools
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

from handrail.errors import HandrailError, InvalidIdError, NotFoundError
from handrail.git import generated
from handrail.log import log, tolerating
from handrail.paths import lineage, real_parent, within
from handrail.store import copies, reserve, versions
from handrail.store.database import Store, from_json, to_json
from handrail.system import files
from handrail.system.locks import WAIT_SECONDS, lock

_ID = re.compile(r"[A-Za-z0-9._-]{1,128}")
_NOTE = "entry.json"


@dataclass(frozen=True, slots=True)
class TrashEntry:
    id: str
    origin: str | None  # None if nothing says where it came from
    deleted: float
    is_folder: bool
    size: int
    by: str
    turn: int | None = None
    generated: bool = False  # a build or a package manager can make it again


def put(store: Store, path: str | os.PathLike[str], *, by: str, turn: int | None = None) -> TrashEntry:
    """Move a file, a link or a folder into the trash."""
    if not os.fspath(path):
        raise HandrailError("the path to delete is empty")
    id = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}"
    return put_as(store, real_parent(os.fspath(path)), id=id, deleted=time.time(), by=by, turn=turn)


def put_as(store: Store, origin: str, *, id: str, deleted: float, by: str, turn: int | None) -> TrashEntry:
    """Do the same under a given id and time, as for an entry that was taken back and now returns."""
    root = _root(store)
    if within(origin, root) or within(root, origin):
        raise HandrailError(f"{origin} cannot go to the trash: it holds Handrail's state, or is part of it")
    with _working(store, f"{origin} cannot be moved to the trash"):
        if not (found := files.status(origin)):
            raise NotFoundError(f"{origin} does not exist")
        if versions.describe(origin, found).kind is versions.Kind.OMITTED:
            raise HandrailError(f"{origin} cannot go to the trash: it is a socket or a device")
        size, is_generated = copies.total_size(origin), generated.folder_of(origin) is not None
        entry = TrashEntry(id, origin, deleted, files.is_folder(found), size, by, turn, is_generated)
        work = _begin(store, entry)
        if copies.shares_files(origin) or not _renamed(os.rename, origin, os.path.join(work, "item")):
            if not os.access(os.path.dirname(origin), os.W_OK):
                raise PermissionError(errno.EACCES, "the folder that holds it is read-only")
            copies.copy_tree(origin, os.path.join(work, "partial"))
            if not copies.is_copied(origin, os.path.join(work, "partial")):
                raise OSError(errno.EBUSY, "it changed while it was being copied, or holds a device")
            os.rename(os.path.join(work, "partial"), os.path.join(work, "copy"))
            files.sync_folder(work)
        if trouble := _finish_put(store, work):
            raise HandrailError(f"{origin} is in the trash as {id}, but not all of it could be removed: {trouble}")
    return entry


def adopt(
    store: Store, item_path: str | os.PathLike[str], *, id: str, origin: str | None, deleted: float, by: str
) -> bool:
    """Copy in an item from another trash. Return False if that was done before."""
    source = real_parent(os.fspath(item_path))
    with _working(store, f"{source} cannot be copied to the trash"):
        adopted = os.path.join(_root(store), "adopted", _checked(id))
        if os.path.exists(adopted):
            return False
        is_new = not files.status(item(store, id))
        if is_new:
            is_folder, size = files.is_folder(os.lstat(source)), copies.total_size(source)
            work = _begin(store, TrashEntry(id, origin and real_parent(origin), deleted, is_folder, size, by))
            copies.copy_tree(source, os.path.join(work, "partial"))
            os.rename(os.path.join(work, "partial"), os.path.join(work, "item"))
            _finish_put(store, work)
        # The mark outlives the entry, so that what was undone or pruned is not imported again.
        files.make_folders(adopted, 0o700)
    return is_new


def take_back(store: Store, id: str, *, beside: bool = True) -> str:
    """Return an item to its origin, and say where it went. If that is taken it goes `beside` it, or stays."""
    with _working(store, f"{id} cannot be taken out of the trash"):
        entry, source = get(store, id), item(store, id)
        if not (wanted := entry.origin):
            raise HandrailError(f"nothing says where {id} came from; copy it from {source}")
        intent = os.path.join(_pending(store), f"undo-{id}")
        for destination in _places(wanted):
            if destination != wanted and not beside:
                raise HandrailError(f"{wanted} is taken, so {id} stays in the trash")
            files.make_folders(_pending(store), 0o700)
            files.replace_file(intent, to_json(destination).encode(), mode=0o600)
            files.make_folders(os.path.dirname(destination))
            with suppress(FileExistsError):
                _move_out(source, destination, id)
                break
        _erase(store, id)
        files.remove(intent)
    return destination


def erase(store: Store, id: str) -> None:
    """Erase an entry for good."""
    with _working(store, f"{id} cannot be erased"):
        _erase(store, _checked(id))


def erase_part(store: Store, entry: TrashEntry, path: str) -> None:
    """Erase for good what lies at `path` in an entry: a part of its folder, or all of it."""
    if path == item(store, entry.id):
        erase(store, entry.id)
        return
    with _working(store, f"{path} cannot be erased"), ExitStack() as relock:
        folder = item(store, entry.id)
        for above in reversed([one for one in lineage(os.path.dirname(path)) if within(one, folder)]):
            files.unlock(above, relock, os.R_OK | os.W_OK | os.X_OK)
        files.remove_tree(path)
        _write_note(os.path.dirname(folder), replace(entry, size=copies.total_size(folder)))


def follow(store: Store, old: str, new: str) -> None:
    """Make what was deleted from a folder go back to where that folder has moved."""
    with _working(store, f"the trash cannot follow {old} to {new}"):
        for entry in entries(store):
            if entry.origin and entry.origin != old and within(entry.origin, old):
                origin = os.path.join(new, *PurePath(entry.origin).parts[len(PurePath(old).parts) :])
                _write_note(os.path.dirname(item(store, entry.id)), replace(entry, origin=origin))


def entries(store: Store) -> list[TrashEntry]:
    """Return the entries, the last deleted first."""
    found = [entry for id in _names(os.path.join(_root(store), "trash")) if (entry := _entry(store, id))]
    return sorted(found, key=lambda entry: (entry.deleted, entry.id), reverse=True)


def count(store: Store) -> int:
    return len(entries(store))


def get(store: Store, id: str) -> TrashEntry:
    if not (entry := _entry(store, _checked(id))):
        raise NotFoundError(f"there is no {id} in the trash")
    return entry


def item(store: Store, id: str) -> str:
    """Return where an entry's file or folder is kept."""
    return os.path.join(_root(store), "trash", _checked(id), "item")


def emptied(store: Store) -> list[str]:
    """Return the ids of entries whose item something else has removed."""
    ids = filter(is_id, _names(os.path.join(_root(store), "trash")))
    return [id for id in ids if not files.status(item(store, id))]


def interrupted(store: Store) -> bool:
    return bool(_names(os.path.join(store.root, "pending")))


def finish_interrupted(store: Store) -> None:
    """Finish or roll back what a dead process left, unless a live one is at work."""
    with _working(store, "the trash cannot be put in order", wait=0):
        pass


@contextmanager
def _working(store: Store, failure: str, wait: float = WAIT_SECONDS) -> Iterator[None]:
    with lock(store.root, "trash", wait=wait):
        reserve.draw_on(store.root)
        _tidy(store)
        try:
            yield
        except BaseException as error:
            _tidy(store)
            if isinstance(error, OSError):
                raise HandrailError(f"{failure}: {error if error.filename else files.cause(error)}") from error
            raise


def _tidy(store: Store) -> None:
    for name in _names(_pending(store)):
        work = os.path.join(_pending(store), name)
        with tolerating(OSError, doing=f"finishing {work}"):  # it stays for the next try, and `verify` reports it
            if name.startswith("put-"):
                _finish_put(store, work)
            elif name.startswith("undo-"):
                _finish_undo(store, work)
            else:
                files.remove_tree(work)


def _begin(store: Store, entry: TrashEntry) -> str:
    work = os.path.join(_pending(store), f"put-{entry.id}")
    files.make_folders(work, 0o700)
    _write_note(work, entry)
    return work


def _finish_put(store: Store, work: str) -> str | None:
    """Publish an entry whose item is whole, or drop it. Return why its original is not all gone, if so."""
    whole, copy = os.path.join(work, "item"), os.path.join(work, "copy")
    trouble = None
    if files.status(copy):
        if (entry := _read_note(work)) and entry.origin:
            try:
                copies.remove_copied(entry.origin, copy)
                trouble = "it changed meanwhile" if files.status(entry.origin) else None
            except OSError as error:
                trouble = str(error)
        os.rename(copy, whole)
    if not files.status(whole):
        files.remove_tree(work)
        return None
    files.sync_folder(work)
    published = os.path.dirname(item(store, os.path.basename(work).removeprefix("put-")))
    files.make_folders(os.path.dirname(published), 0o700)
    os.rename(work, published)
    files.sync_folder(os.path.dirname(published))
    return trouble


def _finish_undo(store: Store, intent: str) -> None:
    id = os.path.basename(intent).removeprefix("undo-")
    with open(intent, "rb") as file, tolerating(ValueError, doing=f"reading {intent}"):
        destination, source = from_json(file.read(), str), item(store, id)
        files.remove_tree(_draft(destination, id))
        if not files.status(source) or copies.is_copied(source, destination):
            _erase(store, id)
    files.remove(intent)


def _renamed(rename: Callable[[str, str], None], source: str, destination: str) -> bool:
    """Rename, or return False if it takes a copy."""
    try:
        rename(source, destination)
    except OSError as error:
        # A folder can get a new parent only if it may be written itself.
        read_only = error.errno == errno.EACCES and os.path.isdir(source) and not os.access(source, os.W_OK)
        if error.errno == errno.EXDEV or read_only:
            return False
        raise
    files.sync_folder(os.path.dirname(destination))
    files.sync_folder(os.path.dirname(source))
    return True


def _move_out(source: str, destination: str, id: str) -> None:
    if not _renamed(files.move_to_new, source, destination):
        draft = _draft(destination, id)
        files.remove_tree(draft)
        copies.copy_tree(source, draft)
        files.move_to_new(draft, destination)
        files.sync_folder(os.path.dirname(destination))


def _draft(destination: str, id: str) -> str:
    return os.path.join(os.path.dirname(destination), f".handrail-{id}.tmp")


def _places(wanted: str) -> Iterator[str]:
    """Yield free names for an item. If a link or a file stands above its place, it goes beside that."""
    blocked = files.obstacle(wanted)
    folder, name = os.path.dirname(blocked or wanted), os.path.basename(wanted)
    if not blocked and not files.status(wanted):
        yield wanted
    while len(os.fsencode(name)) > 220:  # leave room for the ending in a name of 255 bytes
        name = name[:-1]
    stem = os.path.join(folder, f"{name}.restored-{time.strftime('%Y%m%d-%H%M%S')}")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    yield from (path for path in names if not files.status(path))


def _erase(store: Store, id: str) -> None:
    doomed = os.path.join(_pending(store), f"erase-{id}")
    files.make_folders(_pending(store), 0o700)
    with suppress(FileNotFoundError):
        os.rename(os.path.dirname(item(store, id)), doomed)
    files.remove_tree(doomed)


def _entry(store: Store, id: str) -> TrashEntry | None:
    folder = os.path.join(store.root, "trash", id)
    if not is_id(id) or not (found := files.status(os.path.join(folder, "item"))):
        return None
    if (entry := _read_note(folder)) and entry.id == id:
        return entry
    size = copies.total_size(os.path.join(folder, "item"))
    return TrashEntry(id, None, os.stat(folder).st_mtime, files.is_folder(found), size, "unknown")


def _write_note(folder: str, entry: TrashEntry) -> None:
    files.replace_file(os.path.join(folder, _NOTE), to_json(entry).encode(), mode=0o600)


def _read_note(folder: str) -> TrashEntry | None:
    try:
        with open(os.path.join(folder, _NOTE), "rb") as file:
            entry = from_json(file.read(), TrashEntry)
    except (OSError, ValueError) as error:
        log.warning("the note in %s cannot be read: %r", folder, error)
        return None
    return entry if entry.deleted + entry.size >= 0 and (entry.origin is None or os.path.isabs(entry.origin)) else None


def is_id(id: str) -> bool:
    return bool(_ID.fullmatch(id)) and ".." not in id and id != "."


def _checked(id: str) -> str:
    if not is_id(id):
        raise InvalidIdError(f"{id!r} is not an id; `handrail trash` lists them")
    return id


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []


def _root(store: Store) -> str:
    return os.path.realpath(store.root)


def _pending(store: Store) -> str:
    return os.path.join(_root(store), "pending")
