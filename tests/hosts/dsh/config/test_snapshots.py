import hashlib
import os
import re
import time

import pytest

from handrail.errors import HandrailError
from handrail.hosts.dsh.config import snapshots
from handrail.hosts.dsh.config.comparison import compare
from handrail.settings import Settings
from handrail.store import journal
from handrail.store import snapshots as records
from tests.support.box import link_folder
from tests.support.dsh_homes import CASES, PATCH, PKG, PROFILE, SET, SHIPPED, build, link_file, manifest

COVERED = [
    "cordis.patch.yml",
    *(PROFILE + name for name in ("cordis.yml", "pnpm-workspace.yaml", "pnpm-lock.yaml")),
    *(PROFILE + "plugins/a/b/" + name for name in ("package.json", "cordis.patch.yml")),
    *(".agent-presets/reviewer/" + name for name in ("agent.cordis.yml", "preset.yml")),
]
NOT_COVERED = [
    *("settings.yaml", "settings.yaml.imported", ".credentials.yaml", ".env", "sessions/package.json"),
    *(PROFILE + "plugins/a/" + name for name in ("index.js", "node_modules/x/package.json", ".git/package.json")),
]
WEB_PATCH = "profiles/web/cordis.patch.yml"
WEB = {"profiles/web/package.json": manifest(bundles=SHIPPED[:1]), WEB_PATCH: "[]\n"}


def take(store, home, *label, exclude=(), **settings):
    return snapshots.take(store, home, Settings(**settings), *label, exclude=exclude)


def ids(store, home):
    return [snapshot.id for snapshot in records.listed(store, home)]


def test_a_snapshot_holds_the_configuration_and_never_credentials(box, store):
    home = build(box.dsh_home, dict.fromkeys([*COVERED, *NOT_COVERED], "[]\n"))
    assert take(store, home, snapshot_exclude=()).files == sorted([PKG, PATCH, *COVERED])


def test_links_lead_a_snapshot_neither_to_credentials_nor_into_other_folders(box, store):
    home = build(box.dsh_home, {".credentials.yaml": "key: secret\n", PROFILE + "plugins/a/index.js": ""})
    link_file(box.dsh_home / "cordis.patch.yml", ".credentials.yaml")
    link_folder(box.dsh_home / PROFILE / "plugins/linked", box.write("plugin/package.json").parent)
    assert sorted(take(store, home).held) == [PATCH, PKG]


@pytest.mark.parametrize(
    ("exclusion", "left"),
    [("PACKAGE.json", [PATCH]), (PKG, [PATCH]), ("headless/package.json", [PATCH]), ("*.json", [PATCH, PKG])],
)
def test_an_exclusion_names_the_last_components_in_any_case(home, store, exclusion, left):
    assert take(store, home, exclude=[exclusion]).files == left


@pytest.mark.parametrize("flag", [["--exclude", "a,package.json"], ["--exclude=a,package.json"]])
def test_the_command_takes_both_forms_of_a_flag_and_exclusions_add_to_the_defaults(box, cli, flag):
    build(box.dsh_home, {"settings.yaml": "key: secret\n"})
    assert re.fullmatch(r"snapshot \d{8}-\d{6}-manual-\w+: 1 file\(s\)\n", cli("snapshot", *flag).stdout)


def test_each_file_has_its_checksum_and_the_label_is_kept(box, home, cli):
    taken = cli("snapshot", "升级前", "--json").data
    assert records.is_id(taken["id"])
    assert {file["rel"]: file["sha256"] for file in taken["files"]} == {
        name: hashlib.sha256((box.dsh_home / name).read_bytes()).hexdigest() for name in (PKG, PATCH)
    }
    assert cli("snapshots").stdout.split("\t")[::3] == [taken["id"], "升级前\n"]


def test_snapshots_share_unchanged_content_and_are_listed_newest_first(box, home, store):
    taken = [take(store, home).id for _ in range(3)]
    assert ids(store, home) == taken[::-1]
    assert store.value("SELECT count(*) FROM blobs") == 2


def test_a_snapshot_belongs_to_the_home_it_was_taken_from(box, home, store):
    taken = take(store, home)
    with pytest.raises(HandrailError, match="not-found"):
        snapshots.restore(store, build(box.home / "other"), None, taken.id)


def test_an_empty_snapshot_is_valid_but_a_mistyped_home_is_not(box, cli):
    assert "does not exist" in cli("snapshot").stderr
    box.dsh_home.mkdir()
    assert cli("snapshot").stdout.endswith(": 0 file(s)\n")


def test_a_snapshot_that_fails_leaves_nothing(home, store):
    with pytest.raises(HandrailError, match="no snapshot was taken"):
        take(store, home, max_file_bytes=10)
    assert (ids(store, home), list(journal.tail(store, None))) == ([], [])


def test_a_limit_is_kept_exactly_by_each_snapshot_and_what_goes_is_journalled(home, store):
    taken = [take(store, home, keep_snapshots=2).id for _ in range(4)]
    assert ids(store, home) == [taken[3], taken[2]]
    assert [entry.details["snapshots"] for entry in journal.tail(store, None, "prune")] == [taken[:1], taken[1:2]]


def test_the_flag_for_the_limit_prunes_at_once(home, store, cli):
    for _ in range(3):
        cli("snapshot", "--keep-snapshots=2")
    assert len(ids(store, home)) == 2


def test_the_default_limit_spares_what_is_under_a_week_old(home, store):
    for _ in range(12):
        take(store, home)
    assert len(ids(store, home)) == 12
    assert [alert.ref for alert in journal.tail(store, 1, journal.ALERT)] == ["high-snapshot-rate"]
    store.run("UPDATE snapshots SET at = ?", time.time() - 8 * 86400)
    take(store, home)
    assert len(ids(store, home)) == 10


def test_a_snapshot_is_compared_with_the_live_files_or_with_another(box, store):
    home = build(box.dsh_home, {"cordis.patch.yml": "[]\n"})
    first = take(store, home).id
    build(box.dsh_home, {"cordis.patch.yml": None, PATCH: SET, PROFILE + "cordis.yml": "[]\n"})
    live = compare(store, home, first)
    assert [(found.name, found.op) for found in live] == [
        ("cordis.patch.yml", "removed"),
        (PATCH, "modified"),
        (PROFILE + "cordis.yml", "added"),
    ]
    assert live[1].lines[1:] == ("-[]", "+- id: mark", "+  config: {a: 中文配置}")
    second = take(store, home).id
    assert (compare(store, home, first, second), compare(store, home, second)) == (live, [])


def test_a_comparison_shows_nothing_that_a_terminal_would_obey(box, home, cli):
    id = cli("snapshot", "--json").data["id"]
    assert cli("snapshots", "--diff", id).stdout == "no differences\n"
    build(box.dsh_home, {PATCH: "# \x1b[2J\n[]\n"})
    assert "+# \\x1b[2J" in cli("snapshots", "--diff", id).stdout


def test_a_start_marks_its_files_as_good_once_and_pruning_spares_them(box, home, store):
    good = snapshots.mark_good(store, home, Settings())
    assert snapshots.mark_good(store, home, Settings()).id == good.id
    build(box.dsh_home, {PATCH: SET})
    newest = [take(store, home, keep_snapshots=2).id for _ in range(3)][-1]
    assert ids(store, home) == [newest, good.id]
    assert snapshots.mark_good(store, home, Settings()).id == newest
    assert records.get(store, home, "last-known-good").id == newest


def test_a_start_without_a_plugin_is_not_good(box, home, store):
    good = snapshots.mark_good(store, home, Settings())
    build(box.dsh_home, CASES["bundle-missing"])
    assert snapshots.mark_good(store, home, Settings()) is None
    assert records.last_known_good(store, home).id == good.id


def test_a_broken_profile_keeps_its_good_files_while_another_moves_on(box, store):
    home = build(box.dsh_home, WEB)
    snapshots.mark_good(store, home, Settings())
    build(box.dsh_home, {PATCH: SET, WEB_PATCH: "- id: [\n"})
    good = snapshots.mark_good(store, home, Settings())
    assert [found.name for found in compare(store, home, good.id)] == [WEB_PATCH]
    assert snapshots.mark_good(store, home, Settings()).id == good.id


def test_the_model_gets_the_id_the_count_and_the_exclusions(home, store, actor):
    text = actor.tool("safety_snapshot", label=f"..{os.sep}x\n")["text"]
    assert text == f"snapshot {ids(store, home)[0]}: 2 files (excluded: settings.yaml, .credentials.yaml)"
