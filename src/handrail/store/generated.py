"""Telling a generated folder from one that only has such a name."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from handrail.git import repository
from handrail.paths import GENERATED, lineage, within

# People give these names to folders of their own too.
AMBIGUOUS = frozenset({".cache", "build", "coverage", "dist", "obj", "target", "venv"})
MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")


class ScanCache:
    """Answers by a hash of all that they depend on. Only those that are used again are handed on."""

    def __init__(self, earlier: Mapping[str, str] | None = None) -> None:
        self.earlier = earlier or {}
        self.current: dict[str, str] = {}

    @staticmethod
    def key(*facts: str) -> str:
        return hashlib.sha256("\0".join(facts).encode(errors="surrogatepass")).hexdigest()[:32]

    def recall(self, key: str) -> str | None:
        if answer := self.current.get(key) or self.earlier.get(key):
            self.current[key] = answer
        return answer


class _Held(NamedTuple):
    """The folders of a work tree that hold tracked files, and those that hold files neither tracked nor ignored."""

    tracked: set[str]
    untracked: set[str]


class Generated:
    """Asks git at most once for each repository, and not at all while `memory` has the answer."""

    def __init__(self, memory: ScanCache | None = None) -> None:
        self._memory = memory or ScanCache()
        self._held = cache(_held)
        self._index = cache(lambda top: _stamp(os.path.join(repository.git_dir_of(top), "index")))
        self._top = cache(self._find_top)

    def is_folder(self, path: str) -> bool:
        """Tell whether a folder was made by a build or a package manager."""
        folder, name = os.path.split(path)
        if name not in GENERATED:
            return False
        surely = name not in AMBIGUOUS or any(os.path.lexists(os.path.join(path, marker)) for marker in MARKERS)
        if not (top := self._top(folder)):
            return surely
        key = ScanCache.key(path, self._index(top), *(() if surely else _ignore_stamps(path, top)))
        if answer := self._memory.recall(key):
            return answer == "generated"
        if not (held := self._held(top)):
            return surely
        found = path not in held.tracked and (surely or (path not in held.untracked and not _is_bare(path)))
        self._memory.current[key] = "generated" if found else "source"
        return found

    def covers(self, path: str) -> bool:
        """Tell whether a path is a generated folder, or lies in one of its own repository."""
        named = [above for above in lineage(path) if os.path.basename(above) in GENERATED and os.path.isdir(above)]
        top = self._top(path) if named else None
        return any(self.is_folder(above) for above in named if not (top and within(top, above)))

    def _find_top(self, folder: str) -> str | None:
        if os.path.lexists(os.path.join(folder, ".git")):
            return folder
        return self._top(above) if (above := os.path.dirname(folder)) != folder else None


def _held(top: str) -> _Held | None:
    unwalked = [f"--exclude={name}/" for name in sorted(GENERATED - AMBIGUOUS)]
    answer = repository.ask(top, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", *unwalked)
    if answer is None:
        return None
    held = _Held(set(), set())
    for line in answer.split("\0"):
        if not GENERATED.isdisjoint(parts := line[2:].split("/")):
            (held.untracked if line[0] == "?" else held.tracked).update(lineage(os.path.join(top, *parts)))
    return held


def _is_bare(path: str) -> bool:
    """Tell whether a folder is empty and not ignored, which git's list of files cannot show."""
    with suppress(OSError):
        return not os.listdir(path) and not repository.ignored([path])
    return False


def _ignore_stamps(path: str, top: str) -> list[str]:
    rules = [os.path.join(above, ".gitignore") for above in lineage(path) if within(above, top)]
    rules.append(os.path.join(repository.common_dir_of(repository.git_dir_of(top)), "info", "exclude"))
    return [_stamp(one) for one in (path, *rules)]


def _stamp(path: str) -> str:
    with suppress(OSError):
        found = os.stat(path)
        return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
    return ""
