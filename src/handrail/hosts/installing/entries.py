"""Handrail's entries in a host's JSON settings. The three hosts keep hooks and MCP servers in the same shape."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from handrail.errors import HandrailError, ParseError
from handrail.hosts.events import Payload, section
from handrail.hosts.installing import file_edits, jsontext
from handrail.hosts.installing.commands import is_hook_command, probe
from handrail.model import SERVER
from handrail.settings import Locations

Handlers = Mapping[str, Payload]  # by event, with the pre-tool event first


class Entry(NamedTuple):
    """One of our handlers, and where it stands."""

    event: str
    group: int
    position: int
    handler: Payload
    sees_all: bool  # its group's matcher leaves no tool out


def read_settings(path: str, *, comments: bool = False) -> dict[str, Any]:
    try:
        return jsontext.load(file_edits.decoded(file_edits.read(path)), comments=comments)
    except ParseError as error:
        raise HandrailError(f"{path}: {error}. Mend that file.") from error


def our_entries(settings: Payload) -> Iterator[Entry]:
    for event, groups in section(settings, "hooks").items():
        for number, group in _objects(groups):
            for position, handler in _objects(group.get("hooks")):
                if is_hook_command(handler.get("command")):
                    yield Entry(event, number, position, handler, group.get("matcher") in (None, "", "*"))


def with_hooks(text: str, handlers: Handlers, *, comments: bool = False) -> str:
    """Bring our handlers up to date where they stand, and append those that are missing. Nobody else's moves."""
    kept: set[str] = set()
    for entry in reversed(list(our_entries(jsontext.load(text, comments=comments)))):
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


def without_hooks(text: str) -> str:
    for entry in reversed(list(our_entries(jsontext.load(text)))):
        text = _without_entry(text, entry)
    return text


def with_server(text: str, server: Payload, *, comments: bool = False) -> str:
    """Register the MCP server, keeping any other keys that the person gave it."""
    jsontext.load(text, comments=comments)
    for key, value in server.items():
        text = jsontext.put(text, ("mcpServers", SERVER, key), value)
    return text


def without_server(text: str) -> str:
    servers = section(jsontext.load(text), "mcpServers")
    if SERVER not in servers:
        return text
    return jsontext.drop(text, ("mcpServers", SERVER) if len(servers) > 1 else ("mcpServers",))


def hook_problem(host: str, settings: Payload, handlers: Handlers, locations: Locations) -> str | None:
    """Return why the hooks in `settings` do not guard the host, with the mend."""
    found = {entry.event: entry.handler for entry in our_entries(settings) if entry.sees_all}
    if missing := [event for event in handlers if event not in found]:
        problem = f"no hook sees every {', '.join(missing)} event" if found else "the guard is not installed"
    elif (pre := found[next(iter(handlers))]).get("async"):
        problem = "the hook runs in the background, where it cannot refuse"
    elif not (problem := probe(pre["command"], locations) or ""):
        return None
    return f"{problem}. Run `handrail install {host}`."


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


def _without_entry(text: str, entry: Entry) -> str:
    """Drop the handler, and each level above it that holds nothing else."""
    hooks = jsontext.load(text)["hooks"]
    keys = ("hooks", entry.event, entry.group, "hooks", entry.position)
    if len(hooks[entry.event][entry.group]["hooks"]) > 1:
        return jsontext.drop(text, keys)
    return jsontext.drop(text, keys[: 3 if len(hooks[entry.event]) > 1 else 2 if len(hooks) > 1 else 1])


def _objects(items: object) -> list[tuple[int, Payload]]:
    return [pair for pair in enumerate(items) if isinstance(pair[1], dict)] if isinstance(items, list) else []
