"""Composed scripts, run by the real PowerShell in a sandbox: every change was foreseen, or the result said it was not.

HANDRAIL_TEST_SCRIPTS sets how many are run.
"""

import json
import os
import random
import sys
from pathlib import Path

import pytest

from handrail.effects.foresee import foresee
from handrail.model import Run
from handrail.paths import within
from tests.support.programs import require
from tests.support.world import World

FILES = [
    "a.txt",
    "b.log",
    "[x].txt",
    ".hid",
    "d/c.txt",
    "d/c.log",
    "d/.g",
    "d/s/e.txt",
    "d/s/f.log",
    "k/c.txt",
    "k/d/z",
]
NAMES = ["a.txt", "b.log", r"d\c.txt", "d", "d/s", "k", "e", "new", "new/sub", "link", "'[x].txt'", "$p", r'"$q\c.txt"']
PATTERNS = ["*", "*.txt", r"d\*", "d/*.log", "*/c.*", "link/*", "d*", "a.txt, k"]
PARTS = {
    "N": NAMES,
    "P": NAMES + PATTERNS,
    "D": ["d", "k", "e", "new", "d/s", "$q", "link"],
    "O": ["", "", "", "-Force", "-Include *.txt", "-Exclude *.txt", "-Filter *.log", "-Exclude s", "-ErrorAction Stop"],
    "R": ["", "-Recurse", "-Recurse -Force"],
    "L": ["gci <P> <R> <O>", "gci <D> <R> -File", "gci <D> -Directory <R>", "gi <P>", "gci <D> -Name", "<L> | <F>"],
    "F": [
        "? { $_.Name -like '*.txt' }",
        "? Extension -ne .log",
        "? { -not $_.PSIsContainer }",
        "? { <C> }",
        "select -First 1",
        "select -Last 2",
        "Sort-Object Name | select -Skip 1",
        "% FullName",
    ],
    "C": [
        "Test-Path <N>",
        "-not (Test-Path <P>)",
        "(Get-Random 2) -eq 1",
        "$p -eq 'a.txt'",
        "@(<L>).Count -gt 1",
        "$?",
    ],
    "A": [
        "ri <P> <R> <O>",
        "ri -LiteralPath <N> <R>",
        "mi <P> <N> <O>",
        "cpi <P> <N> <R> <O>",
        "rni <N> renamed",
        "ni <N> <O>",
        "ni <D> -Type Directory -Force",
        "Set-Content <P> x",
        "Add-Content <N> x",
        "Clear-Content <P>",
        "'x' > <N>",
        "'x' | Out-File <N>",
        "<L> | ri <R>",
        "<L> | mi -Destination <D> -Force",
        "<L> | cpi -Destination <D> <R>",
        "<L> | rni -NewName { $_.Name + '.old' }",
        "<L> | % { Set-Content $_ x }",
        "[IO.File]::WriteAllText('a.txt', 'x')",
        "[IO.Directory]::Delete((Join-Path $PWD <D>), $true)",
        "cd <D>",
        "pushd <D>",
    ],
    "S": [
        *["<A>"] * 12,
        "$p = 'b.log'",
        "$q = 'k'",
        "$p = <L>",
        "popd",
        "<A> && <A>",
        "<A> || <A>",
        "if (<C>) { <S> } else { <S> }",
        "foreach ($p in <L>) { if (<C>) { continue }; <S> }",
        "try { <S>; <S> } catch { <S> }",
        "function f($p) { if (<C>) { return }; <S> }; f <N>",
        "& { <S>; <S> }",
        "$ErrorActionPreference = 'Stop'",
    ],
}
# Each script gets a folder of its own. It names those that it had to stop, such as a copy of a folder into itself.
DRIVER = """
$shell = [powershell]::Create()
foreach ($case in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
    [Environment]::CurrentDirectory = $case.folder
    $start = "while ((Get-Location -Stack).Count) { popd }; Set-Location $($case.folder)"
    $running = $shell.AddScript("$start; $($case.script)", $true).BeginInvoke()
    if (-not $running.AsyncWaitHandle.WaitOne(5000)) { $shell.Stop(); $case.folder }
    $shell.Commands.Clear()
}
"""


def compose(dice, text="$p = 'a.txt'; $q = 'd'; <S>; <S>; <S>"):
    for name, choices in PARTS.items():
        if (mark := f"<{name}>") in text:
            return compose(dice, text.replace(mark, dice.choice(choices), 1))
    return text


def lay_out(folder):
    for name in FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    (folder / "e").mkdir()
    (folder / "link").symlink_to("k")


def contents(folder):
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files)
    return {str(p): p.readlink() if p.is_symlink() else p.is_dir() or p.read_bytes() for p in paths}


def covers(effect, path):
    return path == effect.path or ((effect.tree or effect.bound or effect.folder) and within(path, effect.path))


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is Linux's")
def test_every_real_change_is_foreseen_or_the_result_is_incomplete(box):
    pwsh, _ = require("pwsh"), require("bwrap")
    scripts = [compose(random.Random(seed)) for seed in range(int(os.environ.get("HANDRAIL_TEST_SCRIPTS", "100")))]
    with World(expose=[str(Path(pwsh).parents[1])]) as world:
        cases, foreseen = [], []
        for number, script in enumerate(scripts):
            lay_out(folder := world.root / f"tmp/{number}")
            cases.append({"folder": f"/tmp/{number}", "script": script})
            foreseen.append((folder, contents(folder), foresee(Run(script, "pwsh"), str(folder), box.locations)))
        done = world.run(["pwsh", "-NoProfile", "-NonInteractive", "-Command", DRIVER], json.dumps(cases), timeout=1800)
        assert done.returncode == 0, done.stderr
        missed, checked = [], 0
        for script, (folder, before, effects) in zip(scripts, foreseen, strict=True):
            after = before if f"/tmp/{folder.name}" in done.stdout.split() else contents(folder)
            changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
            paths = [path for path in changed if not any(covers(effect, path) for effect in effects.items)]
            checked += bool(changed) and effects.complete
            if paths and effects.complete:
                missed.append(f"{script[24:]}  =>  {sorted(os.path.relpath(path, folder) for path in paths)}")
    assert not missed, "\n".join(sorted(missed, key=len))
    assert checked > len(scripts) / 2
