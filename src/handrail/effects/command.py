"""A program about to start, and what is known of how it ends.

Text that cannot be known beforehand is written `UNKNOWN`, inside ordinary strings, so
`"build/" + UNKNOWN + ".o"` is an argument like any other and only `Simulation` has to care.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

UNKNOWN = "\ufdd0"  # a Unicode noncharacter: any text at all, the empty one too
STAND_IN = "XXXXXX"  # part of each name that is made up in place of a random one, which no existing file has

# Output is worked out only if something uses it, so that `git ls-files | head` starts no git.
Stream = Callable[[], str]


def stream(text: str) -> Stream:
    return lambda: text


UNKNOWN_STREAM = stream(UNKNOWN)
NOTHING = stream("")


def known(text: str) -> bool:
    return UNKNOWN not in text


def wildcards_unknown(pattern: str) -> str:
    """Return a name that stands for whatever a pattern may match."""
    return re.sub(r"[*?]+", UNKNOWN, pattern)


def shown(text: str) -> str:
    return text.replace(UNKNOWN, "…")


@dataclass(frozen=True, slots=True)
class Command:
    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]  # a name that is missing here is unknown, not unset
    stdin: Stream | None = None  # None when nothing is piped or redirected into it

    @property
    def args(self) -> tuple[str, ...]:
        return self.argv[1:]


@dataclass(frozen=True, slots=True)
class Outcome:
    ok: bool | None = None  # None when it may either succeed or fail
    output: Stream = UNKNOWN_STREAM
    cwd: str | None = None  # where a shell ended up
