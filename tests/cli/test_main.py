import json
import subprocess
import sys

import pytest

from handrail.cli.main import MODULES, run


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["frobnicate"], "frobnicate"),
        (["delete", "a", "--force", "--dry-run"], "--dry-run"),
        (["delete", "a", "b"], "(b)"),
        (["delete"], "PATH"),
        (["trash", "--limit"], "--limit"),
        (["trash", "--limit", "many"], "--limit"),
        (["allow", "--path", "a", "--kind", "wirte"], "wirte"),
        (["allow"], "no request is waiting"),
        (["allow", "1", "--path", "a"], "either"),
        (["delete", "a", "--keep-trash=0"], "--keep-trash"),
        (["undo", "."], "nothing to undo"),
        (["undo", "20260101-000000-abcdef"], "not-found"),
        (["revoke", "12345678"], "not-found"),
        (["explain"], "one command"),
    ],
)
def test_bad_usage_is_an_error_that_names_it_before_anything_is_done(box, capsys, args, named):
    box.write("a")
    assert run(args, "dsh-safety") == 1
    error = capsys.readouterr().err
    assert (error.startswith("dsh-safety: "), named in error, box.path("a").exists()) == (True, True, True)


@pytest.mark.parametrize(
    "args",
    [["status", "--home", "{}"], ["status", "--home={}"], ["--home", "{}", "status"], ["--home={}"], ["--home", "{}"]],
)
def test_flags_stand_anywhere_in_either_form_and_status_is_the_default(box, capsys, args):
    assert run([arg.format("trash") for arg in args]) == 0
    assert capsys.readouterr().out.startswith(f"home={box.path('trash')}\ntrash=0\nsnapshots=0\napprovals: 0 pending")


@pytest.mark.parametrize("args", [["help"], ["--help"], ["-h"]])
def test_the_help_lists_every_command(capsys, args):
    assert run(args) == 0
    shown = capsys.readouterr().out
    assert [name for name in MODULES if f"\n  {name} " not in shown] == []


@pytest.mark.parametrize(
    "name", ["status", "policy", "trash", "approvals", "journal", "budget", "turns", "snapshots", "verify"]
)
def test_a_command_that_reports_takes_json(capsys, name):
    assert run([name, "--json"]) == 0
    assert isinstance(json.loads(capsys.readouterr().out), dict | list)


def test_a_bad_setting_is_named_and_nothing_is_deleted(box):
    box.configure("keepTrash = 'all'")
    done = box.handrail("delete", box.write("a"))
    assert (done.returncode, "keepTrash" in done.stderr, box.path("a").exists()) == (1, True, True)


def test_it_knows_its_version(box):
    assert box.handrail("--version").stdout.startswith("handrail 0.")


@pytest.mark.parametrize(("typed", "offered"), [("rew", "rewind"), ("rewind --d", "--dry-run")])
def test_a_shell_can_complete_commands_and_flags(box, typed, offered):
    asked = {
        "_HANDRAIL_COMPLETE": "bash_complete",
        "COMP_WORDS": f"handrail {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    done = subprocess.run([sys.executable, "-m", "handrail"], env=box.env | asked, capture_output=True, text=True)
    assert done.stdout.split() == [f"plain,{offered}"]


def test_a_console_that_cannot_show_a_name_gets_it_escaped(box):
    box.write("论文😀")
    argv, env = [sys.executable, "-m", "handrail", "delete", "论文😀"], box.env | {"PYTHONIOENCODING": "gbk"}
    done = subprocess.run(argv, env=env, capture_output=True)
    assert (done.returncode, "论文\\U0001f600".encode("gbk") in done.stdout) == (0, True)
