"""The settings: the defaults, then `config.toml`, then any layers that a host adds."""

from __future__ import annotations

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from handrail.errors import ConfigError
from handrail.settings.locations import Locations

Positive = Annotated[int, msgspec.Meta(gt=0)]
Text = Annotated[str, msgspec.Meta(min_length=1)]
Mode = Literal["strict", "cooperative", "undoable"]


class Settings(msgspec.Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    max_files_per_turn: Positive = 12
    max_mutations_per_turn: Positive = 24
    max_payload_bytes_per_turn: Positive = 262_144
    budget_scope: Literal["agent", "request"] = "agent"
    count_shell: bool = True

    mode: Mode = "strict"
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
    snapshot_exclude: tuple[Text, ...] = ("settings.yaml", ".credentials.yaml")

    audit: bool = True
    blocks_per_min: Positive = 10
    blocks_per_hour: Positive = 100
    deletes_per_min: Positive = 5
    deletes_per_hour: Positive = 20
    snapshots_per_hour: Positive = 10


class Layer(NamedTuple):
    """Settings by their camel-case names, and where they came from, for errors."""

    source: str
    values: Mapping[str, Any]


class SettingsSource:
    """The one source of settings, for any host and workspace. It reads a file again only when that has changed."""

    def __init__(
        self, config_file: str, host_layers: Iterable[Layer] | None = None, flags: Layer | None = None
    ) -> None:
        self._config_file, self._flags = config_file, flags
        self._host_layers = None if host_layers is None else list(host_layers)
        self._config: tuple[object, Layer] | None = None
        self._known: dict[tuple[str, str | None], Settings] = {}

    def home(self) -> str | None:
        """Return the setting `home`, which says where the layers of the host that it belongs to are found."""
        home: str | None = self._read_config().values.get("home")
        return next((layer.values["home"] for layer in self._host_layers or () if _sets_home(layer)), home)

    def settings(self, locations: Locations, host: str, workspace: str | None) -> Settings:
        config = self._read_config()
        if (host, workspace) not in self._known:
            settings = merged([config, *self._layers_of(locations, host)])
            self._known[host, workspace] = _with_flags(settings, self._flags) if self._flags else settings
        return self._known[host, workspace]

    def _layers_of(self, locations: Locations, host: str) -> list[Layer]:
        if self._host_layers is not None:
            return self._host_layers
        rows = (spec := locations.host(host)) and spec.part("rows")
        return rows.layers(locations) if rows else []

    def _read_config(self) -> Layer:
        stamp = _stamp(self._config_file)
        if not self._config or self._config[0] != stamp:
            self._config, self._known = (stamp, Layer(self._config_file, checked(_read(self._config_file)))), {}
        return self._config[1]


def merged(layers: Iterable[Layer]) -> Settings:
    """Return the settings, of which a later layer's value replaces an earlier one's."""
    return msgspec.convert({name: value for layer in layers for name, value in checked(layer).items()}, Settings)


def _with_flags(settings: Settings, flags: Layer) -> Settings:
    """A flag's folders are added to the list, and do not replace it."""
    values = msgspec.to_builtins(settings)
    given = {name: [*values[name], *new] if isinstance(new, list) else new for name, new in flags.values.items()}
    return msgspec.convert(values | given, Settings)


def _sets_home(layer: Layer) -> bool:
    return bool(checked(layer).get("home"))


def _stamp(path: str) -> object:
    try:
        info = os.stat(path)
    except OSError as error:
        return error.errno
    return info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns


def _read(config_file: str) -> Layer:
    try:
        return Layer(config_file, tomllib.loads(Path(config_file).read_text("utf-8-sig")))
    except FileNotFoundError:
        return Layer(config_file, {})
    except UnicodeDecodeError as error:
        raise ConfigError(f"{config_file} is not UTF-8 text; save it as UTF-8") from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise ConfigError(f"{config_file} cannot be read: {error}") from error


def checked(layer: Layer) -> dict[str, Any]:
    """Return a layer's values under their current names, or raise an error that names the first bad one."""
    if not isinstance(layer.values, Mapping):
        raise ConfigError(f"{layer.source}: the settings must be a mapping of names to values")
    values = _with_current_names(layer)
    known = Settings.__struct_encode_fields__
    for name, value in values.items():
        if name not in known:
            guess = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(str(name), known, 1))
            raise ConfigError(f"{layer.source}: unknown setting {name!r}{guess}")
        try:
            msgspec.convert({name: value}, Settings)
        except msgspec.ValidationError as error:
            raise ConfigError(f"{layer.source}: invalid {name} = {value!r}: {_expectation(name, error)}") from error
    for name in ("blockWriteRoots", "confirmDeleteRoots"):
        for root in values.get(name, ()):
            if not os.path.isabs(os.path.expanduser(root)):
                raise ConfigError(f"{layer.source}: invalid {name}: {root!r} must be absolute or start with ~")
    return values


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
