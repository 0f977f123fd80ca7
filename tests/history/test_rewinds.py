"""The store's invariants, with a rewind or a redo stopped at each of its steps."""

import os
import shutil
import sys
from contextlib import suppress

import pytest

from handrail.history import retention, rewind_records
from handrail.history.recovery import recover
from handrail.settings import Settings
from handrail.store import drafts, restores, trash
from handrail.store.database import Store
from tests.support import rewinding as person
from tests.support.agent import Actor
from tests.support.faults import EXPECTED, at_every_step, every_fault, filled, needs_fork, on_small_disk, tree
from tests.support.rewinding import acting


def a_turn(box):
    """Play a turn with one change of each kind. Return the tree before it and after it."""
    for name in ("edited", "deleted/file", "becomes a folder", "trashed/file"):
        box.write(name, f"mine: {name}")
    before = tree(box.project, times=True)

    def changes():
        box.write("edited", "the agent's").chmod(0o600)
        shutil.rmtree("deleted")
        os.remove("becomes a folder")
        box.write("becomes a folder/new")
        if sys.platform != "win32":
            os.symlink("edited", "link")

    acting(box, lambda actor: (person.script(actor, changes), person.trash(actor, "trashed")))
    return before, tree(box.project, times=True)


def after_a_restart(box, before, after):
    """Check that each file was whole all along, and return the tree once the next start has tidied up."""
    for name, found in tree(box.project, times=True).items():
        if found[0].startswith("-") and drafts.PREFIX not in name:
            assert found in (before.get(name), after.get(name))
    with Store(box.state) as store:
        retention.prune(store, Settings())
        recover(store)
        assert not (restores.interrupted(store) or rewind_records.unfinished(store) or trash.interrupted(store))
        assert store.rows("PRAGMA foreign_key_check") == []
    return tree(box.project, times=True)


def without_trashed(found):
    return {name: one for name, one in found.items() if not name.startswith("trashed")}


@pytest.mark.slow
@every_fault
def test_an_interrupted_rewind_is_finished_or_rolled_back(box, how):
    before, after = a_turn(box)
    for _ in at_every_step(box, lambda: acting(box, person.rewind), how):
        # A trash entry that fails to come back is reported, and stays where it is.
        possible = [before, after] + [without_trashed(before)] * (how == "fail")
        found = after_a_restart(box, before, after)
        assert found in possible
        if found != before:
            acting(box, person.rewind)
            assert tree(box.project, times=True) == before
    assert tree(box.project, times=True) == before


@pytest.mark.slow
@every_fault
def test_an_interrupted_redo_is_finished_or_rolled_back(box, how):
    before, after = a_turn(box)
    acting(box, person.rewind)
    for _ in at_every_step(box, lambda: acting(box, person.redo), how):
        found = after_a_restart(box, before, after)
        assert found in (before, after)
        if found != after:
            acting(box, person.redo)
            assert tree(box.project, times=True) == after
    assert tree(box.project, times=True) == after


@needs_fork
def test_rolling_back_spares_what_the_person_wrote_after_the_crash(box):
    a_turn(box)
    for _ in at_every_step(box, lambda: acting(box, person.rewind), "kill"):
        names = ["edited", "deleted/file", "trashed/file"]
        for name in names:
            box.write(name, "written since")
        with Store(box.state) as store:
            recover(store)
            assert not (restores.interrupted(store) or rewind_records.unfinished(store))
        assert [box.path(name).read_text() for name in names] == ["written since"] * 3


def rewind_on_a_full_disk(box):
    small = box.project if os.path.ismount(box.project) else box.state
    for name in "abc":
        box.write(name, os.urandom(300_000))
    before = tree(box.project, times=True)
    actor = Actor(box)
    person.script(actor, lambda: [box.write("a", os.urandom(400_000)), os.remove("b"), box.write("c", "short")])
    after = tree(box.project, times=True)
    refused = 0
    for room in (0, 100_000, 250_000, 450_000, 700_000):
        with filled(small, leaving=room):
            try:
                person.rewind(actor)
            except EXPECTED:
                refused += 1
                expected = after
            else:
                expected = before
        recover(actor.guard.store)
        assert tree(box.project, times=True) == expected
        if expected is before:
            person.redo(actor)
    assert refused
    person.rewind(actor)
    assert tree(box.project, times=True) == before


@pytest.mark.parametrize("full", ["project", "state"])
def test_a_rewind_on_a_full_disk_is_whole_or_changes_nothing(box, full):
    on_small_disk(box, rewind_on_a_full_disk, getattr(box, full), 16 * 2**20)


def rewind_after_a_runaway(box):
    """The project and the state share a disk, which the agent's program fills to the last byte."""
    assert shutil.disk_usage(box.project).total < 2**28, "this is not a small disk"
    notes, app = box.write("notes.txt", "mine"), box.write("app.py", "mine")
    actor = Actor(box)
    actor.turn()

    def run_away():
        notes.unlink()
        app.write_text("the agent's")
        with open("runaway.log", "wb", buffering=0) as file, suppress(OSError):
            while file.write(os.urandom(2**16)):
                pass

    person.script(actor, run_away)
    done = box.handrail("rewind", "--yes")
    assert (notes.read_text(), app.read_text(), done.returncode) == ("mine", "mine", 1), done
    assert ("too full" in done.stdout, "runaway.log" in done.stdout, "Rewound" in done.stdout) == (True, True, False)
    os.remove("runaway.log")
    assert box.handrail("redo", "--yes").returncode == 0
    assert (notes.exists(), app.read_text()) == (False, "the agent's")


@pytest.mark.slow
def test_on_a_disk_that_a_turn_has_filled_the_rest_of_it_goes_back(box):
    on_small_disk(box, rewind_after_a_runaway, box.home, 100 * 2**20)
