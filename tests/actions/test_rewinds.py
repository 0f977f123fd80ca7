"""Choosing what to take back, and what becomes of the changes that were made since."""

import os

import pytest

from handrail.actions import rewinds
from handrail.actions.rewinds import StalePlanError
from handrail.errors import HandrailError
from handrail.history.plans import RewindRequest
from tests.support.faults import tree
from tests.support.programs import require
from tests.support.rewinding import left, redo, rewind, script, session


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
    rewinds.carry_out(session(actor), rewinds.plan_content(session(actor), name, content))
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
