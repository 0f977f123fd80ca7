"""The person's SQLite databases, as a restore sees them: a file and the logs beside it, which go together."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import tempfile
from contextlib import closing

from handrail.log import tolerating
from handrail.store import blobs, sqlite_files, versions
from handrail.store.blobs import Writer
from handrail.store.database import Store
from handrail.store.versions import Kind, Version

MIN_PAGE = 512


def has_its_size(version: Version | None) -> bool:
    """Tell whether a file is a whole number of pages, which spares reading nearly all that are no database."""
    return version is not None and version.kind is Kind.FILE and version.size > 0 and version.size % MIN_PAGE == 0


def is_saved_one(store: Store, version: Version, content: bytes | None = None) -> bool:
    """Give the `content` if it is at hand."""
    if content is None and version.digest and has_its_size(version):
        with tolerating(blobs.DamagedError, OSError, doing="reading the start of a saved file"):
            content = next(blobs.chunks(store, version.digest), b"")
    return content is not None and content.startswith(sqlite_files.HEADER)


def is_one(path: str, version: Version | None) -> bool:
    """Tell whether the file that is at `path` now, as `version`, is a database."""
    return has_its_size(version) and sqlite_files.is_database(path)


def hash_alone(path: str, version: Version) -> Version:
    """Give a database's main file the digest of its own bytes, whatever its log holds."""
    with tolerating(OSError, doing=f"hashing {path}"), open(path, "rb") as file:
        return version._replace(digest=hashlib.file_digest(file, "sha256").hexdigest())
    return version


def save_alone(writer: Writer, path: str, version: Version) -> Version:
    """Save those bytes, so that they can be put back beside the log which they had."""
    return version._replace(digest=versions.add_image(writer, path)[0])


def is_sound(store: Store, digest: str) -> bool:
    """Have SQLite check a saved database. It passes if there is no room for that, or it needs an extension."""
    with (
        tolerating(OSError, blobs.DamagedError, sqlite3.OperationalError, doing="checking a saved database"),
        tempfile.TemporaryDirectory(prefix="handrail-") as folder,
    ):
        with open(copy := os.path.join(folder, "copy"), "wb") as file:
            file.writelines(blobs.chunks(store, digest))
        with closing(sqlite3.connect(copy)) as db:
            try:
                return db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.OperationalError):
                    raise
                return False
    return True
