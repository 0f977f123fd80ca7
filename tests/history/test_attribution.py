import itertools
import subprocess
import sys

import pytest

from handrail.history import attribution, changes, points
from handrail.model import DroppedRef
from handrail.store import blobs
from tests.support.programs import require
from tests.support.watching import Conversation


@pytest.fixture
def one(box, store):
    box.write("a", "0")
    return Conversation(box, store)


@pytest.fixture
def other(box, store):
    return Conversation(box, store, "other")


@pytest.fixture
def repo(box, one):
    """On `main`, where `a` is "0". On `side` it is "1", and there is `d/b`."""
    require("git")
    box.git("init", "-qb", "main")
    box.git("add", ".")
    box.git("commit", "-qm", "First")
    box.git("switch", "-qc", "side")
    box.write("a", "1")
    box.write("d/b", "b")
    box.git("add", ".")
    box.git("commit", "-qm", "Second")
    box.git("switch", "-q", "main")
    return {name: box.git("rev-parse", name).strip() for name in ("main", "side")}


def refs(one):
    return [(ref.name, ref.old, ref.new) for ref in changes.refs_of_turn(one.store, one.current.turn)]


def test_what_was_foreseen_is_told_from_what_was_observed(box, one):
    one.run(lambda: (box.write("a", "1"), box.write("b", "b")), one.effect("modify", "a"), complete=False)
    assert one.rows() == [("a", b"0", b"1"), ("b", None, b"b", "observed")]


def test_changes_between_calls_are_the_persons(box, one):
    one.run(lambda: box.write("a", "1"))
    box.write("a", "person")
    box.write("b", "person")
    one.run(lambda: box.write("a", "2"))
    assert one.rows() == [("a", b"0", b"1", "observed"), ("a", b"person", b"2", "observed")]


def test_a_call_can_be_settled_again_until_it_is_final(box, one):
    call, answers = one.open(), []
    for text, late, final in (("1", False, False), ("1", True, False), ("2", True, True), ("3", True, True)):
        box.write("a", text)
        answers.append(one.settle(call, late=late, final=final))
    assert answers == [True, False, True, False]
    assert one.rows() == [("a", b"0", b"1", "observed"), ("a", b"1", b"2", "observed", "late")]


def test_a_look_at_a_running_call_does_not_make_its_changes_late(box, store, one):
    call = one.open()
    box.write("a", "1")
    points.settle(store, call, one.settings, late=True, final=False)
    assert (one.settle(call), one.rows()) == (True, [("a", b"0", b"1", "observed")])


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_parallel_calls_record_a_change_once_and_as_foreseen(box, one, order):
    calls = [one.open(), one.open(one.effect("modify", "a")), one.open()]
    box.write("a", "1")
    box.write("b", "b")
    answers = {index: one.settle(calls[index]) for index in order}
    assert (sorted(one.rows()), answers[1]) == ([("a", b"0", b"1"), ("b", None, b"b", "observed")], True)


ORDERS = [order for order in sorted(set(itertools.permutations("xxxyyy"))) if order[0] == "x"]


@pytest.mark.parametrize("order", ["".join(order) for order in ORDERS] + ["xxyyzzzyx", "xxyyzzxzy", "xyzxyzzxy"])
def test_however_calls_overlap_their_rows_lead_from_the_first_content_to_the_last(box, one, order):
    """Each letter's three turns are to open, to write and to settle."""
    calls = {}
    for place, name in enumerate(order):
        step = order[:place].count(name)
        if step == 0:
            calls[name] = one.open()
        elif step == 1:
            box.write("a", name)
        else:
            one.settle(calls[name])
    olds, news = zip(*[(old, new) for _, old, new, *_ in one.rows()], strict=True)
    assert (*olds, box.path("a").read_bytes()) == (b"0", *news)


def test_a_persons_edit_during_a_background_call_is_late_and_in_its_place(box, one):
    background = one.open()
    one.settle(background, final=False)
    box.write("a", "person")
    one.run(lambda: box.write("a", "2"), one.effect("modify", "a"))
    one.settle(background, late=True)
    assert one.rows() == [("a", b"0", b"person", "observed", "late"), ("a", b"person", b"2")]


def test_an_edit_that_never_ran_takes_no_credit_for_a_later_one(box, one):
    refused = one.open(one.effect("modify", "a"))
    one.run(lambda: box.write("a", "1"), one.effect("modify", "a"))
    assert (one.settle(refused, late=True), one.rows()) == (False, [("a", b"0", b"1")])


def test_what_either_of_two_conversations_may_have_done_is_contested_in_both(box, one, other):
    mine, theirs = one.open(), other.open()
    box.write("a", "1")
    one.settle(mine)
    other.settle(theirs)
    assert one.rows() == other.rows() == [("a", b"0", b"1", "observed", "contested")]


@pytest.mark.parametrize(("first", "mine"), [("theirs", []), ("mine", [("a", b"0", b"1", "observed", "contested")])])
def test_another_conversations_edit_stays_its_own(box, one, other, first, mine):
    calls = {"mine": one.open(), "theirs": other.open(other.effect("modify", "a"))}
    box.write("a", "1")
    for name in sorted(calls, key=lambda name: name != first):
        one.settle(calls[name])
    assert (one.rows(), other.rows()) == (mine, [("a", b"0", b"1")])


def test_two_conversations_that_foresee_one_path_contest_it(box, one, other):
    other.open(other.effect("modify", "a"))
    one.run(lambda: box.write("a", "1"), one.effect("modify", "a"))
    assert one.rows() == [("a", b"0", b"1", "contested")]


@pytest.mark.parametrize("rival", ["finished", "elsewhere", "on another file", "dead", "abandoned"])
def test_a_call_that_cannot_have_made_a_change_does_not_contest_it(box, store, one, other, rival):
    with subprocess.Popen([sys.executable, "-c", ""]) as host:
        pass
    effects = [other.effect("create", "b")] if rival == "on another file" else []
    call = other.open(*effects, pid=host.pid if rival == "dead" else None)
    del host  # on Windows a process is there until its handle is closed
    if rival == "finished":
        other.settle(call)
        store.run("UPDATE calls SET closed = closed - 1")
    elif rival == "elsewhere":
        store.run("UPDATE conversations SET workspace = ? WHERE session = 'other'", str(box.tmp))
    elif rival == "abandoned":
        store.run("UPDATE calls SET opened = opened - ?", attribution.ABANDONED_SECONDS)
    one.run(lambda: box.write("a", "1"))
    assert one.rows() == [("a", b"0", b"1", "observed")]


def test_what_came_with_a_move_of_head_is_gits_and_the_rest_is_not(box, one, repo):
    one.run(lambda: (box.git("switch", "-q", "side"), box.write("c", "c")))
    assert refs(one) == [("HEAD", repo["main"], repo["side"])]
    assert {name: "by_git" in flags for name, _, _, *flags in one.rows()} == {
        **dict.fromkeys(("a", "d", "d/b"), True),
        "c": False,
    }


@pytest.mark.parametrize("foreseen", [True, False])
def test_discarded_work_is_never_left_to_git(box, one, repo, foreseen):
    box.write("a", "work")
    effects = [one.effect("discard", "a", by_git=True)] * foreseen
    one.run(lambda: box.git("reset", "-q", "--hard", "side"), *effects)
    assert one.rows()[0] == ("a", b"work", b"1", *["observed"] * (not foreseen))


@pytest.mark.parametrize("happens", [True, False])
def test_a_dropped_stash_and_branch_are_recorded_once_they_are_gone(box, one, repo, happens):
    box.write("a", "work")
    box.git("stash", "-q")
    commits = {"refs/stash": box.git("rev-parse", "stash").strip(), "refs/heads/side": repo["side"]}
    call = one.open(dropped=[DroppedRef(str(box.project), *ref, "subject", True) for ref in commits.items()])
    if happens:
        box.git("stash", "drop", "-q")
        box.git("branch", "-qD", "side")
    assert [one.settle(call, final=False), one.settle(call)] == [happens, False]
    assert refs(one) == [(*ref, "") for ref in commits.items() if happens]


@pytest.mark.parametrize(
    ("writers", "expected"),
    [
        ([], []),
        (["one", "one"], [b"one 0", b"0"]),
        (["one", "person"], []),
        (["one", "other"], []),
        (["one", "person", "one"], [b"person 1"]),
    ],
)
def test_lineage_is_the_unbroken_run_of_a_conversations_changes(box, store, one, other, writers, expected):
    for number, name in enumerate(writers):
        by = {"one": one, "other": other}.get(name)
        call = by and by.open(by.effect("modify", "a"))
        box.write("a", f"{name} {number}")
        if by:
            by.settle(call)
    earlier = changes.lineage(store, one.current.conversation, str(box.path("a")))
    assert [blobs.read(store, version.digest) for version in earlier] == expected
