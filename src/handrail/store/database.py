"""The state folder and its SQLite database, which every Handrail process of one user shares."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from handrail.errors import StateError
from handrail.log import log, tolerating
from handrail.store import migrations, reserve
from handrail.store.migrations import FORMAT
from handrail.system import files

NAME = files.DATABASE
BUSY_SECONDS = 15
OLDEST_SQLITE = (3, 31)
LAST_FORMAT = 0xFFFF  # a number past this is damage to the header
BAD_HEADER = "the database's header is damaged"
EMPTIED = "the database has been emptied"

T = TypeVar("T")


class NewerStoreError(StateError):
    """A newer Handrail has upgraded the store. A process that stays running should exit, to make way for it."""


class DamagedStoreError(StateError):
    """The database is damaged, or has been emptied or removed."""

    def __init__(self, root: str | os.PathLike[str], cause: object) -> None:
        super().__init__(f"the state in {os.fspath(root)} cannot be used: {cause}. Run `handrail verify --repair`.")


class Store:
    """One connection. Use it from one thread at a time."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root)
        self.file = self.root / NAME
        _check_sqlite()
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            was_used = has_content(self.root)
            # Checked before SQLite sees it, which would delete the write-ahead log of an empty database.
            if was_used and (cause := absence(self.root)):
                raise DamagedStoreError(self.root, cause)
            reserve.draw_on(self.root)
            self.db = sqlite3.connect(self.file, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise unusable(self.root, error) from error
        try:
            self._inode = self.file.stat().st_ino
            self._prepare(was_used)
        except BaseException as error:
            self.db.close()
            if isinstance(error, OSError | sqlite3.Error):
                raise unusable(self.root, error) from error
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    def is_replaced(self) -> bool:
        """Tell whether the database has been removed, emptied or set aside since it was opened."""
        try:
            found = os.stat(self.file)
        except OSError:
            return True
        return found.st_ino != self._inode or not found.st_size

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """Hold the write lock. An inner transaction joins the outer one.

        Without `durable` the commit survives a killed process, but perhaps not a power cut.
        """
        if self.db.in_transaction:
            yield
            return
        reserve.draw_on(self.root)
        self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self.db.execute("BEGIN IMMEDIATE")
        try:
            self.check_format()
            yield
            self.db.commit()
        finally:
            self.db.rollback()

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        if not self.db.in_transaction and not sql.lstrip().startswith(("SELECT", "PRAGMA")):
            reserve.draw_on(self.root)
            self.check_format()
        try:
            return self.db.execute(sql, [stored(value) for value in values])
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_ERROR:  # such as a table that is no longer there
                self.check_format()
            raise

    def insert(self, table: str, /, **columns: object) -> int:
        """Add a row, and return its rowid."""
        names = ", ".join(f'"{name}"' for name in columns)
        sql = f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * len(columns))})"
        return self.run(sql, *columns.values()).lastrowid or 0

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return self.run(sql, *values).fetchall()

    def row(self, sql: str, *values: object) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def value(self, sql: str, *values: object) -> Any:
        """Return the first column of the first row, or None."""
        return row[0] if (row := self.row(sql, *values)) else None

    def check_format(self) -> int:
        """Return the store's format, or raise NewerStoreError. Every write checks this by itself."""
        found: int = self.db.execute("PRAGMA user_version").fetchall()[0][0]
        if not 0 <= found <= LAST_FORMAT:
            raise DamagedStoreError(self.root, BAD_HEADER)
        if found > FORMAT:
            raise NewerStoreError(f"{self.root} was written by a newer Handrail (format {found}); upgrade Handrail")
        return found

    def scrub(self, wait: float) -> bool:
        """Give unused pages back to the disk and empty the write-ahead log, in which erased content lives on.

        Return False if a reader kept the log from being emptied for `wait` seconds.
        """
        while unused := self.value("PRAGMA freelist_count"):
            reserve.draw_on(self.root)
            self.db.executescript("PRAGMA incremental_vacuum(64)")  # in steps, since each needs room in the log
            if self.value("PRAGMA freelist_count") >= unused:
                break  # format 1 had no incremental vacuum
        self.db.execute(f"PRAGMA busy_timeout = {wait * 1000:.0f}")
        try:
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def compact(self) -> bool:
        """Write the database anew, without the earlier copies of rows that SQLite leaves where it moved them from.

        Return False if there was no room for that, or if a reader kept the log from being emptied.
        """
        is_rewritten = False
        with tolerating(sqlite3.OperationalError, doing="compacting the database"):
            self.db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            self.run("VACUUM")
            is_rewritten = True
        return self.scrub(wait=BUSY_SECONDS) and is_rewritten

    def _prepare(self, was_used: bool) -> None:
        self.db.row_factory = _row
        self.db.execute("PRAGMA cache_size = -8192")  # KiB: a batch of saved content fits without spilling
        self.db.execute("PRAGMA secure_delete = ON")  # what is erased is overwritten
        self.db.execute("PRAGMA fullfsync = ON")  # for macOS
        found = self.check_format()
        if found == 0:
            if was_used:
                has_tables = self.value("SELECT count(*) FROM sqlite_master")
                raise DamagedStoreError(self.root, BAD_HEADER if has_tables else EMPTIED)
            self.root.chmod(0o700)
            self._switch_to_wal()
        if found < FORMAT:
            self._upgrade()
        self.db.execute("PRAGMA foreign_keys = ON")

    def _switch_to_wal(self) -> None:
        # This ignores the busy timeout, so first starts that race must try again.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                lay_out(self.db)
                self.db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _upgrade(self) -> None:
        """Run the migrations that are due, all or none."""
        with self.transaction():
            found = self.check_format()  # another process may have come first
            for number in range(found + 1, FORMAT + 1):
                migrations.apply(self.db, number)
        if 0 < found < FORMAT:
            log.info("upgraded the store from format %d to %d", found, FORMAT)


def lay_out(db: sqlite3.Connection) -> None:
    """Choose what can be chosen only while a database is empty."""
    db.execute("PRAGMA page_size = 16384")
    db.execute("PRAGMA auto_vacuum = INCREMENTAL")


def has_content(root: Path) -> bool:
    """Tell, without the database, whether anything has been saved here. Whoever saves takes the content lock."""
    return (root / "content.lock").exists() or any((root / "objects").glob("*"))


def absence(root: Path) -> str | None:
    """Say so if the database's file is missing or empty."""
    try:
        return None if (root / NAME).stat().st_size else EMPTIED
    except FileNotFoundError:
        return "the database is missing"


def to_json(value: object) -> str:
    """Encode a record (a msgspec struct or a dataclass, or a container of them) with named fields."""
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a file name that is not UTF-8, which only the standard library can escape
        return json.dumps(msgspec.to_builtins(value), separators=(",", ":"))


def from_json(text: str | bytes, type: type[T]) -> T:
    """Decode what `to_json` made, or raise ValueError."""
    try:
        return msgspec.json.decode(text, type=type)
    except msgspec.DecodeError:
        return msgspec.convert(json.loads(text), type, str_keys=True)


def _check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed = ".".join(map(str, OLDEST_SQLITE))
        raise StateError(
            f"Handrail needs SQLite {needed} or later, and this Python has {sqlite3.sqlite_version}. "
            "Install Handrail with a newer Python."
        )


def is_damage(error: Exception) -> bool:
    """Tell damage from other trouble, such as a full disk. SQLite reports one kind of bad header as a plain error."""
    return type(error) is sqlite3.DatabaseError or str(error) == "unsupported file format"


def unusable(root: str | os.PathLike[str], cause: Exception) -> StateError:
    if is_damage(cause):
        return DamagedStoreError(root, cause)
    fix = "Check its permissions and the free space on its disk."
    return StateError(f"the state in {os.fspath(root)} cannot be used: {cause}. {fix}")


def stored(value: object) -> object:
    """SQLite text must be UTF-8 and a file name need not be: such a string is stored as a blob."""
    if isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return value.encode(errors="surrogatepass")
    return value


def _row(cursor: sqlite3.Cursor, values: tuple[Any, ...]) -> sqlite3.Row:
    if bytes not in map(type, values):
        return sqlite3.Row(cursor, values)
    return sqlite3.Row(cursor, tuple(v.decode(errors="surrogatepass") if type(v) is bytes else v for v in values))
