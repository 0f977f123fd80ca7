"""Saved content, compressed and named by its SHA-256.

Small content is a row of the database. A large file's first version is a file in `objects`. Its later versions are
cut into content-defined chunks, each a row, and its own row lists them: `_CHUNK_LIST`, then 32 bytes for each digest.
"""

from __future__ import annotations

import hashlib
import io
import math
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

import zstandard
from pyfastcdc import FastCDC

from handrail import wording
from handrail.errors import HandrailError
from handrail.log import log, tolerating
from handrail.settings import Settings
from handrail.store.database import Store
from handrail.system import files
from handrail.system.locks import WAIT_SECONDS, lock

DEFAULT_CAP = 10 * 1024**3
SMALL = 1024**2
BLOCK = 1024**2  # read at a time
AVERAGE_CHUNK = 64 * 1024
BATCH = 8 * 1024**2  # written under one hold of the write lock
RESERVE = 32 * 1024**2  # left free on the disk, so that records can still be written
LEVEL = 1
SMALL_LEVEL = -1  # a fifth larger, and a first point is mostly compression
READING_SHARE = 0.8  # of a writer's time
MAKE_WAY = "make-way"  # the lock that those share for whom saving in the background must stop
OUT_OF_TIME = "there was no time left to save it (saveSeconds)"
DISK_FULL = "the disk that holds Handrail's state is full"

_CHUNK_LIST = b"chunks\0\0"  # no zstandard frame starts like this
_MAX_VALUES = 500  # in one query
_UPSERT = """
    INSERT INTO blobs (digest, size, stored, data) VALUES {rows}
    ON CONFLICT (digest) DO UPDATE SET size = excluded.size, stored = excluded.stored, data = excluded.data
    WHERE data IS NOT excluded.data OR stored != excluded.stored
"""


class DamagedError(HandrailError):
    """Saved content is missing, or is not what was saved."""


class UnsavableError(HandrailError):
    """Content cannot be saved. The message says why."""


class NotCopiedError(UnsavableError):
    """Content is of a kind that must not be copied."""


class Writer:
    """Adds content within the limits of `settings`. It is durable with the first durable commit after `flush`.

    Content that is already there is written again if it differs, so saving a file also fixes its damaged copy.
    """

    def __init__(self, store: Store, settings: Settings | None, seconds: float | None = None) -> None:
        self.store = store
        self.cap: float = cap(settings) if settings else math.inf
        self.max_file: float = settings.max_file_bytes if settings else math.inf
        self.began = time.monotonic()
        self.seconds = seconds or (settings.save_seconds if settings else math.inf)
        # Without limits it saves what a restore replaces, which must work on a disk that is nearly full.
        self._keeps_reserve = settings is not None
        self.was_full = False
        self.batch = BATCH
        self._refuses: Callable[[bytes], bool] | None = None
        self._compressor = zstandard.ZstdCompressor(level=SMALL_LEVEL)
        self._batch: list[tuple[str, int, int, bytes | None]] = []
        self._batch_bytes = 0
        self._room: float = 0
        self._share: float = 1

    @property
    def spent(self) -> float:
        """The share of its time that has passed."""
        return (time.monotonic() - self.began) / self.seconds

    @property
    def out_of_time(self) -> bool:
        """No more content is read. The time that is left is for finding what has changed."""
        return time.monotonic() - self.began > self.seconds * READING_SHARE

    @property
    def past_deadline(self) -> bool:
        return time.monotonic() - self.began > self.seconds

    def leave(self, seconds: float) -> None:
        """Read content for no longer than so many more seconds."""
        self.seconds = min(self.seconds, (time.monotonic() - self.began + seconds) / READING_SHARE)

    @contextmanager
    def sharing(self, share: float) -> Iterator[None]:
        """Fill no more than a share of the store, so that there is room for what matters more."""
        self._share, self._room = share, 0
        try:
            yield
        finally:
            self._share, self._room = 1, 0

    @contextmanager
    def refusing(self, test: Callable[[bytes], bool]) -> Iterator[None]:
        """Raise NotCopiedError for content that meets a test, before any of the part that meets it is written."""
        self._refuses = test
        try:
            yield
        finally:
            self._refuses = None

    def add(self, content: bytes | memoryview, *, record: bool = False) -> str:
        """Add small content. A `record` is Handrail's own, and is let past the limits."""
        if self._refuses and not record and self._refuses(bytes(content)):
            raise NotCopiedError
        digest = hashlib.sha256(content).hexdigest()
        frame = self._compressor.compress(content)
        if not record:
            try:
                self._claim(len(frame))
            except UnsavableError:
                if verify(self.store, digest):
                    return digest
                raise
        self._queue(digest, len(content), len(frame), frame)
        return digest

    def add_large(self, source: BinaryIO, size: int, *, chunked: bool = False) -> str:
        """Add the first `size` bytes. Chunks take a fifth more room, and pay once a file has several versions."""
        if self.store.value("SELECT 1 FROM blobs WHERE data IS NULL AND size = ?", size):
            if verify(self.store, digest := self.hash(source, size)):
                return digest
            source.seek(0)
        return self._add_chunks(source, size) if chunked else self._add_whole(source, size)

    def hash(self, source: BinaryIO, size: int) -> str:
        hasher = hashlib.sha256()
        for block in self._blocks(source, size):
            hasher.update(block)
        return hasher.hexdigest()

    def scratch(self) -> str:
        """Return a folder for `*.tmp` files. Pruning removes those that a killed process leaves."""
        folder = str(self.store.root / "objects")
        files.make_folders(folder, 0o700)
        return folder

    def flush(self) -> None:
        if self._batch:
            with self.store.transaction(durable=False):
                # In the order of the index, and many rows to a statement: together that takes half the time.
                batch, most = sorted(self._batch, key=itemgetter(0)), _MAX_VALUES // 4
                for start in range(0, len(batch), most):
                    rows = batch[start : start + most]
                    query = _UPSERT.format(rows=",".join(["(?, ?, ?, ?)"] * len(rows)))
                    self.store.db.execute(query, [value for row in rows for value in row])
            self._batch, self._batch_bytes = [], 0

    def _add_chunks(self, source: BinaryIO, size: int) -> str:
        hasher, cutter, listed, rest = hashlib.sha256(), FastCDC(AVERAGE_CHUNK), [_CHUNK_LIST], b""
        for block in self._blocks(source, size):
            hasher.update(block)
            # The last cut is only the end of the block, so what lies before it is cut again with the next.
            *whole, last = (chunk.data for chunk in cutter.cut_buf(rest + block))
            listed += self._add_new(whole)
            rest = bytes(last)
        data = b"".join([*listed, *self._add_new([memoryview(rest)])])
        self._claim(len(data))
        self._queue(hasher.hexdigest(), source.tell(), len(data), data)
        return hasher.hexdigest()

    def _add_new(self, pieces: list[memoryview]) -> list[bytes]:
        digests = [hashlib.sha256(piece).hexdigest() for piece in pieces]
        sound = read_many(self.store, digests)
        for digest, piece in dict(zip(digests, pieces, strict=True)).items():
            if digest not in sound:
                self.add(piece)
        return [bytes.fromhex(digest) for digest in digests]

    def _add_whole(self, source: BinaryIO, size: int) -> str:
        folder = self.scratch()
        draft = os.path.join(folder, f"{os.urandom(8).hex()}.tmp")
        try:
            with files.new_file(draft) as file:
                digest = self._compress(source, size, file)
                stored = file.tell()
            os.replace(draft, file_of(self.store, digest))
        except BaseException:
            self._room = 0
            with tolerating(OSError, doing="removing a draft"):
                files.remove(draft)
            raise
        files.sync_folder(folder)
        self._queue(digest, source.tell(), stored, None)
        return digest

    def _compress(self, source: BinaryIO, size: int, file: BinaryIO) -> str:
        hasher = hashlib.sha256()
        stream = zstandard.ZstdCompressor(level=LEVEL, threads=2).compressobj()
        for block in self._blocks(source, size):
            hasher.update(block)
            self._write(file, stream.compress(block))
        self._write(file, stream.flush())
        return hasher.hexdigest()

    def _write(self, file: BinaryIO, data: bytes) -> None:
        self._claim(len(data), drafted=file.tell())
        file.write(data)

    def _blocks(self, source: BinaryIO, size: int) -> Iterator[bytes]:
        edge = b""
        while size and (block := source.read(min(BLOCK, size))):
            if self.out_of_time:
                raise UnsavableError(OUT_OF_TIME)
            if self._refuses and (self._refuses(block) or self._refuses(edge + block[:100])):
                raise NotCopiedError
            size, edge = size - len(block), block[-100:]
            yield block

    def _queue(self, digest: str, size: int, stored: int, frame: bytes | None) -> None:
        self._batch.append((digest, size, stored, frame))
        self._batch_bytes += stored
        if self._batch_bytes > self.batch:
            self.flush()

    def _claim(self, count: int, drafted: int = 0) -> None:
        """Take room for `count` more bytes, measuring again whenever the last measure is used up."""
        if count > self._room:
            self.flush()
            in_store = self.cap * self._share - stored_bytes(self.store) - drafted
            root = str(self.store.root)
            on_disk = free_bytes(root) if self._keeps_reserve else shutil.disk_usage(root).free
            self.was_full |= count > min(in_store, on_disk // 2)
            if count > in_store:
                raise UnsavableError(f"the store is full (maxStoreBytes is {wording.size(int(self.cap))})")
            # What goes into the database is on the disk twice for a while, in its log too.
            if count > on_disk // 2:
                raise UnsavableError(DISK_FULL)
            self._room = min(in_store, on_disk // 2, count + BATCH)
        self._room -= count


@contextmanager
def writing(store: Store, settings: Settings | None = None, *, seconds: float | None = None) -> Iterator[Writer]:
    """Yield a writer, with `seconds` in place of `saveSeconds`.

    Nothing is pruned meanwhile, so record what was added before leaving.
    """
    with keeping(store):
        writer = Writer(store, settings, seconds)
        yield writer
        writer.flush()


def keeping(store: Store) -> AbstractContextManager[None]:
    """Keep pruning away from content. The database's write lock does that already."""
    return nullcontext() if store.db.in_transaction else lock(store.root, "content", shared=True)


@contextmanager
def erasing(root: Path, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """Keep all savers away from content. For one who waits, a point in the background is cut short."""
    with lock(root, MAKE_WAY, shared=True) if wait else nullcontext(), lock(root, "content", wait=wait):
        yield


def hold(store: Store, digests: Iterable[str | None], seconds: float) -> None:
    """Keep content for a time, whether or not a record names it."""
    store.db.executemany(
        "INSERT INTO holds (digest, until) VALUES (?, ?)"
        " ON CONFLICT (digest) DO UPDATE SET until = max(until, excluded.until)",
        [(digest, time.time() + seconds) for digest in digests if digest],
    )


def chunks(store: Store, digest: str) -> Iterator[bytes]:
    """Yield content piece by piece. Damage may show only after the last piece."""
    hasher = hashlib.sha256()
    try:
        for piece in _pieces(store, digest):
            hasher.update(piece)
            yield piece
    except (FileNotFoundError, zstandard.ZstdError) as error:
        state = "missing" if isinstance(error, FileNotFoundError) else "damaged"
        raise DamagedError(f"the saved content {digest[:12]} is {state}") from error
    if hasher.hexdigest() != digest:
        raise DamagedError(f"the saved content {digest[:12]} is damaged")


def read(store: Store, digest: str) -> bytes:
    return b"".join(chunks(store, digest))


def read_many(store: Store, digests: Collection[str]) -> dict[str, bytes]:
    """Return those of the small contents that are there and sound."""
    decompressor, found = zstandard.ZstdDecompressor(), {}
    for digest, frame in _rows(store, list(digests), f"size <= {SMALL} AND length(data) > 0"):
        try:
            # A damaged frame may claim any size.
            content = decompressor.decompress(frame) if zstandard.frame_content_size(frame) <= SMALL else None
        except zstandard.ZstdError:
            content = None
        if content is not None and hashlib.sha256(content).hexdigest() == digest:
            found[digest] = content
        else:
            log.warning("the saved content %s is damaged", digest)
    return found


def chunk_list(store: Store, digest: str) -> list[str]:
    """Return the chunks of one content, in order; none if it is stored whole."""
    return [chunk for _, data in _rows(store, [digest], f"size > {SMALL}") for chunk in _listed(data)]


def chunks_of(store: Store, digests: Collection[str]) -> set[str]:
    """Return the chunks that some contents are made of. They must be kept for as long as those are."""
    large = store.rows(f"SELECT digest FROM blobs WHERE size > {SMALL} AND data IS NOT NULL")
    wanted = [row["digest"] for row in large if row["digest"] in digests]
    return {chunk for _, data in _rows(store, wanted) for chunk in _listed(data)}


def is_present(store: Store, digest: str) -> bool:
    """Tell whether large content has its row, and each of its chunks, without reading them."""
    if not (found := dict(_rows(store, [digest]))):
        return False
    listed = list(set(_listed(found[digest])))
    return sum(1 for _ in _rows(store, listed, "stored > 0", data="NULL")) == len(listed)


def lost(store: Store) -> set[str]:
    """Return the contents that can be seen to be gone without reading any: given up, or their file is not whole."""
    found = {row["digest"] for row in store.rows("SELECT digest FROM blobs WHERE stored = 0")}
    for digest, stored in store.rows("SELECT digest, stored FROM blobs WHERE data IS NULL"):
        if not (file := files.status(file_of(store, digest))) or file.st_size != stored:
            found.add(digest)
    return found


def verify(store: Store, digest: str) -> bool:
    try:
        for _ in chunks(store, digest):
            pass
    except (DamagedError, OSError):
        return False
    return True


def file_of(store: Store, digest: str) -> str:
    """Return where large content is kept."""
    return os.path.join(store.root, "objects", digest)


def cap(settings: Settings) -> int:
    return settings.max_store_bytes or DEFAULT_CAP


def stored_bytes(store: Store) -> int:
    return int(store.value("SELECT stored FROM upkeep"))


def free_bytes(folder: str) -> int:
    """Return how much content may still take of the disk that holds `folder`."""
    disk = shutil.disk_usage(folder)
    return disk.free - min(RESERVE, disk.total // 8)


def _pieces(store: Store, digest: str) -> Iterator[bytes]:
    found = dict(_rows(store, [digest]))
    if digest not in found:
        raise FileNotFoundError(digest)
    if listed := _listed(data := found[digest]):
        for start in range(0, len(listed), 16):
            sound = read_many(store, some := listed[start : start + 16])
            yield b"".join(sound.get(chunk, b"") for chunk in some)  # what is missing shows in the hash of the whole
        return
    with (
        open(file_of(store, digest), "rb") if data is None else io.BytesIO(data) as source,
        zstandard.ZstdDecompressor().stream_reader(source) as stream,
    ):
        while piece := stream.read(BLOCK):
            yield piece


def _listed(data: bytes | None) -> list[str]:
    if not data or not data.startswith(_CHUNK_LIST):
        return []
    return [data[start : start + 32].hex() for start in range(len(_CHUNK_LIST), len(data), 32)]


def _rows(store: Store, digests: list[str], condition: str = "1", data: str = "data") -> Iterator[tuple[str, Any]]:
    """Yield the digest and the data of each row that is there."""
    cursor: sqlite3.Cursor = store.db.cursor()
    cursor.row_factory = None  # the store's own would take the frame for text
    for start in range(0, len(digests), _MAX_VALUES):
        some = digests[start : start + _MAX_VALUES]
        marks = ",".join("?" for _ in some)
        query = f"SELECT digest, CAST({data} AS BLOB) FROM blobs WHERE digest IN ({marks}) AND {condition}"
        yield from cursor.execute(query, some).fetchall()
