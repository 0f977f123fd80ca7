"""Answering hook events, with a real guard behind them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from handrail import Guard
from handrail.hosts.launch import host_process
from tests.support.hook_session import ROOT_VARIABLES, Session, decision, only

every_host = only("claude-code", "codex", "gemini")


@pytest.fixture
def session(request, box):
    with Guard(env=box.env | {"PWD": str(box.home), ROOT_VARIABLES[request.param]: str(box.project)}) as guard:
        yield Session(request.param, box, guard)


@every_host
def test_every_recorded_payload_is_handled_without_an_error(session, box):
    box.configure("maxFilesPerTurn = 100\nmaxMutationsPerTurn = 100")
    box.path("sub").mkdir()
    refused = []
    for line in (Path(__file__).parent / "payloads" / f"{session.host}.jsonl").read_text("utf-8").splitlines():
        pre = json.loads(line)["hook_event_name"] in ("PreToolUse", "BeforeTool")
        reply = json.dumps(session.raw(line.replace("/home/dev", box.home.as_posix()).encode(), pre=pre))
        assert "guard-failed" not in reply and "not working" not in reply, line
        if "ecision" in reply:
            refused.append(json.dumps(json.loads(line)["tool_input"]))
    # The recordings also try the hosts' off-switches, and open a shell that can be typed into.
    risky = (".claude/settings", ".codex/", ".gemini/", "bash --norc")
    assert [call for call in refused if not any(word in call for word in risky)] == []


@every_host
@pytest.mark.parametrize(
    "payload", [b"", b'{"hook_event_name": "PreToolUse", "tool_na', b"hello", b"[]", b"{}", b"\xff", b"[" * 100_000],
    ids=["empty", "cut short", "text", "a list", "no event", "not UTF-8", "too deep"],
)  # fmt: skip
def test_unreadable_input_refuses_a_call_with_the_cause_and_blocks_nothing_else(session, payload):
    reply = session.raw(payload)
    assert decision(reply) == "deny"
    assert "the hook's input" in json.dumps(reply)
    assert list(session.raw(payload, pre=False)) == ["systemMessage"]


@every_host
def test_a_call_that_names_no_tool_is_refused(session):
    assert session.decide({}) == "deny"


@every_host
def test_a_harmless_call_gets_no_answer_at_all(session):
    assert session.send("PreToolUse", **session.shell("echo 你好")) is None


@every_host
def test_what_needs_approval_is_asked_only_where_asking_is_reliable(session, box):
    box.write("~/Documents/thesis.tex")
    reply = session.send("PreToolUse", **session.shell("rm ~/Documents/thesis.tex"))
    assert decision(reply) == ("ask" if session.host == "claude-code" else "deny")
    assert "thesis.tex" in json.dumps(reply) and "handrail allow" in json.dumps(reply)


@every_host
def test_with_broken_settings_changes_are_refused_while_reading_and_talking_go_on(session, box):
    box.configure("mode = 'lax'")
    for event in ("SessionStart", "UserPromptSubmit"):
        reply = session.send(event, prompt="Hi")
        assert list(reply) == ["systemMessage"] and "config.toml" in reply["systemMessage"]
    assert session.decide(session.write("a")) == "deny"
    assert session.decide({"tool_name": "Read" if session.host == "claude-code" else "read_file"}) is None


@every_host
def test_the_model_gets_the_guidance_when_a_session_starts(session):
    told = session.send("SessionStart")["hookSpecificOutput"]
    assert told["hookEventName"] == "SessionStart" and "safe_delete" in told["additionalContext"]


@every_host
def test_the_workspace_is_the_project_root_wherever_the_agent_has_gone(session, box):
    box.write("a")
    box.path("sub").mkdir()
    assert session.decide(session.shell("rm ../a"), cwd=str(box.path("sub"))) is None


@every_host
def test_a_persons_message_refills_the_budget(session, box):
    box.configure("maxFilesPerTurn = 1")
    assert [session.writes("a"), session.writes("b")] == [True, False]
    session.send("UserPromptSubmit", prompt="Go on.")
    assert [session.writes("b"), session.writes("c")] == [True, False]


@only("claude-code")
@pytest.mark.parametrize("scope", ["agent", "request"])
def test_a_task_notice_refills_nothing(session, box, scope):
    box.configure(f"maxFilesPerTurn = 1\nbudgetScope = '{scope}'")
    session.writes("a")
    session.send("Stop")
    session.send("UserPromptSubmit", prompt="<task-notification>\ndone", prompt_id="new")
    assert not session.writes("b")


@every_host
@pytest.mark.parametrize("ran", [True, False])
def test_a_call_with_no_post_event_is_settled_against_the_disk(session, box, ran):
    box.configure("maxFilesPerTurn = 1")
    session.decide(session.write("a"))
    if ran:
        box.write("a")
    session.send("Stop")
    assert session.writes("b") == (not ran)


@only("claude-code")
def test_a_call_that_claude_code_refused_gives_its_budget_back_after_the_batch(session, box):
    box.configure("maxFilesPerTurn = 1")
    session.decide(session.write("a"))
    session.send("PostToolBatch", tool_calls=[session.write("a")])
    assert session.writes("b")


@only("codex")
def test_a_patch_that_codex_announces_twice_is_charged_once(session, box):
    box.configure("maxMutationsPerTurn = 2")
    outer = session.shell(f"apply_patch <<'EOF'\n{session.write('a')['tool_input']['command']}\nEOF")
    inner = session.write("a") | {"parent_tool_use_id": outer["tool_use_id"]}
    assert [session.decide(outer), session.decide(inner)] == [None, None]
    box.write("a")
    session.send("PostToolUse", **inner)
    assert [session.writes("b"), session.writes("c")] == [True, False]


@only("codex")
def test_a_patch_whose_outer_call_was_never_judged_is_judged_itself(session):
    assert session.decide(session.write("~/.ssh/config"), parent_tool_use_id="unseen") == "deny"


@only("claude-code")
@pytest.mark.parametrize(("uncommitted", "expected"), [(False, None), (True, "ask")])
def test_removing_a_worktree_is_judged_by_what_would_be_lost(session, box, uncommitted, expected):
    box.git("init", "-q")
    box.git("commit", "-q", "--allow-empty", "-m", "Start")
    box.git("worktree", "add", "-q", ".claude/worktrees/my try", "-b", "try")
    if uncommitted:
        box.write(".claude/worktrees/my try/draft.md")
    call = {"tool_name": "ExitWorktree", "tool_input": {"action": "remove", "discard_changes": True}}
    assert session.decide(call, cwd=str(box.path(".claude/worktrees/my try"))) == expected


@every_host
def test_the_person_hears_of_a_loss_when_the_turn_ends_and_the_model_of_a_rewind(session, box):
    notes = box.write("notes.md")
    session.send("UserPromptSubmit", prompt="Tidy up.")
    assert session.decide(session.shell("rm notes.md")) is None
    notes.unlink()
    session.send("PostToolUse", **session.shell("rm notes.md"))
    notice = session.send("Stop")
    assert list(notice) == ["systemMessage"] and "handrail rewind" in notice["systemMessage"]

    assert box.handrail("rewind", "--yes").returncode == 0
    assert "notes.md" in session.send("UserPromptSubmit", prompt="Again.")["hookSpecificOutput"]["additionalContext"]
    assert session.send("Stop") is None


@pytest.mark.skipif(sys.platform != "linux", reason="needs sh and timeout")
def test_the_host_is_found_above_shells_and_timeout():
    child = f"{sys.executable} -c 'import os; print(os.getppid(), flush=True); input()'"
    argv = ["sh", "-c", f"timeout 60 {child} || exit 2"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        parent = int(shell.stdout.readline())
        assert host_process(parent).pid == os.getpid()
        shell.communicate(b"\n")
    assert host_process(parent).pid is None


@only("claude-code")
@pytest.mark.parametrize(
    ("mode", "expected"),
    [("default", "ask"), ("acceptEdits", "ask"), ("auto", "deny"), ("bypassPermissions", "deny"), (None, "deny")],
)
def test_claude_code_is_left_to_ask_only_in_a_mode_where_it_surely_would(session, mode, expected):
    assert session.decide(session.write(".claude/settings.local.json"), permission_mode=mode) == expected


@only("claude-code")
@pytest.mark.parametrize("told_by", ["CronCreate", "ScheduleWakeup", "Stop", "file"])
def test_a_prompt_that_the_model_scheduled_refills_nothing(session, box, told_by):
    box.configure("maxFilesPerTurn = 1")
    prompt = "Carry on. " * 200
    session.writes("a")
    if told_by == "Stop":
        session.send("Stop", session_crons=[{"prompt": prompt[:1000] + "… [+1000 chars]"}])
    elif told_by == "file":
        box.write(".claude/scheduled_tasks.json", json.dumps({"tasks": [{"prompt": prompt}]}))
    else:
        assert session.decide({"tool_name": told_by, "tool_input": {"prompt": prompt}}) is None
    session.send("UserPromptSubmit", prompt=prompt)
    assert not session.writes("b")
    session.send("UserPromptSubmit", prompt="Go on.")
    assert session.writes("b")


@only("claude-code")
def test_the_words_of_a_prompt_that_is_no_longer_scheduled_are_the_persons_again(session, box):
    box.configure("maxFilesPerTurn = 1")
    session.writes("a")
    session.send("Stop", session_crons=[{"prompt": "Go on."}])
    session.send("Stop", session_crons=[])
    session.send("UserPromptSubmit", prompt="Go on.")
    assert session.writes("b")


@only("claude-code")
def test_a_call_under_an_unknown_event_is_refused_with_the_reason(session):
    reply = session.raw(b'{"hook_event_name": "beforeCall", "tool_name": "Bash"}')
    assert decision(reply) == "deny" and "'beforeCall', which is not known" in json.dumps(reply)
