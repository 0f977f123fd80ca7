"""What turns Gemini CLI's hooks off, and how it is taken back."""

from __future__ import annotations

import os
from collections.abc import Mapping

from handrail.hosts.gemini.spec import SPEC
from handrail.hosts.installing import entries
from handrail.hosts.installing.commands import is_hook_command
from handrail.hosts.installing.formats import JSON_WITH_COMMENTS
from handrail.hosts.installing.switches import Switch, turned_back_on, unless_false
from handrail.model import SERVER
from handrail.settings import Locations


def _without_ours(names: object) -> object:
    if not isinstance(names, list):
        return names
    return [name for name in names if name != SERVER and not is_hook_command(name)]


SWITCHES = (Switch(("hooksConfig", "enabled"), unless_false), Switch(("hooksConfig", "disabled"), _without_ours))


def settings_file(locations: Locations) -> str:
    return os.path.join(locations.home_of(SPEC), "settings.json")


def check(path: str, text: str, locations: Locations) -> None:
    JSON_WITH_COMMENTS.load(text)


def repaired(before: Mapping[str, str], now: Mapping[str, str], locations: Locations) -> Mapping[str, str]:
    fixed = {path: turned_back_on(before[path], text, JSON_WITH_COMMENTS, SWITCHES) for path, text in now.items()}
    if (path := settings_file(locations)) in fixed:
        fixed[path] = entries.with_server_of(before[path], entries.with_hooks_of(before[path], fixed[path]))
    return fixed
