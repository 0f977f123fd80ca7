"""The first half of a scan: finding what has changed on the disk, without saving any of it."""

from __future__ import annotations

import errno
import math
import os
import stat
import time
from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from enum import IntEnum
from typing import NamedTuple

from handrail.git import generated
from handrail.git.generated import Generated
from handrail.paths import lineage, within
from handrail.store import blobs, folders, sqlite_files, trees, versions
from handrail.store.blobs import Writer
from handrail.store.folders import OpenFolder
from handrail.store.scope import Scope, Treatment
from handrail.store.trees import Entry, Mark
from handrail.store.versions import Kind, Version
from handrail.system import files, stamps, walk

MAX_DEPTH = 200
FILES_PER_SECOND = 10_000  # no more work is taken up again than could be saved at this rate

_EMPTY_FOLDER = Entry(Version(Kind.FOLDER), listing=trees.EMPTY)

Statuses = dict[str, os.stat_result]


class Stage(IntEnum):
    NAMED = 0
    SOURCES = 1
    GENERATED = 2


# The share of the time after which no more is looked at: of folders that are new, and of those that may have lost
# something. The rest of the time is for saving.
_LOOK_UNTIL = {Stage.NAMED: (0.5, 0.6), Stage.SOURCES: (0.4, 0.6), Stage.GENERATED: (0.7, 1.0)}


class Wanted(NamedTuple):
    """A file to save. Until it is, its folder lists it as a minor one for which there was no time."""

    folder: OpenFolder
    name: str
    entry: Entry
    before: Entry | None

    @property
    def path(self) -> str:
        return self.folder.path.rstrip(os.sep) + os.sep + self.name


class Survey:
    def __init__(self, writer: Writer, root: str, scope: Scope, damaged: Collection[str]) -> None:
        self._writer, self._scope, self._damaged = writer, scope, damaged
        self._began = time.time_ns()
        self._state = os.stat(writer.store.root)
        self._resumes = scope.background or scope.seconds == math.inf
        named = {path for path in scope.named if within(path, root)}
        self._named = named | {main for path in named if (main := sqlite_files.main_file(path))}
        self._changed = {*(scope.changed or ()), *damaged, *map(os.path.dirname, (*self._named, *damaged))}
        self._toward_named = _ways(self._named, root)
        self._toward_changed = _ways(self._changed, root)
        self._waiting: dict[Stage, deque[OpenFolder]] = {stage: deque() for stage in Stage}
        self.wanted: dict[Stage, list[Wanted]] = {stage: [] for stage in Stage}
        self.looked_everywhere = True
        self.entries = 0  # in the folders that have been listed
        self._wanted_count = 0

    def open(self, root: str, before: Entry | None) -> OpenFolder | None:
        """Return the root's folder, or None if it is not there to be looked at."""
        found = files.status(root)
        if not found or not files.is_folder(found) or within(root, os.path.realpath(self._writer.store.root)):
            return None
        top = OpenFolder(self._writer.store, root, _version(found), before, named=root in self._named)
        top.sparse = self._scope.sparse and not top.named and (not before or trees.summary_of(before).sparse)
        is_new = not before or bool(before.gap) or not before.summary
        top.deep = top.named or (not self._scope.sparse and (self._scope.changed is None or is_new))
        self._waiting[Stage.NAMED if self._named else Stage.SOURCES].append(top)
        return top

    def look(self, stage: Stage, deadline: float = math.inf) -> None:
        """Look at the folders of a stage, the shallowest first. After `deadline`, only at those that are not new."""
        waiting, (for_new, for_known) = self._waiting[stage], _LOOK_UNTIL[stage]
        while waiting:
            folder = waiting.popleft()
            if folder.resumed and self._wanted_count > self._scope.seconds * FILES_PER_SECOND:
                folder.stamp = folder.before.stamp if folder.before else ""
                continue
            spent = self._writer.spent
            is_new = not folder.named and (not folder.before or folder.before.listing == trees.EMPTY)
            if spent > for_known or (is_new and (spent > for_new or time.monotonic() > deadline)):
                folder.gap, self.looked_everywhere = blobs.OUT_OF_TIME, False
            elif is_new and self.entries > self._scope.most:
                folder.gap = trees.TOO_MANY
            elif folder.depth > MAX_DEPTH:
                folder.gap = "it lies too deep"
            else:
                try:
                    self._look_at(folder)
                except (FileNotFoundError, NotADirectoryError):
                    folder.listing = {}  # it has only just gone
                except OSError as error:
                    folder.gap = files.cause(error)

    def _look_at(self, folder: OpenFolder) -> None:
        if folder.sparse:
            self._look_at_named(folder)
        elif folder.deep or folder.path in self._changed or not self._pass_through(folder):
            self._list(folder)

    def _pass_through(self, folder: OpenFolder) -> bool:
        """Go on to the folders in an unchanged one that need a look. Return False if it has changed after all."""
        names = {*self._toward_changed.get(folder.path, ()), *self._toward_named.get(folder.path, ())}
        if self._has_work(folder.before):
            names = names | {name for name, entry in folder.earlier.items() if self._has_work(entry)}
        found = _statuses(folder.path, names)
        known = {name for name in names if versions.is_folder(folder.earlier.get(name, trees.LEFT_OUT).version)}
        if known != names or known != {name for name, one in found.items() if files.is_folder(one)} or folder.deep:
            return False
        folder.stamp = folder.before.stamp if folder.before else ""
        for name, one in found.items():
            self._subfolder(folder, name, one)
        return True

    def _has_work(self, entry: Entry | None) -> bool:
        if entry and not entry.summary:
            return entry == trees.UNSEEN or (entry.gap == blobs.OUT_OF_TIME and (self._resumes or not entry.minor))
        marks = trees.summary_of(entry).marks
        return Mark.URGENT in marks or (self._resumes and Mark.PENDING in marks)

    def _list(self, folder: OpenFolder) -> None:
        found = walk.list_folder(folder.path)
        if self._scope.leaves_out and self._scope.leaves_out(folder.path, found):
            folder.is_left_out, folder.listing = True, {}
            return
        self.entries += len(found)
        below = [name for name, one in found.items() if stat.S_ISDIR(one.st_mode) and not files.is_link(one)]
        others = dict(found) if below else found
        for name in below:
            del others[name]
        folder.stamp = stamps.joint_stamp([*found, (folder.generated or "") + self._scope.rules], others.values())
        # A folder in which nothing has changed costs no more than this.
        is_same = bool(folder.before and folder.before.stamp == folder.stamp)
        if not is_same or folder.named or folder.path in self._changed or (below and not folder.earlier):
            folder.listing = {}
            self._files(folder, others, others)
        for name in below:
            self._subfolder(folder, name, found[name])

    def _look_at_named(self, folder: OpenFolder) -> None:
        names = {name for name, old in folder.earlier.items() if self._has_work(old)}
        names.update(self._toward_named.get(folder.path, ()))
        found = _statuses(folder.path, {*names, *(one for name in names for one in sqlite_files.sidecars(name))})
        listing = folder.edited()
        for name in sorted(names):
            if name not in found:
                listing[name] = trees.ABSENT
            elif files.is_folder(found[name]):
                self._subfolder(folder, name, found[name])
            else:
                listing.pop(name, None)
                self._files(folder, {name: found[name]}, found)

    def _subfolder(self, parent: OpenFolder, name: str, found: os.stat_result) -> None:
        path, scope, old = os.path.join(parent.path, name), self._scope, parent.earlier.get(name)
        is_left_out = (name == ".git" and not scope.sparse) or _is_draft(name) or os.path.samestat(found, self._state)
        if is_left_out or files.is_placeholder(found) or (scope.select and scope.select(path, found) is Treatment.SKIP):
            return _set(parent, name, trees.LEFT_OUT)
        kind, summary = _kind(parent, name, path), trees.summary_of(old)
        before = self._before(parent, old)
        is_on_the_way = path in self._toward_named
        if kind is Generated.CACHE and not is_on_the_way and not (before and summary.sparse):
            return _set(parent, name, trees.LEFT_OUT)
        folder = OpenFolder(parent.store, path, _version(found), before, kind, depth=parent.depth + 1)
        folder.named = parent.named or path in self._named
        was_whole = bool(old and old.listing and not summary.sparse)
        is_asked_for = path in self._named or bool(old and old.summary and not summary.sparse)
        folder.sparse = kind is Generated.CACHE or (parent.sparse and not is_asked_for)
        is_stale = not was_whole or not old or not old.summary or bool(old.gap) or kind != summary.generated
        folder.deep = not folder.sparse and (parent.deep or folder.named or is_stale)
        is_touched = is_on_the_way or path in self._toward_changed or path in self._changed
        if old and before and not (folder.deep or is_touched or self._has_work(old)):
            return _set(parent, name, old._replace(version=folder.version))
        parent.children[name] = folder
        is_due = folder.deep or folder.sparse or is_touched or Mark.URGENT in summary.marks
        folder.resumed = bool(before) and not is_due
        if folder.resumed:  # depth first, so that few folders are opened in vain
            return self._waiting[Stage.GENERATED if kind else Stage.SOURCES].appendleft(folder)
        if is_on_the_way or (folder.named and not kind):
            return self._waiting[Stage.NAMED].append(folder)
        return self._waiting[Stage.GENERATED if kind else Stage.SOURCES].append(folder)

    @staticmethod
    def _before(parent: OpenFolder, old: Entry | None) -> Entry | None:
        """Return what a folder held. One that was not there held nothing, so all that is found in it is new."""
        if old and old.version.kind in (Kind.FOLDER, Kind.OMITTED, Kind.UNSEEN):
            return old if old.listing else None
        is_known = old or (parent.before and not trees.summary_of(parent.before).sparse)
        return _EMPTY_FOLDER if is_known else None

    def _files(self, folder: OpenFolder, found: Statuses, beside: Statuses) -> None:
        listing, earlier, select = folder.edited(), folder.earlier, self._scope.select
        prefix = folder.path.rstrip(os.sep) + os.sep
        databases = _databases(prefix, beside)
        has_named = folder.named or folder.path in self._toward_named
        is_same_kind = folder.generated == trees.summary_of(folder.before).generated
        for name, one in found.items():
            if (databases and sqlite_files.main_file(name) in databases) or _is_draft(name):
                continue
            path, old = prefix + name, earlier.get(name)
            treatment = select(path, one) if select else Treatment.SAVE
            if treatment is Treatment.SKIP:
                listing[name] = trees.LEFT_OUT
                continue
            stamp = self._stamp(name, one, beside) if name in databases else stamps.stamp(one)
            is_named = has_named and (path in self._named or (folder.named and not folder.generated))
            if old and old.stamp == stamp and is_same_kind and self._stands(path, old, treatment, is_named):
                listing[name] = old
                continue
            if stamps.is_racy(one, self._began):
                stamp = trees.RACY + stamp
            listing[name] = entry = self._entry(path, one, stamp, treatment)
            if entry.gap is blobs.OUT_OF_TIME:
                stage = Stage.NAMED if is_named else Stage.GENERATED if folder.generated else Stage.SOURCES
                self._wanted_count += 1
                self.wanted[stage].append(Wanted(folder, name, entry, old))

    def _stamp(self, name: str, found: os.stat_result, beside: Statuses) -> str:
        """Return a database's stamp, with those of its logs."""
        logs = [log for suffix in ("-wal", "-journal") if (log := beside.get(name + suffix)) and log.st_size]
        racy = trees.RACY if any(stamps.is_racy(log, self._began) for log in logs) else ""
        return racy + "+".join(map(stamps.stamp, (found, *logs)))

    def _stands(self, path: str, old: Entry, treatment: Treatment, is_named: bool) -> bool:
        """Tell whether the entry of a file that has not changed can stay as it is."""
        if old.stamp.startswith(trees.RACY) or path in self._damaged or folders.is_retried(old):
            return False
        if old.version.kind is Kind.FILE and (treatment is Treatment.HASH) != (old.gap == trees.HASH_ONLY):
            return old.gap == versions.PLACEHOLDER
        if not is_named or old.version.kind is not Kind.FILE or treatment is Treatment.HASH:
            return True
        return bool(old.version.digest and blobs.verify(self._writer.store, old.version.digest))

    def _entry(self, path: str, found: os.stat_result, stamp: str, treatment: Treatment) -> Entry:
        try:
            version = versions.describe(path, found)
        except OSError as error:
            return Entry(Version(Kind.UNSEEN), gap=files.cause(error))
        if version.kind is not Kind.FILE:
            return Entry(version, stamp)
        if files.is_placeholder(found):
            return Entry(version, stamp, gap=versions.PLACEHOLDER, minor=True)
        if treatment is Treatment.HASH:
            checksum = versions.digest_of(versions.hash_version(path, self._writer.store))
            return Entry(version, stamp, gap=trees.HASH_ONLY, minor=True, checksum=checksum)
        if found.st_nlink > 1 and versions.is_state(self._writer.store, path, found):
            return trees.LEFT_OUT
        return Entry(version, stamp, None, blobs.OUT_OF_TIME, True)


def _kind(parent: OpenFolder, name: str, path: str) -> Generated | None:
    if name not in generated.NAMES or parent.generated is Generated.CACHE:
        return parent.generated
    if parent.generated:
        return Generated.CACHE if generated.NAMES[name] is Generated.CACHE else parent.generated
    return generated.kind_of(path)


def _set(folder: OpenFolder, name: str, entry: Entry) -> None:
    if folder.listing is not None or folder.earlier.get(name) != entry:
        folder.edited()[name] = entry


def _version(found: os.stat_result) -> Version:
    return Version(Kind.FOLDER, None, 0, stat.S_IMODE(found.st_mode), found.st_mtime_ns)


def _is_draft(name: str) -> bool:
    return name.startswith(".handrail-") and name.endswith(".tmp")


def _databases(prefix: str, found: Statuses) -> set[str]:
    """Return the names of the SQLite databases that have files beside them."""
    mains = {sqlite_files.main_file(name) for name in found if name.endswith(sqlite_files.SUFFIXES)}
    # A file with other links may be Handrail's own database, which must not be opened.
    return {
        name
        for name in mains
        if name in found and found[name].st_nlink == 1 and sqlite_files.is_database(prefix + name)
    }


def _statuses(folder: str, names: Iterable[str]) -> Statuses:
    found = {}
    for name in names:
        try:
            if one := files.status(os.path.join(folder, name)):
                found[name] = one
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
    return found


def _ways(paths: Iterable[str], root: str) -> dict[str, set[str]]:
    """Return, for each folder above some paths, the names in it that lead to them."""
    ways: defaultdict[str, set[str]] = defaultdict(set)
    for path in paths:
        for one in lineage(path) if within(path, root) else ():
            folder, name = os.path.split(one)
            if len(one) <= len(root) or name in ways[folder]:
                break
            ways[folder].add(name)
    return ways
