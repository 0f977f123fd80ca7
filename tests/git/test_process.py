"""Asking git leaves the repository as it was, and runs nothing that it names."""

import os
import subprocess

import pytest

from handrail.git import content, ignores, process, repository
from handrail.system import stamps
from tests.support.foresight import effects_of

HOOKS = "pre-commit post-checkout post-index-change reference-transaction fsmonitor-watchman pre-auto-gc"
HELPERS = (
    "core.fsmonitor core.pager core.editor core.sshCommand core.askPass credential.helper diff.external gpg.program"
    " diff.trap.textconv diff.trap.command filter.trap.clean filter.trap.smudge filter.a=b.process merge.trap.driver"
    " pager.diff pager.log pager.branch core.alternateRefsCommand"
)
ASKING = [
    "git reset --hard; git clean -fdx",
    "git add -A; git commit -m x; git checkout -f HEAD~1",
    "git stash -u; git stash pop; git stash clear",
    "git branch new; git branch -D new; git worktree remove side",
    "git status --porcelain | xargs rm",
    "git diff | git apply -R",
    "rm $(git diff --name-only) $(git ls-files -m) $(git grep -l only) $(git log -1) $(git show) $(git branch)",
    "rm $(git diff --ext-diff) $(git log --show-signature) $(git log --format=%G?) $(git grep -O x)",
    "git show HEAD:README.md | sh",
]


def state(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.fixture
def trapped(world):
    """Every hook and helper of the repository leaves the file that is returned."""
    sprung = world.root / "sprung"
    script = f"#!/bin/sh\necho $0 >> '{sprung.as_posix()}'\ncat\n"
    for name in HOOKS.split():
        world.write(f".git/hooks/{name}", script).chmod(0o755)
    for key in HELPERS.split():
        world.git("config", key, (world.project / ".git/hooks/pre-commit").as_posix())
    world.git("config", "log.showSignature", "true")
    world.write(".gitattributes", "* filter=trap diff=trap merge=trap\ndocs/* filter=a=b\n")
    for name in ("README.md", "docs/guide.md"):  # git must read these to know that they are unchanged
        os.utime(world.path(name), (1, 1))
    return sprung


def test_the_traps_work_on_git_itself(trapped):
    subprocess.run(["git", "status"], stdin=subprocess.DEVNULL, capture_output=True, check=False, timeout=60)
    assert trapped.exists()


@pytest.mark.parametrize("command", ASKING)
def test_foreseeing_runs_no_helper_and_writes_nothing(world, trapped, command):
    before = state(world.project)
    effects_of(world, command)
    assert not trapped.exists()
    assert state(world.project) == before


def test_the_questions_of_the_guard_run_no_helper(world, trapped):
    paths = [str(world.path(name)) for name in (".env", "README.md", "build/new.o")]
    assert ignores.ignored(paths) == {paths[0], paths[2]}
    assert content.held([(paths[1], b"# README.md\n"), (paths[1], b"edited\n")]) == [True, False]
    assert content.uncommitted_lines([paths[1]]) == {paths[1]: 0}
    assert not trapped.exists()


def test_head_is_found_loose_or_packed(world):
    tip = world.git("rev-parse", "HEAD").strip()
    assert repository.head(str(world.path("src"))) == tip
    world.git("pack-refs", "--all")
    assert (repository.head(str(world.project)), repository.head(str(world.home))) == (tip, None)


@pytest.mark.parametrize(
    "command",
    [
        "git status --short && git log --oneline -5 | head; git diff --stat; git show HEAD",
        "git -C src blame app.py; git branch -a; git stash list; git stash show -p; git worktree list",
        "git remote -v; git tag; git config user.name; git reflog; git clean -n; git ls-files | wc -l",
        "git add -A",
    ],
)
def test_commands_that_lose_nothing_only_read_the_settings(world, monkeypatch, command):
    started, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda argv, **more: started.append(argv[-4]) or run(argv, **more))
    effects = effects_of(world, command)
    assert (effects.items, effects.gaps, started) == ((), (), ["config"])


@pytest.mark.parametrize("file", [".git/config", "~/.gitconfig", "~/.config/git/config", "~/included"])
def test_settings_are_read_again_only_once_a_file_of_them_changes_or_appears(world, monkeypatch, file):
    world.git("config", "include.path", "~/included")
    monkeypatch.setattr(stamps, "is_racy", lambda *_: False)
    first = process.settings(str(world.project))
    assert process.settings(str(world.project)) is first
    world.write(file, "[diff]\nexternal = ./edit\n")
    assert process.settings(str(world.project))["diff.external"] == "./edit"
