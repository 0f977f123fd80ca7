import os
import re
import sys

import pytest

from handrail.web import cards, changes, timeline

PNG = b"\x89PNG\r\n\x1a\n\0"


def numbered(count, **changed):
    return "".join(f"{changed.get(f'at{number}', f'line {number}')}\n" for number in range(1, count + 1))


def lines_of(reply, kind):
    return re.findall(rf'<div class="line {kind}".*?<code>(.*?)</code>', reply.text)


def test_an_empty_history_says_what_to_do_next(client):
    assert "handrail doctor" in client.get().words
    assert "Search for its name" in client.get("trash").words
    assert "Try fewer words" in client.get("search?q=nothing").words
    assert "Type a file's name" in client.get("search?q=+").words


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("turns/99", 404, "there is no turn 99"),
        ("turns/1/steps/0", 404, "turn 1 has no step 0"),
        ("turns/1/steps/2", 404, "turn 1 has no step 2"),
        ("turns/1?offset=-1", 409, "offset in this address is not a number"),
        ("turns/" + "9" * 30, 409, "turn in this address is not a number"),
        ("rewinds/5", 404, "no longer in the history"),
    ],
)
def test_a_wrong_address_names_its_fault_beside_the_timeline(agent, client, address, status, words):
    with agent.turn("The only turn"):
        agent.write("a.txt", "a\n")
    reply = client.send(address)
    assert (reply.status, words in reply.words, "The only turn" in reply.text) == (status, True, True)


def test_the_timeline_has_every_kind_of_entry_and_opens_on_the_latest_turn(box, agent, client):
    box.git("init", "-b", "feature")
    box.write("~/.ssh/config")
    with agent.turn("Write it"):
        agent.write("a.txt", "a\n")
    box.write("notes.txt", "mine\n")
    with agent.turn("Tidy up"):
        agent.changes({"notes.txt": None}, "make clean")
        assert not agent.call("Bash", {"command": "rm -rf ~/.ssh"})
    client.restore(client.get("turns/1").link("Rewind this turn"))
    reply = client.get()
    assert re.findall(r'class="entry ([^"]*)"', reply.text) == ["rewind", "refusal", "turn lost", "edits", "turn"]
    for words in ("Tidy up", "Claude Code", "feature", "make clean", "Deleted notes.txt"):
        assert words in reply.words
    assert re.search(r"1 of \d+ files", client.get("turns/1").words)


def test_a_turn_tells_its_steps_and_what_it_changed_in_git(box, agent, client):
    for args in (["init"], ["commit", "--allow-empty", "-m", "First"], ["branch", "idea"]):
        box.git(*args)
    with agent.turn():
        agent.write("src/a.txt", "a\n")
        agent.run("git branch -d idea", lambda: box.git("branch", "-d", "idea"))
    reply = client.get()
    assert re.findall(r"<code>(.*?)</code></a>", reply.text) == [os.path.join("src", "a.txt"), "git branch -d idea"]
    assert re.search("dropped.*idea", client.get(*reply.addresses("/git")).words)


def test_another_workspace_and_the_home_folder_can_be_chosen(box, agent, client):
    other = box.write("~/other/a.txt").parent
    agent.hooks.send("UserPromptSubmit", prompt="Elsewhere", session_id="other", cwd=str(other))
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "1"}
    agent.hooks.send("PreToolUse", session_id="other", cwd=str(other), **call)
    box.write("~/other/a.txt", "changed\n")
    agent.hooks.send("PostToolUse", session_id="other", cwd=str(other), **call)
    box.write("~/Documents/letter.txt")
    with agent.turn("Reach outside"):
        agent.write("~/Documents/letter.txt", "rewritten\n")
    first = client.get()
    assert "Elsewhere" not in first.text
    assert "Elsewhere" in client.get(first.link("<b>other")).words
    assert "Reach outside" in client.get(first.link("<b>Home folder")).words


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"\0one", b"\0three", "Binary, 4 B to binary, 6 B."),
        (b"x\n", b"x\n" * 600_000, "Text to large, 1.1 MiB."),
        (None, b"", "An empty file."),
        (b"a\n", b"a", "no newline at the end"),
        (b"a\n", b"a\r\n", "a\\r"),
        (None, b"caf\xe9\n", "caf\\xe9"),
        (None, b"y" * 5000 + b"\n", "3,000 more characters"),
    ],
    ids=["binary", "large", "empty", "no-newline", "line-ends", "not-utf-8", "long-line"],
)
def test_a_file_that_has_no_plain_diff_says_what_it_is(box, agent, client, old, new, words):
    if old is not None:
        box.write("data", old)
    with agent.turn():
        agent.changes({"data": new})
    reply = client.get()
    assert words in " ".join(one.words for one in (reply, *map(client.get, reply.addresses("part=1"))))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_name_that_is_not_utf_8_is_shown_and_restored(box, agent, client):
    path = box.write(name := os.fsdecode(b"caf\xe9.txt"), "mine\n")
    with agent.turn():
        agent.changes({name: None})
    (download,) = client.get(client.get().link("Versions")).addresses("/downloads/")
    assert client.get(download).body == b"mine\n"
    client.restore(client.get().link("Bring it back"))
    assert path.read_text() == "mine\n"


def test_a_picture_is_shown_before_and_after(box, agent, client):
    box.write("logo.png", PNG + b"old")
    with agent.turn():
        agent.changes({"logo.png": PNG + b"new"})
    shown = [(one.headers["Content-Type"], one.body) for one in map(client.get, client.get().addresses("/images/"))]
    assert shown == [("image/png", PNG + b"old"), ("image/png", PNG + b"new")]


@pytest.mark.parametrize(
    ("name", "start"), [(".env", ""), ("notes.txt", "-----BEGIN OPENSSH PRIVATE KEY-----\n")], ids=["name", "content"]
)
def test_a_secret_is_in_no_view_until_it_is_revealed(box, agent, client, name, start):
    box.write(name, f"{start}KEY=hunter2\n")
    with agent.turn():
        agent.changes({name: f"{start}KEY=hunter3\n"})
    turn = client.get()
    file, found = client.get(turn.link("Versions")), client.get("search?q=KEY%3Dhunt")
    revealed = client.get(turn.link("Reveal"))
    hunk = client.get(revealed.link("Take back this hunk"))
    for reply in (turn, file, client.get(file.link("Version 1")), found, client.get(found.link(name)), hunk):
        assert "hunter" not in reply.words
    assert "is masked" in found.words
    assert "KEY=hunter2" in revealed.words


def test_any_two_versions_are_compared_and_each_can_be_downloaded(agent, client):
    for word in ("one", "two", "three"):
        with agent.turn():
            agent.write("a.txt", f"{word}\n")
    address = client.get().link("Versions")
    for query, expected in (("", (["two"], ["three"])), ("?old=3&new=1", (["three"], ["one"]))):
        reply = client.get(address + query)
        assert (lines_of(reply, "removed"), lines_of(reply, "added")) == expected
    assert [client.get(one).body for one in reply.addresses("/downloads/")] == [b"three\n", b"two\n", b"one\n"]


def test_deleted_text_is_found_and_opens_at_its_line(box, agent, client):
    box.write("essay.txt", numbered(500, at400="the Lost sentence"))
    with agent.turn():
        agent.changes({"essay.txt": numbered(500)})
    found = client.get("search?q=lost+sentence")
    assert "the <mark>Lost sentence</mark>" in found.text
    assert "the Lost sentence" in lines_of(client.get(found.link("essay.txt")), "same")


def test_the_pages_of_a_timeline_a_turn_and_a_diff_hold_each_thing_once(box, agent, client, monkeypatch):
    monkeypatch.setattr(changes, "FILES", 3)
    monkeypatch.setattr(changes, "STEPS", 2)
    monkeypatch.setattr(cards, "MORE_ROWS", 7)
    count = timeline.ENTRIES + 2
    for number in range(count - 2):
        with agent.turn():
            agent.write("long.txt", numbered(200, at1=f"turn {number}"))
    with agent.turn():
        for number in range(5):
            agent.write(f"src/{number}.txt", "x\n")
    with agent.turn():
        agent.write("long.txt", numbered(200, **{f"at{number}": f"new {number}" for number in range(5, 200, 9)}))

    def collected(address, part, pattern):
        reply = client.get(address)
        following = [one for one in reply.addresses(part) if "row=" not in one or "part=1" in one]
        following = [one for one in following if "offset=" not in one or "offset" not in address]
        return re.findall(pattern, reply.text) + (collected(following[0], part, pattern) if following else [])

    assert collected("", "/timeline?", r"<span>#(\d+)") == [str(number) for number in range(count, 0, -1)]
    assert collected(f"turns/{count - 1}", "/steps?", r'class="number">(\d)') == list("12345")
    assert collected(f"turns/{count - 1}", "offset=", r'title="src.(\d).txt') == list("01234")
    added = collected("", "row=", r'"line added".*?data-n="(\d+)"')
    assert added == [str(number) for number in (1, *range(5, 200, 9))]
    assert "Go to the latest" in client.get("turns/1").text


def test_the_revision_changes_with_the_history_and_not_with_a_look_at_it(box, agent, client):
    def look_twice():
        box.write("a.txt", "under way\n")
        assert "under way" in client.get().words
        seen = client.get("revision?look=1").text
        assert seen != before
        client.get(), client.get("timeline")
        assert client.get("revision?look=1").text == seen

    before = client.get("revision").text
    with agent.turn():
        agent.run("./some-program", look_twice)


def test_a_damaged_store_says_how_to_fix_it(box, agent, client):
    with agent.turn():
        agent.write("a.txt", "a\n")
    (box.state / "handrail.db").write_bytes(b"")
    reply = client.send("")
    assert (reply.status, "handrail verify" in reply.words) == (409, True)
