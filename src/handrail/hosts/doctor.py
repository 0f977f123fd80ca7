"""Finding out whether the guard is really on, since one that is silently off is the worst failure."""

from __future__ import annotations

import sqlite3
from contextlib import suppress
from dataclasses import dataclass

from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.history import turns
from handrail.hosts.registry import HOSTS, Host

_EXPECTED = (HandrailError, OSError, sqlite3.Error)


@dataclass(frozen=True, slots=True)
class Finding:
    """How one host, or one of its profiles, stands."""

    host: str
    profile: str
    problem: str | None  # with its mend
    last_seen: float | None


@dataclass(frozen=True, slots=True)
class Diagnosis:
    hosts: tuple[Finding, ...]  # those that have been used or set up on this machine
    problems: tuple[str, ...]  # those that belong to no one host

    @property
    def healthy(self) -> bool:
        return not self.problems and not any(finding.problem for finding in self.hosts)


def diagnose(guard: Guard) -> Diagnosis:
    problems = []
    for part in ("settings", "store"):
        try:
            getattr(guard, part)
        except _EXPECTED as error:
            problems.append(f"Every call that could change a file is being refused: {error}")
    findings = tuple(finding for host in HOSTS.values() for finding in _examine(host, guard))
    if not findings:
        problems.append(f"No host is guarded. Run `handrail install`, or name one of {', '.join(HOSTS)}.")
    return Diagnosis(findings, tuple(problems))


def _examine(host: Host, guard: Guard) -> list[Finding]:
    try:
        profiles = host.installer.examine(guard.locations) if host.installer.found(guard.locations) else []
    except _EXPECTED as error:
        profiles = [("", str(error))]
    last_seen = None
    with suppress(*_EXPECTED):  # a broken state is reported once, above
        last_seen = turns.last_seen(guard.store, host.name)
    return [Finding(host.name, profile, problem, last_seen) for profile, problem in profiles]
