"""A damaged database: setting it aside, and carrying what can still be read over to a new one."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from handrail.store.database import BUSY_SECONDS, Store
from handrail.system import files
from handrail.system.locks import lock

_DATABASE = "handrail.db"


def damage(root: Path) -> str | None:
    """Return what is wrong with the database, if it is damaged. Other trouble, such as a full disk, is raised."""
    if not (root / _DATABASE).exists():
        return None
    try:
        with closing(sqlite3.connect(root / _DATABASE, timeout=BUSY_SECONDS)) as database:
            finding: str = database.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        return str(error)
    return None if finding == "ok" else finding.splitlines()[-1]


def rebuild(root: Path) -> Path:
    """Return the folder that now holds the old database, and the large objects that the new one does not know."""
    draft = root / "rebuilding"
    aside = root / f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    with lock(root, "content"):
        files.remove_tree(str(draft))
        with Store(draft) as new, closing(sqlite3.connect(root / _DATABASE)) as old:
            _carry_over(old, new)
            new.rows("PRAGMA wal_checkpoint(TRUNCATE)")
            known = {row[0] for row in new.rows("SELECT digest FROM blobs WHERE data IS NULL")}
        files.make_folders(str(aside), 0o700)
        for path in (*(root / "objects").glob("*"), *sorted(root.glob(f"{_DATABASE}-*"))):
            if path.name not in known:
                os.rename(path, aside / path.name)
        os.rename(root / _DATABASE, aside / _DATABASE)
        os.replace(draft / _DATABASE, root / _DATABASE)
        files.sync_folder(str(root))
        files.remove_tree(str(draft))
    return aside


def _carry_over(old: sqlite3.Connection, new: Store) -> None:
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name != 'upkeep'"
    new.run("PRAGMA foreign_keys = OFF")
    with new.transaction():
        for (table,) in new.rows(tables):
            for row in _readable(old, table):
                with suppress(sqlite3.IntegrityError):
                    new.db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        new.run("DELETE FROM checkpoints")
        # A record whose content is lost stays, to say so. One whose turn or call is lost goes.
        for table in ("turns", "calls", "rewinds", *(name for (name,) in new.rows(tables))):
            keys = 'SELECT "from", "table" FROM pragma_foreign_key_list(?) WHERE "table" != \'blobs\''
            for column, parent in new.rows(keys, table):
                new.run(f"DELETE FROM {table} WHERE {column} NOT NULL AND {column} NOT IN (SELECT rowid FROM {parent})")


def _readable(old: sqlite3.Connection, table: str) -> Iterator[tuple[object, ...]]:
    """Yield a table's rows from its start up to any damage, and then from its end."""
    met = set()
    for order in ("", "ORDER BY rowid DESC", "ORDER BY 1 DESC"):
        with suppress(sqlite3.Error):
            for row in old.execute(f"SELECT * FROM {table} {order}"):
                if not order or hash(row) not in met:
                    met.add(hash(row))
                    yield row
            return
