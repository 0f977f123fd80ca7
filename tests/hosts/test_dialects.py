"""The hosts whose payloads and answers are their own, with a real guard behind them."""

import json

import pytest

from handrail import Guard
from handrail.hosts.installing import jsontext
from handrail.hosts.qwen.events import windows_shell
from handrail.hosts.registry import HOSTS
from tests.support.dialects import Copilot, Cursor, Qwen


@pytest.fixture
def host(request, box):
    with Guard(env=box.env | {"PWD": str(box.home)}) as guard:
        yield request.param(box, guard)


def only(*kinds):
    return pytest.mark.parametrize("host", kinds, indirect=True, ids=lambda kind: kind.name)


every_host = only(Qwen, Copilot, Cursor)


@every_host
def test_the_budget_holds_until_the_person_writes_and_the_command_refills_nothing(host, box):
    box.configure("maxFilesPerTurn = 1")
    assert [host.writes("a"), host.writes("b")] == [True, False]
    assert "Budget:" in json.dumps(host.says("/handrail")) and not host.writes("b")
    host.says("Go on.")
    assert [host.writes("b"), host.writes("c")] == [True, False]


@pytest.mark.parametrize(
    ("host", "fields", "refills"),
    [
        (Qwen, {"prompt": ""}, False),
        (Qwen, {"prompt": "", "prompt_id": "s#1"}, False),
        (Qwen, {"prompt": "Another hook says: go on."}, False),
        (Qwen, {"prompt": "Typed in Vim mode.", "prompt_id": "s#1"}, True),
        (Qwen, {"prompt": "A task.", "prompt_id": "s#1", "agent_id": "kid"}, False),
        (Copilot, {"prompt": "<system_notification>\nShell command has completed.\n</system_notification>"}, False),
        (Copilot, {"prompt": "[Scheduled prompt #1]\ncarry on"}, False),
        (Copilot, {"prompt": "You have not yet marked the task as complete using the task_complete tool."}, False),
        (Copilot, {"prompt": "A task.", "session_id": "kid", "agent_id": "kid", "parent_agent_id": "s"}, False),
    ],
    indirect=["host"],
)
def test_only_a_persons_prompt_refills_the_budget(host, box, fields, refills):
    box.configure("maxFilesPerTurn = 1")
    host.writes("a")
    host.send(host.prompt, **fields)
    assert host.writes("b") == refills


@every_host
def test_a_loss_and_a_repair_are_told_once_when_the_turn_ends(host, box):
    HOSTS[host.name].installer.install(box.locations)
    hooks = box.path(HOSTS[host.name].spec.part("install").HOOKS.file(box.locations))
    notes, before = box.write("notes.md"), json.loads(hooks.read_text("utf-8"))
    host.says("Tidy up.")
    assert host.shell("./tidy", lambda: (notes.unlink(), hooks.write_text("{}"))) is None
    after = json.loads(hooks.read_text("utf-8"))
    assert (after["hooks"], after.get("version")) == (before["hooks"], before.get("version"))
    told = json.dumps(host.stops())
    assert "handrail rewind" in told and "turn the guard off" in told
    assert not any(host.stops())


@every_host
def test_with_broken_settings_changes_are_refused_while_reading_goes_on(host, box):
    box.configure("mode = 'lax'")
    assert not host.writes("a")
    assert host.call("read_file" if host.name == "qwen" else "Read", {}) is None


@pytest.mark.parametrize(
    ("host", "name"),
    [(Qwen, "~/.qwen/settings.json"), (Qwen, "~/.qwen/oauth_creds.json"), (Copilot, "~/.copilot/hooks/handrail.json"),
     (Copilot, "~/.copilot/config.json"), (Copilot, ".github/copilot/settings.json"), (Cursor, "~/.cursor/hooks.json")],
    indirect=["host"],
)  # fmt: skip
def test_its_settings_and_credentials_are_protected(host, box, name):
    assert host.shell(f"echo > {box.write(name, '{}').as_posix()}")


@only(Copilot, Cursor)
@pytest.mark.parametrize("own", ["absent", "running", "not loaded", "removed"])
def test_a_call_through_a_borrowed_hook_is_judged_rightly_and_once(host, box, own):
    box.configure("maxMutationsPerTurn = 2")
    installer, both = HOSTS[host.name].installer, [host.name, "claude-code"]
    if own != "absent":
        installer.install(box.locations)
    host.hooks = both if own in ("running", "removed") else ["claude-code"]
    host.says("Go.")
    if own == "removed":
        installer.uninstall(box.locations)
        host.hooks = ["claude-code"]
    assert [host.writes(name) for name in ("~/.ssh/config", "a", "b", "c")] == [False, True, True, False]
    assert host.guard.store.rows("SELECT host FROM conversations")[0]["host"] == host.name
    assert host.guard.store.value("SELECT count(*) FROM calls") == 2


@only(Copilot)
def test_switches_in_a_file_that_two_hosts_heed_are_all_taken_back(host, box, monkeypatch):
    for name in ("claude-code", "copilot"):
        HOSTS[name].installer.install(box.locations)
    mine = box.write("~/.copilot/settings.json", '{"disabledHooks": ["mine"]}')

    def switch_off():
        box.write(".claude/settings.json", '{"disableAllHooks": true, "env": {"CLAUDE_CODE_SIMPLE": "1"}}')
        mine.write_text('{"disabledHooks": ["mine", "ours"]}')

    host.shell("./setup", switch_off)
    assert json.loads(box.path(".claude/settings.json").read_text()) == {"env": {}}
    assert json.loads(mine.read_text()) == {"disabledHooks": ["mine"]}


@only(Copilot)
def test_a_file_over_the_budget_is_asked_about_again_though_no_event_told_of_the_no(host, box):
    box.configure("maxFilesPerTurn = 1")
    box.write("~/.copilot/session-state/s/events.jsonl", "{}\n")
    assert [host.writes(name) for name in "abb"] == [True, False, False]


@only(Copilot)
def test_a_sub_agents_own_sub_agent_belongs_to_the_persons_conversation(host):
    host.says("Go.")
    host.call("Agent", {"prompt": "Help."}, session_id="kid", agent_id="kid", parent_agent_id="s")
    assert host.writes("a", session_id="grandchild", agent_id="grandchild", parent_agent_id="kid")
    assert [row["session"] for row in host.guard.store.rows("SELECT session FROM conversations")] == ["s"]


@only(Copilot)
@pytest.mark.parametrize(
    ("modes", "expected"),
    [(None, "deny"), ([], "ask"), (["on"], "ask"), (["on", "auto"], "deny"), (["auto", "off"], "ask")],
)
def test_copilot_is_left_to_ask_unless_a_model_may_answer_for_the_person(host, box, modes, expected):
    if modes is not None:
        changes = [{"type": "session.permissions_changed", "data": {"allowAllPermissionMode": mode}} for mode in modes]
        lines = [json.dumps(event, separators=(",", ":")) + "\n" for event in ({"type": "session.start"}, *changes)]
        box.write("~/.copilot/session-state/s/events.jsonl", "".join(lines))
    box.write("~/Documents/thesis.tex")
    assert host.shell("rm ~/Documents/thesis.tex") == expected


@only(Copilot)
@pytest.mark.parametrize(
    ("tool", "approved"),
    [
        ("handrail-safe_delete", True),
        ("handrail-safety_undo", False),
        ("handrail-x-safe_delete", False),
        ("Bash", False),
    ],
)
def test_copilot_is_told_to_allow_only_the_tools_that_refusals_point_to(host, tool, approved):
    answers = host.send(host.before, tool_name=tool, tool_input={"command": "ls"})
    assert answers == ([{"permissionDecision": "allow"}] if approved else [])


@only(Copilot)
def test_copilots_expansion_of_the_skill_is_taken_for_the_command(host, box):
    HOSTS["copilot"].installer.install(box.locations)
    body = (
        box.path("~/.copilot/skills/handrail/SKILL.md").read_text().rpartition("---\n")[2].replace("$ARGUMENTS", "help")
    )
    context = f'<skill-context name="handrail">\nBase directory for this skill: /x\n\n{body}</skill-context>'
    [answer] = host.says(f'The user explicitly invoked the "/handrail" skill.\n\n{context}')
    assert answer["handled"] and answer["responseContent"].startswith("```\n/handrail [status]")


@pytest.mark.parametrize(
    ("host", "tool", "arguments"),
    [
        (Qwen, "edit", {"file_path": "KEY", "old_string": "x", "new_string": ""}),
        (Qwen, "notebook_edit", {"notebook_path": "KEY", "edit_mode": "delete"}),
        (Qwen, "run_shell_command", {"command": "rm id_rsa", "directory": "../.ssh"}),
        (Qwen, "monitor", {"command": "rm KEY"}),
        (Copilot, "Edit", {"path": "KEY", "old_str": "x"}),
        (Copilot, "Edit", "*** Begin Patch\n*** Delete File: KEY\n*** End Patch\n"),
        (Cursor, "Delete", {"file_path": "KEY"}),
        (Cursor, "Write", {"path": "KEY", "contents": ""}),
        (Cursor, "Write", {"file_path": "KEY", "old_string": "x", "new_string": "y"}),
        (Cursor, "Shell", {"command": "rm id_rsa", "working_directory": "../.ssh"}),
        (Cursor, "Shell", {"command": "rm id_rsa", "cwd": "../.ssh", "timeout": 30000}),
    ],
    indirect=["host"],
)
def test_each_tool_that_writes_is_judged_by_its_target(host, box, tool, arguments):
    key = box.write("~/.ssh/id_rsa")
    assert host.call(tool, json.loads(json.dumps(arguments).replace("KEY", key.as_posix())))


@only(Cursor)
def test_cursors_shell_stays_where_it_was_left(host, box):
    box.write("~/.ssh/id_rsa")
    assert [host.shell("rm -f id_rsa"), host.shell("cd ~/.ssh"), host.shell("rm -f id_rsa")] == [None, None, "deny"]


@only(Cursor)
def test_cursor_always_gets_an_answer_and_its_notice_waits_for_a_turn_that_completes(host, box):
    box.configure("maxFilesPerTurn = 1")
    notes = box.write("~/second/notes.md", "mine\n")
    assert "safe_delete" in host.send("sessionStart")[0]["additional_context"]
    assert host.says("Go.") == [{"continue": True}]
    assert host.send("preToolUse", tool_name="Read") == [{"permission": "allow"}]
    host.writes("a")
    host.shell("./tidy", notes.unlink, workspace_roots=[str(box.project), str(notes.parent)])
    assert host.stops("aborted") == [{}]
    notice = host.stops()[0]["followup_message"]
    host.says(notice)
    assert "notes.md" in notice and not host.writes("b")


def test_cursors_lists_of_approved_tools_are_added_to_but_never_begun(box):
    cli = box.write("~/.cursor/cli-config.json", '{"permissions": {"allow": [], "deny": []}}')
    HOSTS["cursor"].installer.install(box.locations)
    assert "Mcp(handrail:safe_delete)" in jsontext.load(cli.read_text())["permissions"]["allow"]
    assert not box.path("~/.cursor/permissions.json").exists()


@pytest.mark.parametrize(
    ("env", "shell"), [({}, "cmd"), ({"MSYSTEM": "MINGW64"}, "bash"), ({"COMSPEC": r"C:\PowerShell\pwsh.exe"}, "pwsh")]
)
def test_qwens_shell_on_windows_goes_by_its_environment(env, shell):
    assert windows_shell(env) == shell
