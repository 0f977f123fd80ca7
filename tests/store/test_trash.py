import errno
import os
import shutil
import socket
import stat
import sys
import time

import pytest

from handrail.errors import HandrailError
from handrail.history.recovery import recover
from handrail.store import trash
from handrail.store.database import Store
from tests.support.box import link_folder
from tests.support.faults import at_every_step, every_fault, filled, on_small_disk, tree, without_privileges

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX names, modes or special files")
ODD_NAMES = [
    "季度 报告.md",
    "-rf",
    "item",
    "entry.json",
    *(pytest.param(name, marks=posix, id=ascii(name[:12])) for name in ("a\nb\tc", "\x1b[2J", "n" * 255, "\udcff.txt")),
]


@pytest.fixture(params=["one volume", "two volumes"])
def volumes(request, box, monkeypatch):
    """On two volumes, nothing can be renamed or linked into or out of the state folder."""

    def confined(real):
        def move(source, destination, **how):
            if str(source).startswith(str(box.state)) != str(destination).startswith(str(box.state)):
                raise OSError(errno.EXDEV, "Invalid cross-device link")
            real(source, destination, **how)

        return move

    if request.param == "two volumes":
        for name in ("rename", "link"):
            monkeypatch.setattr(os, name, confined(getattr(os, name)))


def furnish(box):
    box.write("data/deep/a.txt", "a").chmod(0o640)
    os.utime(box.write("data/run.sh", "b"), (1e9, 1e9))
    box.path("data/empty").mkdir()
    if sys.platform != "win32":
        box.path("data/relative").symlink_to("deep/a.txt")
        box.path("data/dangling").symlink_to("nowhere")


def there_and_back(store, path):
    entry = trash.put(store, path, by="user")
    assert not os.path.lexists(path)
    assert trash.entries(store) == [entry]
    assert trash.take_back(store, entry.id) == str(path)
    assert trash.entries(store) == []


def test_a_tree_comes_back_with_its_modes_times_and_links(box, store, volumes):
    furnish(box)
    before = tree(box.project, times=True)
    there_and_back(store, box.path("data"))
    assert tree(box.project, times=True) == before


@posix
def test_hard_links_and_pipes_come_back_as_such(box, store, volumes):
    os.link(box.write("data/a"), box.path("data/b"))
    os.mkfifo(box.path("data/pipe"))
    there_and_back(store, box.path("data"))
    assert box.path("data/a").samefile(box.path("data/b")) and box.path("data/pipe").is_fifo()


@posix
def test_a_socket_inside_does_not_stop_a_delete_but_is_not_itself_deleted(box, store, volumes):
    box.write("data/a")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("data/socket")
        with pytest.raises(HandrailError, match="socket"):
            trash.put(store, box.path("data/socket"), by="user")
        there_and_back(store, box.path("data"))
    assert box.path("data/a").exists()


@posix
@pytest.mark.parametrize("target", ["real.txt", "folder", "nowhere", "link"])
def test_a_link_is_trashed_as_a_link(box, store, volumes, target):
    box.write("real.txt")
    box.write("folder/inside")
    box.path("link").symlink_to(target)
    before = tree(box.project)
    there_and_back(store, box.path("link"))
    assert tree(box.project) == before


@posix
def test_a_trashed_file_does_not_change_through_a_hard_link_that_stays(box, store):
    os.link(box.write("a", "first"), box.path("b"))
    entry = trash.put(store, box.path("a"), by="user")
    box.write("b", "second")
    trash.take_back(store, entry.id)
    assert box.path("a").read_text() == "first"


@pytest.mark.parametrize("name", ODD_NAMES)
def test_any_name_comes_back_and_finds_a_place_beside_a_newer_file(box, store, volumes, name):
    there_and_back(store, box.write(name, "old"))
    entry = trash.put(store, box.path(name), by="user")
    box.write(name, "new")
    trash.take_back(store, entry.id)
    assert sorted(path.read_text() for path in box.project.iterdir()) == ["new", "old"]


def test_versions_undone_in_one_second_all_survive(box, store, volumes):
    entries = [trash.put(store, box.write("f", text), by="user") for text in "123"]
    box.write("f", "4")
    places = [trash.take_back(store, entry.id) for entry in entries]
    assert all(place.startswith(f"{box.path('f')}.restored-") for place in places)
    assert sorted(path.read_text() for path in box.project.iterdir()) == list("1234")


@posix
def test_a_dangling_link_counts_as_taking_the_place(box, store, volumes):
    entry = trash.put(store, box.write("f"), by="user")
    box.path("f").symlink_to("nowhere")
    assert ".restored-" in trash.take_back(store, entry.id)
    assert os.readlink(box.path("f")) == "nowhere"


def test_missing_folders_are_made_again(box, store, volumes):
    entry = trash.put(store, box.write("a/b/f"), by="user")
    os.removedirs("a/b")
    assert trash.take_back(store, entry.id) == str(box.path("a/b/f"))


def test_an_undo_never_goes_through_a_link_that_has_appeared(box, store):
    entry = trash.put(store, box.write("a/f"), by="user")
    box.path("a").rmdir()
    link_folder(box.path("a"), box.tmp)
    assert os.path.dirname(trash.take_back(store, entry.id)) == str(box.project)
    assert tree(box.tmp) == {}


def test_entries_are_ordered_by_when_they_were_deleted(box, store):
    first = trash.put(store, box.write("a"), by="user")
    os.utime(box.write("b"), (1e9, 1e9))
    time.sleep(0.02)  # Windows' clock is coarse
    second = trash.put(store, box.path("b"), by="user")
    assert trash.entries(store) == [second, first]


def test_an_entry_knows_its_origin_without_the_database(box):
    with Store(box.state) as store:
        entry = trash.put(store, box.write("a/f"), by="user")
    (box.state / "handrail.db").unlink()
    with Store(box.state) as store:
        assert trash.take_back(store, entry.id) == str(box.path("a/f"))


@pytest.mark.parametrize(
    "note", ["", "null", "[]", '{"id": "x"}', '{"id":"x","origin":5,"deleted":"","is_folder":0,"size":0,"by":""}']
)
def test_an_entry_with_a_damaged_note_is_listed_and_never_dropped_somewhere_else(box, store, note):
    entry = trash.put(store, box.write("f"), by="user")
    (box.state / "trash" / entry.id / "entry.json").write_text(note)
    assert [(one.id, one.origin) for one in trash.entries(store)] == [(entry.id, None)]
    with pytest.raises(HandrailError, match="copy it from"):
        trash.take_back(store, entry.id)
    assert tree(box.project) == {}


@pytest.mark.parametrize(
    ("id", "error"),
    [(id, "invalid-id") for id in ("", ".", "..", "a..b", "../x", "a/b", "a b", "a\n", "x" * 129)]
    + [("x" * 128, "not-found"), ("20240101-x", "not-found")],
)
def test_only_a_real_entrys_id_is_acted_on(store, id, error):
    with pytest.raises(HandrailError, match=error):
        trash.take_back(store, id)


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("", "empty"),
        ("missing", "not-found"),
        ("..", "state"),
        ("../.local/state/handrail/handrail.db", "state"),
        (os.sep, "state"),
    ],
)
def test_what_can_never_go_to_the_trash(store, name, error):
    with pytest.raises(HandrailError, match=error):
        trash.put(store, name, by="user")


@posix
def test_a_read_only_tree_goes_and_comes_back(box, volumes):
    box.write("data/locked/a").chmod(0o444)
    for name in ("data/locked", "data"):
        box.path(name).chmod(0o555)
    before = tree(box.project)

    def check():
        with Store(box.state) as store:
            there_and_back(store, box.path("data"))

    without_privileges(check)
    assert tree(box.project) == before


@posix
def test_what_cannot_be_removed_stays_whole_and_leaves_no_entry(box, volumes):
    box.write("shut/a")
    box.path("shut").chmod(0o555)

    def check():
        with Store(box.state) as store:
            with pytest.raises(HandrailError, match="cannot be moved to the trash"):
                trash.put(store, box.path("shut/a"), by="user")
            assert (trash.entries(store), trash.interrupted(store)) == ([], False)

    without_privileges(check)
    assert box.path("shut/a").exists()


@posix
def test_the_trash_is_private(box, store):
    trash.put(store, box.write("f"), by="user")
    assert stat.S_IMODE((box.state / "trash").stat().st_mode) == 0o700


@every_fault
def test_an_interrupted_delete_leaves_the_tree_whole_in_its_place_or_in_the_trash(box, volumes, how):
    furnish(box)
    before = tree(box.project, times=True)
    Store(box.state).close()

    def delete():
        with Store(box.state) as store:
            trash.put(store, box.path("data"), by="user")

    for fault in at_every_step(box, delete, how):
        with Store(box.state) as store:
            recover(store)
            assert not trash.interrupted(store)
            for entry in trash.entries(store):
                if "not all of it could be removed" in str(fault.error):
                    shutil.rmtree(box.path("data"), ignore_errors=True)
                assert tree(box.project) == {}
                trash.take_back(store, entry.id)
        assert tree(box.project, times=True) == before


@every_fault
@pytest.mark.parametrize("name", ["data", "data/run.sh"])
def test_an_interrupted_undo_is_finished_or_can_be_run_again(box, volumes, how, name):
    furnish(box)
    before = tree(box.project, times=True)
    with Store(box.state) as store:
        entry = trash.put(store, box.path(name), by="user")

    def undo():
        with Store(box.state) as store:
            trash.take_back(store, entry.id)

    for _ in at_every_step(box, undo, how):
        with Store(box.state) as store:
            recover(store)
            assert not trash.interrupted(store)
            if trash.entries(store):
                assert not box.path(name).exists()
                trash.take_back(store, entry.id)
        assert tree(box.project, times=True) == before


def trash_on_a_full_disk(box):
    furnish(box)
    box.write("data/large", os.urandom(2**20))
    before = tree(box.project, times=True)
    with Store(box.state) as store:
        for room in (0, 8192, 2**19):
            with filled(box.state, leaving=room), pytest.raises(HandrailError, match=r"[Nn]o space"):
                trash.put(store, box.path("data"), by="user")
            assert (tree(box.project, times=True), trash.entries(store), trash.interrupted(store)) == (
                before,
                [],
                False,
            )
        there_and_back(store, box.path("data"))
    assert tree(box.project, times=True) == before


def undo_onto_a_full_disk(box):
    furnish(box)
    box.write("data/large", os.urandom(2**20))
    before = tree(box.project, times=True)
    with Store(box.state) as store:
        entry = trash.put(store, box.path("data"), by="user")
        with filled(box.project, leaving=2**19), pytest.raises(HandrailError, match=r"[Nn]o space"):
            trash.take_back(store, entry.id)
        assert tree(box.project) == {}
        trash.take_back(store, entry.id)
    assert tree(box.project, times=True) == before


def test_a_delete_that_does_not_fit_in_the_trash_changes_nothing(box):
    on_small_disk(box, trash_on_a_full_disk, box.state, 4 * 2**20)


def test_an_undo_that_does_not_fit_leaves_no_fragment_and_keeps_its_entry(box):
    on_small_disk(box, undo_onto_a_full_disk, box.project, 4 * 2**20)


def test_an_entry_goes_back_to_where_its_folder_has_moved(box, store):
    inside, beside = (trash.put(store, box.write(name), by="user") for name in ("old/deep/a", "older/b"))
    box.path("old").rename(box.path("new"))
    trash.follow(store, str(box.path("old")), str(box.path("new")))
    places = [trash.take_back(store, entry.id) for entry in (inside, beside)]
    assert places == [str(box.path("new/deep/a")), str(box.path("older/b"))]


def test_a_repository_whose_objects_are_linked_elsewhere_is_still_renamed(box, store):
    head, kept = box.write("lib/.git/HEAD"), box.write("lib/.git/objects/ab/cd")
    os.link(kept, box.tmp / "kept")
    inode, entry = head.stat().st_ino, trash.put(store, box.path("lib"), by="user")
    assert os.stat(os.path.join(trash.item(store, entry.id), ".git", "HEAD")).st_ino == inode
