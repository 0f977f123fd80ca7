"""Saved content, compressed and named by its SHA-256. Small content is in the database, large content in files."""

from __future__ import annotations

import hashlib
import io
import math
import os
import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import BinaryIO

import zstandard

from handrail import wording
from handrail.errors import HandrailError
from handrail.settings import Settings
from handrail.store.database import Store
from handrail.system import files
from handrail.system.locks import lock

DEFAULT_CAP = 10 * 1024**3
SMALL = 1024**2
CHUNK = 1024**2
BATCH = 2 * 1024**2  # written under one hold of the write lock
RESERVE = 32 * 1024**2  # left free on the disk, so that records can still be written
LEVEL = 1
SMALL_LEVEL = -1  # a fifth larger, and a first checkpoint is mostly compression
OUT_OF_TIME = "there was no time left to save it (saveSeconds)"
DISK_FULL = "the disk that holds Handrail's state is full"

_UPSERT = """
    INSERT INTO blobs VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET stored = excluded.stored, data = excluded.data
    WHERE data IS NOT excluded.data OR stored != excluded.stored
"""


class DamagedError(HandrailError):
    """Saved content is missing, or is not what was saved."""


class UnsavableError(HandrailError):
    """Content cannot be saved. The message says why."""


class Writer:
    """Adds content within the limits of `settings`. It is durable with the first durable commit after `flush`.

    Content that is already there is written again if it differs, so saving a file also mends its damaged copy.
    """

    def __init__(self, store: Store, settings: Settings | None) -> None:
        self.store = store
        self.cap: float = cap(settings) if settings else math.inf
        self.max_file: float = settings.max_file_bytes if settings else math.inf
        self.began, self._seconds = time.monotonic(), settings.save_seconds if settings else math.inf
        self.was_full = False
        self._compressor = zstandard.ZstdCompressor(level=SMALL_LEVEL)
        self._batch: list[tuple[str, int, int, bytes | None]] = []
        self._batch_bytes = 0
        self._room: float = 0
        self._share: float = 1

    @property
    def out_of_time(self) -> bool:
        """No more content is read. The time that is left is for finding what has changed."""
        return time.monotonic() - self.began > self._seconds * 0.8

    @property
    def past_deadline(self) -> bool:
        return time.monotonic() - self.began > self._seconds

    @contextmanager
    def sharing(self, share: float) -> Iterator[None]:
        """Fill no more than a share of the store, so that there is room for what matters more."""
        self._share, self._room = share, 0
        try:
            yield
        finally:
            self._share, self._room = 1, 0

    def add(self, content: bytes, *, record: bool = False) -> str:
        """Add small content. A `record` is Handrail's own, and is let past the limits."""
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

    def add_large(self, source: BinaryIO, size: int) -> str:
        if self.store.value("SELECT 1 FROM blobs WHERE data IS NULL AND size = ?", size):
            hasher = hashlib.sha256()
            for chunk in self._chunks(source, size):
                hasher.update(chunk)
            if verify(self.store, hasher.hexdigest()):
                return hasher.hexdigest()
            source.seek(0)
        folder = str(self.store.root / "objects")
        files.make_folders(folder, 0o700)
        draft = os.path.join(folder, f"{os.urandom(8).hex()}.tmp")
        try:
            with files.new_file(draft) as file:
                digest = self._compress(source, size, file)
                stored = file.tell()
            os.replace(draft, file_of(self.store, digest))
        except BaseException:
            self._room = 0
            with suppress(OSError):
                os.unlink(draft)
            raise
        files.sync_folder(folder)
        self._queue(digest, size, stored, None)
        return digest

    def flush(self) -> None:
        if self._batch:
            with self.store.transaction(durable=False):
                self.store.db.executemany(_UPSERT, self._batch)
            self._batch, self._batch_bytes = [], 0

    def _compress(self, source: BinaryIO, size: int, file: BinaryIO) -> str:
        hasher = hashlib.sha256()
        stream = zstandard.ZstdCompressor(level=LEVEL, threads=2).compressobj()
        for chunk in self._chunks(source, size):
            hasher.update(chunk)
            self._write(file, stream.compress(chunk))
        self._write(file, stream.flush())
        return hasher.hexdigest()

    def _write(self, file: BinaryIO, data: bytes) -> None:
        self._claim(len(data), drafted=file.tell())
        file.write(data)

    def _chunks(self, source: BinaryIO, size: int) -> Iterator[bytes]:
        while size and (chunk := source.read(min(CHUNK, size))):
            if self.out_of_time:
                raise UnsavableError(OUT_OF_TIME)
            size -= len(chunk)
            yield chunk

    def _queue(self, digest: str, size: int, stored: int, frame: bytes | None) -> None:
        self._batch.append((digest, size, stored, frame))
        self._batch_bytes += stored
        if self._batch_bytes > BATCH:
            self.flush()

    def _claim(self, count: int, drafted: int = 0) -> None:
        """Take room for `count` more bytes, measuring again whenever the last measure is used up."""
        if count > self._room:
            self.flush()
            in_store = self.cap * self._share - stored_bytes(self.store) - drafted
            on_disk = free_bytes(str(self.store.root))
            self.was_full |= count > min(in_store, on_disk // 2)
            if count > in_store:
                raise UnsavableError(f"the store is full (maxStoreBytes is {wording.size(int(self.cap))})")
            # What goes into the database is on the disk twice for a while, in its log too.
            if count > on_disk // 2:
                raise UnsavableError(DISK_FULL)
            self._room = min(in_store, on_disk // 2, count + BATCH)
        self._room -= count


@contextmanager
def writing(store: Store, settings: Settings | None = None) -> Iterator[Writer]:
    """Yield a writer. Nothing is pruned meanwhile, so record what was added before leaving."""
    with keeping(store):
        writer = Writer(store, settings)
        yield writer
        writer.flush()


def keeping(store: Store) -> AbstractContextManager[None]:
    """Keep pruning away from content. The database's write lock does that already."""
    return nullcontext() if store.db.in_transaction else lock(store.root, "content", shared=True)


def hold(store: Store, digests: Iterable[str | None], seconds: float) -> None:
    """Keep content for a time, whether or not a record names it."""
    store.db.executemany(
        "INSERT INTO holds VALUES (?, ?) ON CONFLICT DO UPDATE SET until = max(until, excluded.until)",
        [(digest, time.time() + seconds) for digest in digests if digest],
    )


def chunks(store: Store, digest: str) -> Iterator[bytes]:
    """Yield content piece by piece. Damage may show only after the last piece."""
    hasher = hashlib.sha256()
    try:
        with _open(store, digest) as source, zstandard.ZstdDecompressor().stream_reader(source) as stream:
            while chunk := stream.read(CHUNK):
                hasher.update(chunk)
                yield chunk
    except (FileNotFoundError, zstandard.ZstdError) as error:
        state = "missing" if isinstance(error, FileNotFoundError) else "damaged"
        raise DamagedError(f"the saved content {digest[:12]} is {state}") from error
    if hasher.hexdigest() != digest:
        raise DamagedError(f"the saved content {digest[:12]} is damaged")


def read(store: Store, digest: str) -> bytes:
    return b"".join(chunks(store, digest))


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


def _open(store: Store, digest: str) -> BinaryIO:
    cursor: sqlite3.Cursor = store.db.cursor()
    cursor.row_factory = None  # the store's own would take the frame for text
    found = cursor.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE digest = ?", (digest,)).fetchall()
    if not found:
        raise FileNotFoundError(digest)
    return open(file_of(store, digest), "rb") if found[0][0] is None else io.BytesIO(found[0][0])
