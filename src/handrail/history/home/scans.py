"""Saving the selection of the home folder as a tree, in order and within its allowance."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Collection, Iterator
from functools import cache
from itertools import takewhile

from handrail import secrets
from handrail.git import held, repository
from handrail.history.home import ranking, records
from handrail.history.home.ranking import HomeFile
from handrail.history.home.records import Home
from handrail.history.home.selection import MAX_SECRET, Group, Selection
from handrail.store import blobs, scans, trees, versions
from handrail.store.blobs import NotCopiedError, UnsavableError, Writer
from handrail.store.database import to_json
from handrail.store.folders import OpenFolder
from handrail.store.progress import Progress, no_progress
from handrail.store.scope import Scan, Scope, Treatment
from handrail.store.survey import Stage, Survey, Wanted
from handrail.store.trees import Entry
from handrail.store.versions import Kind

FEW_ENTRIES = 2000  # a home with no more is saved at once
LOOKED_AT = 4  # times as many entries as the allowance has files, and no fewer than the default has
LEAST_LOOKED_AT = 400_000
CHOICE_SECONDS = 86400  # after which what was left out gets another chance


class HomeScan:
    """Looks when it is made. Then `save` each group in turn, and `finish`."""

    def __init__(self, writer: Writer, home: Home, selection: Selection, earlier: str | None, *, hurried: bool) -> None:
        self._writer, self._selection, self._earlier = writer, selection, earlier
        self._top_of = cache(repository.top_of)
        self.repositories: list[str] = []
        self.secrets: list[str] = []  # those met in folders in which something has changed
        self.files, self.size, self.chosen = home.files, home.size, home.chosen
        self._allowance = records.allowance(writer.store, home.settings, home.size)
        self._scope = Scope(
            select=self._select,
            leaves_out=self._leaves_out,
            rules=f"{zlib.crc32(to_json(home.rules).encode()):x}",
            most=max(self._allowance.files * LOOKED_AT, LEAST_LOOKED_AT),
        )
        self.survey = Survey(writer, selection.home, self._scope, ())
        self._top = self.survey.open(selection.home, scans.top_of(writer.store, earlier))
        self.survey.look(Stage.SOURCES)
        wanted = self.survey.wanted[Stage.SOURCES]
        self._wanted = {one.path: one for one in wanted if not self._is_refused(one)}
        self._waiting = self._order(hurried=hurried and self.survey.entries > FEW_ENTRIES)

    def save(self, last: Group, track: Progress = no_progress) -> None:
        """Save the files up to the first that lies in a later group."""
        writer, due = self._writer, list(takewhile(lambda one: one.group <= last, self._waiting))
        del self._waiting[: len(due)]
        with writer.sharing(scans.GENERATED_SHARE), writer.refusing(secrets.holds_private_key):
            for file in track(due, "Saving your home folder"):
                if writer.out_of_time:
                    break
                one = self._wanted.pop(file.path)
                one.folder.edited()[one.name] = entry = self._saved(one)
                if entry.version.digest:
                    self.files, self.size = self.files + 1, self.size + entry.version.size

    def finish(self) -> Scan:
        return scans.concluded(self._writer, self._selection.home, self._earlier, self._top, self.survey, self._scope)

    def _select(self, path: str, found: os.stat_result) -> Treatment:
        if (treatment := self._selection.treatment(path, found)) is Treatment.HASH:
            self.secrets.append(path)
        return treatment

    def _leaves_out(self, folder: str, names: Collection[str]) -> bool:
        if self._selection.why_marked(folder, names):
            return True
        if ".git" in names:
            self.repositories.append(folder)
        return False

    def _is_refused(self, one: Wanted) -> bool:
        """Mark a file that is never copied, whatever the room."""
        version, gap = one.entry.version, ""
        if version.size > MAX_SECRET and self._selection.is_secret(one.path, version.mode, version.size):
            gap = trees.LARGE_SECRET
        elif version.size > min(self._selection.largest(one.path), self._writer.max_file):
            gap = trees.TOO_LARGE_FOR_HOME
        if gap:
            one.folder.edited()[one.name] = one.entry._replace(gap=gap)
        return bool(gap)

    def _order(self, *, hurried: bool) -> list[HomeFile]:
        """Return what to save now. Choosing from among all files takes long, so a host never waits for it."""
        wanted, most = list(self._wanted.values()), self._allowance
        size = sum(one.entry.version.size for one in wanted)
        fits = self.files + len(wanted) <= most.files and self.size + size <= most.size
        if hurried or self._writer.out_of_time:
            # What has just been replaced comes first, since that is compared with what it was.
            replacing = {one.path for one in wanted if one.before and one.before.version.digest}
            found = (
                one._replace(group=Group.SETTINGS) if one.path in replacing else one
                for one in self._described(wanted, asks_git=False)
            )
            return ranking.ordered(one for one in found if fits or one.group is Group.SETTINGS)
        if fits and abs(time.time() - self.chosen) < CHOICE_SECONDS:
            return ranking.ordered(self._described(wanted, asks_git=len(wanted) > FEW_ENTRIES))
        return self._choose_from_all()

    def _choose_from_all(self) -> list[HomeFile]:
        every = {one.path: self._wanted.get(one.path, one) for one in _copyable(self._top)} if self._top else {}
        size = sum(one.entry.version.size for one in every.values())
        asks_git = len(every) > min(FEW_ENTRIES, self._allowance.files) or size > self._allowance.size
        kept = ranking.choose(self._described(list(every.values()), asks_git=asks_git), self._allowance)
        self._wanted = {one.path: every.pop(one.path) for one in kept}
        for one in every.values():
            if one.entry.gap != trees.PAST_HOME_ALLOWANCE:
                version = one.entry.version._replace(digest=None)
                one.folder.edited()[one.name] = Entry(version, one.entry.stamp, None, trees.PAST_HOME_ALLOWANCE, True)
        for one in self._wanted.values():
            if one.entry.gap == trees.PAST_HOME_ALLOWANCE:
                one.folder.edited()[one.name] = one.entry._replace(gap=blobs.OUT_OF_TIME)
        saved = [one for one in kept if self._wanted[one.path].entry.version.digest]
        self.files, self.size, self.chosen = len(saved), sum(one.size for one in saved), time.time()
        return [one for one in kept if not self._wanted[one.path].entry.version.digest]

    def _described(self, wanted: list[Wanted], *, asks_git: bool) -> Iterator[HomeFile]:
        selection = self._selection
        in_git = held.unchanged([(one.folder.path, one.name) for one in wanted]) if asks_git else [False] * len(wanted)
        for one, is_held in zip(wanted, in_git, strict=True):
            path, version = one.path, one.entry.version
            top = self._top_of(one.folder.path) or ""
            project = top if len(top) > len(selection.home) else ""
            if selection.is_settings(path, version.size):
                group = Group.SETTINGS
            else:
                group = Group.HELD if is_held else Group.PROJECTS if project else Group.DOCUMENTS
            yield HomeFile(path, group, version.size, version.mtime_ns, project or selection.application(path) or "")

    def _saved(self, one: Wanted) -> Entry:
        seen = one.entry
        try:
            return scans.saved(self._writer, one)
        except NotCopiedError:
            self.secrets.append(one.path)
            checksum = versions.digest_of(versions.hash_version(one.path, self._writer.store))
            return Entry(seen.version, seen.stamp, gap=trees.HASH_ONLY, minor=True, checksum=checksum)
        except UnsavableError as error:
            # One that has only just gone stays listed, so that the next point sees it go.
            return Entry(seen.version, seen.stamp, gap=str(error), minor=str(error) == blobs.OUT_OF_TIME)


def _copyable(folder: OpenFolder) -> Iterator[Wanted]:
    never = (trees.HASH_ONLY, trees.LARGE_SECRET, trees.TOO_LARGE_FOR_HOME, versions.PLACEHOLDER)
    for name, entry in list((folder.earlier if folder.listing is None else folder.listing).items()):
        if entry.version.kind is Kind.FILE and entry.gap not in never and name not in folder.children:
            yield Wanted(folder, name, entry, entry)
    for child in folder.children.values():
        yield from _copyable(child)
