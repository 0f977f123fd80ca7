"""Faithful copies of a file or a tree, for when a rename will not do."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress

from handrail.git import generated
from handrail.log import tolerating
from handrail.store import versions
from handrail.store.versions import Kind
from handrail.system import files
from handrail.system.walk import walk


def total_size(top: str) -> int:
    return sum(found.st_size for _, found in _readable(top) if stat.S_ISREG(found.st_mode))


def shares_files(top: str) -> bool:
    """Tell whether a file here can also be written through a hard link elsewhere.

    Generated folders do not count, nor do git's objects, which never change.
    """

    def enters(folder: str) -> bool:
        above, name = os.path.split(folder)
        return name not in generated.NAMES and not (name == "objects" and os.path.exists(os.path.join(above, "HEAD")))

    outside: Counter[int] = Counter()
    for _, found in _readable(top, enters):
        if stat.S_ISREG(found.st_mode) and found.st_nlink > 1:
            outside[found.st_ino] = outside.get(found.st_ino, found.st_nlink) - 1
    return any(outside.values())


def fingerprint(top: str) -> str:
    """Return a digest of the names, sizes, modes and times in a tree, wherever the tree is."""
    hasher = hashlib.sha256()
    for path, found in sorted(_readable(top), key=lambda one: one[0].split(os.sep)):
        content = (found.st_size, found.st_mtime_ns) if stat.S_ISREG(found.st_mode) else ()
        hasher.update(ascii((path[len(top) :], found.st_mode, content)).encode())
    return hasher.hexdigest()


def copy_tree(source: str, destination: str) -> None:
    """Copy durably, with modes, times, links, hard links and pipes. Sockets and devices are left out."""
    first_names: dict[tuple[int, int], str] = {}
    folders = []
    for path, found in _whole(source):
        copy = destination + path[len(source) :]
        version = versions.describe(path, found)
        if version.kind is Kind.OMITTED:
            continue
        if version.kind is Kind.FOLDER:
            os.mkdir(copy, 0o700)
            folders.append((path, copy))
        elif found.st_nlink < 2 or not _linked(first_names.setdefault((found.st_dev, found.st_ino), copy), copy):
            _copy_one(path, copy, version)
    for path, copy in reversed(folders):
        files.sync_folder(copy)
        files.keep_owner(path, copy)
        shutil.copystat(path, copy)
    files.sync_folder(os.path.dirname(destination))


def is_copied(source: str, copy: str) -> bool:
    """Tell whether `copy` holds all that `source` does."""
    return all(_is_twin(path, copy + path[len(source) :]) for path, _ in _whole(source))


def remove_copied(source: str, copy: str) -> None:
    """Remove from `source` exactly what `copy` holds too, so that nothing written meanwhile is lost."""
    with ExitStack() as relock:
        paths = list(_readable(source))
        for path, found in paths:
            if files.is_folder(found):
                files.unlock(path, relock, os.R_OK | os.W_OK | os.X_OK)
        for path, found in reversed(paths):
            if _is_twin(path, copy + path[len(source) :]) and not (files.is_folder(found) and os.listdir(path)):
                files.remove(path)
    with suppress(FileNotFoundError):
        files.sync_folder(os.path.dirname(source))


def _readable(top: str, enters: Callable[[str], bool] = lambda _: True) -> Iterator[tuple[str, os.stat_result]]:
    return ((path, found) for path, found in walk(top, enters) if not isinstance(found, OSError))


def _whole(top: str) -> Iterator[tuple[str, os.stat_result]]:
    """Raise if any of the tree cannot be read, or if it is not there."""
    os.lstat(top)
    for path, found in walk(top):
        if isinstance(found, OSError):
            raise found
        yield path, found


def _linked(first: str, copy: str) -> bool:
    if first != copy:
        with tolerating(OSError, doing="copying a hard link"):  # not every disk has hard links
            os.link(first, copy)
            return True
    return False


def _copy_one(path: str, copy: str, version: versions.Version) -> None:
    if version.target is not None:
        files.make_link(copy, version.target)
    elif version.kind is Kind.PIPE:
        files.make_pipe(copy)
    else:
        with open(path, "rb") as source, files.new_file(copy) as file:
            shutil.copyfileobj(source, file)
    files.keep_owner(path, copy)
    if version.kind is Kind.LINK:
        files.set_time(copy, version.mtime_ns)
    else:
        shutil.copystat(path, copy)


def _is_twin(path: str, copy: str) -> bool:
    found = files.status(path)
    if found and stat.S_ISSOCK(found.st_mode):
        return True  # a socket holds nothing
    one, other = versions.hash_version(path), versions.hash_version(copy)
    return bool(one and other and one.saved and other.saved and versions.same_content(one, other))
