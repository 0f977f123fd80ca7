"""Saved trees. Each folder is a listing, itself saved content, so trees share every folder that is the same.

A listing is a JSON object from names to entries. There is an entry for every file, so it is stored as an array, in
the order of the fields of `Entry` and of `Version`. Fields are only ever added at the end, with a default.
Paths in a tree are relative to its root, and have `/` between their names.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

import msgspec

from handrail.git.generated import Generated
from handrail.log import log
from handrail.store import blobs, versions
from handrail.store.blobs import DamagedError, Writer
from handrail.store.database import Store, from_json
from handrail.store.versions import Kind, Unsaved, Version

PAST_ALLOWANCE = "it is generated, and past the allowance for generated files"
HASH_ONLY = "only its hash is kept"
PARTLY_SAVED = "it is a generated folder that was only partly saved"
LARGE_SECRET = "it may be a credential"
PAST_HOME_ALLOWANCE = "it is past the allowance for the home folder"
TOO_LARGE_FOR_HOME = "it is too large to be kept with the home folder"
TOO_MANY = "there are too many files to look at"
RACY = "?"  # starts the stamp of a file that had only just been written: it may be compared, but not trusted


class Mark(StrEnum):
    """Something that is true of a folder, or of anything under it."""

    REPOSITORY = "repository"
    LINK = "link"  # outside generated folders
    URGENT = "urgent"  # there was no time for something that git does not hold
    PENDING = "pending"  # there was no time for something else
    UNSAVED = "unsaved"  # something that git does not hold is not saved, for whatever reason
    GENERATED = "generated"
    INCOMPLETE = "incomplete"  # something generated is not saved, for whatever reason
    CAPPED = "capped"  # something generated is past the allowance


class Summary(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a scan needs to know of a folder without opening it."""

    generated: Generated | None = None  # of a generated folder, and of every folder in one
    sparse: bool = False  # it lists only the names that were asked for
    marks: frozenset[Mark] = frozenset()
    files: int = 0  # how much of the allowance for generated files it takes
    size: int = 0


class Entry(NamedTuple):
    version: Version
    stamp: str = ""  # while this stays the same, so does a file's content, or a folder's own files
    listing: str | None = None  # of a folder
    gap: str = ""  # why its content was not saved; a listing is then the last one known
    minor: bool = False  # of an entry with a gap: git holds it, it is generated, or it is left out on purpose
    checksum: str | None = None  # of a file that is only hashed
    summary: Summary | None = None  # of a folder, since format 2


Listing = Mapping[str, Entry]


class Difference(msgspec.Struct, frozen=True):
    path: str
    old: Version | None
    new: Version | None
    generated: str = ""  # the generated folder that it is, or lies in
    partial: bool = False  # that folder is only partly saved


class SavedLater(NamedTuple):
    """No change: a file whose content the older tree lacks is saved in the newer one."""

    path: str
    version: Version


Compared = Difference | SavedLater | Unsaved

EMPTY = hashlib.sha256(b"{}").hexdigest()
_NO_SUMMARY = Summary()
_TOP = ""  # the only name in the listing that a tree's digest names: the root itself
ABSENT = Entry(Version(Kind.ABSENT))
LEFT_OUT = Entry(Version(Kind.OMITTED))
UNSEEN = Entry(Version(Kind.UNSEEN))
_encoder = msgspec.json.Encoder(order="deterministic")


def write(writer: Writer, listing: Listing) -> str:
    try:
        text = _encoder.encode(listing)
    except UnicodeEncodeError:  # a name that is not UTF-8, which only the standard library can escape
        plain = {name: msgspec.to_builtins(entry, order="deterministic") for name, entry in listing.items()}
        text = json.dumps(plain, separators=(",", ":"), sort_keys=True).encode()
    return writer.add(text, record=True)


def read(store: Store, digest: str | None) -> dict[str, Entry]:
    if not digest or digest == EMPTY:
        return {}
    return from_json(blobs.read_many(store, [digest]).get(digest) or blobs.read(store, digest), dict[str, Entry])


def write_top(writer: Writer, entry: Entry) -> str:
    return write(writer, {_TOP: entry})


def top(store: Store, tree: str | None) -> Entry:
    """Return the entry of a tree's root. A bare listing, as format 1 wrote, also does for a tree."""
    return read(store, tree).get(_TOP) or Entry(Version(Kind.FOLDER), listing=tree or EMPTY)


def summary_of(entry: Entry | None) -> Summary:
    return entry.summary if entry and entry.summary else _NO_SUMMARY


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def entry_at(store: Store, tree: str | None, path: str) -> Entry | None:
    entry: Entry | None = _read_or_empty(store, tree).get(_TOP) or Entry(Version(Kind.FOLDER), listing=tree)
    for name in filter(None, path.split("/")):
        entry = _read_or_empty(store, entry.listing).get(name) if entry else None
    return None if entry == ABSENT else entry


def walk(store: Store, tree: str | None, path: str = "", mark: Mark | None = None) -> Iterator[tuple[str, Entry]]:
    """Yield what lies under a path, parents first. With `mark`, only the folders that have it are entered."""
    start = entry_at(store, tree, path)
    waiting = [(path, start.listing)] if start else []
    while waiting:
        folder, digest = waiting.pop()
        for name, entry in _read_or_empty(store, digest).items():
            if entry != ABSENT:
                yield join(folder, name), entry
            if entry.listing and (not mark or mark in summary_of(entry).marks):
                waiting.append((join(folder, name), entry.listing))


def contents(
    store: Store, trees: Iterable[str], met: set[str] | None = None, *, generated: bool = True
) -> Iterator[tuple[str, str]]:
    """Yield the digest and the path of each file and listing in some trees, but for the listings in `met`.

    A shared folder is gone through once. Without `generated`, the files in generated folders are left out.
    """
    waiting = [(digest, "", True) for digest in trees]
    met = set() if met is None else met
    met_without_files: set[str] = set()
    while waiting:
        digest, folder, with_files = waiting.pop()
        if digest in met or (not with_files and digest in met_without_files):
            continue
        (met if with_files else met_without_files).add(digest)
        yield digest, folder
        for name, entry in _read_or_empty(store, digest).items():
            if entry.version.digest and with_files:
                yield entry.version.digest, join(folder, name)
            elif entry.listing:
                waiting.append((entry.listing, join(folder, name), generated or not summary_of(entry).generated))


def differences(store: Store, old: str | None, new: str | None) -> Iterator[Compared]:
    """Compare two trees, parents first. What either did not look at is never taken to have come or gone."""
    if old == new:
        return
    try:
        one, other = top(store, old), top(store, new)
    except DamagedError as error:
        yield Unsaved("", str(error))
        return
    if all(entry.listing for entry in (one, other)) and not (old is None and summary_of(other).sparse):
        yield from _compare_listings(store, _Place(""), one, other)


class _Place(NamedTuple):
    path: str
    generated: str = ""
    partial: bool = False


def _compare_listings(store: Store, place: _Place, one: Entry, other: Entry) -> Iterator[Compared]:
    if one.listing == other.listing:
        return
    try:
        before, after = read(store, one.listing), read(store, other.listing)
    except DamagedError as error:
        yield Unsaved(place.path, str(error))
        return
    not_before = UNSEEN if summary_of(one).sparse else ABSENT
    not_after = UNSEEN if summary_of(other).sparse else ABSENT
    for name in sorted(before.keys() | after.keys()):
        if (old := before.get(name, not_before)) != (new := after.get(name, not_after)):
            inside = _Place(join(place.path, name), place.generated, place.partial)
            if old.listing or new.listing or Kind.FOLDER in (old.version.kind, new.version.kind):
                yield from _compare_folders(store, inside, old, new)
            elif found := _compare(inside, old, new):
                yield found


def _compare_folders(store: Store, place: _Place, one: Entry, other: Entry) -> Iterator[Compared]:
    before, after = summary_of(one), summary_of(other)
    is_generated = not place.generated and bool(before.generated or after.generated)
    if is_generated:
        place = _Place(place.path, place.path, Mark.INCOMPLETE in before.marks or Mark.CAPPED in after.marks)
    if not _are_comparable(one, other):
        return
    if found := _compare(place, one, other):
        yield found
    if not all(entry.listing and (entry.summary or not entry.gap) for entry in (one, other) if _is_folder(entry)):
        if one.listing and not one.gap and other.gap:
            yield Unsaved(place.path, f"it could not be compared after the call: {other.gap}")
        return
    if other.gap and not one.gap and _is_folder(other):
        yield Unsaved(place.path, f"it could not be compared after the call: {other.gap}")
    is_told = False
    for found in _compare_listings(store, place, one, other):
        # However many unsaved files come and go, all that can be said is that the folder needs rebuilding.
        if not (is_generated and isinstance(found, Unsaved) and found.reason == PARTLY_SAVED):
            yield found
        elif not is_told:
            is_told = True
            yield found


def _compare(place: _Place, one: Entry, other: Entry) -> Compared | None:
    if not _are_comparable(one, other):
        return None
    old, new = (None if entry.version.kind is Kind.ABSENT else entry.version for entry in (one, other))
    if _is_same(one, other):
        return SavedLater(place.path, new) if new and new.digest and not one.version.digest else None
    if one.gap == PAST_ALLOWANCE and not (new and new.digest):
        return Unsaved(place.generated, PARTLY_SAVED)
    if other.gap == PAST_ALLOWANCE and not old:
        return Unsaved(place.generated, PARTLY_SAVED)
    return Difference(place.path, old, new, place.generated, place.partial)


def _are_comparable(one: Entry, other: Entry) -> bool:
    kinds = {one.version.kind, other.version.kind}
    return not (Kind.UNSEEN in kinds or (Kind.OMITTED in kinds and kinds <= {Kind.OMITTED, Kind.FOLDER, Kind.ABSENT}))


def _is_same(one: Entry, other: Entry) -> bool:
    old, new = one.version, other.version
    if old.kind is not Kind.FILE or new.kind is not Kind.FILE or old.mode != new.mode:
        return versions.same(old, new)
    if (first := old.digest or one.checksum) and (second := new.digest or other.checksum):
        return first == second
    # A database's stamp is followed by that of its log, which changes when its own size and time do not.
    first, second = one.stamp.lstrip(RACY), other.stamp.lstrip(RACY)
    if first and first == second:
        return True
    return first.partition("+")[2] == second.partition("+")[2] and versions.same(old, new)


def _is_folder(entry: Entry) -> bool:
    return entry.version.kind is Kind.FOLDER


def _read_or_empty(store: Store, digest: str | None) -> Listing:
    try:
        return read(store, digest)
    except DamagedError as error:
        log.warning("a folder's listing cannot be read: %s", error)
        return {}
