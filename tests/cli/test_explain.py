import json

import pytest

pytestmark = pytest.mark.usefixtures("strict")


def test_it_shows_each_path_its_zone_what_is_at_stake_and_the_rule(world):
    lines = world.handrail("explain", "rm ~/.bashrc notes.txt").stdout.splitlines()
    assert lines[:3] == [
        "ask (confirm)",
        f"delete\t{world.path('~/.bashrc')}\tconfirm\ta file of 25 bytes",
        f"delete\t{world.path('notes.txt')}\tfree\ta file of 25 bytes",
    ]
    assert (world.path("notes.txt").exists(), world.state.exists()) == (True, False)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("ls", "It changes no file."),
        ("git rm -r docs", "delete\t"),
        ("git rm -r src", "incomplete: `git rm` is expected to refuse, because src/app.py has uncommitted changes"),
    ],
)
def test_it_says_that_no_file_changes_only_where_that_is_sure(world, command, said):
    assert world.handrail("explain", command).stdout.splitlines()[1].startswith(said)


def test_a_batch_gets_one_answer_for_each_line_even_a_bad_one(world):
    questions = [
        {"id": 1, "command": "ls", "source": "ignored"},
        {"id": "b", "command": "rm plan.md; make", "cwd": "drafts"},
        {"id": 3, "command": "Remove-Item drafts -Recurse", "shell": "pwsh"},
        {"id": 4, "command": 5},
        {"id": 5, "command": "ls", "shell": "fish"},
    ]
    stdin = "\ufeff" + "\r\n".join(map(json.dumps, questions)) + "\n\n{torn"
    answers = [json.loads(line) for line in world.handrail("explain", "--batch", stdin=stdin).stdout.splitlines()]
    assert [(one["id"], one["verdict"], one["rule"], one["complete"]) for one in answers] == [
        (1, "allow", None, True),
        ("b", "allow", None, False),
        (3, "deny", "recursive-delete", True),
        *((id, "deny", "bad-input", False) for id in (4, 5, None)),
    ]
    assert answers[1]["effects"] == [{"op": "delete", "path": str(world.path("drafts/plan.md")), "zone": "free"}]
