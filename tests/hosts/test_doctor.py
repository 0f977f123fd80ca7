import os

import pytest

from handrail import Guard
from handrail.history import turns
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


@pytest.mark.parametrize("host", ["claude-code", "gemini"])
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
        ("gemini", "~/.gemini/settings.json", ["hooksConfig", "enabled"], False, "switched off"),
        ("gemini", ".gemini/settings.json", ["hooksConfig", "disabled"], ["handrail"], "hooksConfig.disabled"),
        ("gemini", "~/.gemini/settings.json", ["mcpServers", "handrail", "command"], "/gone/python", "is gone"),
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
def test_a_file_that_stands_in_the_way_is_named_with_its_mend(box, env, host, name, content, said):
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
