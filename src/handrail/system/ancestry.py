"""Climbing from a process to its parents. Every hook event does, so on Linux it is done without psutil's checks."""

from __future__ import annotations

import os
import sys


def parent_and_argv(pid: int) -> tuple[int, list[str]] | None:
    """Return None if the process has ended, or may not be examined."""
    if sys.platform == "linux":
        try:
            with open(f"/proc/{pid}/stat", "rb", 0) as stat, open(f"/proc/{pid}/cmdline", "rb", 0) as command:
                parent = int(stat.read().rpartition(b")")[2].split()[1])
                return parent, os.fsdecode(command.read()).rstrip("\0").split("\0")
        except OSError:
            return None
    import psutil

    try:
        process = psutil.Process(pid)
        return process.ppid(), process.cmdline()
    except psutil.Error:
        return None
