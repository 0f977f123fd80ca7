"""Every version of a file can be listed, read and compared, whatever became of the file."""

import os

import pytest

from handrail.actions import file_history
from handrail.errors import NotFoundError
from tests.support.rewinding import script, session, trash


def shown(actor, name, **which):
    person = session(actor)
    return b"".join(file_history.content(person, file_history.saved(person, name, **which)))


@pytest.fixture
def played(box, actor):
    box.write("a.txt", "first\r\n")
    actor.turn("Edit.")
    actor.write("a.txt", "second")
    box.write("a.txt", "mine\n")
    actor.turn("Something else.")
    actor.write("other.txt")
    actor.turn("Rename.")
    actor.shell("mv a.txt b.txt", lambda: os.rename("a.txt", "b.txt"))
    actor.turn("Delete.")
    script(actor, lambda: os.remove("b.txt"))


def test_a_files_log_follows_it_across_a_rename_to_its_deletion(box, actor, played):
    entries = file_history.log(session(actor), "b.txt").items
    assert [(one.number, one.diff.action, one.author, one.turn, one.command) for one in entries] == [
        (None, "deleted", "agent", 4, "tool"),
        (3, "renamed", "agent", 3, "mv a.txt b.txt"),
        (3, "modified", "person", None, ""),
        (2, "modified", "agent", 1, f"write {box.path('a.txt')}"),
        (1, "created", "", None, ""),
    ]
    assert file_history.log(session(actor), "b.txt", 2, 2).items == entries[2:4]


@pytest.mark.parametrize(
    ("which", "content"),
    [
        ({}, b"mine\n"),
        ({"number": 1}, b"first\r\n"),
        ({"before": 1}, b"first\r\n"),
        ({"after": 1}, b"second"),
        ({"before": 2}, b"mine\n"),
        ({"after": 2}, b"mine\n"),
        ({"before": 3}, b"mine\n"),
        ({"after": 3}, b"mine\n"),
        ({"before": 4}, b"mine\n"),
    ],
)
def test_a_version_comes_byte_for_byte(actor, played, which, content):
    assert shown(actor, "b.txt", **which) == content


@pytest.mark.parametrize(
    ("name", "which", "words"),
    [
        ("b.txt", {"after": 4}, "was not there after turn 4"),
        ("other.txt", {"before": 2}, "was not there before turn 2"),
        ("b.txt", {"number": 4}, "has 3 saved versions"),
        ("b.txt", {"before": 9}, "there is no turn 9"),
        ("never.txt", {}, "no saved version"),
    ],
)
def test_a_version_that_never_was_is_an_error(actor, played, name, which, words):
    with pytest.raises(NotFoundError, match=words):
        shown(actor, name, **which)


def test_any_two_versions_can_be_compared(actor, played):
    assert file_history.compare(session(actor), "b.txt", 1, 3).hunks == ("@@ -1 +1 @@", "-first\r", "+mine")


def test_a_file_that_went_to_the_trash_with_its_folder_has_its_version(box, actor):
    box.write("old/notes.md", "notes\n")
    actor.turn()
    trash(actor, "old")
    entries = file_history.log(session(actor), "old/notes.md").items
    assert [(one.number, one.diff.action, one.turn) for one in entries] == [(None, "trashed", 1), (1, "created", None)]
    assert shown(actor, "old/notes.md", before=1) == b"notes\n"
