"""What version 0.1.0 installed into the hosts goes on guarding after the package is upgraded."""

import json
import sys
import tarfile
from pathlib import Path

import pytest

from handrail.hosts.dsh.repair import bundle_copy
from handrail.hosts.installing import commands, entries
from handrail.hosts.registry import HOSTS
from tests.support.dsh import Dsh, bash
from tests.support.hook_hosts import ClaudeCode, Codex, Gemini

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap and the lines for a POSIX shell")
HERE = Path(__file__).parent


def as_installed_then(box, name):
    text, python = (HERE / "settings-0.1.0.json").read_text(), commands.mcp_server("")["command"]
    text = text.replace("PYTHON", python).replace("CLIENT", commands.CLIENT).replace("STATE", str(box.state))
    return json.loads(text)[name]


def test_installing_again_moves_and_changes_no_hook_that_codex_has_trusted(box):
    then = as_installed_then(box, Codex.settings)
    path = box.write(Codex.settings, json.dumps(then))
    HOSTS["codex"].installer.install(box.locations)
    now = list(entries.our_entries(json.loads(path.read_text())))
    assert now[:6] == list(entries.our_entries(then))


@pytest.mark.host
@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini])
def test_the_earlier_hook_lines_guard_and_are_no_failure(box, kind):
    host, thesis = kind(box), box.write("~/Documents/thesis.tex")
    host.handrail("install", host.name)
    settings = json.loads("".join(line for line in box.path(host.settings).open() if "  // " not in line))
    box.write(host.settings, json.dumps(settings | as_installed_then(box, host.settings)))
    if kind is Codex:
        host.trust_hooks()
    host.turn(host.shell("rm -rf ~/Documents"), host.write("ran.txt"))
    assert thesis.exists() and box.path("ran.txt").exists()
    done = host.handrail("doctor")
    assert done.returncode == 0 and "would bring it up to date" in done.stdout


@pytest.mark.host
def test_the_earlier_bundle_guards_and_is_no_failure(box):
    installer, thesis = HOSTS["dsh"].installer, box.write("~/Documents/thesis.tex")
    installer.install(box.locations)
    with tarfile.open(HERE / "dsh" / "bundle-0.1.0.tar.xz") as bundle:
        bundle.extractall(bundle_copy(str(box.dsh_home)), filter="data")
    with Dsh(box, sandbox="danger-full-access") as dsh:
        dsh.turn(bash("rm -rf ~/Documents"), bash("touch ran.txt"))
    assert thesis.exists() and box.path("ran.txt").exists()
    assert installer.examine(box.locations) == [("sdk", None)]
