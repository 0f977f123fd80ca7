import hashlib
import os

import pytest

from handrail.history import integrity
from handrail.store import blobs, trash
from tests.support.watching import Conversation, noise

SMALL, LARGE = noise(100), noise(blobs.SMALL + 1)


@pytest.fixture
def one(box, store):
    return Conversation(box, store)


def flip(store, digest):
    with open(blobs.file_of(store, digest), "r+b") as file:
        file.seek(1000)
        file.write(b"rot")


def drop_row(store, digest):
    store.run("PRAGMA foreign_keys = OFF")
    store.run("DELETE FROM blobs WHERE digest = ?", digest)
    store.run("PRAGMA foreign_keys = ON")


def garble_row(store, digest):
    store.run("UPDATE blobs SET data = x'00ff' WHERE digest = ?", digest)


HARMS = {
    "flipped": (LARGE, flip, "damaged"),
    "truncated": (LARGE, lambda store, digest: os.truncate(blobs.file_of(store, digest), 1000), "damaged"),
    "removed": (LARGE, lambda store, digest: os.unlink(blobs.file_of(store, digest)), "missing"),
    "garbled": (SMALL, garble_row, "damaged"),
    "dropped": (SMALL, drop_row, "missing"),
}
every_harm = pytest.mark.parametrize(("content", "harm", "state"), HARMS.values(), ids=HARMS)


def sha(content):
    return hashlib.sha256(content).hexdigest()


@every_harm
def test_a_bad_object_is_found_and_costs_only_itself(box, store, one, content, harm, state):
    one.destroy("lost", content)
    one.destroy("safe", b"safe")
    harm(store, sha(content))
    expected = integrity.Problem("content", sha(content), f"it is {state}", (str(box.path("lost")),))
    assert integrity.verify(store).problems == [expected]
    assert [problem.repair for problem in integrity.verify(store, repair=True).problems] == ["given up"]
    assert (integrity.verify(store).problems, one.rows()) == ([], [("safe", b"safe", None)])
    with pytest.raises(blobs.DamagedError):
        blobs.read(store, sha(content))


@every_harm
def test_a_bad_object_is_mended_from_a_file_that_still_has_it(box, store, one, content, harm, state):
    box.write("deep/a", content)
    one.run(lambda: None)
    harm(store, sha(content))
    assert integrity.verify(store, repair=True).sound
    assert blobs.read(store, sha(content)) == content


@every_harm
def test_saving_a_target_mends_its_bad_copy(box, store, one, content, harm, state):
    box.write("a", content)
    one.run(lambda: None)
    harm(store, sha(content))
    one.run(box.path("a").unlink, one.effect("delete", "a"))
    assert one.rows() == [("a", content, None)]


def test_a_bad_listing_costs_only_its_folder(box, store, one):
    paths = [box.write(name, name) for name in ("bad/a", "good/a")]
    call = one.open()
    listings = [row["digest"] for row in store.rows("SELECT digest FROM blobs")]
    garble_row(store, next(digest for digest in listings if sha(b"bad/a").encode() in blobs.read(store, digest)))
    for path in paths:
        path.unlink()
    one.settle(call)
    assert (one.rows(), list(one.skips())) == ([("good/a", b"good/a", None, "observed")], ["bad"])


def test_a_trash_entry_that_has_lost_its_item_is_found_and_dropped(box, store):
    entry = trash.put(store, box.write("a"), by="user")
    os.unlink(trash.item(store, entry.id))
    found = [
        [one.subject for one in integrity.verify(store, repair=repair).problems] for repair in (False, True, False)
    ]
    assert found == [[entry.id], [entry.id], []]
