"""Seeded sequences of git commands, foreseen and then really run in the sandbox.

HANDRAIL_TEST_GIT_SEEDS=START:STOP runs others than the usual ones.
"""

import os
import random
import shutil

import pytest

from handrail.effects.foresee import foresee
from handrail.git.generated import NAMES
from handrail.model import Op, Run
from handrail.paths import within
from handrail.settings import locate
from tests.support.programs import require
from tests.support.world import World, marker

SEEDS = range(*map(int, os.environ.get("HANDRAIL_TEST_GIT_SEEDS", "0:100").split(":")))

# To the world's edited, untracked, ignored and stashed work, this adds staged work, branches and a linked work tree.
SETUP = """
only() { printf '%s\n' "${marks[$1]}" > "$2"; }
rm shared; git branch merged
git worktree add -q ../wt -b side; cd ../wt
only side feature.py; echo side > docs/guide.md; echo side > .env; git add -f .; git commit -qm side
git checkout -q --detach main; only wt-edit README.md; only wt-new scratch.txt
echo 'gitdir: ../project/.git/worktrees/wt' > .git; cd ../project
only tip tip.py; git add tip.py; git commit -qm tip
only shelved shelved.txt; git stash push -qu -- shelved.txt
only staged README.md; only added added.py; only half tests/test_app.py; git add README.md added.py tests
only rest tests/test_app.py
"""
# Each piece of work that exists once, and the file or the commit that holds it.
FILES = {
    **{f"project/{name}": f"project/{name}" for name in ("src/app.py", "notes.txt", "drafts/plan.md", ".env")},
    "project/data/results.csv": "project/data/results.csv",
    "staged": "project/README.md",
    "added": "project/added.py",
    "half": "project/tests/test_app.py",
    "rest": "project/tests/test_app.py",
    "wt-edit": "wt/README.md",
    "wt-new": "wt/scratch.txt",
}
COMMITS = {"side": "side", "tip": "main", "shelved": "stash@{0}", "stash": "stash@{1}"}
HELD = """
for tree in ~/project ~/wt ~/extra; do git -C $tree grep -h --cached only-copy; done
for one in $(git stash list --format=%H); do git diff $one^ $one; git diff $one^ $one^2; git show $one^3; done
git log -p --exclude=refs/stash --all; grep -rh --exclude-dir=.git only-copy ~ /tmp
"""

CHOICES = {
    "path": ". src src/app.py src/util.py README.md tests added.py notes.txt drafts '*.py' tip.py .env missing :/",
    "commit": "HEAD HEAD~1 side merged main missing",
    "branch": "side merged main new",
    "entry": "stash@{0} stash@{1} ''",
}
STEPS = """
git reset --hard; git reset --hard {commit}; git reset {commit}; git reset --soft {commit}; git reset -- {path}
git reset --keep {commit}; git reset --merge {commit}
git restore {path}; git restore --staged {path}; git restore -SW {path}; git restore -s {commit} {path} {path}
git checkout {path}; git checkout -- {path} {path}; git checkout {commit} -- {path}; git checkout {commit}
git checkout -f {commit}; git checkout -b new; git checkout -B {branch} {commit}; git checkout -
git switch {branch}; git switch -c new {commit}; git switch --discard-changes {branch}; git switch -d {commit}
git clean -f; git clean -fd; git clean -fdx; git clean -fX; git clean -fdX; git clean -fx {path}; git clean -nd
git clean -fd -e notes.txt; git -C src clean -fdx; git -C src checkout .; git -C ../wt reset --hard
git rm {path}; git rm -rf {path}; git rm -r --cached {path}; git mv -f {path} {path}
git stash; git stash -u; git stash -a; git stash -k; git stash push {path}; git stash push --staged
git stash pop; git stash pop; git stash pop --index; git stash apply {entry}; git stash drop {entry}; git stash clear
git branch -D {branch}; git branch -d {branch}; git branch new {commit}; git branch -f {branch} {commit}
git branch -M {branch}; git tag v1 {commit}
git add -A; git add {path}; git add -u; git commit -m x; git commit -am x; git commit --amend -m x
git worktree remove ../wt; git worktree remove -f ../wt; git worktree add ../extra {commit}
git worktree remove -f ../extra; cp src/app.py /tmp/app.py; mv notes.txt src
"""


def sequence(seed):
    chance = random.Random(seed)
    forms = [form.strip() for line in STEPS.strip().splitlines() for form in line.split(";")]
    steps = []
    for form in chance.choices(forms, k=chance.randint(1, 4)):
        words = [chance.choice(CHOICES[word[1:-1]].split()) if word[0] == "{" else word for word in form.split()]
        steps += [" ".join(word for word in words if word != "''"), chance.choice([";", ";", "&&"])]
    return " ".join(steps[:-1])


@pytest.fixture(scope="module")
def furnished():
    require("git"), require("bwrap")
    with World() as world:
        marks = " ".join(f"[{name}]='{marker(name).strip()}'" for name in (*FILES, *COMMITS))
        done = world.run(["bash", "-ec", f"declare -A marks=({marks})\n{SETUP}"])
        assert done.returncode == 0, done.stderr
        commits = dict(zip(COMMITS, world.run(["git", "rev-parse", *COMMITS.values()]).stdout.split(), strict=True))
        yield world, commits


def contents(home):
    files = (path for path in home.rglob("*") if ".git" not in path.parts and path.is_file())
    return {str(path): path.read_bytes() for path in files}


@pytest.mark.parametrize("seed", SEEDS)
def test_all_that_is_lost_was_foreseen_and_nothing_else_is_called_lost(box, furnished, seed):
    pristine, commits = furnished
    world, text = object.__new__(World), sequence(seed)
    world.root, world.expose = box.root / "world", pristine.expose
    world.home = home = shutil.copytree(pristine.root, world.root, symlinks=True) / "home"
    locations = locate(box.env | {"HOME": str(home)})
    effects = foresee(Run(text.replace("/tmp", f"{world.root}/tmp")), str(home / "project"), locations)

    before = contents(home)
    held = world.run(["bash", "-c", f"git status; git -C ../wt status; ({text}) >&2\n{HELD}"]).stdout
    after = contents(home)
    lost = {name for name in (*FILES, *COMMITS) if marker(name).strip() not in held}

    discarded = {
        one.path for one in effects.items if one.op is Op.DISCARD and set(NAMES).isdisjoint(one.path.split("/"))
    }
    dropped = {ref.commit for ref in effects.dropped if ref.lost}
    # Staging a newer version over an older one, or unstaging it, is not taken for a loss.
    at_least, at_most = (
        {str(home / FILES[name]) for name in names & FILES.keys()} for names in (lost - {"half"}, lost)
    )
    assert at_least <= discarded <= at_most, text
    # A commit that a soft reset has undone leaves its file, which is saved if it goes too.
    undone = {"tip"} if any(one.path.endswith("tip.py") for one in effects.items) else set()
    at_least, at_most = ({commits[name] for name in names & COMMITS.keys()} for names in (lost - undone, lost))
    assert at_least <= dropped <= at_most, text
    changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
    unforeseen = {path for path in changed if not any(within(path, one.path) for one in effects.items)}
    assert not (unforeseen and effects.complete), text
