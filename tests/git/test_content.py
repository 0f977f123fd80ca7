import os
import subprocess

import pytest

from handrail.git import content, process
from tests.support.programs import require
from tests.support.world import marker


@pytest.fixture(autouse=True)
def real_git():
    require("git")


def test_git_holds_what_is_staged_stashed_or_committed_and_no_loose_end(world):
    for text in ("older\n", "newer\n"):
        world.write("README.md", text)
        world.git("commit", "-m", text, "README.md")
    for text in ("unstaged again\n", "staged\n"):
        world.write("notes.txt", text)
        world.git("add", "notes.txt")
    expected = {
        ("README.md", "newer\n"): True,
        ("README.md", "newer\r\n"): True,
        ("README.md", "older\n"): True,
        ("README.md", "edited\n"): False,
        ("notes.txt", "staged\n"): True,
        ("renamed.txt", "staged\n"): True,
        ("notes.txt", "unstaged again\n"): False,
        ("src/util.py", marker("stash")): True,
        ("~/Documents/thesis.tex", "newer\n"): False,
    }
    found = content.held((str(world.path(name)), text.encode()) for name, text in expected)
    assert dict(zip(expected, found, strict=True)) == expected


def test_many_committed_files_take_one_question(world, monkeypatch):
    started, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda argv, **more: started.append(argv) or run(argv, **more))
    names = ["README.md", "src/app.py", "docs/guide.md"]
    assert all(content.held((str(world.path(name)), f"# {name}\n".encode()) for name in names))
    assert len(started) == 1


def test_uncommitted_lines_are_those_that_head_lacks(world):
    world.write("README.md", "# README.md\nstaged\nboth\n")
    world.git("add", "README.md")
    world.write("README.md", "# README.md\r\nboth\r\nlater\r\nlater\r\n")
    world.write("a b\nc.txt" if os.name == "posix" else "a b.txt", "one\ntwo")
    world.write("image.png", "\0\n")
    paths = sorted(path for path in world.project.iterdir() if path.suffix in (".md", ".txt", ".png", ".json"))
    counts = content.uncommitted_lines(map(str, paths))
    assert [counts.get(str(path)) for path in paths] == [4, 2, None, 1, 0]


def test_git_runs_in_the_environment_that_it_is_given(world):
    other = world.write("~/other/.gitconfig", "[user]\nname = Other\n").parent
    with process.environment(world.env | {"HOME": str(other)}):
        assert process.settings(str(world.project))["user.name"] == "Other"
    with process.environment({"PATH": str(other)}):
        assert process.ask(str(world.project), "rev-parse", "HEAD") is None
    assert process.settings(str(world.project))["user.name"] == "Dev"
