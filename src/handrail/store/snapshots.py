"""Snapshots of the configuration in a host's home: the records, their pruning, and replacing files behind a backup."""

from __future__ import annotations

import os
import re
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from handrail.errors import InvalidIdError, NotFoundError
from handrail.paths import fold, real_parent, within
from handrail.settings import Settings
from handrail.store import journal, restores, versions
from handrail.store.blobs import DamagedError
from handrail.store.database import Store, from_json, to_json
from handrail.store.disk import Step
from handrail.store.trash import is_id
from handrail.store.versions import Version

DEFAULT_COUNT = 10
SPARED_SECONDS = 7 * 86400
LAST_KNOWN_GOOD = "last-known-good"


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: str
    at: float
    label: str
    held: Mapping[str, Version | None]  # by name; None, in a backup, for a file that was absent
    behind: Mapping[str, str] = field(default_factory=dict)  # names held only because a link leads there: that link
    excluded: tuple[str, ...] = ()
    backup: bool = False
    good: bool = False

    @property
    def files(self) -> list[str]:
        return sorted(name for name in self.held if name not in self.behind)

    def part(self, wanted: Callable[[str], bool]) -> Snapshot:
        """Return the files with wanted names, and what their links lead to."""
        held = {name: version for name, version in self.held.items() if wanted(self.behind.get(name, name))}
        return replace(self, held=held, behind={name: link for name, link in self.behind.items() if name in held})


def new_id(label: str) -> str:
    slug = re.sub(r"[^A-Za-z0-9_-]+", "_", label).strip("_")[:40]
    return "-".join(filter(None, (time.strftime("%Y%m%d-%H%M%S"), slug, os.urandom(4).hex())))


def name_of(home: str, path: str) -> str:
    """Return the name under which a snapshot holds a real path."""
    home = os.path.realpath(home)
    return os.path.relpath(path, home).replace(os.sep, "/") if within(path, home) else path


def path_of(home: str, name: str) -> str:
    return real_parent(os.path.join(home, name))


def add(store: Store, home: str, snapshot: Snapshot) -> None:
    """Record a snapshot whose content has been saved."""
    with store.transaction():
        number = store.insert(
            "snapshots",
            home=_key(home),
            id=snapshot.id,
            at=snapshot.at,
            label=snapshot.label,
            excluded=to_json(snapshot.excluded),
            size=len(snapshot.held),
            backup=snapshot.backup,
        )
        for name, version in snapshot.held.items():
            saved = {"version": versions.to_column(version), "digest": versions.digest_of(version)}
            store.insert("snapshot_files", snapshot=number, name=name, link=snapshot.behind.get(name), **saved)


def listed(store: Store, home: str, *, backups: bool = False) -> list[Snapshot]:
    """Return the home's snapshots, or its backups, newest first."""
    return [_revived(store, row) for row in _rows(store, home, backups)]


def last_known_good(store: Store, home: str) -> Snapshot | None:
    row = store.row("SELECT * FROM snapshots WHERE home = ? AND good", _key(home))
    return _revived(store, row) if row else None


def get(store: Store, home: str, id: str) -> Snapshot:
    if not is_id(id):
        raise InvalidIdError(f"{id!r} is not an id; `handrail snapshots` lists them")
    chosen = "SELECT * FROM snapshots WHERE home = ? AND (id = ? OR good AND ?)"
    if not (row := store.row(chosen, _key(home), id, id == LAST_KNOWN_GOOD)):
        raise NotFoundError(f"there is no snapshot {id} of {home}")
    snapshot = _revived(store, row)
    if len(snapshot.held) != row["size"]:
        raise DamagedError(f"the snapshot {id} is incomplete; nothing was changed")
    return snapshot


def mark_good(store: Store, home: str, id: str) -> None:
    with store.transaction():
        store.run("UPDATE snapshots SET good = (id = ?) WHERE home = ?", id, _key(home))
        journal.add(store, "known-good", target=home, ref=id)


def prune(store: Store, home: str, settings: Settings, newest: Snapshot) -> None:
    """Erase the oldest of `newest`'s sort beyond the limit, but neither it nor the last-known-good."""
    spared_since = time.time() - SPARED_SECONDS if settings.keep_snapshots is None else float("inf")
    with store.transaction():
        rows = _rows(store, home, newest.backup)
        erasable = [row for row in rows if not row["good"] and row["id"] != newest.id]
        room = max((settings.keep_snapshots or DEFAULT_COUNT) - (len(rows) - len(erasable)), 0)
        doomed = [row for row in erasable[room:] if row["at"] < spared_since]
        for row in doomed:
            store.run("DELETE FROM snapshots WHERE number = ?", row["number"])
        if doomed:
            ids = [row["id"] for row in doomed]
            journal.add(store, "prune", target=home, removedSnapshots=len(ids), snapshots=ids)


def replace_files(
    store: Store, home: str, wanted: Mapping[str, Version | None], *, label: str, kind: str, ref: str | None
) -> Snapshot | None:
    """Make real paths what is wanted, all or nothing. Return the backup that undoes it, or None if none differed.

    The backup and the journal's entry, of this `kind`, become final together with the change.
    """
    made: list[Snapshot] = []

    def record(done: Sequence[Step]) -> None:
        held = {name_of(home, step.path): step.old for step in done if step.path in wanted}
        if held:
            made.append(Snapshot(new_id(label), time.time(), label, held, backup=True))
            add(store, home, made[0])
        journal.add(store, kind, target=home, ref=ref, files=sorted(held), backup=made[0].id if made else None)

    with restores.restore_lock(store):
        steps = [Step(path, versions.hash_version(path), version) for path, version in wanted.items()]
        restores.carry_out(store, [step for step in steps if not versions.same(step.old, step.new)], record)
    return made[0] if made else None


def _key(home: str) -> str:
    return fold(os.path.realpath(home))


def _rows(store: Store, home: str, backups: bool) -> list[sqlite3.Row]:
    chosen = "SELECT * FROM snapshots WHERE home = ? AND backup = ? ORDER BY at DESC, number DESC"
    return store.rows(chosen, _key(home), backups)


def _revived(store: Store, row: sqlite3.Row) -> Snapshot:
    files = store.rows("SELECT * FROM snapshot_files WHERE snapshot = ?", row["number"])
    return Snapshot(
        id=row["id"],
        at=row["at"],
        label=row["label"],
        held={file["name"]: versions.from_column(file["version"]) for file in files},
        behind={file["name"]: file["link"] for file in files if file["link"]},
        excluded=tuple(from_json(row["excluded"], list[str])),
        backup=bool(row["backup"]),
        good=bool(row["good"]),
    )
