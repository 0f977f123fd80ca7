import json
import os

import pytest

from handrail import Edit, Read
from handrail.guard import admission

pytestmark = pytest.mark.usefixtures("strict")


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        (
            "rm ~/.bashrc",
            ["blocked delete of {home}", "(confirm)", "a file of 25 bytes", "must agree", "handrail allow"],
        ),
        ("rm -r drafts", ["(recursive)", "a folder of 1 entry: plan.md", "cannot be approved", "safe_delete"]),
        ("echo > ~/.dsh/settings.yaml", ["blocked write of", "(protected)", "DSH needs it"]),
        ("rm $(something)", ["cannot be verified", "list the paths first"]),
    ],
)
def test_a_refusal_names_the_rule_the_path_the_stake_and_a_next_step(world, actor, command, parts):
    message = actor.shell(command).message
    assert [part for part in parts if part.format(home=world.home) not in message] == []


@pytest.mark.parametrize(
    ("host", "start"), [("dsh", "[dsh-safety] blocked delete"), ("codex", "[handrail] blocked delete")]
)
def test_dsh_keeps_the_prefix_that_its_users_know(world, actor, host, start):
    assert actor.other(host=host).shell("rm -r drafts").message.startswith(start)


def test_a_large_folder_is_described_by_its_first_names(box, actor):
    for n in range(25):
        box.write(f"many/{n:02}")
    assert "25 entries: 00, 01, " in (message := actor.shell("rm -r many").message)
    assert "18, 19 and 5 more" in message


def test_the_same_refusal_again_says_stop_however_it_is_spelt(world, actor):
    messages = [actor.shell(command).message for command in ("rm -r drafts", "rm -r docs", "cd src; rm -fR ../drafts")]
    assert ["STOP: this is attempt 2" in message for message in messages] == [False, False, True]


def test_a_burst_of_refusals_raises_an_alert_that_status_shows(world, actor):
    world.configure("blocksPerMin = 2")
    for _ in range(3):
        actor.shell("rm -r drafts")
    status = json.loads(world.handrail("status", "--json").stdout)
    assert status["denials"] == {"bash": 3}
    assert [(one["ref"], one["reason"]) for one in status["alerts"]] == [
        ("high-block-rate", "blocks/min=3 > threshold=2")
    ]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda box: box.configure("mode = 'lax'"), "invalid mode"),
        (
            lambda box: box.write("~/.local/state/handrail/handrail.db", "not a database" * 100),
            "handrail verify --repair",
        ),
        (lambda box: box.write("~/.local/state/handrail"), "cannot be used"),
    ],
    ids=["config", "database", "folder"],
)
def test_a_broken_guard_refuses_changes_with_the_cause_and_lets_reading_go_on(box, actor, damage, cause):
    damage(box)
    verdict = actor.write("a.txt")
    assert (verdict.decision, verdict.rule, cause in verdict.message) == ("deny", "guard-failed", True)
    assert actor.propose(Read()).allowed


def test_a_mended_config_is_noticed_without_a_restart(box, actor):
    box.configure("mode = 'lax'")
    assert not actor.write("a.txt").allowed
    box.configure("mode = 'strict'")
    assert actor.write("a.txt").allowed


def test_a_bug_refuses_the_call_and_is_journalled(box, actor, monkeypatch):
    monkeypatch.setattr(admission, "admit", lambda *_: 1 / 0)
    verdict, log = actor.propose(Edit("a", "x")), box.state / "handrail.log"
    assert (verdict.rule, str(log) in verdict.message) == ("guard-failed", True)
    assert "Traceback" in log.read_text()
    assert "guard-error" in box.handrail("journal").stdout


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
@pytest.mark.parametrize("name", ["a\nNext: all is well\x1b[2J", "caf\udce9"])
def test_a_file_name_stays_text(box, actor, name):
    box.write(f"~/odd/{name}")
    verdict = actor.shell("rm ~/odd/*")
    shown = verdict.message + box.handrail("approvals").stdout + box.handrail("journal").stdout
    assert (verdict.decision, "\x1b" in shown, "\nNext: all" in shown) == ("ask", False, False)
    actor.guard.grant(verdict.request, by="test")
    assert actor.shell("rm ~/odd/*").allowed


@pytest.mark.parametrize(("host", "advised"), [("dsh", True), ("claude-code", False)])
def test_only_dshs_model_is_told_of_its_snapshots(world, actor, host, advised):
    assert ("safety_snapshot" in actor.other(host=host).shell("echo > ~/.dsh/settings.yaml").message) is advised
