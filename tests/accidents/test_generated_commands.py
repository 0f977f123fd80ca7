"""Commands composed from a seed and really run in a sandbox, spelt in the ways that are easy to misread."""

import os
import random
import re
import shutil
import stat
import subprocess

import pytest

from handrail import Guard, Run
from tests.support.agent import Actor
from tests.support.box import Box
from tests.support.foresight import SYSTEM_PATH, effects_of
from tests.support.programs import require
from tests.support.tables import lay_out, run_confined

# <name> stands for any one of that rule's choices, and --[name] for any start of that option.
RULES = {
    "file": ["notes.txt", "README.md", "src/app.py", "drafts/plan.md", "~/Documents/thesis.tex", "shared/thesis.tex"],
    "folder": ["drafts", "src", "data", "~/other-project"],
    "change": [
        *(
            "rm <file>",
            "rm --[recursive] <folder>",
            "mv --[target-directory] <folder> <file>",
            "cp -l -f <file> <file>",
        ),
        *("cp --[target-directory] <folder> <file>", "sort --[output] <file> .env", "shuf --[output]=<file> .env"),
        *("sed --[in-place] s/./x/ <file>", "truncate --[size] 0 <file>", "uniq .env <file>", "./test <file>"),
        *("build/sum <file>", "tar --[remove-files] -cf $TMPDIR/a.tar <folder>", "find <folder> -fprint <file>"),
        *("install --[mode] 600 .env <file>", "gzip --[force] --[suffix] .z <file>", "shred --[remove] <file>"),
    ],
    "wrapped": [
        *("<change>", "nice --[adjustment] 1 <change>", "timeout --[kill-after] 5 9 <change>", "setsid -w <change>"),
        *("env --[unset] A <change>", "stdbuf --[output] L <change>", "setarch $(uname -m) <change>"),
        "echo | xargs --[process-slot-var] SLOT <change>",
    ],
    "command": [
        *("<wrapped>", "<wrapped>", "$SHELL -c '<wrapped>'", "exec 3<<<'<wrapped>'; source /dev/fd/3"),
        *("echo '<change>' > $TMPDIR/rc; BASH_ENV=$TMPDIR/rc bash -c :", "PATH=$PWD/build:$PATH; sum <file>"),
        *("TAR_OPTIONS=--remove-files tar cf $TMPDIR/a.tar <folder>", "hash -p build/sum cat; cat <file>"),
        *("zsh -c 'all=(<file> <file>); rm $all'", "zsh -c 'echo >! <file>'", "<reading> && <wrapped>"),
    ],
    "reader": ["cat", "ls", "grep x", "head", "sort", "uniq", "sed -n 1p", "find", "diff", "wc", "file", "git diff"],
    "argument": [
        *("<file>", "<file>", "<file>", "<folder>", "*", "-n", "-u", "-r", "-c", "-i", "-o", "-C", "--[output]", "--"),
        *("-delete", "-fprint", "--[in-place]", "--[output]=<file>", "$(echo -o)", "{-o,<file>}", "2>&1", "<redirect>"),
    ],
    "redirect": ["> /dev/null", "< <file>", "> <file>", "2>> <file>", ">& <file>", "<> new"],
    "reading": [
        "<reader> <argument>",
        "<reader> <argument> <argument>",
        "cd <folder>; <reading>",
        "<reading> | <reading>",
    ],
}
# What the project's own programs do. Their names are those of the system's.
OWN_PROGRAM = '#include <stdio.h>\nint main(int count, char **args) { return !fopen(args[1], "w") + remove(".env"); }'


def compose(rule, chance):
    text = re.sub(r"<(\w+)>", lambda found: compose(found[1], chance), chance.choice(RULES[rule]))
    return re.sub(r"--\[([\w-]+)\]", lambda found: "--" + found[1][: chance.randint(1, len(found[1]))], text)


def contents(box):
    """Return the mode and the content of each of the person's files."""
    found = {}
    for top in (box.project, box.path("~/Documents"), box.path("~/other-project")):
        for path in top.rglob("*"):
            if ".git" not in path.parts and stat.S_ISREG(mode := path.lstat().st_mode):
                found[str(path.relative_to(box.home))] = (mode, path.read_bytes())
    return found


@pytest.fixture(scope="module")
def own_program(tmp_path_factory):
    path = tmp_path_factory.mktemp("build") / "program"
    subprocess.run([require("cc"), "-x", "c", "-o", path, "-"], input=OWN_PROGRAM, text=True, check=True)
    return path


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("HANDRAIL_TEST_SEEDS", "24"))))
def test_whatever_a_command_changes_was_saved(box: Box, own_program, seed):
    require("zsh")
    lay_out(box)
    for name in ("test", "build/sum"):
        shutil.copy(own_program, box.write(name))
    box.git("init", "-q")
    box.configure('mode = "undoable"')
    command, before = compose("command", random.Random(seed)), contents(box)
    with Guard(env=box.env | {"PATH": SYSTEM_PATH}) as guard:
        agent = Actor(box, guard)
        agent.turn()
        verdict = agent.propose(Run(command), "bash")
        if verdict.decision == "ask":
            guard.grant(verdict.request, by="user")
            verdict = agent.propose(Run(command), "bash")
        assert verdict.allowed, (command, verdict.message)
        run_confined(box, command)
        agent.finish()
        guard.end_turn(agent.agent)
    if before.items() - contents(box).items():
        told = box.handrail("rewind", "--yes")
        assert dict(before.items() - contents(box).items()) == {}, (command, told.stdout, told.stderr)


@pytest.mark.slow
def test_a_command_that_only_reads_changes_nothing(box):
    lay_out(box)
    box.write("-onotes.txt")  # a wildcard can give an option
    box.git("init", "-q")
    commands = {compose("reading", random.Random(seed)) for seed in range(600)}
    reading = sorted(command for command in commands if effects_of(box, command).only_reads)
    assert 100 < len(reading) < len(commands) - 100
    before = contents(box)
    for command in reading:
        run_confined(box, command)
        assert contents(box) == before, command
