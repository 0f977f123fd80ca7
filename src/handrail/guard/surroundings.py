"""The files to save from the folders outside the workspace that a program which cannot be followed is let into."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from itertools import chain, islice

from handrail.git import generated, repository
from handrail.paths import within
from handrail.system.walk import walk

MAX_ENTRIES = 500
MAX_BYTES = 16 * 1024 * 1024


def files_in(folders: Iterable[str], workspace: str, home: str) -> list[str]:
    """Return as many as the limits allow, the topmost first. A repository is a root, and is saved whole."""
    home = os.path.realpath(home)
    outside = (folder for folder in folders if _is_personal(folder, home) and not within(folder, workspace))
    outside = (folder for folder in outside if within(home, repository.top_of(folder) or home))

    def enters(folder: str) -> bool:
        name = os.path.basename(folder)
        return not (name in generated.NAMES or name == ".git" or within(folder, workspace))

    files, room = [], MAX_BYTES
    for path, found in islice(chain.from_iterable(walk(folder, enters) for folder in outside), MAX_ENTRIES):
        if not isinstance(found, OSError) and stat.S_ISREG(found.st_mode) and found.st_size <= room:
            files.append(path)
            room -= found.st_size
    return files


def _is_personal(folder: str, home: str) -> bool:
    """Programs keep their own caches and secrets in the home's hidden folders, and change them all the time."""
    if not within(folder, home):
        return False
    return not os.path.relpath(folder, home).startswith((".", "AppData", "Library"))
