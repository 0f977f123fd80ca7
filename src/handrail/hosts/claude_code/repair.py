"""Putting Claude Code's hooks back. For one value of the wrong type it ignores a whole file."""

from __future__ import annotations

from handrail.errors import ParseError
from handrail.hosts.claude_code import schema
from handrail.hosts.claude_code.install import HOOKS, INSTALLER
from handrail.settings import Locations

repaired = INSTALLER.repaired


def check(path: str, text: str, locations: Locations) -> None:
    INSTALLER.check(path, text, locations)
    if path == HOOKS.file(locations) and (fault := schema.fault(text, locations.env)):
        raise ParseError(fault)
