"""A made-up home folder, mostly caches and dependencies: its first point, and a later comparison beside `find`."""

import itertools
import os
import statistics
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import MIB, Bench, compared, medians, ms, seconds
from benchmarks.workspace import Hooks, installed
from handrail.history.home import records, report
from handrail.settings import Settings
from handrail.store import blobs
from handrail.store.database import Store

PROJECTS = 20
# Each place's share of the files, and whether they have content.
PLACES = {
    ".cache/tool": (0.30, False),
    ".cargo/registry": (0.15, False),
    ".config/chromium/Default": (0.05, False),
    "code/project-{}/node_modules": (0.38, False),
    "code/project-{}/src": (0.06, True),
    "Documents": (0.05, True),
    ".config/app-{}": (0.01, True),
}


def measure(bench: Bench) -> Iterator[str]:
    count = bench.files * 25 // 4
    _furnish(bench, count)
    yield f"{count:,} files"
    with installed(bench), Store(bench.box.state) as store:
        hooks = Hooks(bench, bench.box.project)
        hooks.begin()
        before = _hook_ratio(bench, hooks, until=partial(next, iter([False] * 60 + [True])))
        bench.box.configure("")
        began = time.time()
        yield f"the first message waits {ms(hooks.fire('UserPromptSubmit', prompt='Go on'))}"
        root = records.find(store, str(bench.box.home))
        assert root

        def is_done() -> bool:
            return records.get(store, root).looked > began + 0.5 or time.time() > began + 600

        is_whole = bool(records.get(store, root).looked) and not report.coverage(store, root.path, Settings()).pending
        meanwhile = _hook_ratio(bench, hooks, until=lambda: is_whole or is_done())
        taken, saved = time.time() - began, report.coverage(store, root.path, Settings())
        yield (
            f"first point, in the background: {taken:.1f} s for {saved.files:,} files ({saved.bytes / MIB:,.0f} MiB) "
            f"and {saved.repositories} repositories; {blobs.stored_bytes(store) / MIB:,.0f} MiB stored"
        )
        yield f"the hook, against a bare Python: {meanwhile:.2f} x meanwhile, {before:.2f} x with saveHome off"

        def turn_end() -> float:
            hooks.call()
            return hooks.fire("Stop")

        find = partial(seconds, lambda: bench.run("find", bench.box.home, "-newer", bench.box.home, "-name", "none"))
        found = medians({"ours": turn_end, "find": find}, 3)
        yield compared("a turn's end, with the comparison", found["ours"], "find -newer", found["find"])
        yield f"a later message waits {ms(hooks.fire('UserPromptSubmit', prompt='Go on'))}"


def _hook_ratio(bench: Bench, hooks: Hooks, until: Callable[[], bool]) -> float:
    ours, bare = [], []
    while not ours or not until():
        tool = hooks.tool("git status")
        ours.append(hooks.fire("PreToolUse", **tool))
        hooks.fire("PostToolUse", **tool)
        bare.append(seconds(lambda: bench.run(sys.executable, "-I", "-S", "-c", "pass")))
    return statistics.median(ours) / statistics.median(bare)


def _furnish(bench: Bench, count: int) -> None:
    """What is never read is left empty, to spare the disk."""
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    texts = itertools.cycle([path.read_bytes()[:8192] for path in sources])
    for place, (share, has_content) in PLACES.items():
        for number in range(int(count * share)):
            folder = bench.box.home / place.format(number // 20 % PROJECTS) / f"a{number // 2000}" / f"b{number // 20}"
            if number % 20 == 0:
                folder.mkdir(parents=True)
            content = f"# {place} {number}\n".encode() + next(texts) if has_content else b""
            (folder / f"file{number}.txt").write_bytes(content)
    for project in (bench.box.home / "code").iterdir():
        (project / ".gitignore").write_text("node_modules\n")
        for command in ("init -q", "config gc.auto 0", "add -A", "commit -q -m First", "repack -adq --window=0"):
            bench.run("git", *command.split(), cwd=project)
    os.sync()
