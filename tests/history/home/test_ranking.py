from hypothesis import given
from hypothesis import strategies as st

from handrail.history import retention
from handrail.history.home import ranking, records
from handrail.history.home.ranking import HomeFile
from handrail.history.home.selection import Group
from handrail.settings import Settings
from handrail.store import trees
from handrail.store.scope import Allowance
from tests.support import homes
from tests.support.watching import noise


def test_settings_come_first_then_what_git_does_not_hold_then_the_newest_documents(box, actor):
    box.configure("maxHomeFiles = 4\n")
    homes.aged(box.write("~/.bashrc"), 9000)
    homes.aged(box.write("~/other/untracked.txt"), 8000)
    box.write("~/other/tracked.txt")
    for args in (("init", "-q"), ("add", "tracked.txt"), ("commit", "-qm", "Start")):
        box.git("-C", str(box.path("~/other")), *args)
    for name, age in (("old", 500), ("new", 100), ("older", 900)):
        homes.aged(box.write(f"~/Documents/{name}"), age)
    assert homes.save(actor).past_allowance == 3
    names = (".bashrc", "other/untracked.txt", "Documents/new", "Documents/old", "other/tracked.txt")
    assert [homes.why(actor, f"~/{name}") for name in names] == ["", "", "", *[trees.PAST_HOME_ALLOWANCE] * 2]


def test_a_new_document_takes_the_place_of_the_oldest_and_that_is_no_change(box, actor):
    box.configure("maxHomeFiles = 3\n")
    for name, age in (("a", 300), ("b", 200)):
        homes.aged(box.write(f"~/Documents/{name}"), age)
    assert homes.turn(actor, lambda: box.write("~/Documents/c")) is None
    assert [homes.why(actor, f"~/Documents/{name}") for name in "abc"] == [trees.PAST_HOME_ALLOWANCE, "", ""]
    assert "deleted" in (said := homes.turn(actor, box.path("~/Documents/a").unlink)) and "no copy" in said


def test_one_project_does_not_crowd_out_the_documents():
    project = [HomeFile(f"/p/{n}", Group.PROJECTS, 1, n, "/p") for n in range(500)]
    documents = [HomeFile(f"/d/{n}", Group.DOCUMENTS, 1, n, "") for n in range(50)]
    assert set(documents) < set(ranking.choose([*project, *documents], Allowance(100, 1000)))


@given(st.lists(st.tuples(st.sampled_from(Group), st.integers(0, 99), st.integers(0, 9), st.sampled_from("ab "))))
def test_what_is_chosen_fits_and_all_is_chosen_if_all_fits(rows):
    found = [HomeFile(str(n), group, size, at, owner.strip()) for n, (group, size, at, owner) in enumerate(rows)]
    kept = ranking.choose(found, Allowance(8, 300))
    assert len(set(kept)) == len(kept) <= 8 and sum(one.size for one in kept) <= 300
    assert len(kept) == len(found) or len(found) > 8 or sum(one.size for one in found) > 300


def test_the_allowance_leaves_most_of_the_disk_and_of_the_store(store, monkeypatch):
    def allowance(free, **settings):
        monkeypatch.setattr(records.shutil, "disk_usage", lambda _: type("Usage", (), {"free": free}))
        return records.allowance(store, Settings(**settings))

    assert allowance(10**12) == (100_000, 2 * 1024**3)
    assert allowance(10**9).size == 10**8
    assert allowance(10**12, max_store_bytes=10**6).size == 10**6 // 5


def test_old_versions_in_the_home_folder_make_way_before_a_workspace_loses_any(box, actor):
    box.configure("maxStoreBytes = 1000000\n")
    box.write("notes.txt", noise(100_000))
    homes.turn(actor, box.path("notes.txt").unlink)
    for seed in range(1, 30):
        box.write("~/Documents/film", noise(40_000, seed))
        actor.turn()
    assert retention.usage(actor.guard.store) < 1_000_000 and homes.why(actor, "~/Documents/film") == ""
    homes.rewind(actor)
    assert box.path("notes.txt").read_bytes() == noise(100_000)
