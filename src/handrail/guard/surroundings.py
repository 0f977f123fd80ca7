"""The files to save from the folders outside the workspace that a program which cannot be followed is let into."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from handrail.paths import GENERATED, within

MAX_ENTRIES = 500
MAX_BYTES = 16 * 1024 * 1024


def files_in(folders: Iterable[str], workspace: str, home: str) -> list[str]:
    """Return as many as the limits allow, the topmost first. The checkpoint covers the workspace itself."""
    home = os.path.realpath(home)
    outside = (folder for folder in folders if _is_personal(folder, home) and not within(folder, workspace))
    files, room = [], MAX_BYTES
    for entry in islice(chain.from_iterable(_entries(folder, workspace) for folder in outside), MAX_ENTRIES):
        with suppress(OSError):
            if entry.is_file(follow_symlinks=False) and (size := entry.stat().st_size) <= room:
                files.append(entry.path)
                room -= size
    return files


def _is_personal(folder: str, home: str) -> bool:
    """Programs keep their own caches and secrets in the home's hidden folders, and change them all the time."""
    if not within(folder, home):
        return False
    return not os.path.relpath(folder, home).startswith((".", "AppData", "Library"))


def _entries(top: str, workspace: str) -> Iterator[os.DirEntry[str]]:
    folders = [top]
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                yield entry
                skipped = entry.name in GENERATED or entry.name == ".git" or within(entry.path, workspace)
                if entry.is_dir(follow_symlinks=False) and not skipped:
                    folders.append(entry.path)
