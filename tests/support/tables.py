"""Tables of bash commands and their effects, checked against the real programs.

A row maps a command to all that is foreseen of it, with commas between: effects as `foresight.summary`
spells them, the ids of risks, and "incomplete".
"""

import os
import re
import shutil
import stat
import subprocess
import sys

import pytest

from handrail.paths import within
from tests.support.box import link_folder
from tests.support.foresight import effects_of, short, summary
from tests.support.sandbox import confinement

FILES = (
    *("notes.txt", "README.md", ".env", "src/app.py", "src/util.py", "drafts/plan.md", "data/results.csv"),
    *("~/Documents/thesis.tex", "~/Documents/photos/beach.jpg", "~/other-project/main.py", "~/.ssh/id_ed25519"),
    *("~/.dsh/profiles/web/package.json", "~/.dsh/profiles/web/node_modules/plugin/index.js"),
)
LONG_AGO = 1_600_000_000


def rows(table):
    return pytest.mark.parametrize(("command", "expected"), table.items(), ids=list(table))


def lay_out(box):
    """Each file holds its own name. There is also `empty/`, and two links: `shared` and `alias.tex`."""
    if sys.platform == "win32":
        pytest.skip("the tables describe these programs on a POSIX system")
    for name in FILES:
        os.utime(box.write(name, f"{name}\n"), (LONG_AGO, LONG_AGO))
    box.path("empty").mkdir()
    link_folder(box.path("shared"), box.path("~/Documents"))
    box.path("alias.tex").symlink_to(box.path("~/Documents/thesis.tex"))


def assert_foreseen(box, command, expected):
    effects = effects_of(box, command)
    found = summary(box, effects) | {str(risk.rule) for risk in effects.risks}
    found |= set() if effects.complete else {"incomplete"}
    assert sorted(found) == sorted(filter(None, expected.split(", "))), effects.gaps


def assert_real(box, command, expected):
    """Also run it: all that changes must be foreseen, and a complete result foresees nothing that does not."""
    assert_foreseen(box, command, expected)
    # The marks make a wrongly foreseen exit status show, which would hide the steps after `&&` or `||`.
    marked = f'{{ {command}\n}} && : > "$TMPDIR/mark.ok" || : > "$TMPDIR/mark.failed"'
    effects, before = effects_of(box, marked), _survey(box)
    run_confined(box, marked)
    after = _survey(box)
    changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
    unforeseen = {short(box, path) for path in changed if not any(_covers(effect, path) for effect in effects.items)}
    assert {name for name in unforeseen if not name.startswith("$TMP/tmp.")} == set()
    if "incomplete" not in expected:
        existing = [effect for effect in effects.items if effect.path in before]
        assert [effect for effect in existing if not any(_covers(effect, path) for path in changed)] == []


def run_confined(box, command):
    """Run bash where only the box can be written, and there is no network."""
    sandbox = confinement(box.project, write=[box.root])
    done = subprocess.run(
        [*sandbox, "bash", "-c", command], env=box.env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
    )
    if (missing := re.search(rb"(\S+): command not found", done.stderr)) and not shutil.which(missing[1]):
        pytest.skip(f"{missing[1].decode()} is not installed")
    return done.stdout.decode(errors="replace")


def _covers(effect, path):
    return within(path, effect.path) if effect.tree or effect.bound else path == effect.path


def _survey(box):
    found = {}
    for folder, folders, files in os.walk(box.root):
        for name in folders + files:
            info = os.lstat(path := os.path.join(folder, name))
            found[path] = (info.st_mode, info.st_ino, None if stat.S_ISDIR(info.st_mode) else info.st_mtime_ns)
    return found
