"""Handrail's entries in a host's JSON settings. Most hosts keep hooks and MCP servers in the same shape."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from handrail.hosts.events import Payload, section
from handrail.hosts.installing import jsontext
from handrail.hosts.installing.commands import SECONDS, glance_at, hook_command, is_hook_command, probe
from handrail.hosts.installing.formats import value_at
from handrail.model import SERVER
from handrail.settings import Locations

Handlers = Mapping[str, Payload]  # by event


class Entry(NamedTuple):
    """One of our handlers, and where it stands."""

    event: str
    group: int
    position: int
    handler: Payload
    sees_all: bool  # its group's matcher leaves no tool out


@dataclass(frozen=True, slots=True, kw_only=True)
class Hooks:
    """The hooks that one host is given."""

    host: str
    before: str  # the event that can refuse a call
    others: tuple[str, ...]
    optional: tuple[str, ...] = ()  # every call is judged and saved for without them
    fields: Payload = field(default_factory=dict)  # of every handler
    fields_for: Mapping[str, Payload] = field(default_factory=dict)  # of one event's

    def handlers(self, state: str) -> Handlers:
        def handler(event: str) -> Payload:
            command = hook_command(self.host, state, pre=event == self.before)
            usual = {"type": "command", "command": command, "timeout": SECONDS}
            return {**usual, **self.fields, **self.fields_for.get(event, {})}

        return {event: handler(event) for event in (self.before, *self.others, *self.optional)}

    def problem(self, settings: Payload, locations: Locations, *, live: bool = True) -> str | None:
        """Return why the hooks in `settings` do not guard the host, with the fix."""
        found = _handlers_in(settings)
        if missing := [event for event in (self.before, *self.others) if event not in found]:
            problem = f"no hook sees every {', '.join(missing)} event" if found else "the guard is not installed"
        elif found[self.before].get("async"):
            problem = "the hook runs in the background, where it cannot refuse"
        elif not (problem := (probe if live else glance_at)(found[self.before]["command"], locations) or ""):
            return None
        return f"{problem}. Run `handrail install {self.host}`."


def our_entries(settings: Payload) -> Iterator[Entry]:
    for event, groups in section(settings, "hooks").items():
        for number, group in _objects(groups):
            for position, handler in _objects(group.get("hooks")):
                if is_hook_command(handler.get("command")):
                    yield Entry(event, number, position, handler, group.get("matcher") in (None, "", "*"))


def with_hooks(text: str, handlers: Handlers) -> str:
    """Bring our handlers up to date where they stand, and append those that are missing. Nobody else's moves."""
    kept: set[str] = set()
    for entry in reversed(list(our_entries(jsontext.load(text)))):
        if entry.sees_all and entry.event in handlers.keys() - kept:
            kept.add(entry.event)
            keys = ("hooks", entry.event, entry.group, "hooks", entry.position)
            text = jsontext.put(text, keys, handlers[entry.event])
        else:
            text = _without_entry(text, entry)
    for event, handler in handlers.items():
        if event not in kept:
            text = jsontext.append(text, ("hooks", event), {"hooks": [handler]})
    return text


def with_hooks_of(earlier: str, text: str) -> str:
    """Put back the handlers of ours that an earlier text had."""
    had, has = (_handlers_in(jsontext.load(one)) for one in (earlier, text))
    if all(has.get(event) == handler for event, handler in had.items()):
        return text
    # What is not of the usual shape holds nobody's hooks, and leaves no room for ours.
    for keys, shape in ((("hooks",), dict), *((("hooks", event), list) for event in had)):
        if not isinstance(value_at(jsontext.load(text), keys), shape):
            text = jsontext.drop(text, keys)
    return with_hooks(text, {**has, **had})


def without_hooks(text: str) -> str:
    for entry in reversed(list(our_entries(jsontext.load(text)))):
        text = _without_entry(text, entry)
    return text


def with_server(text: str, server: Payload) -> str:
    """Register the MCP server, keeping any other keys that the person gave it."""
    for key, value in server.items():
        text = jsontext.put(text, ("mcpServers", SERVER, key), value)
    return text


def with_server_of(earlier: str, text: str) -> str:
    had, settings = section(section(jsontext.load(earlier), "mcpServers"), SERVER), jsontext.load(text)
    has_room = isinstance(servers := settings.get("mcpServers", {}), dict) and SERVER not in servers
    return with_server(text, had) if has_room else text


def without_server(text: str) -> str:
    servers = section(jsontext.load(text), "mcpServers")
    if SERVER not in servers:
        return text
    return jsontext.drop(text, ("mcpServers", SERVER) if len(servers) > 1 else ("mcpServers",))


def with_listed(text: str, keys: Sequence[str], names: Sequence[str]) -> str:
    """Add to a list the names that it lacks."""
    listed = value_at(jsontext.load(text), keys)
    for name in names:
        if not isinstance(listed, list) or name not in listed:
            text = jsontext.append(text, keys, name)
    return text


def without_listed(text: str, keys: Sequence[str], names: Sequence[str]) -> str:
    """Take names out of a list, and drop each level above them that then holds nothing."""
    listed = value_at(jsontext.load(text), keys)
    places = [place for place, name in enumerate(listed) if name in names] if isinstance(listed, list) else []
    for place in reversed(places):
        text = jsontext.drop(text, [*keys, place])
    while places and keys and not value_at(jsontext.load(text), keys):
        text, keys = jsontext.drop(text, keys), keys[:-1]
    return text


def server_problem(host: str, servers: Payload) -> str | None:
    command = section(servers, SERVER).get("command")
    if isinstance(command, str) and os.path.exists(command):
        return None
    problem = f"the MCP server's program, {command}, is gone" if command else "the MCP server is not registered"
    return f"{problem}, so the model has no safe_delete. Run `handrail install {host}`."


def changes_told(changed: list[str], *, installing: bool) -> list[str]:
    if installing:
        return [f"Wrote {path}" for path in changed] or ["Already installed; nothing changed."]
    return [f"Took Handrail out of {path}" for path in changed] or ["Not installed; nothing changed."]


def _handlers_in(settings: Payload) -> Handlers:
    return {entry.event: entry.handler for entry in our_entries(settings) if entry.sees_all}


def _without_entry(text: str, entry: Entry) -> str:
    """Drop the handler, and each level above it that holds nothing else."""
    hooks = jsontext.load(text)["hooks"]
    keys = ("hooks", entry.event, entry.group, "hooks", entry.position)
    if len(hooks[entry.event][entry.group]["hooks"]) > 1:
        return jsontext.drop(text, keys)
    return jsontext.drop(text, keys[: 3 if len(hooks[entry.event]) > 1 else 2 if len(hooks) > 1 else 1])


def _objects(items: object) -> list[tuple[int, Payload]]:
    return [pair for pair in enumerate(items) if isinstance(pair[1], dict)] if isinstance(items, list) else []
