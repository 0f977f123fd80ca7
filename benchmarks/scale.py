"""A very large file, and a very long journal."""

import itertools
import os
import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from benchmarks.bench import MIB, Bench, medians, ms, seconds
from handrail import Agent, Call, Guard, Run
from handrail.store import journal

AGENT = Agent("benchmark", "scale")


def measure(bench: Bench) -> Iterator[str]:
    with bench.box.path("large.bin").open("wb") as file:
        for _ in range(1024):
            file.write(os.urandom(MIB))
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        taken, peak = fresh.submit(_save_large_file, bench).result()
    yield f"saving 1 GiB of random bytes: {taken:.1f} s, peak memory {peak / MIB:.0f} MiB"

    with bench.guard("empty") as empty, bench.guard("full") as full:
        _fill_journal(full)
        numbers = itertools.count()
        for command, allowed in (("git status", True), ("rm -rf ~/Documents", False)):
            rivals = {
                name: partial(_decide, bench, guard, command, allowed, numbers)
                for name, guard in (("empty", empty), ("full", full))
            }
            found = medians(rivals, 200)
            yield (
                f"`{command}` with a million journal rows: {ms(found['full'])}, with none {ms(found['empty'])}"
                f"  {found['full'] / found['empty']:.2f} x"
            )


def _save_large_file(bench: Bench) -> tuple[float, int]:
    with bench.guard() as guard:
        taken = _decide(bench, guard, "rm large.bin", True, itertools.count())
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _decide(bench: Bench, guard: Guard, command: str, allowed: bool, numbers: Iterator[int]) -> float:
    call = Call(AGENT, str(next(numbers)), "bash", str(bench.box.project), Run(command))
    verdicts = []
    taken = seconds(lambda: verdicts.append(guard.before_call(call)))
    if verdicts[0].allowed != allowed or verdicts[0].rule == "guard-failed":
        raise RuntimeError(f"unexpected verdict on `{command}`: {verdicts[0]}")
    guard.after_call(AGENT, call.id)
    return taken


def _fill_journal(guard: Guard) -> None:
    """A refusal every half minute, for a year."""
    store, now = guard.store, time.time()
    with store.transaction():
        for age in range(journal.MAX_ROWS, 0, -1):
            journal.add(store, "guard-block", at=now - 30 * age, target=f"/project/file{age}", tool="bash")
