"""Finding out whether the guard is really on, since one that is silently off is the worst failure."""

from __future__ import annotations

import glob
import os
import sqlite3
from dataclasses import dataclass

from handrail.actions.session import Session
from handrail.errors import HandrailError
from handrail.guard import Guard
from handrail.history import turns
from handrail.history.health import check_store
from handrail.hosts.registry import HOSTS, Host
from handrail.log import tolerating
from handrail.settings import Locations

_EXPECTED = (HandrailError, OSError, sqlite3.Error)


@dataclass(frozen=True, slots=True)
class Finding:
    """How one host, or one of its profiles, stands."""

    host: str
    profile: str
    problem: str | None  # with its fix
    last_seen: float | None


@dataclass(frozen=True, slots=True)
class Diagnosis:
    hosts: tuple[Finding, ...]  # those that have been used or set up on this machine
    problems: tuple[str, ...]  # those that belong to no one host
    notes: tuple[str, ...] = ()  # worth knowing, though the guard is on

    @property
    def healthy(self) -> bool:
        return not self.problems and not any(finding.problem for finding in self.hosts)


def diagnose(guard: Guard) -> Diagnosis:
    troubles = check_store(guard.locations.state)
    problems = [_sentence(trouble.text) for trouble in troubles if trouble.is_fatal]
    notes = [_sentence(trouble.text) for trouble in troubles if not trouble.is_fatal]
    try:
        guard.settings_for()
    except _EXPECTED as error:
        problems.append(f"Every call that could change a file is being refused: {error}")
    findings = tuple(finding for host in HOSTS.values() for finding in _examine(host, guard))
    if not findings:
        problems.append(f"No host is guarded. Run `handrail install`, or name one of {', '.join(HOSTS)}.")
    for host in HOSTS.values():
        is_guarded = {finding.problem for finding in findings if finding.host == host.name} == {None}
        if is_guarded and _is_outdated(host, guard):
            notes.append(f"{host.title} is guarded, but `handrail install {host.name}` would bring it up to date.")
    return Diagnosis(findings, tuple(problems), tuple(notes))


@dataclass(frozen=True, slots=True)
class Standing:
    """How a host stands, as far as its files and its last call tell."""

    host: str
    title: str
    problem: str | None
    last_seen: float | None  # None unless a call has come since its hooks' files last changed


def survey(session: Session) -> list[Standing]:
    """Look at each host on this machine, without starting any program."""
    found, locations = [], session.locations
    for host in (host for host in HOSTS.values() if host.installer.found(locations)):
        profiles = _profiles(host, locations, live=False)
        unused = None if profiles else f"the guard is not installed. Run `handrail install {host.name}`."
        problem = next((f"profile {name}: {one}" if name else one for name, one in profiles if one), unused)
        seen = turns.last_seen(store, host.name) if (store := session.existing_store) else None
        hooks = (path for pattern in locations.paths_of(host.spec, host.spec.hook_files) for path in glob.glob(pattern))
        is_since = seen and all(os.path.getmtime(path) < seen for path in hooks if os.path.exists(path))
        found.append(Standing(host.name, host.title, problem, seen if is_since else None))
    return found


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _is_outdated(host: Host, guard: Guard) -> bool:
    with tolerating(*_EXPECTED, doing="planning an install"):
        return bool(host.installer.plan(guard.locations))
    return False


def _profiles(host: Host, locations: Locations, *, live: bool) -> list[tuple[str, str | None]]:
    try:
        return host.installer.examine(locations, live=live)
    except _EXPECTED as error:
        return [("", str(error))]


def _examine(host: Host, guard: Guard) -> list[Finding]:
    profiles = _profiles(host, guard.locations, live=True) if host.installer.found(guard.locations) else []
    last_seen = None
    with tolerating(*_EXPECTED, doing="looking up the last call"):  # a broken state is reported once, above
        last_seen = turns.last_seen(guard.store, host.name)
    return [Finding(host.name, profile, problem, last_seen) for profile, problem in profiles]
