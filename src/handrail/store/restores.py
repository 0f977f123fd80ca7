"""Putting saved versions back on the disk: all of them or none, even if the process is killed."""

from __future__ import annotations

import os
import sqlite3
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple, Protocol, TypeVar

from handrail.errors import HandrailError
from handrail.paths import lineage
from handrail.store import blobs, versions
from handrail.store.blobs import DamagedError, UnsavableError, Writer
from handrail.store.database import Store
from handrail.store.versions import Kind, Version, is_folder, same, same_content
from handrail.system import files
from handrail.system.locks import WAIT_SECONDS, lock

KEEP_REPLACED_SECONDS = 7 * 86400
DRAFT = ".handrail-restoring.tmp"  # one restore runs at a time, so the next one can find what it left

T = TypeVar("T")


class Progress(Protocol):
    """Yields the items of some long work, and may show how far it has come."""

    def __call__(self, items: Sequence[T], doing: str, /) -> Iterable[T]: ...


def no_progress(items: Sequence[T], _: str) -> Iterable[T]:
    return items


class Step(NamedTuple):
    """Make the real path `path`, which is `old`, into `new`."""

    path: str
    old: Version | None
    new: Version | None


@contextmanager
def restore_lock(store: Store, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """Wait for any other restore, and roll back one that was interrupted."""
    with lock(store.root, "restore", wait=wait):
        _roll_back(store)
        yield


def carry_out(
    store: Store, steps: Sequence[Step], record: Callable[[Sequence[Step]], None], track: Progress = no_progress
) -> list[Step]:
    """Take the steps, inside `restore_lock`. `record` runs in the transaction that makes them final."""
    with blobs.writing(store) as writer:
        with reaching(step.path for step in steps):
            saved = [_saved(writer, step) for step in track(steps, "Saving what is there")]
            saved += _folders_needed(saved)
        # Only now, since what one step saves may be what another puts back.
        writer.flush()
        if lacking := next((step for step in saved if not can_take(store, step)), None):
            raise DamagedError(f"the saved copy of {lacking.path} is missing or damaged; nothing was changed")
        with store.transaction():
            write_steps(store, None, saved)
    try:
        _take(store, saved, track)
        with store.transaction():
            record(saved)
            store.run("DELETE FROM steps WHERE rewind IS NULL")
    except BaseException as error:
        outcome = "Handrail will put the rest back when it next starts"
        with suppress(OSError, HandrailError, sqlite3.Error):
            _roll_back(store)
            outcome = "nothing was changed"
        if isinstance(error, OSError | HandrailError):
            raise HandrailError(f"the restore failed: {error}; {outcome}") from error
        raise
    return saved


def interrupted(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM steps WHERE rewind IS NULL LIMIT 1"))


def write_steps(store: Store, rewind: int | None, steps: Iterable[Step]) -> None:
    for path, old, new in steps:
        store.run("INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?)", rewind, path, *versions.columns(old, new))


def read_steps(store: Store, rewind: int | None) -> list[Step]:
    rows = store.rows("SELECT path, old, new FROM steps WHERE rewind IS ?", rewind)
    return [Step(path, versions.from_column(old), versions.from_column(new)) for path, old, new in rows]


@contextmanager
def reaching(paths: Iterable[str], *, writing: bool = False) -> Iterator[None]:
    """Get past the modes of the folders above `paths` for a while."""
    parents = {os.path.dirname(path) for path in paths}
    with ExitStack() as relock:
        for folder in sorted({above for parent in parents for above in lineage(parent)}):
            access = os.R_OK | os.X_OK | os.W_OK * writing if folder in parents else os.X_OK
            if not os.access(folder, access) and is_folder(versions.stat_version(folder)):
                files.unlock(folder, relock, access)
        yield


def look(path: str) -> Version | None:
    """Describe a path as it is, even inside a folder whose mode shuts its owner out."""
    with reaching([path]):
        return versions.hash_version(path)


def can_take(store: Store, step: Step) -> bool:
    """Tell whether the store has, whole, the content that a step needs."""
    _, old, new = step
    return not new or same_content(old, new) or (new.saved and (not new.digest or blobs.verify(store, new.digest)))


def _saved(writer: Writer, step: Step) -> Step:
    """Check that the path is as the step expects, and save it."""
    path, old, new = step
    if not same_content(versions.stat_version(path), old):
        raise HandrailError(f"{path} has just been changed by something else; nothing was changed")
    if old is None or (old.saved and old.kind is not Kind.FILE):
        return step
    try:
        if old.kind is not Kind.FILE:
            raise UnsavableError("it is not a file, a folder or a link that can be read")
        found = old if same_content(old, new) and not old.digest else versions.save_file(writer, path)
    except UnsavableError as error:
        raise UnsavableError(f"{path} cannot be saved before it is replaced: {error}; nothing was changed") from None
    if not same(found, old):
        raise HandrailError(f"{path} has just been changed by something else; nothing was changed")
    return Step(path, found, new)


def _folders_needed(steps: Sequence[Step]) -> list[Step]:
    """Return steps for the folders that are missing above what is put back."""
    planned = {step.path for step in steps}
    above = {folder for step in steps if step.new for folder in lineage(os.path.dirname(step.path))} - planned
    missing = sorted(folder for folder in above if versions.stat_version(folder) is None)
    # Reading the umask means changing it for every thread, so take after the nearest folder that is there.
    needed = []
    for folder in missing:
        nearest = next(version for path in lineage(folder) if (version := versions.stat_version(path)))
        mode = nearest.mode & 0o775 | 0o700 if is_folder(nearest) else 0o755
        needed.append(Step(folder, None, Version(Kind.FOLDER, mode=mode, mtime_ns=time.time_ns())))
    return needed


def _take(store: Store, steps: Sequence[Step], track: Progress = no_progress) -> None:
    ordered = sorted(steps, key=lambda step: step.path)
    with reaching((step.path for step in ordered), writing=True):
        for path, old, new in reversed(ordered):
            if old and (new is None or is_folder(old) != is_folder(new)):
                _expect(path, old)
                files.remove(path)
        for path, old, new in track(ordered, "Putting back"):
            if new:
                _place(store, path, old, new)
        for folder in {os.path.dirname(step.path) for step in ordered}:
            if is_folder(versions.stat_version(folder)):
                files.sync_folder(folder)
    # A folder's mode may shut out what comes after it, and each change inside it moves its time.
    for path, old, new in reversed(ordered):
        if new and is_folder(new):
            with reaching([path]):
                if not is_folder(versions.stat_version(path)):
                    raise HandrailError(f"{path} has just been changed by something else")
                if not is_folder(old):
                    files.set_time(path, new.mtime_ns)
                os.chmod(path, new.mode)


def _place(store: Store, path: str, old: Version | None, new: Version) -> None:
    if blocked := files.obstacle(path):
        raise HandrailError(f"{blocked} is no longer a folder")
    if is_folder(new):
        if not is_folder(old):
            os.mkdir(path, new.mode | stat.S_IRWXU)
        return
    if same_content(old, new):
        if not same(old, new):
            _expect(path, old)
            os.chmod(path, new.mode)
        return
    draft = os.path.join(os.path.dirname(path), DRAFT)
    files.remove(draft)
    _draft(store, draft, new)
    files.keep_owner(path if files.status(path) else os.path.dirname(path), draft)
    files.set_time(draft, new.mtime_ns)
    if new.kind is not Kind.LINK:
        os.chmod(draft, new.mode)
    _expect(path, None if is_folder(old) else old)
    files.replace(draft, path)


def _draft(store: Store, draft: str, version: Version) -> None:
    if version.target is not None:
        files.make_link(draft, version.target)
    elif version.digest is not None:
        with files.new_file(draft) as file:
            file.writelines(blobs.chunks(store, version.digest))
    else:
        files.make_pipe(draft)


def _expect(path: str, version: Version | None) -> None:
    if not same_content(versions.stat_version(path), version):
        raise HandrailError(f"{path} has just been changed by something else")


def _roll_back(store: Store) -> None:
    """Undo the steps of an unfinished restore, except where someone has changed the path since."""
    if not (steps := read_steps(store, None)):
        return
    with reaching((step.path for step in steps), writing=True):
        for folder in {os.path.dirname(step.path) for step in steps}:
            if versions.stat_version(draft := os.path.join(folder, DRAFT)):
                files.remove(draft)
    back: dict[str, Step] = {}
    found = {step.path: look(step.path) for step in steps}
    with reaching(found):
        for path, old, new in sorted(steps, key=lambda step: step.path, reverse=True):
            now = found[path]
            swapping = now is None and is_folder(old) != is_folder(new)
            if same(now, old) or not (same_content(now, new) or swapping):
                continue
            if is_folder(now) and not is_folder(old) and not is_emptied(path, back):
                continue
            back[path] = Step(path, now, old)
        possible = [step for step in back.values() if not step.new or has_place(step.path, back)]
        possible += _folders_needed(possible)
    _take(store, possible)
    with store.transaction():
        store.run("DELETE FROM steps WHERE rewind IS NULL")


def is_emptied(folder: str, steps: Mapping[str, Step]) -> bool:
    """Tell whether the steps remove all that a folder holds."""
    with ExitStack() as relock:
        files.unlock(folder, relock)
        try:
            inside = [os.path.join(folder, name) for name in os.listdir(folder)]
        except OSError:
            return False
    return all(path in steps and steps[path].new is None for path in inside)


def has_place(path: str, steps: Mapping[str, Step]) -> bool:
    """Tell whether, once the steps are taken, there are only real folders above `path`."""
    blocked = files.obstacle(path)
    if blocked and blocked not in steps:
        return False
    return all(is_folder(steps[above].new) for above in lineage(os.path.dirname(path)) if above in steps)
