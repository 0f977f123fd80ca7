"""Snapshots, restores and recoveries that are killed, or whose I/O fails, at each step."""

import shutil

import pytest

from handrail.history.recovery import recover
from handrail.hosts.dsh.config import recovery, snapshots
from handrail.settings import Settings
from handrail.store import journal
from handrail.store import snapshots as records
from handrail.store.database import Store
from tests.support.dsh_homes import PATCH, PKG, build, contents
from tests.support.faults import at_every_step, every_fault, needs_fork

PRESET = ".agent-presets/reviewer/preset.yml"


def restoring(store, home):
    snapshots.restore(store, home, Settings(), "last-known-good", set_aside=True)


def recovering(store, home):
    recovery.carry_out(
        store, recovery.plan(store, home, recovery.RecoveryOptions(snapshot="last-known-good")), Settings()
    )


@pytest.fixture
def old_and_new(box):
    """Damage a home that has started: two files broken, one gone with its folders, and one added."""
    home = build(box.dsh_home, {PRESET: "name: reviewer\n"})
    good = contents(box.dsh_home)
    with Store(box.state) as store:
        snapshots.mark_good(store, home, Settings())
    build(box.dsh_home, {PKG: "{", PATCH: "- id: [\n", "cordis.patch.yml": ""})
    shutil.rmtree(box.dsh_home / ".agent-presets")
    return contents(box.dsh_home), good


def on_store(box, operation):
    def run():
        with Store(box.state) as store:
            operation(store, str(box.dsh_home))

    return run


@every_fault
@pytest.mark.parametrize("operation", [restoring, recovering])
def test_going_back_is_all_or_nothing_and_is_never_done_without_its_backup(box, old_and_new, operation, how):
    old, new = old_and_new
    home = str(box.dsh_home)
    for _ in at_every_step(box, on_store(box, operation), how):
        left = contents(box.dsh_home)
        assert all(left.get(name) in (old.get(name), new.get(name)) for name in old | new)
        with Store(box.state) as store:
            recover(store)
            backups = records.listed(store, home, backups=True)
            assert contents(box.dsh_home) == (new if backups else old)
            assert len([entry for entry in journal.tail(store, None) if "backup" in entry.details]) == len(backups)
    assert contents(box.dsh_home) == new


@needs_fork
def test_the_check_first_rolls_back_a_restore_that_was_killed(box, old_and_new, cli):
    for _ in at_every_step(box, on_store(box, restoring), "kill"):
        passed = cli("check").returncode == 0
        assert contents(box.dsh_home) == old_and_new[passed]


@every_fault
def test_a_snapshot_is_whole_or_absent(box, home, how):
    Store(box.state).close()
    for _ in at_every_step(box, on_store(box, lambda store, home: snapshots.take(store, home, Settings())), how):
        with Store(box.state) as store:
            taken = [snapshots.verified(store, home, found.id).files for found in records.listed(store, home)]
            assert taken in ([], [[PATCH, PKG]])
