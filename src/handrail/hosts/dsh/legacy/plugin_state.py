"""Importing a state folder of the JavaScript dsh-safety. It is only read, and nothing in it comes in twice."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from handrail.errors import HandrailError, NotFoundError
from handrail.hosts.dsh.legacy import logs, marks
from handrail.hosts.dsh.legacy.old_snapshots import BACKUPS, import_snapshot, read_backup, read_snapshot, stamped
from handrail.store import journal, trash
from handrail.store.database import Store

FOLDER = ".dsh-safety"
JOURNAL = "journal.jsonl"
THRESHOLDS = "audit.jsonl.thresholds"

_LOGS = {
    JOURNAL: ("journal", logs.journal_entry),
    "audit.jsonl": ("audit", logs.audit_entry),
    "alerts.json": ("alerts", logs.alert_entry),
}
_PARTS = ("trash", "snapshots", *BACKUPS, *_LOGS, "state.json")
_COUNTED = ("trash", "snapshots", "backups", "journal", "audit", "alerts", "denials", "approvals")


@dataclass(slots=True)
class Imported:
    folder: str
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_COUNTED, 0))  # of what is new
    notes: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


def waiting(store: Store, dsh_home: str) -> str | None:
    """Return the home's old state folder, if it has not been imported as it is now."""
    folder = os.path.join(dsh_home, FOLDER)
    return folder if _is_state(folder) and not marks.count(store, *_fingerprint(folder)) else None


def locate_state(path: str) -> str:
    """Return the state folder that `path` is, or holds."""
    for folder in (os.path.join(path, FOLDER), path):
        if _is_state(folder) or (os.path.basename(os.path.abspath(folder)) == FOLDER and os.path.isdir(folder)):
            return os.path.abspath(folder)
    raise NotFoundError(f"{path} is not a {FOLDER} folder, and holds none")


def import_state(store: Store, dsh_home: str, folder: str) -> Imported:
    """Bring everything across that is sound. Snapshots become those of `dsh_home`."""
    done, fingerprint = Imported(folder), _fingerprint(folder)
    records = {name: _read_log(done, name) for name in _LOGS}
    # Without the journal the origins would be lost for good, so the trash waits for it.
    if not any(refusal.startswith(JOURNAL) for refusal in done.refused):
        _import_trash(store, done, records[JOURNAL])
    _import_snapshots(store, dsh_home, done)
    for name, (counted, translate) in _LOGS.items():
        done.counts[counted] = logs.import_log(store, records[name], translate)
    state = _read_object(done, "state.json")
    done.counts["denials"] = logs.import_counters(store, folder, state)
    done.counts["approvals"] = logs.import_approvals(store, state)
    if thresholds := _read_object(done, THRESHOLDS):
        wanted = ", ".join(f"{name} = {value}" for name, value in thresholds.items())
        done.notes.append(f"alert thresholds are settings now; to keep yours, add to config.toml: {wanted}")
    with store.transaction():
        marks.advance(store, *fingerprint)
        if any(done.counts.values()):
            journal.add(store, "import", target=folder, counts=done.counts)
    return done


def _import_trash(store: Store, done: Imported, records: list[logs.Record]) -> None:
    deletions = {logs.text_of(record, "id"): record for record in records if record["kind"] == "trash"}
    for item in _entries(done.folder, "trash"):
        id = os.path.basename(item)
        record = deletions.get(id, {})
        origin = logs.text_of(record, "original")
        if origin and (not os.path.isabs(origin) or "\0" in origin):
            done.notes.append(f"trash/{id} came from {origin}, which is no path on this system")
            origin = None
        with _refusing(done, item):
            deleted = logs.time_of(record.get("at")) or stamped(item)
            if trash.adopt(
                store, item, id=id, origin=origin, deleted=deleted, by=logs.text_of(record, "by") or "unknown"
            ):
                done.counts["trash"] += 1
                if not record:
                    done.notes.append(f"trash/{id} is not in the journal: its origin is unknown, and it may be partial")


def _import_snapshots(store: Store, dsh_home: str, done: Imported) -> None:
    for part in ("snapshots", *BACKUPS):
        for folder in filter(os.path.isdir, _entries(done.folder, part)):
            name = f"{part}/{os.path.basename(folder)}"
            if part == "snapshots" and not os.path.lexists(os.path.join(folder, "manifest.json")):
                done.notes.append(f"{name} has no manifest, so there is nothing in it to restore")
                continue
            with _refusing(done, folder):
                source = read_snapshot(folder) if part == "snapshots" else read_backup(folder)
                if (left_out := import_snapshot(store, dsh_home, source)) is not None:
                    done.counts["backups" if source.backup else "snapshots"] += 1
                    done.notes += [f"{name}: {file} may hold credentials, and was left out" for file in left_out]


@contextmanager
def _refusing(done: Imported, path: str) -> Iterator[None]:
    """One bad item does not hold up the rest."""
    try:
        yield
    except (HandrailError, OSError) as error:
        done.refused.append(f"{os.path.relpath(path, done.folder).replace(os.sep, '/')}: {error}")


def _read(done: Imported, name: str) -> str:
    path = Path(done.folder, name)
    with _refusing(done, str(path)):
        if path.is_file():
            # A torn line may end in the middle of a character.
            return path.read_bytes().decode("utf-8-sig", "replace")
    return ""


def _read_log(done: Imported, name: str) -> list[logs.Record]:
    records, damaged = logs.read_records(_read(done, name))
    if damaged:
        done.notes.append(f"{name}: {damaged} damaged line(s); every whole record was read")
    return records


def _read_object(done: Imported, name: str) -> logs.Record:
    try:
        if isinstance(found := json.loads(_read(done, name) or "{}"), dict):
            return found
    except (ValueError, RecursionError):
        pass
    done.notes.append(f"{name} is damaged, and nothing was taken from it")
    return {}


def _entries(folder: str, part: str) -> list[str]:
    parent = os.path.join(folder, part)
    return [os.path.join(parent, name) for name in sorted(os.listdir(parent))] if os.path.isdir(parent) else []


def _is_state(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, part)) for part in _PARTS)


def _fingerprint(folder: str) -> tuple[object, ...]:
    """Whatever the old plugin does, it makes its journal longer."""
    log = os.path.join(folder, JOURNAL)
    return "folder", os.path.realpath(folder), os.path.getsize(log) if os.path.isfile(log) else 0
