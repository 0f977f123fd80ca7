"""Fuzz one parser with atheris (`pip install atheris`).

    python fuzz/run.py {bash,powershell,cmd,patch} SECONDS [libFuzzer options and corpus folders]

A parser may raise only ParseError or LimitError. Anything else, or an input that takes over ten seconds,
stops the run and leaves that input in the current folder. Make each such find a test.
"""

import argparse
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import atheris

from handrail.errors import LimitError, ParseError

PARSERS = ("bash", "powershell", "cmd", "patch")
SEEDS = Path(__file__).parent / "seeds"  # PARSER.txt, with an empty line between inputs


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    arguments.add_argument("parser", choices=PARSERS)
    arguments.add_argument("seconds", type=int)
    chosen, passed_on = arguments.parse_known_args()
    with atheris.instrument_imports(include=["handrail"]):
        parse = import_module(f"handrail.syntax.{chosen.parser}").parse

    def parse_one(data: bytes) -> None:
        with suppress(ParseError, LimitError):
            parse(data.decode("utf-8", "surrogateescape"))

    corpus = Path(tempfile.mkdtemp(prefix=f"fuzz-{chosen.parser}-"))  # libFuzzer adds to it, and never returns
    if (seeds := SEEDS / f"{chosen.parser}.txt").exists():
        for number, seed in enumerate(seeds.read_bytes().split(b"\n\n")):
            (corpus / f"seed-{number}").write_bytes(seed)
    limits = [f"-max_total_time={chosen.seconds}", "-timeout=10", "-max_len=4096"]
    atheris.Setup([sys.argv[0], *limits, str(corpus), *passed_on], parse_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
