"""Real git takes a turn's patch, in both directions."""

import os
import random
import shutil
import stat
import sys

import pytest

from handrail.cli.main import run
from tests.support.rewinding import script, trash

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs links, modes and any byte in a name")

NAMES = ["a b.txt", "tab\there", "new\nline", 'quo"te', "back\\slash", "größe", "\udcff", "-dash", "end ", "a b/c d"]
LINES = "".join(f"line {number}\n" for number in range(30))
NOISE = b"\0" + random.Random(1).randbytes(3000)
# Before and after. A tuple is an executable file, and a list a link.
CHANGES = {
    "text": ({"a": LINES}, {"a": LINES.replace("line 2\n", "two\n").replace("line 25\n", "")}),
    "crlf": ({"a": "one\r\ntwo\r\n", "b": "one\n"}, {"a": "one\r\n2\r\n", "b": "one\r\n", "c": "lone\rreturn"}),
    "final newline": ({"a": "one", "b": "one\n", "c": "x\ny"}, {"a": "one\n", "b": "one", "c": "z\ny"}),
    "empty": ({"a": "", "b": "one\n", "c": ""}, {"b": "", "c": "two\n", "d": ""}),
    "not utf-8": ({"a": b"caf\xe9\n"}, {"a": b"th\xe9\n"}),
    "binary": ({"a": NOISE, "b": b"\0b", "c": "text\n"}, {"a": NOISE[:900], "c": b"\0c", "d": b"\0d"}),
    "modes": ({"a": "1\n", "b": ("2\n",)}, {"a": ("1\n",), "b": "3\n", "c": ("4\n",)}),
    "links": ({"a": ["x"], "b": "file\n", "c": ["y"]}, {"a": ["z"], "b": ["x"], "c": "now a file\n", "d": ["a"]}),
    "renames": ({"a": LINES, "b": NOISE, "c": "c\n"}, {"x/a": LINES + "more\n", "y": NOISE, "z": ("c\n",)}),
    "file and folder": ({"a": "1\n", "b/c": "2\n"}, {"a/c": "3\n", "b": "4\n"}),
    "odd names edited": (dict.fromkeys(NAMES, "1\n"), dict.fromkeys(NAMES, "2\n")),
    "odd names created": ({}, dict.fromkeys(NAMES, "")),
    "odd names made executable": (dict.fromkeys(NAMES, "1\n"), dict.fromkeys(NAMES, ("1\n",))),
    "odd names renamed": ({name: ascii(name) for name in NAMES}, {f"to {name}": ascii(name) for name in NAMES}),
}


def lay_out(box, files):
    for entry in (entry for entry in os.scandir(box.project) if entry.name != ".git"):
        shutil.rmtree(entry) if entry.is_dir(follow_symlinks=False) else os.remove(entry)
    for name, content in files.items():
        if isinstance(content, list):
            box.path(name).symlink_to(content[0])
        elif isinstance(content, tuple):
            box.write(name, content[0]).chmod(0o755)
        else:
            box.write(name, content)


def seen_by_git(box):
    paths = [path for path in box.project.rglob("*") if ".git" not in path.parts]
    links = {path: os.readlink(path) for path in paths if path.is_symlink()}
    files = (path for path in paths if path.is_file() and path not in links)
    return links | {path: (path.read_bytes(), path.stat().st_mode & stat.S_IXUSR) for path in files}


def patch_of(box, capsysbinary, *args):
    assert run(["diff", *args, "--patch"]) == 0
    return box.write("~/turn.patch", capsysbinary.readouterr().out)


@pytest.mark.parametrize("kind", CHANGES)
def test_git_applies_the_patch_and_takes_it_back(box, actor, capsysbinary, kind):
    box.git("init", "-q")
    lay_out(box, CHANGES[kind][0])
    before = seen_by_git(box)
    script(actor, lambda: lay_out(box, CHANGES[kind][1]))
    after, patch = seen_by_git(box), patch_of(box, capsysbinary)
    lay_out(box, CHANGES[kind][0])
    box.git("apply", "--whitespace=nowarn", patch)
    assert seen_by_git(box) == after != before
    box.git("apply", "--whitespace=nowarn", "--reverse", patch)
    assert seen_by_git(box) == before


def test_the_patch_holds_what_went_to_the_trash_and_says_what_it_leaves_out(box, actor):
    box.git("init", "-q")
    box.write("old/a.txt", "kept\n")
    trash(actor, "old")
    actor.write("~/elsewhere.txt")
    done = box.handrail("diff", "--patch")
    box.git("apply", "--reverse", box.write("~/turn.patch", done.stdout))
    assert (box.path("old/a.txt").read_text(), "elsewhere.txt: it is outside" in done.stderr) == ("kept\n", True)
