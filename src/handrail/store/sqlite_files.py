"""A SQLite database and the files beside it, taken as one thing, whoever is writing to it.

The files are copied without any lock, and SQLite recovers the copy as it would after a crash. That gives a state
which was committed, provided that the log or the journal was not started afresh during the copying.
"""

from __future__ import annotations

import errno
import os
import shutil
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from handrail.log import log, tolerating
from handrail.system import files, stamps

HEADER = b"SQLite format 3\0"
SUFFIXES = ("-wal", "-shm", "-journal")
UNLOCKED_SECONDS = 1.0  # of trying to copy between another process's transactions
BUSY_SECONDS = 2.0

_LOGS = ("-wal", "-journal")  # the -shm is only an index of the -wal


def sidecars(path: str) -> list[str]:
    return [path + suffix for suffix in SUFFIXES]


def main_file(name: str) -> str | None:
    """Return the database that a name or a path would belong to."""
    return name.rpartition("-")[0] if name.endswith(SUFFIXES) else None


def is_database(path: str) -> bool:
    with tolerating(OSError, doing=f"reading the start of {path}"):
        return _head(path, len(HEADER)) == HEADER
    return False


def is_whole(path: str) -> bool:
    """Tell whether the main file is all of the database: no log and no journal has anything to add."""
    return not any(any(_head(path + suffix, 28)) for suffix in _LOGS)


def generation(path: str) -> tuple[object, ...]:
    """Return something that changes whenever a copy that is under way may have been spoiled."""
    wal, journal = _head(path + "-wal", 32), _head(path + "-journal", 28)
    if wal:  # until its header changes, the log has every page that is written to the main file
        return wal, os.lstat(path).st_ino
    return journal, _head(path, 100), stamps.stamp_at(path)


@contextmanager
def standalone(path: str, scratch: str) -> Iterator[str]:
    """Yield a file in `scratch` that holds all that is committed. Raises only OSError."""
    copy = os.path.join(scratch, f"{os.urandom(8).hex()}.tmp")
    try:
        _take(path, copy)
        yield copy
    finally:
        with tolerating(OSError, doing="removing the copy of a database"):
            _remove(copy)


def _take(path: str, copy: str) -> None:
    try:
        deadline = time.monotonic() + UNLOCKED_SECONDS
        while not (copied := _copy_unlocked(path, copy)) and time.monotonic() < deadline:
            time.sleep(0.001)
        if copied:
            _recover(copy)
        else:
            log.info("%s is written to without a pause, so it is read through SQLite", path)
            _remove(copy)
            _back_up(path, copy)
    except sqlite3.Error as error:
        raise OSError(f"SQLite cannot read it: {error}") from error


def _copy_unlocked(path: str, copy: str) -> bool:
    _remove(copy)
    before = generation(path)
    _copy(path, copy)
    for suffix in _LOGS:
        if _head(path + suffix, 1):
            try:
                _copy(path + suffix, copy + suffix)
            except FileNotFoundError:
                return False
    return generation(path) == before


def _copy(source: str, copy: str) -> None:
    os.close(os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    shutil.copyfile(source, copy)


def _recover(copy: str) -> None:
    # The first read rolls a journal back, and closing writes a log into the main file. Neither needs the schema,
    # which a newer SQLite may have written.
    with closing(sqlite3.connect(copy)) as database:
        database.execute("PRAGMA schema_version").fetchall()
    if _head(copy + "-wal", 1):  # Apple's SQLite keeps the log, and so does any that ran out of room
        with closing(sqlite3.connect(copy)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _back_up(path: str, copy: str) -> None:
    """Read as any other reader would. A writer without a log waits for as long as the copying takes."""
    os.close(os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    source = sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True, timeout=0, isolation_level=None)
    with closing(source), closing(sqlite3.connect(copy)) as target:
        target.execute("PRAGMA synchronous = OFF")
        source.execute("BEGIN")
        # SQLite's own waiting backs off, and so rarely meets the short gaps between a busy writer's transactions.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                source.execute("PRAGMA schema_version").fetchall()
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.0005)
        source.backup(target)


def _remove(copy: str) -> None:
    for path in (copy, *sidecars(copy)):
        files.remove(path)


def _head(path: str, count: int) -> bytes:
    """Return the first bytes of a regular file; none if it is absent, or anything else."""
    try:
        found = os.lstat(path)
        if not stat.S_ISREG(found.st_mode) or files.is_placeholder(found):
            return b""
        with open(path, "rb", buffering=0) as file:
            return file.read(count)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
            raise
        return b""
