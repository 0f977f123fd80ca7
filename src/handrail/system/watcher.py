"""Noticing in which folders of a root something has changed, so that a scan need not look at the others.

It is only a hint. Linux does not report a write through a mapping that stays open, or through a hard link elsewhere.
"""

from __future__ import annotations

import errno
import os
import re
import select
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from handrail.log import log
from handrail.paths import lineage, within
from handrail.system import walk

# Other file systems can be changed from elsewhere without this kernel knowing: NFS, SMB, FUSE, WSL's drives.
_LOCAL = frozenset("bcachefs btrfs ecryptfs exfat ext2 ext3 ext4 f2fs jfs overlay ramfs tmpfs vfat xfs zfs".split())  # noqa: SIM905


class Watcher:
    """May be used from several threads. The watches are set by the first call of `changes`."""

    def __init__(self, root: str, skips: Callable[[str], bool] = lambda _: False) -> None:
        self._root, self._skips = root, skips
        self._lock = threading.Condition()
        self._watches: _Watches | None = None
        self._changed: set[str] | None = None
        self._is_stirred = False
        self._is_closed = False
        self._failure = ""

    def changes(self) -> set[str] | None:
        """Return every folder whose entries changed since the last call, up to this moment; None if not known."""
        with self._lock:
            self._drain()
            changed, self._changed, self._is_stirred = self._changed, set(), False
            if self._watches and not self._watches.is_sound():
                self._stop()
            if not self._watches:
                self._start()
                return None
            return None if changed is None else changed | self._watches.unwatched_folders()

    def put_back(self, changed: Iterable[str] | None) -> None:
        """Have the next call of `changes` give these again, because the scan that they were for was not recorded."""
        with self._lock:
            self._changed = None if changed is None or self._changed is None else self._changed.union(changed)

    def wait(self, timeout: float | None = None) -> bool:
        """Block until something has changed since `changes` was last called, and return whether it has."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            with self._lock:
                self._drain()
                left = None if deadline is None else deadline - time.monotonic()
                if self._is_stirred or self._is_closed or (left is not None and left <= 0):
                    return self._is_stirred
                if not self._watches:
                    self._lock.wait(left)
                    continue
                # Copies, so that another thread may close the watches meanwhile.
                descriptors = self._watches.descriptors()
            try:
                poller = select.poll()
                for descriptor in descriptors:
                    poller.register(descriptor, select.POLLIN)
                poller.poll(None if left is None else left * 1000)
            finally:
                for descriptor in descriptors:
                    os.close(descriptor)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._stop()
            self._lock.notify_all()

    def _start(self) -> None:
        if sys.platform == "linux" and not self._is_closed:
            try:
                self._watches = _Watches(self._root, self._skips)
            except OSError as error:
                if str(error) != self._failure:
                    log.info("%s is not watched: %s", self._root, error)
                self._failure = str(error)
            self._lock.notify_all()

    def _stop(self) -> None:
        if self._watches:
            self._watches.close()
        self._watches = None

    def _drain(self) -> None:
        if self._watches and (changed := self._watches.read()) != set():
            self._is_stirred = True
            self.put_back(changed)


class _Watches:
    """One inotify instance, with a watch on each folder."""

    def __init__(self, root: str, skips: Callable[[str], bool]) -> None:
        from inotify_simple import INotify, flags  # type: ignore[import-untyped]

        self._root, self._skips, self._flags = root, skips, flags
        self._identity, self._mounts = _identity(root), _mounts(root)
        if not self._mounts[root]:
            raise OSError("its file system does not report every change")
        self._inotify: Any = INotify()
        self._closing, self._closer = os.pipe()
        self._paths: dict[int, str] = {}
        self._watches: dict[str, int] = {}
        self._unwatched: set[str] = set()  # each with all that is under it
        self._has_overflowed = self._is_at_limit = False
        self._add(root)

    def close(self) -> None:
        self._inotify.close()
        os.close(self._closer)  # which wakes whoever waits
        os.close(self._closing)

    def descriptors(self) -> list[int]:
        return [os.dup(self._inotify.fileno()), os.dup(self._closing)]

    def is_sound(self) -> bool:
        """Tell whether no event was lost, and whether the root's path still leads to what is watched."""
        try:
            return not self._has_overflowed and _identity(self._root) == self._identity
        except OSError:
            return False

    def unwatched_folders(self) -> set[str]:
        """Return the folders of which nothing is known, trying once more to watch them."""
        tops, self._unwatched = self._unwatched, set()
        return {folder for top in tops for folder in self._add(top)}

    def read(self) -> set[str] | None:
        """Return the folders of all the events in the queue; None if some were lost."""
        flags, changed, come = self._flags, set(), set()
        lost, is_folder = int(flags.Q_OVERFLOW | flags.UNMOUNT), int(flags.ISDIR)
        # An event is queued before the call that causes it returns, so one reading of the queue is a barrier.
        for watch, mask, _, name in self._inotify.read(timeout=0):
            folder = self._paths.get(watch)
            if mask & lost or (folder == self._root and mask & (flags.DELETE_SELF | flags.MOVE_SELF)):
                self._has_overflowed = True
            elif folder and name:
                changed.add(folder)
                if mask & is_folder:
                    path = os.path.join(folder, name)
                    if mask & (flags.MOVED_FROM | flags.MOVED_TO | flags.DELETE):
                        self._remove(path, with_subfolders=not mask & flags.DELETE)
                    if mask & (flags.CREATE | flags.MOVED_TO):
                        come.add(path)
                    elif mask & flags.ATTRIB:  # it may have become unreadable, or readable
                        changed.add(path)
            elif folder == self._root:
                changed.add(folder)
        if self._has_overflowed:
            return None
        added: set[str] = set()
        for path in sorted(come):
            if path not in added:
                added.update(self._add(path))
        return changed | added

    def _add(self, top: str) -> list[str]:
        """Watch a folder and those under it, each before it is listed, so that nothing falls between. Return them."""
        flags, found = self._flags, []
        mask = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE | flags.MOVED_FROM
        mask |= flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF
        mask |= flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK
        waiting = deque([(top, True)])
        while waiting:
            folder, can_watch = waiting.popleft()
            if folder != self._root and (os.path.basename(folder) == ".git" or self._skips(folder)):
                continue
            found.append(folder)
            if can_watch and not (can_watch := self._watch(folder, mask)):
                self._unwatched.add(folder)
            try:
                waiting += ((below, can_watch) for below in walk.subfolders(folder))
            except (FileNotFoundError, NotADirectoryError):
                self._unwatched.discard(folder)
            except OSError:
                self._unwatched.add(folder)  # the scan says why it cannot be read
        return found

    def _watch(self, folder: str, mask: int) -> bool:
        if not self._mounts.get(folder, True):
            return False
        try:
            watch = self._inotify.add_watch(folder, mask)
        except OSError as error:
            if error.errno == errno.ENOSPC and not self._is_at_limit:
                self._is_at_limit = True
                log.warning("not all of %s can be watched: raise fs.inotify.max_user_watches", self._root)
            return False
        # The folder has moved here, and the event that says so is yet to be read.
        if (old := self._paths.get(watch)) and self._watches.get(old) == watch:
            del self._watches[old]
        if (replaced := self._watches.get(folder)) is not None:
            del self._paths[replaced]
        self._paths[watch], self._watches[folder] = folder, watch
        return True

    def _remove(self, top: str, *, with_subfolders: bool) -> None:
        prefix = top + os.sep
        below = [path for path in self._watches if path.startswith(prefix)] if with_subfolders else []
        for path in (top, *below):
            if (watch := self._watches.pop(path, None)) is not None:
                del self._paths[watch]
                with suppress(OSError):  # the watch of a deleted folder is gone already
                    self._inotify.rm_watch(watch)


def _identity(root: str) -> tuple[int, int]:
    found = os.lstat(root)
    return found.st_dev, found.st_ino


def _mounts(root: str) -> dict[str, bool]:
    """Return whether the root, and each mount point under it, lies on a disk whose changes are all reported."""
    with open("/proc/self/mounts", "rb") as table:
        rows = [line.split() for line in table]
    kinds = {os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda m: bytes([int(m[1], 8)]), row[1])): row[2] for row in rows}
    kinds[root] = next((kinds[above] for above in lineage(root) if above in kinds), b"")
    return {path: kind.decode() in _LOCAL for path, kind in kinds.items() if within(path, root)}
