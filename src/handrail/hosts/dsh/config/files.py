"""Which files under a DSH home make up its configuration."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from handrail.system.files import is_folder
from handrail.system.walk import walk

BUNDLE = "dsh-handrail"
MANIFEST = "package.json"
PATCH = "cordis.patch.yml"

_IN_HOME = (PATCH, "settings.yaml")
_IN_PROFILE = (MANIFEST, PATCH, "cordis.yml", "pnpm-workspace.yaml", "pnpm-lock.yaml", "compatibility.json")
_IN_PLUGIN = (MANIFEST, PATCH)
_IN_PRESET = ("agent.cordis.yml", "preset.yml")
_NOT_SOURCES = ("node_modules", ".git")
# DSH 0.1 keeps API keys in settings.yaml, and 0.2 renames that file.
CREDENTIALS = (".credentials.yaml", ".env", "settings.yaml", "settings.yaml.imported")


def profile_names(dsh_home: str) -> list[str]:
    return [name for name in _folders(os.path.join(dsh_home, "profiles")) if name != "node_modules"]


def profile_folder(dsh_home: str, name: str) -> str:
    return os.path.join(dsh_home, "profiles", name)


def configuration_files(dsh_home: str) -> list[str]:
    """Return the absolute path of every configuration file that exists, dangling links included."""
    wanted: list[tuple[str, tuple[str, ...]]] = [(dsh_home, _IN_HOME)]
    for name in profile_names(dsh_home):
        folder = profile_folder(dsh_home, name)
        wanted.append((folder, _IN_PROFILE))
        wanted += [(source, _IN_PLUGIN) for source in _source_folders(os.path.join(folder, "plugins"))]
    presets = os.path.join(dsh_home, ".agent-presets")
    wanted += [(os.path.join(presets, name), _IN_PRESET) for name in _folders(presets)]
    paths = (os.path.abspath(os.path.join(folder, name)) for folder, names in wanted for name in names)
    return [path for path in paths if os.path.lexists(path)]


def composition_files(dsh_home: str) -> list[str]:
    """Return the files that a snapshot covers."""
    return [path for path in configuration_files(dsh_home) if not is_credential(path) and not os.path.isdir(path)]


def is_configuration(name: str) -> bool:
    """Tell whether a name, from the DSH home and with forward slashes, is one that a configuration file can have."""
    parts = name.split("/")
    if any(part in ("", ".", "..", *_NOT_SOURCES) or set(part) & set("\\:\0") for part in parts):
        return False
    match parts:
        case [file]:
            return file in _IN_HOME
        case ["profiles", _, file]:
            return file in _IN_PROFILE
        case ["profiles", _, "plugins", *_, file]:
            return file in _IN_PLUGIN
        case [".agent-presets", _, file]:
            return file in _IN_PRESET
    return False


def is_credential(path: str) -> bool:
    """Tell whether `path` is, or links to, a file in which DSH keeps secrets."""
    return any(os.path.basename(name).lower() in CREDENTIALS for name in (path, os.path.realpath(path)))


def is_excluded(relative: str, exclusions: Iterable[str]) -> bool:
    """An exclusion names the last components of a path, in any case."""
    path = "/" + relative.lower()
    return any(path.endswith("/" + name.lower().replace("\\", "/").removeprefix("./")) for name in exclusions)


def relative_name(dsh_home: str, path: str) -> str:
    """Name a file as reports and snapshots do: from the DSH home, with forward slashes, if it lies there."""
    prefix = os.path.join(os.path.abspath(dsh_home), "")
    return path.removeprefix(prefix).replace(os.sep, "/") if path.startswith(prefix) else path


def _folders(parent: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(parent) if os.path.isdir(os.path.join(parent, name)))
    except OSError:
        return []


def _source_folders(root: str) -> Iterator[str]:
    def is_source(folder: str) -> bool:
        return os.path.basename(folder) not in _NOT_SOURCES

    real = os.path.realpath(root)  # it may be a link itself
    inside = (path for path, found in walk(real, is_source) if not isinstance(found, OSError) and is_folder(found))
    return (root + folder[len(real) :] for folder in sorted(filter(is_source, inside)))
