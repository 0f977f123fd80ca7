"""Saved trees. Each folder is a listing, itself saved content, so trees share every folder that is the same."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from handrail.store import blobs, versions
from handrail.store.blobs import DamagedError, Writer
from handrail.store.database import Store
from handrail.store.versions import Kind, Unsaved, Version


class Entry(NamedTuple):
    version: Version
    stamp: str = ""  # of a file: while this stays the same, so does its content
    listing: str | None = None  # of a folder
    gap: str = ""  # why its content was not saved; a listing is then an earlier one, kept for its stamps


Listing = Mapping[str, Entry]


class Difference(NamedTuple):
    path: str
    old: Version | None
    new: Version | None


class Tree:
    """Some paths and what was under them. Its digest names a listing whose names are whole paths."""

    def __init__(self, store: Store, digest: str | None = None) -> None:
        self._store = store
        self.roots = _read_or_empty(store, digest)
        self._listings: dict[str, Listing] = {}

    def entry(self, path: str) -> Entry | None:
        folder, name = os.path.split(path)
        return self.roots.get(path) or (self.listing(folder).get(name) if name and self.roots else None)

    def listing(self, folder: str) -> Listing:
        """Return what a folder held, as far as that is known."""
        if folder not in self._listings:
            entry = self.entry(folder)
            self._listings[folder] = _read_or_empty(self._store, entry.listing if entry else None)
        return self._listings[folder]


def write(writer: Writer, listing: Listing) -> str:
    return writer.add(json.dumps(listing, separators=(",", ":"), sort_keys=True).encode(), record=True)


def read(store: Store, digest: str | None) -> Listing:
    fields = json.loads(blobs.read(store, digest)) if digest else {}
    return {name: Entry(Version(Kind(kind), *more), *rest) for name, ((kind, *more), *rest) in fields.items()}


def differences(store: Store, old: str | None, new: str | None, folder: str = "") -> Iterator[Difference | Unsaved]:
    """Compare two trees, parents first. What either did not look at is never taken to have come or gone."""
    if old == new:
        return
    try:
        before, after = read(store, old), read(store, new)
    except DamagedError as error:
        yield Unsaved(folder, str(error))
        return
    for name in sorted(before.keys() | after.keys()):
        if (one := before.get(name)) != (other := after.get(name)):
            yield from _compare(store, os.path.join(folder, name), one, other)


def contents(store: Store, trees: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield the digest and the path of each file and listing in some trees. A shared folder is gone through once."""
    waiting = [(digest, "") for digest in trees]
    met = set()
    while waiting:
        digest, folder = waiting.pop()
        if digest in met:
            continue
        met.add(digest)
        yield digest, folder
        for name, entry in _read_or_empty(store, digest).items():
            if entry.version.digest:
                yield entry.version.digest, os.path.join(folder, name)
            elif entry.listing:
                waiting.append((entry.listing, os.path.join(folder, name)))


def _compare(store: Store, path: str, one: Entry | None, other: Entry | None) -> Iterator[Difference | Unsaved]:
    old, new = one.version if one else None, other.version if other else None
    kinds = {version.kind if version else None for version in (old, new)}
    if Kind.UNSEEN in kinds or (Kind.OMITTED in kinds and kinds <= {Kind.OMITTED, Kind.FOLDER, None}):
        if one and not other and one.version.kind is Kind.OMITTED and one.gap:
            yield Unsaved(path, one.gap)
        return
    if not versions.same(old, new):
        yield Difference(path, old, new)
    if all(_is_listed(entry) for entry in (one, other) if entry and versions.is_folder(entry.version)):
        yield from differences(store, one.listing if one else None, other.listing if other else None, path)
    elif one and _is_listed(one) and other and other.gap:
        yield Unsaved(path, f"it could not be compared after the call: {other.gap}")


def _is_listed(entry: Entry) -> bool:
    return bool(entry.listing and not entry.gap)


def _read_or_empty(store: Store, digest: str | None) -> Listing:
    try:
        return read(store, digest)
    except DamagedError:
        return {}
