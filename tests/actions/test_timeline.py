"""The timeline tells what happened in its order, and its pages add up to the whole."""

import os

import pytest

from handrail.actions import timeline
from handrail.actions.timeline import EditsEntry, RewindEntry, TurnEntry
from handrail.history import change_sets
from tests.support.rewinding import rewind, script, session, trash


def told(entry):
    if isinstance(entry, TurnEntry | EditsEntry | RewindEntry):
        files = [f"{one.action} {os.path.basename(one.change.path)}" for one in entry.summary.files]
        return (entry.turn.prompt if isinstance(entry, TurnEntry) else type(entry).__name__, *files)
    return ("refusal", os.path.basename(entry.target))


@pytest.fixture
def played(box, actor):
    box.write("app.py", "one\ntwo\n")
    box.write("old/notes.md", "notes\n")
    box.git("init", "-q", "-b", "topic")
    actor.turn("Edit.")
    actor.write("app.py", "one\n2\n3\n")
    box.write("mine.txt")
    actor.turn("Only ask.")
    actor.turn("Tidy.")
    trash(actor, "old")
    actor.write("~/.ssh/config")
    actor.turn("Rename.")
    script(actor, lambda: [os.rename("app.py", "main.py"), box.write("scratch")])
    script(actor, lambda: os.remove("scratch"))
    box.write("mine.txt", "more\n")
    rewind(actor)


EVENTS = [
    ("RewindEntry", "renamed app.py"),
    ("EditsEntry", "modified mine.txt"),
    ("Rename.", "renamed main.py"),
    ("refusal", ".ssh"),
    ("Tidy.", "trashed old"),
    ("EditsEntry", "created mine.txt"),
    ("Edit.", "modified app.py"),
]


@pytest.mark.parametrize("limit", [1, 2, 3, 20])
def test_pages_of_any_size_give_every_event_once_the_latest_first(actor, played, limit):
    pages = [timeline.page(session(actor), limit)]
    while pages[-1].next:
        pages.append(timeline.page(session(actor), limit, pages[-1].next))
    assert [told(entry) for page in pages for entry in page.items] == EVENTS


def test_a_turn_has_its_branch_and_its_lines(actor, played):
    entry = timeline.page(session(actor), only_turns=True).items[-1]
    assert (entry.branch, entry.summary.total, entry.summary.lines) == ("topic", 1, (2, 1))


def test_steps_are_numbered_as_a_rewind_takes_them(box, actor):
    box.write("old/a")
    actor.turn()
    actor.write("a.txt")
    actor.shell("ls")
    trash(actor, "old")
    actor.shell("touch b.txt", lambda: box.write("b.txt"))
    page = timeline.steps(session(actor), 1, limit=2, offset=1)
    assert [(one.number, one.tool, one.summary.files[0].action) for one in page.items] == [
        (2, "safe_delete", "trashed"),
        (3, "bash", "created"),
    ]
    rewind(actor, 1, step=3)
    assert (box.path("a.txt").exists(), box.path("b.txt").exists()) == (True, False)


def test_a_large_turn_is_counted_and_its_files_come_in_pages(box, actor):
    names = [f"src/{number:02}.txt" for number in range(40)]
    actor.turn()
    script(actor, lambda: [box.write(name, name) for name in (*names, "node_modules/a/index.js")])
    person = session(actor)
    summary = timeline.turn(person, 1).summary
    assert (summary.total, summary.generated, summary.lines) == (40, 1, None)
    pages = [timeline.files(person, timeline.turn_set(person, 1), 25, offset) for offset in (0, 25)]
    assert [one.change.path for page in pages for one in page.items] == [str(box.path(name)) for name in names]
    assert [page.next for page in pages] == [25, None]
    assert len(change_sets.files(person.store, timeline.turn_set(person, 1), 5, generated=True)) == 1
