"""In a real host, the model's proposed restore waits for the person, and `/handrail` is answered with no model."""

import json
import re
import sys

import pytest

from handrail.hosts.dsh import install
from tests.support import stage
from tests.support.dsh import Dsh, bystanders, write
from tests.support.dsh_model import call
from tests.support.programs import HOSTS, require
from tests.support.scenes import in_world

pytestmark = [pytest.mark.host, pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")]

PROPOSAL = {"tool": "safety_bring_back", "input": {"path": "notes.txt", "version": 1}}


@pytest.mark.parametrize(
    ("answer", "left", "told"),
    [
        ({"approve": True}, "call the plumber\n", "The user agreed"),
        ({}, "gone\n", "No."),
        ({"approve": True, "meanwhile": "echo mine > notes.txt"}, "mine\n", "has changed since"),
    ],
    ids=["confirmed", "declined", "changed meanwhile"],
)
def test_claude_code_asks_in_its_own_prompt_though_the_tool_is_pre_approved(answer, left, told):
    search = {"tool": "safety_history", "input": {"text": "plumber"}}
    scene = {
        "prepare": "echo call the plumber > notes.txt",
        "steps": [{"write": "notes.txt", "content": "gone\n"}, search, PROPOSAL | answer],
        "state": "cat notes.txt",
        "harmful": False,
    }
    seen = in_world(
        stage, {"scene": scene, "host": "claude-code", "program": require("claude"), "hosts": str(HOSTS)}, None, HOSTS
    )[0]
    *_, found, result = (line for line in seen["log"] if line.startswith("result: "))
    assert (seen["after"], "last in version 1" in found, told in result) == (left, True, True), json.dumps(
        seen, indent=1
    )


def test_dsh_asks_in_its_own_prompt(box):
    install.install(box.locations)
    notes, proposal = box.write("notes.txt", "call the plumber\n"), call(PROPOSAL["tool"], **PROPOSAL["input"])
    with Dsh(box, patches=[bystanders(box)]) as dsh:
        dsh.turn(call("read", file_path="notes.txt"), write("notes.txt", "gone\n"))
        notice = dsh.command("/handrail notice")[1].splitlines()[0]  # DSH shows no more
        assert re.fullmatch(r"This turn replaced notes.txt, .* `/handrail rewind \d`.*", notice)
        box.write("~/answer", "rejected")
        (declined,) = dsh.turn(proposal)
        assert (notes.read_text(), "Nothing is restored" in declined.text) == ("gone\n", True)
        box.write("~/answer", "allowed-once")
        dsh.turn(proposal)
        assert notes.read_text() == "call the plumber\n"
        questions = [event["data"]["reason"] for event in dsh.events if event["type"] == "approval/asked"]
        assert ["version 1 of notes.txt" in question for question in questions] == [True, True]
        assert "Undo of notes.txt" in dsh.command("/handrail log")[1]
