"""An agent is told the names of secret files and of those outside its workspace, and nothing of their content."""

import os
import sys

import pytest

from handrail import Opaque
from handrail.actions.visibility import Visibility
from handrail.cli.main import run
from tests.support.programs import parent_pid
from tests.support.rewinding import script, trash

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


@pytest.fixture
def hidden(box, actor):
    """Each of these files has had the word `hunter2`."""
    box.write(".env", "hunter2 env\n")
    box.write("old/id_rsa", "hunter2 trashed\n")
    box.write("deploy", f"{KEY}hunter2\n")
    box.write("was.key", "hunter2 renamed\n")
    box.write("~/Documents/diary.txt", "hunter2 outside\n")
    actor.turn()
    actor.write("~/Documents/diary.txt", "gone\n")
    trash(actor, "old")
    script(actor, lambda: [os.remove(".env"), os.remove("deploy"), os.rename("was.key", "plain.txt")])
    script(actor, lambda: os.remove("plain.txt"))
    return [".env", "old/id_rsa", "deploy", "plain.txt", str(box.path("~/Documents/diary.txt"))]


def test_no_command_shows_an_agent_a_secret_or_what_lies_outside(actor, hidden, capsys):
    commands = [["find", "hunter"], ["find", "hunter", "--json"], ["diff", "1", "--patch"], ["diff", "1", "--steps"]]
    for name in hidden:
        commands += [["show", name, "--version", "1"], ["show", name, "--before", "1", "--json"]]
        commands += [["diff", name, "--version", "1"], ["diff", name, "--steps"], ["diff", "1", "--path", name]]

    def showing():
        return [args for args in commands if run(args) in (0, 1) and "hunter2" in "".join(capsys.readouterr())]

    assert len(showing()) > 20
    actor.other(pid=parent_pid()).propose(Opaque())
    assert showing() == []
    assert run(["find", "hunter2"]) == 1


def test_no_tool_does_either(actor, hidden):
    asked = [{"text": "hunter"}, {"turn": 1}, {}]
    asked += [{"path": name, **which} for name in hidden for which in ({}, {"version": 1}, {"turn": 1})]
    assert [one for one in asked if "hunter2" in str(actor.tool("safety_history", **one))] == []
    assert actor.tool("safety_history", text="hunter2")["text"] == "nothing was found"
    assert ".env" in actor.tool("safety_history", text=".env")["text"]


def test_gits_config_is_secret_since_an_address_may_hold_a_token(box, actor):
    visibility = Visibility(actor.session(from_model=True))
    assert [bool(visibility.withheld(str(box.path(name)), [])) for name in (".git/config", "config")] == [True, False]
