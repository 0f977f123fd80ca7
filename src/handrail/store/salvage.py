"""A damaged database: setting it aside, and carrying all that can still be read over to a new one."""

from __future__ import annotations

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from handrail.log import log
from handrail.store import database, migrations, shield
from handrail.store.database import NAME
from handrail.system import files
from handrail.system.locks import lock

REBUILT = "rebuilt.db"
WORK = "rebuilding"
ASIDE = "damaged-"
PAGE_SIZES = (16384, 4096)
LAST_ROWID = 2**40

Row = tuple[Any, ...]


@dataclass(frozen=True, slots=True)
class Salvaged:
    aside: Path  # holds the old database, and the content that the new one does not know
    lost: tuple[str, ...]  # the tables that lost rows


def set_aside(root: Path) -> list[Path]:
    """Return the folders in which damaged databases were kept."""
    return [root / name for name in sorted(shield.names(root)) if name.startswith(ASIDE)]


def damage(root: Path) -> str | None:
    """Return what is wrong with the database, if it is damaged. Other trouble, such as a full disk, is raised."""
    was_used = database.has_content(root)
    if cause := database.absence(root):
        return cause if was_used else None
    try:
        with closing(_connect(root / NAME)) as db:
            finding: str = db.execute("PRAGMA integrity_check(1)").fetchone()[0]
            number, tables = db.execute("PRAGMA user_version").fetchone()[0], _tables(db)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if isinstance(error, sqlite3.Error) and not database.is_damage(error):
            raise database.unusable(root, error) from error
        return str(error)
    if finding != "ok":
        return finding.splitlines()[-1]
    if not tables:
        return database.EMPTIED if was_used else None
    if not 0 < number <= database.LAST_FORMAT:
        return database.BAD_HEADER
    missing = sorted(_tables_of_format(number).keys() - tables.keys()) if number <= migrations.FORMAT else []
    return f"the table {missing[0]} is missing" if missing else None


def rebuild(root: Path) -> Salvaged:
    """Put a new database in the place of the old. If this is cut short, running it again loses nothing more."""
    aside = root / f"{ASIDE}{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    shield.lower(root)
    with lock(root, "content"):
        if (root / NAME).exists() or not (root / REBUILT).exists():
            _build(root)
        with closing(_connect(root / REBUILT)) as new:
            known = {row[0] for row in new.execute("SELECT digest FROM blobs WHERE data IS NULL")}
        lost = tuple((root / WORK / "lost").read_text().split())
        strays = [path for path in (root / "objects").glob("*") if path.name not in known]
        if "git_points" in lost and (root / "git").exists():
            strays.append(root / "git")
        files.make_folders(str(aside), 0o700)
        for path in (*root.glob(NAME), *root.glob(f"{NAME}-*"), *strays):
            os.rename(path, aside / path.name)
        files.sync_folder(str(aside))
        os.replace(root / REBUILT, root / NAME)
        files.sync_folder(str(root))
        files.remove_tree(str(root / WORK))
    return Salvaged(aside, lost)


def _build(root: Path) -> None:
    work = root / WORK
    files.remove(str(root / REBUILT))
    files.remove_tree(str(work))
    files.make_folders(str(work), 0o700)
    with closing(_readable(root, work)) as old, closing(_connect(work / NAME)) as new:
        database.lay_out(new)
        new.execute("BEGIN")
        for number in range(1, _format_of(old) + 1):
            migrations.apply(new, number)
        lost = _carry_over(old, new)
        new.execute("COMMIT")
        new.execute("PRAGMA journal_mode = WAL")
    files.replace_file(work / "lost", "\n".join(sorted(lost)).encode())
    os.rename(work / NAME, root / REBUILT)
    files.sync_folder(str(root))


def _readable(root: Path, work: Path) -> sqlite3.Connection:
    """Open a copy of the database under a sound header. SQLite reads nothing of a file whose header it dislikes."""
    copy = work / "old.db"
    for page_size in () if database.absence(root) else PAGE_SIZES:
        for suffix in ("", "-wal"):
            if (root / f"{NAME}{suffix}").exists():
                shutil.copyfile(root / f"{NAME}{suffix}", f"{copy}{suffix}")
        with open(copy, "r+b") as file:
            file.write(_header(page_size))
            file.truncate(-(-copy.stat().st_size // page_size) * page_size)
        old = _connect(copy)
        try:
            old.execute("PRAGMA writable_schema = ON")  # which also passes over bad entries of the schema
            if "blobs" in _tables(old):
                return old
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            log.warning("the schema cannot be read with pages of %d bytes: %r", page_size, error)
        old.close()
    return _connect(":memory:")


def _header(page_size: int) -> bytes:
    """Return the least that https://sqlite.org/fileformat.html asks of a UTF-8 database in WAL mode."""
    header = bytearray(100)
    header[:24] = b"SQLite format 3\0" + page_size.to_bytes(2) + bytes([2, 2, 0, 64, 32, 32])
    header[47], header[59] = 4, 1  # the schema's format, and the encoding
    return bytes(header)


def _format_of(old: sqlite3.Connection) -> int:
    """Go by the tables, since the number is in the header."""
    found = _tables(old).keys()
    formats = range(migrations.FORMAT, 0, -1)
    return min(formats, key=lambda number: len(found ^ _tables_of_format(number).keys())) if found else formats[0]


def _carry_over(old: sqlite3.Connection, new: sqlite3.Connection) -> set[str]:
    """Return the tables that lost rows."""
    lost: set[str] = set()
    for table, sql in _tables(new).items():
        if table == "upkeep":
            continue  # its triggers count anew
        columns = [row[0] for row in new.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        names = ", ".join(f'"{table}"."{column}"' for column in columns)
        insert = f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(columns))})"
        read = _from_both_ends if "WITHOUT ROWID" in sql else _by_rowid
        for row in read(old, table, names):
            if row is None or _attempt(new, insert, *row) is None:
                lost.add(table)
    new.execute("UPDATE upkeep SET stored = (SELECT total(stored) FROM blobs)")
    # A record whose content is lost stays, to say so. One whose turn, call or point is lost goes.
    while orphaned := {table for table in _tables(new) if _drop_orphans(new, table)}:
        lost |= orphaned
    return lost


def _by_rowid(old: sqlite3.Connection, table: str, names: str) -> Iterator[Row | None]:
    """Yield every row that can be reached, and None for each stretch that cannot."""
    select = f"SELECT rowid, {names} FROM {table} WHERE rowid"
    last = start = -1
    count = 64
    while start < LAST_ROWID:
        rows = _attempt(old, f"{select} > ? ORDER BY rowid LIMIT ?", start, count)
        if rows is None and count > 1:
            count = 1
        elif rows is None:
            if start == last:
                yield None
            start += 1 + (start - last) // 64  # faster and faster, since the damage may have no end
        else:
            # Back, for any good rows that the last leap went over.
            before = start + 1
            while before > last + 1 and (
                leapt := _attempt(old, f"{select} < ? AND rowid > ? ORDER BY rowid DESC LIMIT 1", before, last)
            ):
                before = leapt[0][0]
                yield leapt[0][1:]
            if not rows:
                return
            yield from (row[1:] for row in rows)
            last = start = max(rows[-1][0], start + 1)
            count = 64


def _from_both_ends(old: sqlite3.Connection, table: str, names: str) -> Iterator[Row | None]:
    for order in ("", "ORDER BY 1 DESC"):
        try:
            yield from old.execute(f"SELECT {names} FROM {table} {order}")
            return
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            yield None


def _drop_orphans(new: sqlite3.Connection, table: str) -> int:
    keys = 'SELECT "from", "table" FROM pragma_foreign_key_list(?) WHERE "table" != \'blobs\''
    drop = "DELETE FROM {0} WHERE {1} NOT NULL AND {1} NOT IN (SELECT rowid FROM {2})"
    return sum(new.execute(drop.format(table, *key)).rowcount for key in new.execute(keys, (table,)).fetchall())


def _attempt(db: sqlite3.Connection, sql: str, *values: object) -> list[Row] | None:
    """Return None if damage is in the way. A full or failing disk must not pass for damage."""
    try:
        return db.execute(sql, values).fetchall()
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise
        return None


def _tables(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"))


def _tables_of_format(number: int) -> dict[str, str]:
    with closing(_connect(":memory:")) as db:
        for step in range(1, number + 1):
            migrations.apply(db, step)
        return _tables(db)


def _connect(file: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(file, timeout=database.BUSY_SECONDS, isolation_level=None)
