"""The check and the recovery, against real DSH."""

import os
import re

import pytest

from handrail.hosts.dsh.config import shipped
from handrail.hosts.dsh.config.check import check
from handrail.hosts.dsh.config.composition import compose
from handrail.hosts.dsh.config.documents import read_yaml
from handrail.hosts.dsh.config.profiles import load_profile
from tests.support.dsh import Dsh, boot, run_dsh
from tests.support.dsh_homes import CASES, HEALTHY, PATCH, PKG, build, contents, observe, recorded
from tests.support.dsh_model import call
from tests.support.programs import require

pytestmark = pytest.mark.host


@pytest.fixture
def dsh_on_path(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(require("dsh")) + os.pathsep + os.environ["PATH"])


def test_every_profile_that_dsh_creates_passes_and_has_the_rows_that_the_check_assumes(box):
    for name, bundles in shipped.TEMPLATES.items():
        dump = box.write(f"{name}.yml", run_dsh(box, "--profile", name, "--dump-config").stdout)
        profile = load_profile(str(box.dsh_home), name)
        assert profile.bundles == list(bundles)
        assumed = {row.id: row.module for row in compose(profile.layers).inserted}
        assert {row["id"]: row["name"] for row in read_yaml(str(dump))}.items() <= assumed.items()
    assert check(str(box.dsh_home)).findings == ()


@pytest.mark.parametrize("case", ["duplicate-insert", "bundle-json-bom", "yaml-empty"])
def test_dsh_still_does_what_was_recorded(box, case):
    build(box.dsh_home, CASES[case])
    assert observe(box) == recorded()[case]


@pytest.mark.parametrize(
    ("case", "grade", "said"),
    [
        ("override", "harmless", ""),
        ("js-throws", "degraded", "nope is not defined"),
        ("config-invalid", "degraded", "invalid config"),
        ("apply-throws", "degraded", "apply failed"),
        ("bundle-for-another-dsh", "degraded", "mark is not loaded"),
        ("yaml-bad", "fatal", "bad indentation"),
    ],
)
def test_starting_a_copy_shows_what_only_running_can(box, dsh_on_path, cli, case, grade, said):
    build(box.dsh_home, CASES[case])
    before = contents(box.root)
    report = cli("check", "--boot", "--json").data
    causes = [found["cause"] for found in report["findings"] if found["check"] == "boot"]
    assert (report["grade"], len(causes), contents(box.root)) == (grade, bool(said), before)
    assert said in "".join(causes)


def test_every_profile_starts_on_a_copy_with_handrail_installed(box, dsh_on_path, cli):
    assert cli("install", "dsh").returncode == 0
    before = contents(box.root)
    assert cli("check", "--boot", "--json").data["passed"]
    assert contents(box.root) == before


def test_a_dsh_that_no_longer_starts_goes_back_to_its_last_good_start(box, home):
    assert box.handrail("install", "dsh").returncode == 0
    assert boot(box).returncode == 0
    good = contents(box.dsh_home)
    build(box.dsh_home, {PKG: good[PKG][:-20], PATCH: "[]\n- id: tools\n", "cordis.patch.yml": "# nothing\n"})
    assert boot(box).returncode != 0
    assert "last known good" in box.handrail("recover", "--apply").stdout
    assert observe(box) == recorded()["healthy"]
    assert (box.dsh_home / PKG).read_bytes() == good[PKG]


def test_the_model_checks_and_snapshots_and_restores_only_once_the_person_agrees(box):
    assert box.handrail("install", "dsh").returncode == 0
    with Dsh(box, sandbox="danger-full-access") as dsh:
        (taken,) = dsh.turn(call("safety_snapshot", label="mine"))
        restore = call("safety_restore", id=taken.text.split()[1].rstrip(":"), confirm=True)
        broken = box.write(f"~/.dsh/{PATCH}", "- id: [\n")
        checked, refused = dsh.turn(call("safety_check"), restore)
        assert (f"[FAIL] {PATCH}" in checked.text, broken.read_text()) == (True, "- id: [\n")
        assert box.handrail("allow", re.search(r"handrail allow (\w+)", refused.text)[1]).returncode == 0
        _, checked = dsh.turn(restore, call("safety_check"))
        assert checked.text.startswith("safety_check: PASS")


def test_a_dsh_that_never_started_with_handrail_is_mended_too(box):
    build(box.dsh_home, {PKG: HEALTHY[PKG][:-20]} | CASES["core-disabled"])
    assert boot(box).returncode != 0
    assert box.handrail("recover", "--apply").returncode == 0
    assert observe(box) == recorded()["healthy"]
