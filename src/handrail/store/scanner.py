"""Saving targets as a tree, reading only the files that may have changed."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from handrail import wording
from handrail.paths import GENERATED
from handrail.store import blobs, targets, trees, versions
from handrail.store.blobs import UnsavableError, Writer
from handrail.store.generated import Generated, ScanCache
from handrail.store.targets import Reach, Target
from handrail.store.trees import Entry, Tree
from handrail.store.versions import Kind, Unsaved, Version
from handrail.system import files

MAX_DEPTH = 200
MAX_OPTIONAL_BYTES = 256 * 1024**2  # of a file that the call is not foreseen to destroy
GENERATED_FILES, GENERATED_BYTES = 5000, 100 * 1024**2  # of generated folders, saved for one call
# How much of the store may be full after saving a file, by whether it is required and whether it is large.
SHARES = {(True, False): 1.0, (True, True): 0.95, (False, False): 0.9, (False, True): 0.5}

_LEFT_OUT = Entry(Version(Kind.OMITTED))
_facts = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


class Scan(NamedTuple):
    tree: str | None
    gaps: list[Unsaved]
    kept: list[str]  # the folders that were saved in spite of a generated name


class _Large(NamedTuple):
    optional: bool
    size: int
    path: str
    entry: Entry


def scan(
    writer: Writer, wanted: Sequence[Target], earlier: Tree, memory: ScanCache | None = None, keep: Iterable[str] = ()
) -> Scan:
    """Save the targets, until the writer's deadline. The folders in `keep` are never taken for generated ones."""
    return _Scanner(writer, earlier, memory or ScanCache(), frozenset(keep)).run(wanted)


class _Scanner:
    def __init__(self, writer: Writer, earlier: Tree, memory: ScanCache, keep: frozenset[str]) -> None:
        self._writer, self._earlier, self._memory, self._keep = writer, earlier, memory, keep
        self._generated = Generated(memory)
        self._state = os.path.realpath(writer.store.root)
        self._began = time.time_ns()
        self._allowance = (GENERATED_FILES, GENERATED_BYTES)
        self._gaps: list[Unsaved] = []
        self._kept: list[str] = []
        # Large files wait until last, so that they cannot use up the time. So do the folders above them.
        self._large: list[_Large] = []
        self._unwritten: dict[str, dict[str, Entry]] = {}

    def run(self, wanted: Sequence[Target]) -> Scan:
        roots: dict[str, Entry] = {}
        for required in (True, False):
            with self._writer.sharing(SHARES[required, False]):
                roots |= {one.path: entry for one in wanted if one.required == required and (entry := self._root(one))}
        saved: dict[str, Entry] = {}
        for optional, _, path, entry in sorted(self._large):
            with self._writer.sharing(SHARES[not optional, True]):
                saved[path] = saved.get(path) or self._save(path, entry)
        roots = {path: self._completed(path, entry, saved) for path, entry in roots.items()}
        return Scan(trees.write(self._writer, roots) if roots else None, self._gaps, self._kept)

    def _root(self, target: Target) -> Entry | None:
        path = target.path
        try:
            if files.obstacle(path) or not (found := files.status(path)):
                return None
        except OSError as error:
            return self._gap(path, Entry(Version(Kind.UNSEEN)), files.cause(error))
        if not files.is_folder(found):
            return self._leaf(target, path, found, self._earlier.entry(path))
        if not target.reach:
            return Entry(versions.describe(path, found))
        if (target.foreseen or target.required) and path not in self._keep and self._generated.covers(path):
            if not self._affords(path):
                return self._too_large(path)
            self._kept.append(path)
            target = target._replace(required=False)
            return self._folder(target, path, found, 0, generated=True)
        return self._folder(target, path, found, 0, generated=path in self._keep)

    def _subfolder(
        self, target: Target, path: str, name: str, found: os.stat_result, depth: int, generated: bool
    ) -> Entry:
        if path == self._state or (name == ".git" and target.reach is Reach.SOURCES):
            return _LEFT_OUT
        if name in GENERATED:
            if not generated and path not in self._keep and self._generated.is_folder(path):
                if target.reach is Reach.SOURCES:
                    return _LEFT_OUT._replace(gap="it is a generated folder")
                if not self._affords(path):
                    return self._too_large(path)
                generated = True
            self._kept.append(path)
        return self._folder(target, path, found, depth, generated)

    def _folder(self, target: Target, path: str, found: os.stat_result, depth: int, generated: bool) -> Entry:
        """`generated` says that the folder is part of a generated one that is being saved."""
        version = Version(Kind.FOLDER, None, 0, stat.S_IMODE(found.st_mode), found.st_mtime_ns)
        try:
            if depth > MAX_DEPTH:
                raise UnsavableError("it lies too deep")
            # However much is new, the last of the time goes to what may have been lost.
            if self._writer.out_of_time and (self._writer.past_deadline or not self._earlier.listing(path)):
                raise UnsavableError(blobs.OUT_OF_TIME)
            names, stats = _list(path)
        except (OSError, UnsavableError) as error:
            earlier = self._earlier.entry(path)
            return self._gap(path, Entry(version, listing=earlier.listing if earlier else None), files.cause(error))

        # A workspace in which nothing has changed costs only these lines, for each folder.
        waiting, prefix = len(self._large), path.rstrip(os.sep) + os.sep
        listing, below = {}, ""
        for name, one in zip(names, stats, strict=True):
            if stat.S_ISDIR(one.st_mode) and not files.is_link(one):
                folder = listing[name] = self._subfolder(target, prefix + name, name, one, depth + 1, generated)
                below += f"{folder.listing}{folder.gap}"
        # Numbers hash alike in every process, unlike strings.
        key = ScanCache.key(path, str(hash(tuple(map(_facts, stats)))), below, *names)
        if len(self._large) == waiting and (digest := self._memory.recall(key)):
            return Entry(version, "", digest)

        before, trusted = self._earlier.listing(path), True
        for name, one in zip(names, stats, strict=True):
            if name not in listing and (entry := self._leaf(target, prefix + name, one, before.get(name))):
                listing[name] = entry
                trusted = trusted and bool(entry.stamp) and not entry.gap
        if len(self._large) > waiting:
            self._unwritten[path] = listing
            return Entry(version)
        digest = trees.write(self._writer, listing)
        if trusted:
            self._memory.current[key] = digest
        return Entry(version, "", digest)

    def _leaf(self, target: Target, path: str, found: os.stat_result, before: Entry | None) -> Entry | None:
        stamp = "" if _is_racy(found, self._began) else "{:x}.{:x}.{:x}.{:x}.{:x}".format(*_facts(found))
        # What is about to be destroyed is read afresh, which also mends a damaged copy.
        if before and stamp and before.stamp == stamp and not before.gap and not (target.required and target.foreseen):
            return before
        try:
            entry = Entry(versions.describe(path, found), stamp)
        except OSError as error:
            return self._gap(path, Entry(Version(Kind.UNSEEN)), files.cause(error))
        if entry.version.kind is not Kind.FILE:
            return entry
        if found.st_size <= blobs.SMALL:
            return self._save(path, entry)
        if not target.required and found.st_size > (limit := self._optional_limit()):
            reason = f"it is too large to save on the off chance (over {wording.size(limit)})"
            return self._gap(path, entry, reason)
        self._large.append(_Large(not target.required, found.st_size, path, entry))
        return entry

    def _save(self, path: str, entry: Entry) -> Entry:
        try:
            return Entry(versions.save_file(self._writer, path), entry.stamp)
        except UnsavableError as error:
            return self._gap(path, entry, str(error))

    def _completed(self, path: str, entry: Entry, saved: dict[str, Entry]) -> Entry:
        if (listing := self._unwritten.get(path)) is None or not versions.is_folder(entry.version):
            return saved.get(path, entry)
        whole = {name: self._completed(os.path.join(path, name), one, saved) for name, one in listing.items()}
        return entry._replace(listing=trees.write(self._writer, whole))

    def _optional_limit(self) -> int:
        return max(blobs.SMALL, min(MAX_OPTIONAL_BYTES, blobs.free_bytes(self._state) // 10))

    def _affords(self, folder: str) -> bool:
        """Take a generated folder out of the allowance, if it fits."""
        count, size = self._allowance
        for _, found in targets.walk(folder):
            count, size = count - 1, size - (0 if isinstance(found, OSError) else found.st_size)
            if count < 0 or size < 0:
                return False
        self._allowance = (count, size)
        return True

    def _too_large(self, folder: str) -> Entry:
        return self._gap(folder, _LEFT_OUT, "it is generated, and too large to be worth saving")

    def _gap(self, path: str, entry: Entry, reason: str) -> Entry:
        self._gaps.append(Unsaved(path, reason))
        return entry._replace(gap=reason)


def _list(folder: str) -> tuple[list[str], list[os.stat_result]]:
    # Through a descriptor, the system need not resolve the folder's path again for each name in it.
    descriptor = None if files.WINDOWS else os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        names, stats = [], []
        with os.scandir(folder if descriptor is None else descriptor) as entries:
            for entry in entries:
                try:
                    # Windows' listing lacks the file's id, without which two files that swap names can look unchanged.
                    stats.append(os.lstat(entry) if files.WINDOWS else entry.stat(follow_symlinks=False))
                except FileNotFoundError:
                    continue
                names.append(entry.name)
        return names, stats
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _is_racy(found: os.stat_result, now: int) -> bool:
    """Tell whether a file could change again within the same tick of its disk's clock, and so show no sign of it."""
    changed = found.st_mtime_ns if files.WINDOWS else found.st_ctime_ns
    return changed > now - (50_000_000 if changed % 1_000_000_000 else 2_100_000_000)
