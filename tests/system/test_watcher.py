import errno
import os
import random
import shutil
import sys
import threading
from contextlib import closing

import pytest

from handrail.store import trees
from handrail.system import watcher
from handrail.system.watcher import Watcher
from tests.support.faults import tree
from tests.support.scanning import Root

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a watcher that a scan can rely on")


@pytest.fixture
def watching(box):
    for name in ("a/b/file", "c/file", ".git/objects/file", "skipped/file"):
        box.write(name)
    with closing(Watcher(str(box.project), lambda path: path.endswith("skipped"))) as one:
        assert one.changes() is None
        yield one


def names(box, changed):
    return {os.path.relpath(path, box.project) for path in changed}


def limit_watches(monkeypatch, is_refused):
    from inotify_simple import INotify

    def add_watch(self, path, mask, add=INotify.add_watch):
        if is_refused(path):
            raise OSError(errno.ENOSPC, "No space left on device")
        return add(self, path, mask)

    monkeypatch.setattr(INotify, "add_watch", add_watch)


@pytest.mark.parametrize(
    ("change", "folders"),
    [
        (lambda box: box.path("c/file").read_text(), set()),
        (lambda box: (box.write(".git/objects/new"), box.write("skipped/new")), set()),
        (lambda box: box.write("a/b/file", "new"), {"a/b"}),
        (lambda box: box.path("c/file").chmod(0o600), {"c"}),
        (lambda box: box.write("c/d/e/file"), {"c", "c/d", "c/d/e"}),
        (lambda box: box.path("a").rename(box.path("c/moved")), {".", "c", "c/moved", "c/moved/b"}),
        (lambda box: (shutil.rmtree(box.path("c")), box.write("c/d/file")), {".", "c", "c/d"}),
    ],
)
def test_a_change_is_known_as_soon_as_it_is_made_and_is_told_once(box, watching, change, folders):
    change(box)
    assert (names(box, watching.changes()), watching.changes()) == (folders, set())


def test_a_folder_is_followed_when_it_is_renamed_and_dropped_when_it_leaves(box, watching):
    box.path("a").rename(box.path("z"))
    box.path("c").rename(box.home / "c")
    watching.changes()
    box.write("z/b/file", "new")
    box.write("~/c/file", "new")
    assert names(box, watching.changes()) == {"z/b"}


def test_after_an_overflow_nothing_is_known_and_then_all_is_watched_again(box, watching):
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        most = int(limit.read())
    for number in range(most + 1):
        os.utime(box.path("c/file" if number % 2 else "a/b/file"))
    box.write("unseen/file")
    assert watching.changes() is None
    box.write("unseen/file", "new")
    assert names(box, watching.changes()) == {"unseen"}


@pytest.mark.parametrize("moved", ["project", "home"])
def test_nothing_is_known_of_a_root_that_was_replaced(box, watching, moved):
    getattr(box, moved).rename(box.root / "elsewhere")
    box.write("c/file")
    assert watching.changes() is None
    box.write("c/file", "new")
    assert names(box, watching.changes()) == {"c"}


def test_folders_past_the_limit_on_watches_always_count_as_changed(box, watching, monkeypatch):
    with monkeypatch.context() as patch:
        limit_watches(patch, lambda _: True)
        box.write("new/sub/file")
        watching.changes()
        assert names(box, watching.changes()) == {"new", "new/sub"}
    assert (names(box, watching.changes()), watching.changes()) == ({"new", "new/sub"}, set())


def test_a_network_disk_is_not_trusted(box, monkeypatch):
    monkeypatch.setattr(watcher, "_LOCAL", frozenset())
    with closing(Watcher(str(box.project))) as one:
        assert (one.changes(), one.changes()) == (None, None)


def test_what_is_put_back_is_told_again(box, watching):
    box.write("c/file")
    watching.put_back(watching.changes())
    assert names(box, watching.changes()) == {"c"}
    watching.put_back(None)
    assert watching.changes() is None


@pytest.mark.parametrize("ending", ["write", "close"])
def test_waiting_ends_with_a_change_or_with_closing(box, watching, ending):
    assert not watching.wait(0)
    answers = []
    thread = threading.Thread(target=lambda: answers.append(watching.wait()), daemon=True)
    thread.start()
    thread.join(0.05)
    if ending == "write":
        box.write("c/file")
    else:
        watching.close()
    thread.join(10)
    assert answers == [ending == "write"]


def change_at_random(rng, top, outside):
    def place():
        return os.path.join(top, *rng.choices(["a", "b", "node_modules"], k=rng.randint(1, 3)))

    def write(path, mode):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, mode) as file:
            file.write(str(rng.random()))

    path = place()
    if os.path.realpath(path) != path:
        return os.unlink(path) if os.path.islink(path) else None
    return rng.choice([
        lambda: write(path, "w"),
        lambda: write(os.path.join(path, "file"), "a"),
        lambda: os.makedirs(path),
        lambda: os.unlink(path),
        lambda: shutil.rmtree(path),
        lambda: os.rename(path, place()),
        lambda: os.rename(path, place()),
        lambda: os.rename(path, outside),
        lambda: os.rename(outside, path),
        lambda: os.symlink("nowhere", path),
        lambda: os.chmod(path, rng.choice([0o700, 0o755])),
    ])()  # fmt: skip


@pytest.mark.parametrize("seed", range(6))
def test_an_update_from_the_hints_equals_a_look_at_everything(box, store, monkeypatch, seed):
    rng, hinted = random.Random(seed), Root(store, box.project)
    if seed % 3 == 2:
        limit_watches(monkeypatch, lambda _: rng.random() < 0.3)
    with closing(Watcher(hinted.path)) as one:
        for _ in range(40):
            for _ in range(rng.choice([1, 3, 20])):
                try:
                    change_at_random(rng, hinted.path, str(box.root / "outside"))
                except OSError:
                    continue
                if rng.random() < 0.2:
                    one.wait(0)
            hinted.scan(changed=one.changes())
            fresh = Root(store, box.project)
            assert list(trees.differences(store, hinted.tree, fresh.scan().tree)) == []
            assert dict(trees.walk(store, hinted.tree)).keys() == tree(box.project).keys()
