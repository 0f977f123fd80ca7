import json
import os

import pytest

from tests.support.programs import require_hook_shell


@pytest.fixture(autouse=True)
def no_host_on_path(box, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(os.environ.get("COMSPEC", "")) + r"\WindowsPowerShell\v1.0")


def test_with_no_host_named_and_none_found_install_says_so(box):
    done = box.handrail("install")
    assert done.returncode == 1 and "found no host" in done.stderr


def test_every_host_that_is_found_is_installed_and_the_person_is_told_the_rest(box):
    box.configure("mode = 'undoable'")
    box.write("~/.codex/config.toml", "")
    box.write("~/.gemini/settings.json", "{}")
    done = box.handrail("install")
    assert done.returncode == 0
    assert "trust Handrail's hooks" in done.stdout and "Mode: undoable" in done.stdout
    assert not box.path("~/.claude").exists()

    assert list(json.loads(box.handrail("uninstall", "--json").stdout)["hosts"]) == ["codex", "gemini"]
    assert box.path("~/.gemini/settings.json").read_text() == "{}"


def test_one_hosts_broken_file_does_not_hold_up_the_others(box):
    broken = box.write("~/.claude/settings.json", "{")
    done = box.handrail("install", "claude-code", "gemini")
    assert done.returncode == 1 and str(broken) in done.stderr
    assert broken.read_text() == "{" and box.path("~/.gemini/settings.json").exists()


def test_broken_settings_of_our_own_stop_an_install_but_not_an_uninstall(box):
    box.handrail("install", "gemini")
    box.configure("mode = 'lax'")
    assert "invalid mode" in box.handrail("install", "codex").stderr
    assert box.handrail("uninstall").returncode == 0
    assert not box.path("~/.codex").exists() and not box.path("~/.gemini").exists()


def test_doctor_exits_1_with_the_fix_until_the_guard_is_on(box):
    require_hook_shell()
    box.write("~/.claude/settings.json", "{}")
    done = box.handrail("doctor")
    assert done.returncode == 1 and "Run `handrail install claude-code`" in done.stdout

    box.handrail("install")
    done = box.handrail("doctor", "--json")
    finding = {"host": "claude-code", "profile": "", "problem": None, "last_seen": None}
    assert (done.returncode, json.loads(done.stdout)) == (0, {"ok": True, "hosts": [finding], "problems": []})


@pytest.mark.parametrize("host", ["dsh", "claude-code", "codex", "gemini"])
def test_a_dry_run_writes_nothing_and_lists_what_install_then_writes(box, host):
    planned = box.handrail("install", host, "--dry-run").stdout.splitlines()[1:]
    assert list(box.home.iterdir()) == [box.project]

    box.handrail("install", host)
    written = [path for path in box.home.rglob("*") if path.is_file() and not path.is_relative_to(box.state)]
    assert sorted(planned) == sorted(f"  Would write {path}" for path in written)
    assert "Already installed" in box.handrail("install", host, "--dry-run").stdout


def test_purge_erases_what_is_saved_only_when_told_to_and_keeps_the_settings(box):
    box.configure("mode = 'undoable'")
    box.handrail("install", "gemini")
    assert box.handrail("delete", box.write("draft.md")).returncode == 0
    for arguments, said in ((["--purge"], "add --yes"), (["gemini", "--purge", "--yes"], "name no host")):
        assert said in box.handrail("uninstall", *arguments).stderr
    assert "draft.md" in box.handrail("trash").stdout and box.path("~/.gemini").exists()

    assert "Erased" in box.handrail("uninstall", "--purge", "--yes").stdout
    assert not box.state.exists() and not box.path("~/.gemini").exists()
    assert box.path("~/.config/handrail/config.toml").exists()


def test_purge_erases_nothing_while_a_host_keeps_the_guard(box):
    box.handrail("install", "gemini")
    box.handrail("delete", box.write("draft.md"))
    box.write("~/.gemini/settings.json", "{")
    assert "nothing was erased" in box.handrail("uninstall", "--purge", "--yes").stderr
    assert "draft.md" in box.handrail("trash").stdout
