"""Files that must not be opened, by any part of the guard: Handrail's locked ones, and those only in the cloud."""

import os
import sys

import pytest

from handrail import Edit, Run
from handrail.history.home import credentials
from handrail.system import files
from tests.support.upkeep import begin


@pytest.fixture
def opened():
    """The real paths that Python opens during a test."""
    paths, listening = set(), [True]

    def note(event, args):
        if listening and event == "open" and isinstance(args[0], str | os.PathLike):
            paths.add(os.path.realpath(args[0]))

    sys.addaudithook(note)
    yield paths
    listening.clear()


@pytest.fixture
def evicted(monkeypatch):
    """The files that count as placeholders."""
    paths = []
    monkeypatch.setattr(files, "is_placeholder", lambda found: found.st_ino in {one.stat().st_ino for one in paths})
    return paths


@pytest.mark.skipif(sys.platform == "win32", reason="closing a file cancels locks only on POSIX")
@pytest.mark.parametrize("name", ["handrail.db", "handrail.db-shm", "content.lock"])
def test_a_call_that_names_a_locked_file_cancels_no_lock(box, actor, opened, name):
    begin(actor)
    path = box.state / name
    box.path("link").symlink_to(path)
    commands = (f"sqlite3 {path} .tables", f"rm {path}", f"grep x {path} | xargs rm", "echo $(cat link) | sh")
    for action in (*map(Run, commands), Edit(str(path), "new", replaces_all="old")):
        actor.propose(action, "bash")
        actor.finish()
        assert str(path) not in opened, action


@pytest.mark.parametrize("name", ["notes", "~/Documents/notes", "~/Documents/.env", "~/Documents/CACHEDIR.TAG"])
def test_a_turn_downloads_nothing(box, actor, opened, evicted, name):
    box.git("init", "-q")
    evicted.append(box.write(name, "in the cloud"))
    opened.clear()
    begin(actor)
    for command in (f"./tool {name}", f"rm {name}", "git clean -fd"):
        actor.shell(command)
    actor.guard.end_turn(actor.agent)
    assert str(evicted[0]) not in opened


def test_a_credential_that_moves_to_the_cloud_has_not_changed(box, actor, evicted):
    key = box.write("~/.ssh/id_rsa", "key")
    begin(actor)
    evicted.append(key)
    key.touch()
    assert credentials.compare(actor.guard.store, str(box.home), since=0) == []
    key.write_text("another key")
    assert credentials.compare(actor.guard.store, str(box.home), since=0) == [(str(key), "changed")]
