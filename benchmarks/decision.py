"""One decision in a process that is already running, for each command of a list."""

import json
import statistics
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import PEERS, Bench, install_peers, ms, seconds
from handrail import Run
from handrail.actions.explain import explain
from handrail.actions.session import Session

PEER = """
import { readFileSync } from 'node:fs'
import { checkCommand } from 'cc-safety-net/api'
const { commands, cwd } = JSON.parse(readFileSync(0, 'utf8'))
console.log(JSON.stringify(commands.map(command => {
  const start = performance.now()
  checkCommand({ command, cwd })
  return (performance.now() - start) / 1000
})))
"""


def measure(bench: Bench) -> Iterator[str]:
    install_peers()
    rows = map(json.loads, bench.commands.read_text("utf-8").splitlines())
    commands, cwd = [row["command"] for row in rows if row.get("shell", "bash") == "bash"], str(bench.box.project)
    session = Session(bench.guard(), cwd)
    ours = [seconds(partial(explain, session, Run(command), cwd)) for command in commands]
    question = json.dumps({"commands": commands, "cwd": cwd})
    theirs = json.loads(bench.run("node", "--input-type=module", "--eval", PEER, stdin=question, cwd=PEERS / "npm"))
    for name, times in (("handrail", ours), ("cc-safety-net", theirs)):
        slow = statistics.quantiles(times, n=100, method="inclusive")[-1]
        yield f"{name:15}median {ms(statistics.median(times))}, 99th percentile {ms(slow)}, slowest {ms(max(times))}"
    yield f"{len(commands):,} commands; ratio of the medians {statistics.median(ours) / statistics.median(theirs):.2f}"
