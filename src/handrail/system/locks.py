"""Locks between processes, which the system releases when their holder dies.

Each is an empty SQLite database, because that gives shared and exclusive locks on every platform.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from handrail.errors import HandrailError

WAIT_SECONDS = 30


class BusyError(HandrailError):
    """Another process holds a lock."""


@contextmanager
def lock(root: Path, name: str, *, shared: bool = False, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """Hold the lock `name` in the folder `root`, or raise BusyError after `wait` seconds."""
    file = root / f"{name}.lock"
    with closing(sqlite3.connect(file, timeout=wait, isolation_level=None, check_same_thread=False)) as holder:
        try:
            if shared:
                holder.execute("BEGIN")
                holder.execute("PRAGMA schema_version").fetchall()
            else:
                holder.execute("PRAGMA journal_mode = OFF")  # so that locking needs no room on the disk
                holder.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise BusyError(f"another Handrail process holds the {name} lock; try again when it is done") from None
        yield
