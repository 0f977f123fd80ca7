"""Putting saved versions back on the disk: all of them or none, even if the process is killed."""

from __future__ import annotations

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import zstandard

from handrail.errors import HandrailError
from handrail.log import tolerating
from handrail.paths import lineage, parent_of
from handrail.store import blobs, databases, drafts, reserve, sqlite_files, versions
from handrail.store.blobs import DamagedError, UnsavableError, Writer
from handrail.store.database import Store, stored
from handrail.store.disk import Disk, Step
from handrail.store.drafts import ChangedError
from handrail.store.progress import Progress, no_progress
from handrail.store.versions import Kind, Version, is_folder, same, same_content
from handrail.system import files
from handrail.system.locks import WAIT_SECONDS, lock

KEEP_REPLACED_SECONDS = 7 * 86400
SAMPLE = 16 * 1024
UNCHANGED = "; nothing was changed"


@contextmanager
def restore_lock(store: Store, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """Wait for any other restore, and roll back one that was interrupted."""
    with lock(store.root, "restore", wait=wait):
        _roll_back(store)
        yield


def carry_out(
    store: Store,
    steps: Sequence[Step],
    record: Callable[[Sequence[Step]], int | None],
    track: Progress = no_progress,
    *,
    checked: bool = False,
) -> list[Step]:
    """Take the steps, inside `restore_lock`. `checked` says that `lacking` has just been asked about them.

    `record` runs in the transaction that makes them final. If it returns a rewind, they are kept as that one's.
    """
    with blobs.writing(store) as writer:
        with Disk(store) as disk:
            saved = [_saved(writer, disk, step) for step in track(steps, "Saving what is there")]
            saved += _folders_needed(disk, saved)
        # Only now, since what one step saves may be what another puts back.
        writer.flush()
        if not checked and (step := next(lacking(store, saved), None)):
            raise DamagedError(f"the saved copy of {step.path} is missing or damaged{UNCHANGED}")
        with store.transaction():
            _write_steps(store, saved)
    try:
        drafts.take(store, saved, track)
        with store.transaction():
            if rewind := record(saved):
                store.run("UPDATE steps SET rewind = ? WHERE rewind IS NULL", rewind)
            store.run("DELETE FROM steps WHERE rewind IS NULL")
    except BaseException as error:
        outcome = "; Handrail will put the rest back when it next starts"
        with tolerating(OSError, HandrailError, sqlite3.Error, doing="rolling a restore back"):
            _roll_back(store)
            outcome = UNCHANGED
        if isinstance(error, OSError | HandrailError):
            raise HandrailError(f"the restore failed: {drafts.cause(error)}{outcome}") from error
        raise
    return saved


def interrupted(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM steps WHERE rewind IS NULL LIMIT 1"))


def read_steps(store: Store, rewind: int | None) -> list[Step]:
    rows = store.rows("SELECT path, old, new FROM steps WHERE rewind IS ?", rewind)
    return [Step(path, versions.from_column(old), versions.from_column(new)) for path, old, new in rows]


def lacking(store: Store, steps: Iterable[Step]) -> Iterator[Step]:
    """Yield the steps whose content the store does not have whole."""
    needing = (step for step in steps if step.new and not same_content(step.old, step.new))
    for step, content in drafts.with_content(store, needing):
        new = step.new
        if new and content is None and not (new.saved and (not new.digest or blobs.verify(store, new.digest))):
            yield step


def room(store: Store) -> int:
    """Return how many bytes there are for saving what a restore replaces."""
    reserve.release(store.root)
    return shutil.disk_usage(store.root).free // 3  # what goes into the database is in its log too, and so are records


def room_needed(store: Store, path: str, version: Version) -> int:
    """Estimate what saving a file would take, from how well a few pieces of it compress."""
    if version.kind is not Kind.FILE or store.value("SELECT stored FROM blobs WHERE digest = ?", version.digest):
        return 0
    sample = b""
    with tolerating(OSError, doing=f"sampling {path}"), open(path, "rb") as file:
        for offset in range(0, version.size, max(version.size // 16, SAMPLE)):
            file.seek(offset)
            sample += file.read(SAMPLE)
    return version.size * len(zstandard.compress(sample, blobs.LEVEL)) // len(sample) if sample else version.size


def _write_steps(store: Store, steps: Iterable[Step]) -> None:
    rows = ((stored(path), *versions.columns(old, new)) for path, old, new in steps)
    store.db.executemany("INSERT INTO steps (path, old, new, old_digest, new_digest) VALUES (?, ?, ?, ?, ?)", rows)


def _saved(writer: Writer, disk: Disk, step: Step) -> Step:
    """Check that the path is as the step expects, and save it."""
    path, old, new = step
    if not same_content(now := disk.stat(path), old):
        raise ChangedError(path, UNCHANGED)
    if old is None or (old.saved and old.kind is not Kind.FILE):
        return step
    try:
        if old.kind is not Kind.FILE:
            raise UnsavableError("it is not a file, a folder or a link that can be read")
        if same_content(old, new) and not old.digest:
            found = old
        elif now and databases.is_one(path, now):
            found = databases.save_alone(writer, path, now)
        else:
            found = versions.save_file(writer, path)
    except (UnsavableError, OSError) as error:
        raise UnsavableError(f"{path} cannot be saved before it is replaced: {files.cause(error)}{UNCHANGED}") from None
    if not same(found, old):
        raise ChangedError(path, UNCHANGED)
    return Step(path, found, new)


def _folders_needed(disk: Disk, steps: Sequence[Step]) -> list[Step]:
    """Return steps for the folders that are missing above what is put back."""
    parents = {parent_of(step.path) for step in steps if step.new}
    above = {folder for parent in parents for folder in lineage(parent)}.difference(step.path for step in steps)
    needed = []
    for folder in sorted(folder for folder in above if disk.stat(folder) is None):
        # Reading the umask means changing it for every thread, so take after the nearest folder that is there.
        nearest = next(version for path in lineage(folder) if (version := disk.stat(path)))
        mode = nearest.mode & 0o775 | 0o700 if is_folder(nearest) else 0o755
        if files.WINDOWS:
            mode = 0o777  # what every folder shows there, whatever it is given
        needed.append(Step(folder, None, Version(Kind.FOLDER, mode=mode, mtime_ns=time.time_ns())))
    return needed


def _roll_back(store: Store) -> None:
    """Undo the steps of an unfinished restore, except where someone has changed the path since."""
    if not (steps := {step.path: step for step in read_steps(store, None)}):
        return
    drafts.remove_left_over(store, {parent_of(path) for path in steps})
    back: dict[str, Step] = {}
    with Disk(store) as disk:
        found = {path: disk.look(path, alone=True) for path in steps}
        for path in sorted(steps, reverse=True):
            now, old = found[path], steps[path].old
            if same(now, old) or _is_used_since(path, steps, found):
                continue
            if is_folder(now) and not is_folder(old) and not disk.is_emptied(path, back):
                continue
            back[path] = Step(path, now, old)
        possible = [step for step in back.values() if not step.new or disk.can_hold(parent_of(step.path), back)]
        possible += _folders_needed(disk, possible)
    drafts.take(store, possible)
    with store.transaction():
        store.run("DELETE FROM steps WHERE rewind IS NULL")


def _is_used_since(path: str, steps: Mapping[str, Step], found: Mapping[str, Version | None]) -> bool:
    """Tell whether a path is not as the restore can have left it. One member of a database speaks for all."""

    def is_changed(member: str) -> bool:
        if not (step := steps.get(member)):
            return False
        now = found[member]
        return not (same_content(now, step.old) or same_content(now, step.new) or (not now and drafts.goes_first(step)))

    main = steps.get(sqlite_files.main_file(path) or path)
    if main and any(log in steps for log in sqlite_files.sidecars(main.path)):
        return any(map(is_changed, (main.path, *sqlite_files.sidecars(main.path))))
    return is_changed(path)
