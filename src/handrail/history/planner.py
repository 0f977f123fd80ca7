"""Working out what each path should become when recorded changes are taken back."""

from __future__ import annotations

import hashlib
import itertools
import time
from collections.abc import Collection, Iterable, Sequence

from handrail.history import merges, timeline
from handrail.history.attribution import Author
from handrail.history.changes import of_path as changes_of_path
from handrail.history.merges import ConflictError
from handrail.history.plans import ChangedBy, FileSteps, Skipped, SkipReason
from handrail.history.timeline import NetChange
from handrail.paths import within
from handrail.store import versions
from handrail.store.database import Store
from handrail.store.disk import Disk, Step
from handrail.store.progress import Progress
from handrail.store.versions import Kind, Version, same, same_content


class Planner:
    """The steps of a plan while it is made: `revert` or `put` adds them, and `plan_checks` weeds them out."""

    def __init__(self, store: Store, disk: Disk, track: Progress, *, force: bool = False, beside: str = "") -> None:
        """`beside` is the ending for a copy of the old version of a file that has changed since."""
        self.store, self.disk, self.track = store, disk, track
        self.force, self._beside = force, beside
        self.steps: dict[str, Step] = {}
        self.sidecars: list[Step] = []
        self.left: list[Skipped] = []
        self.changes: dict[str, list[NetChange]] = {}
        self.sources: list[str] = []
        self.contents: dict[str, bytes] = {}  # by digest
        self.forced: dict[str, ChangedBy] = {}
        self.going: Collection[str] = ()  # what is moved away before the steps are taken
        self.going_later: Collection[str] = ()  # and after them
        self.emptied: list[str] = []
        self._merged: set[str] = set()
        self._copies: dict[str, str] = {}

    def revert(self, changes: Iterable[NetChange], named: Collection[str] = ()) -> None:
        """Each path's changes are given oldest first."""
        for change in changes:
            self.changes.setdefault(change.path, []).append(change)
        for path, own in self.track(list(self.changes.items()), "Looking"):
            now = None if self.going and self.is_going(path) else self.disk.look(path)
            # Where nothing is, nothing can be lost.
            self._walk_back(own, now, own[-1].new if now is None and path in named and own[-1].old else now)

    def put(self, path: str, version: Version, content: bytes | None = None) -> None:
        """Make a path this version, whatever it is now. Give the `content` if the store does not have it."""
        wanted = version if content is None else self._with_content(version, content)
        self._set(path, self.disk.look(path), wanted, None)

    def leave(self, path: str, why: SkipReason, detail: str = "") -> None:
        self.steps.pop(path, None)
        self.left.append(Skipped(path, why, detail))

    def is_going(self, path: str) -> bool:
        return any(within(path, gone) for gone in self.going)

    def result(self) -> FileSteps:
        steps = self.steps
        needed = {new.digest for _, _, new in steps.values() if new} if self.contents else ()
        return FileSteps(
            [steps[path] for path in sorted(steps)],
            self.sidecars,
            self.sources,
            [content for digest, content in self.contents.items() if digest in needed],
            self._merged.intersection(steps),
            {path: by for path, by in self.forced.items() if path in steps},
            {copy: path for copy, path in self._copies.items() if copy in steps},
            {change.path for own in self.changes.values() for change in own if change.observed},
            self.emptied,
        )

    def _walk_back(self, changes: Sequence[NetChange], now: Version | None, wanted: Version | None) -> None:
        """Go back through a path's changes for as long as each can be taken out of what is then found."""
        path, source = changes[0].path, None
        for count in range(len(changes), 0, -1):
            change = changes[count - 1]
            is_as_left = same(wanted, change.new)
            if not is_as_left and any(same(wanted, earlier.old) for earlier in changes[:count]):
                continue  # it is back already
            if change.doubt and self.force and not all(earlier.doubt for earlier in changes[:count]):
                continue
            if change.doubt and (is_as_left or self.force):
                if not same(wanted, changes[0].old):
                    self.left.append(Skipped(path, change.doubt))
                break
            if is_as_left or self.force:
                if not is_as_left:
                    self.forced[path] = self._changed_by(path)
                wanted, source = change.old, change.source
                continue
            try:
                wanted, source = self._merge(wanted, change, on_disk=wanted is now), None
            except ConflictError as conflict:
                self._give_up(changes[:count], str(conflict), has_gone_back=not same(wanted, now))
                break
        self._set(path, now, wanted, source)

    def _set(self, path: str, now: Version | None, wanted: Version | None, source: str | None) -> None:
        if source and wanted and wanted.kind is Kind.FILE:
            wanted = versions.hash_version(source)
            self.sources.append(source)
        if not same(now, wanted):
            self.steps[path] = Step(path, now, wanted)

    def _merge(self, found: Version | None, change: NetChange, *, on_disk: bool) -> Version:
        """Return what `found` is without the change, or raise ConflictError."""
        old, new = change.old, change.new
        if change.doubt or not (found and old and new and found.kind is old.kind is new.kind is Kind.FILE):
            raise ConflictError("it has been deleted" if found is None else "")
        mode = old.mode if found.mode == new.mode else found.mode
        if same_content(old, new) or same_content(found, old):
            merged = found._replace(mode=mode)
        elif same_content(found, new) and not change.source:
            merged = old._replace(mode=mode)
        elif max(found.size, old.size, new.size) > merges.MAX_BYTES:
            raise ConflictError("it is too large to merge")
        else:
            merged = self._merge_text(found, change, on_disk)._replace(mode=mode)
        self._merged.add(change.path)
        return merged

    def _merge_text(self, found: Version, change: NetChange, on_disk: bool) -> Version:
        store = self.store
        now = self.contents.get(found.digest or "") or timeline.content(store, found, change.path if on_disk else None)
        before, after = timeline.content(store, change.old, change.source), timeline.content(store, change.new)
        if now is None or before is None or after is None:
            raise ConflictError("a version that merging needs was not saved")
        merged = merges.without_change(change.path, now, before=before, after=after)
        return found if merged == now else self._with_content(found, merged)

    def _with_content(self, version: Version, content: bytes) -> Version:
        digest = hashlib.sha256(content).hexdigest()
        self.contents[digest] = content
        return version._replace(digest=digest, size=len(content), mtime_ns=time.time_ns())

    def _give_up(self, changes: Sequence[NetChange], detail: str, *, has_gone_back: bool) -> None:
        """Say why these changes stay. If asked to, put what they replaced beside the file instead."""
        first, path = changes[0], changes[0].path
        if self._beside and first.old and first.old.kind in (Kind.FILE, Kind.LINK) and not changes[-1].doubt:
            names = (path + self._beside + (f"-{number}" if number > 1 else "") for number in itertools.count(1))
            copy = next(name for name in names if not (there := self.disk.look(name)) or same(there, first.old))
            self._copies[copy] = path
            self._set(copy, self.disk.look(copy), first.old, first.source)
        elif has_gone_back:
            self.left.append(Skipped(path, SkipReason.BETWEEN, detail))
        else:
            self.left.append(Skipped(path, SkipReason.CHANGED, detail, self._changed_by(path)))

    def _changed_by(self, path: str) -> ChangedBy:
        """Say who made a path what it is now, even if a rewind and its redo have come in between."""
        now, known = self.disk.look(path), changes_of_path(self.store, path)
        makers = [one for one in known if same(one.new, now)] if known and same(known[-1].new, now) else []
        if not makers:  # no point has seen it, so no agent was at work
            return ChangedBy(Author.PERSON, None, now.mtime_ns / 1e9 if now else None)
        maker = next((one for one in reversed(makers) if one.author is not Author.REWIND), makers[-1])
        return ChangedBy(maker.author, maker.turn, maker.at)
