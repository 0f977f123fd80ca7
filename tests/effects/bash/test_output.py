"""Text that changes nothing, followed and then really run: what it prints must be the same."""

import random
import shlex
import subprocess
from pathlib import Path

import pytest

from handrail.effects.command import Command
from handrail.effects.foresee import new_simulation
from tests.support.box import link_folder
from tests.support.programs import require

SNIPPETS = Path(__file__).with_name("output.txt").read_text("utf-8").strip().split("\n")
PRELUDE = """p() { printf '<%s>' "$@"; }; s='a b  c' f=dir/name.tar.gz e= a=(one 'two 2' three); unset u\n"""


WITHOUT_SPACES = r"""
    a txt . /x * ? [ab] [!a] ~ = : , {a,b} {1..2} {,x} '' "" '*' "~" \* src/ link/ ${s} "$s" ${e} "$e" ${u} ${g} "$g"
    ${f} $@ "$@" "$*" $* ${a[@]} "${a[@]}" "${a[*]}" ${#a[@]} ${u:-$s} "${u:-$s}" ${e:-"$s"} ${s:+$g} ${f#*/} ${f%%.*}
    ${s//b/*} "${a[@]/o/$g}" ${s:1:3} "${@:2}" ${a[@]:1} $((1+1)) `p`
"""
PIECES = [*WITHOUT_SPACES.split(), "\\ ", "' '", '"$(p $s)"', "$(echo ' a ')"]


@pytest.fixture(autouse=True)
def files(box):
    for name in ("a.txt", "b.txt", "C.md", ".hidden", "my file", "src/x.py", "src/deep/y.py", "~/docs/d.txt"):
        box.write(name, "one\ntwo words\n")
    link_folder(box.project / "link", box.home / "docs")


def compare(box, text):
    argv = [require("bash"), "-c", PRELUDE + text]
    sim = new_simulation(box.locations)
    foreseen = sim.interpret("bash", PRELUDE + text, Command(("bash",), str(box.project), box.env))
    real = subprocess.run(argv, env=box.env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert foreseen.output().split("\n") == real.stdout.split("\n")
    assert foreseen.ok in (None, real.returncode == 0)
    assert sim.result().complete


@pytest.mark.parametrize("snippet", [line for line in SNIPPETS if line and not line.startswith("#")])
def test_it_prints_what_bash_prints(box, snippet):
    compare(box, snippet.replace("⏎", "\n").replace("⇥", "\t"))


@pytest.mark.parametrize("setting", ["", "IFS=.", "IFS=' /'", "shopt -s nullglob dotglob", "set --"])
def test_words_put_together_at_random_expand_as_in_bash(box, setting):
    chance = random.Random(setting)
    words = ("".join(chance.choices(PIECES, k=chance.randint(1, 4))) for _ in range(400))
    lines = (f"p {shlex.quote(word)} {word}; echo" for word in words)
    compare(box, "\n".join([f"g='*.txt'; set -- 1 '2 b'; {setting}", *lines]))
