"""Faithful copies of a file or a tree, for when a rename will not do."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from handrail.paths import GENERATED
from handrail.store import versions
from handrail.store.versions import Kind
from handrail.system import files


def walk(top: str, *, strict: bool = True) -> Iterator[tuple[str, os.stat_result]]:
    """Yield `top` and all under it, each folder before what it holds. Only `strict` minds an unreadable folder."""
    paths = [top]
    while paths:
        path = paths.pop()
        try:
            found = os.lstat(path)
            yield path, found
            if files.is_folder(found):
                paths += (os.path.join(path, name) for name in sorted(os.listdir(path), reverse=True))
        except OSError:
            if strict:
                raise


def total_size(top: str) -> int:
    return sum(found.st_size for _, found in walk(top, strict=False) if stat.S_ISREG(found.st_mode))


def shares_files(top: str) -> bool:
    """Tell whether a file here can also be written through a hard link elsewhere. Generated folders do not count."""
    outside: Counter[int] = Counter()
    base = len(os.path.dirname(top))
    for path, found in walk(top, strict=False):
        if stat.S_ISREG(found.st_mode) and found.st_nlink > 1 and GENERATED.isdisjoint(path[base:].split(os.sep)):
            outside[found.st_ino] = outside.get(found.st_ino, found.st_nlink) - 1
    return any(outside.values())


def fingerprint(top: str) -> str:
    """Return a digest of the names, sizes, modes and times in a tree, wherever the tree is."""
    hasher = hashlib.sha256()
    for path, found in walk(top, strict=False):
        content = (found.st_size, found.st_mtime_ns) if stat.S_ISREG(found.st_mode) else ()
        hasher.update(ascii((path[len(top) :], found.st_mode, content)).encode())
    return hasher.hexdigest()


def copy_tree(source: str, destination: str) -> None:
    """Copy durably, with modes, times, links, hard links and pipes. Sockets and devices are left out."""
    first_names: dict[tuple[int, int], str] = {}
    folders = []
    for path, found in walk(source):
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
    return all(_is_twin(path, copy + path[len(source) :]) for path, _ in walk(source))


def remove_copied(source: str, copy: str) -> None:
    """Remove from `source` exactly what `copy` holds too, so that nothing written meanwhile is lost."""
    with ExitStack() as relock:
        paths = list(walk(source, strict=False))
        for path, found in paths:
            if files.is_folder(found):
                files.unlock(path, relock, os.R_OK | os.W_OK | os.X_OK)
        for path, found in reversed(paths):
            if _is_twin(path, copy + path[len(source) :]) and not (files.is_folder(found) and os.listdir(path)):
                files.remove(path)
    with suppress(FileNotFoundError):
        files.sync_folder(os.path.dirname(source))


def _linked(first: str, copy: str) -> bool:
    if first != copy:
        with suppress(OSError):  # not every disk has hard links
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
