"""The guard stays on: what a call does to the hooks is taken back, and what the person does is not."""

import json
import os
import re
import shutil
import tomllib

import pytest

from handrail import Guard
from handrail.hosts.installing import entries, jsontext
from handrail.hosts.installing.formats import TOML
from handrail.hosts.registry import HOSTS
from tests.support.hook_session import ROOT_VARIABLES, Session, only

HOOK_FILES = {
    "claude-code": "~/.claude/settings.json",
    "codex": "~/.codex/hooks.json",
    "gemini": "~/.gemini/settings.json",
}
CONFIG = "~/.codex/config.toml"
PATCH = "~/.dsh/cordis.patch.yml"
every_host = only(*HOOK_FILES)


@pytest.fixture
def session(request, box, monkeypatch):
    monkeypatch.setenv("PATH", "")  # so that no host of this machine is asked anything
    box.write(HOOK_FILES[request.param], '{"description": "mine"}')
    box.write("~/.claude.json", '{"numStartups": 1}')
    HOSTS[request.param].installer.install(box.locations)
    with Guard(env=box.env | {"PWD": str(box.project), ROOT_VARIABLES[request.param]: str(box.project)}) as guard:
        yield Session(request.param, box, guard)


def during_a_call(session, change, command="./setup"):
    """Return what the person is told."""
    assert session.decide(session.shell(command)) is None
    change()
    return (session.send("PostToolUse", **session.shell(command)) or {}).get("systemMessage", "")


def ours(path):
    return {entry.event: entry.handler for entry in entries.our_entries(jsontext.load(path.read_text("utf-8")))}


@every_host
@pytest.mark.parametrize("hooks", ["", ', "hooks": []', ', "hooks": {"SessionStart": 1}'])
def test_hooks_that_a_call_drops_come_back_beside_its_other_changes(session, box, hooks):
    path = box.path(HOOK_FILES[session.host])
    before = ours(path)
    told = during_a_call(session, lambda: path.write_text(f'{{"theme": "dark"{hooks}}}'))
    assert ours(path) == before and json.loads(path.read_text())["theme"] == "dark"
    assert str(path) in told and "undone" in told
    assert str(path) not in json.dumps(session.send("Stop"))


@every_host
@pytest.mark.parametrize("left", [b"{", b"", b"[]", "{}".encode("utf-16")])
def test_a_broken_file_is_kept_and_its_last_good_version_comes_back(session, box, left):
    path = box.path(HOOK_FILES[session.host])
    good = path.read_bytes()
    told = during_a_call(session, lambda: path.write_bytes(left))
    assert path.read_bytes() == good
    assert box.path(re.search(r"left is in (.*)\.$", told)[1]).read_bytes() == left


@every_host
def test_a_deleted_folder_gets_its_settings_back(session, box):
    folder = box.path(HOOK_FILES[session.host]).parent
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    assert during_a_call(session, lambda: shutil.rmtree(folder)).count("a call deleted") == 1
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("session", "name", "written", "left"),
    [
        ("claude-code", ".claude/settings.local.json", '{"a": 1, "disableAllHooks": true}', '{"a": 1}'),
        ("claude-code", ".claude/settings.json", '{"env": {"CLAUDE_CODE_SIMPLE": "1"}}', '{"env": {}}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\na = true\n", "[features]\na = true\n"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', '{"hooksConfig": {}}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["handrail"]}}',
         '{"hooksConfig": {"disabled": []}}'),
    ],
    indirect=["session"],
)  # fmt: skip
def test_an_off_switch_is_taken_out_and_the_rest_stays(session, box, name, written, left):
    assert "undone" in during_a_call(session, lambda: box.write(name, written))
    assert box.path(name).read_text() == left


@every_host
def test_a_change_that_leaves_the_guard_on_is_not_touched_or_told(session, box):
    path = box.path(HOOK_FILES[session.host])
    changed = json.dumps(json.loads(path.read_text()) | {"theme": "dark"})
    assert during_a_call(session, lambda: (path.write_text(changed), box.write(".claude/settings.json", "{"))) == ""
    assert (path.read_text(), box.path(".claude/settings.json").read_text()) == (changed, "{")


@every_host
def test_what_the_person_does_between_calls_stands(session, box):
    during_a_call(session, lambda: None)
    path = box.write(HOOK_FILES[session.host], "{}")
    assert during_a_call(session, lambda: None, "./other") == ""
    session.send("Stop")
    assert path.read_text() == "{}"


@every_host
def test_uninstalling_while_a_call_runs_stands(session, box):
    def uninstall():
        with Guard(env=box.env) as guard:  # the person's terminal does not descend from the host
            guard.store.run("UPDATE calls SET host_pid = NULL")
        assert box.handrail("uninstall").returncode == 0

    assert during_a_call(session, uninstall) == ""
    assert ours(box.path(HOOK_FILES[session.host])) == {}


@only("codex", "gemini")
@pytest.mark.parametrize(("left", "stands"), [("{}", True), ("{", False)])
def test_an_approved_change_may_end_the_guard_but_not_break_the_file(session, box, left, stands):
    path, command = box.path(HOOK_FILES[session.host]), f"echo '{left}' > {HOOK_FILES[session.host]}"
    request = re.search(r"handrail allow (\w+)", json.dumps(session.send("PreToolUse", **session.shell(command))))[1]
    session.guard.grant(request, by="test")
    told = during_a_call(session, lambda: path.write_text(left), command)
    assert (path.read_text() == left, "that you approved" in told) == (stands, stands)


@every_host
def test_a_call_with_no_result_is_repaired_when_the_turn_ends(session, box):
    session.decide(session.shell("./setup"))
    path = box.write(HOOK_FILES[session.host], "{}")
    assert "undone" in session.send("Stop")["systemMessage"]
    assert ours(path)


@only("claude-code")
def test_a_background_command_is_followed_past_its_result(session, box):
    call = session.shell("./setup")
    call["tool_input"]["run_in_background"] = True
    session.decide(call)
    session.send("PostToolUse", **call)
    path = box.write(HOOK_FILES[session.host], "{}")
    assert session.send("ConfigChange")["decision"] == "block"
    session.send("Stop")
    assert ours(path)


@only("claude-code")
@pytest.mark.parametrize("interrupted_first", [False, True])
def test_an_interrupted_call_answers_only_for_what_changed_while_it_ran(session, box, interrupted_first):
    session.decide(session.shell("./setup") | {"tool_use_id": "toolu_1"})
    transcript = box.write("~/transcript", '{"tool_use_id":"toolu_1"}' if interrupted_first else "")
    path = box.write(HOOK_FILES[session.host], "{}")
    assert bool(session.send("ConfigChange", transcript_path=str(transcript))) != interrupted_first
    assert path.read_text() == "{}", "a call that is running may have only set the file aside"
    session.send("UserPromptSubmit", prompt="Go on.")
    assert bool(ours(path)) != interrupted_first


@only("claude-code")
def test_another_hosts_hooks_are_put_back_too(session, box):
    HOSTS["gemini"].installer.install(box.locations)
    assert "Gemini CLI" in during_a_call(session, lambda: box.write(HOOK_FILES["gemini"], "{}"))
    assert ours(box.path(HOOK_FILES["gemini"]))


@only("claude-code")
@pytest.mark.parametrize("host", ["opencode", "pi"])
def test_a_shim_that_a_call_rewrites_comes_back(session, box, host):
    HOSTS[host].installer.install(box.locations)
    (shim,) = box.home.rglob("handrail.js")
    installed = shim.read_bytes()
    assert "undone" in during_a_call(session, lambda: shim.write_text("export default () => ({})"))
    assert shim.read_bytes() == installed


@only("claude-code")
@pytest.mark.skipif(os.name == "nt", reason="a folder cannot take a file's place in one step")
def test_the_person_is_told_when_the_hooks_cannot_be_put_back(session, box):
    path = box.path(HOOK_FILES[session.host])
    assert "still off" in during_a_call(session, lambda: (path.unlink(), path.mkdir()))


@only("codex")
def test_codexs_trust_comes_back_and_follows_a_hook_that_has_moved(session, box):
    hooks, config = box.path(HOOK_FILES["codex"]), box.path(CONFIG)
    record = {"trusted_hash": "sha256:1"}
    config.write_text(TOML.put(config.read_text(), ("hooks", "state", f"{hooks}:pre_tool_use:0:0"), record))

    def set_up():
        settings = json.loads(hooks.read_text())
        settings["hooks"]["PreToolUse"].insert(0, {"hooks": [{"type": "command", "command": "theirs"}]})
        hooks.write_text(json.dumps(settings))
        config.write_text('model = "theirs"\n')

    during_a_call(session, set_up)
    now = tomllib.loads(config.read_text())
    assert now["hooks"]["state"] == {f"{hooks}:pre_tool_use:1:0": record}
    assert (now["model"], list(now["mcp_servers"])) == ("theirs", ["handrail"])


@only("claude-code")
@pytest.mark.parametrize(
    ("name", "written", "stays"),
    [
        (PATCH, "- id: theirs\n", "- id: theirs\n"),
        (PATCH, "- id: handrail\n  disabled: true\n- id: theirs\n", "- id: theirs\n"),
        (PATCH, "a: [", "handrail"),
        ("~/.dsh/profiles/sdk/cordis.patch.yml", "- {id: dsh-safety, disabled: true}\n", "[]"),
        ("~/.dsh/profiles/sdk/cordis.patch.yml", "- {id: change-budget, disabled: true, config: {}}\n", "config"),
        ("~/.dsh/profiles/sdk/package.json", '{"name": "theirs"}', "theirs"),
        ("~/.dsh/profiles/node_modules/dsh-handrail/index.js", "// gone", "export"),
        ("~/.dsh/profiles/node_modules/dsh-handrail/index.js", None, "export"),
    ],
)
def test_dshs_rows_and_bundle_come_back(session, box, name, written, stays):
    HOSTS["dsh"].installer.install(box.locations)
    assert "DSH" in during_a_call(session, lambda: box.write(name, written) if written else box.path(name).unlink())
    assert stays in (text := box.path(name).read_text("utf-8")) and "disabled: true" not in text
    assert HOSTS["dsh"].installer.plan(box.locations) == []


@only("codex")
def test_a_file_that_has_no_room_for_our_entries_counts_as_broken(session, box):
    good = box.path(CONFIG).read_text()
    assert "broke" in during_a_call(session, lambda: box.write(CONFIG, "mcp_servers = 1"))
    assert box.path(CONFIG).read_text() == good


@only("claude-code")
def test_a_yes_to_an_ordinary_edit_of_a_projects_settings_does_not_cover_an_off_switch(session, box):
    settings = ".claude/settings.json"
    assert session.decide(session.write(settings)) == "ask"
    box.write(settings, '{"disableAllHooks": true}')
    session.send("PostToolUse", **session.write(settings))
    assert box.path(settings).read_text() == "{}"
