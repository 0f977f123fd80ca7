"""`forget` leaves no copy and no trace of a path, and takes nothing else."""

import os
import shutil
import sys
import time

import pytest

from handrail.history import changes, forgetting, git_objects
from handrail.store import blobs, snapshots, trash, versions
from handrail.store.database import Store
from tests.support.faults import at_every_step, every_fault
from tests.support.upkeep import assert_sound, begin, can_bring_back, destroy, noise, run, sha, traces

SECRETS = [noise(200, seed) for seed in range(2)]
LARGE = noise(2 * blobs.SMALL, 7)


def only_seen(box, actor):
    box.write("keys/a", SECRETS[0])
    begin(actor)


def edited_by_the_person(box, actor):
    for secret in SECRETS:
        box.write("keys/a", secret)
        begin(actor)


def large_and_changed(box, actor):
    for secret in SECRETS:
        box.write("keys/a", LARGE + secret)
        begin(actor)


def trashed(name):
    def put(box, actor):
        box.write("keys/a", SECRETS[0])
        trash.put(actor.guard.store, box.path(name), by="user")

    return put


def in_a_snapshot(box, actor):
    store = actor.guard.store
    held = {
        name: versions.save_version(store, box.write(name, text)) for name, text in (("keys/a", SECRETS[0]), ("b", "b"))
    }
    snapshots.add(store, str(box.project), snapshots.Snapshot("one", time.time(), "", held))


def replaced_by_a_rewind(box, actor):
    begin(actor)
    run(actor, lambda: box.write("keys/a", SECRETS[0]))
    actor.guard.end_turn(actor.agent)
    assert box.handrail("rewind", "--yes").returncode == 0


WAYS = {
    "only seen": only_seen,
    "edited by the person": edited_by_the_person,
    "destroyed": lambda box, actor: destroy(actor, "keys/a", SECRETS[0]),
    "in chunks": large_and_changed,
    "trashed": trashed("keys/a"),
    "in a trashed folder": trashed("keys"),
    "in a snapshot": in_a_snapshot,
    "replaced by a rewind": replaced_by_a_rewind,
}


@pytest.mark.parametrize("named", ["keys/a", "keys"])
@pytest.mark.parametrize("save", WAYS.values(), ids=WAYS)
def test_no_trace_of_a_forgotten_path_is_left_and_the_rest_stays(box, store, actor, save, named):
    other = destroy(actor, "keys.txt", b"other work")
    save(box, actor)
    assert traces(box, SECRETS[0]) and forgetting.preview(store, str(box.path(named)))
    done = forgetting.forget(store, str(box.path(named)))
    assert [traces(box, secret) for secret in (*SECRETS, LARGE[:200])] == [[], [], []]
    assert (done.same_content, done.unfinished, can_bring_back(store, other)) == ((), False, True)
    assert not forgetting.preview(store, str(box.path(named)))
    assert_sound(store)


@pytest.mark.parametrize("named", ["", "~/"])
def test_a_whole_workspace_is_forgotten_and_work_goes_on(box, store, actor, named):
    destroy(actor, "a", SECRETS[0])
    forgetting.forget(store, str(box.path(named)))
    assert (traces(box, SECRETS[0]), can_bring_back(store, destroy(actor, "b", b"b"))) == ([], True)


def test_a_file_that_is_still_there_is_saved_again_and_is_nobodys_change(box, store, actor):
    path = box.write("deep/a", "still there")
    os.utime(path, (1, 1))
    turn = begin(actor)
    assert forgetting.forget(store, str(path)).exists
    run(actor, path.unlink)
    assert ([change.new for change in changes.of_turn(store, turn)], can_bring_back(store, turn)) == ([None], True)


def test_the_same_content_stays_under_another_name_and_that_is_told(box, store, actor):
    first, second = (destroy(actor, name, b"the same") for name in "ab")
    assert forgetting.forget(store, str(box.path("a"))).same_content == (str(box.path("b")),)
    assert (can_bring_back(store, first), can_bring_back(store, second)) == (False, True)
    assert [skip.reason for skip in changes.skips_of_turn(store, first)] == [forgetting.FORGOTTEN]


def test_the_rest_of_a_snapshot_and_of_a_trashed_folder_can_still_be_had(box, store, actor):
    in_a_snapshot(box, actor)
    box.write("keys/b", "kept")
    entry = trash.put(store, box.path("keys"), by="user")
    forgetting.forget(store, str(box.path("keys/a")))
    assert (snapshots.get(store, str(box.project), "one").files, trash.get(store, entry.id).size) == (["b"], 4)
    assert os.listdir(trash.take_back(store, entry.id)) == ["b"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_link_in_the_trash_is_not_followed(box, store):
    live = box.write("~/live/a")
    box.write("folder/b").with_name("link").symlink_to(live.parent)
    trash.put(store, box.path("folder"), by="user")
    assert (bool(forgetting.forget(store, str(box.path("folder/link/a")))), live.exists()) == (False, True)


def test_what_is_kept_of_a_repository_goes_only_when_it_is_named(box, store, actor):
    box.git("init", "-q")
    box.git("add", box.write("a", SECRETS[0]))
    begin(actor)
    assert forgetting.forget(store, str(box.path("a"))).repositories_around == (str(box.path(".git")),)
    run(actor, lambda: shutil.rmtree(box.path(".git")))
    assert git_objects.stored_bytes(store) > 0
    forgetting.forget(store, str(box.path(".git")))
    assert git_objects.stored_bytes(store) == 0
    assert can_bring_back(store, destroy(actor, "b", b"b"))


@pytest.mark.slow
@every_fault
def test_a_forgetting_that_is_cut_short_damages_nothing_and_can_be_finished(box, actor, how):
    other = destroy(actor, "other", b"other")
    destroy(actor, "keys/a", LARGE + SECRETS[0])
    trashed("keys")(box, actor)
    actor.guard.close()

    def forget():
        with Store(box.state) as store:
            forgetting.forget(store, str(box.path("keys/a")))

    for _ in at_every_step(box, forget, how):
        with Store(box.state) as store:
            assert_sound(store)
            if (found := forgetting.preview(store, str(box.path("keys/a")))) or found.unfinished:
                forget()
            assert (can_bring_back(store, other), blobs.verify(store, sha(LARGE + SECRETS[0]))) == (True, False)
        assert traces(box, SECRETS[0]) == []
