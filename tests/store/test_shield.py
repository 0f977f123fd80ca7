"""These run as an ordinary user, in a sandbox in which only the scratch machine can be written."""

import subprocess
import sys

import pytest

from tests.support.sandbox import confinement

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")]

TURN = """
import os, subprocess, sys
from handrail import Agent, Call, Guard, Opaque

with Guard() as guard:
    guard.begin_turn(agent := Agent("test", "one"), os.getcwd(), "Go on.")
    assert guard.before_call(Call(agent, "1", "tool", os.getcwd(), Opaque())).allowed
    subprocess.run(sys.argv[1], shell=True)
    os._exit(0)  # Handrail itself may have gone too
"""


def as_user(box, *argv, cwd=None):
    confined = confinement(cwd or box.home, write=[box.root], user=1000)
    return subprocess.run([*confined, *argv], env=box.env, capture_output=True, text=True)


def handrail(box, *args):
    return as_user(box, sys.executable, "-m", "handrail", *args)


@pytest.mark.parametrize(
    "accident",
    [
        "find ~ -mindepth 1 -delete",
        "rm -rf ~",
        "rm -rf ~/* ~/.[!.]*",
        f"{sys.executable} -c 'import pathlib, shutil; shutil.rmtree(pathlib.Path.home(), ignore_errors=True)'",
    ],
    ids=["find", "rm", "glob", "rmtree"],
)
def test_the_store_outlives_a_program_that_empties_the_home_folder(box, accident):
    mine = {box.write(name, name): name for name in ("notes.txt", "~/Documents/thesis.tex", "~/.bashrc")}
    as_user(box, sys.executable, "-c", TURN, accident, cwd=box.project)
    assert not any(path.exists() for path in (box.project, *mine))
    done = handrail(box, "rewind", "--yes", "--path", "~")
    assert {path: path.exists() and path.read_text() for path in mine} == mine, done


def test_the_shield_is_not_in_the_way_of_upkeep_or_of_a_purge(box):
    box.write("~/Documents/thesis.tex")
    assert handrail(box, "install", "claude-code").returncode == 0
    assert as_user(box, "ls", box.state).returncode != 0
    for args in (["doctor"], ["status"], ["prune"], ["forget", "Documents", "--yes"], ["verify"]):
        done = handrail(box, *args)
        assert "denied" not in (done.stdout + done.stderr).lower() and (args == ["doctor"] or not done.returncode), done
    assert handrail(box, "uninstall", "--purge", "--yes").returncode == 0 and not box.state.exists()
