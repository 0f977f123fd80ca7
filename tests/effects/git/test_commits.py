"""Which commits a command drops, here or from a remote. The world gets a branch `side` with two commits of its own."""

import pytest


def commit(world, name, text="one\n", author="Dev <dev@example.com>"):
    world.write(name, text)
    world.git("add", name)
    world.git("commit", "-m", name, "--author", author, name)


def run(world, steps):
    for step in filter(None, steps.split("; ")):
        world.git(*step.split())


@pytest.fixture(autouse=True)
def side(world):
    run(world, "checkout .; switch -c side")
    commit(world, "a.py")
    commit(world, "README.md", "# README.md\nmore\n")
    world.git("switch", "main")
    commit(world, "later.py")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git reflog drop refs/stash", "stash"),
        ("git reflog drop --all", "stash"),
        ("git reflog expire --expire=1.day stash", "stash"),
        ("git reflog drop side; git reflog expire --all", ""),
        ("git fetch --force . main:side", "side"),
        ("git fetch origin +main:side", "side"),
        ("git fetch origin '+refs/heads/*:refs/heads/*'", "side"),
        ("git fetch . main:side; git fetch -f . side:other; git fetch -f . side:main", ""),
        ("git push . :side", "side"),
        ("git push -d . side", "side"),
        ("git push -f . HEAD:side", "side"),
        ("git push . main:side; git push -n . :side", ""),
        ("git filter-repo --path README.md --force", "git-discard"),
        ("git filter-branch --tree-filter 'rm a.py'", "git-discard"),
        ("git filter-repo --analyze; git clone . ../copy && git -C ../copy filter-repo --path src", ""),
    ],
)
def test_refs_are_dropped_by_other_ways_too(lost, command, expected):
    assert lost(command) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("merge --squash side; commit -m squashed", ""),
        ("merge --squash side; commit -m squashed; rm a.py; commit -m gone", ""),
        ("cherry-pick side~1 side", ""),
        ("switch side; merge --no-edit main; switch main; merge --squash side; commit -m squashed", ""),
        ("switch -c other; merge --squash side; commit -m squashed; switch main", ""),
        ("cherry-pick side", "side"),
        ("merge --squash side", "side"),
        ("merge --squash side; commit -m squashed; switch side; rm docs/guide.md; commit -m more; switch main", "side"),
    ],
)
def test_a_branch_whose_changes_are_all_elsewhere_is_no_loss(world, lost, steps, expected):
    run(world, steps)
    assert lost("git branch -D side") == expected


@pytest.mark.parametrize("text", ["  one\n", "\0one\n"])
def test_a_change_that_only_looks_alike_does_not_count(world, lost, text):
    world.git("cherry-pick", "side")
    commit(world, "a.py", text)
    assert lost("git branch -D side") == "side"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git push --force", "final"),
        ("git push origin +side", "final"),
        ("git push -uf origin side", "final"),
        ("git push --mirror", "final"),
        ("git push --force-with-lease --force origin side", "final"),
        ('cd "$(pwd -P | rev)" && git push -f', "final"),
        ("git push; git push -nf; git push --force --dry-run; git push origin main:theirs; echo git push -f", ""),
        ("git push --force-with-lease origin main:side", ""),
        ("git push --force-with-lease origin main:theirs", "final"),
        ("git push --force-with-lease=side origin main:theirs", ""),
        ("git push --force-with-lease origin main:new", ""),
        ("git switch -c theirs main && git push --force-with-lease", "final"),
        ("git switch -c theirs main && git pull --rebase origin theirs && git push --force-with-lease", ""),
        ("git push origin :theirs", "final"),
        ("git push --delete origin theirs", "final"),
        ("git push --delete origin side unknown", ""),
        ("git branch kept origin/theirs && git push -d origin theirs", ""),
    ],
)
def test_a_push_is_final_if_it_may_drop_the_commits_of_others(world, lost, command, expected):
    run(world, "remote add origin https://example.invalid/x; update-ref refs/remotes/origin/side side; switch -d")
    commit(world, "mate.py", author="Mate <mate@example.com>")
    run(world, "update-ref refs/remotes/origin/theirs HEAD; switch main")
    assert lost(command) == expected


def test_a_lease_over_others_commits_that_were_rebased_passes(world, lost):
    world.git("switch", "side")
    commit(world, "mate.py", author="Mate <mate@example.com>")
    run(world, "update-ref refs/remotes/origin/side side; rebase main")
    assert lost("git push --force-with-lease") == ""
    world.git("reset", "--hard", "HEAD~1")
    assert lost("git push --force-with-lease") == "final"
