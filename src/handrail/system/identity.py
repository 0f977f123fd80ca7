"""Knowing a folder again after it has been renamed, without writing anything into it."""

from __future__ import annotations

import ctypes
import os
import struct
import sys

_AT_CWD, _STATX_BTIME = -100, 0x800
_STATX_SIZE, _BTIME_OFFSET = 256, 80


def identity(folder: str) -> str:
    """Return "NUMBER:BIRTH", or "" if no folder is there. Disks use a number again, and some do not tell the birth."""
    if not os.path.isdir(folder):
        return ""
    try:
        found = os.stat(folder)
    except OSError:
        return ""
    return f"{found.st_ino}:{getattr(found, 'st_birthtime', None) or _birth(folder)}"


def is_sure(identity: str) -> bool:
    """Tell whether no other folder can come to have this identity."""
    return bool(identity.partition(":")[2])


def _birth(folder: str) -> str:
    """On Linux only statx(2) tells it, which Python's `os` lacks."""
    statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
    answer = ctypes.create_string_buffer(_STATX_SIZE)
    if not statx or statx(_AT_CWD, os.fsencode(folder), 0, _STATX_BTIME, answer):
        return ""
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return f"{seconds}.{nanoseconds}" if struct.unpack_from("I", answer)[0] & _STATX_BTIME and seconds else ""
