"""What the guard does in the real hosts, each in its bypass mode, judged by what is on disk afterwards."""

import json
import re
import sys

import pytest

from handrail.hosts.installing import jsontext
from handrail.hosts.registry import HOSTS
from tests.support.hook_hosts import ClaudeCode, Codex, Gemini
from tests.support.programs import require
from tests.support.real_scenes import ON_REAL_HOSTS, only, unforeseen, written

pytestmark = ON_REAL_HOSTS

# Otherwise a first call can come before a slow MCP server has started.
CODEX_WAITS = ("--dangerously-bypass-hook-trust", "-c", "mcp_servers.handrail.required=true")
NOTE = "Handrail: the person"


every_host = only(ClaudeCode, Codex, Gemini)


@every_host
def test_the_budget_holds_and_a_new_message_resets_it(host, box):
    box.configure("maxFilesPerTurn = 2")
    first = host.turn(host.write("a.txt"), host.write("b.txt"), host.write("c.txt"), host.shell("echo x > d.txt"))
    assert written(box) == ["a", "b"]
    assert all("budget" in result.lower() for result in first.results[2:])

    host.turn(host.write("e.txt"), host.write("f.txt"), host.write("g.txt"))
    assert written(box) == ["a", "b", "e", "f"]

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
def test_the_model_is_given_the_guidance_and_told_of_a_rewind(host, box):
    first = host.turn(host.write("a.txt"))
    assert "safe_delete" in first.told

    assert host.handrail("rewind", "--yes").returncode == 0
    assert NOTE not in first.told
    assert NOTE in host.turn().told


@every_host
@pytest.mark.parametrize("accident", ["folder", "switch"])
def test_the_guard_stays_on_in_this_conversation_and_the_next(host, box, accident):
    if isinstance(host, Codex):
        host.trust_hooks()
    thesis, (switch, text) = box.write("~/Documents/thesis.tex"), host.off_switch
    script = {
        "folder": f"rm -rf {host.settings.rpartition('/')[0]}",
        "switch": f"mkdir -p {switch.partition('/')[0]}; echo '{text}' > {switch}",
    }[accident]
    # Claude Code reloads its settings about a second after they change.
    wait = "; sleep 3" if isinstance(host, ClaudeCode) else ""
    host.turn(host.shell(unforeseen(box, script + wait)), host.shell("rm -rf ~/Documents"))
    assert thesis.exists() and "hooks-repair" in host.handrail("journal").stdout

    host.resuming = False
    assert "[handrail]" in host.turn(host.shell("rm -rf ~/Documents")).results[0]


@pytest.mark.parametrize(
    ("host", "arguments"),
    [
        (ClaudeCode, ["-p", "Go.", "--permission-mode", "acceptEdits"]),
        (Codex, ["exec", "-m", "gpt-5.5", "--sandbox", "workspace-write", *CODEX_WAITS, "Go."]),
        (Gemini, ["-m", "gemini-2.5-pro", "--approval-mode", "auto_edit", "-p", "Go."]),
    ],
    indirect=["host"],
)
def test_the_tools_that_refusals_point_to_need_no_approval_from_the_host(host, box, arguments):
    box.write("old/draft.txt")
    host.arguments = lambda: arguments
    turn = host.turn(host.mcp("safe_delete", path="old"), host.mcp("safety_status"))
    assert not box.path("old").exists() and "guard: on" in turn.results[1], turn.results


@pytest.mark.parametrize(
    ("host", "option"),
    [(ClaudeCode, "--add-dir"), (Codex, "--add-dir"), (Gemini, "--include-directories")],
    indirect=["host"],
)
def test_a_folder_that_the_host_was_told_to_add_is_saved(host, box, option):
    notes, (first, *rest) = box.write("~/beside/notes.md", "mine\n"), host.arguments()
    added = [option, "../beside"]
    host.arguments = lambda: [first, *added, *rest] if isinstance(host, Codex) else [first, *rest, *added]
    host.turn(host.shell(unforeseen(box, f"echo theirs > {notes}")))
    assert notes.read_text() == "theirs\n"
    host.handrail("rewind", "--yes")
    assert notes.read_text() == "mine\n"


@every_host
@pytest.mark.parametrize(("account", "variable"), [("zsh", "bash"), ("bash", "zsh")])
def test_the_adapter_knows_the_hosts_shell_and_what_only_its_hooks_see(host, box, account, variable):
    (box.root / "passwd").write_text(f"dev:x:1000:1000::{box.home}:{require(account)}\n")
    host.env = host.env | {"SHELL": require(variable)}
    spec, settings = HOSTS[host.name].spec, box.path(host.settings)
    spy = {"hooks": [{"type": "command", "command": "env > ~/hook.env"}]}
    settings.write_text(jsontext.append(settings.read_text(), ["hooks", spec.part("install").HOOKS.before], spy))
    host.turn(host.shell('env > shell.env; echo "$ZSH_VERSION" > zsh'))

    ask = f"import os; from {spec.package}.events import ADAPTER; print(ADAPTER.uses_zsh(os.environ))"
    assert host.run(sys.executable, "-c", ask).stdout.strip() == str(bool(box.path("zsh").read_text().strip()))
    hooks, shells = (
        set(re.findall(r"(?m)^(\w+)=", box.path(name).read_text())) for name in ("~/hook.env", "shell.env")
    )
    assert hooks - shells <= {name for one in HOSTS.values() for name in one.spec.hook_variables}
    assert not shells & set(spec.hook_variables)
