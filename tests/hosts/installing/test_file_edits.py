import errno
import sys

import pytest

from handrail.errors import HandrailError
from handrail.hosts.installing import file_edits


def test_a_failed_write_puts_every_file_back(box, monkeypatch):
    old, gone, new, last = box.write("old", "old"), box.write("gone", "gone"), box.path("a/b/new"), box.path("last")
    replace_file = file_edits.replace_file

    def disk_fills(path, data, **options):
        if path == str(last):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace_file(path, data, **options)

    monkeypatch.setattr(file_edits, "replace_file", disk_fills)
    with pytest.raises(HandrailError, match=r"last cannot be written \(No space left"):
        file_edits.rewrite({str(old): b"1", str(gone): None, str(new): b"2", str(last): b"3"}, box.locations)
    assert {path.name: path.read_text() for path in box.project.iterdir()} == {"old": "old", "gone": "gone"}


def test_a_failure_in_the_body_puts_the_files_back(box):
    path = box.write("file", "old")
    with pytest.raises(KeyboardInterrupt), file_edits.rewritten({str(path): b"new"}, box.locations):
        assert path.read_text() == "new"
        raise KeyboardInterrupt
    assert path.read_text() == "old"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_what_is_replaced_is_backed_up_privately_and_keeps_its_mode(box):
    path = box.write("file", "token")
    path.chmod(0o640)
    file_edits.rewrite({str(path): b"new"}, box.locations)
    [backup] = box.state.glob("backups/*/previous")
    assert backup.read_text() == "token"
    assert [found.stat().st_mode & 0o777 for found in (path, backup, box.state)] == [0o640, 0o600, 0o700]


def test_nothing_changes_without_a_backup(box):
    path = box.write("file", "old")
    box.write("~/.local/state/handrail", "in the way")
    with pytest.raises(HandrailError, match="cannot be backed up"):
        file_edits.rewrite({str(path): b"new"}, box.locations)
    assert path.read_text() == "old"
