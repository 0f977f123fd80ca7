"""Which processes a call has left running."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from handrail.paths import within

if TYPE_CHECKING:
    import psutil

TICK = 0.02  # seconds: a process's start is known no more finely

_SHELLS = frozenset({"ash", "bash", "cmd", "dash", "fish", "ksh", "powershell", "pwsh", "sh", "zsh"})
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class Process(NamedTuple):
    pid: int
    started: float  # tells it from a later process with the same id


def identify(pid: int) -> Process | None:
    """Return the process that has this id now, unless it has ended."""
    import psutil  # slow to import, and many calls do without

    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else Process(pid, _start_of(process))
    except psutil.Error:
        return None


def is_alive(process: Process) -> bool:
    return identify(process.pid) == process


def started_by(host: int, since: float, folders: Collection[str] = (), *, only_orphans: bool = False) -> list[Process]:
    """Return the live processes that the host has started since a moment, directly or not, but for Handrail's own.

    One that has lost its parent, as a daemon does, counts if it was started in one of `folders`.
    """
    import psutil

    new = dict(_started_since(since))
    parents = {pid: process.info["ppid"] for pid, process in new.items()}
    found = []
    for pid, process in new.items():
        line = [pid]
        while parents[line[-1]] in new and parents[line[-1]] not in (host, *line):
            line.append(parents[line[-1]])
        try:
            if pid == host or any(_is_handrail(new[one]) for one in line):
                continue
            if parents[line[-1]] == host:
                is_busy = pid in parents.values() or len(line) > 1 or not _is_waiting_shell(process)
                is_hosts = is_busy and not only_orphans
            else:
                is_hosts = _is_orphan_in(new[line[-1]], host, folders)
            if is_hosts and (known := identify(pid)):
                found.append(known)
        except psutil.Error:
            continue  # it has ended, or is another user's
    return found


def _started_since(since: float) -> Iterator[tuple[int, psutil.Process]]:
    import psutil

    booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) if sys.platform == "linux" else 0
    for pid in psutil.pids():
        try:
            # A process is no younger than its folder in /proc, which is far quicker to ask about.
            if sys.platform == "linux" and os.stat(f"/proc/{pid}").st_ctime < since - 1:
                continue
            process = psutil.Process(pid)
            if booted + _start_of(process) >= since - TICK:
                process.info = process.as_dict(["ppid", "cmdline"], ad_value=[])
                yield pid, process
        except (OSError, psutil.Error):
            continue  # it has ended


def _start_of(process: psutil.Process) -> float:
    """Linux counts from its boot, whose time psutil knows only to the second, and which moves with the clock."""
    if sys.platform != "linux":
        return process.create_time()
    try:
        with open(f"/proc/{process.pid}/stat", "rb") as file:
            return int(file.read().rpartition(b")")[2].split()[19]) / os.sysconf("SC_CLK_TCK")
    except (OSError, IndexError):
        return -1


def _is_handrail(process: psutil.Process) -> bool:
    """Tell whether it is this process, a hook of Handrail's, or the shell that runs one."""
    command = " ".join(process.info["cmdline"] or [])
    marks = (_PACKAGE + os.sep, " -m handrail", "from handrail.")
    return process.pid == os.getpid() or any(mark in command for mark in marks)


def _is_waiting_shell(process: psutil.Process) -> bool:
    """Tell whether it is a shell that the host keeps open for later commands."""
    program, *words = process.info["cmdline"] or [""]
    name = os.path.basename(program).lower().removesuffix(".exe").lstrip("-")
    return name in _SHELLS and all(word.startswith("-") for word in words)


def _is_orphan_in(process: psutil.Process, host: int, folders: Collection[str]) -> bool:
    """An orphan goes to the first process, or to one above the host. So does the person's shell in a new terminal."""
    import psutil

    parent = process.info["ppid"]
    if not folders or (sys.platform == "win32" and psutil.pid_exists(parent)):
        return False
    if sys.platform != "win32":
        hosts = psutil.Process(host) if psutil.pid_exists(host) else None
        if parent != 1 and not (hosts and parent in (above.pid for above in hosts.parents())):
            return False
        if (terminal := process.terminal()) and not (hosts and terminal == hosts.terminal()):
            return False
    # A daemon moves to `/`, but keeps the variable that says where it was started.
    places = (process.cwd(), os.path.realpath(process.environ().get("PWD") or os.sep))
    return any(within(place, folder) for place in places for folder in folders)
