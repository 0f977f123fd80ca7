"""What the history costs in a large repository, beside git on the same files."""

import itertools
import os
import shutil
import sqlite3
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.bench import MIB, Bench, compared, medians, ms, seconds
from benchmarks.workspace import Hooks, cpu_seconds, installed, plant, shadow_git
from handrail import Agent, Call, Guard, Run
from handrail.history import points, roots
from handrail.history.points import Cause
from handrail.history.recorder import Recorder
from handrail.store import blobs, scans, trees
from handrail.store.database import Store
from handrail.store.scope import Scope
from handrail.system import walk

ROUNDS = 21
IDLE_SECONDS = 10
POINTS = 10_000
AGENT = Agent("benchmark", "points")


def first(bench: Bench) -> Iterator[str]:
    """From the start of a conversation, with no daemon and no state, until every file is saved."""
    tree = plant(bench, bench.files)
    git = shadow_git(bench, tree, afresh=True)
    os.sync()
    with installed(bench):
        hooks, began = Hooks(bench, tree), time.perf_counter()
        waited = hooks.fire("SessionStart", source="startup")
        taken = hooks.until_quiet() - began
        with Store(bench.box.state) as store:
            _check_saved(store, tree)
        yield compared(f"{bench.files:,} files, all saved", taken, "shadow git", git)
        yield f"the host waits {ms(waited)}; the daemon used {cpu_seconds(hooks.daemon()):.1f} s of CPU"
    yield f"what git does not hold is saved within {ms(_first_group(bench, tree))}"


def unchanged(bench: Bench) -> Iterator[str]:
    """A point in a process that watches the root, as the daemon does."""
    tree = plant(bench, bench.files)
    shadow_git(bench, tree, afresh=True)
    with bench.guard() as guard:
        _call(guard, tree, "unwatched")  # with no background thread, the call saves everything
        store, settings = guard.store, guard.settings_for()
        (root,) = roots.around(store, str(tree))
        with Recorder():
            _call(guard, tree, "watched")
            rivals = {
                "a point": lambda: seconds(lambda: points.take(store, settings, root, Cause.BEFORE_CALL)),
                "a look at everything": lambda: seconds(lambda: points.take(store, settings, root, Cause.MESSAGE)),
                "git": lambda: shadow_git(bench, tree),
            }
            found = medians(rivals, ROUNDS)
        _check_saved(store, tree)
    git = found.pop("git")
    for name, taken in found.items():
        yield compared(f"{bench.files:,} files, {name}", taken, "shadow git", git)


def call(bench: Bench) -> Iterator[str]:
    """All the hooks of one opaque call, as processes."""
    tree, numbers = plant(bench, bench.files), itertools.count()
    with installed(bench):
        hooks = Hooks(bench, tree)
        hooks.begin()
        hooks.until_quiet()
        rivals = {
            "changes nothing": hooks.call,
            "writes a file": lambda: hooks.call(lambda: (tree / "package0/out.txt").write_text(str(next(numbers)))),
            "git": lambda: seconds(lambda: bench.run("git", "--no-optional-locks", "status", cwd=tree)),
        }
        found = medians(rivals, ROUNDS)
        git = found.pop("git")
        for name, taken in found.items():
            yield compared(f"{bench.files:,} files, a call that {name}", taken, "git status", git)


def daemon(bench: Bench) -> Iterator[str]:
    """The daemon's memory, and its CPU time while nothing happens."""
    tree = plant(bench, bench.files)
    with installed(bench):
        hooks = Hooks(bench, tree)
        hooks.begin()
        hooks.until_quiet()
        hooks.call(lambda: (tree / "out.txt").write_text("x"))
        hooks.fire("Stop")
        hooks.until_quiet()
        process = hooks.daemon()
        used = cpu_seconds(process)
        time.sleep(IDLE_SECONDS)
        idle, now = cpu_seconds(process) - used, process.memory_info().rss
        yield f"{bench.files:,} files: {now / MIB:.0f} MiB{_peak(process.pid)}"
        yield f"{ms(idle)} of CPU in {IDLE_SECONDS} idle seconds"


def restore(bench: Bench) -> Iterator[str]:
    """`handrail rewind` after a program has deleted every file, beside `git checkout` after the same."""
    count = bench.files * 5 // 4
    tree = plant(bench, count)
    before = _files(tree)

    def delete() -> None:
        for folder in tree.glob("package*"):
            shutil.rmtree(folder)
        os.sync()

    with installed(bench):
        hooks = Hooks(bench, tree)
        hooks.begin()
        hooks.until_quiet()
        waited = hooks.call(delete) + hooks.fire("Stop")
        hooks.until_quiet()
        ours = seconds(lambda: bench.run(sys.executable, "-m", "handrail", "rewind", "--yes", cwd=tree))
    if _files(tree) != before:
        raise RuntimeError("the rewind did not bring every file back")
    delete()
    git = seconds(lambda: bench.run("git", "checkout", "--quiet", "--", ".", cwd=tree))
    yield compared(f"{count:,} files", ours, "git checkout", git)
    yield f"the hooks of the call that deleted them, and of the turn's end: {ms(waited)}"


def database(bench: Bench) -> Iterator[str]:
    """Ten calls that each change one row of a database that does not compress."""
    path, tree = bench.box.path("app.db"), bench.box.project

    def run(sql: str) -> None:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(sql)

    numbers = "WITH n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 40960)"
    run(f"CREATE TABLE t AS {numbers} SELECT randomblob(1000) AS x FROM n")
    shadow_git(bench, tree, afresh=True)
    with installed(bench):
        hooks, times = Hooks(bench, tree), []
        hooks.begin()
        for row in range(1, 40_000, 4000):
            times.append(hooks.call(lambda row=row: run(f"UPDATE t SET x = randomblob(1000) WHERE rowid = {row}")))
            shadow_git(bench, tree)
        with Store(bench.box.state) as store:
            if store.value("SELECT count(new_digest) FROM changes WHERE path = 'app.db'") != len(times):
                raise RuntimeError("not every version was saved")
        ours, git = _size(bench.box.state), _size(bench.box.root / "shadow.git")
    yield f"11 versions of 40 MiB: the state folder takes {ours / MIB:.0f} MiB, shadow git {git / MIB:.0f} MiB"
    yield f"the hooks of one such call: {ms(sorted(times)[len(times) // 2])}"


def long_history(bench: Bench) -> Iterator[str]:
    """A call that writes a file, in a running process, with many such calls behind it and with none."""
    tree, numbers = bench.box.project, itertools.count()

    def write(guard: Guard) -> float:
        number = next(numbers)
        return _call(guard, tree, str(number), lambda: (tree / f"out{number % 50}.txt").write_text(str(number)))

    with bench.guard("long") as long, bench.guard("short") as short:
        while long.store.value("SELECT count(*) FROM points") < POINTS:
            long.begin_turn(AGENT, str(tree), "Go on")
            for _ in range(20):
                write(long)
        for guard in (long, short):
            guard.begin_turn(AGENT, str(tree), "Go on")
        found = medians({"long": lambda: write(long), "short": lambda: write(short)}, 101)
    yield compared(f"with {POINTS:,} points behind it", found["long"], "with none", found["short"])


def _call(guard: Guard, tree: Path, id: str, does: Callable[[], object] = lambda: None) -> float:
    verdicts = []
    taken = seconds(lambda: verdicts.append(guard.before_call(Call(AGENT, id, "bash", str(tree), Run("some-program")))))
    if not verdicts[0].allowed:
        raise RuntimeError(f"the call was refused: {verdicts[0]}")
    does()
    return taken + seconds(lambda: guard.after_call(AGENT, id))


def _first_group(bench: Bench, tree: Path) -> float:
    """Time a first scan that leaves all that git holds to the background."""
    with bench.guard("first-group") as guard:
        store, began = guard.store, time.perf_counter()
        with blobs.writing(store) as writer:
            scan = scans.scan_root(writer, str(tree), None, Scope(seconds=0))
        taken = time.perf_counter() - began
        notes = [entry for path, entry in trees.walk(store, scan.tree) if path.endswith(".md")]
    if not (notes and not scan.unsaved and all(entry.version.digest for entry in notes)):
        raise RuntimeError("what git does not hold was not saved")
    return taken


def _check_saved(store: Store, tree: Path) -> None:
    (root,) = roots.around(store, str(tree))
    latest = store.value("SELECT tree FROM points WHERE root = ? ORDER BY id DESC LIMIT 1", root.id)
    saved = sum(1 for _, entry in trees.walk(store, latest) if entry.version.digest)
    if saved != len(_files(tree)):
        raise RuntimeError(f"only {saved:,} files were saved")


def _files(tree: Path) -> dict[str, int]:
    found = walk.walk(str(tree), lambda folder: os.path.basename(folder) != ".git")
    return {path: one.st_size for path, one in found if stat.S_ISREG(one.st_mode)}


def _size(folder: Path) -> int:
    return sum(_files(folder).values())


def _peak(pid: int) -> str:
    if sys.platform != "linux":
        return ""
    (line,) = (line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM"))
    return f", at most {int(line.split()[1]) / 1024:.0f} MiB"
