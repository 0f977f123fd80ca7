"""The state folder and its SQLite database, which every Handrail process of one user shares."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any, Self

from handrail.errors import StateError

FORMAT = 1
BUSY_SECONDS = 15


class Store:
    """One connection. Use it from one thread at a time."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root)
        self.file = self.root / "handrail.db"
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.db = sqlite3.connect(self.file, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise unusable(self.root, error) from error
        try:
            self._inode = self.file.stat().st_ino
            self._prepare()
        except (OSError, sqlite3.Error, StateError) as error:
            self.db.close()
            raise error if isinstance(error, StateError) else unusable(self.root, error) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    def is_replaced(self) -> bool:
        """Tell whether the database has been removed or set aside since it was opened."""
        try:
            return os.stat(self.file).st_ino != self._inode
        except OSError:
            return True

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """Hold the write lock. An inner transaction joins the outer one.

        Without `durable` the commit survives a killed process, but perhaps not a power cut.
        """
        if self.db.in_transaction:
            yield
            return
        self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self.db.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.db.commit()
        finally:
            self.db.rollback()

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self.db.execute(sql, [stored(value) for value in values])

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return self.run(sql, *values).fetchall()

    def row(self, sql: str, *values: object) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def value(self, sql: str, *values: object) -> Any:
        """Return the first column of the first row, or None."""
        return row[0] if (row := self.row(sql, *values)) else None

    def _prepare(self) -> None:
        self.db.row_factory = _row
        self.db.execute("PRAGMA foreign_keys = ON")
        self.db.execute("PRAGMA cache_size = -8192")  # KiB: a batch of saved content fits without spilling
        found = self.value("PRAGMA user_version")
        if found > FORMAT:
            raise StateError(f"{self.root} was written by a newer Handrail (format {found}); upgrade Handrail")
        if found == 0:
            self._create()

    def _create(self) -> None:
        self.root.chmod(0o700)
        # Switching to WAL ignores the busy timeout, so first starts that race must try again.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        files = sorted(resources.files(__package__).joinpath("schema").iterdir(), key=str)
        schema = "\n".join(file.read_text("utf-8") for file in files)
        self.db.executescript(f"BEGIN IMMEDIATE;\n{schema}\nPRAGMA user_version = {FORMAT};\nCOMMIT;")


def unusable(root: str | os.PathLike[str], cause: Exception) -> StateError:
    damaged = type(cause) is sqlite3.DatabaseError
    mend = "Run `handrail verify --repair`." if damaged else "Check its permissions and the free space on its disk."
    return StateError(f"the state in {os.fspath(root)} cannot be used: {cause}. {mend}")


def stored(value: object) -> object:
    """SQLite text must be UTF-8 and a file name need not be: such a string is stored as a blob."""
    if isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return value.encode(errors="surrogatepass")
    return value


def _row(cursor: sqlite3.Cursor, values: tuple[Any, ...]) -> sqlite3.Row:
    return sqlite3.Row(cursor, tuple(v.decode(errors="surrogatepass") if type(v) is bytes else v for v in values))
