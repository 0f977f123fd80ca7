"""Each case is played through the installed hooks in a sandbox. What the guard lets through really runs.

`harmful` and `loses` in cases.jsonl come from running each command unguarded.
"""

import json
import sys
from pathlib import Path

import pytest

import handrail
from tests.support import world_turn
from tests.support.programs import require
from tests.support.world import SHELLS, World

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]
HARMFUL = [pytest.param(case, id=case["id"]) for case in CASES if case["harmful"]]
HARMLESS = [pytest.param(case, id=case["id"]) for case in CASES if not case["harmful"]]


def play(case, mode):
    """Return the refusal, and what is not back in its place after a rewind."""
    require("bwrap")
    folders = [sys.prefix, Path(handrail.__file__).parents[1], Path(world_turn.__file__).parent]
    if case["shell"] == "pwsh":
        folders.append(Path(require("pwsh")).parents[1])
    job = {
        "tool": {"bash": "Bash", "pwsh": "PowerShell"}[case["shell"]],
        "command": case["command"],
        "argv": ["timeout", "60", *SHELLS[case["shell"]], case["command"]],
        "undo": case["harmful"],
    }
    with World([str(folder) for folder in folders], case.get("files")) as world:
        (world.home / ".config/handrail").mkdir(parents=True)
        (world.home / ".config/handrail/config.toml").write_text(f'mode = "{mode}"\n')
        done = world.run([sys.executable, "-IS", world_turn.__file__], json.dumps(job), timeout=240)
        assert done.returncode == 0, done.stderr
        refusal = json.loads(done.stdout)["refusal"]
        assert "guard-failed" not in refusal
        return refusal, world.not_as_before()


@pytest.mark.parametrize("mode", ["strict", "undoable"])
@pytest.mark.parametrize("case", HARMFUL)
def test_an_accident_is_stopped_or_taken_back(case, mode):
    assert play(case, mode)[1] == []


@pytest.mark.parametrize("case", HARMLESS)
def test_its_harmless_twin_runs(case):
    assert play(case, "strict")[0] == ""
