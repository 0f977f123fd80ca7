import json

import pytest

from handrail.hosts.dsh.config import edits, recovery, snapshots
from handrail.hosts.dsh.config.check import check
from handrail.hosts.dsh.config.findings import Grade
from handrail.settings import Settings
from tests.support.dsh_homes import (
    BOM,
    BUNDLE,
    CASES,
    MARK_JS,
    PATCH,
    PKG,
    PROFILE,
    SET,
    SHIPPED,
    build,
    contents,
    inserting,
    manifest,
    recorded,
)

DEAD = [case for case, did in recorded().items() if not did["boots"]]
OWN = {
    "profiles/node_modules/dsh-handrail/package.json": '{"dsh": {"bundle": {"patch": "cordis.patch.yml"}}}',
    "profiles/node_modules/dsh-handrail/cordis.patch.yml": "[]\n",
}


def recover(store, home, **wish):
    plan = recovery.plan(store, home, recovery.RecoveryOptions(**wish))
    foreseen = plan.check(None).findings
    backup = recovery.carry_out(store, plan, None)
    assert check(home).findings == foreseen
    return backup


def dependencies(box):
    return json.loads((box.dsh_home / PKG).read_bytes())["dependencies"]


def bundles(box):
    return json.loads((box.dsh_home / PKG).read_bytes().decode())["dsh"]["profile"]["bundles"]


# `.env` holds credentials, so it is neither saved nor edited.
@pytest.mark.parametrize("case", [case for case in DEAD if case != "home-env-sets-dsh"])
@pytest.mark.parametrize("has_started", [True, False])
def test_whatever_stops_dsh_is_mended_as_foreseen_and_that_can_be_undone(box, home, store, case, has_started):
    good = contents(box.dsh_home)
    if has_started:
        snapshots.mark_good(store, home, Settings())
    build(box.dsh_home, CASES[case])
    damaged = contents(box.dsh_home)
    backup = recover(store, home)
    assert check(home).grade is not Grade.FATAL
    if has_started:
        assert contents(box.dsh_home) == good
    snapshots.restore(store, home, None, backup.id)
    assert contents(box.dsh_home) == damaged


@pytest.mark.parametrize("content", [None, "", "{", manifest()[:-9], manifest()[:-1] + ",}", b"\0" * 99])
def test_a_lost_manifest_is_written_anew_with_the_installed_plugins(box, store, content):
    recover(store, build(box.dsh_home, {PKG: content}))
    assert bundles(box) == [*SHIPPED, "mark"]


def test_a_lost_manifest_gets_its_dependencies_from_the_lock_file(box, store):
    lock = "importers:\n  .:\n    dependencies:\n      mark: {specifier: 'link:/src/mark', version: 'link:../mark'}\n"
    recover(store, build(box.dsh_home, {PKG: "", PROFILE + "pnpm-lock.yaml": lock}))
    assert dependencies(box) == {"mark": "link:/src/mark"}


def test_a_plugin_that_is_gone_is_dropped_so_that_dsh_can_add_it_again(box, store):
    home = build(box.dsh_home, {PKG: manifest("gone", dependencies={"gone": "link:/src/gone"})})
    assert "install`, which gets it from link:/src/gone" in check(home).findings[0].fix
    recover(store, home)
    assert (bundles(box), dependencies(box)) == ([*SHIPPED, "mark"], {})


def test_a_lost_manifest_comes_from_the_newest_snapshot_that_has_a_sound_one(box, store):
    home = build(box.dsh_home, {PKG: manifest(description="mine")})
    snapshots.take(store, home, Settings())
    build(box.dsh_home, {PKG: "{"})
    snapshots.take(store, home, Settings())
    recover(store, home)
    assert (box.dsh_home / PKG).read_text() == manifest(description="mine")


@pytest.mark.parametrize(
    "encoded", [BOM + manifest(note="中文").encode(), *map(manifest(note="中文").encode, ("utf-16", "gbk"))]
)
def test_a_file_in_another_encoding_keeps_its_text(box, store, encoded):
    recover(store, build(box.dsh_home, {PKG: encoded}))
    assert (box.dsh_home / PKG).read_bytes() == manifest(note="中文").encode()


def test_the_sound_entries_of_a_broken_patch_are_kept_and_the_rest_become_comments(box, store):
    recover(store, build(box.dsh_home, {PATCH: f"# mine\n[]\n{SET}- id: [\n"}))
    assert (box.dsh_home / PATCH).read_bytes().decode() == f"# mine\n{SET}{edits.SET_ASIDE}- id: [\n"


def test_a_sound_profile_keeps_its_newer_changes(box, store):
    web = {"profiles/web/package.json": manifest(bundles=SHIPPED[:1])}
    snapshots.mark_good(store, home := build(box.dsh_home, web), Settings())
    build(box.dsh_home, {PATCH: SET, "profiles/web/package.json": "{"})
    assert recover(store, home).files == list(web)


def test_when_only_running_shows_the_fault_it_goes_back_to_the_last_good_start(box, home, store):
    snapshots.mark_good(store, home, Settings())
    build(box.dsh_home, CASES["apply-throws"])
    assert recover(store, home).files == [PATCH]


def test_a_damaged_last_known_good_does_not_stand_in_the_way(box, home, store):
    snapshots.mark_good(store, home, Settings())
    store.run("UPDATE blobs SET data = x'00'")
    recover(store, build(box.dsh_home, {PKG: "{"}))
    assert check(home).passed


def test_one_plugin_is_dropped_and_its_files_stay(box, store):
    home = build(box.dsh_home, {PKG: manifest(dependencies={"mark": "1", "other": "2"}), PATCH: inserting("mark")})
    recover(store, home, drop=["mark"])
    assert dependencies(box) == {"other": "2"}
    assert (bundles(box), check(home).findings, (box.dsh_home / BUNDLE).exists()) == (SHIPPED, (), True)


@pytest.mark.parametrize("listing", [manifest("dsh-handrail"), BOM + manifest("dsh-handrail").encode(), "{", None])
def test_disabling_all_keeps_only_dsh_and_the_guard(box, store, listing):
    own_plugin = {PROFILE + "own.mjs": MARK_JS, PATCH: inserting("./own.mjs") + "- id: llm-retry\n  disabled: true\n"}
    recover(store, build(box.dsh_home, OWN | own_plugin | {PKG: listing}), disable_all=True)
    assert bundles(box) == [*SHIPPED, "dsh-handrail"]
    live = [line for line in (box.dsh_home / PATCH).read_text().splitlines() if not line.startswith("#")]
    assert live == ["- id: llm-retry", "  disabled: true"]


def test_without_apply_it_shows_the_fault_and_the_plan_and_writes_nothing(box, cli):
    build(box.dsh_home, {PKG: "{"})
    before = contents(box.root)
    done = cli("recover", "--disable-all")
    assert (done.returncode, contents(box.root)) == (0, before)
    assert [part for part in (f"[FAIL] {PKG}:1", "drop the bundle mark", "--apply") if part not in done.stdout] == []


def test_a_sound_home_is_listed_and_left_alone(box, home, cli):
    id = cli("snapshot", "--json").data["id"]
    said = cli("recover", "--apply").stdout
    assert [part for part in (id, ", ".join([*SHIPPED, "mark"]), "Nothing to do") if part not in said] == []


def test_the_actions_combine(box, home, cli):
    id = cli("snapshot", "--json").data["id"]
    build(box.dsh_home, {PKG: "{", PATCH: SET})
    done = cli("recover", "--to", id, "--drop-plugin", "mark", "--apply", "--json")
    assert (done.returncode, done.data["before"]["passed"], done.data["after"]["passed"]) == (0, False, True)
    assert (bundles(box), (box.dsh_home / PATCH).read_text()) == (SHIPPED, "[]\n")


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--drop-plugin", "marc"], "not-found"),
        (["--drop-plugin", SHIPPED[0]], "is part of DSH"),
        (["--to", "last-known-good"], "not-found"),
        (["--profile", "wbe"], "has no profile"),
    ],
)
def test_a_wish_that_cannot_be_met_changes_nothing(box, cli, flags, error):
    build(box.dsh_home, CASES["yaml-bad"])
    before = contents(box.dsh_home)
    done = cli("recover", "--apply", *flags)
    assert (done.returncode, error in done.stderr, contents(box.dsh_home)) == (1, True, before)


def test_what_it_cannot_mend_is_said_and_fails(box, cli):
    build(box.dsh_home, CASES["home-env-sets-dsh"])
    done = cli("recover", "--apply")
    assert (done.returncode, "remove this line" in done.stdout) == (1, True)
