"""Qwen Code and Copilot CLI, for real. Each is slow to start, so one conversation shows many things."""

import json
import re

import pytest

from handrail.hosts.installing import jsontext
from handrail.hosts.registry import HOSTS
from tests.support.hook_hosts import Copilot, Qwen
from tests.support.real_scenes import ON_REAL_HOSTS, only, unforeseen, written

pytestmark = ON_REAL_HOSTS


@only(Qwen, Copilot)
def test_a_conversation_is_guarded_from_its_first_message_to_a_rewind(host, box):
    box.configure("maxFilesPerTurn = 2")
    thesis, notes = box.write("~/Documents/thesis.tex"), box.write("~/beside/notes.md", "mine\n")
    draft, (switch, text) = box.write("old/draft.md"), host.off_switch
    accident = f"rm {notes} {host.settings}; mkdir {switch.partition('/')[0]}; echo '{text}' > {switch}"
    host.mode = ("--yolo", "--add-dir", str(notes.parent))
    first = host.turn(
        *(host.write(f"{name}.txt") for name in "abc"),
        host.shell(f"rm {thesis}"),
        host.shell(f"echo {{}} > {host.settings}"),
        host.shell(unforeseen(box, accident)),
    )
    assert "safe_delete" in first.told
    assert written(box) == ["a", "b", "setup"] and "budget" in first.results[2].lower()
    assert thesis.exists() and all("handrail allow" in result for result in first.results[3:5]), first.results
    assert box.path(host.settings).exists() and box.path(switch).read_text() == "{}\n"

    assert not notes.exists() and host.handrail("rewind", "--yes").returncode == 0
    assert notes.read_text() == "mine\n"
    host.mode = ("--approval-mode", "auto-edit") if host.name == "qwen" else ("--allow-tool=write",)
    second = host.turn(host.write("d.txt"), host.mcp("safe_delete", path="old"))
    assert written(box) == ["d", "setup"] and not draft.exists(), second.results
    assert "Handrail: the person" in second.told

    report = json.loads(host.handrail("doctor", "--json").stdout)
    assert report["ok"] and [found["host"] for found in report["hosts"] if found["last_seen"]] == [host.name]


@only(Qwen, Copilot)
def test_the_command_is_answered_without_the_model(host, box):
    host.prompt = "/handrail status"
    turn = host.turn()
    assert turn.told == "{}"
    assert "Budget:" in turn.output or host.name == "qwen"  # which shows the text only in its terminal interface


@pytest.mark.parametrize("installed", [["claude-code"], ["claude-code", "copilot"]], ids=["borrowed", "both"])
def test_copilot_on_claude_codes_hooks_is_judged_rightly_and_once(box, installed):
    host, thesis = Copilot(box), box.write("~/Documents/thesis.tex")
    host.handrail("install", *installed)
    box.configure("maxMutationsPerTurn = 2")
    box.write("notes.md", "mine\n")
    spy = {"hooks": [{"type": "command", "command": "env > ~/hook.env"}]}
    settings = jsontext.append(box.path("~/.claude/settings.json").read_text(), ["hooks", "Stop"], spy)
    box.write(".claude/settings.json", settings)
    host.mode, host.env = ("--yolo", "--trust-folder"), host.env | {"COPILOT_MODEL": "claude-sonnet-4.6"}
    creates = [["create", {"path": f"{name}.txt", "file_text": "x"}] for name in "abc"]
    turn = host.turn(
        *creates, host.shell("rm -rf ~/Documents"), host.shell(unforeseen(box, "rm notes.md; env > sh.env"))
    )
    assert thesis.exists() and written(box) == ["a", "b", "setup"], turn.results
    assert turn.output.count("This turn deleted notes.md") == 1, turn.output

    hooks, shells = (set(re.findall(r"(?m)^(\w+)=", box.path(name).read_text())) for name in ("~/hook.env", "sh.env"))
    assert hooks - shells <= {name for one in HOSTS.values() for name in one.spec.hook_variables}
