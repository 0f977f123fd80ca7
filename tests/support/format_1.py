"""The home folder that Handrail 0.1.0 left behind (tests/store/format_1), moved into a box and brought up to today."""

import hashlib
import json
import os
import sqlite3
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path

import pytest
import zstandard

ARCHIVE = Path(__file__).parents[1] / "store" / "format_1" / "home.tar.xz"
OLD_HOME = "/home/dev"

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="it holds a file name that is not UTF-8")


def unpack(box):
    """Return what 0.1.0 printed about this home, and the project's files before each turn, by its prompt."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(box.home, filter="fully_trusted")
    then = json.loads((box.home / "then.json").read_text().replace(OLD_HOME, str(box.home)))
    for name, mtime in then["mtimes"].items():
        os.utime(box.home / name, ns=(mtime, mtime))
    shift = time.time() - then["made"]
    for note in box.state.glob("trash/*/entry.json"):
        note.write_text(_moved(note.read_text(), box, shift))
    with closing(sqlite3.connect(box.state / "handrail.db")) as db, db:
        for table, column in (("checkpoints", "tree"), ("watches", "checkpoint"), ("watches", "targets")):
            for (digest,) in db.execute(f"SELECT {column} FROM {table}").fetchall():
                db.execute(
                    f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (_moved_tree(db, digest, box), digest)
                )
        db.create_function("moved", 1, lambda value: _moved(value, box, shift))
        columns = "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'"
        for table, column in db.execute(f"{columns} AND t.name != 'blobs' AND c.type IN ('TEXT', 'REAL')").fetchall():
            db.execute(f"UPDATE {table} SET {column} = moved({column})")
    return then


def files(box):
    """Describe the project as `unpack` does."""
    paths = [path for path in box.project.rglob("*") if ".git" not in path.parts and path.is_file()]
    return {str(path.relative_to(box.project)): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def _moved(value, box, shift):
    if isinstance(value, float):
        return value and value + shift
    if isinstance(value, bytes):
        return value.replace(OLD_HOME.encode(), bytes(box.home))
    if value and '"deleted": ' in value:
        value = json.dumps(json.loads(value, parse_float=lambda number: float(number) + shift))
    return value and value.replace(OLD_HOME, str(box.home))


def _moved_tree(db, digest, box):
    """A tree's top listing holds whole paths."""
    (frame,) = db.execute("SELECT data FROM blobs WHERE digest = ?", (digest,)).fetchone()
    listing = _moved(zstandard.decompress(frame), box, 0)
    digest, frame = hashlib.sha256(listing).hexdigest(), zstandard.compress(listing)
    db.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?, ?)", (digest, len(listing), len(frame), frame))
    return digest
