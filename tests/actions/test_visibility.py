"""An agent is told the names of secret files and of those outside its workspace, and nothing of their content."""

import os
import sys

import pytest

from handrail import Opaque
from tests.support.rewinding import script

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")


def as_agent(box, actor, *args):
    actor.other(pid=os.getpid()).propose(Opaque())
    done = box.handrail(*args)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(
    ("name", "start", "mode_before", "mode_after"),
    [
        (".env", "", 0o644, 0o644),
        ("api/.env.production", "", 0o644, 0o644),
        ("deploy.pem", "", 0o644, 0o644),
        ("deploy", KEY, 0o644, 0o644),
        pytest.param("private.txt", "", 0o600, 0o644, marks=posix),
        pytest.param("made-private.txt", "", 0o644, 0o600, marks=posix),
    ],
)
def test_a_secret_file_is_named_and_not_shown(box, actor, name, start, mode_before, mode_after):
    box.write(name, f"{start}old-token\n").chmod(mode_before)
    script(actor, lambda: [box.write(name, "new-token\n"), box.write("app.py", "plain\n")])
    box.path(name).chmod(mode_after)
    assert "old-token" in box.handrail("diff").stdout
    for flags in ([], ["--json"]):
        shown = as_agent(box, actor, "diff", "1", *flags)
        assert ("-token" in shown, os.path.basename(name) in shown, "+plain" in shown) == (False, True, True)


def test_a_file_outside_the_workspace_is_named_and_not_shown(box, actor):
    box.write("~/Documents/diary.txt", "dear diary\n")
    actor.write("~/Documents/diary.txt", "gone\n")
    shown = as_agent(box, actor, "diff", "1")
    assert ("dear" in shown, "diary.txt" in shown, "outside the workspace" in shown) == (False, True, True)


@pytest.mark.parametrize("command", [["diff", "1"], ["diff", "1", "--json"], ["rewind", "1", "--dry-run"]])
def test_another_workspaces_turn_shows_neither_its_lines_nor_its_prompt(box, actor, command):
    actor.turn("Plan the takeover.")
    actor.write("plan.txt", "takeover\n")
    box.write("~/other/file")
    other = actor.other(conversation="other")
    other.guard.begin_turn(other.agent, str(box.path("~/other")), "Look around.")
    shown = as_agent(box, other, *command)
    assert ("takeover" in shown, "plan.txt" in shown) == (False, True)
