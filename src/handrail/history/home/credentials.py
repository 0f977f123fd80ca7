"""The credentials in the home folder are never copied. Their hashes are kept, to tell at once of a change."""

from __future__ import annotations

import hashlib
import math
import os
import re
import stat
import time
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from handrail.history.home import routine
from handrail.history.home.selection import MAX_SECRET, Selection
from handrail.log import tolerating
from handrail.store.database import Store
from handrail.system import files, stamps
from handrail.system.identity import birth
from handrail.system.walk import walk

MAX_WATCHED = 400  # each costs a call that cannot be followed one `lstat`
MAX_IN_STORE = 100
_IN_CLOUD = "cloud"  # in place of a checksum; only the size can be compared

# Their programs rewrite these in every use.
_ROUTINE = re.compile(r"(?i)(.*[._-])?(caches?|logs?|telemetry)|random_seed|trustdb\.gpg|.*\.(lock|old|tmp)|\.#.*")


class Changed(NamedTuple):
    path: str
    how: str  # deleted, emptied or changed


class _Watched(NamedTuple):
    path: str
    stamp: str
    checksum: str
    size: int
    is_known: bool  # as a credential; otherwise all that speaks for it is its mode


def refresh(store: Store, home: str, stores: Iterable[str]) -> None:
    """Take note of how things stand, so that what the person has changed is not put down to a later call."""
    compare(store, home, since=math.inf)
    found = (path for top in stores for path in islice(_files_in(top), MAX_IN_STORE))
    _add(store, dict.fromkeys(found, True))


def add(store: Store, selection: Selection, paths: Collection[str]) -> None:
    """Watch the files that a scan has hashed."""
    restless = {row[0] for row in store.rows("SELECT path FROM restless")} if paths else set()
    is_known = {}
    for path in paths:
        if any(map(_ROUTINE.fullmatch, path[len(selection.home) :].split(os.sep))):
            continue
        if selection.is_known_secret(path, 0) or not selection.is_secret(path, _mode(path), 0):
            is_known[path] = True
        elif not (selection.is_a_hosts(path) or _place(path, selection.home) in restless or _is_in_use(path)):
            is_known[path] = False
    _add(store, is_known)


def compare(store: Store, home: str, since: float) -> list[Changed]:
    """Take note of how things stand, and return what has changed from a moment on, unless that is routine."""
    found, restless = {}, set()
    for row in store.rows("SELECT path, stamp, checksum, size, known FROM credentials"):
        if stamps.stamp_at(row[0]) == row[1]:
            continue
        old = _Watched(*row)
        new = _look(old.path, old.is_known)
        _put(store, old.path, new)
        at = stamps.changed_at(old.path if new else routine.surviving(os.path.dirname(old.path)))
        if (how := _how(old, new)) and at >= since - stamps.clock_lag(at):
            found[old] = how
        elif how and not old.is_known:
            restless.add(_place(old.path, home))
    if doubted := {_place(one.path, home) for one in found if not one.is_known} - restless:
        restless |= _still_changing(doubted)
    if restless:
        _give_up(store, home, restless)
    return [
        Changed(one.path, how) for one, how in found.items() if one.is_known or _place(one.path, home) not in restless
    ]


def _place(path: str, home: str) -> str:
    return path if (folder := os.path.dirname(path)) == home else folder


def _is_in_use(path: str) -> bool:
    """Tell whether a program that has been there for a while has written a file of late."""
    now = time.time()
    born = birth(os.path.dirname(path)) or now
    return now - stamps.changed_at(path) < routine.RECENT_SECONDS < now - born


def _still_changing(places: Collection[str]) -> set[str]:
    def look(place: str) -> object:
        return routine.stamps_in(place) if os.path.isdir(place) else stamps.stamp_at(place)

    first = {place: look(place) for place in places}
    time.sleep(routine.WATCH_SECONDS)
    return {place for place in places if look(place) != first[place]}


def _give_up(store: Store, home: str, restless: Collection[str]) -> None:
    with store.transaction(durable=False):
        for place in restless:
            store.run("INSERT OR IGNORE INTO restless (path) VALUES (?)", place)
        for (path,) in store.rows("SELECT path FROM credentials WHERE NOT known"):
            if _place(path, home) in restless:
                _put(store, path, None)


def _how(old: _Watched, new: _Watched | None) -> str:
    by_size = new and _IN_CLOUD in (old.checksum, new.checksum)
    if not old.size or (new and (new.size == old.size if by_size else new.checksum == old.checksum)):
        return ""
    if new is None or not new.size:
        return "emptied" if new else "deleted"
    is_learning_hosts = os.path.basename(old.path).startswith("known_hosts") and new.size >= old.size
    return "" if is_learning_hosts else "changed"


def _add(store: Store, is_known: dict[str, bool]) -> None:
    watched = {row[0] for row in store.rows("SELECT path FROM credentials")} if is_known else set()
    new = sorted(is_known.keys() - watched, key=lambda path: (not is_known[path], path.count(os.sep)))
    if looked := [one for path in new[:MAX_WATCHED] if (one := _look(path, is_known[path]))]:
        with store.transaction(durable=False):
            for one in looked:
                _put(store, one.path, one)
            first = f"SELECT rowid FROM credentials ORDER BY known DESC, rowid LIMIT {MAX_WATCHED}"
            store.run(f"DELETE FROM credentials WHERE rowid NOT IN ({first})")


def _put(store: Store, path: str, now: _Watched | None) -> None:
    with store.transaction(durable=False):
        if now is None:
            store.run("DELETE FROM credentials WHERE path = ?", path)
            return
        upsert = """
            INSERT INTO credentials (path, stamp, checksum, size, known) VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT (path) DO UPDATE SET stamp = ?2, checksum = ?3, size = ?4
        """
        store.run(upsert, *now)


def _look(path: str, is_known: bool) -> _Watched | None:
    if not os.path.isfile(path):
        return None
    found, checksum = os.stat(path), ""
    with tolerating(OSError, doing=f"hashing {path}"):
        checksum = (
            _IN_CLOUD if files.is_placeholder(found) else hashlib.sha256(files.peek(path, MAX_SECRET)).hexdigest()
        )
    is_racy = stamps.is_racy(found, time.time_ns())
    return _Watched(path, "?" if is_racy else stamps.stamp(found), checksum, found.st_size, is_known)


def _files_in(top: str) -> Iterable[str]:
    for path, found in walk(top, lambda folder: folder == top or not _is_aside(folder)):
        if not isinstance(found, OSError) and stat.S_ISREG(found.st_mode) and not _is_aside(path):
            yield path


def _is_aside(path: str) -> bool:
    name = os.path.basename(path)
    return name == ".git" or bool(_ROUTINE.fullmatch(name))


def _mode(path: str) -> int:
    found = files.status(path)
    return found.st_mode if found else 0
