"""The folders of a tree that a scan has opened. Those that it never opens stay shared with the earlier tree."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from handrail.git.generated import Generated
from handrail.log import log
from handrail.store import blobs, trees, versions
from handrail.store.blobs import DamagedError, Writer
from handrail.store.database import Store
from handrail.store.trees import Entry, Mark, Summary
from handrail.store.versions import Version

_ON_PURPOSE = (
    *(trees.PAST_ALLOWANCE, trees.PAST_HOME_ALLOWANCE, trees.TOO_LARGE_FOR_HOME),
    *(trees.HASH_ONLY, trees.LARGE_SECRET, versions.PLACEHOLDER),
)


@dataclass(eq=False)
class OpenFolder:
    store: Store
    path: str
    version: Version
    before: Entry | None  # None if nothing is known of what it held
    generated: Generated | None = None
    sparse: bool = False
    deep: bool = False  # every folder under it is looked at
    named: bool = False  # a call names it, or a folder above it
    resumed: bool = False  # it is opened only for minor work that was left over, which may wait again
    depth: int = 0
    stamp: str = ""
    gap: str = ""
    is_left_out: bool = False  # for what was found in it
    listing: dict[str, Entry] | None = None  # None while its files are as before
    children: dict[str, OpenFolder] = field(default_factory=dict)

    @cached_property
    def earlier(self) -> dict[str, Entry]:
        try:
            return trees.read(self.store, self.before.listing if self.before else None)
        except DamagedError as error:
            log.warning("%s is looked at afresh: %s", self.path, error)
            self.before, self.deep = None, not self.sparse
            return {}

    def edited(self) -> dict[str, Entry]:
        if self.listing is None:
            self.listing = dict(self.earlier)
        return self.listing

    def generated_files(self) -> Iterator[tuple[OpenFolder, str, Entry]]:
        """Open every generated folder in this one, without looking at the disk, and yield each of their entries."""
        for name, entry in (self.earlier if self.listing is None else self.listing).items():
            summary = trees.summary_of(entry)
            if name not in self.children and entry.listing and Mark.GENERATED in summary.marks:
                path = os.path.join(self.path, name)
                child = OpenFolder(self.store, path, entry.version, entry, summary.generated, summary.sparse)
                child.stamp, child.gap, self.children[name] = entry.stamp, entry.gap, child
            elif self.generated and name not in self.children and not entry.summary:
                yield self, name, entry
        for child in self.children.values():
            yield from child.generated_files()

    def write(self, writer: Writer) -> Entry:
        """Save the listings that have changed, and return the folder's entry."""
        if self.is_left_out:
            return trees.LEFT_OUT
        for name, child in self.children.items():
            entry = child.write(writer)
            if self.listing is not None or entry != self.earlier.get(name):
                self.edited()[name] = entry
        minor = bool(self.gap and self.generated)
        before = self.before
        if self.listing is None and before and before.summary and not (self.gap or before.gap):
            return before._replace(version=self.version, stamp=self.stamp)
        if self.listing is None and self.gap and not before:
            return Entry(self.version, gap=self.gap, minor=minor, summary=self._summary({}))
        listing = self.edited()
        if not self.sparse and trees.ABSENT in listing.values():
            listing = {name: entry for name, entry in listing.items() if entry != trees.ABSENT}
        # A file that should be tried again must not be passed over because nothing in its folder has changed.
        is_final = not self.gap and all(map(_is_final, listing.values()))
        digest = trees.write(writer, listing)
        return Entry(
            self.version, self.stamp if is_final else "", digest, self.gap, minor, None, self._summary(listing)
        )

    def _summary(self, listing: trees.Listing) -> Summary:
        marks = self._marks(self.gap, minor=bool(self.generated)) if self.gap else set()
        files = size = 0
        for entry in listing.values():
            if below := entry.summary:
                marks |= below.marks
                files, size = files + below.files, size + below.size
            elif entry.gap:
                marks |= self._marks(entry.gap, minor=entry.minor)
            elif self.generated and entry.version.digest:
                files, size = files + 1, size + entry.version.size
            elif entry.version.target and not self.generated:
                marks.add(Mark.LINK)
        if self.generated:
            marks.add(Mark.GENERATED)
        if ".git" in listing and listing[".git"] != trees.ABSENT:
            marks.add(Mark.REPOSITORY)
        return Summary(self.generated, self.sparse, frozenset(marks), files, size)

    def _marks(self, gap: str, *, minor: bool) -> set[Mark]:
        marks = set() if minor else {Mark.UNSAVED}
        if gap == blobs.OUT_OF_TIME:
            marks.add(Mark.PENDING if minor else Mark.URGENT)
        if self.generated:
            marks.add(Mark.INCOMPLETE)
        if gap == trees.PAST_ALLOWANCE:
            marks.add(Mark.CAPPED)
        return marks


def is_retried(entry: Entry) -> bool:
    """Tell whether a file needs another try although it has not changed."""
    return bool(entry.gap) and entry.gap not in _ON_PURPOSE


def _is_final(entry: Entry) -> bool:
    return bool(entry.summary) or not (entry.stamp.startswith(trees.RACY) or (entry.gap and is_retried(entry)))
