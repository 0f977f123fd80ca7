"""What the person reads when they take something back."""

import json
import os
import re
import shlex

import pytest

from handrail import Opaque
from tests.support.programs import require
from tests.support.rewinding import script, trash

FUNCTION = "def parse_invoice(text):\n    return text.split(';')\n"
FILLER = "".join(f"VALUE_{number} = {number}\n" for number in range(700))


def said(done):
    return re.sub(r"\d{4}-\d\d-\d\d [\d:]{8}", "TIME", done.stdout).splitlines()


@pytest.mark.slow
def test_a_function_that_was_overwritten_three_turns_ago_comes_back_and_the_later_edit_stays(box, actor):
    require("git")
    box.git("init", "-q")
    box.write("billing.py", FILLER)
    box.git("add", ".")
    box.git("commit", "-qm", "First")
    box.write("billing.py", FUNCTION + FILLER)
    edits = [("billing.py", FILLER), ("billing.py", FILLER + "WANTED = 1\n"), ("README", "a"), ("README", "b")]
    for name, content in edits:
        actor.turn()
        assert actor.write(name, content).allowed
    found = box.handrail("find", FUNCTION.partition("(")[0]).stdout.splitlines()
    assert (found[0], found[-1]) == ("billing.py:1", "  To bring it back: handrail rewind 1 --path billing.py")
    done = box.handrail("rewind", "1", "--path", "billing.py", "--yes")
    assert (done.returncode, "  merge   billing.py  (later edits stay)" in said(done)) == (0, True)
    assert box.path("billing.py").read_text() == FUNCTION + FILLER + "WANTED = 1\n"


@pytest.mark.parametrize(("flag", "name"), [("--force", "my notes"), ("--beside", "my notes.before-turn-1")])
def test_a_conflict_says_who_and_why_and_the_commands_that_it_offers_work(box, actor, flag, name):
    require("git")
    box.write("my notes", "first\n")
    actor.write("my notes", "the agent's\n")
    box.write("my notes", "mine\n")
    done = box.handrail("rewind", "--yes")
    assert (done.returncode, "  my notes  (by you, TIME; the edits overlap)" in said(done)) == (1, True)
    (offered,) = (line for line in said(done) if line.endswith(flag))
    assert box.handrail(*shlex.split(offered)[1:], "--yes").returncode == 0
    assert box.path(name).read_text() == "first\n"


def test_a_rewind_that_cannot_bring_everything_back_does_not_claim_to(box, actor):
    box.write("lost.txt", "lost")
    box.write("kept.txt", "kept")
    script(actor, lambda: [os.remove("lost.txt"), os.remove("kept.txt")])
    damaged = "SELECT old_digest FROM changes WHERE path = 'lost.txt'"
    actor.guard.store.run(f"UPDATE blobs SET data = x'00' WHERE digest IN ({damaged})")
    told = json.loads(box.handrail("rewind", "--dry-run", "--json").stdout)
    assert (told["complete"], [one["why"] for one in told["left"]]) == (False, ["damaged"])
    done = box.handrail("rewind", "--yes")
    last = "Only part of turn 1 is back: 1 change, 1 not brought back. To take that back: handrail redo"
    assert (done.returncode, said(done)[-1]) == (1, last)


@pytest.mark.parametrize("args", [[], ["notes.txt"], ["notes.txt", "--version", "1"]])
def test_undo_asks_first_and_reports_in_json(box, actor, args):
    notes = box.write("notes.txt", "mine")
    actor.write("notes.txt", "the agent's")
    assert (box.handrail("undo", *args, stdin="n\n").returncode, notes.read_text()) == (1, "the agent's")
    told = json.loads(box.handrail("undo", *args, "--yes", "--json").stdout)
    assert (told["done"], told["version"], notes.read_text()) == (True, 1 if args else None, "mine")


@pytest.mark.parametrize("args", [[], ["notes.txt"], ["2024-notes"], ["2024-notes", "--version", "1"]])
def test_an_agent_cannot_undo_a_path_even_if_it_looks_like_a_trash_id(box, actor, args):
    names = [box.write(name, "mine") for name in ("notes.txt", "2024-notes")]
    script(actor, lambda: [path.unlink() for path in names])
    actor.other(pid=os.getpid()).propose(Opaque())
    assert (box.handrail("undo", *args, "--yes").returncode, os.listdir()) == (1, [])


def test_a_dry_run_leaves_a_trash_entry_where_it_is(box, actor):
    box.write("notes.txt")
    trash(actor, "notes.txt")
    (entry,) = json.loads(box.handrail("trash", "--json").stdout)
    assert "  restore notes.txt (from the trash)" in said(box.handrail("undo", entry["id"], "--dry-run"))
    assert os.listdir() == []


@pytest.mark.parametrize("args", [["1", "--path", "a b"], ["--to", "1", "--all"], ["1", "--step", "2", "--force"]])
def test_a_redo_names_the_very_rewind_that_it_took_back(box, actor, args):
    actor.write("a b")
    actor.write("c")
    box.handrail("rewind", *args, "--yes")
    assert said(box.handrail("redo", "--yes"))[-1].endswith(shlex.join(["handrail", "rewind", *args]))


def test_in_another_folder_the_latest_workspace_is_named(box, actor):
    actor.write("a")
    assert f"the latest turn was in {box.project}" in box.handrail("rewind", cwd=box.tmp).stderr
