import os
import re
import shutil
import sys

import pytest

from handrail import Run
from tests.support.dsh_homes import PATCH, PKG, PROFILE, SET, build, contents, link_file

LOCK = PROFILE + "pnpm-lock.yaml"
PRESET = ".agent-presets/reviewer/preset.yml"


@pytest.fixture
def id(box, cli):
    """The id of a snapshot of four files."""
    build(box.dsh_home, {LOCK: "lockfileVersion: 9\n", PRESET: "name: reviewer\n"})
    return cli("snapshot", "--json").data["id"]


def damage(box):
    build(box.dsh_home, {PKG: "{", PATCH: "- id: [\n", LOCK: None})
    return contents(box.dsh_home)


def test_a_restore_needs_confirming_and_can_be_undone(box, cli, id):
    good, damaged = contents(box.dsh_home), damage(box)
    refused = cli("restore", id)
    assert (refused.returncode, "3 files" in refused.stderr, contents(box.dsh_home)) == (1, True, damaged)
    said = cli("restore", id, "--confirm").stdout
    assert said.startswith(f"restored 4 file(s) from {id}; 3 changed and backed up")
    assert contents(box.dsh_home) == good
    undo = re.search(r"to undo this: handrail (.*)", said)[1].split()
    assert undo[1] in cli("snapshots", "--backups").stdout
    assert "does not pass now" in cli(*undo).stdout
    assert contents(box.dsh_home) == damaged
    assert cli("journal").stdout.count("restore-snapshot") == 2


def test_a_home_that_is_gone_comes_back(box, cli, id):
    shutil.rmtree(box.dsh_home)
    cli("restore", id, "--confirm")
    assert {name for name, content in contents(box.dsh_home).items() if content} == {PKG, PATCH, LOCK, PRESET}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_modes_and_times_come_back(box, home, cli):
    patch = box.dsh_home / PATCH
    patch.chmod(0o600)
    os.utime(patch, (1e9, 1e9))
    id = cli("snapshot", "--json").data["id"]
    patch.unlink()
    cli("restore", id, "--confirm")
    assert (patch.stat().st_mode & 0o777, patch.stat().st_mtime) == (0o600, 1e9)


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE blobs SET data = x'00' WHERE digest = (SELECT digest FROM snapshot_files WHERE name = ?)",
        "DELETE FROM snapshot_files WHERE name = ?",
    ],
)
def test_a_damaged_or_incomplete_snapshot_changes_nothing(box, store, cli, id, sql):
    damaged = damage(box)
    store.run(sql, PRESET)
    done = cli("restore", id, "--confirm")
    assert (done.returncode, "nothing was changed" in done.stderr, contents(box.dsh_home)) == (1, True, damaged)


def test_a_file_that_cannot_be_put_back_stops_all_the_others(box, cli, id):
    damage(box)
    box.write(f"~/.dsh/{LOCK}/mine")
    damaged = contents(box.dsh_home)
    assert (cli("restore", id, "--confirm").returncode, contents(box.dsh_home)) == (1, damaged)


def test_a_newer_file_is_reported_and_set_aside_on_request(box, cli, id):
    newer = box.write("~/.dsh/cordis.patch.yml", "- id: [\n")
    assert "not in the snapshot, left alone: cordis.patch.yml" in cli("restore", id, "--confirm").stdout
    assert newer.exists()
    backup = cli("restore", id, "--confirm", "--set-aside", "--json").data["backup"]
    assert not newer.exists()
    cli("restore", backup, "--confirm")
    assert newer.read_text() == "- id: [\n"


@pytest.mark.parametrize("linked_before", [True, False])
def test_a_linked_file_stays_a_link(box, home, cli, linked_before):
    patch, kept = box.dsh_home / PATCH, box.write("~/dotfiles/patch.yml", "[]\n")
    if linked_before:
        link_file(patch, kept)
    id = cli("snapshot", "--json").data["id"]
    link_file(patch, kept)
    kept.write_text("- id: [\n")
    cli("restore", id, "--confirm")
    assert (patch.is_symlink(), kept.read_text()) == (True, "[]\n")


@pytest.mark.parametrize(
    ("id", "error"),
    [("", "invalid-id"), (".", "invalid-id"), ("../x", "invalid-id"), ("a" * 129, "invalid-id"), ("a", "not-found")],
)
def test_only_a_real_snapshot_is_restored(home, cli, id, error):
    assert cli("restore", id, "--confirm").stderr.startswith(f"handrail: {error}")


def test_going_back_to_before_the_install_says_that_the_guard_is_off(box, home, cli):
    box.write("~/.dsh/cordis.patch.yml", "[]\n")
    before = cli("snapshot", "--json").data["id"]
    cli("install", "dsh")
    after = cli("snapshot", "--json").data["id"]
    assert "no longer loaded in headless: run `handrail install dsh`" in cli("restore", before, "--confirm").stdout
    assert "no longer loaded" not in cli("restore", after, "--confirm").stdout


def test_a_restore_works_when_the_settings_are_what_is_broken(box, cli, id):
    build(box.dsh_home, {PATCH: "- id: dsh-safety\n  config: {mode: 5}\n"})
    assert cli("restore", id, "--confirm").returncode == 0
    assert (box.dsh_home / PATCH).read_text() == "[]\n"


@pytest.mark.parametrize("command", [["restore", "ID", "--confirm"], ["recover", "--apply"], ["import"]])
def test_an_agent_cannot_run_the_commands_that_replace_files(box, actor, id, command):
    damaged = damage(box)
    actor.other(pid=os.getpid()).propose(Run("make"))
    done = box.handrail(*(id if word == "ID" else word for word in command))
    assert (done.returncode, "is for the person" in done.stderr, contents(box.dsh_home)) == (1, True, damaged)


@pytest.mark.parametrize("file", [PATCH, PRESET])
def test_the_models_restore_needs_a_grant_for_any_file_and_uses_it_up(box, actor, id, file):
    good = contents(box.dsh_home)
    box.write(f"~/.dsh/{file}", SET)
    refused = actor.tool("safety_restore", id=id, confirm=True)
    assert (refused["ok"], contents(box.dsh_home) == good) == (False, False)
    actor.guard.grant(refused["request"], by="test")
    assert "1 changed" in actor.tool("safety_restore", id=id, confirm=True)["text"]
    assert contents(box.dsh_home) == good
    box.write(f"~/.dsh/{file}", SET)
    assert not actor.tool("safety_restore", id=id, confirm=True)["ok"]


def test_turning_off_write_denials_does_not_let_the_model_restore(box, actor, id):
    box.configure("blockWrites = false")
    damaged = damage(box)
    assert not actor.tool("safety_restore", id=id, confirm=True)["ok"]
    assert contents(box.dsh_home) == damaged
