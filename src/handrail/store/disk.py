"""Looking at many real paths, with one question to the system for each folder above them."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from contextlib import ExitStack
from typing import NamedTuple, Self

from handrail.paths import parent_of
from handrail.store import databases, versions
from handrail.store.database import Store
from handrail.store.versions import Kind, Version, is_folder
from handrail.system import files


class Step(NamedTuple):
    """Make the real path `path`, which is `old`, into `new`."""

    path: str
    old: Version | None
    new: Version | None


class Disk:
    """Gets past the modes of folders that shut their owner out, until it is closed.

    It never looks through a link: what lies behind one is absent. Folders are remembered as they were first found.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folders: dict[str, Version | None] = {}
        self._relock = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._relock.close()

    def stat(self, path: str) -> Version | None:
        """Describe a path without reading it."""
        if is_folder(known := self._folders.get(path)):
            return known
        above = parent_of(path)
        if above != path and not is_folder(self._folder(above)):
            return None
        try:
            return versions.describe(path, found) if (found := files.status(path)) else None
        except OSError:
            return Version(Kind.UNSEEN)

    def look(self, path: str, *, alone: bool = False) -> Version | None:
        """Describe a path, with the digest of a file that can be read. A database's log counts, unless `alone`."""
        version = self.stat(path)
        if not (version and version.kind is Kind.FILE):
            return version
        if alone and databases.is_one(path, version):
            return databases.hash_alone(path, version)
        return versions.hash_version(path, self._store)

    def names(self, folder: str) -> list[str] | None:
        """List a folder, or return None if that cannot be done."""
        try:
            return os.listdir(folder) if self.enter(folder, os.R_OK | os.X_OK) else None
        except OSError:
            return None

    def enter(self, folder: str, access: int = os.R_OK | os.W_OK | os.X_OK) -> bool:
        """Tell whether this is a real folder with only real folders above it, and gain that access to it."""
        if not is_folder(version := self._folder(folder)):
            return False
        if version and version.mode & stat.S_IRWXU != stat.S_IRWXU:
            files.unlock(folder, self._relock, access)
        return True

    def is_emptied(self, folder: str, steps: Mapping[str, Step]) -> bool:
        """Tell whether the steps remove all that a folder holds."""
        if (names := self.names(folder)) is None:
            return False
        return all((step := steps.get(os.path.join(folder, name))) and step.new is None for name in names)

    def can_hold(self, folder: str, steps: Mapping[str, Step]) -> bool:
        """Tell whether, once the steps are taken, `folder` and all above it are real folders or can be made."""
        while True:
            if step := steps.get(folder):
                if not is_folder(step.new):
                    return False
            elif (found := self._folder(folder)) and not is_folder(found):
                return False
            if (above := parent_of(folder)) == folder:
                return True
            folder = above

    def _folder(self, path: str) -> Version | None:
        if path not in self._folders:
            self._folders[path] = version = self.stat(path)
            if version and is_folder(version) and not version.mode & stat.S_IXUSR:
                files.unlock(path, self._relock, os.X_OK)
        return self._folders[path]
