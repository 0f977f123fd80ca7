"""What a preview says when things are in the way. test_browser.py carries out each kind of restore."""

import pytest

from tests.support.programs import require

TEXT = "".join(f"line {number}\n" for number in range(1, 31))


@pytest.fixture
def edited(box, agent):
    """A turn has changed two places in a file."""
    require("git")
    box.write("a.txt", TEXT)
    with agent.turn():
        agent.write("a.txt", TEXT.replace("line 2\n", "two\n").replace("line 29\n", "twenty-nine\n"))
    return box.path("a.txt")


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def test_the_preview_is_the_clis_own(box, client, edited):
    edit(edited, "line 15\n", "mine\n")
    said = box.handrail("rewind", "--dry-run").stdout.removesuffix("Nothing was changed: this is a dry run.\n")
    assert "merge a.txt" in (said := " ".join(said.split()))
    assert said in client.get(client.get().link("Rewind this turn")).words


def test_a_hunk_is_taken_out_of_a_file_that_was_edited_since(client, edited):
    address = client.get().link("Take back this hunk")
    edit(edited, "line 15\n", "mine\nand more\n")
    assert "later edits stay" in client.get(address).words
    client.restore(address)
    assert edited.read_text() == TEXT.replace("line 15\n", "mine\nand more\n").replace("line 29\n", "twenty-nine\n")
    assert "Nothing was changed" in client.get(address).words


@pytest.mark.parametrize(
    ("since", "words"),
    [(lambda path: edit(path, "two", "mine"), "the edits overlap"), (lambda path: path.unlink(), "no longer a file")],
    ids=["overlap", "deleted"],
)
def test_a_hunk_that_cannot_be_taken_out_says_why(client, edited, since, words):
    address = client.get().link("Take back this hunk")
    since(edited)
    reply = client.send(address)
    assert (reply.status, words in reply.words, "restore the whole file" in reply.words) == (409, True, True)


def test_a_conflict_offers_to_force_or_to_put_a_copy_beside(box, client, edited):
    edit(edited, "two", "mine")
    preview = client.get(client.get().link("Rewind this turn"))
    assert "Left alone (changed since)" in preview.words
    assert 'id="confirm"' not in preview.text
    client.restore(preview.link("beside"))
    assert ("mine" in edited.read_text(), next(box.project.glob("*before-turn-1*")).read_text()) == (True, TEXT)
    client.restore(preview.link("later edits too"))
    assert edited.read_text() == TEXT


def test_undo_takes_back_only_the_restore_that_it_was_shown_for(box, agent, client, edited):
    with agent.turn():
        agent.write("b.txt", "b\n")
    (first,) = client.restore(client.get("turns/2").link("Rewind this turn")).addresses("/undo")
    (second,) = client.restore(client.get("turns/1").link("Rewind this turn")).addresses("/undo")
    assert "a later restore must be undone first" in client.send(first, "POST").words
    assert edited.read_text() == TEXT
    assert client.send(second, "POST").status == 303
    assert "undone already" in client.send(second, "POST").words
    assert (edited.read_text() == TEXT, box.path("b.txt").exists()) == (False, False)


def test_a_loss_stands_out_until_it_is_brought_back(box, agent, client):
    for name in ("a.txt", "b.txt"):
        box.write(name, name)
    with agent.turn():
        agent.changes({"a.txt": None, "b.txt": None, "c.txt": "new\n"})
    assert "Lost a.txt and 1 other" in client.get().text
    client.restore(client.get().link("Bring it back"))
    assert "Lost b.txt<" in client.get().text
    (undo,) = client.restore(client.get().link("Bring it back")).addresses("/undo")
    assert "lost" not in client.get().text.lower()
    client.send(undo, "POST")
    assert "Lost b.txt<" in client.get().text


def test_a_rename_goes_back_as_one(box, agent, client):
    box.write("old.txt", TEXT)
    with agent.turn():
        agent.changes({"old.txt": None, "new.txt": TEXT})
    client.restore(client.get().link("Restore…"))
    assert [path.name for path in box.project.iterdir()] == ["old.txt"]


def test_the_persons_own_edits_go_back_singly_or_together(box, agent, client):
    for name in ("notes/a.txt", "notes/b.txt", "old.txt"):
        box.write(name, name)
    with agent.turn():
        agent.write("c.txt", "c\n")
    for name in ("notes/a.txt", "notes/b.txt"):
        box.path(name).unlink()
    box.path("notes").rmdir()
    box.path("old.txt").rename(box.path("new.txt"))
    assert client.get("revision").text != client.get("revision?look=1").text
    edits = client.get(client.get().link("Your edits"))
    client.restore(edits.link("Restore…"))
    assert [path.name for path in box.path("notes").iterdir()] == ["a.txt"]
    client.restore(edits.link("Take these edits back"))
    assert sorted(path.name for path in box.project.rglob("*.txt")) == ["a.txt", "b.txt", "c.txt", "old.txt"]
