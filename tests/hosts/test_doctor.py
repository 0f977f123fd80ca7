import os

import pytest

from handrail import Guard
from handrail.history import turns
from handrail.hosts.claude_code import install as claude_code
from handrail.hosts.doctor import diagnose
from handrail.hosts.installing import jsontext
from handrail.hosts.registry import HOSTS, SPECS
from handrail.settings import locate
from tests.support.programs import require_hook_shell


@pytest.fixture
def env(box):
    """No host on this machine's PATH is found, or run."""
    require_hook_shell()
    return box.env | {"PATH": os.path.dirname(box.env.get("COMSPEC", "")) + r"\WindowsPowerShell\v1.0"}


def install(env, host):
    HOSTS[host].installer.install(locate(env, hosts=SPECS))


def problems(env):
    with Guard(env=env) as guard:
        diagnosis = diagnose(guard)
    found = [*diagnosis.problems, *(finding.problem for finding in diagnosis.hosts if finding.problem)]
    assert diagnosis.healthy == (not found)
    return "\n".join(found)


def test_no_guarded_host_at_all_is_a_failure(env):
    assert "No host is guarded. Run `handrail install`" in problems(env)


def test_a_host_in_use_without_the_guard_is_a_failure(box, env):
    install(env, "claude-code")
    box.write("~/.gemini/settings.json", "{}")
    assert problems(env) == "the guard is not installed. Run `handrail install gemini`."


@pytest.mark.parametrize("host", ["claude-code", "gemini", "qwen", "copilot", "cursor"])
def test_an_installed_hook_answers_and_the_question_leaves_no_trace(env, store, host):
    install(env, host)
    assert problems(env) == ""
    assert store.value("SELECT count(*) FROM conversations") == 0
    with Guard(env=env) as guard:
        assert turns.last_seen(guard.store, host) is None


@pytest.mark.parametrize(
    ("host", "name", "keys", "value", "said"),
    [
        ("claude-code", "~/.claude/settings.json", ["disableAllHooks"], True, 'Remove "disableAllHooks" from'),
        ("claude-code", ".claude/settings.local.json", ["disableAllHooks"], True, "settings.local.json"),
        ("claude-code", "~/.claude/settings.json", ["hooks", "Stop"], [], "no hook sees every Stop event"),
        ("claude-code", "~/.claude/settings.json", ["hooks", "PreToolUse", 0, "matcher"], "Bash", "every PreToolUse"),
        ("claude-code", "~/.claude/settings.json", ["hooks", "PreToolUse", 0, "hooks", 0, "command"],
         "/gone/python /gone/handrail/hosts/client.py", "does not answer"),
        ("claude-code", "~/.claude.json", ["mcpServers"], {}, "MCP server is not registered"),
        ("claude-code", "~/.claude/settings.json", ["env", "CLAUDE_CODE_SAFE_MODE"], "1", "env.CLAUDE_CODE_SAFE_MODE"),
        ("gemini", "~/.gemini/settings.json", ["tools", "sandbox"], "docker", "it runs in a container"),
        ("gemini", ".gemini/settings.json", ["tools", "sandbox"], {"enabled": True, "command": "podman"}, "container"),
        ("gemini", "~/.gemini/settings.json", ["hooksConfig", "enabled"], False, "switched off"),
        ("gemini", ".gemini/settings.json", ["hooksConfig", "disabled"], ["handrail"], "hooksConfig.disabled"),
        ("gemini", "~/.gemini/settings.json", ["mcpServers", "handrail", "command"], "/gone/python", "is gone"),
        ("qwen", "~/.qwen/settings.json", ["tools", "executionSandbox"], {}, 'Remove "tools.executionSandbox"'),
        ("copilot", ".claude/settings.local.json", ["disableAllHooks"], True, "settings.local.json"),
        ("cursor", "~/.cursor/hooks.json", ["hooks", "preToolUse", 0, "failClosed"], False, "if the hook fails"),
        ("cursor", "~/.cursor/hooks.json", ["hooks", "x"], [{"command": "a", "matcher": {}}], "one faulty entry"),
    ],
)  # fmt: skip
def test_a_change_that_silences_the_guard_is_found(box, env, host, name, keys, value, said):
    install(env, host)
    text = box.path(name).read_text("utf-8") if box.path(name).exists() else ""
    box.write(name, jsontext.put(text, keys, value))
    assert said in problems(env)


@pytest.mark.parametrize(
    ("host", "name", "content", "said"),
    [
        ("codex", "notes.txt", "", "the hooks are not trusted. Start `codex`"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false", "Remove `hooks = false`"),
        ("codex", "~/.codex/config.toml", "model = ", "not valid TOML"),
        ("claude-code", "~/.claude/settings.json", "{,", "not valid JSON"),
        ("claude-code", "~/.config/handrail/config.toml", "mdoe = 1", "did you mean mode?"),
        ("claude-code", "~/.local/state/handrail/handrail.db", "x" * 4096, "handrail verify --repair"),
    ],
    ids=["untrusted", "project switch", "bad TOML", "bad JSON", "bad settings", "damaged state"],
)
def test_a_file_that_stands_in_the_way_is_named_with_its_fix(box, env, host, name, content, said):
    install(env, host)
    box.write(name, content)
    assert said in problems(env)


@pytest.mark.parametrize(("level", "distrusted"), [("TRUST_FOLDER", False), ("DO_NOT_TRUST", True)])
def test_the_nearest_folder_decides_geminis_trust(box, env, level, distrusted):
    install(env, "gemini")
    levels = jsontext.put(jsontext.put("", [str(box.home)], "DO_NOT_TRUST"), [str(box.project)], level)
    box.write("~/.gemini/trustedFolders.json", levels)
    assert ("is not trusted" in problems(env)) == distrusted


def test_a_hook_that_keeps_another_state_is_found(box, env):
    del env["HANDRAIL_STATE"]
    HOSTS["claude-code"].installer.install(locate(env, state=str(box.path("~/elsewhere")), hosts=SPECS))
    assert f"the hook keeps its state in {box.path('~/elsewhere')}" in problems(env)


@pytest.mark.parametrize(
    ("host", "name", "value", "is_off"),
    [
        ("claude-code", "CLAUDE_CODE_SIMPLE", "1", True),
        ("claude-code", "CLAUDE_CODE_SAFE_MODE", "true", True),
        ("claude-code", "CLAUDE_CODE_SIMPLE", "0", False),
        ("gemini", "GEMINI_SANDBOX", "docker", True),
        ("gemini", "GEMINI_SANDBOX", "false", False),
    ],
)
def test_a_variable_that_starts_a_host_without_hooks_is_named(env, host, name, value, is_off):
    install(env, host)
    assert (name in problems(env | {name: value})) == is_off


def test_a_switch_in_a_managed_drop_in_is_found(box, env, monkeypatch):
    install(env, "claude-code")
    path = box.write("~/managed/managed-settings.d/10-hooks.json", '{"allowManagedHooksOnly": true}')
    monkeypatch.setattr(claude_code, "MANAGED", str(box.path("~/managed")))
    assert f'Remove "allowManagedHooksOnly" from {path}' in problems(env)


def test_a_store_that_has_lost_a_table_is_a_failure(env, store):
    install(env, "claude-code")
    store.run("DROP TABLE journal")
    assert "journal is missing" in problems(env)


def program(box, name, text=""):
    box.write(f"~/bin/{name}", f"#!/bin/sh\n# {text}\n").chmod(0o755)
    return {"PATH": str(box.path("~/bin"))}


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script as a program")
@pytest.mark.parametrize("name", ["codex", "gemini", "dsh", "qwen", "copilot"])
def test_a_host_that_has_never_been_used_is_no_failure(box, env, name):
    install(env, "claude-code")
    box.path("~/.codex/tmp").mkdir(parents=True)
    box.write("~/.gemini/projects.json.1.tmp", "{}")
    assert problems(env | program(box, name)) == ""


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script as a program")
def test_the_usual_home_says_nothing_of_a_dsh_that_never_uses_it(box, env):
    install(env, "dsh")
    env |= program(box, "dsh", "from deepseek_harness_runtime import main")
    assert problems(env) == ""
    del env["DSH_HOME"]
    assert "DSH_HOME" in problems(env)
