"""Every front end gets its verdict from the same decision and the same settings."""

import json

import pytest

from handrail import Agent, Call, Guard, Opaque, Remove, Run
from handrail.hosts import hook
from tests.support.mcp import talk

ROWS = "- id: dsh-safety\n  config: {blockWriteRoots: [~/project/notes.txt], homeIsConfirm: false}\n"


def by_api(box, path):
    with Guard() as guard:
        return guard.before_call(Call(Agent("claude-code", "api"), "1", "rm", str(box.project), Remove(path))).rule


def by_hook(box, path):
    call = {"tool_name": "Bash", "tool_input": {"command": f"rm {path}"}, "tool_use_id": "1", "cwd": str(box.project)}
    payload = json.dumps({"hook_event_name": "PreToolUse", "session_id": "hook", **call}).encode()
    with Guard() as guard:
        return rule_in(hook.answer("claude-code", payload, guard, 1))


def by_explain(box, path):
    return json.loads(box.handrail("explain", "--json", f"rm {path}").stdout)["rule"]


def by_mcp(box, path):
    return rule_in(talk(box, ("safe_delete", {"path": path}))[2][0][1])


def rule_in(text):
    return next((rule for rule in ("protected", "confirm") if f"({rule})" in text), None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "path", "rule"),
    [
        ({}, "../.bashrc", "confirm"),
        ({}, "../.ssh/id_ed25519", "protected"),
        ({"~/.dsh/cordis.patch.yml": ROWS}, "notes.txt", None),
        ({"~/.dsh/cordis.patch.yml": ROWS}, "../.bashrc", "confirm"),
        ({".handrail.toml": 'confirmDeleteRoots = ["drafts"]'}, "drafts/plan.md", "confirm"),
        ({"~/.config/handrail/config.toml": '[workspaces."~/project"]\nhomeIsConfirm = false'}, "../.bashrc", None),
    ],
)
def test_the_same_delete_gets_the_same_verdict_everywhere(world, files, path, rule):
    for name, text in files.items():
        world.write(name, text)
    assert [by(world, path) for by in (by_api, by_hook, by_explain, by_mcp)] == [rule] * 4


@pytest.mark.parametrize(
    ("used", "flags", "limit"), [("dsh", [], 100), ("codex", [], 50), ("codex", ["--host", "dsh"], 100)]
)
def test_budget_follows_the_host_last_used_or_the_one_named(world, actor, used, flags, limit):
    world.write("~/.dsh/cordis.patch.yml", "- id: change-budget\n  config: {maxFilesPerTurn: 100}\n")
    actor.other(host=used).turn()
    assert f"files 0/{limit} " in world.handrail("budget", *flags).stdout


@pytest.mark.parametrize(("action", "rule"), [(Remove("../.bashrc"), "confirm"), (Run("rm ~/.ssh/*"), "protected")])
def test_a_tool_is_not_trusted_for_its_name(world, actor, action, rule):
    assert actor.propose(action, "safe_delete").rule == rule


def test_an_unknown_tool_with_one_of_our_names_is_saved_for(world, actor):
    actor.propose(Opaque(), "safety_status")
    world.path("notes.txt").unlink()
    actor.finish()
    world.handrail("rewind", "--yes")
    assert world.path("notes.txt").exists()


@pytest.mark.parametrize(("host", "variable"), [("claude-code", "CLAUDE_PROJECT_DIR"), ("gemini", "GEMINI_CWD")])
def test_a_variable_that_only_hooks_see_is_not_the_shells(world, actor, host, variable):
    world.write("~/out.txt")
    actor.guard = actor.guard.with_env(world.env | {variable: str(world.project)})
    assert actor.other(host=host).shell(f"cd ${variable} && rm -f out.txt").decision == "ask"


def test_getting_work_back_needs_no_valid_settings(world, actor):
    actor.write("notes.txt", "overwritten")
    id = world.handrail("delete", "drafts", "--json").stdout.split('"')[3]
    world.configure("mode = 'lax'")
    commands = (["turns"], ["diff"], ["rewind", "--yes"], ["trash"], ["undo", id])
    assert [world.handrail(*args).returncode for args in commands] == [0] * 5
    assert "only-copy" in world.path("notes.txt").read_text() and world.path("drafts").exists()


def test_no_token_of_a_command_is_kept(world, actor):
    secret = "hunter2-" + "z" * 20
    actor.turn(f"Use password={secret} please")
    for command in (f"API_KEY={secret} ./deploy", f'curl -H "Authorization: Bearer {secret}" x | xargs rm'):
        actor.shell(command)
    assert not actor.shell(f"psql postgres://dev:{secret}@db/shop -c 'DROP DATABASE shop'").allowed
    actor.guard.close()
    assert [path for path in world.state.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()] == []
