import os
import time

import pytest

from handrail.history import changes, integrity, retention
from handrail.settings import Settings
from handrail.store import blobs, journal, trash, versions
from handrail.system.locks import BusyError
from tests.support.watching import Conversation, noise, pass_days


@pytest.fixture
def one(box, store):
    return Conversation(box, store)


def kept(store, turns):
    return [bool(changes.of_turn(store, turn)) for turn in turns]


def throw_away(box, store, name, days, content="x"):
    deleted = time.time() - days * retention.DAY
    trash.put_as(store, str(box.write(name, content)), id=name, deleted=deleted, by="user", turn=None)


def in_trash(store):
    return "".join(entry.id for entry in trash.entries(store))


@pytest.mark.parametrize(
    ("keep_days", "days", "stays"), [(None, 29, True), (None, 31, False), (1, 2, False), (90, 31, True)]
)
@pytest.mark.parametrize("size", [10, blobs.SMALL + 1])
def test_a_turn_goes_with_its_content_when_it_is_too_old(box, store, one, keep_days, days, stays, size):
    turn = one.destroy("a", noise(size))
    one.open()
    pass_days(store, days)
    retention.prune(store, Settings(keep_days=keep_days))
    assert [*kept(store, [turn]), blobs.stored_bytes(store) > 0] == [stays, stays]
    assert len(list(box.state.glob("objects/*"))) == (stays and size > blobs.SMALL)


def test_content_stays_while_anything_names_it(box, store, one):
    one.destroy("a", b"shared")
    pass_days(store, 31)
    one.destroy("b", b"shared")
    held = versions.save_version(store, box.write("~/held", "held"))
    box.write("deep/er/c", "watched")
    call = one.open()
    box.path("deep/er/c").unlink()
    Conversation(box, store, "other").run(lambda: None)
    assert retention.prune(store, Settings()).turns == 1
    one.settle(call)
    assert [old for _, old, *_ in one.rows()] == [b"shared", b"watched"]
    assert (blobs.read(store, held.digest), integrity.verify(store).problems) == (b"held", [])


def test_what_a_checkpoint_has_moved_on_from_is_erased(box, store, one):
    box.write("a", noise(10_000))
    one.run(lambda: None)
    box.write("a", "small")
    one.run(lambda: None)
    assert retention.prune(store, Settings()).bytes > 10_000 > retention.usage(store)


@pytest.mark.parametrize(("days", "expected"), [(6, [True] * 4), (8, [False, False, True, True])])
def test_the_default_cap_spares_the_last_seven_days(store, one, monkeypatch, days, expected):
    turns = [one.destroy("a", noise(10_000, seed)) for seed in range(4)]
    monkeypatch.setattr(blobs, "DEFAULT_CAP", 30_000)
    pass_days(store, days)
    retention.prune(store, Settings())
    assert kept(store, turns) == expected


@pytest.mark.parametrize(
    ("cap", "expected"),
    [(60_000, [1, 1, 1, 1]), (45_000, [0, 1, 1, 1]), (11_000, [0, 0, 0, 1]), (9_000, [0, 0, 0, 0])],
)
def test_a_cap_that_the_person_set_is_kept_oldest_first(store, one, cap, expected):
    turns = [one.destroy("a", noise(10_000, seed)) for seed in range(4)]
    retention.prune(store, Settings(max_store_bytes=cap))
    assert (kept(store, turns), retention.usage(store) <= cap) == (expected, True)
    assert one.run(lambda: one.box.write("b"))


def test_the_cap_counts_the_trash(box, store):
    for days, name in enumerate("abc"):
        throw_away(box, store, name, days, bytes(10_000))
    retention.prune(store, Settings(max_store_bytes=28_000))
    assert in_trash(store) == "ab"


@pytest.mark.parametrize(
    ("settings", "keep", "left"),
    [
        ({}, None, "abc"),
        ({"keep_trash": 2}, None, "ab"),
        ({"keep_trash": 1}, "d", "d"),
        ({"keep_trash": 9}, None, "abcd"),
        ({"keep_days": 3}, None, "ab"),
    ],
)
def test_the_trash_keeps_the_last_deleted(box, store, monkeypatch, settings, keep, left):
    monkeypatch.setattr(retention, "DEFAULT_TRASH", 1)
    for name, days in zip("abcd", (0, 1, 6, 8), strict=True):
        throw_away(box, store, name, days)
    retention.prune_trash(store, Settings(**settings), keep=keep)
    journalled = [id for entry in journal.tail(store, None, "prune") for id in entry.details["trash"]]
    assert (in_trash(store), set(journalled)) == (left, set("abcd") - set(left))


def test_pruning_waits_for_a_save_and_a_turn_does_not_wait_for_pruning(store):
    with blobs.writing(store) as writer:
        digest = writer.add(b"not yet named")
        writer.flush()
        with pytest.raises(BusyError):
            retention.prune(store, Settings(), wait=0)
        retention.prune_if_due(store, Settings())
        assert blobs.verify(store, digest)


@pytest.mark.parametrize(("days", "size", "pruned"), [(0, 10, False), (2, 10, True), (0, 10_000, True)])
def test_pruning_is_due_daily_and_when_the_store_has_grown(store, days, size, pruned):
    settings = Settings(max_store_bytes=100_000)
    retention.prune(store, settings)
    with blobs.writing(store) as writer:
        digest = writer.add(noise(size))
    pass_days(store, days)
    retention.prune_if_due(store, settings)
    assert blobs.verify(store, digest) != pruned


def test_drafts_go_and_what_belongs_to_the_hosts_stays(box, store):
    paths = [box.write(box.state.joinpath(name, "a.tmp").as_posix()) for name in ("objects", "resident", "backups")]
    retention.prune(store, Settings(keep_days=1))
    assert list(map(os.path.exists, paths)) == [False, True, True]
