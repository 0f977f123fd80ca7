"""What a host's hook events mean to the guard, and what an adapter must offer to translate them."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from handrail.model import Action, Edit, Environment, Language, Opaque, OwnTool, Read, Run, Verdict
from handrail.settings import Locations

Payload = Mapping[str, Any]

PROBE = "HandrailProbe"  # the event with which `handrail doctor` asks whether a hook answers
NATIVE_SHELL: Language = "pwsh" if sys.platform == "win32" else "bash"


@dataclass(frozen=True, slots=True)
class Start:
    """A session starts or is resumed."""


@dataclass(frozen=True, slots=True)
class Prompt:
    """A message arrives. It is a person's, unless the model has scheduled it."""

    text: str


@dataclass(frozen=True, slots=True)
class Before:
    """A tool is about to run."""

    id: str
    tool: str
    action: Action | OwnTool
    folder: str = ""  # where it runs, if not in the event's own directory
    repeats: str = ""  # the id under which the host has announced this same change already
    asks: bool = False  # the host is sure to put an "ask" to the person, and to refuse the call when nobody is there
    schedules: str = ""  # a prompt that the host will send later, as if the person had typed it
    arguments: Payload | None = None  # of one of our own tools, on a host that `asks`


@dataclass(frozen=True, slots=True)
class Prompted:
    """The host is asking the person whether a call may run."""


@dataclass(frozen=True, slots=True)
class After:
    """Calls are over. `ok` is None where the host does not say how they went."""

    ids: tuple[str, ...]
    ok: bool | None = None
    reported: bool = True  # false for an event that also comes for a call that never ran
    seconds: float | None = None  # how long it ran, without the wait for the person's answer


@dataclass(frozen=True, slots=True)
class SettingsChanged:
    """The host is about to load settings that have changed on disk, unless it gets the answer `veto`."""

    veto: Payload
    finished: tuple[str, ...] = ()  # calls that are over, though no event may have said so


@dataclass(frozen=True, slots=True)
class End:
    """The agent stops working."""

    scheduled: tuple[str, ...] | None = None  # all the prompts that are still to come, if the host says


Event = Start | Prompt | Before | Prompted | After | SettingsChanged | End


class Adapter(Protocol):
    """A module that translates for one host, and decides nothing."""

    def project(self, env: Environment) -> str | None:
        """Return the folder that the session began in, given the hook's environment."""

    def added_folders(self, argv: Sequence[str], project: str, locations: Locations) -> Iterator[str]:
        """Yield the other folders that the host's command line and settings tell it to work in, as written there."""

    def uses_zsh(self, env: Environment) -> bool:
        """Tell whether the host gives shell commands to zsh."""

    def event(self, payload: Payload) -> Event | None:
        """Return what the payload means, or None if it is of no concern. Raise `ParseError` for another host's."""

    def refusal(self, verdict: Verdict) -> Payload:
        """Return the answer that keeps a call from simply running."""

    def reply(self, said: str) -> Payload:
        """Return the answer to a prompt that shows the person a text, and keeps both from the model."""


def text(fields: Payload, name: str) -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else ""


def section(fields: Payload, name: str) -> Payload:
    value = fields.get(name)
    return value if isinstance(value, dict) else {}


def edit(path: object, content: object, *, whole: bool, replaces_all: str | None = None) -> Edit | Read:
    """The host will reject malformed arguments itself, so they change nothing. Empty content is a real write."""
    if not (path and isinstance(path, str) and isinstance(content, str)):
        return Read()
    return Edit(path, content, whole, replaces_all or None)


def run(command: str, language: Language, *, background: bool = False, unseen_input: bool = False) -> Run | Read:
    return Run(command, language, background=background, unseen_input=unseen_input) if command else Read()


def opaque(arguments: object) -> Opaque:
    return Opaque(tuple(_strings(arguments)))


def _strings(arguments: object) -> Iterator[str]:
    left = [arguments]
    while left:
        match left.pop():
            case str(string):
                yield string
            case list(items):
                left += reversed(items)
            case dict(fields):
                left += reversed(fields.values())
