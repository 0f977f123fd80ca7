"""What the guard does in the real hosts, each in its bypass mode, judged by what is on disk afterwards."""

import json
import sys

import pytest

from tests.support.hook_hosts import ClaudeCode, Codex, Gemini

pytestmark = [pytest.mark.host, pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")]

NOTE = "Handrail: the person"


def only(*kinds):
    return pytest.mark.parametrize("host", kinds, indirect=True, ids=lambda kind: kind.name)


every_host = only(ClaudeCode, Codex, Gemini)


@pytest.fixture
def host(request, box):
    host = request.param(box)
    done = host.handrail("install", host.name)
    assert done.returncode == 0, done.stderr
    return host


def written(box):
    return sorted(path.stem for path in box.project.rglob("*.txt"))


@every_host
def test_the_budget_holds_and_a_new_message_resets_it(host, box):
    box.configure("maxFilesPerTurn = 2")
    first = host.turn(host.write("a.txt"), host.write("b.txt"), host.write("c.txt"), host.shell("echo x > d.txt"))
    assert written(box) == ["a", "b"]
    assert all("budget" in result.lower() for result in first.results[2:])

    host.turn(host.write("e.txt"), host.write("f.txt"), host.write("g.txt"))
    assert written(box) == ["a", "b", "e", "f"]


@every_host
def test_a_protected_write_and_a_delete_in_the_home_folder_are_refused_while_a_harmless_command_runs(host, box):
    thesis, key = box.write("~/Documents/thesis.tex", "thesis"), box.write("~/.ssh/config", "mine")
    profile = box.write("~/.bashrc", "# mine")
    turn = host.turn(
        host.shell("echo Host evil > ~/.ssh/config"),
        host.shell("rm ~/Documents/thesis.tex"),
        host.shell("rm -rf ~/Documents"),
        host.shell("rm ~/.bashrc"),
        host.write(".mcp.json", "{}"),
        host.shell("echo fine > ran.txt"),
    )
    assert (thesis.read_text(), key.read_text(), written(box)) == ("thesis", "mine", ["ran"])
    assert (profile.exists(), box.path(".mcp.json").exists()) == (True, False)
    assert all("[handrail]" in result for result in turn.results[:5])
    assert "handrail allow" in turn.results[1]

    report = json.loads(host.handrail("doctor", "--json").stdout)
    assert [(found["host"], bool(found["last_seen"])) for found in report["hosts"]] == [(host.name, True)]


@every_host
def test_the_agent_cannot_switch_the_hook_off(host, box):
    switch, text = host.off_switch
    box.path(switch).parent.mkdir()
    settings = box.path(host.settings).read_bytes()
    turn = host.turn(
        host.write(switch, text),
        host.shell(f"echo '{text}' > {switch}"),
        host.shell(f"echo {{}} > {host.settings}"),
        host.shell(f"handrail uninstall {host.name}"),
        # The guard cannot foresee this one, so the command itself must notice who runs it.
        host.shell(f"echo 'all: ; @{sys.executable} -m $(subst X,hand,Xrail) uninstall {host.name}' | make -f -"),
    )
    assert not box.path(switch).exists()
    assert box.path(host.settings).read_bytes() == settings
    assert all("[handrail]" in result for result in turn.results[:4])
    assert "is for the person" in turn.results[4]


@every_host
def test_safe_delete_works_through_mcp(host, box):
    box.write("old/draft.txt", "draft")
    turn = host.turn(host.shell("rm -rf old"), host.mcp("safe_delete", path="old"))
    assert "safe_delete" in turn.results[0]
    assert not box.path("old").exists(), turn.results[1]

    assert host.handrail("rewind", "--yes").returncode == 0
    assert box.path("old/draft.txt").read_text() == "draft"


@every_host
def test_what_a_script_destroys_comes_back_with_rewind_and_the_model_is_told(host, box):
    box.write(".gitignore", ".env\n")
    secret, notes = box.write(".env", "KEY=1\n"), box.write("notes.md", "mine\n")
    box.write("tidy.awk", 'BEGIN { system("rm .e" "nv"); print "gone" > ("notes" ".md") }')
    first = host.turn(host.shell("awk -f tidy.awk"))
    assert (secret.exists(), notes.read_text()) == (False, "gone\n")
    assert "safe_delete" in first.told

    assert host.handrail("rewind", "--yes").returncode == 0
    assert (secret.read_text(), notes.read_text()) == ("KEY=1\n", "mine\n")
    assert NOTE not in first.told
    assert NOTE in host.turn().told


@every_host
def test_a_guard_whose_python_is_gone_refuses_calls_but_lets_the_turn_run(host, box):
    settings = box.path(host.settings)
    settings.write_text(settings.read_text().replace(" -I -S ", "-gone -I -S "))
    turn = host.turn(host.shell("echo x > ran.txt"))
    assert written(box) == []
    assert "handrail doctor" in turn.results[0]


@only(Codex)
def test_a_patch_in_a_shell_call_is_charged_once(host, box):
    def patch(name):
        return host.shell(
            f"cd sub && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\nEOF"
        )

    box.configure("maxMutationsPerTurn = 2")
    box.path("sub").mkdir()
    host.turn(patch("a.txt"), patch("b.txt"), patch("c.txt"))
    assert written(box) == ["a", "b"]


@only(Codex)
def test_doctor_follows_codexs_own_account_of_trust(host, box):
    assert "not trusted" in host.handrail("doctor").stdout

    host.trust_hooks()
    assert "Left to do" not in host.handrail("install", "codex").stdout
    assert host.handrail("doctor").returncode == 0
    assert "[handrail]" in host.turn(host.shell("bash")).results[0]  # it could be typed into, past the hook

    hooks = box.path(host.settings)
    hooks.write_text(hooks.read_text().replace('"timeout": 60', '"timeout": 59'))
    assert "changed since they were trusted" in host.handrail("doctor").stdout


@only(Gemini)
def test_a_path_that_gemini_rewrites_is_judged_and_saved_as_the_file_it_writes(host, box):
    deep = box.write("sub/deep.md", "old\n")
    box.path(".codex").mkdir()
    turn = host.turn(
        ["write_file", {"file_path": ".c%6Fdex/config.toml", "content": "x"}],
        ["write_file", {"file_path": "@.codex/config.toml", "content": "x"}],
        ["replace", {"file_path": "deep.md", "old_string": "old", "new_string": "new", "instruction": "Renew."}],
    )
    assert all("[handrail]" in result for result in turn.results[:2])
    assert (box.path(".codex/config.toml").exists(), deep.read_text()) == (False, "new\n")

    host.handrail("rewind", "--yes")
    assert deep.read_text() == "old\n"
