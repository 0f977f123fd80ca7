"""The two files of settings: the person's `config.toml`, and a project's own `.handrail.toml`."""

from __future__ import annotations

import io
import json
import os
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from handrail.errors import ConfigError
from handrail.paths import within
from handrail.settings.locations import Locations
from handrail.settings.values import ROOT_LISTS, Layer, checked

PROJECT_FILE = ".handrail.toml"
WORKSPACES = "workspaces"
MAX_BYTES = 1024**2
# One store serves every workspace, so no one of them can set these.
_SHARED = ("home", "keepTrash", "keepSnapshots", "keepDays", "maxStoreBytes", "saveHome", "homeExclude")


class Config(NamedTuple):
    general: Layer
    sections: dict[str, Layer]  # by the folder, as it is written

    def sections_for(self, locations: Locations, workspace: str) -> list[Layer]:
        """A folder's section applies to every workspace under it, and the nearest has the last word."""
        real = {os.path.realpath(locations.expand(folder)): layer for folder, layer in self.sections.items()}
        return [real[folder] for folder in sorted(real, key=len) if within(workspace, folder)]


def read_text(file: str) -> str:
    """Return a file's text, which is empty if there is no such file."""
    try:
        if os.path.exists(file) and (not os.path.isfile(file) or os.path.getsize(file) > MAX_BYTES):
            raise ConfigError(f"{file} is not a file of at most 1 MiB")
        content = Path(file).read_bytes()
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError as error:
        raise ConfigError(f"{file} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise ConfigError(f"{file} cannot be read: {error.strerror}") from error


def parse_config(file: str, text: str) -> Config:
    values = _parse(file, text)
    sections = values.pop(WORKSPACES, {})
    if not isinstance(sections, dict):
        raise ConfigError(f'{file}: write a workspace\'s own settings under [{WORKSPACES}."~/its/folder"]')
    return Config(
        Layer(file, checked(Layer(file, values))), {name: _section(file, name, sections) for name in sections}
    )


def read_project_file(workspace: str) -> Layer:
    """Its folders may be relative to the project."""
    file = os.path.join(workspace, PROJECT_FILE)
    values = _parse(file, read_text(file))
    for name in ROOT_LISTS:
        if isinstance(roots := values.get(name), list) and all(root and isinstance(root, str) for root in roots):
            values[name] = [
                root if root[0] == "~" else os.path.normpath(os.path.join(workspace, root)) for root in roots
            ]
    return Layer(file, checked(Layer(file, values)))


def _section(file: str, folder: str, sections: dict[str, Any]) -> Layer:
    source = f'{file}, [{WORKSPACES}."{folder}"]'
    if not os.path.isabs(os.path.expanduser(folder)):
        raise ConfigError(f"{source}: the folder must be absolute or start with ~")
    values = checked(Layer(source, sections[folder]))
    if shared := next((name for name in _SHARED if name in values), None):
        raise ConfigError(f"{source}: {shared} is the same for every workspace, so set it above the first section")
    return Layer(source, values)


def _parse(file: str, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{file} cannot be read: {error}") from error
