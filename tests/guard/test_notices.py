import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from handrail import Edit, Opaque
from tests.support.programs import require
from tests.support.rewinding import script, trash
from tests.support.watching import noise

NOTES = "Call the bank about the mortgage.\nThe key is under the blue pot.\nWater the ferns.\n"
WAY_BACK = "To see it: `handrail open 1`. To take it back: `handrail rewind 1`."


@pytest.fixture
def project(box):
    require("git")
    box.write(".gitignore", ".env\nbuild/\n")
    box.write("src/app.py", "print('committed')\n")
    box.git("init")
    box.git("add", ".")
    box.git("commit", "-m", "First")
    box.write("notes.md", NOTES)
    box.write(".env", "TOKEN=only-copy\n")
    box.write("build/out.o", "object code")
    box.write("drafts/plan.md", "A plan.\n")


def notice(actor):
    return actor.guard.end_turn(actor.agent)


@pytest.mark.parametrize(
    ("does", "told"),
    [
        (lambda box: os.remove(".env"), "deleted .env"),
        (lambda box: box.write(".env", "FEED=placeholder\n"), "replaced .env"),
        (lambda box: box.write("notes.md", ""), "replaced notes.md"),
        (lambda box: os.replace("notes.md", ".env"), "replaced .env"),
        (lambda box: (os.remove(".env"), box.write("notes.md")), "deleted .env and replaced notes.md"),
    ],
)
def test_the_loss_of_what_git_does_not_hold_is_told_once_with_the_way_back(box, project, actor, does, told):
    script(actor, lambda: does(box))
    assert notice(actor) == f"Handrail: This turn {told}, which git does not hold. {WAY_BACK}"
    assert notice(actor) is None


HARMLESS = {
    "nothing": lambda box: None,
    "created": lambda box: box.write("new.txt"),
    "committed and deleted": lambda box: shutil.rmtree("src"),
    "committed and replaced": lambda box: box.write("src/app.py"),
    "edited": lambda box: box.write("notes.md", NOTES.replace("blue", "red") + "More.\n"),
    "moved": lambda box: os.rename("drafts", "plans"),
    "backed up": lambda box: (shutil.copy(".env", ".env.old"), box.write(".env")),
    "generated": lambda box: shutil.rmtree("build"),
    "stashed": lambda box: box.git("stash", "--all"),
    "mode": lambda box: os.chmod("notes.md", 0o444),
}


@pytest.mark.parametrize("does", HARMLESS.values(), ids=HARMLESS)
def test_an_everyday_turn_gets_no_notice(box, project, actor, does):
    script(actor, lambda: does(box))
    assert notice(actor) is None


def test_replacing_a_temporary_file_gets_no_notice(box, actor):
    (box.tmp / "log").write_text("an earlier run")
    actor.write(str(box.tmp / "log"), "x")
    assert notice(actor) is None


@pytest.mark.parametrize("name", ["scratch.py", "src/app.py"])
def test_the_conversations_own_work_gets_no_notice(box, project, actor, name):
    for text in ("first attempt", "second go"):
        actor.turn()
        actor.write(name, text)
        assert notice(actor) is None
    actor.turn()
    script(actor, box.path(name).unlink)
    assert notice(actor) is None


@pytest.mark.parametrize("how", ["edited by the agent", "moved in", "edited by the person"])
def test_what_holds_the_persons_words_is_never_own_work(box, project, actor, how):
    name = "notes.md" if how == "edited by the agent" else "other.md"
    if how == "moved in":
        script(actor, lambda: os.rename("notes.md", name))
    else:
        actor.write(name, NOTES + "More.\n")
    if how == "edited by the person":
        box.write(name, "My own words.")
    actor.turn()
    script(actor, box.path(name).unlink)
    assert f"deleted {name}" in notice(actor)


@pytest.mark.parametrize(("name", "told"), [("drafts", True), ("src", False), ("build", False)])
def test_a_safe_delete_is_told_by_the_same_rule(project, actor, name, told):
    trash(actor, name)
    assert (f"deleted {name}," in (notice(actor) or ""), notice(actor)) == (told, None)


def run_sql(box, sql):
    with closing(sqlite3.connect(box.path("app.db"))) as db:
        db.executescript(sql)


COMMITTED = "".join(f"value{number}=compute({number})\n" for number in range(40))
MINE = "def mortgage(rate):\n    return rate*principal\n"


@pytest.fixture
def work(box, project):
    box.write("lib.py", COMMITTED)
    box.git("add", "lib.py")
    box.git("commit", "-m", "Second")
    box.write("lib.py", COMMITTED + MINE)
    box.write("photo.png", b"\x89PNG\0" + noise(500))
    box.write("a.out", b"\x7fELF\0" + noise(500))
    box.write("uv.lock", "pinned versions")
    run_sql(box, "PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES (1), (2), (3);")


@pytest.mark.parametrize(
    ("does", "told"),
    [
        (lambda box: box.write("lib.py", COMMITTED + "other = 1\n"), "overwrote 2 lines of yours in lib.py"),
        (lambda box: box.git("checkout", "lib.py"), "overwrote 2 lines of yours in lib.py"),
        (lambda box: run_sql(box, "DELETE FROM t"), "removed most rows from app.db"),
        (lambda box: run_sql(box, "DROP TABLE t"), "removed most rows from app.db"),
        (lambda box: box.write("photo.png", b"\x89PNG\0" + noise(500, 1)), "replaced photo.png"),
        (lambda box: box.write("lib.py", (COMMITTED + MINE).replace("=", " = ").replace("*", " * ")), None),
        (lambda box: box.write("lib.py", MINE + COMMITTED), None),
        (lambda box: run_sql(box, "INSERT INTO t VALUES (4); DELETE FROM t WHERE x = 1"), None),
        (lambda box: run_sql(box, "ALTER TABLE t RENAME TO u"), None),
        (lambda box: box.write("a.out", b"\x7fELF\0" + noise(500, 1)), None),
        (lambda box: box.write("uv.lock", "all new"), None),
        (lambda box: [box.write(f"out/{number}") for number in range(30)], None),
    ],
)
def test_a_loss_inside_a_file_is_told_and_a_tools_routine_is_not(box, work, actor, does, told):
    script(actor, lambda: does(box))
    expected = f"Handrail: This turn {told}, which git does not hold. {WAY_BACK}"
    assert notice(actor) == (told and expected)


def test_an_edit_that_is_aimed_at_the_persons_lines_gets_no_notice(box, work, actor):
    assert actor.propose(Edit(str(box.path("lib.py")), "pass", whole=False)).allowed
    box.write("lib.py", COMMITTED + "pass\n")
    actor.finish()
    assert notice(actor) is None


@pytest.mark.parametrize(
    ("does", "told"),
    [
        (lambda box: shutil.rmtree("lib/.git"), f"lost the git repository lib{os.sep}.git."),
        (
            lambda box: box.git("worktree", "remove", "--force", "../tree"),
            f"tree{os.sep}idea, which git does not hold.",
        ),
    ],
)
def test_the_loss_of_gits_data_is_told_and_what_git_still_holds_is_not(box, project, actor, does, told):
    box.git("clone", ".", "lib")
    box.git("worktree", "add", "../tree")
    box.write("~/tree/idea", "mine")
    assert actor.propose(Opaque(), added_folders=(str(box.path("~/tree")),)).allowed
    does(box)
    actor.finish()
    text = notice(actor)
    assert text.endswith(f"{told} {WAY_BACK}") and "app.py" not in text, text


def test_a_loss_by_an_earlier_turns_job_names_that_turn(box, project, actor):
    actor.shell("./serve", background=True)
    assert notice(actor) is None
    os.remove("notes.md")
    actor.turn()
    assert notice(actor) == (
        "Handrail: A job that turn 1 left running may have deleted notes.md, which git does not hold. "
        "Look with `handrail open 1`; take it back with `handrail rewind 1 --path PATH`."
    )


def test_a_long_list_is_cut_short_and_names_are_escaped(box, actor):
    names = ["a\u202e", "b", "c", "d", "e"]
    for name in names:
        box.write(name, name)
    script(actor, lambda: list(map(os.remove, names)))
    assert "deleted a\\u202e, b, c and 2 others," in notice(actor)


def test_a_loss_that_was_seen_late_comes_with_the_command_that_reaches_it(box, actor):
    box.write("notes.md")
    actor.propose(Opaque())
    os.remove("notes.md")
    assert "`handrail rewind 1 --path PATH`" in notice(actor)


def test_a_risk_that_the_person_accepted_is_not_told_again_but_the_loss_is(box, actor):
    box.configure("maxFileBytes = 100")
    box.write("model.bin", "m" * 200)
    actor.guard.grant(actor.propose(Opaque()).request, by="test")
    told = []
    for does in (lambda: None, lambda: None, box.path("model.bin").unlink):
        actor.turn()
        script(actor, does)
        told.append(notice(actor))
    assert told == [None, None, "Handrail: This turn deleted model.bin, of which there is no copy."]
