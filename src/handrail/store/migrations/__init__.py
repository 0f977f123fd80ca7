"""Numbered migrations. Folder N holds the SQL files that turn format N-1 into format N, in the order of their names.

A new store goes through all of them. One that has been released is never edited.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from importlib import resources

FORMAT = 2


def apply(db: sqlite3.Connection, number: int) -> None:
    """Run one migration, within the caller's transaction and with foreign keys off."""
    # So that renaming a table, to put a new one in its place, leaves alone the references to that name.
    db.execute("PRAGMA legacy_alter_table = ON")
    for file in sorted(resources.files(__package__).joinpath(str(number)).iterdir(), key=str):
        for statement in _statements(file.read_text("utf-8")):
            db.execute(statement)
    if number == 2:
        from handrail.store.migrations import from_format_1

        from_format_1.convert(db)
    db.execute(f"PRAGMA user_version = {number}")


def _statements(script: str) -> Iterator[str]:
    """Split a script, because `executescript` would commit the transaction that makes a migration atomic."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement
