import os

import pytest

from handrail import Edit, Patch
from handrail.guard import completion
from tests.support.box import link_folder
from tests.support.programs import require
from tests.support.racing import race

pytestmark = pytest.mark.usefixtures("strict")


def test_the_thirteenth_file_is_refused_in_the_exact_words(box, actor):
    assert all(actor.write(f"{n}.txt").allowed for n in range(12))
    verdict = actor.write("12.txt")
    assert (verdict.decision, verdict.rule) == ("deny", "budget")
    assert verdict.message == (
        f'Change budget exceeded for this turn: files would reach 13/12. Blocked path: "{box.path("12.txt")}". '
        "Raise the plugin limit or continue in a new user turn."
    )
    assert actor.write("0.txt").allowed
    actor.turn()
    assert actor.write("12.txt").allowed


def test_every_limit_that_is_passed_is_listed_and_a_refusal_costs_nothing(box, actor):
    box.configure("maxFilesPerTurn = 1\nmaxMutationsPerTurn = 1\nmaxPayloadBytesPerTurn = 6")
    assert "turn: payload bytes would reach 9/6." in actor.write("a", "三个字").message
    assert actor.write("a", "两字").allowed
    expected = "files would reach 2/1, mutations would reach 2/1, payload bytes would reach 7/6."
    assert expected in actor.write("b", "x").message


@pytest.mark.parametrize(
    ("action", "used"),
    [
        (Edit("a", "", whole=False), "files 1/12 (11 left), mutations 1/24 (23 left), payload bytes 0/"),
        (Edit("a", "12345", whole=False, replaces_all="x"), "payload bytes 15/"),
        (Edit("a", "x", other_readings=("b",)), "files 1/12"),
        (
            Patch("*** Begin Patch\n*** Add File: b\n+hi\n*** Delete File: a\n*** End Patch"),
            "files 2/12 (10 left), mutations 1/24 (23 left), payload bytes 3/",
        ),
    ],
)
def test_a_structured_edit_costs_its_files_one_mutation_and_its_new_text(box, actor, action, used):
    box.write("a", "x x x")
    actor.propose(action)
    assert used in actor.budget()


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("echo x > a; sed -i s/a/b/ README.md src/util.py", 3),
        ("rm notes.txt", 1),
        ("mv notes.txt renamed.txt", 1),
        ("mkdir -p a/b/c", 0),
        ("echo x > a; rm a", 0),
        ("echo x > .env; echo x > build/new.o; echo x > $TMPDIR/a", 0),
        ("git stash", 0),
        ("make", 0),
    ],
)
def test_a_shell_call_is_charged_for_the_files_that_matter(world, actor, command, files):
    require("git")  # it says what is ignored
    assert actor.shell(command).allowed
    assert f"files {files}/12 ({12 - files} left), mutations 0/24" in actor.budget()


@pytest.mark.parametrize(("setting", "allowed"), [("", False), ("countShell = false", True)])
def test_a_refused_edit_cannot_be_redone_through_the_shell(box, actor, setting, allowed):
    box.configure(f"maxFilesPerTurn = 1\n{setting}")
    actor.write("a")
    assert actor.shell("echo x > b").allowed is allowed


def test_deleting_own_work_is_free(box, actor):
    box.configure("maxFilesPerTurn = 1")
    actor.write("scratch.py")
    actor.turn()
    actor.write("a")
    assert actor.shell("rm scratch.py").allowed


def test_links_to_one_file_are_one_file(box, actor):
    box.configure("maxFilesPerTurn = 1")
    os.link(box.write("real/a"), box.path("hard"))
    link_folder(box.path("alias"), box.path("real"))
    assert [actor.write(name).allowed for name in ("real/a", "alias/a", "hard", "b")] == [True, True, True, False]


@pytest.mark.parametrize(
    ("ok", "written", "kept"),
    [(True, False, True), (False, False, False), (False, True, True), (None, False, False), (None, True, True)],
)
def test_a_reservation_stays_if_the_call_succeeded_or_changed_something(box, actor, ok, written, kept):
    box.configure("maxFilesPerTurn = 1")
    actor.propose(Edit("a", "x"))
    assert not actor.other().write("b").allowed
    if written:
        box.write("a")
    actor.finish(ok)
    actor.finish(False)
    assert actor.write("b").allowed is not kept


def test_a_reservation_that_the_host_dropped_is_freed_at_the_turns_end_or_by_age(box, actor, monkeypatch):
    box.configure("maxFilesPerTurn = 1")
    actor.propose(Edit("a", "x"))
    actor.guard.end_turn(actor.agent)
    assert actor.propose(Edit("b", "x")).allowed
    monkeypatch.setattr(completion, "STALE_SECONDS", -1)
    assert actor.propose(Edit("c", "x")).allowed


@pytest.mark.parametrize(("scope", "separate"), [("agent", True), ("request", False)])
def test_the_scope_says_whether_subagents_and_the_hosts_own_turns_get_a_fresh_budget(box, actor, scope, separate):
    box.configure(f'maxFilesPerTurn = 1\nbudgetScope = "{scope}"')
    actor.write("a")
    assert actor.other(subagent="child").write("b").allowed is separate
    actor.turn(human=False)
    assert actor.write("c").allowed is separate
    assert actor.other(conversation="another").write("d").allowed


def test_a_call_with_no_agent_has_no_budget(box, actor):
    box.configure("maxFilesPerTurn = 1")
    assert all(actor.other(conversation="").write(name).allowed for name in "abc")


def test_the_budget_survives_a_restart_and_the_person_can_extend_one_turn(box, actor):
    box.configure("maxFilesPerTurn = 1")
    actor.write("a")
    actor.guard.close()
    assert not actor.write("b").allowed
    assert "files 1/2 (1 left)" in box.handrail("budget", "--extend").stdout
    assert [actor.write(name).allowed for name in "bc"] == [True, False]
    actor.turn()
    assert [actor.write(name).allowed for name in "de"] == [True, False]


def test_24_processes_racing_for_the_last_place_give_one_winner(box, actor):
    box.configure("maxFilesPerTurn = 2")
    actor.write("first")
    verdicts = race(box, actor.agent, [Edit(f"{n}.txt", "x") for n in range(24)])
    assert sorted(verdicts) == [("allow", None)] + [("deny", "budget")] * 23
