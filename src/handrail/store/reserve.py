"""A file that holds on to some of the disk, and gives it up when the disk is full.

Handrail refuses a call that it cannot record. Without this, a full disk would also stop the call that frees it.
"""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from handrail.log import log, tolerating
from handrail.system import files

NAME = "reserve"
SIZE = 16 * 1024**2
SLICE = 2 * 1024**2  # given up at a time, since whatever filled the disk may still be writing


def refill(root: Path) -> None:
    """Make the reserve whole, or as large as half of the room that is left."""
    with tolerating(OSError, doing="making the reserve"):
        held = _size(root)
        size = min(SIZE, (shutil.disk_usage(root).free + held) // 2 // SLICE * SLICE)
        if held < size:
            with open(root / NAME, "wb") as file:
                files.allocate(file, size)


def draw_on(root: Path) -> None:
    """Make room for a few records, if there is none."""
    _give_up(root, SLICE, below=SLICE // 2)


def release(root: Path) -> None:
    """Give up all of it, if the disk is nearly full: the person is getting work back."""
    _give_up(root, SIZE, below=SIZE)


def _give_up(root: Path, count: int, *, below: int) -> None:
    with tolerating(OSError, doing="drawing on the reserve"), suppress(FileNotFoundError):
        if shutil.disk_usage(root).free < below and (size := _size(root)):
            os.truncate(root / NAME, max(size - count, 0))
            log.warning("the disk is full; gave up %d bytes of the reserve", min(size, count))


def _size(root: Path) -> int:
    found = files.status(str(root / NAME))
    return found.st_size if found else 0
