"""The world has an edited src/app.py, untracked notes.txt and drafts/, ignored .env and data/, and a stash."""

import subprocess

import pytest

from tests.support.foresight import effects_of, summary

APP = "src/app.py"
UNTRACKED = "drafts/plan.md notes.txt"
IGNORED = ".env __pycache__ build data/results.csv dist node_modules"

ALONE = [
    ("git reset --hard", APP),
    ("git reset -q HEAD --har", APP),
    ("git reset; git reset --soft HEAD; git reset --keep; git reset --hard missing", ""),
    ("git restore .", APP),
    ("git restore '*.py' ':!src/app.py'", ""),
    ("git restore --staged src", ""),
    ("git restore -SW src", APP),
    ("git restore src/util.py; git restore src/app.py missing", ""),
    ("git checkout src/app.py", APP),
    ("git checkout HEAD -- .", APP),
    ("git checkout -f", APP),
    ("git checkout main; git checkout -b new; git switch -c other", ""),
    ("git switch --discard-changes main", APP),
    ("git checkout-index -af", APP),
    ("git read-tree -u --reset HEAD", APP),
    ("git clean -f", "notes.txt"),
    ("git clean -fd", UNTRACKED),
    ("git clean -fdX", IGNORED),
    ("git clean -fd -e '*.md'", "notes.txt"),
    ("git clean -fdx build", "build"),
    ("git clean -d; git clean -fdn; git clean -fd --dry-run; git rm -nf src/app.py", ""),
    ("git -c clean.requireForce=false clean", "notes.txt"),
    ("git rm -f src/app.py", APP),
    ("git rm src/app.py; git rm --cached src/app.py; git rm -f src/util.py", ""),
    ("git mv -f README.md notes.txt", "notes.txt"),
    ("git mv -f '*.md' notes.txt; git mv -f docs notes.txt", ""),
    ("git stash drop", "stash"),
    ("git stash clear", "stash"),
    ("git reflog expire --expire=now --all", "stash"),
    ("git stash drop 'stash@{5}'; git stash pop", ""),
]
ELSEWHERE = [
    ("cd ~ && git -C project reset --hard", APP),
    ("git -C docs checkout .", ""),
    ("git -C docs reset --hard", APP),
    ("git -C missing reset --hard", ""),
    ("cd missing; git reset --hard", APP),
    ("cd missing && git reset --hard", ""),
    ("cd ~ && git --git-dir=project/.git --work-tree=project reset --hard", APP),
    ("cd ~ && GIT_DIR=project/.git GIT_WORK_TREE=project git reset --hard", APP),
    ('cd "$(mktemp -d)" && git init -q && touch a && git clean -fdx && git reset --hard', ""),
    ("git clone . ../copy && cd ../copy && git reset --hard && git clean -fdx", ""),
    ("git clone https://example.com/x ../x; cd ../x; git reset --hard", APP),
    ("git clone https://example.com/x ../x && cd ../x && git reset --hard", ""),
    ("cp -r . ../copy && git -C ../copy reset --hard", ""),
]
CHAINS = [
    ("git stash && git reset --hard && git stash pop", ""),
    ("git stash; make; git stash pop", ""),
    ("git stash -u && git clean -fd", ""),
    ("git stash && git clean -fd", UNTRACKED),
    ("git stash && git stash drop", APP),
    ("git stash -u; git stash drop", f"{UNTRACKED} {APP}"),
    ("git stash pop; git checkout src/util.py", "stash"),
    ("git stash apply && git stash drop", ""),
    ("git stash push docs; git stash drop", "stash"),
    ("git commit -am x && git reset --hard", ""),
    ("git add -A && git commit -m x; git reset --hard; git clean -fd", ""),
    ("git status && git add . && git commit -m x\ngit reset --hard", ""),
    ("git commit -m x; git reset --hard", APP),
    ("make && git commit -am x && git reset --hard", ""),
    ("make && git commit -am x; git reset --hard", APP),
    ("git commit -am x && git reset --hard HEAD~1", APP),
    ("git commit -am x && git branch kept && git reset --hard HEAD~1", ""),
    ("git commit -am x && git rebase main && git reset --hard ORIG_HEAD", ""),
    ("git add -A && git reset --hard", f"{UNTRACKED} {APP}"),
    ("git add src && git restore src", ""),
    ("git switch -c try && git commit -am x && git switch main && git branch -D try", APP),
    ("cp src/app.py ../app.py && git restore src/app.py", ""),
    ("git diff > ../work.patch && git restore .", ""),
    ("echo x >> README.md; git restore README.md", ""),
    ("touch new.txt; git clean -f new.txt", ""),
    ("rm .gitignore; git clean -f", ".env notes.txt"),
    ("git diff --name-only | xargs git checkout --", APP),
    ("git worktree add ../side && git worktree remove ../side", ""),
    ("git worktree add ../side && mv .env ../side && git worktree remove ../side", ".env"),
    ("git worktree add ../side && mv notes.txt ../side && git worktree remove ../side", ""),
    ("git worktree add ../side && mv notes.txt ../side && git worktree remove -f ../side", "notes.txt"),
]


@pytest.mark.parametrize(("command", "expected"), ALONE + ELSEWHERE + CHAINS)
def test_only_what_nothing_else_holds_is_lost(lost, command, expected):
    assert lost(command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git branch -D side", "side"),
        ("git branch --delete --force side merged", "side"),
        ("git branch -d side; git branch -D merged; git branch -D main", ""),
        ("git branch -f side main", "side"),
        ("git checkout -B side", "side"),
        ("git update-ref -d refs/heads/side", "side"),
        ("git branch --format='%(refname:short)' | grep -v main | xargs git branch -D", "side"),
        ("git tag kept side && git branch -D side", ""),
        ("git merge side && git branch -D side", ""),
        ("git push origin side && git branch -D side", ""),
        ("git stash && git switch side && git reset --hard HEAD~1", ".env side"),
        ("git switch side", ".env"),
        ("git stash && git reset --merge side", ".env"),
    ],
)
def test_a_branch_is_lost_when_no_other_ref_leads_to_it(world, lost, command, expected):
    world.git("branch", "merged")
    world.git("worktree", "add", "../side", "-b", "side")
    world.write("~/side/.env", "SIDE=1\n")
    for args in (("add", "-f", ".env"), ("commit", "-m", "Track the settings")):
        world.git("-C", "../side", *args)
    world.git("worktree", "remove", "../side")
    assert lost(command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git worktree remove ../side", ""),
        ("git worktree remove --force side", "~/side/.env ~/side/README.md"),
        ("git -C ../side stash && git worktree remove ../side", "~/side/.env"),
        ("git branch -D side", ""),
    ],
)
def test_removing_a_work_tree_takes_its_ignored_files_even_unforced(world, lost, command, expected):
    world.git("worktree", "add", "../side")
    world.git("-C", "../side", "commit", "--allow-empty", "-m", "Start")
    world.write("~/side/.env", "SIDE=1\n")
    world.write("~/side/README.md", "edited\n")
    assert lost(command) == expected


@pytest.mark.parametrize(
    ("alias", "command", "expected"),
    [
        ("checkout", "git it .", APP),
        ("reset --hard", "git it", APP),
        ("!git reset --hard && git clean -f", "cd docs && git it", f"notes.txt {APP}"),
        ('!f() { git restore "$1"; }; f', "git it src/util.py", ""),
        ("it", "git it", ""),
        ("status", "git -c alias.it='reset --hard' it", APP),
        ("status", "git config alias.it 'reset --hard' && git it", APP),
    ],
)
def test_an_alias_is_followed(world, lost, alias, command, expected):
    world.git("config", "alias.it", alias)
    assert lost(command) == expected


def test_a_nested_repository_goes_only_when_forced_twice(world, lost):
    world.git("init", "drafts")
    assert (lost("git clean -fd"), lost("git clean -ffd")) == ("notes.txt", "drafts notes.txt")


def test_giving_up_a_merge_loses_only_what_was_resolved_by_hand(world, lost):
    for args in (("switch", "-c", "side"), ("commit", "-am", "One"), ("switch", "main")):
        world.git(*args)
    world.write(APP, "other\n")
    world.git("commit", "-am", "Two")
    subprocess.run(["git", "merge", "side"], capture_output=True, check=False)
    assert lost("git merge --abort") == ""
    world.write(APP, "resolved\n")
    assert lost("git merge --abort") == APP


def test_line_endings_that_git_converts_are_no_change(world, lost):
    world.git("config", "core.autocrlf", "true")
    world.write("README.md", "# README.md\r\n")
    assert lost("git restore README.md") == ""


def test_if_git_cannot_say_what_is_at_stake_then_everything_is(world, lost):
    world.write(".git/index", "damaged")
    assert lost("git reset --hard") == "./?"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git stash", {f"overwrite {APP}"}),
        ("git rm -q README.md", {"delete README.md"}),
        ("git mv README.md docs", {"move README.md", "move docs/README.md"}),
        ("git archive -o notes.txt HEAD", {"overwrite notes.txt"}),
        ("git config --global user.name Dev", {"modify ~/.gitconfig"}),
        ("git config --remove-section world", {"modify .git/config"}),
        ("git diff | git apply -R", {f"modify {APP}"}),
        ("git add -A && git commit -m x && git push", set()),
    ],
)
def test_changes_that_lose_nothing_are_listed_for_saving(world, command, expected):
    effects = effects_of(world, command)
    assert (summary(world, effects), effects.gaps) == (expected, ())


def test_the_file_that_a_reader_is_told_to_write_is_listed(world):
    assert summary(world, effects_of(world, "git diff --output=notes.txt")) == {"overwrite notes.txt"}
