"""The one source of settings. Each of these overrules those before it:

the preset, `config.toml`, its section for the workspace, the host's own layers, and the command line's flags.
The project's `.handrail.toml` comes last, but may only tighten: an agent or a cloned repository can write it.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

from handrail.settings import files
from handrail.settings.files import Config
from handrail.settings.locations import Locations
from handrail.settings.values import PRESETS, ROOT_LISTS, Layer, Settings, checked
from handrail.system.stamps import stamp_at

DEFAULT = "the default"

_TIGHTEST_FIRST: dict[str, tuple[object, ...]] = {
    "preset": ("strict", "balanced"),
    "mode": ("strict", "cooperative", "undoable"),
    "budgetScope": ("request", "agent"),
    **dict.fromkeys(("countShell", "blockWrites", "blockShellDestructive", "homeIsConfirm", "audit"), (True, False)),
}
_LESS_IS_TIGHTER = ("maxFilesPerTurn", "maxMutationsPerTurn", "maxPayloadBytesPerTurn", "approvalTtlMs")


@dataclass(frozen=True, slots=True)
class Resolved:
    settings: Settings
    sources: dict[str, str]  # by each setting's name
    ignored: list[str]  # the names in the project's file that would not tighten anything


class SettingsSource:
    """It reads a file again only when that has changed."""

    def __init__(
        self, config_file: str, host_layers: Iterable[Layer] | None = None, flags: Layer | None = None
    ) -> None:
        self._config_file, self._flags = config_file, flags
        self._host_layers = None if host_layers is None else list(host_layers)
        self._config: tuple[object, Config] | None = None
        self._known: dict[tuple[str, str | None], tuple[object, Resolved]] = {}

    def home(self) -> str | None:
        """Return the setting `home`, which says where the layers of the host that it belongs to are found."""
        given = [self._read_config().general.values, *map(checked, self._host_layers or ())]
        return next(filter(None, (values.get("home") for values in reversed(given))), None)

    def settings(self, locations: Locations, host: str, workspace: str | None) -> Settings:
        return self.resolved(locations, host, workspace).settings

    def resolved(self, locations: Locations, host: str, workspace: str | None) -> Resolved:
        config, spec = self._read_config(), locations.host(host)
        stamp = workspace and stamp_at(os.path.join(workspace, files.PROJECT_FILE))
        if (known := self._known.get((host, workspace))) and known[0] == stamp:
            return known[1]
        layers = [config.general, *(config.sections_for(locations, workspace) if workspace else ())]
        if self._host_layers is not None:
            layers += self._host_layers
        elif spec and (rows := spec.part("rows")):
            layers += rows.layers(locations)
        if spec and spec.preset != Settings().preset:
            layers.insert(0, Layer(f"the default on {spec.title}", {"preset": spec.preset}))
        found = resolve(layers, self._flags, files.read_project_file(workspace) if workspace else None)
        self._known[host, workspace] = stamp, found
        return found

    def _read_config(self) -> Config:
        stamp, file = stamp_at(self._config_file), self._config_file
        if not self._config or self._config[0] != stamp:
            self._config, self._known = (stamp, files.parse_config(file, files.read_text(file))), {}
        return self._config[1]


def resolve(layers: Iterable[Layer], flags: Layer | None = None, project: Layer | None = None) -> Resolved:
    values: dict[str, Any] = msgspec.to_builtins(Settings())
    sources, ignored = dict.fromkeys(values, DEFAULT), []
    given = [Layer(layer.source, checked(layer)) for layer in layers]
    preset = next((layer.values["preset"] for layer in reversed(given) if "preset" in layer.values), values["preset"])
    for layer in (Layer(f"the {preset} preset", PRESETS[preset]), *given):
        values |= layer.values
        sources |= dict.fromkeys(layer.values, layer.source)
    for name, value in flags.values.items() if flags else ():
        values[name], sources[name] = [*values[name], *value] if name in ROOT_LISTS else value, "the command line"
    if project:
        for name, value in (PRESETS[project.values.get("preset", "balanced")] | dict(project.values)).items():
            if (tight := _tightened(name, values[name], value)) != values[name]:
                values[name], sources[name] = tight, project.source
            elif name in project.values and name not in ROOT_LISTS and value != tight:
                ignored.append(name)
    return Resolved(msgspec.convert(values, Settings), sources, ignored)


def _tightened(name: str, value: Any, wanted: Any) -> Any:
    if name in ROOT_LISTS:
        return [*value, *new] if (new := [root for root in wanted if root not in value]) else value
    if name in _TIGHTEST_FIRST:
        return min(value, wanted, key=_TIGHTEST_FIRST[name].index)
    return min(value, wanted) if name in _LESS_IS_TIGHTER else value
