"""Measure Handrail side by side with its peers and with git. docs/benchmark.md gives the method."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import browsing, decision, home, hook, page, points, scale
from benchmarks.bench import ROOT, Bench

PARTS = {
    "hook": hook.measure,
    "decision": decision.measure,
    "first-point": points.first,
    "unchanged-point": points.unchanged,
    "call": points.call,
    "daemon": points.daemon,
    "restore": points.restore,
    "database": points.database,
    "long-history": points.long_history,
    "browsing": browsing.measure,
    "scale": scale.measure,
    "home": home.measure,
    "page": page.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python scripts/dev.py benchmark", description=__doc__)
    parser.add_argument("--only", action="append", choices=list(PARTS), help="run just this part")
    parser.add_argument(
        "--commands",
        type=Path,
        default=ROOT / "tests/accidents/cases.jsonl",
        help='JSON lines with a "command" each, for the decision part; they are judged, never run',
    )
    parser.add_argument(
        "--files", type=int, default=80_000, help="in the large repository; restore and home scale with it"
    )
    args = parser.parse_args()
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    for name in args.only or PARTS:
        with tempfile.TemporaryDirectory(prefix="handrail-benchmark-") as folder:
            print(f"\n{name}")
            for line in PARTS[name](Bench(Path(folder).resolve(), args.commands.resolve(), args.files)):
                print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
