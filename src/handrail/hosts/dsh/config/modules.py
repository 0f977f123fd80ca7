"""Finding packages and modules on the disk, the way Node does."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from handrail.hosts.dsh.config import shipped
from handrail.hosts.dsh.config.files import MANIFEST
from handrail.paths import lineage

_CONDITIONS = ("node", "import", "module-sync", "default")


def find_package(name: str, starts: Iterable[str]) -> str | None:
    """Return the folder of the package `name`, as it is seen from the first of `starts` that can see it."""
    for start in starts:
        for folder in lineage(start):
            package = os.path.normpath(os.path.join(folder, "node_modules", name))
            if os.path.isfile(os.path.join(package, MANIFEST)):
                return package
    return None


def split_specifier(specifier: str) -> tuple[str, str]:
    """Split `@scope/name/sub` into the package and the subpath that its `exports` would name."""
    parts = specifier.split("/")
    count = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:count]), "/".join([".", *parts[count:]])


def file_named(specifier: str, patch_file: str) -> str | None:
    """Return the file that a row names by a path or a URL, or None if it names a package."""
    if specifier.startswith("file:"):
        return url2pathname(urlsplit(specifier).path)
    if os.path.isabs(specifier) or specifier.startswith(("./", "../")):
        return os.path.normpath(os.path.join(os.path.dirname(patch_file), specifier))
    return None


def has_entry(folder: str, manifest: dict[str, Any], subpath: str) -> bool:
    """Tell whether importing `subpath` of the package in `folder` can reach a file."""
    exports = manifest.get("exports")
    if exports is None:
        main = str(manifest.get("main") or "index")
        targets = [main, f"{main}.js", f"{main}/index.js", "index.js"] if subpath == "." else [subpath]
    elif isinstance(exports, dict) and any(key.startswith(".") for key in exports):
        if subpath not in exports:
            return subpath != "." and any("*" in key for key in exports)
        targets = _targets(exports[subpath])
    else:
        targets = _targets(exports) if subpath == "." else []
    return any(os.path.isfile(os.path.join(folder, target)) for target in targets)


def _targets(export: object) -> list[str]:
    if isinstance(export, dict):
        export = [value for condition, value in export.items() if condition in _CONDITIONS]
    if isinstance(export, list):
        return [target for choice in export for target in _targets(choice)]
    return [export] if isinstance(export, str) else []


def misspelt(package: str) -> str | None:
    """Return the shipped package that this name looks like a slip for."""
    if not package.startswith("@"):
        return shipped.SCOPE + package if shipped.SCOPE + package in shipped.PACKAGES else None
    by_name = {name.removeprefix(shipped.SCOPE): name for name in shipped.PACKAGES}
    near = difflib.get_close_matches(package.partition("/")[2], by_name, 1, 0.87)
    return by_name[near[0]] if near else None
