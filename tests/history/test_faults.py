"""The points that no call waits for, with a fault at every step and on a disk that is full."""

import os
import time

import pytest

from handrail import Guard
from handrail.history import changes, recorder
from handrail.history.recorder import Recorder
from tests.support.agent import Actor
from tests.support.faults import at_every_step, every_fault, filled, on_small_disk, tree
from tests.support.rewinding import acting, rewind, script, trash
from tests.support.upkeep import assert_sound, noise

pytestmark = pytest.mark.slow


def authors(actor, name):
    return [(one.author, one.doubt) for one in changes.of_path(actor.guard.store, str(actor.box.path(name)))]


@every_fault
def test_a_message_that_is_cut_short_neither_loses_a_jobs_change_nor_records_it_twice(box, how):
    box.write("notes", "mine")
    acting(box, lambda actor: actor.shell("./serve", background=True))
    box.path("notes").unlink()

    def check(actor):
        actor.turn()
        assert authors(actor, "notes") == [("agent", "job")]
        rewind(actor, 1, "notes")
        assert_sound(actor.guard.store)

    for _ in at_every_step(box, lambda: acting(box, Actor.turn), how):
        acting(box, check)
        assert box.path("notes").read_text() == "mine"


@every_fault
def test_following_a_rename_that_is_cut_short_is_finished_later(box, how):
    for name in ("kept", "notes", "drafts/a"):
        box.write(name, name)
    before, shop = tree(box.project), box.path("~/shop")
    acting(box, lambda actor: (script(actor, box.path("notes").unlink), trash(actor, "drafts")))
    box.project.rename(shop)

    def follow(actor):
        actor.guard.current(actor.agent, str(shop))

    for _ in at_every_step(box, lambda: acting(box, follow), how):
        acting(box, lambda actor: rewind(actor, folder=shop))
        assert (tree(shop), box.project.exists()) == (before, False)


@every_fault
def test_a_rewind_that_is_cut_short_is_never_taken_for_the_agents_work(box, how):
    box.write("notes", "mine")
    acting(box, lambda actor: script(actor, box.path("notes").unlink))

    def check(actor):
        script(actor, lambda: box.write("other"))
        assert [author for author, _ in authors(actor, "notes")].count("agent") == 1
        assert (authors(actor, "other"), actor.guard.store.value("SELECT count(*) FROM activities")) == (
            [("agent", None)],
            0,
        )

    for _ in at_every_step(box, lambda: acting(box, rewind), how):
        acting(box, check)


def saving_beside_a_full_disk(box):
    recorder.SETTLE_SECONDS = recorder.PAUSE_SECONDS = recorder.RETRY_SECONDS = 0.01
    with Recorder(), Guard(env=box.env) as guard:
        actor = Actor(box, guard)
        actor.turn()
        with filled(box.state):
            box.write("notes", noise(2**21))
            time.sleep(0.3)
        script(actor, box.path("notes").unlink)
        rewind(actor)
        assert (os.path.getsize("notes"), authors(actor, "notes")[0]) == (2**21, ("person", None))
        assert_sound(guard.store)


def test_a_save_that_found_the_disk_full_is_made_up_for_before_the_next_call(box):
    on_small_disk(box, saving_beside_a_full_disk, box.state, 64 * 2**20)
