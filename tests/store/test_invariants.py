"""Saving and pruning, with a fault at every step and on a disk that is full."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest

from handrail import Edit, Guard, Read, Run
from handrail.history import changes, forgetting, retention
from handrail.settings import Settings
from handrail.store import blobs, reserve, trash
from handrail.store.database import Store
from handrail.system import files
from handrail.system.locks import BusyError
from tests.support.agent import Actor
from tests.support.faults import at_every_step, every_fault, filled, on_small_disk
from tests.support.upkeep import assert_sound, begin, can_bring_back, destroy, noise, pass_days, run, sha, traces

LARGE = noise(blobs.SMALL + 1)
CONTENTS = {"data/small": b"small", "data/large": LARGE, ".env": b"secret"}
DISK = 64 * 2**20


def destroy_all(box):
    shutil.rmtree(box.path("data"))
    box.path(".env").unlink()


def brought_back(box, store, turn):
    lost = [change for change in changes.of_turn(store, turn) if change.old and change.old.digest]
    return sorted((os.path.relpath(one.path, box.project), blobs.read(store, one.old.digest)) for one in lost)


EXPECTED = sorted((os.path.normpath(name), content) for name, content in CONTENTS.items())


@pytest.mark.slow
@every_fault
def test_a_call_is_let_through_only_once_all_is_saved(box, actor, how):
    turn, verdicts = begin(actor), []
    for name, content in CONTENTS.items():
        box.write(name, content)
    actor.guard.close()

    def save():
        verdicts.clear()
        with actor.guard:
            verdicts.append(actor.propose(Run("unknown-program"), "bash"))

    for _ in at_every_step(box, save, how):
        if not (verdicts and verdicts[0].allowed):
            with Store(box.state) as store:
                assert_sound(store)
            actor.propose(Read())  # uses up the id that a killed process gave its call
            save()
        with actor.guard, Store(box.state) as store:
            retention.prune(store, Settings())
            destroy_all(box)
            actor.finish()
            assert (verdicts.pop().allowed, brought_back(box, store, turn)) == (True, EXPECTED)
            assert_sound(store)


@pytest.mark.slow
@every_fault
def test_the_end_of_a_call_that_is_cut_short_loses_nothing_and_records_nothing_twice(box, actor, how):
    for name, content in CONTENTS.items():
        box.write(name, content)
    turn = begin(actor)
    assert actor.propose(Run("unknown-program"), "bash").allowed
    destroy_all(box)
    box.write("new", LARGE[::-1])
    actor.guard.close()

    def finish():
        with actor.guard:
            actor.finish()

    for _ in at_every_step(box, finish, how):
        with actor.guard, Store(box.state) as store:
            assert_sound(store)
            retention.prune(store, Settings())
            actor.guard.end_turn(actor.agent)
            assert brought_back(box, store, turn) == EXPECTED


@pytest.mark.slow
@every_fault
def test_a_pruning_that_is_cut_short_leaves_no_record_without_its_content(box, actor, how):
    settings = Settings(keep_trash=1, max_store_bytes=2 * len(LARGE))
    with actor.guard:
        destroy(actor, "expired", noise(len(LARGE), 1))
        pass_days(actor.guard.store, 31)
        destroy(actor, "node_modules/a", noise(100_000, 3))
        turns = [destroy(actor, "crowded out", noise(len(LARGE), 2)), destroy(actor, "latest", LARGE)]
        for name in ("old", "new"):
            trash.put(actor.guard.store, box.write(f"{name}/a", name).parent, by="user")

    def prune():
        with Store(box.state) as store:
            retention.prune(store, settings)

    for _ in at_every_step(box, prune, how):
        with Store(box.state) as store:
            assert_sound(store)
            assert all(os.listdir(trash.item(store, entry.id)) == ["a"] for entry in trash.entries(store))
            retention.prune(store, settings)
            assert [can_bring_back(store, turn) for turn in turns] == [False, True]
            assert (trash.count(store), os.listdir(box.state / "objects")) == (1, [sha(LARGE)])


def test_content_is_synced_before_its_record_and_the_record_before_the_call(box, actor, monkeypatch):
    begin(actor)
    events, sync = [], files.sync
    monkeypatch.setattr(files, "sync", lambda one: events.append(f"sync {os.fstat(one).st_size}") or sync(one))
    actor.guard.store.db.set_trace_callback(lambda sql: events.append(" ".join(sql.split())[:120]))
    assert actor.propose(Edit(str(box.write("a", LARGE)), "new"), "write").allowed
    size = os.path.getsize(box.state / "objects" / sha(LARGE))
    record, point = ([f"INTO {table}" in event for event in events].index(True) for table in ("blobs", "points"))
    durable = max(at for at, event in enumerate(events) if event == "PRAGMA synchronous = FULL")
    commit = events.index("COMMIT", durable)
    assert events.index(f"sync {size}") < record < point < commit
    assert any(event.startswith(("INSERT", "UPDATE")) for event in events[durable:commit])  # or it would sync nothing


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="there a file cannot be deleted while a scan reads it")
def test_saving_and_pruning_side_by_side_lose_nothing(box, store):
    def destroy_some():
        with Guard(env=box.env) as guard:
            sizes = [len(LARGE) if number == 5 else 100 for number in range(10)]
            return [destroy(Actor(box, guard), "a", noise(size, seed)) for seed, size in enumerate(sizes)]

    with ThreadPoolExecutor() as pool:
        running = pool.submit(destroy_some)
        while wait([running], timeout=0.005).not_done:
            with suppress(BusyError):
                retention.prune(store, Settings(), wait=0)
    assert [can_bring_back(store, turn) for turn in running.result()] == [True] * 10
    assert_sound(store)


def saving_on_a_full_disk(box):
    with Guard(env=box.env) as guard:
        actor = Actor(box, guard)
        first = destroy(actor, "first", noise(2**21))
        for leaving in (2**21, 2**16, 0):
            path = box.write(f"second-{leaving}", noise(2**21, leaving + 1))
            with filled(box.state, leaving=leaving):
                verdict = actor.propose(Edit(str(path), "new"), "write")
                assert (verdict.decision, "full" in verdict.message) == ("ask", True), verdict
            assert_sound(guard.store)
        assert (actor.write(path.name, "new").allowed, can_bring_back(guard.store, first)) == (True, True)


def removing_a_runaway_file(box):
    with Guard(env=box.env) as guard:
        actor = Actor(box, guard)
        begin(actor)
        run(actor, lambda: fill_up(box.path("runaway.log")))
    with Guard(env=box.env) as guard:
        actor = Actor(box, guard)
        if not (verdict := actor.shell("rm runaway.log", box.path("runaway.log").unlink)).allowed:
            assert verdict.decision == "ask", verdict
            assert box.handrail("allow", verdict.request).returncode == 0
            assert actor.shell("rm runaway.log", box.path("runaway.log").unlink).allowed
        assert_sound(guard.store)


def rewinding_on_a_full_disk(box):
    box.write("notes.md", "mine")
    with Guard(env=box.env) as guard:
        actor = Actor(box, guard)
        box.write("data", LARGE)
        begin(actor)
        run(actor, lambda: (box.write("notes.md", "overwritten"), box.path("data").unlink()))
        guard.end_turn(actor.agent)
    fill_up(box.path("~/runaway.log"))
    done = box.handrail("rewind", "--yes")
    assert done.returncode == 0, done
    assert (box.path("notes.md").read_text(), box.path("data").read_bytes()) == ("mine", LARGE)


def pruning_and_forgetting_on_a_full_disk(box):
    with Guard(env=box.env) as guard:
        actor = Actor(box, guard)
        for seed in range(20):
            box.write(f"small/{seed}", noise(blobs.SMALL // 2, seed))
        begin(actor)
        shutil.rmtree(box.path("small"))
        begin(actor)
        pass_days(guard.store, 31)
        destroy(actor, "secret", secret := noise(200, 99))
    fill_up(box.path("~/runaway.log"))
    with Store(box.state) as store:
        retention.prune(store, Settings())
        assert shutil.disk_usage(box.state).free > reserve.SIZE + 8 * 2**20
        reserve.refill(box.state)
        fill_up(box.path("~/another.log"))
        assert (forgetting.forget(store, str(box.path("secret"))).unfinished, traces(box, secret)) == (False, [])
        assert_sound(store)


def fill_up(path):
    with suppress(OSError), open(path, "wb", buffering=0) as file:
        for seed in range(DISK // 2**20):
            file.write(noise(2**20, seed))
    assert shutil.disk_usage(path).free == 0


@pytest.mark.slow
def test_what_a_full_disk_cannot_hold_is_asked_about_and_nothing_is_damaged(box):
    on_small_disk(box, saving_on_a_full_disk, box.state, DISK)


@pytest.mark.slow
@pytest.mark.parametrize(
    "check", [removing_a_runaway_file, rewinding_on_a_full_disk, pruning_and_forgetting_on_a_full_disk]
)
def test_a_full_disk_does_not_stop_the_way_out(box, check):
    on_small_disk(box, check, box.home, DISK)
