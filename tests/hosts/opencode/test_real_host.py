"""What is particular to the real OpenCode."""

from tests.support.real_scenes import ON_REAL_HOSTS, only, written
from tests.support.shim_hosts import OpenCode

pytestmark = [*ON_REAL_HOSTS, only(OpenCode)]


def patch(line):
    return ["apply_patch", {"patchText": f"*** Begin Patch\n{line}\n*** End Patch\n"}]


def test_a_patch_and_a_commands_folder_are_judged_and_the_command_takes_the_turn_back(host, box):
    host.model = "gpt-5.5"  # which is given `apply_patch`
    box.configure("maxFilesPerTurn = 1")
    box.write(".env", "OPENCODE_PURE=1\n")
    thesis = box.write("~/Documents/thesis.tex")
    turn = host.turn(
        patch(f"*** Delete File: {thesis}"),
        ["bash", {"command": "rm thesis.tex", "workdir": "../Documents"}],
        patch("*** Update File: missing.txt\n@@\n-a\n+b"),
        patch("*** Add File: a.txt\n+x"),
    )
    assert all("[handrail]" in result for result in turn.results[:2]) and thesis.exists()
    assert written(box) == ["a"], "the patch that failed gave its budget back"

    done = host.run(host.program, "run", "-c", "--command", "handrail", "--", "rewind", "--yes")
    assert not written(box) and "a.txt" in done.stderr
