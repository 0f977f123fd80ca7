"""Whatever stops a scan, its earlier tree stays whole and the next scan saves everything."""

import shutil
import sqlite3
from contextlib import closing

from handrail.store import blobs
from handrail.store.database import Store
from tests.support.faults import at_every_step, every_fault, filled, on_small_disk, tree
from tests.support.scanning import Root, noise


def crashed_database(box):
    """Leave a database whose only table is still in its log."""
    with closing(sqlite3.connect(box.tmp / "app.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES ('committed')")
        for name in ("app.db", "app.db-wal"):
            shutil.copy(box.tmp / name, box.path(name))


@every_fault
def test_a_scan_that_is_interrupted_spoils_nothing(box, how):
    first = {"d/small": b"old", "revised": bytes(blobs.SMALL + 1)}
    second = {"d/small": b"new", "revised": bytes(blobs.SMALL) + b"more", "whole": b"x" * (blobs.SMALL + 9)}
    for name, content in first.items():
        box.write(name, content)
    with Store(box.state) as store:
        earlier = Root(store, box.project).scan().tree
    for name, content in second.items():
        box.write(name, content)
    crashed_database(box)
    disk = tree(box.project)

    def scan():
        with Store(box.state) as store:
            root = Root(store, box.project)
            root.tree = earlier
            before = root.saved()
            unsaved = {one.path for one in root.scan().unsaved}
            return before, root.saved(), unsaved

    def scan_and_account_for_all():
        _, saved, unsaved = scan()
        assert saved.keys() | unsaved == {*second, "app.db"}

    for _ in at_every_step(box, scan_and_account_for_all, how):
        before, saved, _ = scan()
        assert b"committed" in saved.pop("app.db")
        assert (before, saved, tree(box.project)) == (first, second, disk)


def test_a_full_disk_costs_the_large_files_first_and_they_are_saved_once_there_is_room(box):
    on_small_disk(box, _scan_on_a_full_disk, box.state, 96 * 1024**2)


def _scan_on_a_full_disk(box):
    with Store(box.state) as store:
        root = Root(store, box.project)
        box.write("revised", bytes(blobs.SMALL + 1))
        root.scan()
        content = {"notes": b"mine", "revised": noise(6 * blobs.SMALL), "whole": noise(6 * blobs.SMALL, 1)}
        for name, data in content.items():
            box.write(name, data)
        crashed_database(box)
        with filled(box.state, leaving=14 * 1024**2):
            scan = root.scan(named=["revised"])
            assert sorted(scan.unsaved) == [("revised", blobs.DISK_FULL), ("whole", blobs.DISK_FULL)]
            assert sorted(root.saved()) == ["app.db", "notes"]
        assert not root.scan().unsaved
        assert (content.items() <= root.saved().items(), root.changes()) == (True, [])
        assert not list(box.state.glob("objects/*.tmp*"))
