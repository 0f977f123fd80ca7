"""Installing a shim, what `doctor` says of it, and taking it out."""

import json
import sys

import pytest

from handrail.errors import HandrailError
from handrail.hosts.registry import HOSTS, SPECS
from handrail.settings import locate

SHIMS = {"opencode": "~/.config/opencode/plugins/handrail.js", "pi": "~/.pi/agent/extensions/handrail.js"}
PI_SETTINGS = "~/.pi/agent/settings.json"

every_host = pytest.mark.parametrize("host", SHIMS)


def home(box):
    paths = [path for path in box.home.rglob("*") if ".local" not in path.relative_to(box.home).parts]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def problem(box, host, **env):
    ((_, found),) = HOSTS[host].installer.examine(locate(box.env | env, hosts=SPECS), live=False)
    return found


@every_host
@pytest.mark.parametrize("settings", [None, '{\n\t"extensions": ["mine.ts"]\n}'])
def test_a_second_install_changes_nothing_and_uninstalling_leaves_no_trace(box, host, settings):
    if settings:
        box.write(PI_SETTINGS, settings)
    installer, before = HOSTS[host].installer, home(box)
    assert str(box.path(SHIMS[host])) in installer.plan(box.locations)
    installer.install(box.locations)
    assert installer.plan(box.locations) == [] and "nothing changed" in installer.install(box.locations)[0]
    assert problem(box, host) is None
    installer.uninstall(box.locations)
    assert home(box) == before
    assert installer.uninstall(box.locations) == ["Not installed; nothing changed."]


def test_settings_that_cannot_be_parsed_stop_the_install_with_nothing_written(box):
    box.write(PI_SETTINGS, '{"cut": ')
    before = home(box)
    with pytest.raises(HandrailError, match="not valid JSON"):
        HOSTS["pi"].installer.install(box.locations)
    assert home(box) == before


@every_host
@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda shim: shim.unlink(), "not installed"),
        (lambda shim: shim.write_bytes(b""), "has been changed"),
        (lambda shim: shim.write_bytes(shim.read_bytes()[:-9]), "has been changed"),
    ],
)
def test_doctor_finds_a_damaged_shim_and_install_fixes_it(box, host, damage, said):
    HOSTS[host].installer.install(box.locations)
    damage(box.path(SHIMS[host]))
    assert said in problem(box, host)
    HOSTS[host].installer.install(box.locations)
    assert problem(box, host) is None


@every_host
def test_doctor_finds_a_python_that_is_gone(box, host, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(box.path("gone/python")))
    HOSTS[host].installer.install(box.locations)
    assert "is gone" in problem(box, host)


def test_doctor_finds_the_variable_that_leaves_plugins_out(box):
    HOSTS["opencode"].installer.install(box.locations)
    assert "OPENCODE_PURE is set" in problem(box, "opencode", OPENCODE_PURE="true")


@pytest.mark.parametrize(
    ("name", "entry", "is_off"),
    [
        (PI_SETTINGS, "-extensions/handrail.js", True),
        (PI_SETTINGS, "!**", True),
        (PI_SETTINGS, "!*.ts", False),
        (".pi/settings.json", "-~/.pi/agent/extensions/handrail.js", True),
        (".pi/settings.json", "!**", False),
    ],
)
def test_doctor_finds_an_entry_that_excludes_the_shim(box, monkeypatch, name, entry, is_off):
    monkeypatch.chdir(box.project)
    HOSTS["pi"].installer.install(box.locations)
    box.write(name, json.dumps({"extensions": [entry]}))
    assert ("switched off" in (problem(box, "pi") or "")) == is_off
