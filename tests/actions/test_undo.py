"""A path goes back to an earlier state, whoever's slip it was."""

import os
import shutil

import pytest

from handrail.actions import rewinds, undo
from handrail.errors import HandrailError
from handrail.history import file_versions
from handrail.store import blobs
from tests.support.faults import tree
from tests.support.rewinding import redo, script, session, trash


def take_back(actor, name, version=None):
    return rewinds.carry_out(session(actor), undo.plan_path(session(actor), name, version))


@pytest.fixture(autouse=True)
def project(box, actor):
    for name in ("notes.txt", "d/a.txt", "d/e/b.txt"):
        box.write(name, f"mine: {name}")
    script(actor, lambda: box.write("other.txt"))


SLIPS = {
    "a file overwritten": ("notes.txt", lambda box: box.write("notes.txt", "oops")),
    "a file deleted": ("notes.txt", lambda box: os.remove("notes.txt")),
    "a file deleted with its folder": ("d/e/b.txt", lambda box: shutil.rmtree("d/e")),
    "a folder deleted": ("d", lambda box: shutil.rmtree("d")),
    "a folder emptied": ("d", lambda box: [os.remove("d/a.txt"), os.remove("d/e/b.txt")]),
}


@pytest.mark.parametrize("whose", ["the person's", "the agent's"])
@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_undone_and_a_redo_takes_that_back(box, actor, slip, whose):
    name, does = SLIPS[slip]
    before = tree(box.project, times=True)
    does(box) if whose == "the person's" else script(actor, lambda: does(box))
    after = tree(box.project, times=True)
    assert (take_back(actor, name).left, tree(box.project, times=True)) == ([], before)
    assert (redo(actor).left, tree(box.project, times=True)) == ([], after)


@pytest.mark.parametrize("name", ["notes.txt", "d"])
def test_a_path_that_is_in_the_trash_comes_out_of_it(box, actor, name):
    before = tree(box.project, times=True)
    trash(actor, name)
    assert (len(take_back(actor, name).trashed), tree(box.project, times=True)) == (1, before)


def test_versions_are_numbered_from_the_oldest_across_a_rename_and_keep_their_numbers(box, actor):
    actor.write("notes.txt", "second")
    script(actor, lambda: os.rename("notes.txt", "plan.txt"))
    actor.write("plan.txt", "third")
    take_back(actor, "plan.txt", 1)
    store = actor.guard.store
    found = file_versions.of_path(store, str(box.path("plan.txt")))
    assert [(one.number, blobs.read(store, one.version.digest)) for one in found] == list(
        enumerate([b"mine: notes.txt", b"second", b"third", b"mine: notes.txt"], 1)
    )
    assert (box.path("plan.txt").read_text(), box.path("notes.txt").exists()) == ("mine: notes.txt", False)


@pytest.mark.parametrize(
    ("name", "version", "message"),
    [
        ("notes.txt", None, "nothing to undo"),
        ("d", None, "nothing to undo"),
        ("notes.txt", 2, "has 1 saved version"),
        ("typo.txt", None, "not-found"),
        ("", None, "empty"),
    ],
)
def test_what_cannot_be_undone_is_said(actor, name, version, message):
    with pytest.raises(HandrailError, match=message):
        take_back(actor, name, version)


def test_a_file_does_not_take_the_place_of_a_folder_that_holds_things(box, actor):
    os.remove("notes.txt")
    box.write("notes.txt/inside")
    assert ([one.why for one in take_back(actor, "notes.txt", 1).left], os.listdir("notes.txt")) == (
        ["not-empty"],
        ["inside"],
    )
