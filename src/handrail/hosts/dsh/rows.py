"""Handrail's settings as DSH's profiles give them, so that the CLI and the plugin share one configuration."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from handrail.hosts.dsh.config.files import PATCH, profile_names
from handrail.hosts.dsh.spec import SPEC
from handrail.settings import Locations
from handrail.settings.values import Layer, checked

# Disabling a row lifts what its JavaScript plugin enforced. Saving goes on.
WHEN_DISABLED: dict[str, dict[str, Any]] = {
    "dsh-safety": {"blockWrites": False, "blockShellDestructive": False},
    "change-budget": {"maxFilesPerTurn": 10**9, "maxMutationsPerTurn": 10**9, "maxPayloadBytesPerTurn": 10**15},
}
ROWS = tuple(WHEN_DISABLED)

_MORE_KEEPS_MORE = ("keepTrash", "keepSnapshots", "keepDays", "maxStoreBytes", "maxFileBytes", "saveSeconds")
_CAUTIOUS_FIRST = {"mode": ("strict", "cooperative", "undoable"), "budgetScope": ("request", "agent")}


def layers(locations: Locations) -> list[Layer]:
    """Return what the rows set. Where profiles differ, lists add up and the more cautious value wins."""
    dsh_home = locations.home_of(SPEC)
    merged: dict[str, Any] = {}
    for values in _configured(dsh_home):
        for name, value in values.items():
            merged[name] = _cautious(name, merged[name], value) if name in merged else value
    if os.path.realpath(dsh_home) != os.path.realpath(replace(locations, given_home=None).home_of(SPEC)):
        # The store is shared, so a home that is only being looked at must not make it erase anything.
        merged = {
            name: value for name, value in merged.items() if name not in ("keepTrash", "keepDays", "maxStoreBytes")
        }
    return [Layer(f"the DSH rows in {dsh_home}", merged)] if merged else []


def row_settings(source: str, config: Any) -> dict[str, Any]:
    """Validate a row's config, and return it under the settings' current names."""
    values = checked(Layer(source, config))
    values.pop("home", None)  # the row was found through the home, so it cannot move it
    return values


def _configured(dsh_home: str) -> Iterator[dict[str, Any]]:
    """Yield what the rows of each profile set."""
    names = profile_names(dsh_home)
    if not names and not os.path.exists(os.path.join(dsh_home, PATCH)):
        return
    # The YAML parser takes a while to import, and most people have no DSH.
    from handrail.hosts.dsh.config.composition import own_row, row_config
    from handrail.hosts.dsh.config.profiles import load_profile

    for profile in [load_profile(dsh_home, name) for name in names] or [load_profile(dsh_home, None)]:
        values: dict[str, Any] = {}
        for row in ROWS:
            if found := row_config(profile.layers, row):
                values |= row_settings(f"{found[0]}, row {row}", found[1])
            elif own_row(profile.layers, row).disabled:
                values |= WHEN_DISABLED[row]
        yield values


def _cautious(name: str, one: Any, other: Any) -> Any:
    if isinstance(one, list):
        return list(dict.fromkeys([*one, *other]))
    if isinstance(one, bool):
        return one or other
    if name in _CAUTIOUS_FIRST:
        return min(one, other, key=_CAUTIOUS_FIRST[name].index)
    return max(one, other) if name in _MORE_KEEPS_MORE else min(one, other)
