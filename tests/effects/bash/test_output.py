"""Text that changes nothing, followed and then really run: what it prints must be the same."""

import subprocess
from pathlib import Path

import pytest

from handrail.effects.command import Command
from handrail.effects.foresee import new_scene
from tests.support.box import link_folder
from tests.support.programs import require

SNIPPETS = Path(__file__).with_name("output.txt").read_text("utf-8").strip().split("\n")
PRELUDE = """p() { printf '<%s>' "$@"; }; s='a b  c' f=dir/name.tar.gz e= a=(one 'two 2' three); unset u\n"""


@pytest.mark.parametrize("snippet", [line for line in SNIPPETS if line and not line.startswith("#")])
def test_it_prints_what_bash_prints(box, snippet):
    bash = require("bash")
    for name in ("a.txt", "b.txt", "C.md", ".hidden", "my file", "src/x.py", "src/deep/y.py", "~/docs/d.txt"):
        box.write(name, "one\ntwo words\n")
    link_folder(box.project / "link", box.home / "docs")
    text = PRELUDE + snippet.replace("⏎", "\n").replace("⇥", "\t")
    scene = new_scene(box.locations)
    foreseen = scene.interpret("bash", text, Command(("bash",), str(box.project), box.env))
    real = subprocess.run([bash, "-c", text], env=box.env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert foreseen.output() == real.stdout
    assert foreseen.ok in (None, real.returncode == 0)
    assert scene.result().complete
