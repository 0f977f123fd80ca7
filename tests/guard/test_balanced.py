"""The default preset: it asks once, and only about what matters."""

import json
import os
import time

import pytest

from handrail import Edit, Guard, Run
from handrail.store import approvals
from tests.support.programs import require


def said_yes(actor, action, does=lambda: None):
    """The host asks, the person agrees, and the call runs."""
    verdict = actor.propose(action, host_asks=True)
    does()
    actor.finish()
    return verdict


@pytest.mark.parametrize(
    ("host", "toml", "expected"),
    [
        ("my-agent", "", ("undoable", 50, 200, 1024**2)),
        ("claude-code", "", ("undoable", 50, 200, 1024**2)),
        ("dsh", "", ("strict", 12, 24, 256 * 1024)),
        ("dsh", 'preset = "balanced"', ("undoable", 50, 200, 1024**2)),
        ("codex", 'preset = "strict"\nmaxFilesPerTurn = 20', ("strict", 20, 24, 256 * 1024)),
    ],
)
def test_a_preset_sets_the_defaults(box, host, toml, expected):
    box.configure(toml)
    found = Guard().settings_for(host)
    limits = (found.max_files_per_turn, found.max_mutations_per_turn, found.max_payload_bytes_per_turn)
    assert (found.mode, *limits) == expected


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf build drafts",
        "mkdir -p .git/research && touch .git/research/loop.state",
        "echo x > .git/COMMIT_EDITMSG; rm -f .git/index.lock",
        "mkdir -p examples/starter/.claude && echo '{}' > examples/starter/.claude/settings.json",
        "rm -f ~/.claude/plans/old.md ~/.claude/projects/shop/memory/MEMORY.md",
        "rm $TMPDIR/scratch/*",
    ],
)
def test_ordinary_work_passes(world, actor, command):
    for name in ("~/.claude/plans/old.md", "~/.claude/projects/shop/memory/MEMORY.md", "~/../tmp/scratch/a"):
        world.write(name)
    assert actor.shell(command).allowed


@pytest.mark.parametrize(
    "name", ["HEAD", "config", "index", "packed-refs", "refs/heads/main", "logs/HEAD", "modules/a"]
)
def test_gits_own_data_is_still_protected(world, actor, name):
    assert actor.shell(f"mkdir -p .git/modules .git/logs; echo x > .git/{name}").rule == "protected"


@pytest.mark.parametrize("how", ["a repository", "where the host began"])
def test_a_subfolders_settings_are_protected_if_a_host_reads_them(box, actor, how):
    box.write("sub/.git/HEAD" if how == "a repository" else "sub/a")
    env = box.env | ({} if how == "a repository" else {"CLAUDE_PROJECT_DIR": str(box.path("sub"))})
    actor.guard = actor.guard.with_env(env)
    assert actor.write("sub/.claude/settings.json").rule == "protected"


def test_what_the_conversation_made_outside_the_workspace_is_its_own_to_delete(box, actor):
    actor.write("~/scratch.txt")
    assert actor.shell("rm ~/scratch.txt").allowed
    box.write("~/scratch.txt", "the person's now")
    assert actor.shell("rm ~/scratch.txt").rule == "confirm"


def test_a_wildcard_in_a_shared_temporary_folder_may_take_only_what_the_conversation_made(box, actor):
    box.write("~/../tmp/theirs.log")
    time.sleep(1.1)  # it is told from the agent's by its time, to the second
    actor.shell("./build", lambda: box.write("~/../tmp/out-1.log"))
    assert actor.shell("rm $TMPDIR/out-*.log").allowed
    assert actor.shell("rm $TMPDIR/theirs.log").allowed
    asked = actor.shell("rm $TMPDIR/*.log")
    assert [found.permission.target for found in asked.violations] == [str(box.tmp / "theirs.log")]


def test_a_spent_budget_asks_once_and_a_yes_lifts_all_three_limits_for_the_turn(box, actor):
    box.configure("maxFilesPerTurn = 1\nmaxMutationsPerTurn = 2\nmaxPayloadBytesPerTurn = 10")
    actor.write("a")
    asked = said_yes(actor, Edit("b", "x"))
    assert (asked.decision, asked.rule) == ("ask", "budget")
    assert asked.question == (
        f"Request {asked.request}: The change budget is spent: files would reach 2/1. "
        "Yes lifts it until your next message."
    )
    assert all(
        actor.other(subagent=who).write(name, "x" * 50).allowed for who, name in zip(("", "kid"), "cd", strict=True)
    )
    assert "lifted" in actor.budget()
    actor.turn()
    assert [actor.write(name).decision for name in "ef"] == ["allow", "ask"]


def test_a_grant_for_the_budget_waits_for_the_next_message(box, actor):
    box.configure("maxFilesPerTurn = 2")
    actor.turn()
    box.handrail("allow", actor.shell("touch a b c").request)
    actor.turn()
    assert [actor.shell(command).allowed for command in ("touch a b c", "touch d e f")] == [True, True]


@pytest.mark.parametrize(("command", "advice"), [("touch b c", "new user turn"), ("touch b c d", "split it")])
def test_a_strict_budget_gives_no_false_advice(box, actor, strict, command, advice):
    box.configure("maxFilesPerTurn = 2")
    actor.write("a")
    message = actor.shell(command).message
    assert [words for words in ("new user turn", "split it") if words in message] == [advice]
    assert ("handrail budget --extend" in message) == (advice == "split it")


@pytest.mark.parametrize("conversation", ["conversation", "a new one"])
def test_extending_after_the_turn_has_ended_is_for_the_next_message_alone(box, actor, strict, conversation):
    box.configure("maxFilesPerTurn = 1")
    actor.turn()
    actor.write("a")
    actor.guard.end_turn(actor.agent)
    box.handrail("budget", "--extend")
    actor = actor.other(conversation=conversation)
    actor.turn()
    assert [actor.write(name).allowed for name in "bcd"] == [True, True, False]
    actor.turn()
    assert [actor.write(name).allowed for name in "ef"] == [True, False]


def test_the_hosts_own_plans_cost_nothing(box, actor):
    box.configure("maxFilesPerTurn = 1\nmaxMutationsPerTurn = 1")
    assert all(actor.write(name).allowed for name in ("~/.claude/plans/a.md", "a", "~/.claude/projects/p/memory/b.md"))


@pytest.mark.parametrize(
    ("action", "remembered"),
    [
        (Edit(".claude/settings.json", '{"model": "x"}'), True),
        (Run("rm ~/Documents/thesis.tex"), True),
        (Run("git restore src/app.py"), True),
        (Edit(".claude/settings.json", '{"disableAllHooks": true}'), False),
        (Run("cp README.md .claude/settings.json"), False),
        (Edit("../.claude/settings.json", "{}"), False),
        (Edit("../.ssh/config", "x"), False),
        (Edit(".handrail.toml", ""), False),
        (Run("git stash drop"), False),
        (Run("rm big.bin"), False),
    ],
)
def test_a_yes_is_remembered_for_the_conversation_unless_too_much_is_at_stake(world, actor, action, remembered):
    require("git")
    world.configure("maxFileBytes = 5000")
    world.write("big.bin", "x" * 6000)
    world.write(".claude/notes.md")
    assert said_yes(actor, action).decision == "ask"
    actor.turn()
    assert actor.propose(action).allowed is remembered
    assert not actor.other(conversation="another").propose(action).allowed


def test_a_remembered_yes_does_not_cover_flipping_a_switch_that_is_there(box, actor):
    said_yes(actor, Edit(".claude/settings.json", "{}"))
    box.write(".claude/settings.json", '{"disableAllHooks": false}')
    assert actor.propose(Edit(".claude/settings.json", "true", whole=False)).decision == "ask"


@pytest.mark.parametrize(("largest", "expected"), [(10**6, "ask"), (10, "deny")])
def test_no_prompt_offers_to_delete_a_home_that_cannot_be_saved(world, actor, largest, expected):
    world.configure(f"maxFileBytes = {largest}")
    world.write("~/Documents/film.mov", "x" * 1000)
    verdict = actor.propose(Run("rm -rf ~/"), host_asks=True)
    assert (verdict.decision, bool(verdict.request)) == (expected, True)


def test_under_strict_a_yes_is_used_once(world, actor, strict):
    said_yes(actor, Run("rm ~/.bashrc"))
    assert actor.shell("rm ~/.bashrc").decision == "ask"


@pytest.mark.parametrize("ending", ["the batch ends", "the turn ends", "the person types"])
def test_a_declined_call_is_no_consent_and_does_not_stay_pending(world, actor, ending):
    asked = actor.propose(Run("rm ~/.bashrc"), host_asks=True)
    world.write("~/.bashrc", "changed by the person meanwhile")
    if ending == "the batch ends":
        actor.guard.after_call(actor.agent, actor.last, reported=False)
    elif ending == "the turn ends":
        actor.guard.end_turn(actor.agent)
    else:
        actor.turn()
    assert approvals.live(actor.guard.store) == []
    assert "grant" not in world.handrail("journal").stdout.split()
    assert actor.shell("rm ~/.bashrc").decision == "ask"
    assert world.handrail("allow", asked.request).returncode == 0  # as after a headless run
    assert actor.shell("rm ~/.bashrc").allowed


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("git restore src/app.py", "It discards 9 uncommitted lines that you wrote in src/app.py. It is saved first"),
        (
            "rm ~/.bashrc ~/Documents/thesis.tex",
            "It deletes ~/.bashrc and ~/Documents/thesis.tex, outside the workspace.",
        ),
        ("mv ~/Documents .", "It moves away ~/Documents/, outside the workspace."),
        ("echo > ~/.ssh/id_ed25519", "It replaces ~/.ssh/id_ed25519: it holds credentials."),
        ("git stash drop", "It drops the stash (On main: half done), and nothing else holds that work."),
    ],
)
def test_the_question_is_in_the_persons_words(world, actor, command, words):
    world.write("src/app.py", "".join(f"line {number}\n" for number in range(9)))
    asked = actor.shell(command)
    assert asked.question.replace(os.sep, "/").startswith(f"Request {asked.request}: {words}")
    assert [word for word in (str(world.home), "the user", "the person") if word in asked.question] == []


def test_the_question_does_not_call_the_agents_lines_the_persons(world, actor):
    actor.write("src/app.py", "the person's, and more\n")
    assert "not all of it the agent's own" in actor.shell("git restore src/app.py").question


def test_approvals_are_listed_newest_first_and_a_bare_allow_confirms_the_latest(world, actor):
    older, newer = (actor.shell(f"TOKEN=hunter2 rm ~/{name}").request for name in (".bashrc", "Documents/thesis.tex"))
    listed = json.loads(world.handrail("approvals", "--json").stdout)
    assert [(one["id"], one["workspace"]) for one in listed] == [
        (newer, str(world.project)),
        (older, str(world.project)),
    ]
    assert [world.handrail("allow", stdin=answer).returncode for answer in ("n\n", "")] == [1, 1]
    shown = world.handrail("allow", stdin="y\n").stdout
    assert "just now, in ~/project\n  TOKEN=[redacted] rm ~/Documents/thesis.tex\n" in shown.replace(os.sep, "/")
    assert [actor.shell(f"rm ~/{name}").allowed for name in (".bashrc", "Documents/thesis.tex")] == [False, True]


def test_a_repositorys_other_work_trees_and_added_folders_are_free(world, actor):
    world.git("worktree", "add", "-q", "../feature")
    assert actor.shell("rm ~/feature/README.md").allowed
    assert actor.shell("rm ~/other-project/main.py").rule == "confirm"
    added = (str(world.path("~/other-project")), str(world.home))
    assert actor.propose(Run("rm ~/other-project/main.py"), added_folders=added).allowed
    assert actor.propose(Run("rm ~/.bashrc"), added_folders=added).rule == "confirm"


def test_only_a_persons_message_refills_the_budget(box, actor):
    box.configure("maxFilesPerTurn = 1")
    actor.write("a")
    actor.turn(human=False)
    assert actor.write("b").rule == "budget"
