"""What a host's hook events mean to the guard, and what an adapter must offer to translate them."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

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
    round: str = ""  # set if the host does not say who wrote it: then it is the person's only if this round is new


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
    round: str = ""  # the host's id for all that one prompt sets off, if `Prompt` may need it
    added_folders: tuple[str, ...] = ()  # that the event itself says the host works in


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
    round: str = ""


Event = Start | Prompt | Before | Prompted | After | SettingsChanged | End


@dataclass(frozen=True, slots=True)
class Told:
    """What is said in answer to an event that may go ahead."""

    model: str = ""
    person: str = ""


def usual_answer(payload: Payload, told: Told) -> list[Payload]:
    """With nothing to tell there is no answer: an "allow" would skip the host's own prompt."""
    answer: dict[str, object] = {}
    if told.model:
        answer["hookSpecificOutput"] = {"hookEventName": payload["hook_event_name"], "additionalContext": told.model}
    if told.person:
        answer["systemMessage"] = told.person
    return [answer] if answer else []


@dataclass(frozen=True, slots=True, kw_only=True)
class Adapter:
    """Translates for one host, and decides nothing. A host's part `events` has one, as `ADAPTER`."""

    event: Callable[[Payload], Event | None]  # what a payload means; None if it is of no concern
    refusal: Callable[[Verdict], Payload]  # the answer that keeps a call from simply running
    # The answer to a prompt that shows the person a text, and keeps both from the model.
    reply: Callable[[str], Payload] = lambda said: {"decision": "block", "reason": said}
    answer: Callable[[Payload, Told], list[Payload]] = usual_answer  # one for each line of output
    project: Callable[[Environment], str | None] = lambda _: None  # where the session began, if not where it is
    # The other folders that it is told to work in, as written. It is given the host's command line and the project.
    added_folders: Callable[[Sequence[str], str, Locations], Iterable[str]] = lambda *_: ()
    uses_zsh: Callable[[Environment], bool] = lambda _: False  # for shell commands
    # Adds the usual fields that are missing (hook_event_name, session_id, agent_id, cwd), and any that `event` needs.
    completed: Callable[[Payload, Locations], Payload] = lambda payload, _: payload
    shows_notice: Callable[[Payload], bool] = lambda _: True  # if not, a notice waits for an event that does
    claims: Callable[[Payload], bool] = lambda _: False  # a payload that it has sent to another host's hooks


def text(fields: Payload, name: str) -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else ""


def section(fields: Payload, name: str) -> Payload:
    value = fields.get(name)
    return value if isinstance(value, dict) else {}


def call_digest(payload: Payload) -> str:
    """Return an id for a call that the host does not number, from what its two events have in common."""
    call = json.dumps([payload.get("tool_name"), payload.get("tool_input")], sort_keys=True)
    return hashlib.sha256(call.encode()).hexdigest()[:24]


def seconds(payload: Payload, name: str) -> float | None:
    milliseconds = payload.get(name)
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else None


def permission(verdict: Verdict) -> Payload:
    """Return the decision for a host that shows its reason to the person, or to the model if nobody is there."""
    is_question = verdict.decision == "ask" and verdict.question
    reason = f"[handrail] {verdict.question}\n\nFor the agent, if nobody is asked: {verdict.next_step}"
    return {
        "permissionDecision": verdict.decision,
        "permissionDecisionReason": reason if is_question else verdict.message,
    }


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
