"""What a path is at one moment, and saving that."""

from __future__ import annotations

import hashlib
import json
import os
import stat
from enum import StrEnum
from typing import Any, NamedTuple

from handrail import wording
from handrail.store import blobs
from handrail.store.blobs import UnsavableError, Writer
from handrail.store.database import Store
from handrail.system import files

ATTEMPTS = 3
HOLD_SECONDS = 600  # for the caller of `capture` to write its record

# Never follow a link, nor wait on a pipe, that has just taken a file's place.
_READ = os.O_RDONLY | files.BINARY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Kind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    PIPE = "pipe"
    OMITTED = "omitted"  # left out on purpose: a generated folder, `.git`, a socket, a device
    UNSEEN = "unseen"  # it could not be examined


class Version(NamedTuple):
    """None stands for a path that is absent. A file with no digest is one whose content was not saved."""

    kind: Kind
    digest: str | None = None
    size: int = 0
    mode: int = 0
    mtime_ns: int = 0
    target: str | None = None  # of a link

    @property
    def saved(self) -> bool:
        return self.digest is not None or self.kind in (Kind.FOLDER, Kind.LINK, Kind.PIPE)


class Unsaved(NamedTuple):
    path: str
    reason: str


def same_content(one: Version | None, other: Version | None) -> bool:
    if one is None or other is None:
        return one is other
    if one.kind is Kind.FILE and other.kind is Kind.FILE and not (one.digest and other.digest):
        return (one.size, one.mtime_ns) == (other.size, other.mtime_ns)
    return (one.kind, one.digest, one.target) == (other.kind, other.digest, other.target)


def same(one: Version | None, other: Version | None) -> bool:
    """Tell whether two versions differ in nothing but their time."""
    return same_content(one, other) and (one is None or other is None or one.mode == other.mode)


def is_folder(version: Version | None) -> bool:
    return version is not None and version.kind is Kind.FOLDER


def digest_of(version: Version | None) -> str | None:
    return version.digest if version else None


def describe(path: str, found: os.stat_result) -> Version:
    """Return all of a version but a file's digest."""
    mode = stat.S_IMODE(found.st_mode)
    if stat.S_ISREG(found.st_mode):
        return Version(Kind.FILE, None, found.st_size, mode, found.st_mtime_ns)
    if files.is_link(found):
        return Version(Kind.LINK, mtime_ns=found.st_mtime_ns, target=os.readlink(path))
    kind = {stat.S_IFDIR: Kind.FOLDER, stat.S_IFIFO: Kind.PIPE}.get(stat.S_IFMT(found.st_mode))
    return Version(kind, mode=mode, mtime_ns=found.st_mtime_ns) if kind else Version(Kind.OMITTED)


def stat_version(path: str) -> Version | None:
    """Describe a real path without reading it. What lies behind a link that has appeared above it is absent."""
    try:
        found = None if files.obstacle(path) else files.status(path)
        return describe(path, found) if found else None
    except OSError:
        return Version(Kind.UNSEEN)


def hash_version(path: str) -> Version | None:
    """Describe a real path, with the digest of a file that can be read. Nothing is saved."""
    version = stat_version(path)
    if version is None or version.kind is not Kind.FILE:
        return version
    try:
        with open(os.open(path, _READ), "rb") as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                return Version(Kind.UNSEEN)
            return version._replace(digest=hashlib.file_digest(file, "sha256").hexdigest())
    except OSError:
        return version


def save_version(store: Store, path: str | os.PathLike[str]) -> Version | None:
    """Save what is at `path` durably: a link as a link, a folder without what it holds."""
    path = os.fspath(path)
    try:
        found = files.status(path)
        if not found or not stat.S_ISREG(found.st_mode):
            return describe(path, found) if found else None
        with blobs.writing(store) as writer:
            version = save_file(writer, path)
            with store.transaction():
                writer.flush()
                blobs.hold(store, [version.digest], HOLD_SECONDS)
    except (OSError, UnsavableError) as error:
        raise UnsavableError(f"{path} cannot be saved: {files.cause(error)}") from error
    return version


def save_file(writer: Writer, path: str) -> Version:
    """Save a regular file as it was at one moment, or raise UnsavableError."""
    try:
        for _ in range(ATTEMPTS):
            if writer.out_of_time:
                raise UnsavableError(blobs.OUT_OF_TIME)
            descriptor = os.open(path, _READ)
            try:
                if version := _save_open_file(writer, path, descriptor):
                    return version
            finally:
                os.close(descriptor)
    except OSError as error:
        raise UnsavableError(files.cause(error)) from error
    raise UnsavableError("it kept changing while it was being saved")


def too_large(size: int, limit: float) -> str:
    return f"it is too large ({wording.size(size)}; maxFileBytes is {wording.size(int(limit))})"


def _save_open_file(writer: Writer, path: str, descriptor: int) -> Version | None:
    before = os.fstat(descriptor)
    size = before.st_size
    if not stat.S_ISREG(before.st_mode):
        return None
    if size > writer.max_file:
        raise UnsavableError(too_large(size, writer.max_file))
    if size > blobs.SMALL:
        with open(descriptor, "rb", closefd=False) as file:
            digest = writer.add_large(file, size)
    elif len(content := os.read(descriptor, size + 1)) == size:
        digest = writer.add(content)
    else:
        return None
    after = os.fstat(descriptor)
    if (after.st_size, after.st_mtime_ns, after.st_ctime_ns) != (size, before.st_mtime_ns, before.st_ctime_ns):
        return None
    # Windows makes up the execute bits from a file's name, which a descriptor does not have.
    mode = os.lstat(path).st_mode if files.WINDOWS else before.st_mode
    return Version(Kind.FILE, digest, size, stat.S_IMODE(mode), before.st_mtime_ns)


def revived(fields: list[Any] | None) -> Version | None:
    """Return the version that JSON made a list of."""
    return Version(Kind(fields[0]), *fields[1:]) if fields else None


def columns(old: Version | None, new: Version | None) -> tuple[str, str, str | None, str | None]:
    """Return the values of a row's `old`, `new`, `old_digest` and `new_digest`."""
    return json.dumps(old), json.dumps(new), digest_of(old), digest_of(new)


def from_column(text: str) -> Version | None:
    return revived(json.loads(text))
