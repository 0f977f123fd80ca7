"""Where a file's content came from: this conversation, or the person."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from handrail.git import generated
from handrail.git.generated import Generated
from handrail.history import changes, roots, timeline
from handrail.history.attribution import Attribution, Author
from handrail.history.changes import Change
from handrail.history.turns import CurrentTurn
from handrail.model import Effect
from handrail.paths import lineage
from handrail.store import versions
from handrail.store.database import Store
from handrail.store.versions import Kind, Version, same_content
from handrail.system import files
from handrail.system.identity import birth
from handrail.system.walk import walk

CLOCK_SECONDS = 0.02  # by which a file's time may lag behind the clock


def predates(script: str, started: float) -> bool:
    """Tell whether a file has stood as it is since before the conversation."""
    try:
        info = os.stat(script)
    except OSError:
        return False
    return max(info.st_mtime, info.st_ctime) < started


def own_work(store: Store, current: CurrentTurn, effects: Iterable[Effect]) -> set[Effect]:
    """Return the effects that take away only what the conversation made, from nothing or from what git holds."""
    past, traced = Past(store, current.conversation), {}
    for effect in effects:
        if not effect.bound and (origins := past.origins_under(effect.path)) is not None:
            traced[effect] = origins
    held = in_git(store, {path: origin for origins in traced.values() for path, origin in origins.items()})
    return {effect for effect, origins in traced.items() if held.issuperset(origins)}


def in_git(store: Store, origins: Mapping[str, Version]) -> set[str]:
    """Return the paths of which git holds the given version."""
    return timeline.in_git(store, (timeline.NetChange(path, version, None) for path, version in origins.items()))


class Past:
    """What one conversation has done to files."""

    def __init__(self, store: Store, conversation: int) -> None:
        self._store, self._conversation = store, conversation

    def origin(self, path: str, version: Version, before: int | None = None) -> Version | None:
        """Return what a version was before the conversation's unbroken run of changes to it; None if it made the file.

        Only changes before the point `before` count. Moving a file is not making it, so a move is followed.
        """
        found: Version | None = version
        for change in changes.back_from(self._store, path, before):
            if found is None or not same_content(change.new, found):
                break
            if not self._is_own(change):
                if same_content(change.old, change.new) or change.doubt is Attribution.CONTESTED:
                    continue
                break
            if (source := self._source(change)) and source.old:
                return self.origin(source.path, source.old, min(source.point, change.point))
            # What is new under this name, but older than the conversation, has been moved in from elsewhere.
            if not change.old and found.kind is Kind.FILE and found.mtime_ns / 1e9 < self._started - CLOCK_SECONDS:
                break
            found = change.old
        return found

    def has_changed(self, path: str) -> bool:
        return any(map(self._is_own, changes.back_from(self._store, path)))

    def origins_under(self, top: str) -> dict[str, Version] | None:
        """Return what the files at and under a path started from, or None as soon as one is not the conversation's."""
        origins, is_empty = {}, True
        for path in _files(top):
            is_empty = False
            if not (version := self._now(path)):
                return None
            if (origin := self.origin(path, version)) is version:
                if not self._was_made_unseen(path, version):
                    return None
            elif origin:
                origins[path] = origin
        if is_empty and (folder := versions.stat_version(top)):
            return {} if self.origin(top, folder) is None or self._was_made_unseen(top, folder) else None
        return origins

    def _now(self, path: str) -> Version | None:
        """Describe a file. It is read only if the conversation has left it with this size at another time."""
        version, last = versions.stat_version(path), timeline.last_change(self._store, path)
        if version and last and last.new and last.new.size == version.size and self._is_own(last):
            return versions.hash_version(path, self._store)
        return version

    def _was_made_unseen(self, path: str, version: Version) -> bool:
        """Where no point looks, as in `/tmp`, go by the times: it was made and last written during the calls."""
        if timeline.last_change(self._store, path) or not self.was_in_a_call(version.mtime_ns / 1e9):
            return False
        if born := birth(path):
            return self.was_in_a_call(born)
        folders = ((above, versions.stat_version(above)) for above in lineage(os.path.dirname(path)))
        return any(folder and self.origin(above, folder) is None for above, folder in folders)

    def _is_own(self, change: Change) -> bool:
        if change.author is Author.PERSON and change.new and not change.old:
            # What is new in the home folder is put down to no turn, so go by its time.
            return self.was_in_a_call(change.new.mtime_ns / 1e9) and not roots.whole_around(self._store, change.path)
        return change.turn in self._turns and (
            not change.doubt or (change.doubt is Attribution.JOB and change.foreseen)
        )

    def _source(self, change: Change) -> Change | None:
        """Return the change by which the same call took this content away from another path."""
        if not (change.new and change.new.digest and change.new.size):
            return None
        taken = "old_digest = ? AND +call = ? AND changes.id != ?"
        return next(iter(changes.select(self._store, taken, change.new.digest, change.call, change.id)), None)

    def was_in_a_call(self, moment: float, slack: float = CLOCK_SECONDS) -> bool:
        """Tell whether a call of the conversation was open at a moment, which may be early by `slack`."""
        return any(opened - slack <= moment <= closed for opened, closed in self._calls)

    @cached_property
    def _turns(self) -> set[int]:
        return {row[0] for row in self._store.rows("SELECT id FROM turns WHERE conversation = ?", self._conversation)}

    @cached_property
    def _started(self) -> float:
        return float(self._store.value("SELECT started FROM conversations WHERE id = ?", self._conversation))

    @cached_property
    def _calls(self) -> list[tuple[float, float]]:
        own = "SELECT opened, closed FROM turns JOIN calls ON turn = turns.id WHERE conversation = ?"
        rows = self._store.rows(f"{own} AND writes AND state IN ('running', 'done')", self._conversation)
        return [(opened, closed or math.inf) for opened, closed in rows]


def _files(top: str) -> Iterator[str]:
    """Yield all but the folders, and what is in caches. One that cannot be listed is yielded, and is nobody's work."""
    for path, found in walk(top, enters=lambda folder: generated.kind_of(folder) is not Generated.CACHE):
        if isinstance(found, OSError) or not files.is_folder(found):
            yield path
