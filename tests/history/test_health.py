"""What `doctor` finds out about the store."""

import os
import sqlite3
from types import SimpleNamespace

import psutil
import pytest

from handrail.history.health import check_store
from handrail.store import journal
from handrail.store.database import Store
from tests.support.faults import filled, on_small_disk


def damage_a_table(box, _):
    with Store(box.state) as store:
        journal.add(store, "trash")
        size, page = (
            store.value("PRAGMA page_size"),
            store.value("SELECT rootpage FROM sqlite_master WHERE name = 'journal'"),
        )
    with open(store.file, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"?" * 64)


def block_large_content(box, _):
    (box.state / "objects").rename(box.state / "away")
    (box.state / "objects").touch()


HARMS = {
    "a damaged table": (damage_a_table, "Run `handrail verify --repair`"),
    "an emptied database": (lambda box, _: os.truncate(box.state / "handrail.db", 0), "has been emptied"),
    "an old SQLite": (lambda _, patch: patch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0)), "needs SQLite 3.31"),
    "no place for large content": (block_large_content, "could not be saved"),
}


@pytest.mark.parametrize(("harm", "words"), HARMS.values(), ids=HARMS)
def test_a_store_that_cannot_do_its_job_is_reported(box, monkeypatch, harm, words):
    assert check_store(str(box.state)) == []
    harm(box, monkeypatch)
    (trouble,) = check_store(str(box.state))
    assert (words in trouble.text, trouble.is_fatal) == (True, True), trouble


@pytest.mark.parametrize(
    ("home", "state", "warned"), [("nfs4", None, True), ("nfs4", "ext4", False), ("ext4", None, False)]
)
def test_a_network_disk_is_a_warning(box, monkeypatch, home, state, warned):
    mounts = [
        SimpleNamespace(mountpoint=str(at), fstype=kind) for at, kind in ((box.home, home), (box.state, state)) if kind
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    told = [("write-ahead log" in trouble.text, trouble.is_fatal) for trouble in check_store(str(box.state))]
    assert told == ([(True, False)] if warned else [])


def checking_a_full_disk(box):
    assert check_store(str(box.state)) == []
    with filled(box.state):
        assert ["is full" in trouble.text for trouble in check_store(str(box.state))] == [True]
    assert check_store(str(box.state)) == []


def test_a_full_disk_is_reported(box):
    on_small_disk(box, checking_a_full_disk, box.state, 64 * 2**20)
