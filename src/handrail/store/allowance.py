"""Choosing which generated files to keep when a root has more than its allowance."""

from __future__ import annotations

import heapq
import os
import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from handrail.git.generated import Generated
from handrail.store.scope import Allowance

FILL = 0.95  # of the allowance, so that the next few changes fit without choosing all over again
NEWEST = 200  # so many of the newest small files are taken to be made by hand
SMALL = 1024**2
INSTALL_NS = 1_000_000_000  # the files of one package are written within about this time

_PACKAGE_FOLDERS = ("node_modules", "bower_components", "site-packages")


class Candidate(NamedTuple):
    path: str
    kind: Generated
    size: int
    mtime_ns: int


def choose(candidates: Sequence[Candidate], allowance: Allowance) -> set[str]:
    """Return the paths to keep: what was changed after it was made, then output, then dependencies; small first."""
    if len(candidates) <= allowance.files and sum(one.size for one in candidates) <= allowance.size:
        return {one.path for one in candidates}
    newest = heapq.nlargest(NEWEST, (one for one in candidates if one.size <= SMALL), key=lambda one: one.mtime_ns)
    first = {one.path for one in newest[: allowance.files // 10]} | _changed_since_install(candidates)
    ranked = sorted(
        candidates, key=lambda one: (one.path not in first, one.kind != Generated.OUTPUT, one.size, one.path)
    )
    kept: set[str] = set()
    room = allowance.size * FILL
    for one in ranked:
        if len(kept) >= allowance.files * FILL:
            break
        if one.size <= room:
            kept.add(one.path)
            room -= one.size
    return kept


def _changed_since_install(candidates: Sequence[Candidate]) -> set[str]:
    """Return the files that are newer than most of their package. Installing another package does not hide them."""
    packages: dict[str, list[Candidate]] = defaultdict(list)
    package_of: dict[str, str] = {}
    for one in candidates:
        if one.kind is Generated.DEPENDENCIES:
            if (folder := one.path.rpartition(os.sep)[0]) not in package_of:
                package_of[folder] = _package(folder)
            packages[package_of[folder]].append(one)
    changed: set[str] = set()
    for members in packages.values():
        installed = statistics.median_low(one.mtime_ns for one in members)
        changed.update(one.path for one in members if one.mtime_ns > installed + INSTALL_NS)
    return changed


def _package(folder: str) -> str:
    names = folder.split(os.sep)
    for place in reversed(range(len(names) - 1)):
        if names[place] in _PACKAGE_FOLDERS:
            return os.sep.join(names[: place + (3 if names[place + 1].startswith("@") else 2)])
    return folder
