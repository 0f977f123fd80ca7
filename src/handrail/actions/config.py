"""Looking at the settings, and changing the person's own."""

from __future__ import annotations

import os
import tomllib
from dataclasses import dataclass
from typing import Any

import msgspec
import tomlkit
from tomlkit.exceptions import TOMLKitError

from handrail.actions.session import Session
from handrail.errors import ConfigError
from handrail.paths import fold
from handrail.settings import Settings, files
from handrail.settings.values import Layer, checked, current_name
from handrail.system.files import replace_file
from handrail.wording import short_path


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    value: Any
    source: str
    ignored: bool  # the project's file has another value, which would not tighten it


def listed(session: Session) -> list[Setting]:
    found = session.guard.resolved_settings(session.host, session.workspace)
    values = msgspec.to_builtins(found.settings)
    return [Setting(name, value, found.sources[name], name in found.ignored) for name, value in values.items()]


def get(session: Session, name: str) -> Setting:
    name = current_name("handrail config", name)
    return next(setting for setting in listed(session) if setting.name == name)


def put(session: Session, name: str, text: str | None, *, here: bool) -> None:
    """Write a setting to `config.toml`, or with None take it out. All else in the file stays as it is."""
    file = session.locations.config
    try:
        document = tomlkit.parse(files.read_text(file))
    except TOMLKitError as error:
        raise ConfigError(f"{file} cannot be read: {error}. Fix it with `handrail config edit`.") from error
    table = _section(session, document) if here else document
    if text is None:
        table.pop(name if name in table else current_name("handrail config", name), None)
    else:
        name = current_name("handrail config", name)
        table[name] = checked(Layer("handrail config", {name: _parsed(name, text)}))[name]
    written = tomlkit.dumps(document)
    files.parse_config(file, written)  # never leave a file with which every call would be refused
    replace_file(file, written.encode())


def _section(session: Session, document: tomlkit.TOMLDocument) -> Any:
    locations, workspace = session.locations, session.workspace
    sections = document.setdefault(files.WORKSPACES, tomlkit.table(is_super_table=True))
    same = (folder for folder in sections if fold(os.path.realpath(locations.expand(folder))) == fold(workspace))
    return sections.setdefault(next(same, short_path(workspace, home=locations.home)), tomlkit.table())


def _parsed(name: str, text: str) -> object:
    """A value is written as in TOML, but text needs no quotes, and a list of one no brackets."""
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    is_list = isinstance(msgspec.to_builtins(Settings())[name], list | tuple)
    return [value] if is_list and isinstance(value, str) else value
