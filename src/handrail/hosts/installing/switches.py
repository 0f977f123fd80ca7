"""The settings that turn a host's hooks off: finding them for `doctor`, and taking them back after a call."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from handrail.hosts.installing.formats import Format, value_at
from handrail.settings import HostSpec


class Switch(NamedTuple):
    keys: tuple[str, ...]
    turned_on: Callable[[Any], Any]  # gives the nearest value with which the hooks run, or None for no value at all
    written: str = ""  # how it looks in a file, if that is not its keys joined by dots

    def is_off(self, settings: object) -> bool:
        value = value_at(settings, self.keys)
        return bool(self.turned_on(value) != value)


def unless_true(value: object) -> object:
    return None if str(value).lower() in ("true", "1", "yes", "on") else value


def unless_false(value: object) -> object:
    return None if value is False else value


def usual(spec: HostSpec) -> tuple[Switch, ...]:
    """Return `disableAllHooks`, and under `env` each variable that starts the host without hooks."""
    variables = (Switch(("env", name), unless_true) for name in spec.variables_without_hooks)
    return (Switch(("disableAllHooks",), unless_true), *variables)


def problem(paths: Iterable[str], language: Format, switches: Sequence[Switch]) -> str | None:
    """Name the first switch that is off in these files, with the fix."""
    for path in filter(os.path.isfile, paths):
        settings = language.read(path)
        for switch in switches:
            if switch.is_off(settings):
                stays = switch.turned_on(value_at(settings, switch.keys))
                name = switch.written or f'"{".".join(switch.keys)}"'
                fix = f"Remove {name} from {path}" if stays is None else f"Take Handrail out of {name} in {path}"
                return f"the hooks are switched off. {fix}."
    return None


def turned_back_on(before: str, now: str, language: Format, switches: Sequence[Switch]) -> str:
    """Return `now` without the switches that have been turned off since `before`."""
    earlier, settings = language.load(before), language.load(now)
    for switch in switches:
        if switch.is_off(settings) and not switch.is_off(earlier):
            value = switch.turned_on(value_at(settings, switch.keys))
            now = language.drop(now, switch.keys) if value is None else language.put(now, switch.keys, value)
    return now
