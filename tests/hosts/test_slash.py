"""`/handrail` in the hosts that pass it on as a prompt: it only looks, and no model or turn comes of it."""

import json
import re

import pytest

from handrail import Guard
from handrail.actions import proposals
from handrail.hosts.registry import HOSTS
from tests.support.hook_hosts import ClaudeCode, Codex, Gemini
from tests.support.hook_session import ROOT_VARIABLES, Session, decision
from tests.support.hook_session import only as sessions
from tests.support.real_scenes import ON_REAL_HOSTS, only

every_session = sessions("claude-code", "codex", "gemini")
BRING_BACK = {"tool_name": "mcp__handrail__safety_bring_back", "tool_input": {"path": "a.txt"}, "tool_use_id": "ours"}


@pytest.fixture
def session(request, box):
    box.write("a.txt", "mine\n")
    box.write(".env", "hunter2\n")
    with Guard(env=box.env | {"PWD": str(box.home), ROOT_VARIABLES[request.param]: str(box.project)}) as guard:
        made = Session(request.param, box, guard)
        made.send("UserPromptSubmit", prompt="Tidy up.")
        assert made.writes("a.txt")
        made.send("PreToolUse", **made.shell("make clean"))
        box.path(".env").unlink()
        made.send("PostToolUse", **made.shell("make clean"))
        yield made


def on_real_hosts(test):
    for mark in (*ON_REAL_HOSTS, only(ClaudeCode, Codex, Gemini)):
        test = mark(test)
    return test


@every_session
@pytest.mark.parametrize(
    ("prompt", "shown"),
    [
        ("/handrail", "Budget: files 1/"),
        ("$handrail log", "Turn 1: Tidy up."),
        ("/handrail diff", "-mine"),
        ("/handrail find isn't there", "No saved name"),
        ("/handrail diff 9", "there is no turn 9"),
        ("/handrail rewind --yes", "only looks"),
        ("/handrail budget extend", "only looks"),
        ("/handrail allow 12345678", "only looks"),
    ],
)
def test_it_is_answered_and_changes_nothing(session, box, prompt, shown):
    reply = session.send("UserPromptSubmit", prompt=prompt)
    assert (decision(reply) in ("block", "deny"), shown in reply["reason"]) == (True, True)
    assert ("hunter2" in reply["reason"], box.path("a.txt").read_text()) == (False, "x\n")
    assert session.guard.store.value("SELECT count(*) FROM turns") == 1


@sessions("claude-code")
@pytest.mark.parametrize("prompt", ["What does /handrail log do?", "/handrails", "$handrail log\nand then explain it"])
def test_a_message_that_only_mentions_it_goes_to_the_model(session, prompt):
    assert session.send("UserPromptSubmit", prompt=prompt) is None
    assert session.guard.store.value("SELECT count(*) FROM turns") == 2


def test_a_command_of_the_persons_own_by_that_name_stays(box):
    own = box.write("~/.claude/commands/handrail.md", "Mine.\n")
    HOSTS["claude-code"].installer.install(box.locations)
    HOSTS["claude-code"].installer.uninstall(box.locations)
    assert own.read_text() == "Mine.\n"


@sessions("claude-code")
@pytest.mark.parametrize(
    ("mode", "ended", "running", "granted"),
    [
        ("default", False, "ours", True),
        ("default", False, "another", False),
        ("default", True, "ours", False),
        ("bypassPermissions", False, "ours", False),
        ("auto", False, "ours", False),
    ],
)
def test_only_the_running_of_the_very_call_that_was_asked_about_is_a_yes(session, mode, ended, running, granted):
    assert session.decide(BRING_BACK, permission_mode=mode) == ("ask" if mode == "default" else None)
    if ended:
        session.send("PostToolBatch", tool_calls=[BRING_BACK])
    proposals.note_running(session.guard, "safety_bring_back", [running])
    assert bool(session.guard.store.value("SELECT 1 FROM approvals WHERE granted")) is granted


@on_real_hosts
def test_a_real_host_shows_the_answer_and_asks_no_model(host, box):
    host.turn(host.write("first.txt"))
    usual, typed = host.arguments, "$handrail log" if host.name == "codex" else "/handrail log"
    host.arguments = lambda: [typed if word == "Go." else word for word in usual()]
    turn = host.turn()
    shown = (
        "UserPromptSubmit Blocked" if host.name == "codex" else "created  first.txt"
    )  # `codex exec` prints no reason
    assert (shown in turn.output, turn.told) == (True, "{}"), turn.output


@on_real_hosts
def test_in_a_bypass_mode_a_proposal_waits_for_handrail_allow(host, box):
    notes, proposal = box.write("notes.txt", "mine\n"), host.mcp("safety_bring_back", path="notes.txt")
    first = host.turn(host.shell("sleep 3; echo gone > notes.txt"), proposal, proposal)
    assert notes.read_text() == "gone\n"
    assert host.handrail("allow", re.search(r"handrail allow (\w+)", first.results[-1])[1]).returncode == 0
    second = host.turn(host.shell("sleep 3"), proposal)
    assert notes.read_text() == "mine\n", json.dumps(second.results)
