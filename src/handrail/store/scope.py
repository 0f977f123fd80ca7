"""What a scan is asked to do, and what it answers."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from handrail.store.versions import Unsaved, Version


class Treatment(Enum):
    SAVE = "save"
    HASH = "hash"  # a change is seen, but nothing is copied
    SKIP = "skip"


class Allowance(NamedTuple):
    files: int
    size: int


GENERATED_ALLOWANCE = Allowance(20_000, 500 * 1024**2)


@dataclass(frozen=True, slots=True)
class Scope:
    """All paths are absolute, with no link above them."""

    changed: Collection[str] | None = None  # the only folders in which anything has changed; None if not known
    named: Collection[str] = ()  # files and folders that are saved first, and whose copies are not taken on trust
    sparse: bool = False  # only what is named is looked at
    # It is asked about every folder that is met, and about the files of a folder in which something has changed.
    select: Callable[[str, os.stat_result], Treatment] | None = None
    leaves_out: Callable[[str, Collection[str]], bool] | None = None  # a folder, given the names in it
    rules: str = ""  # when it differs from the last scan's, `select` is asked about every file again
    most: float = math.inf  # entries, after which no new folder is looked at
    seconds: float = math.inf  # for what git holds and what is generated, once the rest is saved
    background: bool = False  # `seconds` does not stop it from finishing a file, however large
    check_seconds: float = 0.05  # for reading earlier copies back, when everything is looked at
    allowance: Allowance = GENERATED_ALLOWANCE
    written: Mapping[str, Version] = field(default_factory=dict)  # files that have just been made from saved content


@dataclass(frozen=True, slots=True)
class Scan:
    """All paths are relative to the root."""

    tree: str
    pending: bool  # there is work left for another scan
    unsaved: list[Unsaved]  # of what is named and of what git does not hold; the first few
    looked_everywhere: bool  # else the changes in some folders will show only in a later tree
    repositories: list[str]  # the folders that have a `.git`
    links: list[str]  # outside generated folders
