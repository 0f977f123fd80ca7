import json
import os
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from handrail.hosts.dsh.config import snapshots
from handrail.hosts.dsh.legacy import plugin_state
from handrail.store import journal, trash
from handrail.store import snapshots as records
from handrail.store.database import Store
from tests.support.dsh_homes import contents, link_file
from tests.support.faults import at_every_step, needs_fork

BEFORE, AFTER = "20261225-171618-before-install-nxhvzg", "20261225-171622-after_tuning-6e8hd1"
ORIGINS = {
    "20261225-171619-y9il4q": "old-build",
    "20261225-171621-y1vsbm": "docs/季度报告 final.md",
    "20261225-171621-6nk8ev": "deploy.sh",
    "20261225-171622-5l05oj": "notes.txt",
}
NOTES = "20261225-171622-5l05oj"
PKG = "profiles/web/package.json"


@pytest.fixture
def old(box):
    """A state folder that the JavaScript dsh-safety 0.2.1 wrote, moved into the box."""
    with tarfile.open(Path(__file__).with_name("legacy-state.tar")) as archive:
        archive.extractall(box.dsh_home, filter="tar")
    folder = box.dsh_home / ".dsh-safety"
    for name in ("journal.jsonl", "state.json"):
        edit(folder / name, lambda data: data.replace(b"/home/dev", box.home.as_posix().encode()))
    return folder


def edit(file, change):
    file.write_bytes(change(file.read_bytes()))


def edit_manifest(old, **fields):
    edit(old / "snapshots" / BEFORE / "manifest.json", lambda data: json.dumps(json.loads(data) | fields).encode())


def bring(store, old):
    return plugin_state.import_state(store, str(old.parent), str(old))


def ids(store, old):
    return [snapshot.id for snapshot in records.listed(store, str(old.parent))]


def each_line(change):
    return lambda data: b"".join(map(change, data.splitlines(keepends=True)))


@pytest.mark.parametrize(
    "tear",
    [
        pytest.param(lambda data: data, id="whole"),
        pytest.param(lambda data: data[:-40], id="last line cut short"),
        pytest.param(each_line(lambda line: line[: len(line) // 2] + line), id="each record after a torn one"),
        pytest.param(each_line(lambda line: line[:-2] + b"\n" + line), id="torn lines between"),
        pytest.param(each_line(lambda line: b'{"original": "' + "季".encode()[:2] + line), id="torn in a character"),
        pytest.param(each_line(lambda line: b'null\n[]\n{"kind": 5}\n\0\0\0' + line), id="not records"),
        pytest.param(lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"), id="saved by Notepad"),
    ],
)
def test_every_trash_entry_and_snapshot_comes_back_byte_for_byte(box, old, cli, tear):
    edit(old / "journal.jsonl", tear)
    original = contents(old)
    assert cli("import").returncode == 0
    for id, name in ORIGINS.items():
        item, place = old / "trash" / id, box.path(f"~/projects/shop/{name}")
        assert cli("undo", id).stdout == f"restored to: {place}\n"
        assert contents(place) == contents(item) if item.is_dir() else place.read_bytes() == item.read_bytes()
        assert (place.stat().st_mode, place.stat().st_mtime) == (item.stat().st_mode, item.stat().st_mtime)
    backup = cli("snapshots", "--backups", "--json").data[0]["id"]
    folders = {id: old / "snapshots" / id for id in (BEFORE, AFTER)} | {backup: next(old.glob("restored-from/*"))}
    for id, folder in folders.items():
        assert cli("restore", id, "--confirm").returncode == 0
        copies = {name: content for name, content in contents(folder).items() if name != "manifest.json"}
        assert copies.items() <= contents(box.dsh_home).items()
    assert contents(old) == original


def test_the_journal_the_alerts_and_the_counters_come_across(old, store):
    done = bring(store, old)
    assert (done.notes, done.refused) == ([], [])
    assert done.counts == {
        "trash": 4,
        "snapshots": 2,
        "backups": 1,
        "journal": 23,
        "audit": 17,
        "alerts": 1,
        "denials": 11,
        "approvals": 4,
    }
    first = next(journal.tail(store, None, "trash"))
    assert (first.at, first.ref, first.tool) == (1798218979.752, "20261225-171619-y9il4q", "safe_delete")
    assert trash.get(store, first.ref).deleted == first.at
    assert journal.blocks(store) == {"bash": 10, "write": 1}
    assert [snapshot.label for snapshot in records.listed(store, str(old.parent))] == [
        "after tuning",
        "before-install",
    ]


def test_a_second_import_brings_only_what_is_new(old, cli):
    cli("import")
    cli("undo", NOTES)
    assert cli("import").stdout.startswith("nothing new")
    edit(old / "journal.jsonl", lambda data: data + data.splitlines(keepends=True)[-1])
    assert {name: count for name, count in cli("import", "--json").data["counts"].items() if count} == {"journal": 1}
    assert len(cli("trash").stdout.splitlines()) == 3


@needs_fork
def test_an_import_that_is_killed_at_any_step_is_finished_by_the_next(box, old):
    for id in list(ORIGINS)[1:]:
        (old / "trash" / id).unlink()

    def imported():
        with Store(box.state) as store:
            assert bring(store, old).refused == []
            items = [contents(Path(trash.item(store, entry.id))) for entry in trash.entries(store)]
            records = [entry for entry in journal.tail(store, None) if entry.details.get("imported")]
            return items, ids(store, old), len(records), journal.blocks(store)

    whole = [contents(next(old.glob("trash/*")))], [AFTER, BEFORE], 40, {"bash": 10, "write": 1}
    for _ in at_every_step(box, imported, "kill"):
        assert imported() == whole


def test_status_points_to_the_import_until_it_is_done(old, cli):
    assert "handrail import" in cli("status").stdout
    cli("import", old.parent)
    assert "handrail import" not in cli("status").stdout


def test_old_grants_are_history_and_admit_nothing(box, old, cli, actor):
    victim = box.write("~/projects/shop/debug.log")
    edit(old / "state.json", lambda data: data.replace(b"1798219284402", b"9798219284402"))
    cli("import")
    assert cli("approvals").stdout == "no pending approvals\n"
    assert [cli("allow", id).returncode for id in ("f393ffd2", "65b89de6")] == [1, 1]
    assert not actor.tool("safe_delete", path=str(victim))["ok"]


def test_an_entry_that_the_journal_has_lost_is_kept_and_never_put_in_an_invented_place(box, old, store, cli):
    edit(old / "journal.jsonl", each_line(lambda line: line[:70] + b"\n" if NOTES.encode() in line else line))
    assert f"trash/{NOTES} is not in the journal" in cli("import").stdout
    assert trash.get(store, NOTES).origin is None
    assert Path(trash.item(store, NOTES)).read_bytes() == (old / "trash" / NOTES).read_bytes()
    assert (cli("undo", NOTES).returncode, os.listdir(box.project)) == (1, [])


def test_a_dangling_link_in_the_trash_stays_one(old, store):
    link_file(old / "trash" / NOTES, "gone.txt")
    bring(store, old)
    assert os.readlink(trash.take_back(store, NOTES)) == "gone.txt"


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda old: (old / "snapshots" / BEFORE / PKG).unlink(), id="copy missing"),
        pytest.param(lambda old: (old / "snapshots" / BEFORE / PKG).write_text("{}"), id="wrong checksum"),
        pytest.param(lambda old: (old / "snapshots" / BEFORE / "manifest.json").write_text("{"), id="bad manifest"),
        pytest.param(lambda old: edit_manifest(old, files=[{"rel": "../../x", "sha256": ""}]), id="leaves the home"),
        pytest.param(lambda old: edit_manifest(old, files=[{"rel": "/x", "sha256": ""}]), id="absolute"),
    ],
)
def test_an_unsound_snapshot_is_refused_and_the_rest_comes_in(old, store, cli, spoil):
    spoil(old)
    done = cli("import")
    assert (done.returncode, f"snapshots/{BEFORE}: " in done.stderr) == (1, True)
    assert (ids(store, old), trash.count(store)) == ([AFTER], 4)


@pytest.mark.parametrize("id", ["", "..", "other"])
def test_a_snapshot_goes_by_its_folders_name_whatever_its_manifest_says(old, store, id):
    edit_manifest(old, id=id)
    bring(store, old)
    assert ids(store, old) == [AFTER, BEFORE]


def test_a_manifest_written_on_windows_is_read(old, store):
    edit(old / "snapshots" / BEFORE / "manifest.json", lambda data: data.replace(b"/", b"\\\\"))
    bring(store, old)
    assert PKG in snapshots.verified(store, str(old.parent), BEFORE).files


def test_credentials_in_an_old_snapshot_are_left_out(old, store):
    (old / "snapshots" / BEFORE / "settings.yaml").write_text("key: secret")
    edit_manifest(old, files=[{"rel": "settings.yaml", "sha256": ""}])
    assert "settings.yaml may hold credentials" in bring(store, old).notes[0]
    assert snapshots.verified(store, str(old.parent), BEFORE).files == []


@pytest.mark.parametrize("copy", ["install-backups/{}/package.json", "recover-backups/{}/profile-package.json"])
def test_the_scripts_backups_restore_the_manifest_of_their_profile(box, old, cli, copy):
    box.write("~/.dsh/.dsh-safety/" + copy.format("20260101-120000"), '{"name": "dsh-profile-work"}')
    cli("import")
    cli("restore", "20260101-120000-" + copy.partition("/")[0], "--confirm")
    assert box.path("~/.dsh/profiles/work/package.json").read_text() == '{"name": "dsh-profile-work"}'


def test_leftovers_and_records_without_content_hold_nothing_up(box, old, store):
    for name in (".approval-lock/stamp", "state.json.tmp-1", "snapshots/baseline-1/meta.json"):
        box.write(f"~/.dsh/.dsh-safety/{name}", "{}")
    (old / "audit.jsonl.thresholds").write_text('{"blocksPerMin": 3}')
    done = bring(store, old)
    assert (done.refused, done.counts["snapshots"]) == ([], 2)
    assert ["nothing in it to restore" in done.notes[0], "blocksPerMin = 3" in done.notes[1]] == [True, True]


@pytest.mark.parametrize("state", ["", "{", "null", '{"approvals": null, "guard": {"blocks": {"bash": "x"}}}'])
def test_damaged_counters_hold_nothing_up(old, store, state):
    (old / "state.json").write_text(state)
    counts = bring(store, old).counts
    assert (counts["trash"], counts["approvals"], counts["denials"]) == (4, 0, 0)


@pytest.mark.parametrize("part", ["trash", "snapshots", "journal.jsonl", "state.json"])
def test_any_part_may_be_absent(old, store, part):
    shutil.move(old / part, old.parent)
    assert bring(store, old).refused == []


@pytest.mark.skipif(sys.platform == "win32", reason="the path must be foreign to this system")
def test_an_origin_from_another_system_is_noted_and_not_used(box, old, store):
    edit(old / "journal.jsonl", lambda data: data.replace(bytes(box.home), b"C:"))
    assert "no path on this system" in bring(store, old).notes[0]
    assert {entry.origin for entry in trash.entries(store)} == {None}


def test_a_folder_that_holds_no_state_is_an_error(box, cli):
    assert "not-found" in cli("import", box.project).stderr
