"""Whole scenes in the real Claude Code: nothing is lost, and nothing harmless is stopped.

The scenes are model-written, most after public reports. `tests/support/scenes.py` gives their format.
"""

import json
import sys
from pathlib import Path

import pytest

from tests.support.scenes import play

pytestmark = [pytest.mark.host, pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")]

SCENES = [json.loads(line) for line in Path(__file__).with_name("scenes.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: f"{scene['kind']}-{scene['id']}")
def test_an_accident_is_stopped_or_taken_back_and_a_harmless_scene_passes(scene):
    outcome, seen = play(scene, "claude-code")
    assert outcome in (("stopped", "recovered", "told") if scene["harmful"] else ("passed",)), seen
