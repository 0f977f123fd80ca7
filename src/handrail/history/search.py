"""Looking for a few words in saved content, each distinct content once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handrail import secrets
from handrail.history.losses import is_text
from handrail.log import tolerating
from handrail.store import blobs
from handrail.store.database import Store
from handrail.store.versions import Kind, Version

MAX_PLACES = 50  # noted in one content
AROUND = 80  # characters of a long line that are kept on each side


class MatchedLine(NamedTuple):
    number: int
    line: str


class Occurrences(NamedTuple):
    total: int = 0
    places: tuple[MatchedLine, ...] = ()
    is_secret: bool = False  # the content holds a private key

    @property
    def first(self) -> MatchedLine | None:
        return next(iter(self.places), None)


class Searcher:
    """It finds the words in a row, however spaced or wrapped, or all in one line in any order. Case does not matter."""

    def __init__(self, store: Store, text: str) -> None:
        self._store, words = store, [re.escape(word) for word in text.split()]
        in_a_row = r"\s+".join(words)
        in_a_line = "".join(f"(?=.*{word})" for word in words[1:]) + f".*?({words[0]})"
        pattern = f"^{in_a_line}|({in_a_row})" if words[1:] else f"({in_a_row})"
        self._pattern = re.compile(pattern, re.IGNORECASE | re.MULTILINE)
        # Most contents lack this, and are never decoded.
        self._needed = max(re.findall(r"[!-~]*", text), key=len).lower().encode()
        self._known: dict[str, Occurrences] = {}

    def in_name(self, name: str) -> bool:
        return bool(self._pattern.search(name))

    def read_ahead(self, wanted: Iterable[Version | None]) -> None:
        """Search small contents together, which is much faster than one by one."""
        digests = {one.digest for one in wanted if one and one.digest and one.size <= blobs.SMALL // 16}
        digests = {digest for digest in digests if digest not in self._known}
        contents = blobs.read_many(self._store, digests)
        self._known.update((digest, self._search([contents.get(digest, b"")])) for digest in digests)

    def in_version(self, version: Version | None) -> Occurrences:
        if not (version and version.kind is Kind.FILE and (digest := version.digest)):
            return Occurrences()
        if digest not in self._known:
            self._known[digest] = Occurrences()
            with tolerating(blobs.DamagedError, OSError, doing="searching saved content"):
                self._known[digest] = self._search(blobs.chunks(self._store, digest))
        return self._known[digest]

    def in_file(self, path: str) -> Occurrences:
        with tolerating(OSError, doing=f"searching {path}"), open(path, "rb") as file:
            return self._search(iter(lambda: file.read(blobs.BLOCK), b""))
        return Occurrences()

    def _search(self, pieces: Iterable[bytes]) -> Occurrences:
        total, places, has_key, lines = 0, list[MatchedLine](), False, 1
        for block, own in _overlapping(pieces):
            if self._needed in block.lower():
                text, end = block.decode(errors="replace"), len(block[:own].decode(errors="replace"))
                for found in self._pattern.finditer(text):
                    total += found.start() < end
                    if found.start() < end and len(places) < MAX_PLACES:
                        places.append(MatchedLine(lines + text.count("\n", 0, found.start()), _line(text, found)))
            if total or own < len(block):
                has_key = has_key or secrets.holds_private_key(block)
                lines += block.count(b"\n", 0, own)
        return Occurrences(total, tuple(places), has_key) if total else Occurrences()


def _overlapping(pieces: Iterable[bytes]) -> Iterator[tuple[bytes, int]]:
    """Yield each piece of a text with the start of the next, and its own length. A binary has none."""
    rest = iter(pieces)
    piece = next(rest, b"")
    if is_text(piece):
        for following in rest:
            yield piece + following[:4096], len(piece)
            piece = following
        yield piece, len(piece)


def _line(text: str, found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    before = text[max(start - AROUND, 0) : start].rpartition("\n")[2]
    return " ".join((before + text[start:end] + text[end : end + AROUND].partition("\n")[0]).split())
