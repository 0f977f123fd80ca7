import subprocess
import time

import pytest

from handrail.history import provenance
from handrail.system.identity import birth
from tests.support.programs import require
from tests.support.watching import Conversation


@pytest.fixture
def one(box, store):
    require("git")
    box.write("committed", "in git")
    box.git("init", "-q")
    box.git("add", ".")
    box.git("commit", "-qm", "First")
    box.write("notes", "the person's")
    return Conversation(box, store)


def is_own(one, name):
    effect = one.effect("delete", name, tree=True)
    return provenance.own_work(one.store, one.current, [effect]) == {effect}


@pytest.mark.parametrize(
    ("name", "writers", "expected"),
    [
        ("new", ["one", "one"], True),
        ("committed", ["one", "one"], True),
        ("~/outside", ["one"], True),
        ("committed", [], False),
        ("notes", ["one"], False),
        ("new", ["one", "person"], False),
        ("new", ["one", "other"], False),
        ("new", ["one", "person", "one"], False),
        ("~/outside", ["one", "person", "one"], False),
    ],
)
def test_own_work_is_an_unbroken_run_of_changes_from_nothing_or_from_git(box, store, one, name, writers, expected):
    agents = {"one": one, "other": Conversation(box, store, "other")}
    for number, writer in enumerate(writers):
        by = agents.get(writer)
        call = by and by.open(by.effect("overwrite", name))
        box.write(name, f"{writer} {number}")
        if by:
            by.finish(call)
    assert is_own(one, name) == expected


@pytest.mark.parametrize(("source", "expected"), [("notes", False), ("~/unwatched", False), ("own", True)])
def test_moving_a_file_is_not_making_it(box, store, one, source, expected):
    box.write("~/unwatched", "the person's")
    store.run("UPDATE conversations SET started = started + 0.05")
    one.run(lambda: box.write("own", "the agent's"))
    if expected:
        store.run("UPDATE conversations SET started = started - 1")
    one.run(lambda: box.path(source).rename(box.path("moved")))
    assert is_own(one, "moved") == expected


@pytest.mark.parametrize("theirs", [None, "before", "after"])
def test_a_folder_that_it_made_outside_is_own_work_until_the_person_adds_to_it(box, store, one, theirs):
    folder = box.tmp / "scratch"
    box.write(str(box.tmp / "theirs"))
    time.sleep(0.05)
    one.run(folder.mkdir, one.effect("create", str(folder)))
    one.run(
        lambda: (box.write(str(folder / "deep/out")), theirs == "before" and (box.tmp / "theirs").rename(folder / "in"))
    )
    if theirs == "after":
        time.sleep(0.05)
        box.write(str(folder / "mine"))
    assert is_own(one, str(folder)) == (theirs is None)


def test_what_a_program_made_under_a_name_of_its_own_is_known_by_its_birth(box, one):
    if not birth(str(box.tmp)):
        pytest.skip("this disk does not tell when a file was made")
    one.run(lambda: box.write(str(box.tmp / "tmp.X1/out")))
    assert is_own(one, str(box.tmp / "tmp.X1"))


def test_git_is_asked_once_however_many_files_there_are(box, one, monkeypatch):
    names = [f"src/{number}" for number in range(30)]
    for name in names:
        box.write(name, name)
    box.git("add", "src")
    box.git("commit", "-qm", "Second")
    one.run(lambda: [box.write(name, "edited") for name in names])
    started, start = [], subprocess.Popen.__init__
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *args, **how: started.append(args) or start(*args, **how))
    effects = {one.effect("discard", name) for name in names}
    assert (provenance.own_work(one.store, one.current, effects), len(started)) == (effects, 1)
