"""Finding the other processes that have a file open."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Collection
from contextlib import suppress

UNKNOWN = "a process of another user or container"


def users(paths: Collection[str]) -> dict[str, list[str]]:
    """Name, for each of the real paths that is in use, the processes that have it open."""
    import psutil

    found: dict[str, list[str]] = {}
    for process in psutil.process_iter() if paths else ():
        with suppress(psutil.Error, OSError):  # it has ended, or may not be examined
            if process.pid != os.getpid():
                for path in {file.path for file in process.open_files()}.intersection(paths):
                    found.setdefault(path, []).append(f"{process.name()}, process {process.pid}")
    return found | {path: [UNKNOWN] for path in paths if path not in found and _is_locked(path)}


def _is_locked(path: str) -> bool:
    """A lock gives away a process that this user cannot see. Windows itself refuses to replace an open file."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EAGAIN)
    finally:
        os.close(descriptor)
    return False
