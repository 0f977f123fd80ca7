"""What a path is at one moment, and saving that."""

from __future__ import annotations

import hashlib
import json
import os
import stat
import tempfile
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec

from handrail import wording
from handrail.log import tolerating
from handrail.store import blobs, sqlite_files
from handrail.store.blobs import UnsavableError, Writer
from handrail.store.database import NAME, Store, from_json, to_json
from handrail.system import files, stamps

ATTEMPTS = 3
HOLD_SECONDS = 600  # for the caller of `save_version` to write its record
OWN_STATE = "it is Handrail's own state"
PLACEHOLDER = "it is only in the cloud"

# Never follow a link, nor wait on a pipe, that has just taken a file's place.
_READ = os.O_RDONLY | files.BINARY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Kind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    PIPE = "pipe"
    OMITTED = "omitted"  # left out on purpose: a cache, `.git`, a socket, a device
    UNSEEN = "unseen"  # it could not be examined
    ABSENT = "absent"  # only in a sparse listing, where a name that is missing is one that was not looked at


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


def hash_version(path: str, store: Store | None = None) -> Version | None:
    """Describe a real path, with the digest that saving it would give, if it can be read. Nothing is saved."""
    version = stat_version(path)
    if version is None or version.kind is not Kind.FILE:
        return version
    with tolerating(OSError, doing=f"hashing {path}"):
        found = os.lstat(path)
        if files.is_placeholder(found) or (store and is_state(store, path, found)):
            return version
        if not sqlite_files.is_database(path) or sqlite_files.is_whole(path):
            return _hashed(path, version)
        with sqlite_files.standalone(path, tempfile.gettempdir()) as copy:
            return _hashed(copy, version)
    return version


def is_state(store: Store, path: str, found: os.stat_result) -> bool:
    """Tell whether a file is one of those that Handrail locks. Closing it once would cancel this process's locks."""
    state = os.path.realpath(store.root)
    if found.st_nlink > 1:
        own = (files.status(os.path.join(state, name)) for name in (NAME, f"{NAME}-shm", f"{NAME}-wal", "content.lock"))
        return any(one and os.path.samestat(found, one) for one in own)
    return os.path.samefile(os.path.dirname(os.path.abspath(path)), state)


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
    """Save a regular file as it was at one moment, or raise UnsavableError.

    One that is only growing is saved as far as it had got, and a SQLite database with what its log holds.
    """
    try:
        if files.is_placeholder(found := os.lstat(path)):
            raise UnsavableError(PLACEHOLDER)
        if is_state(writer.store, path, found):
            raise UnsavableError(OWN_STATE)
    except OSError as error:
        raise UnsavableError(files.cause(error)) from error
    return save_listed(writer, path)


def save_listed(writer: Writer, path: str, *, chunked: bool = False) -> Version:
    """Do as `save_file`, for a file that is known to be neither a placeholder nor Handrail's own."""
    try:
        for _ in range(ATTEMPTS):
            if writer.out_of_time:
                raise UnsavableError(blobs.OUT_OF_TIME)
            descriptor = os.open(path, _READ)
            try:
                if version := _save_open_file(writer, path, descriptor, chunked):
                    return version
            finally:
                os.close(descriptor)
    except OSError as error:
        raise UnsavableError(files.cause(error)) from error
    raise UnsavableError("it kept changing while it was being saved")


def too_large(size: int, limit: float) -> str:
    return f"it is too large ({wording.size(size)}; maxFileBytes is {wording.size(int(limit))})"


def _save_open_file(writer: Writer, path: str, descriptor: int, chunked: bool) -> Version | None:
    before = os.fstat(descriptor)
    size = before.st_size
    if not stat.S_ISREG(before.st_mode):
        return None
    if size > writer.max_file:
        raise UnsavableError(too_large(size, writer.max_file))
    start = os.read(descriptor, size if size <= blobs.SMALL else len(sqlite_files.HEADER))
    if start.startswith(sqlite_files.HEADER):
        digest, size = _save_database(writer, path)
    else:
        digest = writer.add(start) if size <= blobs.SMALL else _add(writer, descriptor, size, chunked)
        after = os.fstat(descriptor)
        is_still = stamps.stamp(after) == stamps.stamp(before)
        is_short = size <= blobs.SMALL and len(start) < size
        if is_short or not (is_still or (after.st_size >= size and _starts_with(writer, descriptor, size, digest))):
            return None
    # Windows makes up the execute bits from a file's name, which a descriptor does not have.
    mode = os.lstat(path).st_mode if files.WINDOWS else before.st_mode
    return Version(Kind.FILE, digest, size, stat.S_IMODE(mode), before.st_mtime_ns)


def _save_database(writer: Writer, path: str) -> tuple[str, int]:
    before = sqlite_files.generation(path)
    if sqlite_files.is_whole(path):
        saved = add_image(writer, path)
        if sqlite_files.generation(path) == before:
            return saved
    scratch = writer.scratch()
    if os.path.getsize(path) > blobs.free_bytes(scratch):
        raise UnsavableError(blobs.DISK_FULL)
    with sqlite_files.standalone(path, scratch) as copy:
        return add_image(writer, copy)


def add_image(writer: Writer, path: str) -> tuple[str, int]:
    with open(os.open(path, _READ), "rb") as file:
        if (size := os.fstat(file.fileno()).st_size) <= blobs.SMALL:
            return writer.add(file.read(size)), size
        # A database changes a few pages at a time, so even its first version is worth cutting up.
        return writer.add_large(file, size, chunked=True), size


def _add(writer: Writer, descriptor: int, size: int, chunked: bool) -> str:
    with open(descriptor, "rb", closefd=False) as file:
        file.seek(0)
        return writer.add_large(file, size, chunked=chunked)


def _starts_with(writer: Writer, descriptor: int, size: int, digest: str) -> bool:
    with open(descriptor, "rb", closefd=False) as file:
        file.seek(0)
        return writer.hash(file, size) == digest


def _hashed(path: str, version: Version) -> Version:
    with open(os.open(path, _READ), "rb") as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            return Version(Kind.UNSEEN)
        return version._replace(digest=hashlib.file_digest(file, "sha256").hexdigest(), size=file.tell())


class _Stored(msgspec.Struct, omit_defaults=True):
    kind: Kind
    digest: str | None = None
    size: int = 0
    mode: int = 0
    mtime_ns: int = 0
    target: str | None = None


def to_column(version: Version | None) -> str:
    return to_json(_Stored(*version)) if version else "null"


def from_column(text: str) -> Version | None:
    if text.startswith("{"):
        return Version(*msgspec.structs.astuple(from_json(text, _Stored)))
    return None if text == "null" else revived(json.loads(text))


def revived(fields: list[Any] | None) -> Version | None:
    """Return a version that format 1 stored as a list."""
    return Version(Kind(fields[0]), *fields[1:]) if fields else None


def columns(old: Version | None, new: Version | None) -> tuple[str, str, str | None, str | None]:
    """Return the values of a row's `old`, `new`, `old_digest` and `new_digest`."""
    return to_column(old), to_column(new), digest_of(old), digest_of(new)
