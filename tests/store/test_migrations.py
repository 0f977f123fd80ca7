"""A store that Handrail 0.1.0 wrote opens whole."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from handrail.history import integrity
from handrail.store import migrations
from handrail.store.database import Store
from tests.support import format_1
from tests.support.faults import at_every_step, every_fault

pytestmark = format_1.needs_linux


@pytest.fixture
def then(box):
    return format_1.unpack(box)


def schema(db):
    return {row[0] for row in db.execute("SELECT sql FROM sqlite_master")}


def dump(box):
    with closing(sqlite3.connect(box.state / "handrail.db")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], list(db.iterdump())


def run(box, *args):
    done = box.handrail(*args)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_first_migration_is_the_schema_that_was_released(box, then):
    with closing(sqlite3.connect(":memory:")) as new, closing(sqlite3.connect(box.state / "handrail.db")) as old:
        migrations.apply(new, 1)
        assert schema(new) == schema(old)


def test_an_upgraded_store_is_sound_and_has_the_schema_of_a_new_one(box, then):
    with Store(box.state) as upgraded, Store(box.tmp / "new") as new:
        assert schema(upgraded.db) == schema(new.db)
        assert (upgraded.rows("PRAGMA foreign_key_check"), integrity.verify(upgraded).problems) == ([], [])


@every_fault
def test_an_upgrade_that_is_cut_short_leaves_the_old_store_as_it_was(box, then, how):
    before = dump(box)
    for _ in at_every_step(box, lambda: Store(box.state).close(), how):
        assert (found := dump(box)) == before or found[0] == migrations.FORMAT
        with Store(box.state) as store:
            assert integrity.verify(store).problems == []


def test_of_several_that_start_together_one_upgrades(box, then):
    def count_turns(_):
        with Store(box.state) as store:
            return store.value("SELECT count(*) FROM turns")

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(count_turns, range(4))) == [6] * 4


@pytest.mark.slow
def test_its_turns_are_listed_and_diffed_as_they_were(box, then):
    def told(turns):
        changes = [[(one["path"], one["action"], one["saved"]) for one in turn["changes"]] for turn in turns]
        return changes, [(turn["turn"]["id"], turn["turn"]["prompt"], turn["turn"]["rewound"]) for turn in turns]

    assert told(json.loads(run(box, "turns", "--json"))) == told(then["turns"])
    for turn in "12":
        assert run(box, "diff", turn).partition("\n---")[2] == then["diffs"][turn].partition("\n---")[2]


@pytest.mark.slow
def test_its_turns_are_rewound_and_so_is_its_unfinished_call(box, then):
    run(box, "rewind", "6", "--path", "todo.md", "--yes")
    assert box.path("todo.md").read_text() == "to do\n"
    for turn, prompt in ((4, "Tidy my documents and git"), (3, "Throw the drafts away"), (2, "Clean up")):
        run(box, "rewind", turn, "--yes")
        assert format_1.files(box) == then["before"][prompt]
    run(box, "rewind", "1", "--yes")
    assert (box.path("src/app.py").read_text(), box.path("~/Documents/taxes.txt").read_text()) == (
        "print(1)\n",
        "taxes\n",
    )
    assert ("topic" in box.git("branch"), "WIP on main" in box.git("stash", "list")) == (True, True)
    assert run(box, "verify").startswith("ok")


@pytest.mark.slow
def test_its_rewind_is_redone(box, then):
    run(box, "redo", "--yes")
    assert format_1.files(box) == {name: sha for name, sha in then["rewound"].items() if name != "todo.md"}


@pytest.mark.slow
def test_its_trash_snapshots_and_approvals_are_there(box, then):
    def listed(rows):
        return sorted((row["id"], row.get("state"), row.get("needs")) for row in rows)

    for name, *flags in (["trash"], ["snapshots"], ["approvals", "--all"]):
        assert listed(json.loads(run(box, name, *flags, "--json"))) == listed(then[name]) != []
    run(box, "restore", then["snapshots"][-1]["id"], "--confirm")
    assert box.path("~/.dsh/cordis.patch.yml").read_text() == "[]\n"


def test_tokens_in_its_commands_are_hidden(box, then):
    token = "ghp_" + "a1B2" * 9
    with closing(sqlite3.connect(box.state / "handrail.db")) as db, db:
        db.execute("UPDATE journal SET target = ?1, details = '{\"story\": [\"' || ?1 || '\"]}'", (f"use {token}",))
        db.execute("UPDATE approvals SET needs = ?", (json.dumps([["call", f"curl {token}", False, False]]),))
    Store(box.state).close()
    assert token not in "".join(dump(box)[1])
