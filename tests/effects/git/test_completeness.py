"""A git command is complete only if its options are known and it starts no program that is not followed."""

import subprocess

import pytest

from handrail.effects.foresee import foresee
from handrail.effects.git import is_reader, known_options
from handrail.model import Run
from handrail.settings import locate
from tests.support.foresight import effects_of


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git reset --h", "src/app.py"),
        ("git checkout --f", "src/app.py"),
        ("git clean --f --exc notes.txt -d", "drafts/plan.md"),
        ("git restore --w --sou HEAD src", "src/app.py"),
        ("git rm --f src/app.py", "src/app.py"),
    ],
)
def test_an_abbreviated_option_is_understood_but_not_trusted(world, lost, command, expected):
    assert (lost(command), effects_of(world, command).complete) == (expected, False)


@pytest.mark.parametrize(
    "command",
    [
        "git clean -nf --no-dry-run",
        "git reset --brand-new",
        "git log --ext-diff -p",
        "git grep -O./edit x",
        "git fetch --upload-pack=./edit .",
        "git --exec-path=. status",
        "git --config-env core.pager=HOME log",
        "git -c include.path=../more status",
        "git -c Diff.External=./edit diff",
        "git -c core.hooksPath=tools commit -m x",
        "GIT_EDITOR=./edit git commit --allow-empty",
        "git config diff.external ./edit; git diff",
        "git rm -r src",
    ],
)
def test_what_is_not_understood_is_incomplete(world, command):
    assert not effects_of(world, command).complete


@pytest.mark.parametrize(
    ("setting", "value", "starts_it", "does_not"),
    [
        ("diff.external", "./edit", "git diff", "git status"),
        ("diff.pdf.textconv", "./edit", "git show HEAD", "git branch"),
        ("filter.crypt.clean", "./edit", "git status", "git rev-parse HEAD"),
        ("core.editor", "./edit", "git commit -a", "git commit -am x"),
        ("core.pager", "sh -c ./edit", "git log", "git -c core.pager=cat log"),
        ("core.fsmonitor", "./edit", "git status", "git -c core.fsmonitor=false status"),
        ("core.sshCommand", "./edit", "git fetch", "git add ."),
        ("gpg.program", "./edit", "git commit -m x", "git add ."),
        ("hook.lint.command", "./edit", "git commit -m x", "git log"),
    ],
)
def test_a_setting_that_names_a_program_counts_where_git_starts_it(world, setting, value, starts_it, does_not):
    assert effects_of(world, starts_it).complete
    world.git("config", setting, value)
    assert (effects_of(world, starts_it).complete, effects_of(world, does_not).gaps) == (False, ())


@pytest.mark.parametrize(
    ("hook", "starts_it", "does_not"),
    [
        ("pre-commit", "git commit -am x", "git commit -nam x"),
        ("pre-push", "git push", "git push --no-verify"),
        ("post-checkout", "git checkout README.md", "git add ."),
        ("reference-transaction", "git branch side", "git branch"),
    ],
)
def test_a_hook_that_would_run_leaves_the_result_incomplete(world, hook, starts_it, does_not):
    world.write(f".git/hooks/{hook}")
    assert (effects_of(world, starts_it).complete, effects_of(world, does_not).gaps) == (False, ())


def test_an_inherited_variable_counts_unless_it_names_a_known_program(world):
    env = world.env | {"GIT_PAGER": "less -FRX", "GIT_EXTERNAL_DIFF": "./edit"}
    complete = [foresee(Run(text), str(world.project), locate(env)).complete for text in ("git status", "git diff")]
    assert complete == [True, False]


READING = (
    "status -sb; -C src --no-pager log --oneline -5 -- a.py; diff --cached --stat HEAD~1; show HEAD:README.md"
    "; branch -a; stash list; stash show -p; worktree list; remote -v; tag; reflog; ls-files -m; grep -n app"
    "; blame README.md"
)
NOT_READING = (
    "stash; stash -p list; stash drop; branch side; branch -D side; branch --unset-upstream; tag v1"
    "; reflog expire --all"
    "; remote remove origin; worktree prune; diff --output=x; log --outp=x; gc; symbolic-ref HEAD x; -c a.b=c log; it"
)


@pytest.mark.parametrize("args", READING.split("; "))
def test_a_listed_reader_is_complete_and_really_changes_nothing(world, args):
    def files():
        return {path: path.read_bytes() for path in world.project.rglob("*") if path.is_file() and path.name != "index"}

    before = files()
    subprocess.run(["git", *args.split()], capture_output=True, check=False)
    assert (is_reader(args.split()), effects_of(world, f"git {args}").gaps, files()) == (True, (), before)


@pytest.mark.parametrize("args", NOT_READING.split("; "))
def test_nothing_else_is_a_reader(args):
    assert not is_reader(args.split())


@pytest.mark.parametrize("name", ["add", "branch", "checkout", "clean", "commit", "push", "reset", "restore", "switch"])
def test_no_option_of_git_is_taken_for_the_abbreviation_of_another(world, name):
    real = [word.rstrip("=") for word in world.git(name, "--git-completion-helper").split() if word != "--"]
    assert [known_options.WRITERS[name].spelt_out([option])[0] for option in real] == real
