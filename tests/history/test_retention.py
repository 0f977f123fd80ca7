"""What pruning erases, in which order, and what it leaves."""

import os
import random
import shutil

import pytest

from handrail import Run
from handrail.history import git_objects, retention
from handrail.settings import Settings
from handrail.store import blobs, journal, trash, versions
from handrail.system.locks import BusyError
from tests.support.upkeep import (
    assert_sound,
    begin,
    can_bring_back,
    destroy,
    noise,
    pass_days,
    run,
    sha,
    throw_away,
    traces,
)

K = 100_000


def kept(store, turns):
    return [can_bring_back(store, turn) for turn in turns]


def in_trash(store):
    return " ".join(entry.id for entry in trash.entries(store))


@pytest.mark.parametrize(
    ("keep_days", "days", "stays"), [(None, 29, True), (None, 31, False), (1, 2, False), (90, 31, True)]
)
@pytest.mark.parametrize("size", [10, blobs.SMALL + 1])
def test_a_turn_goes_with_its_content_when_it_is_too_old(box, store, actor, keep_days, days, stays, size):
    turn = destroy(actor, "a", noise(size))
    pass_days(store, days)
    retention.prune(store, Settings(keep_days=keep_days))
    left = [store.value(f"SELECT count(*) > 0 FROM {table}") for table in ("blobs", "turns", "roots", "conversations")]
    assert [*kept(store, [turn]), *left] == [stays] * 5
    assert len(list(box.state.glob("objects/*"))) == (stays and size > blobs.SMALL)


def test_what_the_person_deleted_long_ago_goes_though_nothing_has_changed_since(box, store, actor):
    path = box.write("a", "long gone")
    begin(actor)
    path.unlink()
    begin(actor)
    pass_days(store, 31)
    begin(actor)
    retention.prune(store, Settings())
    left = store.value("SELECT count(*) FROM points WHERE root NOT IN (SELECT root FROM homes)")
    assert (blobs.verify(store, sha(b"long gone")), left) == (False, 1)


def test_content_stays_while_anything_names_it(box, store, actor):
    box.write("deep/er/untouched", "old, and destroyed only now")
    destroy(actor, "a", b"shared")
    pass_days(store, 31)
    second = destroy(actor, "b", b"shared")
    held = versions.save_version(store, box.write("~/held", "held"))
    third = begin(actor)
    assert actor.propose(Run("unknown-program"), "bash").allowed
    box.path("deep/er/untouched").unlink()
    assert retention.prune(store, Settings()).turns == 1
    actor.finish()
    assert (kept(store, [second, third]), blobs.read(store, held.digest)) == ([True, True], b"held")
    assert_sound(store)


def test_a_later_version_keeps_the_chunks_that_it_shares_with_one_that_goes(box, store, actor):
    versions = [noise(2 * blobs.SMALL) + bytes([number]) for number in range(3)]
    box.write("large", versions[0])
    begin(actor)
    run(actor, lambda: box.write("large", versions[1]))
    begin(actor)
    run(actor, lambda: box.write("large", versions[2]))
    actor.guard.end_turn(actor.agent)
    pass_days(store, 31)
    begin(actor)
    retention.prune(store, Settings())
    assert [blobs.verify(store, sha(version)) for version in versions] == [False, False, True]
    assert blobs.stored_bytes(store) < 2.1 * blobs.SMALL


@pytest.mark.parametrize(("days", "expected"), [(6, [True] * 4), (8, [False, False, True, True])])
def test_the_default_cap_spares_the_last_seven_days(store, actor, monkeypatch, days, expected):
    turns = [destroy(actor, "a", noise(K, seed)) for seed in range(4)]
    monkeypatch.setattr(blobs, "DEFAULT_CAP", 3 * K)
    pass_days(store, days)
    retention.prune(store, Settings())
    assert kept(store, turns) == expected


@pytest.mark.parametrize(
    ("cap", "expected"), [(6, [1, 1, 1, 1]), (4.5, [0, 1, 1, 1]), (1.1, [0, 0, 0, 1]), (0.9, [0, 0, 0, 0])]
)
def test_a_cap_that_the_person_set_is_kept_oldest_first(store, actor, cap, expected):
    turns = [destroy(actor, "a", noise(K, seed)) for seed in range(4)]
    retention.prune(store, Settings(max_store_bytes=int(cap * K)))
    assert (kept(store, turns), retention.usage(store) <= cap * K) == (expected, True)
    assert can_bring_back(store, destroy(actor, "b", b"work goes on"))


def test_nothing_is_erased_when_that_cannot_make_room(box, store, actor):
    turn = destroy(actor, "a", noise(K))
    throw_away(box, store, "old", 9)
    box.write("still there", noise(5 * K, 1))
    destroy(actor, "b", b"b")
    retention.prune(store, Settings(max_store_bytes=4 * K))
    assert (kept(store, [turn]), in_trash(store)) == ([True], "old")


def test_copies_of_generated_files_go_before_older_work_and_the_largest_first(box, store, actor):
    work = destroy(actor, "thesis", noise(K))
    built = [noise(3 * K, 1), b"made by hand"]
    for number, content in enumerate(built):
        box.write(f"node_modules/{number}", content)
    begin(actor)
    run(actor, lambda: shutil.rmtree(box.path("node_modules")))
    actor.guard.end_turn(actor.agent)
    pruned = retention.prune(store, Settings(max_store_bytes=4 * K))
    assert (pruned.generated, pruned.turns, kept(store, [work])) == (1, 0, [True])
    assert [blobs.verify(store, sha(content)) for content in built] == [False, True]
    assert_sound(store)


@pytest.mark.parametrize(
    ("large", "days", "cap", "left"),
    [
        ("target/CACHEDIR.TAG", 0, None, "letters"),
        ("node_modules/a", 0, None, "letters"),
        ("target/a", 0, None, "target letters"),  # only its name says so, and it is under a week old
        ("target/a", 8, None, "letters"),
        ("target/a", 0, 10 * K, "letters"),
        ("videos/a", 0, None, "videos letters"),
        ("videos/a", 0, 10 * K, "letters"),
    ],
)
def test_a_huge_trash_entry_never_costs_an_older_one(box, store, monkeypatch, large, days, cap, left):
    monkeypatch.setattr(blobs, "DEFAULT_CAP", 10 * K)
    throw_away(box, store, "letters/a", 9)
    throw_away(box, store, large, days, bytes(11 * K))
    retention.prune(store, Settings(max_store_bytes=cap))
    assert in_trash(store) == left


def test_the_cap_counts_the_trash(box, store):
    for days, name in enumerate("abc"):
        throw_away(box, store, name, days, bytes(10_000))
    retention.prune(store, Settings(max_store_bytes=28_000))
    assert in_trash(store) == "a b"


@pytest.mark.slow
def test_the_cap_counts_the_git_objects_that_only_handrail_holds(box, store, actor):
    box.git("init", "-q")
    box.git("hash-object", "-w", box.write("~/.cache/large", noise(3 * K)))  # where no point saves it
    begin(actor)
    run(actor, lambda: shutil.rmtree(box.path(".git")))
    actor.guard.end_turn(actor.agent)
    pass_days(store, 0.1)
    latest = destroy(actor, "a", noise(K, 1))
    assert git_objects.stored_bytes(store) > 3 * K
    retention.prune(store, Settings(max_store_bytes=3 * K))
    assert (git_objects.stored_bytes(store), kept(store, [latest])) == (0, [True])


def test_old_turns_make_way_for_a_file_that_would_not_fit(box, store, actor):
    box.configure(f"maxStoreBytes = {10 * K}")
    turns = [destroy(actor, "a", noise(2 * K, seed)) for seed in range(3)]
    turn = destroy(actor, "large", noise(5 * K, 9))
    assert kept(store, [*turns, turn]) == [False, True, True, True]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_cap_the_turns_that_are_left_are_the_latest_and_whole(box, store, actor, seed):
    chance, turns = random.Random(seed), []
    for _ in range(10):
        name = chance.choice(["a", "deep/b", "deep/er/c"])
        turns.append(destroy(actor, name, noise(chance.choice([10, K, 2 * K]), chance.randrange(5))))
        before, cap = retention.usage(store), chance.randrange(K, 9 * K)
        pruned = retention.prune(store, Settings(max_store_bytes=cap))
        assert not pruned.turns or retention.usage(store) <= cap
        assert before > cap * retention.ROOMY or not pruned.turns
        assert (left := kept(store, turns)) == sorted(left)
        assert_sound(store)


def test_what_is_pruned_cannot_be_found_in_the_databases_files(box, store, actor):
    destroy(actor, "a", secret := noise(300))
    assert traces(box, secret)
    pass_days(store, 31)
    retention.prune(store, Settings())
    assert traces(box, secret) == []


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
    assert (in_trash(store), set(journalled)) == (" ".join(left), set("abcd") - set(left))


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
