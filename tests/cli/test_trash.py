import json
import os

import pytest

from handrail import Run


def test_delete_lists_and_undoes_in_the_lines_that_scripts_expect(box):
    assert box.handrail("trash").stdout == "trash is empty\n"
    moved, id_line, _ = box.handrail("delete", box.write("季度 报告.md", "text")).stdout.splitlines()
    assert moved == f"moved to trash: {box.path('季度 报告.md')}"
    id = id_line.removeprefix("trash id: ")
    assert box.handrail("trash").stdout.split("\t")[:4] == [id, "[file]", "4 B", str(box.path("季度 报告.md"))]
    assert box.handrail("undo", id).stdout == f"restored to: {box.path('季度 报告.md')}\n"


def test_a_preview_changes_nothing_and_needs_no_consent(box):
    done = box.handrail("delete", "--preview", box.write("~/notes"))
    assert (done.stdout.startswith("PREVIEW"), box.path("~/notes").exists()) == (True, True)


@pytest.mark.parametrize(
    ("name", "flags", "deleted"),
    [
        ("~/notes", [], False),
        ("~/notes", ["--force"], True),
        ("~/notes", ["--no-home-confirm"], True),
        ("data/a", ["--confirm-root", "data"], False),
        ("data/a", ["--write-root=other", "--write-root=data"], False),
    ],
)
def test_outside_the_free_zone_force_is_the_consent(box, name, flags, deleted):
    done = box.handrail("delete", box.write(name), *flags)
    assert (done.returncode, box.path(name).exists()) == (int(not deleted), not deleted)


def test_a_limit_on_the_trash_is_kept_exactly(box):
    for name in "abc":
        box.handrail("delete", box.write(name), "--keep-trash=2")
    assert [line.split("\t")[3][-1] for line in box.handrail("trash").stdout.splitlines()] == ["c", "b"]
    assert len(box.handrail("trash", "--limit", "1").stdout.splitlines()) == 1


def test_an_agents_delete_is_judged_by_its_own_workspace_and_files_a_request(world, actor):
    actor.other(pid=os.getpid()).propose(Run("cd ~/Documents && handrail delete thesis.tex"))
    done = world.handrail("delete", "thesis.tex", cwd=world.path("~/Documents"))
    assert (done.returncode, "handrail allow" in done.stderr) == (1, True)


def test_a_forced_delete_is_recorded_as_an_approval(world):
    world.handrail("delete", "--force", world.path("~/.bashrc"))
    (approval,) = json.loads(world.handrail("approvals", "--all", "--json").stdout)
    assert (approval["state"], approval["granted_by"]) == ("consumed", "cli-user")


@pytest.mark.parametrize("flags", [["--keep-trash=1"], []])
def test_another_home_cannot_prune_the_real_trash(box, flags):
    box.write("~/other/cordis.patch.yml", "- id: dsh-safety\n  config: {keepTrash: 1}\n")
    for name in "abc":
        box.handrail("delete", box.write(name), "--home", box.path("~/other"), *flags)
    assert len(box.handrail("trash").stdout.splitlines()) == 3
