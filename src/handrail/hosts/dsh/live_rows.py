"""The rows `dsh-safety` and `change-budget` of a running DSH, as layers of settings."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec

from handrail.errors import ConfigError, HandrailError
from handrail.hosts.dsh.config.documents import read_patch
from handrail.hosts.dsh.config.files import PATCH
from handrail.hosts.dsh.rows import WHEN_DISABLED
from handrail.log import tolerating
from handrail.settings.values import Layer
from handrail.system.stamps import stamp_at


class Row(msgspec.Struct, frozen=True):
    state: Literal["mounted", "disabled", "failed", "absent"]
    config: Any = None


class Rows:
    """Keeps the patch files as they last were when they could be read, as DSH does."""

    def __init__(self) -> None:
        self._patches: dict[str, tuple[object, Sequence[Mapping[str, Any]]]] = {}

    def layers(self, rows: Mapping[str, Row], env: Mapping[str, str], overlays: Sequence[Any]) -> list[Layer]:
        layers = []
        for name, lifted in WHEN_DISABLED.items():
            row = rows.get(name, Row("absent"))
            source = f"the row {name} of the DSH profile {env.get('DSH_PROFILE', '')}".rstrip()
            if row.state == "failed":
                raise ConfigError(f"{source} did not load; `handrail check` and DSH's own warnings say why")
            if row.state != "disabled" and row.config is None:
                row = _as_written(name, [*self._entries(env), *overlays], mounted=row.state == "mounted")
            if (values := lifted if row.state == "disabled" else row.config) is not None:
                layers.append(Layer(source, values))
        return layers

    def _entries(self, env: Mapping[str, str]) -> Iterator[Mapping[str, Any]]:
        for folder in filter(None, (env.get("DSH_PROFILE_DIR"), env.get("DSH_HOME"))):
            file = os.path.join(folder, PATCH)
            stamp, entries = self._patches.get(file, (None, ()))
            if not (now := stamp_at(file)):
                entries = ()
            elif now != stamp:
                with tolerating(OSError, HandrailError, doing=f"reading {file}"):
                    self._patches[file] = now, (entries := read_patch(file))
            yield from entries


def _as_written(name: str, entries: Sequence[Mapping[str, Any]], *, mounted: bool) -> Row:
    """Find the overrides that DSH has dropped.

    It does so in a profile that was made after the install, which lacks the row,
    and when an override also gives the name of the JavaScript plugin.
    """
    values: dict[str, Any] = {}
    for entry in entries:
        for row in entry.get("insert") or [entry]:
            if isinstance(row, Mapping) and row.get("id") == name:
                values |= row
    return Row("disabled" if values.get("disabled") is True and not mounted else "absent", values.get("config"))
