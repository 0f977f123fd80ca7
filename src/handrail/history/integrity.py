"""Checking all that the store holds, and mending what can be mended."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from handrail.history import retention, rewinds
from handrail.history.recovery import recover
from handrail.store import blobs, journal, restores, snapshots, trash, versions
from handrail.store.blobs import UnsavableError
from handrail.store.database import Store
from handrail.store.restores import Progress, no_progress
from handrail.system import files

_RECORDED = """
    SELECT path FROM changes WHERE old_digest = ?1 OR new_digest = ?1
    UNION SELECT path FROM steps WHERE old_digest = ?1 OR new_digest = ?1
"""
_IN_SNAPSHOTS = "SELECT home, name FROM snapshot_files JOIN snapshots ON number = snapshot WHERE digest = ?"


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str  # "content", "trash", "unfinished" or "database"
    subject: str  # a digest, an id, a path or a kind of work
    detail: str
    paths: tuple[str, ...] = ()  # the files that it is a copy of
    repair: str | None = None  # what was done about it


@dataclass(frozen=True, slots=True)
class Report:
    objects: int = 0
    trash: int = 0
    problems: list[Problem] = field(default_factory=list)

    @property
    def sound(self) -> bool:
        return all(problem.repair for problem in self.problems)


def verify(store: Store, *, repair: bool = False, track: Progress = no_progress) -> Report:
    """Read every object, and look for what a record names and is not there."""
    with blobs.keeping(store):
        # In this order, what is saved meanwhile cannot seem to be missing.
        named = retention.named(store)
        sizes: dict[str, int] = dict(map(tuple, store.rows("SELECT digest, stored FROM blobs ORDER BY rowid")))
        held = [digest for digest, stored in sizes.items() if stored]
        bad = [digest for digest in track(held, "Checking") if not blobs.verify(store, digest)]
        problems = _content_problems(store, bad, named - sizes.keys())
        if repair and problems:
            problems = [_mend(store, problem) for problem in problems]
            with store.transaction():
                # A checkpoint would go on trusting what it had saved.
                store.run("DELETE FROM checkpoints")
    for id in trash.emptied(store):
        if repair:
            trash.erase(store, id)
        problems.append(Problem("trash", id, "its item has been removed", repair="dropped" if repair else None))
    problems += _unfinished(store)
    if repair and problems:
        journal.add(store, "repair", problems=len(problems))
    return Report(len(held), trash.count(store), problems)


def _content_problems(store: Store, bad: Collection[str], missing: Collection[str]) -> list[Problem]:
    paths: dict[str, set[str]] = defaultdict(set)
    wanted = {*bad, *missing}
    for digest, path in retention.in_trees(store) if wanted else ():
        if path and digest in wanted:
            paths[digest].add(path)
    problems = []
    for digest in sorted(wanted):
        paths[digest].update(row["path"] for row in store.rows(_RECORDED, digest))
        paths[digest].update(snapshots.path_of(*row) for row in store.rows(_IN_SNAPSHOTS, digest))
        in_file = store.value("SELECT data IS NULL FROM blobs WHERE digest = ?", digest)
        is_missing = digest in missing or (in_file and not os.path.exists(blobs.file_of(store, digest)))
        detail = "it is missing" if is_missing else "it is damaged"
        problems.append(Problem("content", digest, detail, tuple(sorted(paths[digest]))))
    return problems


def _mend(store: Store, problem: Problem) -> Problem:
    """Save the content again from a file that still has it, or else stop counting on it."""
    digest = problem.subject
    for path in problem.paths:
        if versions.digest_of(versions.hash_version(path)) == digest:
            with suppress(UnsavableError):
                if versions.digest_of(versions.save_version(store, path)) == digest:
                    return replace(problem, repair=f"saved again from {path}")
    with store.transaction():
        store.run("INSERT INTO blobs VALUES (?, 0, 0, x'') ON CONFLICT DO UPDATE SET stored = 0, data = x''", digest)
    files.remove(blobs.file_of(store, digest))
    return replace(problem, repair="given up")


def _unfinished(store: Store) -> Iterator[Problem]:
    recover(store)
    for name, work in (("trash", trash), ("restore", restores), ("rewind", rewinds)):
        if work.interrupted(store):
            yield Problem("unfinished", name, "another process is still at it, or its files cannot be written")
