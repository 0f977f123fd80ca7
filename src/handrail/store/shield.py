"""Keeping the state folder from a program that empties the home folder.

Its owner may use any name in it, but may not list it. Whatever deletes a tree must list it first, so it fails there.
"""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path

from handrail.log import tolerating
from handrail.system import files

_FOLDERS = ("objects", "git", "trash", "pending")


def put_up(root: Path) -> None:
    with tolerating(OSError, doing="shielding the state folder"):
        for name in _FOLDERS:  # first, since a folder that cannot be listed cannot be synced either
            files.make_folders(str(root / name), 0o700)
        files.set_listable(str(root), False)


def lower(root: Path) -> None:
    """The next turn puts it up again."""
    files.set_listable(str(root), True)


def names(root: Path) -> list[str]:
    with ExitStack() as again:
        files.unlock(os.path.realpath(root), again)
        return os.listdir(root)
