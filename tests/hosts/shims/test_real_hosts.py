"""What the guard does in the real OpenCode and pi. Each start is slow, so one conversation shows several things."""

import json
import shutil
import sys
from pathlib import Path

import handrail
from tests.support.real_scenes import ON_REAL_HOSTS, only, unforeseen, written
from tests.support.shim_hosts import OpenCode, Pi

pytestmark = ON_REAL_HOSTS
every_host = only(OpenCode, Pi)


@every_host
def test_the_budget_the_tools_the_notice_and_the_news_of_a_rewind(host, box):
    box.configure("maxFilesPerTurn = 2")
    box.write("old/draft.md")
    notes = box.write("notes.md", "mine\n")
    tools = (["safe_delete", {"path": "old"}], ["safety_status", {}], ["safety_undo", {"id": "none"}])
    first = host.turn(*tools, host.shell(unforeseen(box, "rm notes.md")))
    assert "safe_delete" in json.dumps(json.loads(first.told)["messages"][0]), "the guidance"
    offered = {tool["function"]["name"]: tool["function"] for tool in json.loads(first.told)["tools"]}
    assert offered["safety_ask"]["parameters"]["required"] == ["path"]
    assert not box.path("old").exists() and "guard: on" in first.results[1] and "none" in first.results[2]
    assert "Handrail: " in first.output and "notes.md" in first.output.partition("Handrail: ")[2]

    assert host.handrail("rewind", "--yes").returncode == 0
    assert notes.read_text() == "mine\n"
    box.path("setup.txt").unlink()
    second = host.turn(*map(host.write, ("a.txt", "b.txt", "c.txt")), host.shell("echo x > d.txt"))
    assert written(box) == ["a", "b"], "the message refilled the budget"
    assert all("budget" in result.lower() for result in second.results[2:])
    assert second.told.count("Handrail: ") == second.told.count("Handrail: the person") == 1, "and never the notice"

    report = json.loads(host.handrail("doctor", "--json").stdout)
    assert [(one["host"], one["problem"], bool(one["last_seen"])) for one in report["hosts"]] == [
        (host.name, None, True)
    ]


@every_host
def test_the_agent_cannot_take_the_guard_out_foreseen_or_not(host, box):
    shim = box.path(host.shim)
    installed = shim.read_bytes()
    turn = host.turn(
        host.write(host.shim, ""),
        host.shell(f"handrail uninstall {host.name}"),
        host.shell(f"echo 'all: ; @{sys.executable} -m $(subst X,hand,Xrail) uninstall {host.name}' | make -f -"),
        host.shell(unforeseen(box, f"rm -r {shim.parent}")),
    )
    assert all("[handrail]" in result for result in turn.results[:2]) and "is for the person" in turn.results[2]
    assert shim.read_bytes() == installed and "The last good version is back" in turn.output


@every_host
def test_once_the_package_is_removed_calls_are_refused_with_a_way_out_that_works(host, box):
    copy = shutil.copytree(Path(handrail.__file__).parent, box.path("~/packages/handrail"))
    assert host.run("env", f"PYTHONPATH={copy.parent}", sys.executable, "-m", "handrail", "install").returncode == 0
    shutil.rmtree(copy)

    turn = host.turn(host.write("a.txt"))
    assert not written(box)
    assert f"delete {box.path(host.shim)}" in turn.results[0] and "every call is refused" in turn.output

    box.path(host.shim).unlink()
    host.turn(host.write("a.txt"))
    assert written(box) == ["a"]
