import shutil
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from handrail import Opaque
from handrail.actions import rewinds, search, undo
from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.history import changes
from handrail.history.home import routine, scans, schedule
from handrail.history.plans import RewindRequest
from handrail.store import blobs
from tests.support import homes


@pytest.fixture(autouse=True)
def short_watch(monkeypatch):
    monkeypatch.setattr(routine, "WATCH_SECONDS", 0)


def read(box, *names):
    return [path.read_text() if (path := box.path(name)).exists() else None for name in names]


def other_project(box):
    def git(*args):
        return box.git("-C", str(box.path("~/other")), *args)

    box.write("~/other/main.py", "committed")
    for args in (("init", "-q", "-b", "main"), ("add", "."), ("commit", "-qm", "Unpushed")):
        git(*args)
    return git


def test_a_bare_rewind_brings_back_what_vanished_or_was_emptied_and_naming_the_home_what_was_replaced(box, actor):
    names = ("~/Documents/deep/thesis.tex", "~/.claude/skills/mine/SKILL.md", "~/todo.txt", "~/.bashrc", "~/new.txt")
    for name in names[:4]:
        box.write(name, f"my own {name}\n")
    mine = read(box, *names)

    def accident():
        shutil.rmtree(box.path("~/Documents"))
        shutil.rmtree(box.path("~/.claude/skills"))
        for name, content in zip(names[2:], ("", "export X=1\n", "new"), strict=True):
            box.write(name, content)

    said = homes.turn(actor, accident)
    assert [name for name in ("thesis.tex", "SKILL.md", "todo.txt", ".bashrc", "new.txt") if name not in said] == [
        "new.txt"
    ]
    homes.rewind(actor)
    assert read(box, *names) == [*mine[:3], "export X=1\n", "new"]
    homes.rewind(actor, "~")
    assert read(box, *names) == [*mine[:4], "new"]
    assert homes.turn(actor, lambda: None) is None


def test_a_database_of_a_program_that_lost_its_rows_is_told_and_comes_back(box, actor):
    def sql(script):
        with closing(sqlite3.connect(file)) as db:
            db.executescript(script)
            return db.execute("SELECT count(*) FROM t").fetchone()[0]

    file = box.write("~/.local/share/shop/app.db", "")
    sql("CREATE TABLE t (x); INSERT INTO t VALUES (1), (2), (3)")
    assert "app.db" in homes.turn(actor, lambda: sql("DELETE FROM t"))
    homes.rewind(actor, "~")
    assert sql("") == 3


def test_another_project_comes_back_with_its_commits_and_its_stash(box, actor):
    git = other_project(box)
    box.write("~/other/main.py", "stashed")
    git("stash")
    box.write("~/other/notes.txt", "untracked")
    before = git("log", "--all", "-p"), git("status", "--short")
    assert "notes.txt" in homes.turn(actor, lambda: shutil.rmtree(box.path("~/other")))
    assert homes.rewind(actor).is_complete
    assert (git("log", "--all", "-p"), git("status", "--short")) == before


def test_a_branch_that_another_project_lost_is_told_and_comes_back_by_name(box, actor):
    git = other_project(box)
    git("switch", "-qc", "topic")
    git("commit", "-q", "--allow-empty", "-m", "Only here")
    git("switch", "-q", "main")
    assert "topic" in homes.turn(actor, lambda: git("branch", "-qD", "topic"))
    homes.rewind(actor, "~")
    assert "Only here" in git("log", "topic")


def test_commits_and_checkouts_in_another_project_are_nobodys(box, actor):
    git = other_project(box)
    git("switch", "-qc", "topic")
    box.write("~/other/more.py")

    def work():
        for args in (("add", "."), ("commit", "-qm", "More"), ("switch", "-q", "main")):
            git(*args)

    assert homes.turn(actor, work) is None
    with pytest.raises(HandrailError, match="nothing to rewind"):
        homes.rewind(actor, "~")


@pytest.mark.parametrize("when", ["before the turn", "before the call", "after the call"])
def test_what_the_person_does_outside_the_calls_is_theirs_and_can_be_found_and_undone(box, actor, when):
    def person(moment):
        if moment == when:
            time.sleep(homes.TICK)
            box.path("~/Documents/a.txt").unlink()
            box.write("~/Letters/b.txt", "other")

    box.write("~/Documents/a.txt", "dear diary")
    box.write("~/Letters/b.txt", "yours sincerely")
    actor.turn()
    person("before the turn")
    actor.turn()
    person("before the call")
    homes.run(actor, lambda: None)
    person("after the call")
    assert actor.guard.end_turn(actor.agent) is None
    session = actor.session()
    assert [one.path for one in search.find(session, "dear diary")] == [str(box.path("~/Documents/a.txt"))]
    rewinds.carry_out(session, undo.plan_path(session, "~/Letters/b.txt"))
    assert read(box, "~/Letters/b.txt") == ["yours sincerely"]


def test_a_foreseen_change_stays_the_calls_though_the_home_folder_is_looked_at_meanwhile(box, actor):
    box.configure("homeIsConfirm = false\n")
    notes = box.write("~/notes.txt", "mine")
    actor.turn()
    actor.shell("echo new > ~/notes.txt", lambda: (notes.write_text("new"), homes.save(actor)))
    actor.turn()
    assert [(one.author, one.foreseen) for one in changes.of_path(actor.guard.store, str(notes))] == [("agent", True)]


def test_a_loss_is_found_though_the_turn_never_ends_and_no_message_began_it(box, actor):
    thesis = box.write("~/Documents/thesis.tex", "mine")
    homes.run(actor, thesis.unlink)
    homes.rewind(actor)
    assert thesis.read_text() == "mine"


def test_a_loss_is_the_calls_though_the_next_message_is_the_first_to_see_it(box, actor):
    thesis = box.write("~/Documents/thesis.tex", "mine")
    actor.turn()
    homes.run(actor, thesis.unlink)
    assert "thesis.tex" in homes.turn(actor, lambda: None)


def test_what_a_job_removes_is_told_and_comes_back_only_by_name(box, actor):
    thesis = box.write("~/Documents/thesis.tex", "mine")
    actor.turn()
    actor.shell("./tool", background=True)
    time.sleep(homes.TICK)
    thesis.unlink()
    assert "may have deleted" in actor.guard.end_turn(actor.agent)
    assert not homes.rewind(actor) and homes.rewind(actor, "~") and thesis.exists()


def test_a_workspace_that_is_the_home_folder_is_warned_at_the_start_and_has_the_same_net(box, actor):
    notes = box.write("notes.txt", "mine")
    actor.guard.begin_conversation(actor.agent, str(box.home))
    assert "only a selection" in actor.guard.take_notice(actor.agent)
    said = homes.turn(actor, notes.unlink)
    assert "notes.txt" in said and "selection" not in said
    assert box.handrail("rewind", "--yes", cwd=box.home).returncode == 0 and notes.exists()


def test_a_host_is_told_once_what_is_kept_unless_install_has_said_it(box, actor):
    said = []
    for name in ("one", "two"):
        (other := actor.other(host="claude-code", conversation=name)).turn()
        said.append(actor.guard.take_notice(other.agent))
    assert "history of your home folder" in said[0] and "saveHome" in said[0] and said[1] is None


@pytest.mark.slow
def test_a_large_home_is_saved_by_a_process_of_its_own_and_no_call_waits_for_it(box, actor, monkeypatch):
    for module in (scans, schedule):
        monkeypatch.setattr(module, "FEW_ENTRIES", 0)
    actor.turn()
    thesis = homes.aged(box.write("~/Documents/thesis.tex", "mine"), 60)  # or it could be the work of the next call
    with monkeypatch.context() as patch:
        patch.delattr(schedule.points, "take")
        actor.turn()
        assert actor.propose(Opaque()).allowed
    deadline = time.monotonic() + 60
    while homes.why(actor, "~/Documents/thesis.tex") and time.monotonic() < deadline:
        time.sleep(0.1)
    thesis.unlink()
    actor.finish()
    assert "thesis.tex" in actor.guard.end_turn(actor.agent)
    assert homes.rewind(actor) and thesis.read_text() == "mine"


def test_a_point_that_is_cut_short_loses_nothing_and_the_next_goes_on(box, actor, monkeypatch):
    thesis = box.write("~/Documents/thesis.tex", "mine")
    monkeypatch.setattr(schedule, "_start_worker", lambda *_: None)
    monkeypatch.setattr(schedule, "FIRST_SECONDS", 1e-9)
    actor.turn()
    assert homes.why(actor, "~/Documents/thesis.tex") and homes.save(actor).files == 1
    monkeypatch.setattr(schedule, "COMPARE_SECONDS", 1e-9)
    assert homes.turn(actor, thesis.unlink) is None
    homes.save(actor)
    assert "thesis.tex" in actor.guard.end_turn(actor.agent)


def test_what_a_program_of_the_conversation_made_in_the_home_folder_is_its_own_work(box, actor):
    def make():
        for name in ("~/.tool/state.json", "~/report/out.txt"):
            box.write(name, "made by the tool")

    homes.turn(actor, make)
    assert homes.turn(actor, box.path("~/.tool/state.json").unlink) is None
    assert actor.shell("rm -r ~/report").allowed


def test_the_background_makes_way_for_one_who_erases_content(box, actor, monkeypatch):
    def take(writer, *_, **__):
        working.set()
        while not writer.out_of_time:
            time.sleep(0.01)

    actor.turn()
    monkeypatch.setattr(schedule.points, "take", take)
    working, worker = threading.Event(), threading.Thread(target=schedule.work, args=(str(box.state), str(box.home)))
    worker.daemon = True
    worker.start()
    assert working.wait(30)
    with blobs.erasing(box.state):
        worker.join(30)
    assert not worker.is_alive()


def test_a_workspace_that_went_with_the_folders_above_it_comes_back_from_the_home_folder(box, actor):
    mine = [box.write("~/code/work/shop/notes.txt"), box.write("~/code/ideas.txt")]
    actor.guard.begin_conversation(actor.agent, str(mine[0].parent))
    assert "notes.txt" in homes.turn(actor, lambda: shutil.rmtree(box.path("~/code")))
    session = Session(actor.guard, str(box.home))
    rewinds.carry_out(session, rewinds.plan_rewind(session, RewindRequest()))
    assert all(path.exists() for path in mine)
