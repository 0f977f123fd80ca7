"""Git's own data is saved with a point, at no cost while it stays the same, and pruned with it."""

import errno
import os
import subprocess

import pytest

from handrail.history import git_data, git_objects, git_states
from handrail.store import blobs
from handrail.store.database import Store
from handrail.system import stamps
from tests.support.programs import require


@pytest.fixture(autouse=True)
def real_git():
    require("git")


def save(store, world, earlier=None, *tops):
    with blobs.writing(store) as writer:
        return git_data.save(writer, str(world.project), [str(world.path(top)) for top in tops], earlier)


def kept_objects(store):
    return {path.parent.name + path.name for path in (store.root / "git").rglob("*") if path.is_file()}


def other_volume(*_):
    raise OSError(errno.EXDEV, "another volume")


def test_with_nothing_changed_a_point_reads_no_file_writes_nothing_and_starts_no_git(world, store, monkeypatch):
    world.git("pack-refs", "--all")
    monkeypatch.setattr(stamps, "is_racy", lambda *_: False)
    monkeypatch.setattr(subprocess, "Popen", lambda argv, **_: pytest.fail(f"{argv} was started"))
    first = save(store, world)
    monkeypatch.delattr(git_states, "_save_changes")
    written = store.db.total_changes
    assert (save(store, world, first.id), store.db.total_changes) == (first, written)


@pytest.mark.parametrize(
    "args", ["branch side", "stash drop", "config a.b c", "add notes.txt", "hash-object -w notes.txt", "gc -q"]
)
def test_each_change_makes_a_new_point(world, store, args):
    first = save(store, world).id
    assert save(store, world, first).id == first
    world.git(*args.split())
    assert save(store, world, first).id != first


def test_a_folder_without_a_repository_has_no_git_data(box, store):
    assert save(store, box) == (None, [], False)


def test_a_move_of_head_is_told_for_each_work_tree_after_a_rename(world, store):
    world.git("worktree", "add", "side")
    old = world.git("rev-parse", "HEAD").strip()
    before = save(store, world, None, "side").id
    world.git("-C", "side", "commit", "--allow-empty", "-m", "One")
    world.git("pack-refs", "--all")
    after = save(store, world, before, "side").id
    moves = git_data.head_moves(store, 1, git_data.GitSpan(str(world.home / "renamed"), before, after))
    assert [(move.repository, move.old, move.new) for move in moves] == [
        (str(world.home / "renamed/side"), old, world.git("rev-parse", "side").strip())
    ]


def test_objects_take_no_room_until_the_repository_loses_them(world, store):
    save(store, world)
    assert git_objects.stored_bytes(store) == 0
    world.git("gc", "-q")
    assert git_objects.stored_bytes(store) > 0


def test_across_volumes_objects_are_copied_over_several_tries(world, store, monkeypatch):
    monkeypatch.setattr(os, "link", other_volume)
    monkeypatch.setattr(git_objects, "_BLOCK", 200)
    monkeypatch.setattr(blobs.Writer, "out_of_time", property(lambda writer: writer in hurried))
    world.git("gc", "-q")
    tries, hurried = [], []
    while not tries or tries[-1].pending:
        with blobs.writing(store) as writer:
            hurried.append(writer)
            tries.append(git_data.save(writer, str(world.project), [], tries[-1].id if tries else None))
    assert tries[0].unsaved
    assert not tries[-1].unsaved
    for original in world.path(".git/objects/pack").glob("*.pack"):
        assert next((store.root / "git").rglob(original.name)).read_bytes() == original.read_bytes()


def test_pruning_drops_the_objects_that_only_unnamed_points_need(world, monkeypatch):
    monkeypatch.setattr(git_objects, "GRACE_SECONDS", -1)
    with Store(world.state) as store:
        store.run("CREATE TABLE named (point INTEGER REFERENCES git_points)")
        stash = world.git("rev-parse", "stash").strip()
        first = save(store, world).id
        world.git("stash", "drop")
        world.git("prune")
        store.run("INSERT INTO named VALUES (?), (?)", first, save(store, world, first).id)
        git_objects.prune(store)
        assert stash in kept_objects(store)
        store.run("DELETE FROM named WHERE point = ?", first)
        git_objects.prune(store)
        assert stash not in kept_objects(store)
        assert world.git("rev-parse", "HEAD").strip() in kept_objects(store)
        store.run("DELETE FROM named")
        git_objects.prune(store)
        assert (list((store.root / "git").iterdir()), store.rows("SELECT * FROM git_files")) == ([], [])


def test_a_kept_object_that_has_gone_is_reported_and_kept_again(world, store):
    first = save(store, world).id
    gone = next(path for path in (store.root / "git").rglob("*") if path.is_file())
    gone.unlink()
    assert git_objects.missing(store, 1) == [gone.relative_to(git_objects.folder_of(store, 1)).as_posix()]
    git_objects.repair(store, 1)
    assert (save(store, world, first).id, gone.exists()) == (first, True)
