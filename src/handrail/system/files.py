"""The few ways in which Handrail changes the disk, and what each one promises."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO

from handrail.log import tolerating
from handrail.paths import lineage

DATABASE = "handrail.db"
WINDOWS = sys.platform == "win32"
BINARY = getattr(os, "O_BINARY", 0)
_JUNCTION = 0xA0000003
_DATALESS = 0x40000000  # SF_DATALESS, in macOS's st_flags
_NOT_HERE = 0x1000 | 0x40000 | 0x400000  # Windows' OFFLINE, RECALL_ON_OPEN and RECALL_ON_DATA_ACCESS


def replace_file(path: str | os.PathLike[str], data: bytes, *, mode: int | None = None) -> None:
    """Give a file new content, whole or not at all, and durably. A link is written through and stays a link."""
    real = os.path.realpath(path)
    folder = os.path.dirname(real)
    make_folders(folder)
    if mode is None and (old := status(real)):
        mode = stat.S_IMODE(old.st_mode)
    draft = os.path.join(folder, f".handrail-{os.urandom(6).hex()}.tmp")
    try:
        with new_file(draft, 0o666 if mode is None else 0o600) as file:
            file.write(data)
        keep_owner(real, draft)
        if mode is not None:
            os.chmod(draft, mode)
        replace(draft, real)
    except BaseException:
        with tolerating(OSError, doing="removing a draft"):
            remove(draft)
        raise
    sync_folder(folder)


@contextmanager
def new_file(path: str, mode: int = 0o600) -> Iterator[BinaryIO]:
    """Create a file that must not exist, and sync it once it is written."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        yield file
        file.flush()
        sync(file.fileno())


def sync(descriptor: int) -> None:
    """Make what was written durable. On macOS `fsync` leaves it in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY):  # such as on a network share
                raise
    os.fsync(descriptor)


def allocate(file: BinaryIO, size: int) -> None:
    """Make an empty file take `size` bytes of its disk."""
    if sys.platform == "linux":
        os.posix_fallocate(file.fileno(), 0, size)
    else:
        file.write(os.urandom(size))  # a disk that compresses would give zeros no room


def sync_folder(folder: str) -> None:
    """Make the names in a folder durable, where the system has a way to."""
    if WINDOWS:
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:
        return
    try:
        sync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def make_folders(folder: str, mode: int = 0o777) -> None:
    for missing in reversed([above for above in lineage(folder) if not os.path.exists(above)]):
        with suppress(FileExistsError):
            os.mkdir(missing, mode)
        sync_folder(os.path.dirname(missing))


def status(path: str) -> os.stat_result | None:
    """Return `lstat`, or None if nothing is there."""
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def is_link(found: os.stat_result) -> bool:
    return stat.S_ISLNK(found.st_mode) or (WINDOWS and getattr(found, "st_reparse_tag", 0) == _JUNCTION)


def is_folder(found: os.stat_result | None) -> bool:
    return found is not None and stat.S_ISDIR(found.st_mode) and not is_link(found)


def is_placeholder(found: os.stat_result) -> bool:
    """Tell whether iCloud, OneDrive or the like would download a file or a folder if it were read."""
    return bool(getattr(found, "st_flags", 0) & _DATALESS or getattr(found, "st_file_attributes", 0) & _NOT_HERE)


def peek(path: str, limit: int = -1, *, download: bool = False) -> bytes:
    """Read a file in order to judge it, or raise OSError. `download` is for one that the call itself will read."""
    folder, name = os.path.split(os.path.realpath(path))
    # Closing a file once cancels all the locks that this process has on it.
    if (name.startswith(DATABASE) or name.endswith(".lock")) and os.path.exists(os.path.join(folder, DATABASE)):
        raise OSError(errno.EBUSY, "it is Handrail's own state", path)
    if not download and is_placeholder(os.stat(path)):
        raise OSError(errno.EAGAIN, "it is only in the cloud", path)
    with open(path, "rb") as file:
        return file.read(limit)


def obstacle(path: str) -> str | None:
    """Return the link or file that stands where a folder above `path` should be."""
    for above in reversed(list(lineage(os.path.dirname(path)))):
        found = status(above)
        if not is_folder(found):
            return above if found else None
    return None


def replace(source: str, destination: str) -> None:
    """Rename over what is there. Windows refuses that for a read-only file, and for a link to a folder."""
    if WINDOWS and (old := status(destination)):
        if is_link(old):
            remove(destination)
        elif not old.st_mode & stat.S_IWRITE:
            os.chmod(destination, stat.S_IWRITE)
    os.replace(source, destination)


def move_to_new(source: str, destination: str) -> None:
    """Rename, raising FileExistsError rather than replace anything, even a dangling link."""
    if status(destination):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), destination)
    # Windows never renames over anything, and a folder can replace only an empty one.
    if not WINDOWS and not is_folder(status(source)):
        try:
            os.link(source, destination, follow_symlinks=False)
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.EMLINK, errno.ENOSYS):
                raise
        else:
            os.unlink(source)
            return
    os.rename(source, destination)


def remove(path: str) -> None:
    """Remove a file, a link or an empty folder, if it is there."""
    if not (found := status(path)):
        return
    if WINDOWS and not is_link(found) and not found.st_mode & stat.S_IWRITE:
        os.chmod(path, stat.S_IWRITE)
    (os.rmdir if is_folder(found) else os.unlink)(path)


def remove_tree(top: str) -> None:
    """Remove something of Handrail's own, whatever its modes, without following links."""
    paths = [top]
    for path in paths:
        if is_folder(status(path)):
            os.chmod(path, 0o700)
            paths += (os.path.join(path, name) for name in os.listdir(path))
    for path in reversed(paths):
        remove(path)


def make_link(path: str, target: str) -> None:
    leads_to = os.path.join(os.path.dirname(path), target)
    try:
        os.symlink(target, path, target_is_directory=os.path.isdir(leads_to))
    except OSError:
        if sys.platform == "win32" and os.path.isdir(leads_to):
            import _winapi

            # A junction needs no privilege.
            _winapi.CreateJunction(leads_to.removeprefix("\\\\?\\"), path)
        else:
            raise


def make_pipe(path: str) -> None:
    if sys.platform == "win32":
        raise OSError(errno.ENOTSUP, "Windows has no named pipes on disk", path)
    os.mkfifo(path, 0o600)


def set_time(path: str, mtime_ns: int) -> None:
    """Set the time of the path itself, never of what a link leads to."""
    if os.utime in os.supports_follow_symlinks:
        os.utime(path, ns=(mtime_ns, mtime_ns), follow_symlinks=False)
    elif not is_link(os.lstat(path)):
        os.utime(path, ns=(mtime_ns, mtime_ns))


def keep_owner(original: str, copy: str) -> None:
    """Give `copy` the owner and group of `original`, as far as this user may."""
    if sys.platform != "win32" and (old := status(original)):
        with tolerating(OSError, doing=f"keeping the owner of {original}"), suppress(PermissionError):
            os.chown(copy, old.st_uid, old.st_gid, follow_symlinks=False)


def unlock(folder: str, relock: ExitStack, access: int = os.R_OK | os.X_OK) -> None:
    """Let the owner into a folder whose mode forbids it, until `relock` closes."""
    if WINDOWS or os.access(folder, access):
        return
    with tolerating(OSError, doing=f"unlocking {folder}"), suppress(FileNotFoundError, NotADirectoryError):
        found = os.lstat(folder)
        if is_folder(found):
            os.chmod(folder, found.st_mode | stat.S_IRWXU)
            relock.callback(_relock, folder, stat.S_IMODE(found.st_mode))


def set_listable(folder: str, is_listable: bool) -> None:
    """A folder that cannot be listed cannot be emptied by `rm -r`, `find` or their like. Names in it still work."""
    mode = stat.S_IMODE(os.stat(folder).st_mode)
    if not WINDOWS and bool(mode & stat.S_IRUSR) != is_listable:
        os.chmod(folder, mode ^ stat.S_IRUSR)


def _relock(folder: str, mode: int) -> None:
    if is_folder(status(folder)):
        os.chmod(folder, mode)


def cause(error: Exception) -> str:
    """Put an error into a few words, without the path that the caller already names."""
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else str(error)
