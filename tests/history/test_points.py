import os
import shutil
import socket
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handrail.history import changes
from handrail.model import Effects
from handrail.settings import Settings
from handrail.store import blobs, targets, versions
from handrail.store.database import Store
from handrail.system import files, walk
from tests.support.box import Box, link_folder
from tests.support.faults import tree, without_privileges
from tests.support.watching import Conversation, noise

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a disk that takes any name")


@pytest.fixture
def one(box, store):
    return Conversation(box, store)


@pytest.mark.parametrize("name", ["a.txt", "~/notes/a.txt", "node_modules/x/a.js"])
@pytest.mark.parametrize("old", [b"", b"text", noise(blobs.SMALL + 1)], ids=len)
def test_a_foreseen_file_is_saved_wherever_it_is(box, one, name, old):
    path = box.write(name, old)
    assert one.run(lambda: path.write_bytes(b"new"), one.effect("overwrite", name))
    assert one.rows() == [(one.name(path), old, b"new")]


def test_a_call_that_changes_nothing_but_a_time_records_nothing(box, one):
    path = box.write("a")
    assert not one.run(lambda: os.utime(path, (1, 1)), one.effect("modify", "a"))
    assert one.rows() == []


def test_a_tree_outside_every_root_is_saved_with_its_repository_and_small_builds(box, one):
    for name in ("old/a", "old/.git/HEAD", "old/node_modules/b"):
        box.write(f"~/{name}", "x")
    one.run(lambda: shutil.rmtree(box.path("~/old")), one.effect("delete", "~/old", tree=True))
    assert {name.removeprefix("../"): old for name, old, _ in one.rows()} == {
        **dict.fromkeys(("old", "old/.git", "old/node_modules"), "folder"),
        **dict.fromkeys(("old/a", "old/.git/HEAD", "old/node_modules/b"), b"x"),
    }


def test_a_move_is_recorded_at_both_ends(box, one):
    box.write("a/f", "x")
    effects = one.effect("move", "a", to="b", tree=True), one.effect("move", "b", tree=True)
    one.run(lambda: box.path("a").rename(box.path("b")), *effects)
    assert one.rows() == [("a", "folder", None), ("a/f", b"x", None), ("b", None, "folder"), ("b/f", None, b"x")]


def test_what_is_moved_unsaved_is_not_recorded_as_created(box, store):
    one = Conversation(box, store, max_file_bytes=2)
    box.write("a", "large")
    one.run(lambda: box.path("a").rename(box.path("b")), one.effect("move", "a", to="b"), one.effect("move", "b"))
    assert one.rows() == [("a", "unsaved", None)]


def test_the_folders_that_a_write_makes_are_recorded(box, one):
    one.run(lambda: box.write("a/b/c", "x"), one.effect("create", "a/b/c"))
    assert one.rows() == [("a", None, "folder"), ("a/b", None, "folder"), ("a/b/c", None, b"x")]


@posix
def test_a_change_of_mode_is_recorded_and_needs_no_copy(box, store):
    one = Conversation(box, store, max_file_bytes=1)
    path = box.write("a", "large")
    path.chmod(0o640)
    one.run(lambda: path.chmod(0o755), one.effect("chmod", "a"))
    (change,) = changes.of_turn(store, one.current.turn)
    assert (one.unsaved, change.old.mode, change.new.mode) == ((), 0o640, 0o755)


@pytest.mark.parametrize("op", ["delete", "overwrite", "modify"])
@pytest.mark.parametrize("folder", ["data", "~/data"])
def test_all_under_a_bound_is_saved_and_its_changes_are_observed(box, one, op, folder):
    path = box.write(f"{folder}/deep/a", "x")
    box.write(f"{folder}/b")
    one.run(path.unlink, one.effect(op, folder, bound=True))
    assert one.rows() == [(one.name(path), b"x", None, "observed")]


@posix
def test_what_others_write_in_a_shared_folder_is_not_laid_at_a_calls_door(box, one):
    box.path("~/shared").mkdir()
    box.path("~/shared").chmod(0o1777)
    assert not one.run(lambda: box.write("~/shared/theirs"), one.effect("overwrite", "~/shared", bound=True))


def test_files_that_an_unknown_program_names_are_saved(box, one):
    there, absent = box.write("~/a", "x"), box.path("~/b")
    one.run(lambda: there.rename(absent), extras=[there, absent])
    assert one.rows() == [("../a", b"x", None, "observed"), ("../b", None, b"x", "observed")]


@pytest.mark.parametrize(
    ("limit", "reason"), [({"max_file_bytes": 1500}, "maxFileBytes"), ({"max_store_bytes": 2500}, "maxStoreBytes")]
)
def test_a_target_past_a_limit_is_told_both_beforehand_and_by_saving(box, store, limit, reason):
    one = Conversation(box, store, **limit)
    box.write("data/a", noise(1000))
    box.write("data/b", noise(2000, 1))
    effect = one.effect("delete", "data", tree=True)
    (foretold,) = targets.unsavable(str(box.state), Effects((effect,)), one.settings)
    one.open(effect)
    assert [reason in unsaved.reason for unsaved in (foretold, *one.unsaved)] == [True, True]


def test_foretelling_writes_nothing_and_stops_at_a_tree_too_large_to_save_in_time(box, one, monkeypatch):
    monkeypatch.setattr(targets, "FILES_PER_SECOND", 2)
    for name in "abc":
        box.write(f"data/{name}")
    effects = Effects((one.effect("delete", "data", tree=True),))
    (unsaved,) = targets.unsavable(str(box.home / "state"), effects, Settings(save_seconds=1))
    assert ("too many" in unsaved.reason, (box.home / "state").exists()) == (True, False)


@pytest.mark.parametrize(
    ("large", "told", "most_listed"),
    [(["d/large"], ["d/large"], 8), (["a/1/2/3/large", "d/1/2/3/large"], ["a/1/2/3/large"], 12)],
    ids=["at a glance", "deep down"],
)
def test_foretelling_stops_once_the_answer_is_known(box, one, monkeypatch, large, told, most_listed):
    monkeypatch.setattr(targets, "GLANCE", 3)
    for name in "abcd":
        box.write(f"{name}/1/2/3/4/5/small", "")
    for name in large:
        box.write(name, "too large")
    effects = Effects(tuple(one.effect("delete", name, tree=True) for name in "abcd"))
    listed, list_folder = [], walk.list_folder
    monkeypatch.setattr(walk, "list_folder", lambda folder: listed.append(folder) or list_folder(folder))
    unsaved = targets.unsavable(str(box.state), effects, Settings(max_file_bytes=1))
    assert len(listed) <= most_listed
    assert [found.path for found in unsaved] == [str(box.path(name)) for name in told]


def test_a_target_that_there_is_no_time_for_is_unsaved(box, store):
    one = Conversation(box, store, save_seconds=-1)
    one.open(one.effect("delete", str(box.write("a"))))
    assert one.unsaved == (versions.Unsaved(str(box.path("a")), blobs.OUT_OF_TIME),)


@pytest.mark.parametrize("name", ["node_modules", "node_modules/x", "."])
def test_a_generated_folder_that_cannot_be_saved_refuses_nothing(box, store, name):
    one = Conversation(box, store, max_file_bytes=1)
    box.write("node_modules/x/a", "large")
    effect = one.effect("delete", name, tree=True)
    assert targets.unsavable(str(box.state), Effects((effect,)), one.settings) == []
    one.open(effect, complete=False)
    assert (one.unsaved, one.at_risk) == ((), ())


def test_the_state_is_never_saved_into_itself(box, one):
    one.run(lambda: None, one.effect("delete", "~/.local", tree=True))
    assert (one.unsaved, one.rows()) == ((), [])


def test_a_link_is_saved_as_a_link_even_if_it_loops_or_leaves(box, one):
    outside = box.write("~/outside/a").parent
    box.path("d").mkdir()
    for name, target in (("out", outside), ("up", box.path("d"))):
        link_folder(box.path(f"d/{name}"), target)
    one.run(lambda: files.remove_tree(str(box.path("d"))))
    assert [(name, old[:2]) for name, old, *_ in one.rows()] == [("d", "fo"), ("d/out", "->"), ("d/up", "->")]


def test_what_lies_behind_a_link_that_has_appeared_counts_as_gone(box, one):
    box.write("d/a", "mine")
    box.write("~/other/a", "theirs")
    call = one.open(one.effect("overwrite", "d/a"))
    shutil.rmtree(box.path("d"))
    link_folder(box.path("d"), box.path("~/other"))
    one.finish(call)
    assert one.rows()[1:] == [("d/a", b"mine", None)]


@posix
def test_pipes_and_sockets_neither_hang_nor_refuse(box, one):
    box.path("d").mkdir()
    os.mkfifo("d/pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("d/socket")
    one.run(lambda: shutil.rmtree("d"), one.effect("delete", "d", tree=True), complete=False)
    assert (one.unsaved, one.rows()) == ((), [("d", "folder", None), ("d/pipe", "pipe", None)])


@posix
def test_a_pipe_that_takes_a_files_place_is_not_waited_on(box, store):
    os.mkfifo("a")
    with blobs.writing(store) as writer, pytest.raises(blobs.UnsavableError):
        versions.save_file(writer, "a")


@linux
@pytest.mark.parametrize("name", ["caf\udce9/\udcff.txt", "a\nb", "季度/报告", "x" * 255])
def test_any_name_is_recorded(box, one, name):
    path = box.write(name, "x")
    one.run(lambda: path.write_text("y"))
    one.run(path.unlink, one.effect("delete", name))
    assert one.rows() == [(name, b"x", b"y", "observed"), (name, b"y", None)]


@posix
def test_a_name_that_no_disk_takes_does_not_stop_the_call(box, one):
    effect = one.effect("create", "x" * 300 + "/a")
    assert targets.unsavable(str(box.state), Effects((effect,)), one.settings) == []
    assert (one.run(lambda: None, effect), one.unsaved) == (False, ())


@pytest.mark.parametrize("locked", ["d/in/a", "d/in"])
def test_what_cannot_be_read_is_unsaved_and_never_seems_to_come_or_go(box, locked):
    box.write("d/in/a")
    box.write("d/b", "b")

    def check():
        with Store(box.state) as store:
            one = Conversation(box, store)
            effect, mode = one.effect("delete", "d", tree=True), box.path(locked).stat().st_mode
            box.path(locked).chmod(0)
            denied = versions.Unsaved(str(box.path(locked)), "permission denied")
            assert targets.unsavable(str(box.state), Effects((effect,)), one.settings) == [denied]
            one.run(lambda: (box.path(locked).chmod(mode), box.path("d/b").unlink()), effect)
            assert one.unsaved == (denied,)
            one.run(lambda: box.path(locked).chmod(0))
            assert [(name, old, new) for name, old, new, *_ in one.rows() if not (old and new)] == [("d/b", b"b", None)]

    without_privileges(check)


NAMES = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)
KINDS = ["file", "file", "folder", "gone"] + ["link", "mode"] * (sys.platform != "win32")
STEPS = st.lists(st.tuples(NAMES, st.sampled_from(KINDS), st.binary(max_size=2)), max_size=6)


def play(top, steps):
    for name, kind, content in steps:
        path = top / name
        if blocked := files.obstacle(str(path)):
            os.unlink(blocked)
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "mode":
            if path.exists() and not path.is_symlink():
                path.chmod(0o750)
            continue
        if not (kind == "file" and path.is_file() and not path.is_symlink()):
            files.remove_tree(str(path))
        if kind == "file":
            path.write_bytes(content)
        elif kind == "folder":
            path.mkdir()
        elif kind == "link":
            path.symlink_to("a")


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(STEPS, STEPS, st.booleans()), min_size=1, max_size=3))
def test_the_rows_are_exactly_what_each_call_changed(tmp_path_factory, rounds):
    box = Box(tmp_path_factory.mktemp("box").resolve())
    box.project.mkdir(parents=True)
    with Store(box.state) as store:
        one = Conversation(box, store)
        for by_person, by_call, foreseen in rounds:
            play(box.project, by_person)
            one.next_turn()
            before = tree(box.project)
            call = one.open(*[one.effect("overwrite", name, tree=True) for name in "abc" if foreseen])
            play(box.project, by_call)
            one.finish(call)
            after = tree(box.project)
            assert {name: (old, new) for name, old, new, *_ in one.rows()} == {
                name: (_as_shown(before.get(name)), _as_shown(after.get(name)))
                for name in before.keys() | after.keys()
                if before.get(name) != after.get(name)
            }


def _as_shown(facts):
    return facts and {"d": "folder", "l": f"-> {facts[1]}", "-": facts[1]}[facts[0][0]]
