"""Knowing a folder again after it has been renamed, without writing anything into it."""

from __future__ import annotations

import ctypes
import os
import struct
import sys

_AT_CWD, _NO_FOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX_SIZE, _BTIME_OFFSET = 256, 80


def identity(folder: str) -> str:
    """Return "NUMBER:BIRTH", or "" if no folder is there. Disks use a number again, and some do not tell the birth."""
    try:
        return f"{os.stat(folder).st_ino}:{birth(folder) or ''}" if os.path.isdir(folder) else ""
    except OSError:
        return ""


def is_sure(identity: str) -> bool:
    """Tell whether no other folder can come to have this identity."""
    return bool(identity.partition(":")[2])


def birth(path: str) -> float | None:
    """Return when what is at a path was made, if its disk tells."""
    if sys.platform != "linux":
        try:
            found = os.lstat(path)
        except OSError:
            return None
        return getattr(found, "st_birthtime", found.st_ctime if sys.platform == "win32" else None)
    # Only statx(2) tells it, which Python's `os` lacks.
    statx, answer = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(_STATX_SIZE)
    if not statx or statx(_AT_CWD, os.fsencode(path), _NO_FOLLOW, _STATX_BTIME, answer):
        return None
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return seconds + nanoseconds / 1e9 if struct.unpack_from("I", answer)[0] & _STATX_BTIME and seconds else None
