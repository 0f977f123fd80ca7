"""Telling an edit of a file from the loss of what was in it."""

from __future__ import annotations

import re
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from handrail.log import tolerating
from handrail.store import blobs
from handrail.store.database import Store
from handrail.store.sqlite_files import HEADER
from handrail.store.versions import Version

MAX_COMPARED = 1024**2  # of a text; of a longer one only the size counts
MAX_COUNTED = 512 * 1024**2  # of a database, likewise

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage AND name NOT GLOB 'sqlite_*'"
_WORD = re.compile(rb"[\w\x80-\xff]+")
# Programs, libraries and object files: ELF, PE, Mach-O, WebAssembly, Java and `ar`.
_COMPILED = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm", b"!<arch>")


def is_text(content: bytes) -> bool:
    return b"\0" not in content[:8192]


def is_compiled(content: bytes) -> bool:
    return content.startswith(_COMPILED) and not is_text(content)


def is_database(content: bytes) -> bool:
    return content.startswith(HEADER)


def is_replaced(old: bytes, new: bytes, *, is_halved: bool) -> bool:
    """Tell whether less than half of a text's words are left, or whether a binary has done anything but grow.

    `old` and `new` are the files' heads.
    """
    if not is_text(old):
        return is_halved or not new.startswith(old)
    if max(len(old), len(new)) > MAX_COMPARED:
        return is_halved
    return _is_mostly_gone(old, new)


def lost_lines(committed: bytes, persons: bytes, old: bytes, new: bytes) -> int:
    """Count the uncommitted lines of the person's version that `old` still had and `new` has lost.

    Lines that were only reformatted or reworded still have most of their words, and are not lost.
    """
    if not all(is_text(one) and len(one) <= MAX_COMPARED for one in (committed, persons, old, new)):
        return 0
    lines = [
        Counter(line.strip() for line in one.splitlines() if _WORD.search(line))
        for one in (committed, persons, old, new)
    ]
    gone = ((lines[1] & lines[2]) - lines[0]) - (lines[3] - lines[0])
    arrived = lines[3] - (lines[2] | lines[0])
    return gone.total() if _is_mostly_gone(b"\n".join(gone.elements()), b"\n".join(arrived.elements())) else 0


def is_emptied(store: Store, old: Version, new: Version) -> bool:
    """Tell whether a SQLite database has lost more than half of its rows, or all of a sizeable table's."""
    before, after = _row_counts(store, old), _row_counts(store, new) if is_database(head(store, new) or b"") else {}
    if before is None or after is None:
        return 2 * new.size < old.size
    had, has = sum(before.values()), sum(after.values())
    # A table that has only been renamed leaves the total as it was.
    return 2 * has < had or (has < had and any(rows >= 10 and not after.get(table) for table, rows in before.items()))


def head(store: Store, version: Version) -> bytes | None:
    """Return how a saved file begins: all of it, if it is small enough to be compared."""
    start = b""
    with tolerating(blobs.DamagedError, OSError, doing="reading a saved file"):
        for chunk in blobs.chunks(store, version.digest) if version.digest else ():
            if len(start := start + chunk) > MAX_COMPARED:
                break
        return start[: MAX_COMPARED + 1] if version.digest else None
    return None


def _row_counts(store: Store, image: Version) -> dict[str, int] | None:
    if not image.digest or image.size > MAX_COUNTED:
        return None
    with (
        tolerating(sqlite3.Error, blobs.DamagedError, OSError, doing="counting a database's rows"),
        tempfile.TemporaryDirectory(dir=store.root) as folder,
    ):
        with open(copy := Path(folder, "image"), "wb") as file:
            file.writelines(blobs.chunks(store, image.digest))
        with closing(sqlite3.connect(f"{copy.absolute().as_uri()}?immutable=1", uri=True)) as db:
            names = [name.replace('"', '""') for (name,) in db.execute(_TABLES).fetchall()]
            return {name: db.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in names}
    return None


def _is_mostly_gone(old: bytes, new: bytes) -> bool:
    had, has = Counter(_WORD.findall(old)), Counter(_WORD.findall(new))
    return 2 * (had & has).total() < had.total()
