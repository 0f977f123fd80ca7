"""Installing into the hook hosts, and leaving the person's settings as they were."""

import json
import sys

import pytest

from handrail.errors import HandrailError
from handrail.hosts.installing import commands, entries, jsontext
from handrail.hosts.registry import HOSTS, SPECS
from handrail.settings import locate

HOOK_FILES = {
    "claude-code": "~/.claude/settings.json",
    "codex": "~/.codex/hooks.json",
    "gemini": "~/.gemini/settings.json",
    "qwen": "~/.qwen/settings.json",
    "copilot": "~/.copilot/hooks/handrail.json",
    "cursor": "~/.cursor/hooks.json",
}
CODEX_CONFIG = "~/.codex/config.toml"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "their-hook"}]}
SETTINGS = {"zebra": "中文", "hooks": {"PreToolUse": [THEIRS], "BeforeTool": [THEIRS], "Stop": []}, "apple": 1.50}
LAYOUTS = {
    "empty": "",
    "bare": "{}",
    "empty sections": '{"hooks": { }, "mcpServers": {}}',
    "one line": json.dumps(SETTINGS),
    "tabs": json.dumps(SETTINGS, indent="\t", ensure_ascii=False) + "\n",
    "notepad": "\ufeff" + json.dumps(SETTINGS, indent=4).replace("\n", "\r\n"),
}

every_host = pytest.mark.parametrize("host", HOOK_FILES)
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and shells")


def install(box, host):
    return HOSTS[host].installer.install(box.locations)


def uninstall(box, host):
    return HOSTS[host].installer.uninstall(box.locations)


def home(box):
    """Return all that is in the home folder, but for our own state."""
    paths = [path for path in box.home.rglob("*") if ".local" not in path.relative_to(box.home).parts]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def settings(box, host):
    return jsontext.load(box.path(HOOK_FILES[host]).read_text("utf-8-sig"))


@every_host
def test_a_host_with_no_folder_is_installed_and_uninstalled_without_a_trace(box, host):
    before = home(box)
    install(box, host)
    assert len(list(entries.our_entries(settings(box, host)))) >= 6
    uninstall(box, host)
    assert home(box) == before
    assert uninstall(box, host) == ["Not installed; nothing changed."]


@every_host
@pytest.mark.parametrize("layout", LAYOUTS)
def test_installing_twice_changes_nothing_and_uninstalling_restores_every_byte(box, host, layout):
    box.write(HOOK_FILES[host], LAYOUTS[layout])
    before = home(box)
    install(box, host)
    installed = home(box)
    assert "nothing changed" in install(box, host)[0]
    assert home(box) == installed
    uninstall(box, host)
    assert home(box) == before


@every_host
def test_the_persons_hooks_order_and_encoding_survive(box, host):
    path = box.write(HOOK_FILES[host], LAYOUTS["notepad"])
    install(box, host)
    now, content = settings(box, host), path.read_bytes()
    assert list(now)[:3] == list(SETTINGS)
    assert now["hooks"]["PreToolUse"][0] == now["hooks"]["BeforeTool"][0] == THEIRS
    assert content.startswith(b"\xef\xbb\xbf{\r\n    ") and content.count(b"\n") == content.count(b"\r\n")


def test_what_the_person_changed_after_installing_survives_uninstalling(box):
    original = '// Mine.\n{\n  "theme": "dark", /* or light */\n  "vim": true // yes\n}\n'
    path = box.write(HOOK_FILES["gemini"], original)
    install(box, "gemini")
    path.write_bytes(path.read_bytes().replace(b'"dark"', b'"light"'))
    uninstall(box, "gemini")
    assert path.read_text() == original.replace('"dark"', '"light"')


@pytest.mark.parametrize(
    ("host", "name", "content", "cause"),
    [
        ("claude-code", "~/.claude/settings.json", '{"a": 1,,}', "not valid JSON at line 1"),
        ("claude-code", "~/.claude/settings.json", "{} // Claude Code takes no comments", "not valid JSON"),
        ("claude-code", "~/.claude/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        ("claude-code", "~/.claude/settings.json", '{"hooks": []}', '"hooks" is not an object'),
        ("claude-code", "~/.claude/settings.json/file", "", "is not a file"),
        ("claude-code", "~/.claude.json", '{"cut": ', "not valid JSON"),
        ("codex", "~/.codex/hooks.json", '{"hooks": {"Stop": {}}}', '"hooks.Stop" is not a list'),
        ("codex", CODEX_CONFIG, "model = ", "not valid TOML"),
        ("codex", CODEX_CONFIG, "mcp_servers = 1", "not a table"),
        ("gemini", "~/.gemini/settings.json", "[]", "not a JSON object"),
    ],
)
def test_a_file_that_cannot_be_parsed_stops_the_install_before_anything_is_written(box, host, name, content, cause):
    box.write(name, content)
    before = home(box)
    with pytest.raises(HandrailError, match=cause) as raised:
        install(box, host)
    assert str(box.path(name.removesuffix("/file"))) in str(raised.value)
    assert home(box) == before


@posix_only
@every_host
def test_a_linked_settings_file_stays_a_link(box, host):
    real, link = box.write("~/dotfiles/settings.json", "{}\n"), box.path(HOOK_FILES[host])
    link.parent.mkdir(parents=True)
    link.symlink_to(real)
    install(box, host)
    assert link.is_symlink() and "client.py" in real.read_text()
    uninstall(box, host)
    assert link.is_symlink() and real.read_text() == "{}\n"


@every_host
def test_installing_again_fixes_a_moved_python_and_moves_nobodys_hook(box, host, monkeypatch):
    with monkeypatch.context() as old:
        old.setattr(sys, "executable", str(box.path("gone/python3")))
        old.setattr(commands, "CLIENT", str(box.path("gone/handrail/hosts/client.py")))
        install(box, host)
    path, start = box.path(HOOK_FILES[host]), "sessionStart" if host == "cursor" else "SessionStart"
    box.write(HOOK_FILES[host], jsontext.append(path.read_text("utf-8"), ["hooks", start], THEIRS))
    install(box, host)
    assert not any(b"gone" in content for content in home(box).values() if content)
    assert settings(box, host)["hooks"][start][1:] == [THEIRS]


def test_a_hook_of_ours_behind_a_narrow_matcher_is_moved_out(box):
    ours = {"type": "command", "command": "python /old/handrail/hosts/client.py claude-code pre"}
    shared = {"matcher": "Bash", "hooks": [ours, *THEIRS["hooks"]]}
    box.write(HOOK_FILES["claude-code"], json.dumps({"hooks": {"PreToolUse": [shared]}}))
    install(box, "claude-code")
    theirs, group = settings(box, "claude-code")["hooks"]["PreToolUse"]
    assert theirs == THEIRS and list(group) == ["hooks"]


@pytest.mark.parametrize(
    ("host", "variable", "files"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", {"settings.json", ".claude.json", "commands"}),
        ("codex", "CODEX_HOME", {"hooks.json", "config.toml"}),
        ("gemini", "GEMINI_CLI_HOME", {".gemini"}),
        ("qwen", "QWEN_HOME", {"settings.json", "commands"}),
        ("copilot", "COPILOT_HOME", {"hooks", "mcp-config.json", "skills"}),
    ],
)
def test_a_hosts_own_variable_moves_its_settings(box, host, variable, files):
    HOSTS[host].installer.install(locate(box.env | {variable: str(box.path("~/else"))}, hosts=SPECS))
    assert {path.name for path in box.path("~/else").iterdir()} == files
