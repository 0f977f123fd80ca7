"""The events that `conversation.js` sends, and the answers that it reads. Only the tools differ between hosts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from handrail.hosts.events import Adapter, After, Before, End, Event, Payload, Prompt, Prompted, Start, text
from handrail.model import Environment, OwnTool, Verdict

Translate = Callable[[str, str, Payload], Before]  # takes the id and the tool of a call of the host's, and the payload


def adapter(before: Translate, uses_zsh: Callable[[Environment], bool]) -> Adapter:
    return Adapter(
        event=partial(_event, before), refusal=_refusal, reply=lambda said: {"reply": said}, uses_zsh=uses_zsh
    )


def _event(before: Translate, payload: Payload) -> Event | None:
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


def _refusal(verdict: Verdict) -> Payload:
    """A shim that can ask puts the question to the person, grants the request, and has the call judged again."""
    return {"refusal": verdict.message, "request": verdict.request, "question": verdict.question}
