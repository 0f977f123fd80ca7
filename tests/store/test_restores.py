"""Restores of many files, which share their syncs."""

import os
import shutil
import sys

import pytest

from handrail.errors import HandrailError
from handrail.store import drafts, restores, versions
from handrail.store.database import Store
from handrail.store.disk import Step
from handrail.system import bulk, files
from tests.support.faults import at_every_step, every_fault, tree

NAMES = ("edited", "gone/a", "gone/deep/b", "kept/deleted", "kept/edited")


def damage(box):
    """Save some files, then change them. Return the tree before, and the steps that lead back to it."""
    paths = [box.write(name, f"mine: {name}") for name in NAMES] + [box.path("gone"), box.path("gone/deep")]
    before = tree(box.project, times=True)
    with Store(box.state) as store:
        saved = {str(path): versions.save_version(store, path) for path in paths}
    shutil.rmtree("gone")
    os.remove("kept/deleted")
    box.write("edited", "theirs")
    box.write("kept/edited", "theirs")
    return before, [Step(path, versions.hash_version(path), version) for path, version in saved.items()]


def restore(box, steps):
    with Store(box.state) as store, restores.restore_lock(store):
        restores.carry_out(store, steps, lambda _: None)


@pytest.fixture
def as_if_large(monkeypatch):
    """Sync by volume, and rename replacements as soon as they are written, as for many bytes."""
    monkeypatch.setattr(bulk, "MANY", 1)
    monkeypatch.setattr(drafts, "MAX_WAITING", 1)
    monkeypatch.setattr(bulk, "_sync_volume", files.sync_folder)


@pytest.mark.slow
@every_fault
def test_a_large_restore_is_all_or_nothing_and_leaves_no_draft(box, how, as_if_large):
    before, steps = damage(box)
    after = tree(box.project, times=True)

    def go():
        restore(box, steps)

    for _ in at_every_step(box, go, how):
        for name, found in tree(box.project, times=True).items():
            assert drafts.PREFIX in name or found in (before.get(name), after.get(name))
        with Store(box.state) as store, restores.restore_lock(store):
            assert tree(box.project, times=True) in (before, after)
    assert tree(box.project, times=True) == before


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and only Linux syncs by volume")
@pytest.mark.parametrize("many", [1, 1000], ids=["by volume", "by file"])
def test_content_is_synced_before_it_has_its_name_and_names_before_the_record(box, monkeypatch, many):
    before, steps = damage(box)
    unsynced, fsync, sync_volume, replace, write = set(), os.fsync, bulk._sync_volume, os.replace, bulk.Bulk.write

    def renaming(source, destination):
        assert not [path for path in unsynced if path.startswith(source)]
        replace(source, destination)
        unsynced.add(os.path.dirname(destination))

    monkeypatch.setattr(bulk, "MANY", many)
    monkeypatch.setattr(bulk.Bulk, "write", lambda self, path, *rest: (unsynced.add(path), write(self, path, *rest)))
    monkeypatch.setattr(os, "fsync", lambda fd: (fsync(fd), unsynced.discard(os.readlink(f"/proc/self/fd/{fd}"))))
    monkeypatch.setattr(bulk, "_sync_volume", lambda folder: (sync_volume(folder), unsynced.clear()))
    monkeypatch.setattr(os, "replace", renaming)
    at_the_record = []
    with Store(box.state) as store, restores.restore_lock(store):
        restores.carry_out(store, steps, lambda _: at_the_record.append(set(unsynced)))
    assert (at_the_record, tree(box.project, times=True)) == ([set()], before)


@pytest.mark.parametrize("appears", ["kept/deleted", "gone/theirs"])
def test_what_appears_while_the_drafts_are_written_is_not_replaced(box, appears):
    _, steps = damage(box)

    def track(items, doing):
        yield from items
        if doing == "Putting back":
            box.write(appears, "just written")

    with Store(box.state) as store, restores.restore_lock(store), pytest.raises(HandrailError, match="just been"):
        restores.carry_out(store, steps, lambda _: None, track)
    assert (box.path(appears).read_text(), box.path("edited").read_text()) == ("just written", "theirs")
    assert not [name for name in tree(box.project) if drafts.PREFIX in name]
