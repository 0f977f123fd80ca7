"""The model can read the history and propose a restore. Only the person's yes to that very plan carries it out."""

import os

import pytest

from tests.support.programs import require
from tests.support.rewinding import script

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def notes(box, actor):
    path = box.write("notes.md", f"call the plumber\n{LINES}")
    actor.turn("Tidy.")
    actor.write("notes.md", LINES)
    actor.turn("Bring my notes back.")
    return path


def bring_back(actor, **arguments):
    return actor.tool("safety_bring_back", **{"path": "notes.md"} | arguments)


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ({}, "Turn 1: Tidy."),
        ({"text": "plumber"}, "last in version 1"),
        ({"path": "notes.md"}, "Version 2, by turn 1"),
        ({"path": "notes.md", "version": 1}, "call the plumber"),
        ({"turn": 1}, "-call the plumber"),
    ],
)
def test_the_model_reads_the_history(actor, notes, arguments, shown):
    assert shown in actor.tool("safety_history", **arguments)["text"]


def test_a_grant_restores_once_and_nothing_does_before_it(box, actor, notes):
    request = bring_back(actor)["request"]
    assert (bring_back(actor)["request"], notes.read_text()) == (request, LINES)
    actor.guard.grant(request, by="test")
    assert (bring_back(actor)["ok"], "plumber" in notes.read_text()) == (True, True)
    assert box.handrail("redo", "--yes").returncode == 0
    assert (bring_back(actor, version=1)["ok"], notes.read_text()) == (False, LINES)


def test_a_file_that_changed_since_the_proposal_is_left_and_the_grant_is_void(actor, notes):
    actor.guard.grant(bring_back(actor, version=1)["request"], by="test")
    notes.write_text("mine, just now\n")
    assert ("has changed since" in bring_back(actor, version=1)["error"], notes.read_text()) == (
        True,
        "mine, just now\n",
    )
    notes.write_text(LINES)
    assert (bring_back(actor, version=1)["ok"], notes.read_text()) == (False, LINES)


def test_taking_back_a_turn_keeps_a_later_edit(actor, notes):
    require("git")
    notes.write_text(f"{LINES}later\n")
    proposed = bring_back(actor, turn=1)
    assert "keeping later edits" in proposed["question"]
    actor.guard.grant(proposed["request"], by="test")
    assert (bring_back(actor, turn=1)["ok"], notes.read_text()) == (True, f"call the plumber\n{LINES}later\n")


def test_a_grant_to_write_the_file_is_none_to_restore_it(box, actor, notes):
    assert box.handrail("allow", "--path", "notes.md", "--kind", "write").returncode == 0
    assert (bring_back(actor)["ok"], notes.read_text()) == (False, LINES)


@pytest.mark.parametrize("name", [".claude/settings.json", ".claude"])
def test_a_protected_path_cannot_be_proposed(box, actor, name):
    box.write(".claude/settings.json", '{"disableAllHooks": true}')
    script(actor, lambda: os.remove(".claude/settings.json"))
    result = bring_back(actor, path=name)
    assert ("protected" in result["error"], result.get("request")) == (True, None)
