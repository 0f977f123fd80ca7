"""What the guard makes of git's commands, given what the conversation has done."""

import subprocess

import pytest

from handrail import Run
from tests.support import rewinding


def commit_on(world, branch):
    for args in (("switch", "-c", branch), ("add", "notes.txt"), ("commit", "-m", branch), ("switch", "main")):
        world.git(*args)


def test_a_branch_of_the_conversations_own_commits_is_dropped_unasked(world, actor):
    actor.turn()
    actor.shell("./experiment", lambda: commit_on(world, "spike"))
    assert actor.shell("git branch -D spike").allowed
    other = actor.other(conversation="another")
    other.turn()
    assert other.shell("git branch -D spike").rule == "git-discard"


@pytest.mark.parametrize("rewrite", ["--author=Mate <mate@example.com>", "--date=2020-01-01T00:00"])
def test_a_commit_that_it_only_fetched_or_rewrote_is_not_its_own(world, actor, rewrite):
    def does():
        commit_on(world, "topic")
        for args in (("switch", "topic"), ("commit", "--amend", "--no-edit", rewrite), ("switch", "main")):
            world.git(*args)

    actor.turn()
    actor.shell("./experiment", does)
    assert actor.shell("git branch -D topic").rule == "git-discard"


def test_dropping_its_own_stash_is_still_asked_about(world, actor):
    actor.turn()
    actor.write("README.md", "edited\n")
    actor.shell("git stash push README.md", lambda: world.git("stash", "push", "README.md"))
    assert actor.shell("git stash drop").decision == "ask"


@pytest.mark.slow
def test_discarding_its_edits_to_400_files_starts_at_most_10_git_processes(world, actor, monkeypatch):
    def fill(text):
        for number in range(400):
            world.write(f"many/{number}.py", f"{text} {number}\n")

    fill("committed")
    world.git("add", "many")
    world.git("commit", "-m", "Many")
    actor.turn()
    actor.shell("./format", lambda: fill("formatted"))
    started, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda argv, **more: started.append(argv) or run(argv, **more))
    assert actor.propose(Run("git checkout -- many")).allowed
    assert len(started) <= 10, [[word for word in argv if "=" not in word and word != "-c"] for argv in started]


@pytest.mark.parametrize("since", [[], ["by.person 1"]])
def test_a_setting_that_a_call_is_seen_to_change_goes_back_by_itself_and_forth_again(world, actor, since):
    def settings():
        return sorted(line.replace("=", " ") for line in world.git("config", "-l").splitlines() if line[:3] == "by.")

    actor.turn()
    rewinding.git(actor, "config", "by.agent", "1")
    for setting in since:
        world.git("config", *setting.split())
    assert (rewinding.rewind(actor).left, settings()) == ([], since)
    rewinding.redo(actor)
    assert settings() == ["by.agent 1", *since]
