"""What turns Claude Code's hooks off, and how it is taken back."""

from __future__ import annotations

import os
from collections.abc import Mapping

from handrail.errors import ParseError
from handrail.hosts.claude_code import schema
from handrail.hosts.claude_code.spec import SPEC
from handrail.hosts.installing import entries
from handrail.hosts.installing.formats import JSON
from handrail.hosts.installing.switches import Switch, turned_back_on, unless_true
from handrail.settings import Locations

VARIABLES = SPEC.variables_without_hooks
SWITCHES = (Switch(("disableAllHooks",), unless_true), *(Switch(("env", name), unless_true) for name in VARIABLES))


def settings_file(locations: Locations) -> str:
    return os.path.join(locations.home_of(SPEC), "settings.json")


def check(path: str, text: str, locations: Locations) -> None:
    JSON.load(text)
    if path == settings_file(locations) and (fault := schema.fault(text, locations.env)):
        raise ParseError(fault)


def repaired(before: Mapping[str, str], now: Mapping[str, str], locations: Locations) -> Mapping[str, str]:
    fixed = {path: turned_back_on(before[path], text, JSON, SWITCHES) for path, text in now.items()}
    if (path := settings_file(locations)) in fixed:
        fixed[path] = entries.with_hooks_of(before[path], fixed[path])
    return fixed
