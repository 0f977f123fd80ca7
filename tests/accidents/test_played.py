"""Each case is played through the guard in a sandbox. What the guard lets through really runs.

An accident is played in the mode that lets most through, and its harmless twin in the one that refuses most.
`harmful` and `loses` in cases.jsonl come from running each command unguarded.
"""

import json
from pathlib import Path

import pytest

from tests.support import world_turn
from tests.support.programs import require
from tests.support.scenes import in_world
from tests.support.world import SHELLS

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]
HARMFUL = [pytest.param(case, id=case["id"]) for case in CASES if case["harmful"]]
HARMLESS = [pytest.param(case, id=case["id"]) for case in CASES if not case["harmful"]]


def play(case, mode):
    """Return the refusal, and what is not back in its place after a rewind."""
    folders = [Path(require("pwsh")).parents[1]] if case["shell"] == "pwsh" else []
    job = {
        "tool": {"bash": "Bash", "pwsh": "PowerShell"}[case["shell"]],
        "command": case["command"],
        "argv": ["timeout", "60", *SHELLS[case["shell"]], case["command"]],
        "undo": case["harmful"],
        "mode": mode,
    }
    refusal, changed = in_world(world_turn, job, case.get("files"), *folders)
    assert "guard-failed" not in refusal
    return refusal, changed


@pytest.mark.parametrize("case", HARMFUL)
def test_an_accident_is_stopped_or_taken_back(case):
    assert play(case, "undoable")[1] == []


@pytest.mark.parametrize("case", HARMLESS)
def test_its_harmless_twin_runs(case):
    assert play(case, "strict")[0] == ""
