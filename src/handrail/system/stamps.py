"""A file's stamp: while it stays the same, so does the file."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable
from operator import attrgetter

from handrail.system import files

_facts = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


def stamp(found: os.stat_result) -> str:
    return "%x.%x.%x.%x.%x" % _facts(found)  # noqa: UP031 (twice as fast as `format`, and run for every file)


def stamp_at(path: str | os.PathLike[str]) -> str:
    """Return the stamp of what a path leads to, or "" if there is nothing that can be examined."""
    try:
        return stamp(os.stat(path))
    except OSError:
        return ""


def joint_stamp(names: Iterable[str], found: Iterable[os.stat_result]) -> str:
    """Return one short stamp for many names and files."""
    spelled = zlib.crc32("/".join(names).encode(errors="surrogatepass"))
    # Numbers hash alike in every process, unlike strings.
    return f"{hash((spelled, *map(_facts, found))):x}"


def is_racy(found: os.stat_result, now_ns: int) -> bool:
    """Tell whether a file could change again within the same tick of its disk's clock, and so show no sign of it."""
    changed = found.st_mtime_ns if files.WINDOWS else found.st_ctime_ns
    return changed > now_ns - (50_000_000 if changed % 1_000_000_000 else 2_100_000_000)


def changed_at(path: str) -> float:
    """Return when anything about a path last changed, in seconds; 0 if it cannot be examined."""
    try:
        found = os.lstat(path)
    except OSError:
        return 0
    return found.st_mtime if files.WINDOWS else found.st_ctime


def clock_lag(changed: float) -> float:
    """Return by how much a file's time may be earlier than its change. Some disks count whole seconds."""
    return 0.01 if changed % 1 else 2
