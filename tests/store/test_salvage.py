"""A damaged, emptied or missing database is told, spreads no further, and gives up all that can still be read."""

import os
import random
import sqlite3
from contextlib import closing

import pytest

from handrail.store import blobs, journal, salvage, versions
from handrail.store.database import DamagedStoreError, Store
from tests.support import format_1
from tests.support.faults import at_every_step, every_fault
from tests.support.upkeep import noise

LARGE = noise(blobs.SMALL + 1)


def fill(box, contents):
    with Store(box.state) as store:
        journal.add(store, "trash", target="remembered")
        return [versions.save_version(store, box.write("a", content)).digest for content in contents]


def overwrite(box, offset, data):
    with open(box.state / "handrail.db", "r+b") as file:
        file.seek(offset)
        file.write(data)


def whole(box, digests):
    with Store(box.state) as store:
        return [blobs.verify(store, digest) for digest in digests]


def start_anew(file):
    file.unlink()
    with closing(sqlite3.connect(file)) as db:
        db.execute("VACUUM")


@pytest.mark.parametrize("content", [b"small", LARGE], ids=["small", "large"])
@pytest.mark.parametrize(
    ("harm", "cause"),
    [(lambda file: os.truncate(file, 0), "emptied"), (os.unlink, "missing"), (start_anew, "emptied")],
    ids=["truncated", "removed", "without tables"],
)
def test_a_database_that_has_gone_is_not_made_anew_until_the_person_says_so(box, content, harm, cause):
    fill(box, [content])
    objects = {path.name for path in box.state.glob("objects/*")}
    harm(box.state / "handrail.db")
    for _ in range(2):
        with pytest.raises(DamagedStoreError, match=f"{cause}. Run `handrail verify --repair`"):
            Store(box.state)
    assert cause in salvage.damage(box.state)
    salvaged = salvage.rebuild(box.state)
    assert ("blobs" in salvaged.lost, objects <= set(os.listdir(salvaged.aside))) == (True, True)
    Store(box.state).close()


def test_a_connection_that_is_open_notices_that_the_database_was_emptied(store):
    os.truncate(store.file, 0)
    assert store.is_replaced()


@pytest.mark.parametrize("offset", [0, 14, 18, 28, 44, 56, 84])
@pytest.mark.parametrize("bad", [bytes(16), b"\xff" * 16, noise(16)], ids=["zeros", "ones", "noise"])
def test_sixteen_bad_bytes_in_the_header_lose_nothing(box, offset, bad):
    digests = fill(box, [b"small"])
    overwrite(box, offset, bad)
    try:
        Store(box.state).close()
    except DamagedStoreError:
        assert salvage.damage(box.state)
    if salvage.damage(box.state):
        assert salvage.rebuild(box.state).lost == ()
    with Store(box.state) as store:
        assert (blobs.read(store, digests[0]), next(journal.tail(store, 1)).target) == (b"small", "remembered")
        journal.add(store, "trash")


@format_1.needs_linux
def test_a_store_of_format_1_is_carried_over_and_then_upgraded(box):
    format_1.unpack(box)
    overwrite(box, 0, b"?" * 16)
    assert salvage.rebuild(box.state).lost == ()
    with Store(box.state) as store:
        assert store.value("SELECT count(DISTINCT turn) FROM calls WHERE id IN (SELECT call FROM changes)") >= 4


@pytest.mark.parametrize("seed", range(3))
def test_bad_pages_cost_only_the_rows_in_them(box, seed):
    contents = [noise(3000, number) for number in range(80)]
    with Store(box.state) as store, blobs.writing(store) as writer:
        digests, size = [writer.add(content) for content in contents], store.value("PRAGMA page_size")
    data = store.file.read_bytes()
    pages = [data.index(content) // size for content in contents]
    bad = random.Random(seed).sample(sorted(set(pages)), 3)
    for page in bad:
        overwrite(box, page * size, bytes(size))
    assert salvage.damage(box.state)
    assert salvage.rebuild(box.state).lost == ("blobs",)
    assert (salvage.damage(box.state), whole(box, digests)) == (None, [page not in bad for page in pages])


@pytest.mark.slow
@every_fault
def test_a_rebuilding_that_is_cut_short_loses_nothing_more(box, how):
    digests = fill(box, [b"small", LARGE])
    overwrite(box, 0, b"damaged")
    for _ in at_every_step(box, lambda: salvage.rebuild(box.state), how):
        if salvage.damage(box.state):
            assert salvage.rebuild(box.state).lost == ()
        assert whole(box, digests) == [True, True]
        assert [path.read_bytes()[:7] for path in box.state.glob("damaged-*/handrail.db")] == [b"damaged"]
