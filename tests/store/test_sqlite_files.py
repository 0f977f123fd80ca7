import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from handrail.store import sqlite_files, versions
from tests.support.faults import tree

# Each transaction moves money between two of the accounts, so any state that was committed adds up to nothing.
WRITER = """
import os, random, sqlite3, sys
mode, ending, patience = sys.argv[1:]
db = sqlite3.connect("app.db", isolation_level=None, timeout=float(patience))
for pragma in (f"journal_mode = {mode}", "synchronous = OFF", "cache_size = 5", "wal_autocheckpoint = 200"):
    db.execute(f"PRAGMA {pragma}")
db.execute("CREATE TABLE accounts (id INTEGER PRIMARY KEY, money, padding)")
db.execute("BEGIN")
db.executemany("INSERT INTO accounts VALUES (?, 0, randomblob(3000))", [(id,) for id in range(100)])
db.execute("COMMIT")
if ending == "busy":
    print(flush=True)
    while not os.path.exists("../stop"):
        db.execute("BEGIN IMMEDIATE")
        for change in (1, -1):
            db.execute("UPDATE accounts SET money = money + ? WHERE id = ?", (change, random.randrange(100)))
        db.execute("COMMIT")
        if patience == "0":
            os.sched_yield()
    sys.exit()
db.execute("BEGIN IMMEDIATE")
db.execute("UPDATE accounts SET money = 7, padding = randomblob(3000)")
if ending == "crash":
    os._exit(0)
print(flush=True)
input()
db.execute("COMMIT")
"""
MODES = ["wal", "delete", "truncate", "persist"]


@contextmanager
def writer(mode, ending, patience=0):
    argv = [sys.executable, "-S", "-c", WRITER, mode, ending, str(patience)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def ask(box, content, query="SELECT count(*), sum(money) FROM accounts"):
    copy = box.tmp / "asked.db"
    copy.write_bytes(content)
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return database.execute(query).fetchone()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("ending", ["crash", "open"])
def test_what_is_committed_is_saved_as_one_file_and_nothing_is_disturbed(box, store, root, mode, ending):
    with writer(mode, ending) as process:
        before = tree(box.project, times=True)
        assert len(before) > 1
        root.scan()
        assert {name: ask(box, content) for name, content in root.saved().items()} == {"app.db": (100, 0)}
        assert versions.hash_version(str(box.path("app.db")), store) == root.entry("app.db").version
        assert tree(box.project, times=True) == before
        if ending == "open":
            with closing(sqlite3.connect("app.db", timeout=0)) as rival, pytest.raises(sqlite3.OperationalError):
                rival.execute("BEGIN IMMEDIATE")
            process.communicate(b"\n")
            assert process.returncode == 0
    assert not list(box.state.glob("objects/*.tmp*"))


@pytest.mark.parametrize(("mode", "unlocked"), [("wal", 30), ("delete", 0.2), ("persist", 0.2), ("delete", 0)])
def test_a_database_is_saved_sound_while_another_process_writes_without_a_pause(box, root, monkeypatch, mode, unlocked):
    monkeypatch.setattr(sqlite_files, "UNLOCKED_SECONDS", unlocked)
    monkeypatch.setattr(sqlite_files, "BUSY_SECONDS", 15)
    with writer(mode, "busy", patience=0.0 if mode == "wal" else 30) as process:
        for _ in range(10):
            assert not root.scan().unsaved
            assert {name: ask(box, content) for name, content in root.saved().items()} == {"app.db": (100, 0)}
        box.write("~/stop")
        assert process.wait() == 0


@pytest.mark.parametrize("sparse", [False, True])
def test_a_commit_to_the_log_is_a_change_and_folding_the_log_in_is_none(box, root, reads, sparse):
    scope = {"named": ["app.db"], "sparse": True} if sparse else {}
    with writer("wal", "open") as process:
        root.scan(**scope)
        main = box.path("app.db").read_bytes()
        process.stdin.write(b"\n")
        with closing(sqlite3.connect("app.db")) as keeps_the_log:
            keeps_the_log.execute("SELECT count(*) FROM sqlite_master").fetchall()
            process.communicate()
            shutil.copytree(box.project, box.tmp / "logged")
    assert main != box.path("app.db").read_bytes()
    shutil.copytree(box.tmp / "logged", box.project, dirs_exist_ok=True)
    root.scan(**scope)
    assert [(path, ask(box, old), ask(box, new)) for path, old, new in root.changes()] == [
        ("app.db", (100, 0), (100, 700))
    ]
    with closing(sqlite3.connect("app.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    root.scan(**scope)
    assert root.changes() == []


def test_files_that_only_have_such_names_are_saved_as_they_are(box, root):
    content = {"notes": b"text", "notes-journal": b"dear diary", "gone.db-wal": b"orphan"}
    for name, data in content.items():
        box.write(name, data)
    root.scan()
    assert root.saved() == content
