"""Comparing a snapshot with another, or with the live files."""

from __future__ import annotations

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from handrail.hosts.dsh.config import snapshots
from handrail.store import blobs, versions
from handrail.store import snapshots as records
from handrail.store.database import Store
from handrail.store.snapshots import Snapshot, path_of
from handrail.store.versions import Version

Change = Literal["added", "removed", "modified"]


@dataclass(frozen=True, slots=True)
class FileDifference:
    name: str
    op: Change
    lines: tuple[str, ...]  # a unified diff


def compare(store: Store, dsh_home: str, old_id: str, new_id: str | None = None) -> list[FileDifference]:
    old = records.get(store, dsh_home, old_id)
    new = records.get(store, dsh_home, new_id) if new_id else _live(dsh_home, old)
    names = old.held.keys() | new.held.keys()
    # A backup says nothing about the files that it does not name.
    for partial in (side for side in (old, new) if side.backup):
        names &= partial.held.keys()

    def lines(name: str, version: Version | None, *, live: bool = False) -> list[str]:
        if version is None or version.digest is None:
            return [f"-> {version.target}"] if version and version.target else []
        content = Path(path_of(dsh_home, name)).read_bytes() if live else blobs.read(store, version.digest)
        return content.decode(errors="replace").removesuffix("\n").split("\n")

    differences = []
    for name in sorted(names):
        before, after = old.held.get(name), new.held.get(name)
        if not versions.same_content(before, after):
            diff = difflib.unified_diff(lines(name, before), lines(name, after, live=not new_id), lineterm="")
            differences.append(FileDifference(name, _op(before, after), tuple(diff)[2:]))
    return differences


def _op(before: Version | None, after: Version | None) -> Change:
    if not after:
        return "removed"
    return "modified" if before else "added"


def _live(dsh_home: str, other: Snapshot) -> Snapshot:
    if other.backup:
        return Snapshot("live", 0, "", {name: versions.hash_version(path_of(dsh_home, name)) for name in other.held})
    return snapshots.survey(dsh_home, other.excluded)
