"""Choosing which files of the home folder to keep when they are more than its allowance."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from handrail.history.home.selection import Group
from handrail.store.allowance import FILL
from handrail.store.scope import Allowance

LARGE = 16 * 1024**2
FAIR_SHARE = 0.25  # of the allowance, for one project or program while others are waiting


class HomeFile(NamedTuple):
    path: str
    group: Group
    size: int
    mtime_ns: int
    owner: str  # the project or the program that it belongs to, if any


def ordered(found: Iterable[HomeFile]) -> list[HomeFile]:
    """Within a group the newest come first, but one film must not push out a thousand letters."""
    return sorted(found, key=lambda one: (one.group, one.size > LARGE, -one.mtime_ns, one.path))


def choose(found: Iterable[HomeFile], allowance: Allowance) -> list[HomeFile]:
    """Return the files to keep, in the order in which to save them."""
    ranked = ordered(found)
    if len(ranked) <= allowance.files and sum(one.size for one in ranked) <= allowance.size:
        return ranked
    fair_files, fair_size = (math.ceil(most * FAIR_SHARE) for most in allowance)
    counts, sizes, fair, greedy = Counter[str](), Counter[str](), list[HomeFile](), list[HomeFile]()
    for one in (one for one in ranked if one.group is not Group.HELD):
        counts[one.owner] += 1
        sizes[one.owner] += one.size
        is_over = counts[one.owner] > fair_files or sizes[one.owner] > fair_size
        (greedy if one.owner and is_over else fair).append(one)
    kept, room = list[HomeFile](), allowance.size * FILL
    for one in (*fair, *greedy, *(one for one in ranked if one.group is Group.HELD)):
        if one.size <= room and len(kept) < allowance.files * FILL:
            kept.append(one)
            room -= one.size
    return kept
