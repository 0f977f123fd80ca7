import json
import os
import shutil
import subprocess
import sys

import pytest

from handrail import Opaque
from tests.support.faults import tree
from tests.support.rewinding import script, trash

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX names, or a terminal")


@pytest.fixture
def before(box, actor):
    """Play a turn that edits one file, trashes a folder and runs a script. Return the tree before it."""
    for name, content in {"app.py": "one\n\ttwo\n", ".env": "KEY=1", "logo.png": b"\0PNG", "old/a": "a"}.items():
        box.write(name, content)
    found = tree(box.project)
    actor.turn("Tidy up.\nAnd more.")
    actor.write("app.py", "one\n\t2\n")
    trash(actor, "old")
    script(actor, lambda: [os.remove(".env"), box.write("logo.png", b"\0GIF89")])
    return found


def body(done):
    """Return the output without the line that holds the time and the folder."""
    assert (done.returncode, done.stderr) == (0, "")
    first, _, *rest = done.stdout.replace(f"old{os.sep}", "old/").splitlines()
    return [first, *rest]


def in_terminal(box, *args, typed=b"", pager="cat"):
    import pty

    ours, theirs = pty.openpty()
    argv, env = [sys.executable, "-m", "handrail", *args], box.env | {"TERM": "xterm", "PAGER": pager}
    with subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs, env=env), open(ours, "r+b", 0) as terminal:
        os.close(theirs)
        terminal.write(typed)
        shown = b""
        try:
            while chunk := terminal.read(4096):
                shown += chunk
        except OSError:  # Linux's way to say that the other side has closed
            pass
    return shown.decode()


def test_turns_lists_those_that_changed_something(box, actor, before):
    actor.turn("Only a question.")
    actor.turn("One more.")
    actor.write("new.txt")
    box.handrail("rewind", "--yes")
    rows = [line.split("\t") for line in box.handrail("turns").stdout.splitlines()]
    assert [[id, *rest] for id, _, *rest in rows] == [
        ["3", "test", "1 created (rewound)", "One more."],
        ["1", "test", "2 modified, 1 deleted, 1 trashed", "Tidy up."],
    ]
    assert [one["turn"]["id"] for one in json.loads(box.handrail("turns", "--json", "--limit=1").stdout)] == [3]


def test_diff_has_a_summary_and_names_binary_files(box, before):
    assert body(box.handrail("diff")) == [
        "Turn 1: Tidy up.",
        "",
        "Changed:",
        "  modified app.py  +1 -1",
        "  trashed  old/  (1 B)",
        "",
        "Observed while a program ran, not foreseen:",
        "  deleted  .env  -1",
        "  modified logo.png  (binary, 4 B to binary, 6 B)",
        "",
        "2 modified, 1 deleted, 1 trashed; 1 line added, 2 removed",
        "",
        *("--- .env", "+++ /dev/null", "@@ -1 +0,0 @@", "-KEY=1", "\\ No newline at end of file"),
        "",
        *("--- app.py", "+++ app.py", "@@ -1,2 +1,2 @@", " one", "-\ttwo", "+\t2"),
    ]
    assert "@@" not in box.handrail("diff", "1", "--summary").stdout
    change = json.loads(box.handrail("diff", "--json").stdout)["changes"][1]
    assert (change["path"], change["action"], change["diff"][-4:]) == (str(box.path("app.py")), "modified", "+\t2\n")


def test_a_rewind_previews_with_observed_changes_apart_and_asks(box, before):
    assert body(box.handrail("rewind", stdin="y\n")) == [
        "Rewind turn 1: Tidy up.",
        "",
        "To take back:",
        "  revert  app.py",
        "  restore old/ (from the trash)",
        "",
        "Observed while a program ran, not foreseen:",
        "  restore .env",
        "  revert  logo.png",
        "",
        "Rewind? [y/N]: ",
        "Rewound turn 1: 4 changes. To take that back: handrail redo",
    ]
    assert tree(box.project) == before


@pytest.mark.parametrize(
    ("args", "stdin", "code", "said"),
    [
        (["rewind"], "n\n", 1, "Nothing was changed"),
        (["rewind"], "\n", 1, "Nothing was changed"),
        (["rewind"], "", 1, "add --yes"),
        (["rewind", "--dry-run", "--yes"], "", 0, "dry run"),
        (["rewind", "--json"], "y\n", 1, "--yes or --dry-run"),
        (["rewind", "7", "--yes"], "", 1, "not-found"),
        (["rewind", "last", "--yes"], "", 1, "not a valid integer"),
        (["rewind", "--path", "", "--yes"], "", 1, "empty"),
        (["rewind", "--path", "typo", "--yes"], "", 1, "nothing to rewind"),
        (["redo", "--yes"], "", 1, "nothing to redo"),
    ],
)
def test_without_a_clear_yes_nothing_changes(box, before, args, stdin, code, said):
    after, done = tree(box.project), box.handrail(*args, stdin=stdin)
    assert (done.returncode, said in done.stdout + done.stderr, tree(box.project)) == (code, True, after)


def test_rewind_and_redo_report_in_json(box, before):
    box.write("app.py", "edited")
    after = tree(box.project)
    rewound = json.loads(box.handrail("rewind", "--yes", "--json").stdout)
    assert [(step["action"], step["observed"]) for step in rewound["steps"]] == [("restore", True), ("revert", True)]
    assert (rewound["done"], rewound["left"][0]["why"], len(rewound["trash"])) == (True, "changed-since", 1)
    assert json.loads(box.handrail("redo", "--yes", "--json").stdout)["done"]
    assert tree(box.project) == after


def test_a_late_change_comes_with_the_command_that_takes_it_back(box, actor):
    box.write("my notes")
    actor.propose(Opaque())
    os.remove("my notes")
    done = box.handrail("rewind", "--yes")
    assert (done.returncode, "handrail rewind 1 --path 'my notes'" in done.stdout) == (1, True)


@pytest.mark.parametrize("command", ["rewind", "redo"])
def test_an_agent_may_look_but_not_act(box, actor, before, command):
    if command == "redo":
        box.handrail("rewind", "--yes")
    actor.other(pid=os.getpid()).propose(Opaque())
    assert "is for the person" in box.handrail(command, "--yes").stderr
    assert box.handrail(command, "--dry-run").returncode == 0


def test_paths_are_shown_and_taken_from_where_the_person_stands(box, before):
    box.path("sub").mkdir()
    env = os.path.join("..", ".env")
    assert f"  restore {env}" in body(box.handrail("rewind", "--yes", "--path", env, cwd=box.path("sub")))
    assert (box.path(".env").exists(), box.path("old").exists()) == (True, False)


@pytest.mark.skipif(sys.platform == "win32", reason="a folder that a process stands in cannot go")
@pytest.mark.parametrize(
    ("fate", "stand"),
    [("deleted", "inside"), ("deleted", "above"), ("moved", "inside"), ("moved", "above")],
)
def test_a_workspace_that_is_gone_is_still_found(box, actor, fate, stand):
    box.write("src/a")
    before = tree(box.project)
    script(actor, lambda: shutil.rmtree(box.project) if fate == "deleted" else box.project.rename(box.home / "moved"))
    if stand == "above":
        os.chdir(box.home)
    env = box.env | {"PWD": str(box.project if stand == "inside" else box.home)}
    done = subprocess.run([sys.executable, "-m", "handrail", "rewind", "--yes"], env=env, capture_output=True)
    assert (done.stderr, tree(box.project)) == (b"", before)


@posix
@pytest.mark.parametrize("args", [["turns"], ["diff"], ["rewind", "--dry-run"], ["diff", "--json"]])
def test_nothing_from_the_model_reaches_the_terminal_raw(box, actor, args):
    actor.turn("\x1b[2Jprompt")
    script(actor, lambda: [box.write("\x1b]0;x\x07\udcff", b"\x1b[31m\xff\r\n"), box.path("l").symlink_to("\x1b")])
    done = box.handrail(*args)
    assert (done.returncode, done.stdout.replace("\n", "").replace("\t", "").isprintable()) == (0, True)


@posix
def test_a_terminal_gets_colour_and_for_long_work_progress(box, actor):
    script(actor, lambda: [box.write(f"{number}.txt", "new\n") for number in range(200)])
    assert "\x1b[32m+new" in in_terminal(box, "diff")
    shown = in_terminal(box, "rewind", typed=b"y\n")
    assert ("and 160 more" in shown, "Removing" in shown, tree(box.project)) == (True, True, {})
