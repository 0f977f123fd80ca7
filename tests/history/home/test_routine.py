import os
import shutil
import subprocess
import sys
import time

import pytest

from handrail.actions import history
from handrail.history.home import routine
from tests.support import homes

# It rewrites one file in place and one by renaming, and keeps the last few of a series.
BROWSER = """
import itertools, os, shutil, sys, time
os.makedirs(sys.argv[1]); os.chdir(sys.argv[1])
for count in itertools.count():
    for name in ("state.json", "new", f"tab-{count}"):
        with open(name, "w") as file:
            file.write(os.urandom(200).hex())
    os.chmod("new", 0o600)
    os.replace("new", "prefs.json")
    if count >= 4:
        os.remove(f"tab-{count - 4}")
    if count == 4:
        print(flush=True)
    time.sleep(0.01)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("place", "turns"), [("~/.config/surfer/profile", 50), ("~/Surfer Data", 8)])
def test_a_program_that_keeps_rewriting_its_files_raises_no_notice_and_no_rewind_touches_them(box, actor, place, turns):
    thesis = box.write("~/Documents/thesis.tex", "mine")
    with subprocess.Popen([sys.executable, "-c", BROWSER, box.path(place)], stdout=subprocess.PIPE) as browser:
        try:
            browser.stdout.readline()
            time.sleep(0.1)  # or it would count as started by the first call
            assert [homes.turn(actor, lambda: time.sleep(0.03)) for _ in range(turns)] == [None] * turns
            assert not list(history.listing(actor.session()))
            said = homes.turn(actor, lambda: (thesis.unlink(), time.sleep(0.03)))
            assert "thesis.tex" in said and "urfer" not in said
            plan = homes.rewind(actor, "~")
        finally:
            browser.kill()
    assert [step.path for step in plan.steps] == [str(thesis)] and not plan.left


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(routine, "WATCH_SECONDS", 0)


def rewrite(box, name):
    box.write(name, os.urandom(100).hex())


@pytest.mark.parametrize(
    ("between", "during", "is_told"),
    [
        ("~/.local/share/app/state.json", "~/.local/share/app/state.json", False),
        ("~/.local/share/app/state.json", "~/.local/share/app/tabs/other.json", False),
        ("~/Documents/sheet.csv", "~/Documents/sheet.csv", False),
        ("~/.config/app/state.json", "~/.config/app/config.toml", True),
        ("~/.config/app/state.json", "~/.config/other/data.json", True),
        ("~/Documents/sheet.csv", "~/Documents/thesis.tex", True),
        ("~/.bashrc", "~/.bashrc", True),
    ],
)
def test_what_changes_between_turns_too_is_routine_but_not_all_beside_it(box, actor, quick, between, during, is_told):
    rewrite(box, between), rewrite(box, during)
    actor.turn()
    rewrite(box, between)
    assert bool(homes.turn(actor, lambda: rewrite(box, during))) == is_told


@pytest.mark.parametrize("folder", ["~/.config/app", "~/Documents"])
def test_a_busy_folder_that_vanishes_is_no_routine(box, actor, quick, folder):
    for count in range(4):
        rewrite(box, f"{folder}/state")
        box.path(f"{folder}/part-{count - 1}").unlink(missing_ok=True)
        rewrite(box, f"{folder}/part-{count}")
        actor.turn()
    assert "state" in homes.turn(actor, lambda: shutil.rmtree(box.path(folder)))
    assert homes.rewind(actor) and sorted(os.listdir(box.path(folder))) == ["part-3", "state"]
