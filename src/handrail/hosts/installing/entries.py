"""Handrail's entries in a host's JSON settings. Most hosts keep hooks and MCP servers in the same shape."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from handrail.hosts.events import Payload, section
from handrail.hosts.installing import jsontext
from handrail.hosts.installing.commands import Command, is_hook_command
from handrail.hosts.installing.file_edits import FileEdit
from handrail.hosts.installing.formats import value_at
from handrail.model import SERVER

Handlers = Mapping[str, Payload]  # by event


class HookEntry(NamedTuple):
    """One of our handlers, and where it stands."""

    event: str
    group: int
    position: int | None  # None if it stands in the event's list itself, and not in a group
    handler: Payload
    sees_all: bool  # its matcher leaves no tool out

    @property
    def is_flat(self) -> bool:
        return self.position is None

    @property
    def keys(self) -> tuple[str | int, ...]:
        return ("hooks", self.event, self.group, *(() if self.position is None else ("hooks", self.position)))


def command_of(handler: Payload) -> Command:
    program = str(handler.get("exec") or handler.get("command"))
    return [program, *map(str, handler["args"])] if isinstance(handler.get("args"), list) else program


def our_entries(settings: Payload) -> Iterator[HookEntry]:
    for event, groups in section(settings, "hooks").items():
        for number, group in _objects(groups):
            for position, handler in _objects(group["hooks"]) if "hooks" in group else [(None, group)]:
                if is_hook_command(command_of(handler)):
                    yield HookEntry(event, number, position, handler, group.get("matcher") in (None, "", "*"))


def handlers_in(settings: Payload, *, flat: bool) -> Handlers:
    return {entry.event: entry.handler for entry in our_entries(settings) if entry.sees_all and entry.is_flat == flat}


def with_hooks(text: str, handlers: Handlers, *, flat: bool = False) -> str:
    """Bring our handlers up to date where they stand, and append those that are missing. Nobody else's moves."""
    kept: set[str] = set()
    for entry in reversed(list(our_entries(jsontext.load(text)))):
        if entry.sees_all and entry.is_flat == flat and entry.event in handlers.keys() - kept:
            kept.add(entry.event)
            text = jsontext.put(text, entry.keys, handlers[entry.event])
        else:
            text = _without_entry(text, entry)
    for event, handler in handlers.items():
        if event not in kept:
            text = jsontext.append(text, ("hooks", event), handler if flat else {"hooks": [handler]})
    return text


def with_hooks_of(earlier: str, text: str) -> str:
    """Put back the handlers of ours that an earlier text had."""
    flat = all(entry.is_flat for entry in our_entries(jsontext.load(earlier)))
    had, has = (handlers_in(jsontext.load(one), flat=flat) for one in (earlier, text))
    if all(has.get(event) == handler for event, handler in had.items()):
        return text
    # What is not of the usual shape holds nobody's hooks, and leaves no room for ours.
    for keys, shape in ((("hooks",), dict), *((("hooks", event), list) for event in had)):
        if not isinstance(value_at(jsontext.load(text), keys), shape):
            text = jsontext.drop(text, keys)
    return with_hooks(text, {**has, **had}, flat=flat)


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


def listing(path: str, keys: Sequence[str], names: Sequence[str]) -> FileEdit:
    return FileEdit(path, lambda text: with_listed(text, keys, names), lambda text: without_listed(text, keys, names))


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


def _without_entry(text: str, entry: HookEntry) -> str:
    """Drop the handler, and each level above it that holds nothing else."""
    hooks = jsontext.load(text)["hooks"]
    if not entry.is_flat and len(hooks[entry.event][entry.group]["hooks"]) > 1:
        return jsontext.drop(text, entry.keys)
    return jsontext.drop(text, entry.keys[: 3 if len(hooks[entry.event]) > 1 else 2 if len(hooks) > 1 else 1])


def _objects(items: object) -> list[tuple[int, Payload]]:
    return [pair for pair in enumerate(items) if isinstance(pair[1], dict)] if isinstance(items, list) else []
