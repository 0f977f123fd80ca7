"""Turning format 1's records into points. It uses nothing of the store but its tables, which later formats change."""

from __future__ import annotations

import json
import os
import sqlite3
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

import zstandard

from handrail.log import log
from handrail.paths import within
from handrail.secrets import redacted

_CHANGES = """
    SELECT turn, call, conversation, workspace, seen, path, old, new, old_digest, new_digest, NOT observed, by_git,
        CASE WHEN late THEN 'late' WHEN contested THEN 'contested' END
    FROM changes_1 JOIN calls ON calls.id = call JOIN turns ON turns.id = turn
    JOIN conversations ON conversations.id = conversation ORDER BY changes_1.id
"""
_ADD_CHANGE = """
    INSERT INTO changes
        (point, root, path, author, turn, call, old, new, old_digest, new_digest, foreseen, by_git, doubt)
    VALUES (?, ?, ?, 'agent', ?, ?, ?, ?, ?, ?, ?, ?, ?)
"""
_ADD_LATE_CHANGE = """
    INSERT INTO changes_1 (call, path, old, new, old_digest, observed, late, contested, by_git, since, seen)
    VALUES (?, ?, ?, ?, ?, 1, 1, 0, 0, ?, ?)
"""
_WITH_TOKENS = {
    "approvals": ("assessment",),
    "attempts": ("refusal",),
    "journal": ("target", "reason"),
    "turns": ("prompt",),
}
_JSON_WITH_TOKENS = {"approvals": ("needs", "story"), "calls": ("approved",), "journal": ("details",)}


def convert(db: sqlite3.Connection) -> None:
    _finish_open_calls(db)
    _append_points(db)
    db.execute("UPDATE conversations SET told = (SELECT coalesce(max(id), 0) FROM points)")
    for table, column in (("approvals", "needs"), ("calls", "approved")):
        _rewrite(db, table, column, _named_permissions)
    for columns, hide in ((_WITH_TOKENS, redacted), (_JSON_WITH_TOKENS, _redacted_json)):
        for table in columns:
            for column in columns[table]:
                _rewrite(db, table, column, hide)
    for table in ("changes_1", "checkpoints_1", "watches_1"):
        db.execute(f"DROP TABLE {table}")


def _finish_open_calls(db: sqlite3.Connection) -> None:
    """What was saved for a call that had no result yet may be the only copy of what it has destroyed."""
    now = time.time()
    watches = db.execute("SELECT call, mark, since, targets, checkpoint FROM watches_1 ORDER BY call").fetchall()
    for call, mark, since, *trees in watches:
        recorded = {_text(row[0]) for row in db.execute("SELECT path FROM changes_1 WHERE id > ?", (mark,))}
        for path, old in (found for tree in trees for found in _saved_in(db, tree, "")):
            if path not in recorded and (new := _now(path, old)) != old:
                recorded.add(path)
                db.execute(
                    _ADD_LATE_CHANGE, (call, _stored(path), json.dumps(old), json.dumps(new), old[1], since, now)
                )


def _saved_in(db: sqlite3.Connection, listing: str | None, folder: str) -> Iterator[tuple[str, list[Any]]]:
    """Yield paths with their versions: [kind, digest, size, mode, mtime_ns, link target]."""
    row = db.execute("SELECT hex(data) FROM blobs WHERE digest = ?", (listing,)).fetchone()
    try:
        entries = json.loads(zstandard.decompress(bytes.fromhex(row[0]))) if row else {}
    except (zstandard.ZstdError, ValueError) as error:
        log.warning("the listing of %s cannot be read: %r", folder, error)
        return
    for name, (version, _, below, gap) in entries.items():
        path = os.path.join(folder, name)
        if version[0] in ("folder", "link") or version[1]:
            yield path, version
        if below and not gap:
            yield from _saved_in(db, below, path)


def _now(path: str, old: list[Any]) -> list[Any] | None:
    """Return `old` if the path is still that, or cannot be examined. New content is not saved."""
    try:
        found = os.lstat(path)
        target = os.readlink(path) if stat.S_ISLNK(found.st_mode) else None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        log.warning("%s cannot be examined: %r", path, error)
        return old
    mode = stat.S_IMODE(found.st_mode)
    if target is not None:
        return old if old[5] == target else ["link", None, 0, 0, found.st_mtime_ns, target]
    if stat.S_ISREG(found.st_mode):
        new = ["file", None, found.st_size, mode, found.st_mtime_ns, None]
        return old if old[0] == "file" and old[2:] == new[2:] else new
    return ["folder", None, 0, mode, found.st_mtime_ns, None] if old[0] == "file" else old


def _append_points(db: sqlite3.Connection) -> None:
    """Format 1 kept only differences, so these points have no tree."""
    checkpointed = {_text(row[0]) for row in db.execute("SELECT workspace FROM checkpoints_1")}
    roots: dict[tuple[str, int | None], int | None] = {}
    moment, point = None, None
    for turn, call, conversation, workspace, seen, path, *rest in db.execute(_CHANGES):
        workspace, path = _text(workspace), _text(path)
        is_inside = workspace in checkpointed and within(path, workspace)
        top, sparse = (workspace, None) if is_inside else (PurePath(path).anchor, conversation)
        if (top, sparse) not in roots:
            insert = "INSERT INTO roots (path, sparse, used) VALUES (?, ?, 0)"
            roots[top, sparse] = db.execute(insert, (_stored(top), sparse)).lastrowid
        root = roots[top, sparse]
        if moment != (moment := (root, call, seen)):
            point = db.execute("INSERT INTO points (root, at, cause) VALUES (?, ?, 'format-1')", (root, seen)).lastrowid
        name = path[len(top) :].lstrip(os.sep).replace(os.sep, "/")
        db.execute(_ADD_CHANGE, (point, root, _stored(name), turn, call, *rest))
    db.execute("UPDATE roots SET used = (SELECT max(at) FROM points WHERE root = roots.id)")


def _rewrite(db: sqlite3.Connection, table: str, column: str, change: Callable[[str], str]) -> None:
    for id, value in db.execute(
        f"SELECT rowid, {column} FROM {table} WHERE {column} NOT IN ('', '[]', '{{}}')"
    ).fetchall():
        if (changed := change(text := _text(value))) != text:
            db.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE rowid = ?", (_stored(changed), id))


def _named_permissions(text: str) -> str:
    names = ("kind", "target", "recursive", "final")
    return json.dumps([dict(zip(names, one, strict=True)) for one in json.loads(text)])


def _redacted_json(text: str) -> str:
    def hidden(value: object) -> object:
        if isinstance(value, dict):
            return {name: hidden(one) for name, one in value.items()}
        if isinstance(value, list):
            return [hidden(one) for one in value]
        return redacted(value) if isinstance(value, str) else value

    return json.dumps(hidden(json.loads(text)))


def _text(value: str | bytes) -> str:
    return value.decode(errors="surrogatepass") if isinstance(value, bytes) else value


def _stored(text: str) -> str | bytes:
    """A file name that is not UTF-8 is stored as a blob."""
    return text.encode(errors="surrogatepass") if any("\ud800" <= char <= "\udfff" for char in text) else text
