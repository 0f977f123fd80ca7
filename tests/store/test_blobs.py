import hashlib
import io
import random

import pytest

from handrail.store import blobs
from tests.support.scanning import noise


def add_chunked(store, content):
    with blobs.writing(store) as writer:
        return writer.add_large(io.BytesIO(content), len(content), chunked=True)


@pytest.mark.parametrize("seed", range(3))
def test_each_version_comes_back_and_costs_about_what_has_changed(store, seed):
    rng = random.Random(seed)
    content = noise(3 * blobs.SMALL, seed) + bytes(rng.randrange(blobs.SMALL))
    saved = {add_chunked(store, content): content}
    for _ in range(4):
        start, before = rng.choice([0, rng.randrange(len(content)), len(content)]), blobs.stored_bytes(store)
        content = content[:start] + noise(rng.randrange(1, 99), start) + content[start + rng.randrange(99) :]
        saved[add_chunked(store, content)] = content
        assert blobs.stored_bytes(store) - before < blobs.SMALL / 2
    assert all(blobs.read(store, digest) == content for digest, content in saved.items())
    assert all(hashlib.sha256(content).hexdigest() == digest for digest, content in saved.items())
    assert {row["digest"] for row in store.rows("SELECT digest FROM blobs")} == {*saved, *blobs.chunks_of(store, saved)}


def test_a_damaged_chunk_is_noticed_and_is_not_shared_with_the_next_version(store):
    content = noise(2 * blobs.SMALL)
    first = add_chunked(store, content)
    store.run("UPDATE blobs SET data = zeroblob(stored) WHERE digest = ?", blobs.chunk_list(store, first)[0])
    with pytest.raises(blobs.DamagedError):
        blobs.read(store, first)
    assert blobs.read(store, add_chunked(store, content + b"more")) == content + b"more"
    assert blobs.verify(store, first)


def test_a_large_file_is_whole_at_first_and_chunked_once_it_changes(box, store, root):
    chunked = []
    for ending in (b"", b"more"):
        box.write("large", noise(2 * blobs.SMALL) + ending)
        root.scan()
        chunked.append(bool(blobs.chunk_list(store, root.entry("large").version.digest)))
    assert chunked == [False, True]


def test_reading_many_leaves_out_what_is_missing_damaged_or_large(store):
    with blobs.writing(store) as writer:
        empty, good, bad = (writer.add(content) for content in (b"", b"good", b"bad"))
    large = add_chunked(store, bytes(blobs.SMALL + 1))
    store.run("UPDATE blobs SET data = (SELECT data FROM blobs WHERE digest = ?) WHERE digest = ?", good, bad)
    assert blobs.read_many(store, [empty, good, bad, large, "0" * 64]) == {empty: b"", good: b"good"}
