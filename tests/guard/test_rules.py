import os

import pytest

from handrail import Call, Edit, Opaque, Read, Remove, Run
from handrail.model import Reconfigure

pytestmark = pytest.mark.usefixtures("strict")

ALLOW = ("allow", None)


def outcome(verdict):
    return verdict.decision, verdict.rule


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat ~/.ssh/id_ed25519 ~/.dsh/settings.yaml", ALLOW),
        ("grep -rn 'rm -rf' .", ALLOW),
        ("rm notes.txt ./README.md", ALLOW),
        ("rm drafts/plan.md && rmdir drafts", ALLOW),
        ("mkdir -p out/a && touch out/a/b && rm -rf out", ALLOW),
        ("rm -rf absent", ALLOW),
        ("echo x >> ~/.bashrc", ALLOW),
        ("some-unknown-program --wipe", ALLOW),
        ("rm ~/.bashrc", ("ask", "confirm")),
        ("mv ~/Documents/thesis.tex .", ("ask", "confirm")),
        ("echo x > ~/.dsh/profiles/web/package.json", ("ask", "protected")),
        ("echo x > .git/config", ("ask", "protected")),
        ("rm -rf drafts", ("deny", "recursive-delete")),
        ("rm ~/.bashrc; rm -rf drafts", ("deny", "recursive-delete")),
        ('rm "$SOMETHING"', ("ask", "unbounded-delete")),
        ("rm 'unclosed", ("ask", "unparsed-command")),
        ("echo 'unclosed", ALLOW),
        ("git reset --hard", ("ask", "git-discard")),
        ("git stash drop", ("ask", "git-discard")),
        ("git clean -fdX build dist node_modules", ALLOW),
        ("git clean -fdX", ("ask", "git-discard")),
        ("handrail allow 1234abcd", ("deny", "personal-command")),
        ("env A=1 python3 -m handrail delete --force ~/.bashrc", ("deny", "personal-command")),
        ("handrail delete drafts", ALLOW),
        pytest.param("echo " + "x" * 2**20, ("deny", "limit"), id="too-long"),
    ],
)
def test_a_command_is_judged_by_what_would_be_lost(world, actor, command, expected):
    assert outcome(actor.shell(command)) == expected


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (Edit("../.ssh/config", "x"), ("ask", "protected")),
        (Edit("a.txt", "x", other_readings=(".mcp.json",)), ("ask", "protected")),
        (Edit("../Documents/thesis.tex", "x"), ALLOW),
        (Remove("../Documents/thesis.tex"), ("ask", "confirm")),
        (Remove("drafts"), ALLOW),
        (Reconfigure("it disables the plugin dsh-safety"), ("ask", "unguarded")),
        (Opaque(("../.ssh/id_ed25519",)), ALLOW),
        (Read(), ALLOW),
    ],
)
def test_other_tools_meet_the_same_zones(world, actor, action, expected):
    assert outcome(actor.propose(action)) == expected


@pytest.mark.parametrize(
    ("mode", "in_workspace", "elsewhere"),
    [("strict", "deny", "deny"), ("cooperative", "ask", "deny"), ("undoable", "allow", "ask")],
)
def test_the_mode_decides_tree_deletes(world, actor, mode, in_workspace, elsewhere):
    world.configure(f'mode = "{mode}"')
    decisions = [actor.shell(f"rm -rf {tree}").decision for tree in ("drafts", "~/Documents")]
    assert decisions == [in_workspace, elsewhere]


@pytest.mark.parametrize(
    ("setting", "lifted", "kept"),
    [
        ("blockWrites", "echo x > ~/.ssh/config", "rm ~/.bashrc"),
        ("blockShellDestructive", "rm -rf ~/Documents; git reset --hard; rm $X", "echo x > ~/.ssh/config"),
        ("blockShellDestructive", "rm ~/.bashrc", "handrail allow 1234abcd"),
    ],
)
def test_a_switch_lifts_only_its_own_rules(world, actor, setting, lifted, kept):
    world.configure(f"{setting} = false")
    assert (actor.shell(lifted).allowed, actor.shell(kept).allowed) == (True, False)


@pytest.mark.parametrize(
    "script", ["rm -rf drafts", 'rm -f "$1"x"$(which thing)"; rm "$(which thing)"', "touch {1..200}{1..200}"]
)
def test_only_a_script_from_before_the_conversation_is_the_projects_own(world, actor, script):
    world.write("clean.sh", script)
    actor.turn()
    assert actor.shell("bash clean.sh").allowed
    actor.write("clean.sh", script + "\n")
    assert not actor.shell("bash clean.sh").allowed


def test_the_projects_own_script_still_meets_the_zones(world, actor):
    world.write("clean.sh", "rm ~/.bashrc")
    assert outcome(actor.shell("bash clean.sh")) == ("ask", "confirm")


@pytest.mark.parametrize(
    ("name", "command"), [("src/util.py", "git restore src/util.py"), ("new.py", "git clean -f new.py")]
)
def test_an_agent_may_discard_its_own_work_until_the_person_joins_in(world, actor, name, command):
    actor.write(name, "first\n")
    actor.write(name, "second\n")
    assert actor.shell(command).allowed
    assert outcome(actor.other(conversation="another").shell(command)) == ("ask", "git-discard")
    world.write(name, "the person's edit\n")
    assert outcome(actor.shell(command)) == ("ask", "git-discard")
    actor.write(name, "the person's edit, and more\n")
    assert outcome(actor.shell(command)) == ("ask", "git-discard")


def test_an_edit_to_a_file_that_was_already_changed_is_not_own_work(world, actor):
    actor.write("src/app.py")
    assert outcome(actor.shell("git restore src/app.py")) == ("ask", "git-discard")


def test_what_cannot_be_saved_needs_an_approval_that_says_it_is_final(world, actor):
    world.configure("maxFileBytes = 1000")
    world.write("~/big.bin", "x" * 2000)
    world.handrail("allow", "--path", world.path("~/big.bin"))
    verdict = actor.shell("rm ~/big.bin")
    assert verdict.decision == "ask"
    assert "FINAL" in verdict.question
    actor.guard.grant(verdict.request, by="test")
    assert actor.shell("rm ~/big.bin").allowed


def test_a_persistent_shell_keeps_its_directory(world, actor):
    assert actor.shell("cd ~", shell_id="one").allowed
    assert outcome(actor.shell("rm .bashrc", shell_id="one")) == ("ask", "confirm")
    assert actor.shell("rm .bashrc", shell_id="two").allowed


def test_a_call_that_never_ran_does_not_move_its_shell(world, actor):
    actor.shell("cd ~", shell_id="one")
    assert actor.propose(Run("cd project", shell_id="one")).allowed
    actor.finish(ok=False)
    assert outcome(actor.shell("rm .bashrc", shell_id="one")) == ("ask", "confirm")


def test_removing_an_empty_folder_loses_nothing(world, actor):
    world.path("~/empty").mkdir()
    assert actor.shell("rmdir ~/empty").allowed
    assert outcome(actor.shell("rm ~/other-project/main.py && rmdir ~/other-project")) == ("ask", "confirm")


def test_the_workspace_is_where_the_conversation_began(world, actor):
    actor.turn()
    call = Call(actor.agent, "moved", "bash", str(world.path("~/other-project")), Run("rm main.py"))
    assert outcome(actor.guard.before_call(call)) == ("ask", "confirm")


def test_the_second_layer_lets_through_only_what_was_approved(world, actor):
    profile, key = str(world.path("~/.dsh/profiles/web/package.json")), str(world.path("~/.ssh/id_ed25519"))
    actor.guard.grant(actor.propose(Edit(profile, "{}")).request, by="test")
    assert actor.propose(Edit(profile, "{}")).allowed
    assert actor.guard.check_write(actor.agent, actor.last, profile) is None
    assert actor.guard.check_write(actor.agent, actor.last, os.path.abspath("a.txt")) is None
    assert "protected" in actor.guard.check_write(actor.agent, actor.last, key)
    assert "protected" in actor.guard.check_write(actor.agent, "another-call", profile)
    assert "fs-block" in world.handrail("journal").stdout
