import os
import shutil

import pytest

from handrail import Opaque
from tests.support.programs import require
from tests.support.rewinding import script, trash

NOTES = "Call the bank about the mortgage.\nThe key is under the blue pot.\nWater the ferns.\n"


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
    assert (
        notice(actor) == f"Handrail: This turn {told}, which git does not hold. To take it back: `handrail rewind 1`."
    )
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


def test_far_more_changes_than_were_foreseen_are_told(box, actor):
    script(actor, lambda: [box.write(f"out/{number}") for number in range(30)])
    assert "changed 30 files that its commands did not name. To take it back: `handrail rewind 1`" in notice(actor)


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


def test_what_the_checkpoint_skipped_is_told_once_and_its_loss_is_told_as_final(box, actor):
    box.configure("maxFileBytes = 100")
    box.write("model.bin", "m" * 200)
    told = []
    for does in (lambda: None, lambda: None, box.path("model.bin").unlink):
        actor.turn()
        script(actor, does)
        told.append(notice(actor))
    assert "model.bin (it is too large" in told[0]
    assert told[1:] == [None, "Handrail: This turn deleted model.bin, of which no copy could be saved."]


def test_a_home_folder_workspace_is_said_once_to_have_no_checkpoint(box, actor):
    actor.guard.begin_conversation(actor.agent, str(box.home))
    actor.write("a.txt")
    told = [notice(actor)]
    for _ in range(2):
        actor.turn()
        script(actor, lambda: None)
        told.append(notice(actor))
    assert [bool(text and "no checkpoint" in text) for text in told] == [False, True, False]
