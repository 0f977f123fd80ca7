"""Names, defaults and limits that users of the JavaScript dsh-safety rely on."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest

from handrail import Edit
from handrail.cli.main import run
from handrail.hosts.dsh import sidecar
from handrail.hosts.dsh.tools import ADVICE
from handrail.model import Permission
from handrail.render.guidance import guidance
from handrail.serve import tools
from handrail.settings import Settings
from handrail.store import approvals, journal, trash

pytestmark = pytest.mark.usefixtures("strict")


def printed(capsys, *args):
    assert run(args) == 0
    return capsys.readouterr().out


def test_the_tools_keep_their_parameters():
    story = dict.fromkeys(("what", "why", "consequence", "alternative"), "string")
    declared = {
        tool["name"]: {
            name + "*" * (name in tool["parameters"].get("required", ())): parameter["type"]
            for name, parameter in tool["parameters"]["properties"].items()
        }
        for tool in map(tools.declared, sidecar.TOOLS.values())
    }
    assert declared == {
        "safe_delete": {"path": "string", "paths": "array", "force": "boolean", "preview": "boolean"},
        "safety_ask": {"path*": "string", "kind": "string", "recursive": "boolean", **story},
        "safety_trash": {"limit": "integer"},
        "safety_undo": {"id*": "string"},
        "safety_history": {
            "text": "string",
            "path": "string",
            **dict.fromkeys(("version", "turn", "limit"), "integer"),
        },
        "safety_bring_back": {"path*": "string", "version": "integer", "turn": "integer"},
        "safety_journal": {"n": "integer"},
        "safety_snapshot": {"label": "string"},
        "safety_restore": {"id*": "string", "confirm*": "boolean"},
        "safety_check": {},
        "safety_status": {},
    }


def test_the_guidance_gives_the_rules_the_conduct_and_the_routine():
    parts = ["enforced", "Protected", "preview", "consequence", "wait for consent", "no other tool", "cannot grant"]
    parts += [name for name in sidecar.TOOLS if name != "safety_journal"]
    assert [part for part in parts if part not in (guidance(Settings(preset="strict")) + ADVICE)] == []


def test_the_dsh_home_is_the_flag_then_the_setting_then_the_variable_then_the_default(box, capsys, monkeypatch):
    def home(*flag):
        return json.loads(printed(capsys, "status", "--json", *flag))["home"]

    monkeypatch.delenv("DSH_HOME")
    assert home() == str(box.path("~/.dsh"))
    monkeypatch.setenv("DSH_HOME", str(box.path("~/variable")))
    assert home() == str(box.path("~/variable"))
    box.configure("home = '~/setting'")
    assert (home(), home("--home", "flag")) == (str(box.path("~/setting")), str(box.path("flag")))


@pytest.mark.parametrize("prefix", ["~/.local/lib", "~/AppData/Roaming/npm"])
def test_an_npm_install_of_dsh_is_protected(box, actor, prefix):
    assert actor.write(str(box.write(f"{prefix}/node_modules/@deepseek-ai/dsh/lib/bin.js"))).rule == "protected"


@pytest.mark.skipif(os.name != "nt", reason="only Windows ignores case")
def test_windows_ignores_case_in_zones_and_in_the_budget(box, actor):
    box.configure("maxFilesPerTurn = 1")
    assert actor.propose(Edit(str(box.path("~/.DSH/Settings.YAML")), "x")).rule == "protected"
    assert [actor.write(name).allowed for name in ("Notes.txt", "NOTES.TXT")] == [True, True]


def test_an_approval_records_who_and_when_and_its_revoking_is_journalled(world, actor, capsys):
    used, revoked = (actor.shell(f"rm {path}").request for path in ("~/.bashrc", "~/Documents/thesis.tex"))
    assert re.search(r"delete .*\.bashrc .*expires \d{4}", printed(capsys, "allow", used))
    actor.shell("rm ~/.bashrc")
    printed(capsys, "revoke", revoked)
    one, other = (approvals.get(actor.guard.store, id) for id in (used, revoked))
    assert (one.requested_by, one.granted_by) == ("agent", "cli-user")
    assert one.created <= one.granted <= one.consumed <= other.revoked
    assert [entry.ref for entry in journal.tail(actor.guard.store, None, "revoke")] == [revoked]


def test_the_newest_250_finished_approvals_are_kept(store):
    with store.transaction():
        for n in range(260):
            approvals.revoke(
                store, approvals.request(store, [Permission("call", str(n))], "", by="agent").id, by="test"
            )
        approvals.request(store, [Permission("call", "open")], "", by="agent")
    assert {one.needs[0].target for one in approvals.history(store)} == {*map(str, range(10, 260)), "open"}


def test_grants_made_at_the_same_time_all_count(box):
    with ThreadPoolExecutor(8) as pool:
        done = list(pool.map(lambda n: box.handrail("allow", "--path", f"~/{n}"), range(8)))
    assert [one.stderr for one in done] == [""] * 8
    assert box.handrail("approvals").stdout.count("GRANTED") == 8


def test_the_trash_lists_50_by_default(box, store, actor, capsys):
    for n in range(51):
        trash.put(store, box.write(str(n)), by="user")
    assert len(printed(capsys, "trash").splitlines()) == 50
    assert actor.tool("safety_trash")["text"].splitlines()[50:] == ["1 more"]


def test_turning_the_audit_off_leaves_the_other_logging_on(world, actor):
    world.configure("audit = false")
    actor.shell("rm ~/.bashrc")
    assert {entry.kind for entry in journal.tail(actor.guard.store, None)} == {"safety-ask", "guard-block"}


@pytest.mark.parametrize(
    ("kind", "most", "alert"),
    [
        ("guard-block", 10, "high-block-rate"),
        ("guard-block", 100, "high-block-rate-hour"),
        ("trash", 5, "high-delete-rate"),
        ("trash", 20, "high-delete-rate-hour"),
        ("snapshot", 10, "high-snapshot-rate"),
    ],
)
def test_a_rate_strictly_above_its_threshold_raises_its_alert(store, kind, most, alert):
    def alerts_after(count):
        with store.transaction():
            for _ in range(count):
                journal.add(store, kind)
            journal.raise_alerts(store, Settings())
        return [name for entry in journal.tail(store, 1, journal.ALERT) for name in entry.ref.split(";")]

    assert (alert in alerts_after(most), alert in alerts_after(1)) == (False, True)


def test_policy_shows_the_special_mounts(capsys, monkeypatch):
    mounts = {
        "/mnt/remote": ("fuse.sshfs", "rw", "fuse"),
        "/var/lib/docker/overlay2": ("overlay", "rw", "docker"),
        "/mnt/c": ("9p", "rw", "wsl"),
        "/media/disc": ("iso9660", "nosuid,ro", "read-only"),
        "/": ("ext4", "rw,errors=remount-ro", None),
    }
    table = [SimpleNamespace(mountpoint=path, fstype=kind, opts=opts) for path, (kind, opts, _) in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
    shown = json.loads(printed(capsys, "policy", "--json"))["special_mounts"]
    assert shown == [{"path": path, "kind": kind} for path, (*_, kind) in mounts.items() if kind]
