"""What turns Codex's hooks off, and how it is taken back. Without the record of its trust, a hook does not run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping

from handrail.hosts.codex.spec import SPEC
from handrail.hosts.events import Payload
from handrail.hosts.installing import entries
from handrail.hosts.installing.formats import JSON, TOML, value_at
from handrail.hosts.installing.switches import Switch, turned_back_on, unless_false
from handrail.model import SERVER
from handrail.settings import Locations

SWITCHES = tuple(Switch(("features", name), unless_false, f"`{name} = false`") for name in ("hooks", "codex_hooks"))
SERVER_KEYS = ("mcp_servers", SERVER)
TRUST = ("hooks", "state")


def hooks_file(locations: Locations) -> str:
    return os.path.join(locations.home_of(SPEC), "hooks.json")


def config_file(locations: Locations) -> str:
    return os.path.join(locations.home_of(SPEC), "config.toml")


def trust_records(
    hooks: Payload, config: Payload, locations: Locations
) -> Iterator[tuple[entries.HookEntry, str, Payload]]:
    """Yield each hook of ours, with the name that the config gives its file, and what it records for the hook."""
    path = hooks_file(locations)
    names = (path, os.path.join(os.path.realpath(os.path.dirname(path)), "hooks.json"), os.path.realpath(path))
    for entry in entries.our_entries(hooks):
        records = ((name, value_at(config, (*TRUST, _key(name, entry)))) for name in names)
        name, record = next((pair for pair in records if isinstance(pair[1], dict)), (path, {}))
        yield entry, name, record


def check(path: str, text: str, locations: Locations) -> None:
    (JSON if path == hooks_file(locations) else TOML).load(text)


def repaired(before: Mapping[str, str], now: Mapping[str, str], locations: Locations) -> Mapping[str, str]:
    hooks, config = hooks_file(locations), config_file(locations)
    fixed = {path: turned_back_on(before[path], now[path], TOML, SWITCHES) for path in now.keys() - {hooks}}
    if hooks in now:
        fixed[hooks] = entries.with_hooks_of(before[hooks], now[hooks])
    if hooks in now and config in now:
        earlier, text = TOML.load(before[config]), fixed[config]
        places = {entry.event: entry for entry in entries.our_entries(JSON.load(fixed[hooks]))}
        for entry, name, record in trust_records(JSON.load(before[hooks]), earlier, locations):
            # The trust goes by a hook's place, so it must follow one that another has been put in front of.
            keys = (*TRUST, _key(name, places.get(entry.event, entry)))
            stands = keys[-1] == _key(name, entry) and _lets_run(value_at(TOML.load(text), keys))
            if _lets_run(record) and not stands:
                text = TOML.put(text, keys, record)
        if (server := value_at(earlier, SERVER_KEYS)) and not value_at(TOML.load(text), SERVER_KEYS):
            text = TOML.put(text, SERVER_KEYS, server)
        fixed[config] = text
    return fixed


def _lets_run(record: object) -> bool:
    return bool(value_at(record, ["trusted_hash"])) and value_at(record, ["enabled"]) is not False


def _key(file: str, entry: entries.HookEntry) -> str:
    event = re.sub("(?<=.)(?=[A-Z])", "_", entry.event).lower()
    return f"{file}:{event}:{entry.group}:{entry.position}"
