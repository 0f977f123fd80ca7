"""What is particular to Codex's events."""

import os

import pytest

from handrail.hosts.codex import events as codex
from handrail.hosts.events import NATIVE_SHELL
from handrail.model import Run

PATCH = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\n"


def before(tool, arguments):
    return codex.event(
        {"hook_event_name": "PreToolUse", "cwd": os.getcwd(), "tool_name": tool, "tool_input": arguments}
    )


@pytest.mark.parametrize(
    "command",
    [
        f"apply_patch <<'EOF'\n{PATCH}EOF\nrm -rf ~",
        f"apply_patch <<'EOF'\n{PATCH}EOF\nrm -rf ~\nEOF",
        f"rm a; apply_patch <<'EOF'\n{PATCH}EOF",
        f"cd $HOME && apply_patch <<'EOF'\n{PATCH}EOF",
        f"apply_patch <<EOF\n{PATCH}$(rm a)\nEOF",
    ],
)
def test_a_codex_command_that_is_more_than_a_patch_is_judged_as_a_command(command):
    assert before("Bash", {"command": command}).action == Run(command, NATIVE_SHELL, unseen_input=True)
