"""A database comes back sound and whole, or not at all."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, nullcontext

import pytest

from handrail.actions import rewinds
from handrail.errors import HandrailError
from handrail.history.plans import RewindRequest
from handrail.history.recovery import recover
from handrail.store import reserve
from handrail.store.database import Store
from tests.support.faults import at_every_step, needs_fork, tree
from tests.support.rewinding import acting, left, redo, rewind, script, session

PROGRAM = """
import os, sqlite3, sys
db = sqlite3.connect("app.db", isolation_level=None)
db.executescript(sys.argv[1])
print(flush=True)
sys.stdin.read()
os._exit(0) if sys.argv[2] == "crash" else db.close()
"""
WAL = "PRAGMA journal_mode = WAL;"
FILL = "CREATE TABLE t (x); INSERT INTO t VALUES (zeroblob(9000)), (2), (3);"
ADD, EMPTY = "INSERT INTO t VALUES (4)", "DELETE FROM t; VACUUM"


def run(sql, end="close"):
    """Use the database in another process. One that crashes leaves its log behind."""
    subprocess.run([sys.executable, "-SE", "-c", PROGRAM, sql, end], input=b"", check=True, capture_output=True)


@contextmanager
def held_open(sql):
    argv = [sys.executable, "-SE", "-c", PROGRAM, sql, "close"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


def rows(box):
    """Count the rows in a copy of the database, which must be sound."""
    shutil.rmtree(copy := box.tmp / "copy", ignore_errors=True)
    shutil.copytree(box.project, copy)
    with closing(sqlite3.connect(copy / "app.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return db.execute("SELECT count(*) FROM t").fetchone()[0]


ACCIDENTS = {
    "emptied": lambda: run(EMPTY),
    "emptied in its log alone": lambda: run("DELETE FROM t", "crash"),
    "left in a transaction": lambda: run(
        "DELETE FROM t; PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (zeroblob(90000))", "crash"
    ),
    "deleted without its log": lambda: os.remove("app.db"),
    "overwritten": lambda: shutil.copyfile(__file__, "app.db"),
}


@pytest.mark.parametrize("accident", ACCIDENTS)
@pytest.mark.parametrize(
    ("mode", "end"), [("", "close"), (WAL, "close"), (WAL, "crash")], ids=["journal", "wal", "log"]
)
def test_a_database_comes_back_and_a_redo_gives_its_files_back_as_they_were(box, actor, mode, end, accident):
    run(mode + FILL, end)
    script(actor, ACCIDENTS[accident])
    after = tree(box.project)
    assert (rewind(actor).left, rows(box), os.listdir(box.project)) == ([], 3, ["app.db"])
    assert (redo(actor).left, tree(box.project)) == ([], after)


@pytest.mark.parametrize("end", ["close", "crash"])
def test_a_database_that_was_written_to_since_goes_back_only_by_force(box, actor, end):
    run(WAL + FILL)
    script(actor, lambda: [run(EMPTY), box.write("other")])
    run(ADD, end)
    assert (left(actor, rewind(actor)), rows(box)) == ({"app.db": "changed-since"}, 1)
    assert (rewind(actor, force=True).left, rows(box)) == ([], 3)
    assert (redo(actor).left, rows(box)) == ([], 1)


def test_reading_a_database_is_no_change_to_it(box, actor):
    run(WAL + FILL)
    script(actor, lambda: run("DELETE FROM t", "crash"))
    run("SELECT * FROM t")
    assert (rewind(actor).left, rows(box)) == ([], 3)


def test_a_redo_never_puts_a_log_beside_a_database_that_has_moved_on(box, actor):
    run(WAL + FILL)
    script(actor, lambda: run("DELETE FROM t", "crash"))
    rewind(actor)
    run(ADD)
    assert (left(actor, redo(actor)), rows(box)) == ({"app.db": "changed-since"}, 4)


def test_a_database_that_the_turn_made_goes_with_its_logs_and_its_folder(box, actor):
    def make():
        run(WAL + FILL, "crash")
        for name in os.listdir():
            os.renames(name, f"data/{name}")

    script(actor, make)
    assert (rewind(actor).left, tree(box.project)) == ([], {})


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(("mode", "sql"), [("", "SELECT * FROM t"), (WAL, "SELECT * FROM t"), (WAL, ADD)])
def test_an_open_database_is_left_and_its_process_is_named(box, actor, mode, sql, force):
    run(mode + FILL)
    script(actor, lambda: run(EMPTY))
    with held_open(sql) as process:
        done = rewind(actor, force=force)
        assert (left(actor, done), done.falls_short) == ({"app.db": "in-use"}, True)
        assert f"process {process.pid}" in done.left[0].detail
    assert (rewind(actor, force=True).left, rows(box)) == ([], 3)


@pytest.mark.parametrize("meanwhile", ["opened", "written to"])
def test_a_database_that_is_used_after_the_preview_is_not_replaced(box, actor, meanwhile):
    run(WAL + FILL)
    script(actor, lambda: run(EMPTY))
    plan = rewinds.plan_rewind(session(actor), RewindRequest())
    if meanwhile == "written to":
        run(ADD, "crash")
    using = held_open("SELECT * FROM t") if meanwhile == "opened" else nullcontext()
    with using, pytest.raises(HandrailError, match="nothing was changed"):
        rewinds.carry_out(session(actor), plan)
    assert rows(box) == (meanwhile == "written to")


def test_a_database_that_was_damaged_when_it_was_saved_comes_back_only_by_force(box, actor):
    run(FILL)
    damaged = box.path("app.db").read_bytes()[:4096] + b"\xff" * 4096 * 3
    box.write("app.db", damaged)
    script(actor, lambda: os.remove("app.db"))
    assert (left(actor, rewind(actor)), os.listdir()) == ({"app.db": "unsound"}, [])
    rewind(actor, force=True)
    assert box.path("app.db").read_bytes()[4096:] == damaged[4096:]


@needs_fork
@pytest.mark.slow
@pytest.mark.parametrize("go", [rewind, redo])
def test_a_database_is_sound_wherever_a_restore_is_killed_and_keeps_what_is_written_then(box, go):
    run(WAL + FILL)
    acting(box, lambda actor: script(actor, lambda: [run(EMPTY), run(ADD, "crash")]))
    if go is redo:
        acting(box, rewind)
    (box.state / reserve.NAME).unlink(missing_ok=True)  # the box is copied for each step
    for _ in at_every_step(box, lambda: acting(box, go), "kill"):
        found = rows(box)
        run(f"{ADD}; {ADD}; {ADD}; {ADD}", "crash")
        with Store(box.state) as store:
            recover(store)
        assert rows(box) == found + 4
