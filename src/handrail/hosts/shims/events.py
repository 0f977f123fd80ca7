"""The events that `conversation.js` sends, and the answers that it reads. Only the tools differ between hosts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from handrail.hosts.events import After, Before, End, Event, Payload, Prompt, Prompted, Start, text
from handrail.model import Environment, OwnTool, Verdict
from handrail.settings import Locations


def project(env: Environment) -> str | None:
    return None  # it is each event's folder, which never changes


def added_folders(argv: Sequence[str], project: str, locations: Locations) -> Iterator[str]:
    return iter(())


def translated(payload: Payload, before: Callable[[str, str, Payload], Before]) -> Event | None:
    """`before` takes the id and the tool of a call of the host's, and the payload."""
    call_id, tool = text(payload, "call"), text(payload, "tool")
    match payload["hook_event_name"]:
        case "start":
            return Start()
        case "prompt":
            return Prompt(text(payload, "prompt"))
        case "before":
            return Before(call_id, tool, OwnTool()) if payload.get("own") else before(call_id, tool, payload)
        case "prompted":
            return Prompted()
        case "after":
            return After((call_id,), ok=bool(payload.get("ok")))
        case "end":
            return End()
    return None


def refusal(verdict: Verdict) -> Payload:
    """A shim that can ask puts the question to the person, grants the request, and has the call judged again."""
    return {"refusal": verdict.message, "request": verdict.request, "question": verdict.question}


def reply(said: str) -> Payload:
    return {"reply": said}
