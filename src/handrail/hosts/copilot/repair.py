"""Putting Copilot CLI's hooks back. Its settings can also turn off single hooks, which they name by a hash."""

from __future__ import annotations

from collections.abc import Mapping

from handrail.hosts.copilot.install import HOOKS, INSTALLER
from handrail.settings import Locations

DISABLED = "disabledHooks"

check = INSTALLER.check


def repaired(before: Mapping[str, str], now: Mapping[str, str], locations: Locations) -> Mapping[str, str]:
    fixed, language = INSTALLER.repaired(before, now, locations), HOOKS.language
    for path, text in fixed.items():
        had, has = (language.load(one).get(DISABLED) for one in (before[path], text))
        if isinstance(has, list):
            kept = [key for key in has if isinstance(had, list) and key in had]  # any new one may be ours
            if kept != has:
                fixed[path] = language.put(text, [DISABLED], kept)
    return fixed
