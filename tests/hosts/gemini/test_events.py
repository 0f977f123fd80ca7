"""What is particular to Gemini CLI's events."""

import os

import pytest

from handrail.hosts.events import After
from handrail.hosts.gemini import events as gemini

REPLACE = {"file_path": "a", "old_string": "x", "new_string": "y"}


def before(tool, arguments):
    return gemini.event(
        {"hook_event_name": "BeforeTool", "cwd": os.getcwd(), "tool_name": tool, "tool_input": arguments}
    )


@pytest.mark.parametrize(
    ("path", "old", "readings"),
    [
        ("a.txt", "", ["a.txt"]),
        ("@at.txt", "", ["at.txt", "@at.txt"]),
        ("@/at.txt", "", ["at.txt", "@/at.txt"]),
        ("@types/new.ts", "", ["@types/new.ts", "types/new.ts"]),
        ("p%41ct.txt", "", ["pAct.txt", "p%41ct.txt"]),
        ("a\0.txt", "", ["a.txt"]),
        ("a%00.txt", "", ["a%00.txt"]),
        ("sub/../a.txt", "", ["a.txt"]),
        ("deep.txt", "x", ["sub/deep.txt", "deep.txt"]),
        ("deep.txt", "", ["deep.txt"]),
        ("top.txt", "x", ["top.txt"]),
    ],
)
def test_gemini_gets_every_reading_of_a_path_with_the_likeliest_first(box, path, old, readings):
    for name in ("sub/deep.txt", "node_modules/deep.txt", "top.txt", "sub/top.txt", "@types/old.ts"):
        box.write(name)
    action = before("replace", {"file_path": path, "old_string": old, "new_string": "y"}).action
    assert [action.path, *action.other_readings] == [str(box.path(name)) for name in readings]
    assert action.whole == (not old)


@pytest.mark.parametrize(("response", "ok"), [({}, True), ({"error": {"message": "no match"}}, None)])
def test_gemini_pairs_a_calls_events_by_tool_and_input(response, ok):
    fields = {"tool_name": "replace", "tool_input": dict(reversed(REPLACE.items())), "tool_response": response}
    call_id = before("replace", REPLACE).id
    assert gemini.event({"hook_event_name": "AfterTool", **fields}) == After((call_id,), ok)
    assert before("replace", REPLACE | {"new_string": "z"}).id != call_id
