import os

import pytest

from handrail.store import blobs, trash
from handrail.store.purge import purge
from tests.support.faults import at_every_step, every_fault
from tests.support.upkeep import destroy, noise


@pytest.fixture
def used(box, actor):
    with actor.guard:
        destroy(actor, "large", noise(blobs.SMALL + 1))
        trash.put(actor.guard.store, box.write("a"), by="user")


def test_the_state_folder_goes_whole_but_not_in_a_dry_run(box, used, actor):
    box.git("init", "-q")
    with actor.guard:
        actor.turn()
    assert (purge(str(box.state), dry_run=True).bytes > blobs.SMALL, box.state.exists()) == (True, True)
    assert (purge(str(box.state)).kept, box.state.exists()) == ((), False)


@every_fault
def test_the_settings_and_the_persons_files_stay_even_if_it_is_cut_short(box, used, how):
    for name in ("config.toml", "notes.md"):
        (box.state / name).write_text("mine")
    for _ in at_every_step(box, lambda: purge(str(box.state)), how):
        assert len(purge(str(box.state)).kept) == 2
        assert sorted(os.listdir(box.state)) == ["config.toml", "notes.md"]


def test_a_folder_that_is_no_store_is_left_alone(box):
    mine = box.write("backups/mine")
    assert (purge(str(box.project)).bytes, mine.exists()) == (0, True)
