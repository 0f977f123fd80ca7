"""Finding the copies in a tree that can no longer be trusted, while their files are still there to save again."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator

from handrail.store import blobs, trees
from handrail.store.blobs import DamagedError
from handrail.store.database import Store

BYTES_PER_SECOND = 500 * 1024**2  # of reading a large copy back


def damaged(store: Store, tree: str | None, seconds: float) -> Iterator[str]:
    """Yield the paths of the files and folders whose copy or listing is missing or damaged.

    Those that are known to be lost are all found. The others are read back for `seconds`, in a random order, so that
    in a large tree successive scans come to all of them.
    """
    deadline, lost = time.monotonic() + seconds, blobs.lost(store)
    waiting = [("", tree)]
    while waiting and (lost or time.monotonic() < deadline):
        folder, digest = waiting.pop()
        try:
            listing = trees.read(store, digest)
        except DamagedError:
            yield folder
            continue
        below = [(trees.join(folder, name), entry.listing) for name, entry in listing.items() if entry.listing]
        waiting += random.sample(below, len(below))
        saved = [
            (name, digest, entry.version.size) for name, entry in listing.items() if (digest := entry.version.digest)
        ]
        random.shuffle(saved)
        for start in range(0, len(saved), 50):
            some = saved[start : start + 50]
            bad = _unsound(store, {digest: size for _, digest, size in some}, deadline)
            yield from (trees.join(folder, name) for name, digest, _ in some if digest in bad or digest in lost)


def _unsound(store: Store, sizes: dict[str, int], deadline: float) -> set[str]:
    if time.monotonic() > deadline:
        return set()
    small = {digest for digest, size in sizes.items() if size <= blobs.SMALL}
    bad = small - blobs.read_many(store, small).keys()
    for digest in sizes.keys() - small:
        has_time = time.monotonic() + sizes[digest] / BYTES_PER_SECOND < deadline
        if not (blobs.verify(store, digest) if has_time else blobs.is_present(store, digest)):
            bad.add(digest)
    return bad
