import errno
import os
import stat
import sys

import pytest

from handrail.system import files
from handrail.system.locks import BusyError, lock
from tests.support.faults import at_every_step, every_fault

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and modes")


@every_fault
def test_a_replaced_file_is_wholly_old_or_wholly_new(box, how):
    path = box.write("a", "old")
    for fault in at_every_step(box, lambda: files.replace_file(path, b"new"), how):
        assert path.read_text() in ("old", "new")
        assert how != "fail" or os.listdir(box.project) == ["a"], fault
    assert path.read_text() == "new"


@posix
def test_replacing_keeps_a_link_and_the_mode(box):
    box.write("real").chmod(0o640)
    box.path("link").symlink_to("real")
    files.replace_file(box.path("link"), b"new")
    assert (box.path("real").read_text(), box.path("real").stat().st_mode & 0o777) == ("new", 0o640)


@posix
def test_a_move_to_a_new_name_does_not_replace_even_a_dangling_link(box):
    box.path("link").symlink_to("nowhere")
    with pytest.raises(FileExistsError):
        files.move_to_new(str(box.write("a")), str(box.path("link")))


@posix
def test_removing_a_tree_follows_no_link(box):
    outside = box.write("outside/a")
    box.write("top/b").with_name("link").symlink_to(outside.parent)
    files.remove_tree(str(box.path("top")))
    assert (box.path("top").exists(), outside.exists()) == (False, True)


@pytest.mark.parametrize(("held", "wanted"), [(True, False), (False, True), (False, False)])
def test_only_shared_locks_go_together(box, held, wanted):
    with lock(box.tmp, "a", shared=held), pytest.raises(BusyError), lock(box.tmp, "a", shared=wanted, wait=0):
        pass
    with lock(box.tmp, "a", shared=True, wait=0), lock(box.tmp, "a", shared=True, wait=0):
        pass


def test_new_content_is_synced_whole_before_it_takes_the_name_and_the_folder_after(box, monkeypatch):
    path, synced = box.write("a", "old"), []

    def sync(descriptor):
        found = os.fstat(descriptor)
        synced.append(("folder" if stat.S_ISDIR(found.st_mode) else found.st_size, path.read_text()))

    monkeypatch.setattr(files, "sync", sync)
    files.replace_file(path, b"newer")
    assert synced == [(5, "old")] + ([] if files.WINDOWS else [("folder", "newer")])


@posix
@pytest.mark.parametrize(
    ("platform", "refusal", "expected"),
    [("linux", None, ["fsync"]), ("darwin", None, [51]), ("darwin", errno.ENOTSUP, [51, "fsync"])],
)
def test_a_sync_reaches_the_drive(monkeypatch, platform, refusal, expected):
    calls = []

    def control(_, command):
        calls.append(command)
        if refusal:
            raise OSError(refusal, "refused")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
        patch.setattr("fcntl.fcntl", control)
        patch.setattr(os, "fsync", lambda _: calls.append("fsync"))
        files.sync(0)
    assert calls == expected
