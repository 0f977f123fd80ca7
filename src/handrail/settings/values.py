"""The settings, their presets, and checking the values that someone has given."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from handrail.errors import ConfigError

Positive = Annotated[int, msgspec.Meta(gt=0)]
Text = Annotated[str, msgspec.Meta(min_length=1)]
Mode = Literal["strict", "cooperative", "undoable"]
Preset = Literal["balanced", "strict"]


class Settings(msgspec.Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    preset: Preset = "balanced"
    max_files_per_turn: Positive = 50
    max_mutations_per_turn: Positive = 200
    max_payload_bytes_per_turn: Positive = 1024**2
    budget_scope: Literal["agent", "request"] = "agent"
    count_shell: bool = True

    mode: Mode = "undoable"
    block_write_roots: tuple[Text, ...] = ()
    confirm_delete_roots: tuple[Text, ...] = ()
    block_writes: bool = True
    block_shell_destructive: bool = True
    home_is_confirm: bool = True
    approval_ttl_ms: Positive = 300_000
    home: Text | None = None

    # None is the default limit, which spares whatever is under seven days old. A number is kept exactly.
    keep_trash: Positive | None = None
    keep_snapshots: Positive | None = None
    keep_days: Positive | None = None
    max_store_bytes: Positive | None = None
    max_file_bytes: Positive = 2 * 1024**3
    save_seconds: Annotated[float, msgspec.Meta(gt=0, le=25)] = 20
    save_home: bool = True
    home_exclude: tuple[Text, ...] = ()
    max_home_bytes: Positive | None = None
    max_home_files: Positive = 100_000
    snapshot_exclude: tuple[Text, ...] = ("settings.yaml", ".credentials.yaml")

    audit: bool = True
    blocks_per_min: Positive = 10
    blocks_per_hour: Positive = 100
    deletes_per_min: Positive = 5
    deletes_per_hour: Positive = 20
    snapshots_per_hour: Positive = 10


PRESETS: dict[Preset, dict[str, Any]] = {
    "balanced": {},
    "strict": {"mode": "strict", "maxFilesPerTurn": 12, "maxMutationsPerTurn": 24, "maxPayloadBytesPerTurn": 262_144},
}
ROOT_LISTS = ("blockWriteRoots", "confirmDeleteRoots")


class Layer(NamedTuple):
    """Settings by their camel-case names, and where they came from, for errors."""

    source: str
    values: Mapping[str, Any]


def checked(layer: Layer) -> dict[str, Any]:
    """Return a layer's values under their current names, or raise an error that names the first bad one."""
    if not isinstance(layer.values, Mapping):
        raise ConfigError(f"{layer.source}: the settings must be a mapping of names to values")
    values = _with_current_names(layer)
    for name, value in values.items():
        current_name(layer.source, name)
        try:
            msgspec.convert({name: value}, Settings)
        except msgspec.ValidationError as error:
            raise ConfigError(f"{layer.source}: invalid {name} = {value!r}: {_expectation(name, error)}") from error
    for name in ROOT_LISTS:
        for root in values.get(name, ()):
            if not os.path.isabs(os.path.expanduser(root)):
                raise ConfigError(f"{layer.source}: invalid {name}: {root!r} must be absolute or start with ~")
    for pattern in values.get("homeExclude", ()):
        _check_pattern(layer.source, pattern)
    return values


def current_name(source: str, name: str) -> str:
    known = Settings.__struct_encode_fields__
    if (name := {"blockDeleteRoots": "confirmDeleteRoots"}.get(name, name)) not in known:
        guess = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(str(name), known, 1))
        raise ConfigError(f"{source}: unknown setting {name!r}{guess}")
    return name


def _check_pattern(source: str, pattern: str) -> None:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error) as error:
        raise ConfigError(f"{source}: invalid homeExclude: {pattern!r} is not an ignore pattern") from error


def _with_current_names(layer: Layer) -> dict[str, Any]:
    values = dict(layer.values)
    if (roots := values.pop("blockDeleteRoots", None)) is not None:
        values.setdefault("confirmDeleteRoots", roots)
    cooperative = values.pop("allowRecursiveDeletes", False)
    if not isinstance(cooperative, bool):
        raise ConfigError(f"{layer.source}: invalid allowRecursiveDeletes = {cooperative!r}: expected true or false")
    if cooperative and values.get("mode", "strict") == "strict":
        values["mode"] = "cooperative"
    return values


def _expectation(name: str, error: msgspec.ValidationError) -> str:
    expected = next(f.type for f in msgspec.inspect.type_info(Settings).fields if f.encode_name == name)  # type: ignore[attr-defined]
    if isinstance(expected, msgspec.inspect.LiteralType):
        return "expected one of " + ", ".join(map(str, expected.values))
    return str(error).partition(" - at ")[0].replace("Expected", "expected").replace("`", "")
