"""Taking a restore's steps on the disk. What is new is written as a draft, synced, and only then given its name."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from handrail.errors import HandrailError
from handrail.paths import parent_of
from handrail.store import blobs, sqlite_files
from handrail.store.database import Store
from handrail.store.disk import Disk, Step
from handrail.store.progress import Progress, no_progress
from handrail.store.versions import Version, digest_of, is_folder, same, same_content
from handrail.system import files
from handrail.system.bulk import Bulk, is_owned_by_another

PREFIX = ".handrail-restoring"  # one restore runs at a time, so the next one can find what it left
MAX_WAITING = 64 * 1024**2  # bytes of drafts that lie beside the files which they will replace


class ChangedError(HandrailError):
    """A path is no longer what a restore was planned for."""

    def __init__(self, path: str, outcome: str = "") -> None:
        super().__init__(f"{path} has just been changed by something else{outcome}")


class _Destination(NamedTuple):
    """Where what goes into a folder is written."""

    folder: str
    is_draft: bool  # the folder is new, and will get its name with all that it holds
    owned_like: str | None


def take(store: Store, steps: Iterable[Step], track: Progress = no_progress) -> None:
    ordered = sorted((step for step in steps if not same(step.old, step.new)), key=lambda step: step.path)
    bulk = Bulk(len(ordered))
    with Disk(store) as disk:
        going = [step for step in reversed(ordered) if goes_first(step)]
        for path, old, _ in track(going, "Removing"):
            disk.enter(parent_of(path))
            _expect(disk, path, old)
            files.remove(path)
        coming = [Step(step.path, None, step.new) if goes_first(step) else step for step in ordered if step.new]
        _Drafts(store, disk, bulk).place_all(coming, track)
    with Disk(store) as disk:
        folders = {parent_of(step.path) for step in ordered}
        bulk.sync_names([folder for folder in folders if disk.enter(folder, os.R_OK | os.X_OK)])
    _finish_folders(store, [step for step in reversed(ordered) if is_folder(step.new)])


def goes_first(step: Step) -> bool:
    """Tell whether what is at the path is removed before anything is put in place.

    A database's log goes first too, since SQLite would apply it to whichever database it finds beside it.
    """
    path, old, new = step
    if old is None or new is None:
        return old is not None
    return is_folder(old) != is_folder(new) or (path.endswith(sqlite_files.SUFFIXES) and not same_content(old, new))


def remove_left_over(store: Store, folders: Iterable[str]) -> None:
    with Disk(store) as disk:
        for folder in folders:
            for name in disk.names(folder) or ():
                if name.startswith(PREFIX) and disk.enter(folder):
                    files.remove_tree(os.path.join(folder, name))


def cause(error: Exception) -> str:
    """Say why a step failed, naming its folder and not a draft that the person has never heard of."""
    if not (isinstance(error, OSError) and isinstance(error.filename, str)):
        return files.cause(error)
    return f"{files.cause(error)} in {os.path.dirname(error.filename.partition(PREFIX)[0])}"


def with_content(store: Store, steps: Iterable[Step]) -> Iterator[tuple[Step, bytes | None]]:
    """Pair each step with its new content, if that is small and sound. Many are read at once."""
    batch: list[Step] = []
    size = 0

    def read() -> Iterator[tuple[Step, bytes | None]]:
        small = blobs.read_many(store, {new.digest for _, _, new in batch if new and new.digest})
        return ((step, small.get(digest_of(step.new) or "")) for step in batch)

    for step in steps:
        batch.append(step)
        size += step.new.size if step.new else 0
        if len(batch) == 500 or size > 8 * blobs.SMALL:
            yield from read()
            batch, size = [], 0
    yield from read()


class _Drafts:
    def __init__(self, store: Store, disk: Disk, bulk: Bulk) -> None:
        self._store, self._disk, self._bulk = store, disk, bulk
        self._places: dict[str, _Destination] = {}
        self._waiting: list[tuple[str, Step]] = []
        self._waiting_bytes = 0
        self._count = 0

    def place_all(self, steps: Sequence[Step], track: Progress) -> None:
        for step, content in with_content(self._store, track(steps, "Putting back")):
            path, old, new = step
            if new is None or (is_folder(old) and is_folder(new)):
                continue
            if same_content(old, new):
                _expect(self._disk, path, old)
                os.chmod(path, new.mode)
                continue
            place = self._place(parent_of(path))
            if place.is_draft:
                draft = place.folder + path[path.rindex(os.sep) :]
            else:
                self._count += 1
                draft = os.path.join(place.folder, f"{PREFIX}-{self._count}.tmp")
                self._waiting.append((draft, step))
            self._write(draft, new, content, path if old else place.owned_like)
            if is_folder(new):
                self._places[path] = _Destination(draft, True, place.owned_like)
            elif old:
                self._waiting_bytes += new.size
                if self._waiting_bytes > MAX_WAITING:
                    self._rename(folders=False)
        self._rename(folders=True)

    def _place(self, folder: str) -> _Destination:
        if folder not in self._places:
            if not self._disk.enter(folder):
                raise HandrailError(f"{files.obstacle(os.path.join(folder, PREFIX)) or folder} is no longer a folder")
            self._places[folder] = _Destination(folder, False, folder if is_owned_by_another(folder) else None)
        return self._places[folder]

    def _write(self, draft: str, version: Version, content: bytes | None, owned_like: str | None) -> None:
        if version.digest is not None:
            chunks = blobs.chunks(self._store, version.digest) if content is None else (content,)
            self._bulk.write(draft, chunks, version.mode, version.mtime_ns, owned_like)
            return
        if version.target is not None:
            files.make_link(draft, version.target)
        elif is_folder(version):
            os.mkdir(draft, version.mode | stat.S_IRWXU)
        else:
            files.make_pipe(draft)
            os.chmod(draft, version.mode)
        if owned_like:
            files.keep_owner(owned_like, draft)
        if not is_folder(version):
            files.set_time(draft, version.mtime_ns)

    def _rename(self, *, folders: bool) -> None:
        """Give the drafts their names. A new folder waits until all that it is to hold has been written."""
        ready = [(draft, step) for draft, step in self._waiting if folders or not is_folder(step.new)]
        self._waiting = [(draft, step) for draft, step in self._waiting if not folders and is_folder(step.new)]
        self._waiting_bytes = 0
        self._bulk.sync_content({parent_of(draft) for draft, _ in ready})
        with Disk(self._store) as disk:  # a link may have taken a folder's place meanwhile
            for draft, (path, old, _) in ready:
                if not disk.enter(parent_of(path)):
                    raise ChangedError(parent_of(path))
                _expect(disk, path, old)
                files.replace(draft, path)


def _finish_folders(store: Store, deepest_first: Iterable[Step]) -> None:
    """A folder's mode may shut out what comes after it, and each change inside it moves its time."""
    for path, old, new in deepest_first:
        with Disk(store) as disk:
            if not (new and is_folder(found := disk.stat(path))):
                raise ChangedError(path)
            if not is_folder(old):
                files.set_time(path, new.mtime_ns)
            if found and found.mode != new.mode:
                os.chmod(path, new.mode)


def _expect(disk: Disk, path: str, version: Version | None) -> None:
    if not same_content(disk.stat(path), version):
        raise ChangedError(path)
