import os

import pytest

from handrail.history import git_objects, integrity, retention
from handrail.settings import Settings
from handrail.store import blobs, trash
from tests.support.upkeep import begin, can_bring_back, destroy, noise, sha

SMALL, LARGE = noise(100), noise(blobs.SMALL + 1)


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


@every_harm
def test_a_bad_object_is_found_and_costs_only_itself(box, store, actor, content, harm, state):
    destroy(actor, "lost", content)
    safe = destroy(actor, "safe", b"safe")
    harm(store, sha(content))
    expected = integrity.Problem("content", sha(content), f"it is {state}", (str(box.path("lost")),))
    assert integrity.verify(store).problems == [expected]
    repaired = integrity.verify(store, repair=True)
    assert ([problem.repair for problem in repaired.problems], repaired.sound) == (["given up"], False)
    assert (integrity.verify(store).problems, can_bring_back(store, safe)) == ([], True)
    with pytest.raises(blobs.DamagedError):
        blobs.read(store, sha(content))


@every_harm
def test_a_bad_object_is_fixed_from_a_file_that_still_has_it(box, store, actor, content, harm, state):
    box.write("deep/a", content)
    begin(actor)
    harm(store, sha(content))
    assert integrity.verify(store, repair=True).sound
    assert blobs.read(store, sha(content)) == content


def test_a_bad_chunk_is_told_as_its_file_and_fixed_from_it(box, store, actor):
    for ending in (b"1", b"2"):
        box.write("a", LARGE + ending)
        begin(actor)
    garble_row(store, blobs.chunk_list(store, sha(LARGE + b"2"))[3])
    assert [problem.paths for problem in integrity.verify(store).problems] == [(str(box.path("a")),)]
    assert (integrity.verify(store, repair=True).sound, blobs.read(store, sha(LARGE + b"2"))) == (True, LARGE + b"2")


def test_a_large_object_that_has_lost_only_its_row_outlives_pruning_and_is_found_again(store, actor):
    turn = destroy(actor, "a", LARGE)
    drop_row(store, sha(LARGE))
    retention.prune(store, Settings())
    assert (integrity.verify(store, repair=True).sound, can_bring_back(store, turn)) == (True, True)


@pytest.mark.parametrize("is_still_in_git", [True, False])
def test_a_kept_git_object_that_is_missing_is_found(box, store, actor, is_still_in_git):
    box.git("init", "-q")
    box.git("add", box.write("a"))
    begin(actor)
    for folder in (box.state / "git", *([] if is_still_in_git else [box.path(".git")])):
        for path in folder.glob("**/objects/??/*"):
            path.chmod(0o600)
            path.unlink()
    assert [(one.kind, one.subject) for one in integrity.verify(store).problems] == [("git", str(box.path(".git")))]
    assert (integrity.verify(store, repair=True).sound, git_objects.missing(store, 1)) == (is_still_in_git, [])


def test_a_trash_entry_that_has_lost_its_item_is_found_and_dropped(box, store):
    entry = trash.put(store, box.write("a"), by="user")
    os.unlink(trash.item(store, entry.id))
    found = [
        [one.subject for one in integrity.verify(store, repair=repair).problems] for repair in (False, True, False)
    ]
    assert found == [[entry.id], [entry.id], []]
