import json
import os
import shutil
import sys
import time

import pytest

from handrail.git import process
from handrail.settings import Settings
from handrail.store import blobs, scans, survey, trees, versions
from handrail.store.database import Store
from handrail.store.scope import Allowance, Treatment
from handrail.store.trees import Difference, SavedLater
from handrail.store.versions import Unsaved
from handrail.system import stamps, walk
from tests.support.box import link_folder
from tests.support.faults import without_privileges
from tests.support.scanning import Root, noise


def write(box, *names):
    for name in names:
        box.write(name, name)


def test_only_what_has_changed_is_read_again(box, store, root, reads):
    write(box, "a", "d/b", "d/e/c")
    root.scan()
    written = store.db.total_changes
    assert (root.scan().tree, store.db.total_changes) == (root.earlier, written)
    box.write("d/e/c", "longer")
    root.scan()
    assert (reads, root.changes()) == (["a", "d/b", "d/e/c", "d/e/c"], [("d/e/c", b"d/e/c", b"longer")])


def test_an_update_lists_only_the_changed_folders_and_shares_the_others(box, root, monkeypatch):
    write(box, "a/x", "b/c/x", "b/d/x")
    root.scan()
    shared, listed, list_folder = root.entry("b/d").listing, [], walk.list_folder
    monkeypatch.setattr(walk, "list_folder", lambda path: listed.append(path) or list_folder(path))
    write(box, "b/c/new/y")
    root.scan(changed=["b/c"])
    assert listed == [root.absolute("b/c"), root.absolute("b/c/new")]
    assert root.changes() == [("b/c/new", None, "folder"), ("b/c/new/y", None, b"b/c/new/y")]
    assert root.entry("b/d").listing == shared


def test_a_root_that_is_renamed_keeps_its_tree(box, root, reads):
    write(box, "a", "d/b")
    root.scan()
    os.chdir(box.home)
    root.path = str(box.project.rename(box.home / "renamed"))
    assert (root.scan().tree, len(reads)) == (root.earlier, 2)


def test_a_root_that_is_deleted_whole_has_lost_its_files(box, root):
    write(box, "a")
    root.scan()
    os.chdir(box.home)
    shutil.rmtree(box.project)
    root.scan()
    assert root.changes() == [("a", b"a", None)]


def test_a_write_within_one_tick_of_the_disks_clock_is_still_seen(box, root, monkeypatch):
    path = box.write("a", "old")
    monkeypatch.setattr(stamps, "_facts", lambda found: (found.st_mode, found.st_size, 0, 0, 0))
    written = path.stat().st_mtime_ns
    monkeypatch.setattr(time, "time_ns", lambda: written)
    root.scan()
    path.write_text("new")
    root.scan()
    assert root.changes() == [("a", b"old", b"new")]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps no time of last change")
def test_a_write_that_puts_size_and_time_back_is_still_seen(box, root, reads):
    path = box.write("a", "old")
    times = (path.stat().st_mtime_ns,) * 2
    root.scan()
    time.sleep(0.02)
    path.write_text("new")
    os.utime(path, ns=times)
    root.scan()
    assert root.changes() == [("a", b"old", b"new")]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf_8_is_kept(box, root):
    name = os.fsdecode(b"d\xff/caf\xe9")
    box.write(name, "x")
    box.write("d\udcff/sub/.git", "")
    root.scan()
    assert root.saved()[name] == b"x"


def test_a_listing_of_format_1_is_read_and_compared(box, store, root):
    with blobs.writing(store) as writer:
        file = {"a": [["file", writer.add(b"old"), 3, 0o644, 5, None], "81a4.3.5.5.1", None, ""]}
        folder = [["folder", None, 0, 0o755, 5, None], "", writer.add(json.dumps(file).encode()), ""]
        root.tree = writer.add(json.dumps({"d": folder}).encode())
    assert root.saved() == {"d/a": b"old"}
    box.write("d/a", "new")
    root.scan(changed=[])
    assert ("d/a", b"old", b"new") in root.changes()


def test_files_are_saved_in_the_order_in_which_they_would_be_missed(box, root, repo, reads, monkeypatch):
    monkeypatch.setattr(scans, "FEW_FILES", 0)
    write(box, "committed", "sub/edited", "sub/hidden")
    box.write(".gitignore", "build\n.env")
    box.git("add", ".")
    box.git("update-index", "--assume-unchanged", "sub/hidden")
    box.write("sub/edited", "changed")
    write(box, "build/out", "build/named", "a/b/new", ".env")
    box.write("huge", bytes(3 * blobs.SMALL))
    box.write("a/large", bytes(blobs.SMALL + 1))
    root.scan(named=["build/named"])
    assert (reads[:2], set(reads[2:4])) == (["build/named", ".env"], {"sub/edited", "sub/hidden"})
    assert (reads[4:7], set(reads[7:9])) == (["a/b/new", "a/large", "huge"], {".gitignore", "committed"})
    assert reads[9:] == ["build/out"]


def test_what_git_holds_is_left_for_the_background_and_is_no_change_when_it_is_saved(box, root, repo, monkeypatch):
    monkeypatch.setattr(scans, "FEW_FILES", 0)
    write(box, "d/one", "d/two")
    box.git("add", ".")
    write(box, "notes", "node_modules/x/a.js")
    scan = root.scan(seconds=0)
    assert (not scan.unsaved, scan.pending, list(root.saved())) == (True, True, ["notes"])
    found = []
    while root.scan(changed=[], seconds=0, background=True).pending:
        found += root.compared()
    assert {type(one) for one in found + root.compared()} == {SavedLater}
    assert sorted(root.saved()) == ["d/one", "d/two", "node_modules/x/a.js", "notes"]


def test_a_short_pass_lists_no_more_than_it_could_save(box, root, repo, reads, monkeypatch):
    monkeypatch.setattr(scans, "FEW_FILES", 0)
    write(box, *(f"d{number}/sub/a" for number in range(5)))
    box.git("add", ".")
    root.scan(seconds=0)
    listed, list_folder = [], walk.list_folder
    monkeypatch.setattr(walk, "list_folder", lambda path: listed.append(path) or list_folder(path))
    while root.scan(changed=[], seconds=0, background=True).pending:
        assert root.changes() == []
    assert (len(listed), len(root.saved())) == (5, 5)


def test_what_there_was_no_time_for_is_reported_and_never_seems_to_come_or_go(box, root):
    write(box, "d/a")
    late, root.settings = root.settings, Settings(save_seconds=1e-9)
    scan = root.scan()
    assert (scan.unsaved, scan.pending, scan.looked_everywhere) == ([Unsaved("", blobs.OUT_OF_TIME)], True, False)
    late, root.settings = root.settings, late
    assert (not root.scan(changed=[]).unsaved, root.changes(), list(root.saved())) == (True, [], ["d/a"])
    box.path("d/a").unlink()
    late, root.settings = root.settings, late
    assert (root.scan(changed=["d"]).looked_everywhere, root.changes()) == (False, [])
    root.settings = late
    root.scan(changed=[])
    assert root.changes() == [("d/a", b"d/a", None)]


def test_the_files_of_a_new_folder_are_changes_even_if_they_are_found_later(box, root):
    root.scan()
    write(box, "node_modules/a")
    root.scan(seconds=-1)
    assert root.changes() == [("node_modules", None, "folder")]
    root.scan(changed=[])
    assert root.changes() == [("node_modules/a", None, b"node_modules/a")]


def test_a_loss_is_found_though_the_time_to_save_is_used_up(box, root, monkeypatch):
    write(box, "old/a")
    root.scan()
    box.path("old/a").unlink()
    write(box, "b")
    monkeypatch.setattr(blobs.Writer, "out_of_time", True)
    assert root.scan().unsaved == [Unsaved("b", blobs.OUT_OF_TIME)]
    assert root.changes() == [("b", None, "unsaved"), ("old/a", b"old/a", None)]


def test_a_folder_too_deep_is_reported(box, root, monkeypatch):
    monkeypatch.setattr(survey, "MAX_DEPTH", 1)
    write(box, "a/b/c")
    assert root.scan().unsaved == [Unsaved("a/b", "it lies too deep")]


def test_what_cannot_be_read_is_reported_unless_git_holds_it_and_is_not_taken_for_gone(box, repo):
    write(box, "closed/a", "mine")

    def check():
        root = Root(Store(box.state), box.project)
        root.scan()
        for name in ("closed", "mine"):
            box.path(name).chmod(0)
        assert sorted(root.scan().unsaved) == [("closed", "permission denied"), ("mine", "permission denied")]
        assert sorted(root.scan(changed=[]).unsaved) == [("closed", "permission denied"), ("mine", "permission denied")]
        assert root.saved() == {"closed/a": b"closed/a"}

    without_privileges(check)


def test_a_file_past_the_limit_counts_against_the_first_group_only_if_git_lacks_it(box, root, repo):
    write(box, "committed")
    box.git("add", ".")
    write(box, "untracked")
    root.settings = Settings(max_file_bytes=1)
    assert [one.path for one in root.scan().unsaved] == ["untracked"]


@pytest.mark.parametrize(("used", "saved"), [(0.6, {"build", "mine", "named"}), (0.86, {"mine", "named"})])
def test_large_files_are_saved_until_the_store_is_nearly_full(box, store, root, repo, used, saved):
    cap = 100 * blobs.SMALL
    store.run("UPDATE upkeep SET stored = ?", int(cap * used))
    root.settings = Settings(max_store_bytes=cap)
    box.write(".git/info/exclude", "build")
    for seed, name in enumerate(("build/out", "mine", "named")):
        box.write(name, noise(blobs.SMALL + 1, seed))
    assert not root.scan(named=["named"]).unsaved
    assert {name.split("/")[0] for name in root.saved()} == saved


def test_repositories_and_links_are_reported_and_git_folders_left_out(box, root, repo):
    box.git("init", "-q", "lib/nested")
    box.write("linked/.git", "gitdir: elsewhere")
    box.path("node_modules").mkdir()
    for name in ("lib/data", "node_modules/x"):
        link_folder(box.path(name), box.home)
    root.scan(named=[".git/config"])
    scan = root.scan(changed=[])
    assert (scan.repositories, scan.links) == (["", "lib/nested", "linked"], ["lib/data"])
    assert list(root.saved()) == ["linked/.git"]


def test_a_caller_can_leave_paths_out_or_keep_only_a_hash(box, store, root):
    def select(path, _):
        return {"key": Treatment.HASH, "busy": Treatment.SKIP}.get(os.path.basename(path), Treatment.SAVE)

    write(box, "key", "busy/a", "d/busy", "plain", ".handrail-1.tmp")
    assert not root.scan(select=select, named=["key"]).unsaved
    box.write("key", "key")
    write(box, "busy/b")
    root.scan(select=select)
    assert (root.changes(), list(root.saved())) == ([], ["plain"])
    box.write("key", "KEY")
    root.scan(select=select)
    assert root.changes() == [("key", "unsaved", "unsaved")]
    assert not blobs.verify(store, root.entry("key").checksum)


@pytest.mark.skipif(sys.platform == "win32", reason="closing a file cancels locks only on POSIX")
@pytest.mark.parametrize("sparse", [False, True])
def test_handrails_own_state_is_never_opened(box, store, monkeypatch, sparse):
    os.link(store.file, box.path("hard.db"))
    box.write("hard.db-wal", "")
    link_folder(box.path("state"), box.state)
    opened, own = [], store.file.stat()
    listening = [True]
    sys.addaudithook(lambda event, args: listening and event == "open" and opened.append(args[0]))
    Root(store, box.home).scan(named=[store.file, "project/hard.db", box.state], sparse=sparse)
    Root(store, box.state).scan()
    for path in (store.file, box.path("hard.db"), box.path("state/handrail.db"), box.path("state/handrail.db-shm")):
        assert not versions.digest_of(versions.hash_version(str(path), store))
        with pytest.raises(blobs.UnsavableError, match="own state"):
            versions.save_version(store, path)
    listening.clear()
    assert not [
        one for one in opened if isinstance(one, str) and os.path.isfile(one) and os.path.samestat(os.stat(one), own)
    ]


@pytest.mark.parametrize("flags", [{"st_flags": 0x40000000}, {"st_file_attributes": 0x400000}])
def test_a_file_that_is_only_in_the_cloud_is_not_read_and_has_not_changed(box, root, reads, monkeypatch, flags):
    class Evicted:
        def __init__(self, found):
            vars(self).update({name: getattr(found, name) for name in dir(found) if name.startswith("st_")}, **flags)
            self.st_ctime_ns += 1

    write(box, "photo", "album/a")
    root.scan()
    reads.clear()
    list_folder = walk.list_folder
    monkeypatch.setattr(walk, "list_folder", lambda path: {k: Evicted(v) for k, v in list_folder(path).items()})
    assert (not root.scan(named=["photo"]).unsaved, reads, root.changes()) == (True, [], [])


DAMAGE = {
    "missing": "DELETE FROM blobs WHERE digest = ?",
    "damaged": "UPDATE blobs SET data = x'28b52ffd00' WHERE digest = ?",
    "given up": "UPDATE blobs SET stored = 0, data = x'' WHERE digest = ?",
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("what", ["file", "large", "chunk", "listing", "top"])
def test_a_bad_copy_is_saved_again(box, store, root, reads, damage, what):
    content = {"d/a": b"a", "d/large": noise(blobs.SMALL + 1), "revised": noise(blobs.SMALL + 2, 1)}
    box.write("revised", bytes(blobs.SMALL + 3))
    root.scan()
    for name, data in content.items():
        box.write(name, data)
    root.scan()
    digest = {
        "file": root.entry("d/a").version.digest,
        "large": root.entry("d/large").version.digest,
        "chunk": min(blobs.chunks_of(store, {root.entry("revised").version.digest})),
        "listing": root.entry("d").listing,
        "top": root.tree,
    }[what]
    store.run(DAMAGE[damage], digest)
    root.scan(check_seconds=60)
    assert (root.saved(), root.changes()) == (content, [])


def test_a_copy_that_is_named_or_plainly_lost_is_saved_again_with_no_time_to_check(box, store, root, reads):
    write(box, "named", "d/given-up")
    box.write("d/large", bytes(blobs.SMALL + 1))
    root.scan()
    content = root.saved()
    store.run(DAMAGE["damaged"], root.entry("named").version.digest)
    store.run(DAMAGE["given up"], root.entry("d/given-up").version.digest)
    shutil.rmtree(box.state / "objects")
    root.scan(named=["named"], check_seconds=0)
    assert root.saved() == content


def test_a_sparse_root_knows_only_what_was_named(box, store):
    root = Root(store, box.root)
    write(box, "a", "other", "tree/sub/b", "tree/.git/HEAD")
    named = ["home/project/a", "home/project/new/deep/c", "home/project/tree"]
    root.scan(named=named[:1], sparse=True)
    assert (not root.scan(named=named, sparse=True).unsaved, root.changes()) == (True, [])
    assert sorted(name.removeprefix("home/project/") for name in root.saved()) == ["a", "tree/.git/HEAD", "tree/sub/b"]
    write(box, "new/deep/c", "unnamed")
    for name in ("a", "other", "tree/sub/b"):
        box.path(name).unlink()
    root.scan(named=named, sparse=True)
    assert [(path.removeprefix("home/project/"), old, new) for path, old, new in root.changes()] == [
        ("a", b"a", None),
        ("new", None, "folder"),
        ("new/deep", None, "folder"),
        ("new/deep/c", None, b"new/deep/c"),
        ("tree/sub/b", b"tree/sub/b", None),
    ]


def test_generated_folders_are_saved_and_caches_only_where_a_file_is_named(box, root):
    write(box, "node_modules/x/a.js", "node_modules/x/__pycache__/a.pyc", "__pycache__/a.pyc", "__pycache__/mine")
    root.scan()
    assert list(root.saved()) == ["node_modules/x/a.js"]
    root.scan(named=["__pycache__/mine"])
    assert root.changes() == []
    shutil.rmtree(box.path("node_modules"))
    box.path("__pycache__/mine").unlink()
    root.scan(named=["__pycache__/mine"])
    assert [(one.path, one.generated, one.partial) for one in root.compared()] == [
        ("__pycache__/mine", "__pycache__", False),
        *((path, "node_modules", False) for path in ("node_modules", "node_modules/x", "node_modules/x/a.js")),
    ]


def test_past_the_allowance_the_small_files_are_kept_and_the_folder_is_marked(box, root, repo):
    box.write(".gitignore", "build")
    write(box, "build/notes")
    box.write("build/app.img", bytes(2000))
    scan = root.scan(allowance=Allowance(10, 1000))
    assert (not scan.unsaved, scan.pending, sorted(root.saved())) == (True, False, [".gitignore", "build/notes"])
    shutil.rmtree(box.path("build"))
    root.scan()
    assert [one if type(one) is Unsaved else (one.path, one.partial) for one in root.compared()] == [
        ("build", True),
        Unsaved("build", trees.PARTLY_SAVED),
        ("build/notes", True),
    ]


def test_a_patched_dependency_and_later_output_displace_what_was_installed(box, root, repo):
    box.write(".gitignore", "build")
    for number in range(30):
        age = 1000 if number < 10 else 10  # the first package was patched before the others were installed
        os.utime(box.write(f"node_modules/p{number // 10}/{number}.js"), (time.time() - age,) * 2)
    os.utime(box.write("node_modules/p0/3.js", "patched by hand"), (time.time() - 500,) * 2)
    allowance = Allowance(8, 10**6)
    root.scan(allowance=allowance)
    box.write("build/notes.md", "a long note, made by hand")
    root.scan(changed=[""], allowance=allowance)
    assert {"node_modules/p0/3.js", "build/notes.md"} <= root.saved().keys()
    assert len(root.saved()) == 1 + 8
    assert [one.path for one in root.compared() if isinstance(one, Difference)] == ["build", "build/notes.md"]


def test_a_folder_that_stops_being_generated_is_saved_whole(box, root, repo, reads):
    box.write(".gitignore", "build")
    box.write("build/sub/large", bytes(2000))
    root.scan(allowance=Allowance(10, 1000))
    box.write(".gitignore", "# nothing")
    root.scan(allowance=Allowance(10, 1000))
    assert "build/sub/large" in root.saved()


def test_git_is_not_asked_again_while_nothing_changes(box, root, repo, reads, monkeypatch):
    box.write(".gitignore", "build")
    write(box, "build/a")
    root.scan()
    monkeypatch.delattr(process, "ask")
    assert root.scan().tree == root.earlier
