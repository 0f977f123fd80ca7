import json
import os

import pytest

from handrail import Agent, Run
from handrail.store import blobs, trash
from handrail.store.database import Store
from tests.support.upkeep import destroy, noise, pass_days, traces


def test_verify_names_the_file_whose_copy_is_lost_and_repair_gives_it_up(box, actor):
    destroy(actor, "notes.md", noise(blobs.SMALL + 1))
    assert box.handrail("verify").stdout.startswith("ok: ")
    next(box.state.glob("objects/*")).unlink()
    found = box.handrail("verify")
    assert (found.returncode, found.stdout.splitlines()[1:]) == (
        1,
        [f"  a copy of {box.path('notes.md')}", "1 problem found. To fix: handrail verify --repair"],
    )
    repaired = json.loads(box.handrail("verify", "--repair", "--json").stdout)
    assert (repaired["ok"], repaired["problems"][0]["repair"]) == (False, "given up")


@pytest.mark.slow
@pytest.mark.parametrize("intact", [0, 3 * 16384])
def test_repair_sets_a_damaged_database_aside_tells_the_loss_and_keeps_the_trash(box, intact):
    with Store(box.state) as store:
        entry = trash.put(store, box.write("a", "kept"), by="user")
    database = store.file.read_bytes()
    store.file.write_bytes(database[:intact].ljust(len(database), b"?"))
    runs = [box.handrail("verify", *flags) for flags in ([], ["--repair"], [])]
    assert [(done.returncode, "ok:" in done.stdout) for done in runs] == [(1, False), (1, False), (0, True)]
    box.handrail("undo", entry.id)
    assert (box.path("a").read_text(), len(list(box.state.glob("damaged-*/handrail.db")))) == ("kept", 1)


def test_repair_leaves_a_newer_database_alone(box, store):
    store.run("PRAGMA user_version = 999")
    done = box.handrail("verify", "--repair")
    assert (done.returncode, "upgrade" in done.stderr, store.is_replaced()) == (1, True, False)


def test_prune_says_what_went_and_gives_the_room_back(box, store, actor):
    for seed in range(3):
        destroy(actor, "a", noise(blobs.SMALL, seed))
    pass_days(store, 31)
    erased, freed = box.handrail("prune").stdout.splitlines()
    assert (erased.startswith("erased 3 turns, "), freed) == (True, "freed 3.0 MiB; 0 B of 10.0 GiB is in use")
    assert store.file.stat().st_size < 2 * blobs.SMALL
    assert json.loads(box.handrail("prune", "--json").stdout)["removed"]["turns"] == 0


def test_prune_erases_nothing_from_a_damaged_database(box, store, actor):
    destroy(actor, "a", noise(blobs.SMALL + 1))
    pass_days(store, 31)
    store.run("DROP TABLE blocks")
    done = box.handrail("prune")
    assert (done.returncode, "verify --repair" in done.stderr, len(list(box.state.glob("objects/*")))) == (1, True, 1)


@pytest.mark.slow
def test_forget_shows_what_will_go_and_erases_it_only_on_a_yes(box, actor):
    destroy(actor, ".env", secret := noise(200))
    preview = [f"Of {box.path('.env')}, this erases for good:", "  1 saved version"]
    for flags, answer, code in ((["--dry-run"], "", 0), ([], "n\n", 1), ([], "", 1), ([], "y\n", 0)):
        assert traces(box, secret)
        done = box.handrail("forget", ".env", *flags, stdin=answer)
        assert (done.returncode, done.stdout.splitlines()[:2]) == (code, preview)
    again = box.handrail("forget", ".env", "--yes")
    assert (traces(box, secret), again.returncode, "nothing of" in again.stderr) == ([], 1, True)


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("prune", True),
        ("verify --repair", True),
        ("forget a --yes", True),
        ("uninstall --purge --yes", True),
        ("verify", False),
    ],
)
def test_an_agent_may_only_look(box, actor, command, refused):
    actor.agent = Agent("test", "conversation", pid=os.getpid())
    assert actor.propose(Run("unknown-program"), "bash").allowed
    assert ("is for the person" in box.handrail(*command.split()).stderr) == refused
