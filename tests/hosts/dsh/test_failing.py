"""When Handrail itself fails, real DSH still starts and reads, and every change is refused with the cause."""

import json

import pytest

from handrail.hosts.dsh import install
from tests.support.dsh import Dsh, bash, write
from tests.support.dsh_model import call
from tests.support.serving import kill_in_its_next_call

pytestmark = pytest.mark.host

PROFILE_PATCH = "~/.dsh/profiles/sdk/cordis.patch.yml"
LAUNCH = "~/.dsh/profiles/node_modules/dsh-handrail/launch.json"


@pytest.fixture(autouse=True)
def installed(box):
    install.install(box.locations)
    box.write("readme", "still readable\n")


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (PROFILE_PATCH, "- id: change-budget\n  config: {maxFilesPerTurn: 0}\n", "invalid maxFilesPerTurn = 0"),
        (
            PROFILE_PATCH,
            "- id: dsh-safety\n  config:\n    mode: !!js no.such\n",
            "row dsh-safety of the DSH profile sdk",
        ),
        ("~/.local/state/handrail/handrail.db", "not a database " * 99, "handrail verify --repair"),
        (LAUNCH, json.dumps({"python": "/gone/python", "packages": "/gone"}), "/gone/python"),
    ],
    ids=["bad setting", "row that cannot load", "damaged state", "no Python"],
)
def test_reading_goes_on_and_changes_are_refused_with_the_cause(box, file, content, cause):
    box.write(file, content)
    with Dsh(box, sandbox="danger-full-access") as dsh:
        read, *changes = dsh.turn(call("read", file_path="readme"), write("a"), bash("rm readme"))
    assert "still readable" in read.text
    assert [result.failed and cause in result.text for result in changes] == [True, True], changes
    assert [path.name for path in box.project.iterdir()] == ["readme"]


def test_mending_the_settings_needs_no_restart(box):
    box.configure("mode = 'stict'")
    with Dsh(box) as dsh:
        (refused,) = dsh.turn(write("a"))
        assert "invalid mode" in refused.text and not box.path("a").exists()

        box.configure("mode = 'strict'")
        dsh.turn(write("a"))
        assert box.path("a").exists()


@pytest.mark.parametrize("sandbox", ["workspace-write", "danger-full-access"])
def test_killing_the_sidecar_lets_no_write_through_and_keeps_the_budget(box, store, sandbox):
    box.configure("maxFilesPerTurn = 2")
    with Dsh(box, sandbox=sandbox) as dsh:
        dsh.model.before_step = lambda step: step == write("b") and kill_in_its_next_call(dsh.sidecar(), store)
        _, cut_off, _, over_budget = dsh.turn(*map(write, "abcd"))
    assert "its process ended (SIGKILL)" in cut_off.text
    assert "files would reach 3/2" in over_budget.text
    assert sorted(path.name for path in box.project.iterdir()) == ["a", "c", "readme"]


def test_a_sidecar_that_hangs_is_timed_out_and_replaced(box):
    with Dsh(box, env={"DSH_HANDRAIL_TIMEOUT": "15"}) as dsh:
        dsh.turn()
        dsh.model.before_step = lambda step: step == write("a") and dsh.sidecar().suspend()
        hung, later = dsh.turn(write("a"), write("b"))
    assert hung.failed and "no answer within 15 seconds" in hung.text
    assert not box.path("a").exists()
    assert not later.failed


def test_the_workspaces_env_file_cannot_move_the_state(box):
    box.write(".env", f"HANDRAIL_STATE={box.path('forged')}\n")
    with Dsh(box, env={"HANDRAIL_STATE": None}) as dsh:
        dsh.turn(write("a"))
    assert box.path("a").exists() and not box.path("forged").exists()
    assert "a" in box.handrail("diff").stdout
