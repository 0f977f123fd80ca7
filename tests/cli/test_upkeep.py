import json
import os

import pytest

from handrail import Agent, Run
from handrail.store import blobs, trash
from handrail.store.database import Store
from tests.support.watching import Conversation, noise, pass_days


def test_verify_names_the_file_whose_copy_is_lost_and_repair_gives_it_up(box, store):
    Conversation(box, store).destroy("notes.md", noise(blobs.SMALL + 1))
    assert box.handrail("verify").stdout.startswith("ok: ")
    next(box.state.glob("objects/*")).unlink()
    found = box.handrail("verify")
    assert (found.returncode, found.stdout.splitlines()[1:]) == (
        1,
        [f"  a copy of {box.path('notes.md')}", "1 problem found. To mend: handrail verify --repair"],
    )
    repaired = json.loads(box.handrail("verify", "--repair", "--json").stdout)
    assert (repaired["ok"], repaired["problems"][0]["repair"]) == (True, "given up")


@pytest.mark.parametrize("intact", [0, 4096, 3 * 4096])
def test_repair_sets_a_damaged_database_aside_and_keeps_the_trash(box, intact):
    with Store(box.state) as store:
        entry = trash.put(store, box.write("a", "kept"), by="user")
    database = store.file.read_bytes()
    store.file.write_bytes(database[:intact].ljust(len(database), b"?"))
    assert [box.handrail("verify", *flags).returncode for flags in ([], ["--repair"], [])] == [1, 0, 0]
    box.handrail("undo", entry.id)
    assert (box.path("a").read_text(), len(list(box.state.glob("damaged-*/handrail.db")))) == ("kept", 1)


def test_repair_leaves_a_newer_database_alone(box, store):
    store.run("PRAGMA user_version = 999")
    done = box.handrail("verify", "--repair")
    assert (done.returncode, "upgrade" in done.stderr, store.is_replaced()) == (1, True, False)


def test_prune_says_what_went_and_gives_the_room_back(box, store):
    Conversation(box, store).destroy("a", noise(blobs.SMALL))
    pass_days(store, 31)
    assert box.handrail("prune").stdout.splitlines() == ["erased 1 turn", "freed 1.0 MiB; 0 B of 10.0 GiB is in use"]
    assert store.file.stat().st_size < blobs.SMALL
    assert json.loads(box.handrail("prune", "--json").stdout)["removed"]["turns"] == 0


@pytest.mark.parametrize(("command", "refused"), [("prune", True), ("verify --repair", True), ("verify", False)])
def test_an_agent_may_only_look(box, actor, command, refused):
    actor.agent = Agent("test", "conversation", pid=os.getpid())
    assert actor.propose(Run("unknown-program"), "bash").allowed
    assert ("is for the person" in box.handrail(*command.split()).stderr) == refused
