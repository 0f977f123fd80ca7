"""Writing many new files durably, without waiting for the disk after each one."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterable

from handrail.system import files

MANY = 200  # files; from here on one sync of a whole volume is quicker than one of each

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | files.BINARY


class Bulk:
    """What it writes is durable after `sync_content`, and the names in folders after `sync_names`."""

    def __init__(self, count: int) -> None:
        self._by_volume = sys.platform == "linux" and count >= MANY

    def write(self, path: str, content: Iterable[bytes], mode: int, mtime_ns: int, owned_like: str | None) -> None:
        """Create a file that must not exist."""
        descriptor = os.open(path, _CREATE, 0o600)
        try:
            for chunk in content:
                while (written := os.write(descriptor, chunk)) < len(chunk):
                    chunk = chunk[written:]
            if owned_like:
                files.keep_owner(owned_like, path)
            if not files.WINDOWS:
                os.chmod(descriptor, mode)
                os.utime(descriptor, ns=(mtime_ns, mtime_ns))
            if not self._by_volume:
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
        if files.WINDOWS:
            files.set_time(path, mtime_ns)
            os.chmod(path, mode)

    def sync_content(self, folders: Collection[str]) -> None:
        """macOS keeps synced files in the drive's cache until something on that drive is synced in full."""
        for folder in {os.lstat(folder).st_dev: folder for folder in folders}.values():
            if self._by_volume:
                _sync_volume(folder)
            else:
                files.sync_folder(folder)

    def sync_names(self, folders: Collection[str]) -> None:
        if self._by_volume:
            self.sync_content(folders)
        else:
            for folder in folders:
                files.sync_folder(folder)


def is_owned_by_another(path: str) -> bool:
    """Tell whether a path has another owner or group than what this process makes."""
    if sys.platform == "win32":
        return False
    found = os.lstat(path)
    return (found.st_uid, found.st_gid) != (os.geteuid(), os.getegid())


def _sync_volume(folder: str) -> None:
    import ctypes

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), folder)
    finally:
        os.close(descriptor)
