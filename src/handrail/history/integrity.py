"""Checking all that the store holds, and fixing what can be fixed."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from handrail.history import collection, git_objects, rewind_records
from handrail.history.recovery import recover
from handrail.log import tolerating
from handrail.store import blobs, journal, restores, trash, versions
from handrail.store.blobs import UnsavableError
from handrail.store.database import Store
from handrail.store.progress import Progress, no_progress
from handrail.system import files


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str  # "content", "git", "trash", "unfinished" or "database"
    subject: str  # a digest, an id, a path or a kind of work
    detail: str
    paths: tuple[str, ...] = ()  # the files that it is a copy of
    repair: str | None = None  # what was done about it
    lost: bool = False  # the repair could not bring it back


@dataclass(frozen=True, slots=True)
class Report:
    objects: int = 0
    trash: int = 0
    problems: list[Problem] = field(default_factory=list)

    @property
    def sound(self) -> bool:
        return all(problem.repair and not problem.lost for problem in self.problems)


def verify(store: Store, *, repair: bool = False, track: Progress = no_progress) -> Report:
    """Read all the content that a record names."""
    with blobs.keeping(store):
        given_up = {row[0] for row in store.rows("SELECT digest FROM blobs WHERE stored = 0")}
        held = sorted(collection.named(store) - given_up)
        problems = _content_problems(store, [one for one in track(held, "Checking") if not blobs.verify(store, one)])
        if repair:
            problems = [_fixed(store, problem) for problem in problems]
        problems += _git_problems(store, repair)
    for id in trash.emptied(store):
        problem = Problem("trash", id, "its item has been removed")
        if repair:
            trash.erase(store, id)
        problems.append(replace(problem, repair="dropped", lost=True) if repair else problem)
    problems += _unfinished(store)
    if repair and problems:
        journal.add(store, "repair", problems=len(problems), lost=sum(problem.lost for problem in problems))
    return Report(len(held), trash.count(store), problems)


def _content_problems(store: Store, bad: Collection[str]) -> list[Problem]:
    problems = []
    for digest, paths in collection.paths_of(store, bad).items():
        row = store.row("SELECT data IS NULL FROM blobs WHERE digest = ?", digest)
        is_missing = not row or (row[0] and not os.path.exists(blobs.file_of(store, digest)))
        problems.append(Problem("content", digest, "it is missing" if is_missing else "it is damaged", tuple(paths)))
    return problems


def _fixed(store: Store, problem: Problem) -> Problem:
    """Save the content again from a file that still has it, or else stop counting on it."""
    digest, file = problem.subject, blobs.file_of(store, problem.subject)
    if found := files.status(file):  # only its row may be lost
        with store.transaction():
            row = "INSERT OR IGNORE INTO blobs (digest, size, stored) VALUES (?, ?, ?)"
            store.run(row, digest, blobs.SMALL + 1, found.st_size)
        if blobs.verify(store, digest):
            return replace(problem, repair="found again")
    for path in problem.paths:
        if versions.digest_of(versions.hash_version(path)) == digest:
            with tolerating(UnsavableError, doing="saving a file again"):
                versions.save_version(store, path)
            if blobs.verify(store, digest):
                return replace(problem, repair=f"saved again from {path}")
    collection.give_up(store, [digest])
    files.remove(file)
    return replace(problem, repair="given up", lost=True)


def _git_problems(store: Store, repair: bool) -> Iterator[Problem]:
    for id, path in store.rows("SELECT id, path FROM git_repositories"):
        gone = git_objects.missing(store, id)
        problem = Problem("git", path, f"{len(gone)} of its kept objects are missing")
        if repair:
            git_objects.repair(store, id)
            is_lost = not all(os.path.exists(os.path.join(path, name)) for name in gone)
            problem = replace(problem, repair="given up" if is_lost else "kept again at the next point", lost=is_lost)
        if gone:
            yield problem


def _unfinished(store: Store) -> Iterator[Problem]:
    recover(store)
    checks = {"trash": trash.interrupted, "restore": restores.interrupted, "rewind": rewind_records.unfinished}
    for name, is_unfinished in checks.items():
        if is_unfinished(store):
            yield Problem("unfinished", name, "another process is still at it, or its files cannot be written")
