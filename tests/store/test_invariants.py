"""Saving and pruning, with a fault at every step and on a disk that is full."""

import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest

from handrail import Edit, Guard
from handrail.errors import HandrailError
from handrail.history import changes, integrity, retention, turns, watches
from handrail.settings import Settings
from handrail.store import blobs, reserve, salvage, trash
from handrail.store.database import Store
from tests.support.agent import Actor
from tests.support.faults import at_every_step, every_fault, filled, on_small_disk, tree
from tests.support.watching import Conversation, noise, pass_days

LARGE = noise(blobs.SMALL + 1)


def assert_sound(box, store):
    """Every record names content that is whole."""
    assert (salvage.damage(box.state), integrity.verify(store).problems) == (None, [])
    assert blobs.stored_bytes(store) == store.value("SELECT total(stored) FROM blobs")


def furnish(box):
    box.write("data/small", "small")
    box.write("data/large", LARGE)
    box.write(".env", "secret")
    with Store(box.state) as store:
        Conversation(box, store)


def destroy(box):
    shutil.rmtree(box.path("data"))
    box.path(".env").unlink()


DESTROYED = [
    (".env", b"secret", None, "observed"),
    ("data", "folder", None),
    ("data/large", LARGE, None),
    ("data/small", b"small", None),
]


@every_fault
def test_a_call_is_let_through_only_once_all_is_saved(box, how):
    furnish(box)
    before, admitted = tree(box.project, times=True), []

    def save():
        admitted.clear()
        with Store(box.state) as store:
            one = Conversation(box, store)
            call = one.open(one.effect("delete", "data", tree=True), complete=False)
            admitted.extend([call] * (not one.unsaved))

    for _ in at_every_step(box, save, how):
        assert tree(box.project, times=True) == before
        if not admitted:
            with Store(box.state) as store:
                assert_sound(box, store)
            save()
        with Store(box.state) as store:
            retention.prune(store, Settings())
            destroy(box)
            one = Conversation(box, store)
            one.settle(admitted.pop())
            assert (one.rows(), len(os.listdir(box.state / "objects"))) == (DESTROYED, 1)
            assert_sound(box, store)


@every_fault
def test_a_settling_that_is_cut_short_loses_nothing_and_records_nothing_twice(box, how):
    furnish(box)
    with Store(box.state) as store:
        one = Conversation(box, store)
        call = one.open(one.effect("delete", "data", tree=True), complete=False)
    destroy(box)
    box.write("new", LARGE[::-1])

    def settle():
        with Store(box.state) as store:
            Conversation(box, store).settle(call)

    for _ in at_every_step(box, settle, how):
        with Store(box.state) as store:
            assert_sound(box, store)
            retention.prune(store, Settings())
            one = Conversation(box, store)
            one.settle(call)
            *destroyed, (name, old, *_) = one.rows()
            assert (destroyed, name, old, watches.read(store, call)) == (DESTROYED, "new", None, None)


@every_fault
def test_a_pruning_that_is_cut_short_leaves_no_record_without_its_content(box, how):
    settings = Settings(keep_trash=1, max_store_bytes=2 * len(LARGE))
    with Store(box.state) as store:
        one = Conversation(box, store)
        one.destroy("expired", noise(len(LARGE), 1))
        pass_days(store, 31)
        turns = [one.destroy("crowded out", noise(len(LARGE), 2)), one.destroy("latest", LARGE)]
        for name in ("old", "new"):
            trash.put(store, box.write(f"{name}/a", name).parent, by="user")

    def prune():
        with Store(box.state) as store:
            retention.prune(store, settings)

    for _ in at_every_step(box, prune, how):
        with Store(box.state) as store:
            assert_sound(box, store)
            assert all(os.listdir(trash.item(store, entry.id)) == ["a"] for entry in trash.entries(store))
            retention.prune(store, settings)
            assert [len(changes.of_turn(store, turn)) for turn in turns] == [0, 1]
            assert (trash.count(store), len(os.listdir(box.state / "objects"))) == (1, 1)


def test_content_is_synced_before_its_record_and_the_record_before_the_call(box, store, monkeypatch):
    one, events, fsync = Conversation(box, store), [], os.fsync
    (box.state / "objects").mkdir()
    monkeypatch.setattr(os, "fsync", lambda descriptor: events.append("fsync") or fsync(descriptor))
    store.db.set_trace_callback(lambda sql: events.append(" ".join(sql.split())[:30]))
    one.open(one.effect("delete", str(box.write("a", LARGE))))
    last = {word: max(at for at, event in enumerate(events) if word in event) for word in ("fsync", "synchronous")}
    assert not any("INTO blobs" in event for event in events[: last["fsync"]])
    assert (events[last["synchronous"]], events[-1]) == ("PRAGMA synchronous = FULL", "COMMIT")


@pytest.mark.skipif(sys.platform == "win32", reason="there a file cannot be deleted while a checkpoint reads it")
def test_saving_and_pruning_side_by_side_lose_nothing(box, store):
    def destroy_some(name):
        with Store(box.state) as own:
            one = Conversation(box, own, name)
            for number in range(10):
                content = noise(len(LARGE) if number == 5 else 100, number)
                one.run(box.write(name, content).unlink, one.effect("delete", name), complete=False)
            return [old for path, old, *_ in one.rows() if path == name]

    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(destroy_some, name) for name in "ab"]
        while wait(runs, timeout=0.005).not_done:
            retention.collect_if_idle(store)
    assert [len(run.result()) for run in runs] == [10, 10]
    assert_sound(box, store)


def on_a_full_disk(box):
    with Guard(env=box.env) as guard:
        actor = Actor(box, guard)
        box.write("first", noise(2**21))
        assert actor.write("first", "new").allowed
        for leaving in (2**21, 2**19, 2**16, 2**12, 0):
            path = box.write(f"second-{leaving}", noise(2**21, 1))
            with filled(box.state, leaving=leaving):
                verdict = actor.propose(Edit(str(path), "new"), "write")
                assert (verdict.allowed, "full" in verdict.message) == (False, True), verdict
                assert verdict.decision == "ask" or leaving < 2**19, verdict
                with suppress(sqlite3.OperationalError, HandrailError):
                    Conversation(box, guard.store, "other").run(lambda: None)
                with suppress(sqlite3.OperationalError):
                    retention.prune(guard.store, Settings())
            assert_sound(box, guard.store)
        assert actor.write(path.name, "new").allowed
        saved = changes.of_turn(guard.store, turns.find(guard.store, actor.agent).turn)
        assert [blobs.read(guard.store, change.old.digest) for change in saved] == [noise(2**21), noise(2**21, 1)]


def test_a_full_disk_refuses_and_damages_nothing(box):
    on_small_disk(box, on_a_full_disk, box.state, 16 * 2**20)


def pruning_a_full_disk(box):
    with Store(box.state) as store:
        one = Conversation(box, store)
        one.destroy("a", noise(2**21))
        pass_days(store, 31)
    reserve.refill(box.state)
    with filled(box.state), Store(box.state) as store:
        retention.prune(store, Settings())
        assert shutil.disk_usage(box.state).free > 2**20
        assert_sound(box, store)


def test_pruning_frees_a_full_disk(box):
    on_small_disk(box, pruning_a_full_disk, box.state, 16 * 2**20)
