"""Someone who has lost something, and remembers a name or a few words, gets to it from the command line."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from handrail.cli.main import run
from tests.cli.test_turns import in_terminal
from tests.support.programs import require
from tests.support.rewinding import script, trash

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX names, or a terminal")
RAW = b"\xef\xbb\xbfone\r\n\xff\x1b[2J\0no newline"


@pytest.fixture
def said(capsysbinary):
    def handrail(*args, code=0):
        assert run(args) == code
        out, err = capsysbinary.readouterr()
        return (out + err).decode(errors="surrogateescape").replace(f"{os.linesep}", "\n").replace(os.sep, "/")

    return handrail


@pytest.fixture
def played(box, actor):
    box.write("src/app.py", "def main():\n    pass\n")
    box.git("init", "-q", "-b", "topic")
    box.git("add", ".")
    box.git("commit", "-qm", "Start")
    for name, content in {"my notes.md": "call the plumber\n", "old/a.txt": "an old idea\n", "raw.bin": RAW}.items():
        box.write(name, content)
    actor.turn("Tidy up.")
    actor.write("src/app.py", "def main():\n    run()\n")
    trash(actor, "old")
    script(actor, lambda: [os.remove("my notes.md"), os.remove("raw.bin"), box.write("node_modules/a/b.js")])
    actor.guard.finish_turn(actor.agent)
    actor.turn("Rename it.")
    actor.shell("mv src/app.py src/main.py", lambda: os.rename("src/app.py", "src/main.py"))


def without_times(text):
    return [line.partition(", ")[2] if line[2:6].isdigit() else line for line in text.splitlines()]


def test_the_log_has_each_turn_with_its_branch_its_size_and_its_losses_first(played, said):
    assert without_times(said("log")) == [
        "Turn 2: Rename it.",
        "test on topic, 1 file",
        "  renamed  src/app.py -> src/main.py",
        "",
        "Turn 1: Tidy up.",
        "test on topic, 4 files, +1 -2, 1 generated file",
        "  deleted  my notes.md  -1  LOSS: not in git",
        "  trashed  old/  LOSS: not in git",
        "  deleted  raw.bin  (binary, 24 B)  LOSS: not in git",
        "  modified src/app.py  +1 -1",
    ]


def test_a_files_log_has_the_command_that_made_each_version(played, said):
    shown = said("log", "src/main.py")
    assert [line for line in shown.splitlines() if not line[2:6].isdigit()][:5] == [
        "Version 2, by turn 2: Rename it.",
        "  mv src/app.py src/main.py",
        "",
        "Version 2, by turn 1: Tidy up.",
        "  write src/app.py",
    ]
    assert "handrail undo src/main.py --version 1" in shown
    assert [one["action"] for one in json.loads(said("log", "src", "--json"))] == ["deleted", "created"]


@pytest.mark.parametrize(
    ("text", "name", "content"),
    [("PLUMBER", "my notes.md", "call the plumber\n"), ("old idea", "old/a.txt", "an old idea\n")],
)
def test_the_commands_that_find_prints_work_from_where_it_was_run(box, played, said, text, name, content):
    os.chdir("src")
    read, restore = (shlex.split(line)[1:] for line in json.loads(said("find", *text.split(), "--json"))["commands"])
    assert said(*read) == content
    said(*restore, "--yes")
    assert box.path(name).read_text() == content


def test_finding_nothing_says_so_and_fails(played, said):
    assert said("find", "unheard of", code=1) == "No saved name or text has 'unheard of'. Try fewer words.\n"


def test_show_writes_a_deleted_file_byte_for_byte(played, capsysbinary):
    assert (run(["show", "raw.bin", "--before", "1"]), capsysbinary.readouterr().out) == (0, RAW)


def test_diff_sees_renames_and_folds_what_is_generated_unless_it_is_named(played, said):
    assert "  renamed  src/app.py -> src/main.py\n\n1 renamed\n" in said("diff")
    assert ("node_modules/  1 generated file" in said("diff", "1"), "b.js" in said("diff", "1")) == (True, False)
    assert "+++ node_modules/a/b.js" in said("diff", "1", "--path", "node_modules")
    assert "-an old idea" in said("diff", "--path", "old/a.txt")


def test_diff_goes_step_by_step_or_through_one_file(played, said):
    steps = json.loads(said("diff", "1", "--steps", "--json"))
    assert [(one["step"], one["tool"]) for one in steps] == [(1, "write"), (2, "safe_delete"), (3, "tool")]
    assert "Step 1: write src/app.py\n  modified src/app.py  +1 -1" in said("diff", "1", "--steps")
    assert said("diff", "src/main.py").endswith("-    pass\n+    run()\n")


@pytest.mark.parametrize(
    "args", [[], ["log"], ["log", "raw.bin"], ["find", "main"], ["show", "raw.bin"], ["diff", "src"], ["statusline"]]
)
def test_each_takes_json_and_needs_no_valid_settings(box, played, said, args):
    box.configure("keepTrash = 'all'")
    assert said(*args)
    assert json.JSONDecoder().raw_decode(said(*args, "--json"))[0]


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["show", "raw.bin", "--before", "1", "--after", "1"], "only one"),
        (["show", "src"], "is a folder"),
        (["show", "raw.bin", "--version", "0"], "from 1 up"),
        (["log", "typo"], "handrail find"),
        (["log", ""], "empty"),
        (["find", " "], "empty"),
        (["diff", "0"], "no turn 0"),
        (["diff", "typo"], "no turn has changed"),
        (["diff", "2", "--path", "raw.bin"], "turn 2 did not change"),
        (["diff", "--patch", "--steps"], "cannot go with"),
        (["restore", "my notes.md"], "handrail undo 'my notes.md'"),
        (["restore", "raw.bin", "--confirm"], "handrail undo raw.bin"),
        (["recover", "raw.bin"], "handrail undo PATH"),
        (["recover"], "handrail undo PATH"),
    ],
)
def test_a_wrong_try_names_the_cause_or_the_way(played, said, args, named):
    assert named in said(*args, code=1)


def test_a_bare_handrail_shows_the_last_turns_and_what_waits(box, actor, played, said):
    request = actor.write("~/.ssh/config").request
    shown = said()
    assert ("Turn 2: Rename it." in shown, "LOSS" in shown, f"  {request}  " in shown) == (True, True, True)
    assert said("statusline") == "handrail: turn 2 changed 2 files, 1 to allow\n"


def test_a_bare_handrail_says_on_only_of_hooks_that_are_there_and_have_been_called(box, actor, said):
    def standing():
        return next(line for line in said().splitlines() if line.startswith("Claude Code")).split(None, 2)[2]

    settings = box.write("~/.claude/settings.json", "{}")
    assert standing().startswith("OFF: the guard is not installed")
    said("install", "claude-code")
    assert standing().startswith("installed, no call seen")
    actor.other(host="claude-code").write("a.txt")
    assert standing() == "on, last call just now"
    installed = settings.read_text()
    settings.write_text(json.dumps(json.loads(installed) | {"disableAllHooks": True}))
    assert standing().startswith("OFF")
    settings.write_text(installed.replace("python", "gone"))
    assert "is gone" in standing()


def test_a_glance_creates_no_state(box, said):
    assert (said("statusline"), "No turn" in said(), box.state.exists()) == ("handrail: no changes\n", True, False)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("rewind ", ["2", "1"]),
        ("show ra", ["raw.bin"]),
        ("log sr", ["src/app.py", "src/main.py"]),
        ("undo ol", ["old/"]),
        ("diff 1 --path src/a", ["src/app.py"]),
    ],
)
@posix
def test_a_shell_completes_turns_and_deleted_paths(box, played, typed, offered):
    words = {"COMP_WORDS": f"handrail {typed}", "COMP_CWORD": str(len(typed.split(" ")))}
    env = box.env | words | {"_HANDRAIL_COMPLETE": "bash_complete"}
    done = subprocess.run([sys.executable, "-m", "handrail"], env=env, capture_output=True, text=True)
    assert done.stdout.split() == [f"plain,{word}" for word in offered]


@posix
def test_a_terminal_gets_a_pager_for_what_is_long_and_no_control_characters(box, actor):
    script(actor, lambda: [box.write("long.txt", "line\n" * 100), box.write("short.txt", "\x1b[2J\n")])
    assert in_terminal(box, "show", "long.txt", pager="grep -c line").strip() == "100"
    assert in_terminal(box, "show", "short.txt", pager="wc -l").strip() == "\\x1b[2J"


def test_it_works_from_a_work_tree_that_a_turn_of_the_project_changed(box, actor, played, said):
    box.git("worktree", "add", "-q", "../wt")
    box.write("~/wt/draft.md", "a draft\n")
    actor.turn("Work over there.")
    actor.shell("cd ../wt && make", lambda: box.write("~/wt/draft.md", "gone\n"))
    os.chdir(box.path("~/wt"))
    assert "  modified draft.md  +1 -1" in said("log")
    assert "+gone" in said("diff")
    assert "handrail rewind 3 --path draft.md" in said("find", "a draft")
    assert "src/app.py:1\n  def main():\n  still there" in said("find", "def main")


def test_the_overview_fits_a_screen(box, actor, said):
    box.write("~/.claude/settings.json", "{}")
    for number in range(4):
        actor.turn("Many words. " * 15)
        script(actor, lambda number=number: [box.write(f"{name}.txt", f"{number}\n") for name in range(9)])
    rows = said().splitlines()
    assert (len(rows) <= 23, max(map(len, rows[1:])) < 80, rows[-3]) == (True, True, "  modified 2.txt  +1 -1")


@posix
def test_bash_gets_a_name_with_a_space_as_one_word(box, played):
    script = f"""
        printf '#!/bin/sh\\nexec {sys.executable} -m handrail "$@"' > ../handrail; chmod +x ../handrail; PATH=..:$PATH
        eval "$(_HANDRAIL_COMPLETE=bash_source handrail)"
        COMP_WORDS=(handrail show my); COMP_CWORD=2; _handrail_completion handrail
        eval "handrail show $COMPREPLY"
    """
    done = subprocess.run([require("bash"), "-c", script], env=box.env, capture_output=True, text=True)
    assert done.stdout == "call the plumber\n", done.stderr
