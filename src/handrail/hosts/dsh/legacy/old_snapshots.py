"""Importing the JavaScript plugin's snapshots and backups."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from handrail.errors import HandrailError, InvalidIdError
from handrail.hosts.dsh.config import shipped
from handrail.hosts.dsh.config.files import CREDENTIALS, MANIFEST, is_configuration
from handrail.hosts.dsh.legacy import marks
from handrail.hosts.dsh.legacy.logs import text_of, time_of
from handrail.paths import real_parent, within
from handrail.store import blobs, versions
from handrail.store import snapshots as records
from handrail.store.database import Store
from handrail.store.snapshots import Snapshot
from handrail.store.trash import is_id
from handrail.system.walk import walk

# The folders of backups, each with the name that it gives its copy of a profile's manifest.
BACKUPS = {"restored-from": None, "install-backups": MANIFEST, "recover-backups": "profile-package.json"}


@dataclass(frozen=True, slots=True)
class OldSnapshot:
    """A folder of copies. Each name in the DSH home comes with its copy, and the SHA-256 that this must have."""

    id: str
    at: float
    label: str
    folder: str
    copies: dict[str, tuple[str, str | None]]
    backup: bool = False


def stamped(folder: str) -> float:
    """Return the local time that a folder's name starts with, or else its own time."""
    try:
        return time.mktime(time.strptime(os.path.basename(folder)[:15], "%Y%m%d-%H%M%S"))
    except (ValueError, OverflowError):
        return os.lstat(folder).st_mtime


def read_snapshot(folder: str) -> OldSnapshot:
    """The folder's name is the id: the manifest's own may be anything."""
    try:
        manifest = json.loads(Path(folder, "manifest.json").read_bytes())
        listed = [(file["rel"].replace("\\", "/"), file["sha256"].lower()) for file in manifest["files"]]
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise HandrailError("its manifest.json is damaged") from error
    copies: dict[str, tuple[str, str | None]] = {name: (os.path.join(folder, name), sha) for name, sha in listed}
    at = time_of(manifest.get("at")) or stamped(folder)
    return OldSnapshot(os.path.basename(folder), at, text_of(manifest, "label") or "imported", folder, copies)


def read_backup(folder: str) -> OldSnapshot:
    kind = os.path.basename(os.path.dirname(folder))
    if file := BACKUPS[kind]:
        copy = os.path.join(folder, file)
        copies = {f"profiles/{_profile_of(copy)}/{MANIFEST}": copy}
    else:
        copies = {os.path.relpath(copy, folder).replace(os.sep, "/"): copy for copy in _files_under(folder)}
    unchecked: dict[str, tuple[str, str | None]] = {name: (copy, None) for name, copy in copies.items()}
    return OldSnapshot(f"{os.path.basename(folder)}-{kind}", stamped(folder), kind, folder, unchecked, backup=True)


def _profile_of(manifest: str) -> str:
    """The scripts did not note the profile. DSH names a manifest after it, and their default was `web`."""
    text = Path(manifest).read_bytes().decode(errors="replace")
    named = re.search(r'"dsh-profile-([\w.-]+)"', text)
    by_bundle = (name for name, bundles in shipped.TEMPLATES.items() if f'"{bundles[-1]}"' in text)
    return named[1] if named else next(by_bundle, "web")


def _files_under(top: str) -> Iterator[str]:
    return (path for path, found in walk(top) if not isinstance(found, OSError) and not os.path.isdir(path))


def import_snapshot(store: Store, dsh_home: str, source: OldSnapshot) -> list[str] | None:
    """Import a snapshot whole or not at all. Return the credentials left out, or None if it came in before."""
    key = ("snapshot", os.path.realpath(dsh_home), source.id)
    if marks.count(store, *key):
        return None
    if not is_id(source.id):
        raise InvalidIdError("the folder's name is not an id")
    for name, (copy, _) in source.copies.items():
        if not is_configuration(name) and name not in CREDENTIALS:
            raise HandrailError(f"it names {name!r}, which is not one of DSH's configuration files")
        # A restore moved a link into its backup as it was. No other link may lead out.
        real = os.path.realpath(os.path.dirname(copy) if source.backup else copy)
        if not within(real, real_parent(source.folder)):
            raise HandrailError(f"its copy of {name} is behind a link that leads out of it")
    secret = [name for name in source.copies if name in CREDENTIALS]
    with blobs.writing(store) as writer:
        held = {name: _save(writer, name, *copy) for name, copy in source.copies.items() if name not in secret}
        with store.transaction():
            writer.flush()
            if not marks.advance(store, *key):
                return None
            records.add(store, dsh_home, Snapshot(source.id, source.at, source.label, held, backup=source.backup))
    return secret


def _save(writer: blobs.Writer, name: str, copy: str, digest: str | None) -> versions.Version:
    if not os.path.lexists(copy):
        raise HandrailError(f"its copy of {name} is missing")
    version = versions.describe(copy, os.lstat(copy)) if os.path.islink(copy) else versions.save_file(writer, copy)
    if digest is not None and version.digest != digest:
        raise HandrailError(f"its copy of {name} fails its checksum")
    return version
