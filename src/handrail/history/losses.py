"""Telling an edit of a file from the loss of what was in it."""

from __future__ import annotations

import re
import sqlite3
from collections import Counter
from contextlib import closing

from handrail.log import tolerating
from handrail.store.sqlite_files import HEADER

MAX_COMPARED = 1024**2  # of a text; of a longer one only the size counts

_WORD = re.compile(rb"[\w\x80-\xff]+")
# Programs, libraries and object files: ELF, PE, Mach-O, WebAssembly, Java and `ar`.
_COMPILED = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm", b"!<arch>")


def is_text(content: bytes) -> bool:
    return b"\0" not in content[:8192]


def is_compiled(content: bytes) -> bool:
    return content.startswith(_COMPILED) and not is_text(content)


def is_database(content: bytes) -> bool:
    return content.startswith(HEADER)


def is_replaced(old: bytes, new: bytes) -> bool:
    """Tell whether less than half of a text's words are left, or whether a binary has done anything but grow."""
    if not is_text(old):
        return not new.startswith(old)
    if max(len(old), len(new)) > MAX_COMPARED:
        return 2 * len(new) < len(old)
    return _is_mostly_gone(_words(old), _words(new))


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
    return (
        gone.total()
        if _is_mostly_gone(_words(b"\n".join(gone.elements())), _words(b"\n".join(arrived.elements())))
        else 0
    )


def is_emptied(old: bytes, new: bytes) -> bool:
    """Tell whether a SQLite database has lost more than half of its rows, or all of a sizeable table's."""
    before, after = _row_counts(old), _row_counts(new) if is_database(new) else {}
    if before is None or after is None:
        return 2 * len(new) < len(old)
    if 2 * sum(after.values()) < sum(before.values()):
        return True
    # A table that has only been renamed leaves the total as it was.
    return sum(after.values()) < sum(before.values()) and any(
        count >= 10 and not after.get(table) for table, count in before.items()
    )


def _row_counts(image: bytes) -> dict[str, int] | None:
    with (
        tolerating(sqlite3.Error, AttributeError, doing="counting a database's rows"),
        closing(sqlite3.connect(":memory:")) as db,
    ):
        db.deserialize(image[:18] + b"\1\1" + image[20:])  # a database in memory cannot be in WAL mode
        tables = (
            "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"
        )
        names = [name.replace('"', '""') for (name,) in db.execute(tables).fetchall()]
        return {name: db.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in names}
    return None


def _words(text: bytes) -> Counter[bytes]:
    return Counter(_WORD.findall(text))


def _is_mostly_gone(old: Counter[bytes], new: Counter[bytes]) -> bool:
    return 2 * (old & new).total() < old.total()
