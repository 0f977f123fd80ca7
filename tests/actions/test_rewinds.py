"""Choosing what to take back, and what becomes of the changes that were made since."""

import itertools
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handrail.actions import rewinds, undo
from handrail.actions.rewinds import StalePlanError
from handrail.errors import HandrailError
from handrail.history import timeline
from handrail.history.plans import RewindRequest
from handrail.store import blobs
from handrail.store.scope import GENERATED_ALLOWANCE
from handrail.system import files
from tests.support.box import Box
from tests.support.faults import tree
from tests.support.programs import require
from tests.support.rewinding import acting, git, left, redo, rewind, script, session, trash


def text(**lines):
    """Return five paragraphs, `a` to `e`, some of them with other words."""
    return "".join(f"{lines.get(name, name)}\n-\n-\n" for name in "abcde")


def read(box, name="f.txt"):
    return box.path(name).read_text()


@pytest.fixture(autouse=True)
def project(box):
    require("git")
    box.write("f.txt", text())


def turn(actor, **lines):
    actor.turn()
    actor.write("f.txt", text(**lines))


@pytest.mark.parametrize("later", ["the person", "a turn"])
def test_later_edits_stay_and_a_redo_gives_the_file_back(box, actor, later):
    turn(actor, a="agent")
    turn(actor, a="agent", e="later") if later == "a turn" else box.write("f.txt", text(a="agent", e="later"))
    before = tree(box.project, times=True)
    done = rewind(actor, 1)
    assert (read(box), done.left, done.files.merged) == (text(e="later"), [], {str(box.path("f.txt"))})
    assert not rewind(actor, 1)
    assert (redo(actor).left, tree(box.project, times=True)) == ([], before)


def test_an_edit_between_two_calls_stays_while_both_calls_go_back(box, actor):
    turn(actor, a="first")
    box.write("f.txt", text(a="first", c="mine"))
    actor.write("f.txt", text(a="first", c="mine", e="second"))
    assert (rewind(actor).left, read(box)) == ([], text(c="mine"))


def test_a_redo_keeps_what_was_edited_after_the_rewind(box, actor):
    turn(actor, a="agent")
    rewind(actor)
    box.write("f.txt", text(e="mine"))
    assert (redo(actor).left, read(box)) == ([], text(a="agent", e="mine"))


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")
def test_a_mode_that_was_set_since_stays(box, actor):
    turn(actor, a="agent")
    box.path("f.txt").chmod(0o755)
    assert (rewind(actor).left, read(box), box.path("f.txt").stat().st_mode & 0o777) == ([], text(), 0o755)


SINCE = {
    "edited in the same place": lambda box: box.write("f.txt", text(a="mine")),
    "deleted": lambda box: os.remove("f.txt"),
    "made binary": lambda box: box.write("f.txt", text(a="agent", e="\0")),
}


@pytest.mark.parametrize("since", SINCE)
def test_a_conflict_is_left_alone_until_force_takes_it_back_and_saves_it(box, actor, since):
    turn(actor, a="agent")
    actor.write("other.txt")
    SINCE[since](box)
    assert left(actor, rewind(actor)) == {"f.txt": "changed-since"}
    mine = tree(box.project, times=True)
    done = rewind(actor, force=True)
    assert (read(box), done.left, list(done.files.forced)) == (text(), [], [str(box.path("f.txt"))])
    assert (redo(actor).left, tree(box.project, times=True)) == ([], mine)


def test_each_bare_force_goes_one_turn_further_back(box, actor):
    turn(actor, a="one")
    turn(actor, a="two")
    box.write("f.txt", text(a="mine"))
    assert [rewind(actor, force=True) and read(box) for _ in range(2)] == [text(a="one"), text()]
    with pytest.raises(HandrailError, match="nothing to rewind"):
        rewind(actor, force=True)


def test_beside_leaves_the_file_and_replaces_nothing_else(box, actor):
    turn(actor, a="agent")
    box.write("f.txt", text(a="mine"))
    box.write("f.txt.before-turn-1", "taken")
    before = tree(box.project)
    done = rewind(actor, beside=True)
    assert (read(box), read(box, "f.txt.before-turn-1-2"), done.is_complete) == (text(a="mine"), text(), False)
    assert not rewind(actor, 1, beside=True)
    assert (redo(actor).left, tree(box.project)) == ([], before)


def test_a_bare_rewind_passes_a_turn_that_was_taken_back_by_hand_and_never_returns_to_it(box, actor):
    for word in ("one", "two", "three"):
        turn(actor, a=word)
    box.write("f.txt", text(a="two"))
    assert [rewind(actor).turns[0].id for _ in range(2)] == [2, 1]
    assert read(box) == text()


def test_a_turn_of_which_nothing_can_go_back_names_the_one_before_it(box, actor):
    actor.write("other.txt")
    turn(actor, a="agent")
    box.write("f.txt", text(a="mine"))
    done = rewind(actor)
    assert (bool(done), done.earlier, box.path("other.txt").exists()) == (False, 1, True)


@pytest.mark.parametrize("how", [{}, {"force": True}])
def test_a_file_that_changed_after_the_preview_is_not_overwritten(box, actor, how):
    turn(actor, a="agent")
    path = box.write("f.txt", text(a="agent", e="one"))
    request, stamp = RewindRequest(1, **how), path.stat().st_mtime_ns
    plan = rewinds.plan_rewind(session(actor), request)
    assert rewinds.plan_rewind(session(actor), request).fingerprint == plan.fingerprint
    os.utime(box.write("f.txt", text(a="agent", e="two")), ns=(stamp, stamp))
    with pytest.raises(HandrailError, match="has just been changed"):
        rewinds.carry_out(session(actor), plan)
    with pytest.raises(StalePlanError):
        rewinds.carry_out(session(actor), rewinds.plan_rewind(session(actor), request), previewed=plan.fingerprint)
    assert read(box) == text(a="agent", e="two")


@pytest.mark.parametrize(("name", "content"), [("f.txt", b"one hunk less\n"), ("new/f.txt", b"x" * 2_000_000)], ids=len)
def test_given_content_is_put_in_place_and_a_redo_takes_it_away(box, actor, name, content):
    actor.turn()
    before = tree(box.project, times=True)
    rewinds.carry_out(session(actor), undo.plan_content(session(actor), name, content))
    assert (box.path(name).read_bytes(), os.path.basename(name) in actor.turn()) == (content, True)
    assert (redo(actor).left, tree(box.project, times=True)) == ([], before)


def test_getting_work_back_needs_no_valid_settings(box, actor):
    script(actor, lambda: os.remove("f.txt"))
    box.configure("mode = [")
    assert [box.handrail(*args).returncode for args in (["turns"], ["diff"], ["rewind", "--yes"])] == [0, 0, 0]
    assert read(box) == text()


@pytest.mark.parametrize(("other", "expected"), [(None, {}), ("pkg/mine.py", {"pkg": "not-empty"})])
def test_a_cache_does_not_keep_a_folder_that_the_turn_made(box, actor, other, expected):
    script(actor, lambda: [box.write("pkg/a.py"), box.write("pkg/__pycache__/a.pyc")])
    if other:
        box.write(other)
    after = tree(box.project, times=True)
    assert (left(actor, rewind(actor)), box.path("pkg/__pycache__").exists()) == (expected, bool(other))
    assert (redo(actor).left, tree(box.project, times=True)) == ([], after)


def three_turns(box, actor):
    """Return the tree before the second. The person edits between them."""
    turn(actor, a="one")
    box.write("f.txt", text(a="one", b="early"))
    before = tree(box.project)
    turn(actor, a="two", b="early")
    actor.write("made.txt")
    box.write("f.txt", text(a="two", b="early", c="mine"))
    box.write("mine.txt")
    turn(actor, a="three", b="early", c="mine", e="three")
    box.write("unseen.txt")
    return before


@pytest.mark.parametrize("first", [None, 3])
def test_to_takes_back_every_later_turn_and_keeps_the_persons_edits(box, actor, first):
    three_turns(box, actor)
    if first:
        rewind(actor, first)
    after = tree(box.project, times=True)
    assert (rewind(actor, 2, onward=True).left, read(box)) == ([], text(a="one", b="early", c="mine"))
    assert set(tree(box.project)) == {"f.txt", "mine.txt", "unseen.txt"}
    assert rewinds.plan_rewind(session(actor), RewindRequest()).turns[0].id == 1
    assert (redo(actor).left, tree(box.project, times=True)) == ([], after)


def test_all_also_takes_back_the_persons_edits_since_that_turn_began(box, actor):
    before = three_turns(box, actor)
    after = tree(box.project, times=True)
    assert (rewind(actor, 2, onward=True, everyones=True).left, tree(box.project)) == ([], before)
    assert (redo(actor).left, tree(box.project, times=True)) == ([], after)


def test_one_step_goes_back_and_the_rest_of_its_turn_can_follow(box, actor):
    turn(actor, a="one")
    actor.write("f.txt", text(a="one", c="two"))
    actor.write("f.txt", text(a="three", c="two"))
    assert [rewind(actor, step=number) and read(box) for number in (2, 3)] == [text(a="three"), text(a="one")]
    assert (rewind(actor).left, read(box)) == ([], text())


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"step": 2}, "has 1 step"),
        ({"force": True, "beside": True}, "only one"),
        ({"everyones": True}, "goes with --to"),
        ({"onward": True, "step": 1}, "cannot go with --to"),
    ],
)
def test_a_request_that_makes_no_sense_changes_nothing(box, actor, how, message):
    turn(actor, a="agent")
    with pytest.raises(HandrailError, match=message):
        rewind(actor, 1, **how)
    assert read(box) == text(a="agent")


@pytest.mark.parametrize(("later", "expected"), [("the person", ("person", None)), ("a turn", ("agent", 2))])
def test_a_conflict_says_who_changed_the_file(box, actor, later, expected):
    turn(actor, a="agent")
    turn(actor, a="later") if later == "a turn" else box.write("f.txt", text(a="later"))
    assert rewind(actor, 1).left[0].by[:2] == expected
    assert rewind(actor, 1, force=True) and redo(actor)
    assert rewind(actor, 1).left[0].by[:2] == expected


def test_later_turns_that_ran_programs_are_named_when_they_are_passed_over(box, actor):
    box.git("init", "-q")
    turn(actor, a="agent")
    actor.turn("Deploy it.")
    script(actor, lambda: None)
    actor.turn("Commit.")
    git(actor, "commit", "--allow-empty", "-m", "First")
    actor.turn("Only a question.")
    assert [one.prompt for one in rewind(actor).passed_over] == ["Commit.", "Deploy it."]


@pytest.mark.skipif(os.name == "nt", reason="a folder that a process stands in cannot be renamed")
@pytest.mark.parametrize("when", ["before the rewind", "before the redo"])
def test_a_renamed_workspace_is_followed_and_its_old_place_stays_empty(box, actor, when):
    box.write("drafts/plan.md")
    before, shop = tree(box.project), box.home / "shop"
    script(actor, lambda: os.remove("f.txt"))
    trash(actor, "drafts")
    if when == "before the redo":
        rewind(actor)
    box.project.rename(shop)
    if when == "before the rewind":
        rewind(actor, folder=shop)
    assert tree(shop) == before
    assert (redo(actor, shop).left, tree(shop), box.project.exists()) == ([], {}, False)


def test_every_folder_that_the_turn_worked_in_comes_back(box, actor):
    box.git("init", "-q", str(box.path("~/library")))
    notes = box.write("~/library/notes.txt", "mine")
    assert actor.shell("cd ../library && ./generate", lambda: [notes.unlink(), os.remove("f.txt")]).allowed
    assert (rewind(actor).left, notes.read_text(), read(box)) == ([], "mine", text())


@pytest.mark.parametrize("how", [{}, {"force": True}])
def test_nothing_is_removed_from_a_partly_saved_folder(box, actor, how):
    box.git("init", "-q")
    box.write(".gitignore", "build\n")
    box.write("build/notes.md", "mine")
    os.truncate(box.write("build/app.img"), GENERATED_ALLOWANCE.size + 1)
    script(actor, lambda: [shutil.rmtree("build"), box.write("build/new.o"), box.write("build/app.img")])
    done = rewind(actor, **how)
    assert (read(box, "build/notes.md"), sorted(os.listdir("build"))) == ("mine", ["app.img", "new.o", "notes.md"])
    assert (done.partly_saved, done.left, done.falls_short) == ([str(box.path("build"))], [], True)


@pytest.mark.parametrize("made", ["lib", "vendor/lib"])
def test_a_repository_that_the_turn_made_goes_with_its_folder(box, actor, made):
    before = tree(box.project)

    def make():
        box.git("init", "-q", made)
        box.write(f"{made}/a.py")
        box.git("-C", made, "add", ".")
        box.git("-C", made, "commit", "-qm", "First")

    script(actor, make)
    assert (rewind(actor).left, tree(box.project)) == ([], before)
    assert (redo(actor).left, box.git("-C", made, "status", "--short")) == ([], "")
    assert box.git("-C", made, "log", "--format=%s") == "First\n"


NAMES = st.sampled_from(["f.txt", "g.txt", "d", "d/f.txt", "d/e/g.txt"])
EDITS = st.tuples(st.sampled_from(["edit", "edit", "edit", "delete", "chmod"]), NAMES, st.sampled_from("abcde"))
TURNS = st.lists(
    st.tuples(st.lists(EDITS, min_size=1, max_size=3), st.lists(EDITS, max_size=2)), min_size=1, max_size=3
)
HOW = st.sampled_from([{}, {"force": True}, {"beside": True}, {"step": 1}, {"onward": True}])
REQUESTS = st.tuples(st.integers(0, 3), st.lists(NAMES, max_size=1), HOW | st.just({"onward": True, "everyones": True}))


def change(box, words, kind, name, paragraph):
    path = box.path(name)
    if kind == "chmod" and path.is_file():
        path.chmod(path.stat().st_mode ^ 0o100)
    elif kind == "edit" and path.is_file():
        path.write_text(path.read_text().replace(paragraph, paragraph + next(words)))
    else:
        files.remove_tree(str(path))
        if box.path("d").is_file() and name.startswith("d/"):
            box.path("d").unlink()
        if kind == "edit":
            box.write(name, text(**{paragraph: paragraph + next(words)}))


@pytest.mark.slow
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TURNS, st.lists(REQUESTS | NAMES, min_size=1, max_size=5))
def test_any_rewinds_followed_by_as_many_redos_give_the_disk_back(box, turns, requests):
    box = Box(Path(tempfile.mkdtemp(dir=box.tmp)))
    words = map(str, itertools.count())

    def play(actor):
        for name in ("f.txt", "d/f.txt"):
            box.write(name, text())
        for agents, persons in turns:
            actor.turn()
            for edit in agents:
                script(actor, partial(change, box, words, *edit))
            for edit in persons:
                change(box, words, *edit)
        trees = []
        for request in requests:
            found = tree(box.project, times=True)
            try:
                if isinstance(request, str):
                    plan = undo.plan_path(session(actor), request)
                else:
                    number, paths, how = request
                    plan = rewinds.plan_rewind(session(actor), RewindRequest(number or None, paths, **how))
            except HandrailError:
                continue  # there is no such turn, or it did not change that path
            if rewinds.carry_out(session(actor), plan):
                trees.append(found)
        for expected in reversed(trees):
            assert (redo(actor).left, tree(box.project, times=True)) == ([], expected)

    acting(box, play)
    files.remove_tree(str(box.root))


@pytest.mark.parametrize("large", [1, 1000])
def test_a_rewind_is_one_more_point_with_the_content_that_it_wrote(box, actor, monkeypatch, large):
    monkeypatch.setattr(rewinds, "LARGE", large)
    paths = [box.write(f"many/{number}", f"file {number}") for number in range(6)] + [box.path("f.txt")]
    script(actor, lambda: [path.unlink() for path in paths])
    rewind(actor)
    store = actor.guard.store
    made = [timeline.last_change(store, str(path)) for path in paths]
    assert {(one.author, one.point) for one in made} == {("rewind", made[0].point)}
    assert [blobs.read(store, one.new.digest) for one in made] == [path.read_bytes() for path in paths]
