"""Taking a turn's changes to git's own data back, and forth again, on real repositories."""

import itertools
import os
import random
import shlex
import shutil
import subprocess

import pytest

from handrail.git import process
from handrail.history import git_changes, git_data, git_plans, git_rewinds, git_states, rewind_records, roots
from handrail.history.attribution import Attribution
from handrail.history.git_data import GitSpan
from handrail.history.git_rewinds import GitStep
from handrail.model import DroppedRef
from handrail.store import blobs, trash
from handrail.store.database import Store, from_json, to_json
from handrail.system import files
from tests.support.faults import needs_fork
from tests.support.programs import require

GC = "stash clear; reflog expire --expire=now --all; gc -q --prune=now"
SIDE = "switch -qc side; write side.py one; add side.py; commit -qm side; switch -q main"
SECOND = "write README.md two; commit -qm second README.md"
STASHES = "write README.md a; stash push -qm a README.md; write README.md b; stash push -qm b README.md"
LIB = "init -q lib; write lib/a.py a; -C lib add .; -C lib commit -qm unpushed"
SUBMODULE = f"{LIB}; -c protocol.file.allow=always submodule -q add ./lib sub; -C sub branch own; remove lib"
CONFLICT = "switch -qc side; write README.md one; commit -qm one README.md; switch -q main; " + SECOND
RANDOM_STEPS = (
    "branch -D side; branch -M side; branch -f side HEAD~1; switch -f side; switch -d HEAD~1; switch -C main side"
    "; reset --hard HEAD~1; reset --soft HEAD~1; reset; commit -am x; commit --amend -m y; rebase --autostash side"
    "; merge side; stash; stash pop; stash drop 1; stash clear; tag -d v1; tag -f v1 side; add -A; gc --prune=now"
    "; rm -rf --cached src; config a.b c; pack-refs --all"
)
QUESTIONS = (
    "for-each-ref; stash list -p; symbolic-ref HEAD; log --all -p; ls-files -s; config --local -l; worktree list"
)


@pytest.fixture(autouse=True)
def real_git():
    require("git")


def run(world, steps):
    """Each step is git's arguments, `write NAME TEXT` or `remove NAME`. One that starts with `!` may fail."""
    for step in filter(None, steps.split("; ")):
        action, *args = shlex.split(step)
        if action == "write":
            world.write(args[0], args[1] + "\n")
        elif action == "remove":
            files.remove_tree(str(world.path(args[0])))
        elif action == "!":
            subprocess.run(["git", *args], cwd=world.project, capture_output=True, check=False)
        else:
            world.git(action, *args)


def recorded(world, top="."):
    """Return all that git can tell of a repository's own data."""
    argvs = (["git", "-C", str(world.path(top)), *question.split()] for question in QUESTIONS.split("; "))
    answers = [subprocess.run(argv, capture_output=True, text=True, check=False).stdout for argv in argvs]
    others = (path for pattern in ("hooks/*", "MERGE_HEAD", "rebase-*") for path in world.path(".git").glob(pattern))
    return answers, sorted(path.name for path in others)


class Turn:
    def __init__(self, world, store):
        self.world, self.store, self.point, self.spans = world, store, None, []

    def look(self):
        tops = [str(path.parent) for path in self.world.project.rglob(".git")]
        with blobs.writing(self.store) as writer:
            self.point = git_data.save(writer, str(self.world.project), tops, self.point).id
        return self.point

    def call(self, steps, certain=True):
        before = self.look()
        run(self.world, steps)
        self.spans.append(GitSpan(str(self.world.project), before, self.look(), certain))

    def plan(self, *paths, **how):
        return git_plans.rewind(self.store, self.spans, [str(self.world.path(path)) for path in paths], **how)

    def carry_out(self, plan):
        assert git_rewinds.carry_out(self.store, from_json(to_json(plan.steps), list[GitStep])) == []
        return plan

    def rewind(self, *paths, **how):
        return self.carry_out(self.plan(*paths, **how))


@pytest.fixture
def turn(world, store):
    return Turn(world, store)


@pytest.mark.parametrize(
    ("before", "calls"),
    [
        ("", "remove .git"),
        ("", "remove .git / init -q; add .; commit -qm fresh"),
        ("gc -q", "remove .git/objects"),
        ("", "remove .git/refs; remove .git/HEAD"),
        ("", "write .git/config [broken; write .git/index garbage; write .git/HEAD garbage"),
        ("", "write .git/refs/heads/main garbage"),
        ("pack-refs --all", "write .git/packed-refs garbage"),
        ("", "stash drop -q / gc -q --prune=now"),
        (STASHES, "stash drop -q 1"),
        ("stash -q; write README.md again; stash -q", "stash clear"),
        (STASHES, GC),
        (SIDE, f"branch -qD side / {GC}"),
        ("tag -am one v1; " + SECOND, f"tag -f v1; {GC}"),
        (SECOND, f"reset -q --hard HEAD~1; {GC}"),
        (SECOND, "commit -q --amend -m other / add notes.txt; commit -qm more"),
        (f"checkout -q .; {SIDE}; {SECOND}", "rebase -q main side"),
        (f"checkout -q .; {CONFLICT}", "! merge side"),
        (f"checkout -q .; {CONFLICT}", "! rebase side"),
        ("switch -qd; " + SECOND, "switch -q main"),
        ("", "branch -m main trunk"),
        (SECOND, "commit -q --amend -m other; stash drop -q; stash push -qm 'half done'"),
        ("write README.md staged; add README.md; write README.md later", f"reset -q; {GC}"),
        ("add -N notes.txt", "mv src/util.py src/tools.py / rm -q --cached README.md"),
        ("config --add a.b 1; config --add a.b 2", "config core.bare true; config --unset-all a.b; config c.d e"),
        ("remote add origin x; update-ref refs/remotes/origin/main HEAD", "remote remove origin"),
        ("write .git/hooks/pre-push mine", "remove .git/hooks; write .git/hooks/post-merge theirs"),
        ("worktree add -q ../side", "remove .git/worktrees"),
    ],
)
def test_a_rewind_brings_it_all_back_and_a_redo_takes_that_back(world, turn, before, calls):
    run(world, before)
    first = recorded(world)
    for steps in calls.split(" / "):
        turn.call(steps)
    last = recorded(world)
    assert last != first
    plan = turn.rewind()
    assert (recorded(world), plan.left, plan.stays) == (first, [], [])
    world.git("fsck", "--no-dangling")
    assert turn.plan().steps == []
    if "garbage" not in calls and "remove .git/" not in calls:
        turn.carry_out(git_plans.redo(turn.store, plan.steps))
        assert recorded(world) == last


@pytest.mark.parametrize(
    ("before", "steps", "top"),
    [(LIB, "remove lib/.git", "lib"), (SUBMODULE, "remove .git", "sub"), (SUBMODULE, "-C sub branch -qD own", "sub")],
)
def test_nested_repositories_and_submodules_come_back(world, turn, before, steps, top):
    run(world, before)
    first = recorded(world, top)
    turn.call(steps)
    turn.rewind()
    assert recorded(world, top) == first


def test_a_linked_work_tree_has_its_own_index_and_head(world, turn):
    run(world, "worktree add -q side; write side/a.py a; -C side add a.py; -C side commit -qm a; write side/b.py b")
    run(world, "-C side add b.py")
    first = recorded(world, "side"), recorded(world)
    turn.call("-C side reset -q --hard HEAD~1")
    assert str(world.path("side")) in turn.rewind().returning
    assert (recorded(world, "side"), recorded(world)) == first


def test_a_repository_whose_objects_were_emptied_in_place_is_not_said_to_be_back(world, turn):
    turn.look()
    for path in world.path(".git/objects").glob("??/*"):
        path.chmod(0o644)
        path.write_bytes(b"")
    turn.call("remove .git")
    ((_, why),) = git_rewinds.carry_out(turn.store, turn.plan().steps)
    assert (why[:19], list(world.project.glob(".*git"))) == ("there is no copy of", [])


def test_stashes_come_back_after_their_log_has_expired(world, turn):
    first = recorded(world)
    turn.call("reflog expire --expire=now --all")
    turn.rewind()
    assert recorded(world) == first


def test_a_redo_says_what_it_will_do(world, turn):
    turn.call("branch -m main trunk; stash drop -q")
    steps = git_plans.redo(turn.store, turn.rewind().steps).steps
    assert {step.label: step.removes for step in steps} == {
        "the branch main": True,
        "the branch trunk": False,
        "the stash 'On main: half done'": True,
        "HEAD at trunk": False,
    }


def test_a_summary_names_each_change(world, turn):
    turn.call("stash drop -q; switch -qc side; config a.b secret; add notes.txt drafts")
    assert git_changes.summary(turn.store, turn.spans) == [
        ("created", "the git setting a.b"),
        ("created", "the branch side"),
        ("dropped", "the stash 'On main: half done'"),
        ("changed", "HEAD from main to side"),
        ("changed", "what was staged for 2 files"),
    ]


def test_a_replacement_goes_to_the_trash(world, turn):
    turn.call("remove .git; init -q; config mark.of replacement")
    assert turn.rewind().returning == {str(world.project)}
    (entry,) = trash.entries(turn.store)
    with open(os.path.join(trash.item(turn.store, entry.id), "config")) as config:
        assert "replacement" in config.read()


def test_an_object_that_a_program_has_rewritten_is_replaced(world, turn):
    blob = world.git("rev-parse", "HEAD:README.md").strip()
    name = f".git/objects/{blob[:2]}/{blob[2:]}"
    turn.call(f"remove {name}; write {name} garbage")
    turn.rewind()
    assert world.git("show", "HEAD:README.md") == "# README.md\n"


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (f"add notes.txt; {SECOND}; gc -q", "The commits on main in"),
        ("switch -qc side; config branch.side.remote origin; " + SECOND, "The switch from main to side in"),
        ("tag v1", "The new tag v1 stays."),
        ("stash push -qm aside", "The new stash 'On main: aside' stays."),
    ],
)
def test_ordinary_commits_and_switches_stay_and_it_says_so(turn, steps, said):
    turn.call(steps)
    plan = turn.plan()
    assert (plan.steps, plan.left, [one[: len(said)] for one in plan.stays]) == ([], [], [said])
    assert bool(plan.returning) == ("commit" not in steps)


def test_what_has_changed_since_is_left_and_the_rest_goes_back(world, turn):
    run(world, f"{SIDE}; branch other side; config a.one 1; config a.two 2")
    turn.call("branch -qD side other; config a.one x; config a.two x; add notes.txt drafts")
    run(world, "branch side; config a.one mine; write notes.txt mine; add notes.txt src/app.py")
    left = [one.what for one in turn.rewind().left]
    assert left == ["the branch side", "the git setting a.one", "what was staged for notes.txt"]
    assert world.git("log", "--format=%s", "-1", "other") == "side\n"
    assert world.git("config", "--get-regexp", r"^a\.") == "a.one mine\na.two 2\n"
    assert world.git("diff", "--cached", "--name-only") == "notes.txt\nsrc/app.py\n"
    forced = turn.rewind(force=True)
    assert (world.git("config", "a.one"), world.git("log", "--format=%s", "-1", "side")) == ("1\n", "side\n")
    turn.carry_out(git_plans.redo(turn.store, forced.steps))
    assert world.git("config", "a.one") == "mine\n"


def test_what_the_person_did_between_calls_stays(world, turn):
    run(world, "branch mine; branch theirs")
    turn.call("branch -d theirs")
    run(world, "branch -d mine")
    turn.call("config a.b c")
    turn.rewind()
    assert world.git("branch", "--format=%(refname:short)") == "main\ntheirs\n"


def test_the_index_stays_once_head_has_moved(world, turn):
    turn.call("add notes.txt")
    run(world, "commit -qm mine")
    assert turn.plan().steps == []


def test_a_branch_is_not_moved_under_whoever_has_checked_it_out_since(world, turn):
    run(world, SIDE)
    turn.call("branch -f side main")
    run(world, "switch -q side")
    assert [(one.what, one.detail) for one in turn.plan().left] == [
        ("the branch side", "it has been checked out since")
    ]


def test_an_uncertain_change_goes_back_only_when_named(turn):
    turn.call("stash drop -q", certain=False)
    assert (turn.plan().steps, turn.plan().left[0].why) == ([], Attribution.JOB)
    assert [step.label for step in turn.plan(".git").steps] == ["the stash 'On main: half done'"]


def test_naming_a_path_takes_back_only_what_is_staged_there(world, turn):
    turn.call("add .; stash drop -q")
    turn.rewind("src")
    assert (world.git("diff", "--cached", "--name-only"), world.git("stash", "list")) == (
        "drafts/plan.md\nnotes.txt\n",
        "",
    )


def test_a_new_repository_goes_only_with_a_folder_that_the_turn_made(world, turn):
    turn.call(LIB)
    assert turn.plan().steps == []
    assert turn.rewind(created=[str(world.path("lib"))]).going == [str(world.path("lib/.git"))]
    assert not world.path("lib/.git").exists()


def test_a_stash_that_came_and_went_returns_if_the_switch_stays(world, turn):
    run(world, SIDE)
    for steps in ("stash push -qm passing", "switch -q side", "stash drop -q"):
        turn.call(steps)
    turn.rewind()
    assert "passing" in world.git("stash", "list")


def test_it_works_after_the_root_was_renamed(world, turn):
    first = recorded(world)
    turn.call(GC)
    os.chdir(world.home)
    renamed = str(world.project.rename(world.home / "renamed"))
    plan = turn.carry_out(git_plans.rewind(turn.store, [span._replace(root=renamed) for span in turn.spans]))
    shutil.move(renamed, world.project)
    assert recorded(world) == first
    details = rewind_records.Details(
        git=plan.steps, roots={roots.of_folder(turn.store, str(world.project), ()).id: renamed}
    )
    made = rewind_records.get(turn.store, rewind_records.add(turn.store, renamed, None, details, ()))
    turn.carry_out(git_plans.redo(turn.store, made.details.git))
    assert world.git("stash", "list") == ""


def test_no_plan_holds_a_credential(world, turn):
    run(world, "remote add origin https://tok3n@example.com/x; config url.https://tok3n@example.com/.insteadOf gh:")
    turn.call("remove .git/config")
    plan = turn.rewind()
    assert "the git setting remote.origin.url" in [step.label for step in plan.steps]
    assert ("tok3n" in repr(plan), "tok3n" in world.git("remote", "get-url", "origin")) == (False, True)


def test_the_repository_runs_no_hook_for_a_rewind(world, turn):
    run(world, SIDE)
    turn.call("branch -qD side; stash drop -q; add notes.txt")
    run(world, "add drafts")
    for name in ("reference-transaction", "post-index-change"):
        world.write(f".git/hooks/{name}", f"#!/bin/sh\ntouch '{world.path('sprung').as_posix()}'\n").chmod(0o755)
    assert len(turn.rewind().steps) == 3
    assert not world.path("sprung").exists()


def test_a_drop_that_format_1_recorded_goes_back_and_forth(world, turn):
    first, commit = recorded(world), world.git("rev-parse", "stash").strip()
    world.git("stash", "drop")
    plan = turn.rewind(dropped=[DroppedRef(str(world.project), "refs/stash", commit, "On main: half done", True)])
    assert recorded(world) == first
    turn.carry_out(git_plans.redo(turn.store, plan.steps))
    assert world.git("stash", "list") == ""


@pytest.mark.parametrize(
    ("before", "steps", "expected"),
    [
        (LIB, "remove lib", "the git repository"),
        (SIDE, "branch -qD side", "the branch side"),
        (SECOND, f"reset -q --hard HEAD~1; stash pop -q; {GC}", "the branch main"),
        ("", "stash drop -q", "the stash 'On main: half done'"),
        (f"{SIDE}; branch other side", "branch -qD side; stash pop -q; commit -q --amend -m other; gc -q", ""),
    ],
)
def test_only_work_that_is_nowhere_else_is_told_as_a_loss(world, turn, before, steps, expected):
    run(world, before)
    turn.call(steps)
    assert ", ".join(git_changes.losses(turn.store, turn.spans)).replace(f" {world.path('lib/.git')}", "") == expected


@needs_fork
@pytest.mark.slow
@pytest.mark.parametrize(
    "steps", ["remove .git; init -q --template=", "stash drop -q 1; config a.b c; add notes.txt; prune"]
)
def test_a_rewind_that_is_killed_again_and_again_is_finished_in_the_end(world, monkeypatch, steps):
    """Each run dies one change later than the one before, and starts from what that one left."""
    run(world, STASHES)
    first = recorded(world)
    with Store(world.state) as store:
        turn = Turn(world, store)
        turn.call(steps)
        planned = turn.plan().steps

    def rewind(allowed):
        made = itertools.count(1)

        def fatal(change):
            return lambda *args, **more: (change(*args, **more), next(made) == allowed and os._exit(9))[0]

        for module, name in ((process, "tell"), (git_states, "write_file"), (trash, "put")):
            monkeypatch.setattr(module, name, fatal(getattr(module, name)))
        with Store(world.state) as store:
            return len(git_rewinds.carry_out(store, planned))

    codes = []
    while 0 not in codes:
        if not (child := os.fork()):
            try:
                os._exit(rewind(len(codes) + 1))
            finally:
                os._exit(1)
        codes.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        assert codes[-1] in (0, 9)
    assert len(codes) > 2
    assert (recorded(world), list(world.project.glob(".handrail*"))) == (first, [])


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
@pytest.mark.parametrize("steps", [f"branch -qD side; reset -q --hard HEAD~1; {GC}", "remove .git"])
def test_other_formats_of_repository_come_back_too(world, turn, option, steps):
    run(world, f"remove .git; ! init -q {option}")
    if not world.path(".git").exists():
        pytest.skip(f"this git has no {option}")
    run(world, f"add .; commit -qm one; {SIDE}; {SECOND}; {STASHES}; add .")
    first = recorded(world)
    turn.call(steps)
    assert turn.rewind().returning == {str(world.project)}
    assert recorded(world) == first


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("HANDRAIL_TEST_GIT_SEEDS", "0:8").split(":"))))
def test_whatever_a_turn_does_every_commit_is_held_again_and_redo_is_exact(world, turn, seed):
    def commits():
        return {
            *world.git("rev-list", "--branches", "--tags").split(),
            *world.git("stash", "list", "--format=%H").split(),
        }

    run(world, f"{SIDE}; {SECOND}; {STASHES}; tag v1; add notes.txt")
    first, chance = commits(), random.Random(seed)
    for step in chance.choices(RANDOM_STEPS.split("; "), k=5):
        turn.call(f"! {step}")
    last = recorded(world)
    plan = turn.rewind()
    assert (first - commits(), plan.left) == (set(), [])
    world.git("fsck", "--no-dangling")
    turn.carry_out(git_plans.redo(turn.store, plan.steps))
    assert recorded(world) == last
