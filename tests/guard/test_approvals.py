import json
import os
import time

import pytest

from handrail import Edit, HandrailError, Run
from handrail.guard import saving
from handrail.model import Permission
from handrail.store import approvals, trash
from tests.support.racing import race

pytestmark = pytest.mark.usefixtures("strict")


def kinds(box):
    return [entry["kind"] for entry in json.loads(box.handrail("journal", "--json").stdout)]


def test_a_grant_admits_the_call_once_and_every_step_is_journalled(world, actor):
    asked = actor.shell("rm ~/.bashrc")
    assert actor.shell("rm ~/.bashrc").request == asked.request
    assert f"handrail allow {asked.request}" in asked.message
    assert world.handrail("allow", asked.request).stdout.startswith(f"granted {asked.request}: delete ")
    assert [actor.shell("rm ~/.bashrc").decision for _ in range(2)] == ["allow", "ask"]
    assert {"audit", "safety-ask", "guard-block", "grant", "approval-consume"} <= set(kinds(world))


def test_an_approved_change_is_still_saved(world, actor):
    before = world.path("~/.bashrc").read_bytes()
    actor.guard.grant(actor.shell("rm ~/.bashrc").request, by="test")
    actor.shell("rm ~/.bashrc", world.path("~/.bashrc").unlink)
    world.handrail("rewind", "--yes")
    assert world.path("~/.bashrc").read_bytes() == before


@pytest.mark.parametrize(
    ("granted", "command", "allowed"),
    [
        (["~/.bashrc"], "rm ~/.bashrc", True),
        (["~/.bashrc"], "rm ~/.bashrc ~/Documents/thesis.tex", False),
        (["~/.ssh/id_ed25519"], "echo x > ~/.ssh/id_ed25519", False),
        (["~/.ssh/id_ed25519", "--kind", "write"], "echo x > ~/.ssh/id_ed25519", True),
        (["~/Documents", "--recursive"], "rm ~/Documents/photos/beach.jpg", True),
        (["~/Documents"], "mv ~/Documents .", True),
        (["~/Documents/photos"], "rm ~/Documents/thesis.tex", False),
        (["~/Documents", "--recursive"], "rm -rf ~/Documents", False),
    ],
)
def test_a_grant_covers_only_what_it_names(world, actor, granted, command, allowed):
    assert world.handrail("allow", "--path", *granted).returncode == 0
    assert actor.shell(command).allowed is allowed


@pytest.mark.parametrize(
    "command",
    [
        "rm ~/.bashrc ~/.ssh/id_ed25519; echo x > .mcp.json",
        'rm "$X"',
        "git reset --hard",
        "git stash drop",
        "rm -r drafts",
    ],
)
def test_granting_the_request_that_a_refusal_files_admits_the_call(world, actor, command):
    world.configure('mode = "cooperative"')
    actor.guard.grant(actor.shell(command).request, by="test")
    assert actor.shell(command).allowed


def test_no_request_is_filed_where_a_grant_would_not_help(world, actor):
    world.configure("maxFilesPerTurn = 1")
    actor.write("a")
    assert [actor.shell(command).request for command in ("rm -rf drafts", "rm ~/.bashrc")] == [None, None]
    assert approvals.live(actor.guard.store) == []


def test_a_grant_expires_and_can_be_revoked(world, actor):
    world.configure("approvalTtlMs = 1")
    first = actor.guard.grant(actor.shell("rm ~/.bashrc").request, by="test").id
    time.sleep(0.05)
    second = actor.shell("rm ~/.bashrc").request
    approvals.revoke(actor.guard.store, second, by="test")
    for id, error in ((first, "expired"), (second, "not-found"), ("unknown", "not-found")):
        with pytest.raises(HandrailError, match=f"^{error}"):
            actor.guard.grant(id, by="test")


def test_granting_again_restarts_the_clock(store):
    id = approvals.request(store, [Permission("delete", os.path.abspath("a"))], "", by="agent").id
    assert (
        approvals.grant(store, id, 60_000, by="test").expires < approvals.grant(store, id, 120_000, by="test").expires
    )


def test_old_requests_are_dropped_but_never_a_live_grant(store):
    ids = [approvals.request(store, [Permission("call", "first")], "", by="agent").id]
    approvals.grant(store, ids[0], 600_000, by="test")
    with store.transaction():
        ids += [approvals.request(store, [Permission("call", str(n))], "", by="agent").id for n in range(205)]
    assert [one.id for one in approvals.live(store)] == [ids[0], *ids[-200:]]


def test_a_call_that_the_host_asks_about_is_saved_before_the_answer(world, actor):
    before = world.path("~/.bashrc").read_bytes()
    verdict = actor.propose(Run("rm ~/.bashrc"), host_asks=True)
    world.path("~/.bashrc").unlink()
    actor.finish()
    assert (verdict.decision, approvals.get(actor.guard.store, verdict.request).state) == ("ask", "consumed")
    world.handrail("rewind", "--yes")
    assert world.path("~/.bashrc").read_bytes() == before


@pytest.mark.parametrize(
    "args", [["allow", "--path", "a"], ["delete", "--force", "../.bashrc"], ["rewind", "--yes"], ["budget", "--extend"]]
)
def test_the_cli_refuses_the_persons_commands_to_a_hosts_child_while_a_call_is_open(world, actor, args):
    host = actor.other(pid=os.getpid())
    host.write("new.txt")
    host.propose(Run("./something-unreadable"))
    refused = world.handrail(*args)
    assert (refused.returncode, "is for the person" in refused.stderr) == (1, True)
    host.finish()
    assert world.handrail(*args).returncode == 0


def test_24_processes_racing_for_one_grant_give_one_winner(world, actor):
    edit = Edit(str(world.path("~/.ssh/config")), "x")
    actor.guard.grant(actor.propose(edit).request, by="test")
    assert sorted(race(world, actor.agent, [edit] * 24)) == [("allow", None)] + [("ask", "protected")] * 23


def test_a_grant_is_given_back_when_its_call_cannot_be_saved_after_all(world, actor, monkeypatch):
    actor.guard.grant(actor.shell("rm ~/.bashrc").request, by="test")
    with monkeypatch.context() as broken:
        broken.setattr(saving, "before_call", lambda *_: 1 / 0)
        assert actor.shell("rm ~/.bashrc").rule == "guard-failed"
    assert actor.shell("rm ~/.bashrc").allowed


def test_a_grant_is_given_back_when_the_trash_fails(world, actor, monkeypatch):
    actor.guard.grant(actor.tool("safe_delete", path="~/.bashrc")["request"], by="test")
    with monkeypatch.context() as broken:
        broken.setattr(trash, "put", lambda *_, **__: os.stat(world.path("absent")))
        assert not actor.tool("safe_delete", path="~/.bashrc")["ok"]
    assert actor.tool("safe_delete", path="~/.bashrc")["ok"]
