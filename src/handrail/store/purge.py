"""Erasing all that Handrail has stored."""

from __future__ import annotations

import fnmatch
import os
from dataclasses import dataclass
from pathlib import Path

from handrail import log
from handrail.errors import StateError
from handrail.store import blobs, copies, reserve, salvage, shield
from handrail.store.database import NAME
from handrail.system import files
from handrail.system.locks import lock

# Only these go, because the folder may be one that the person chose, and on macOS and Windows it holds config.toml.
# The database is last: while content is left, what is missing counts as damage.
_CONTENT = ("objects", "git", "trash", "pending", "adopted", "backups", f"{salvage.ASIDE}*", salvage.WORK, reserve.NAME)
_LOCKS = ("root-*", "home*", blobs.MAKE_WAY, "git", "content", "restore", "rewinding", "trash")
_REST = (salvage.REBUILT, "resident", "daemon", f"{log.NAME}*", *(f"{name}.lock" for name in _LOCKS), f"{NAME}*")


@dataclass(frozen=True, slots=True)
class Purged:
    bytes: int
    kept: tuple[str, ...]  # the paths in the state folder that are not Handrail's to erase


def purge(state: str, *, dry_run: bool = False) -> Purged:
    """Erase the history, the trash, snapshots, backups, the journal and the log. The store need not be sound."""
    root = Path(state)
    names = sorted(shield.names(root)) if root.is_dir() else []
    if not any(name in names for name in (NAME, "content.lock")):
        return Purged(0, tuple(str(root / name) for name in names))
    own = {name for pattern in (*_CONTENT, *_REST) for name in fnmatch.filter(names, pattern)}
    kept = tuple(str(root / name) for name in names if name not in own)
    purged = Purged(sum(copies.total_size(str(root / name)) for name in own - {reserve.NAME}), kept)
    if dry_run:
        return purged
    try:
        shield.lower(root)
        with lock(root, "restore"), lock(root, "trash"), blobs.erasing(root):
            _remove(root, _CONTENT)
        _remove(root, _REST)
        if not root.is_symlink() and not os.listdir(root):
            root.rmdir()
    except OSError as error:
        raise StateError(f"not all of {state} could be erased: {error}") from error
    return purged


def _remove(root: Path, patterns: tuple[str, ...]) -> None:
    for pattern in patterns:
        for path in sorted(root.glob(pattern), reverse=True):
            files.remove_tree(str(path))
