"""The workspace checkpoint, beside `git add -A && git write-tree` on the same tree."""

import itertools
import os
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from benchmarks.bench import Bench, medians, ms, seconds
from handrail.history import checkpoint

FILE_BYTES = 8192


def measure(bench: Bench) -> Iterator[str]:
    for count, first_rounds in ((8_000, 5), (80_000, 1)):
        yield from _measure(bench, count, first_rounds)


def _measure(bench: Bench, count: int, first_rounds: int) -> Iterator[str]:
    tree = bench.box.home / f"tree-{count}"
    _plant(tree, count)

    def git(name: str) -> float:
        bench.run("git", "init", "--quiet", "--bare", repository := bench.box.root / f"{count}-{name}.git")
        command = ["git", "--git-dir", repository, "--work-tree", tree]
        os.sync()
        return seconds(lambda: (bench.run(*command, "add", "-A", cwd=tree), bench.run(*command, "write-tree")))

    def handrail(name: str) -> float:
        with bench.guard(f"{count}-{name}") as guard:
            # With no deadline, so that the whole tree is saved however slow the machine is.
            store, settings = guard.store, msgspec.structs.replace(guard.settings, save_seconds=3600)
            os.sync()
            return seconds(lambda: checkpoint.refresh(store, str(tree), settings))

    ours, theirs = map(str, itertools.count()), map(str, itertools.count())
    first = medians({"ours": lambda: handrail(next(ours)), "git": lambda: git(next(theirs))}, first_rounds)
    rivals = {"ours": lambda: handrail("0"), "git": lambda: git("0"), "walk": lambda: seconds(lambda: _walk(tree))}
    again = medians(rivals, 21)
    for what, found in (("first", first), ("unchanged", again)):
        ratio = found["ours"] / found["git"]
        yield f"{count:>6,} files, {what:10}{ms(found['ours']):>12}, git {ms(found['git']):>12}  {ratio:5.2f} x"
    yield f"{'':14}a bare scandir walk: {ms(again['walk'])}, {again['walk'] / again['git']:.2f} x git"


def _walk(folder: Path | str) -> None:
    """The least that Python can do to notice a change."""
    for entry in os.scandir(folder):
        entry.stat(follow_symlinks=False)
        if entry.is_dir(follow_symlinks=False):
            _walk(entry.path)


def _plant(tree: Path, count: int) -> None:
    """Fill a tree with the standard library's source, 20 files a folder, and no two alike."""
    library = Path(sysconfig.get_path("stdlib"))
    sources = [path for path in sorted(library.rglob("*.py")) if "site-packages" not in path.parts]
    texts = itertools.cycle([path.read_bytes()[:FILE_BYTES] for path in sources])
    for number in range(count):
        path = tree / f"package{number // 400}" / f"part{number // 20}" / f"module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"# %d\n" % number + next(texts))
    time.sleep(3)  # neither rival trusts the time stamp of a file that has only just been written
