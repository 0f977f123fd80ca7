import os
import shutil
import sys
import time

import pytest

from handrail.git import repository
from handrail.history import checkpoint
from handrail.settings import Settings
from handrail.store import blobs, scanner, versions
from tests.support.faults import tree
from tests.support.programs import require
from tests.support.watching import Conversation, noise


@pytest.fixture
def one(box, store):
    return Conversation(box, store)


@pytest.fixture
def repo(box):
    require("git")
    box.git("init", "-q")


@pytest.fixture
def refresh(box, store, monkeypatch):
    """Bring the checkpoint up to date, a minute from now, and return the names of the files that were read."""
    read, save_file, now = [], versions.save_file, time.time_ns
    monkeypatch.setattr(versions, "save_file", lambda writer, path: read.append(path) or save_file(writer, path))
    monkeypatch.setattr(time, "time_ns", lambda: now() + 60 * 10**9)

    def refresh(**settings):
        read.clear()
        checkpoint.refresh(store, str(box.project), Settings(**settings))
        return [os.path.basename(path) for path in read]

    return refresh


def is_covered(box, one, name):
    one.run(box.path(name).unlink)
    return any(row[0] == name and isinstance(row[1], bytes) for row in one.rows())


def test_only_what_has_changed_is_read_again(box, store, refresh):
    for name in ("a", "d/b", "d/e/c"):
        box.write(name)
    assert sorted(refresh()) == ["a", "b", "c"]
    written = store.db.total_changes
    assert (refresh(), store.db.total_changes) == ([], written)
    box.write("d/e/c", "longer")
    assert refresh() == ["c"]


def test_a_write_within_one_tick_of_the_disks_clock_is_still_seen(box, one, monkeypatch):
    path = box.write("a", "old")
    monkeypatch.setattr(scanner, "_facts", lambda found: (found.st_mode, found.st_size, 0, 0, 0))
    written = path.stat().st_mtime_ns
    monkeypatch.setattr(time, "time_ns", lambda: written)
    one.run(lambda: path.write_text("new"))
    assert one.rows() == [("a", b"old", b"new", "observed")]


def test_folders_that_look_alike_are_not_taken_for_each_other(box, refresh, monkeypatch):
    monkeypatch.setattr(scanner, "_facts", lambda found: (found.st_mode, found.st_size, 0, 0, 0))
    box.write("en/words", "yes")
    box.write("fr/words", "oui")
    assert refresh() == ["words", "words"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps no time of last change")
def test_a_write_that_puts_size_and_time_back_is_still_seen(box, one):
    path = box.write("a", "old")
    times = (path.stat().st_mtime_ns,) * 2
    time.sleep(0.1)
    one.run(lambda: (path.write_text("new"), os.utime(path, ns=times)))
    assert one.rows() == [("a", b"old", b"new", "observed")]


@pytest.mark.parametrize(
    ("name", "ignore", "tracked", "covered"),
    [
        (".env", ".env", False, True),
        ("data/set.csv", "data/", False, True),
        ("build", "build", False, True),
        ("build/a.o", "build/", False, False),
        ("build/a.o", "*.o", False, False),
        ("src/dist/a.js", "dist", False, False),
        ("build/make.py", "", False, True),
        ("build/make.py", "build/", True, True),
        ("src/target/deep/a.rs", "/target", False, True),
        ("node_modules/x/a.js", "", False, False),
        ("node_modules/x/a.js", "node_modules", True, True),
        ("src/__pycache__/a.pyc", "", False, False),
        ("venv/pyvenv.cfg", "", False, False),
        (".git/description", "", False, False),
    ],
)
def test_ignored_files_and_source_are_covered_and_generated_folders_are_not(
    box, one, repo, name, ignore, tracked, covered
):
    box.write(".gitignore", ignore)
    box.write(name)
    if tracked:
        box.git("add", "-f", name)
    assert is_covered(box, one, name) == covered


@pytest.mark.parametrize("has_repository", [False, True])
@pytest.mark.parametrize(
    ("name", "covered"), [("build/a", True), ("node_modules/a", False), ("venv/pyvenv.cfg", False)]
)
def test_without_git_only_what_is_surely_generated_is_left_out(box, one, monkeypatch, has_repository, name, covered):
    monkeypatch.setenv("PATH", "")
    if has_repository:
        box.write(".git/HEAD")
    box.write(name)
    assert is_covered(box, one, name) == covered


@pytest.mark.parametrize(
    "becomes_source",
    [
        lambda box: box.write(".gitignore", "# nothing"),
        lambda box: box.git("add", "-f", "build/a.o"),
        lambda box: box.write("build/notes.md"),
    ],
)
def test_a_generated_folder_that_becomes_source_is_covered(box, one, repo, refresh, becomes_source):
    box.write(".gitignore", "*.o")
    box.write("build/a.o")
    refresh()
    becomes_source(box)
    assert is_covered(box, one, "build/a.o")


def test_git_is_not_asked_again_while_nothing_changes(box, repo, refresh, monkeypatch):
    box.write(".gitignore", "build")
    box.write("build/a")
    refresh()
    monkeypatch.delattr(repository, "ask")
    assert refresh() == []


def test_source_written_into_an_empty_folder_with_a_generated_name_is_recorded(box, one, repo):
    box.path("build").mkdir()
    one.run(lambda: box.write("build/make.py", "x"))
    assert one.rows() == [("build/make.py", None, b"x", "observed")]


def test_a_generated_folder_that_appears_is_no_change_and_one_that_goes_is_reported(box, one):
    assert not one.run(lambda: box.write("__pycache__/a.pyc"))
    assert not one.run(lambda: shutil.rmtree(box.path("__pycache__")))
    assert one.skips() == {"__pycache__": "it is a generated folder"}


def test_nested_repositories_and_worktrees_are_covered_and_never_written_to(box, one, repo):
    box.write(".gitignore", "build")
    box.git("add", ".")
    box.git("commit", "-qm", "First")
    box.git("worktree", "add", "-q", "linked")
    box.git("init", "-q", "nested")
    names = ["linked/.env", "nested/build/make.py"]
    for name in (*names, "linked/build/a.o"):
        box.write(name)
    before = [tree(box.path(name), times=True) for name in (".git", "nested/.git")]
    assert [is_covered(box, one, name) for name in (*names, "linked/build/a.o")] == [True, True, False]
    assert [tree(box.path(name), times=True) for name in (".git", "nested/.git")] == before


def test_a_large_file_is_skipped_and_reported_and_its_loss_is_still_seen(box, one, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_OPTIONAL_BYTES", 0)
    one.run(box.write("large", bytes(blobs.SMALL + 1)).unlink)
    assert (one.unsaved, one.rows()) == ((), [("large", "unsaved", None, "observed")])
    assert "too large" in one.skips()["large"]


def test_large_files_come_last_and_smallest_first(box, refresh):
    for name, size in (("a/huge", 2 * blobs.SMALL), ("b/large", blobs.SMALL + 1), ("c/small", 1)):
        box.write(name, bytes(size))
    assert refresh() == ["small", "large", "huge"]
    assert refresh() == []


def test_a_checkpoint_leaves_room_for_what_is_foreseen(box, store):
    one = Conversation(box, store, max_store_bytes=100_000)
    for number in range(30):
        box.write(f"{number}", noise(5000, number))
    one.run(lambda: None)
    one.open(one.effect("delete", str(box.write("~/a", noise(2000, 99)))))
    assert (one.unsaved, bool(one.skips())) == ((), True)


def test_what_there_was_no_time_for_is_reported_and_never_seems_created(box, one):
    box.write("d/a")
    one.settings = Settings(save_seconds=-1)
    call = one.open()
    one.settings = Settings()
    assert (one.settle(call), one.unsaved, one.skips()) == (False, (), {".": blobs.OUT_OF_TIME})


def test_running_out_of_time_afterwards_does_not_make_files_seem_deleted(box, one):
    box.write("d/a")
    call = one.open()
    one.settings = Settings(save_seconds=-1)
    assert (one.settle(call), "could not be compared" in one.skips()["."]) == (False, True)


def test_a_loss_is_found_though_new_files_have_used_up_the_time_to_save(box, one, monkeypatch):
    path = box.write("old/a", "x")
    call = one.open()
    path.unlink()
    box.write("new/b")
    monkeypatch.setattr(blobs.Writer, "out_of_time", True)
    one.settle(call)
    assert one.rows() == [("new", None, "folder", "observed"), ("old/a", b"x", None, "observed")]


def test_running_out_of_time_does_not_lose_the_work_done_before(box, refresh):
    box.write("d/a")
    assert [refresh(), refresh(save_seconds=-1), refresh()] == [["a"], [], []]


def test_a_folder_too_deep_is_skipped(box, one, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_DEPTH", 1)
    box.write("a/b/c")
    one.run(lambda: None)
    assert one.skips() == {"a/b": "it lies too deep"}


def test_a_workspace_that_is_deleted_whole_is_recorded(box, one):
    box.write("a", "x")
    os.chdir(box.home)
    one.run(lambda: shutil.rmtree(box.project))
    assert one.rows() == [(".", "folder", None, "observed"), ("a", b"x", None, "observed")]


def test_a_folder_that_loses_its_last_source_is_still_compared(box, one, repo):
    box.write(".gitignore", "*.o")
    box.write("build/a.o")
    box.write("build/notes.md")
    assert is_covered(box, one, "build/notes.md")
