"""Which paths of the home folder are saved, which are only hashed, and which matter most."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Collection, Iterable
from enum import IntEnum

import msgspec

from handrail import secrets
from handrail.git import generated
from handrail.history.home import layout
from handrail.history.roots import Root
from handrail.paths import IGNORES_CASE, within
from handrail.store.scope import Treatment
from handrail.system import files

MAX_SECRET = 1024**2  # a larger one is compared by its size and its times
MAX_SETTINGS = 1024**2
MAX_APPLICATION_DATA = 32 * 1024**2
MAX_DOCUMENT = 128 * 1024**2

EXCLUDED = "it matches homeExclude"
OTHER_VOLUME = "it is on another volume"
GENERATED = "a build or a package manager makes it"
SYSTEM = "it is the system's own"
OWN_ROOT = "it has a history of its own"


class Rules(msgspec.Struct, frozen=True, kw_only=True):
    """All that a point of the home folder depends on. Paths are real, and may hold `*`."""

    home: str
    secret: tuple[str, ...] = ()  # the known stores of keys and tokens
    hosts: tuple[str, ...] = ()  # their homes
    busy: tuple[str, ...] = ()  # what the hosts rewrite as they run
    memory: tuple[str, ...] = ()  # what is kept even there
    caches: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()  # ignore patterns


class Group(IntEnum):
    """What comes first is saved first, and is the last to make way."""

    SETTINGS = 0  # start-up files, settings, and agents' skills and memory
    PROJECTS = 1  # what git does not hold in a repository
    DOCUMENTS = 2  # with application data
    HELD = 3  # by git


class Selection:
    def __init__(self, rules: Rules, covered: Collection[str] = ()) -> None:
        """`covered` are the folders that other roots are taking care of."""
        self.home, self._covered = rules.home, frozenset(covered)
        self._name = Root(0, rules.home).relative
        self._device = os.stat(rules.home).st_dev
        self._left_out = {reason: _pattern(names) for reason, names in layout.LEFT_OUT.items()}
        self._any_left_out = _pattern(name for names in layout.LEFT_OUT.values() for name in names)
        self._secret, self._hosts, self._busy, self._memory, self._caches = (
            _pattern(self._name(path) for path in paths if within(path, rules.home) and path != rules.home)
            for paths in (rules.secret, rules.hosts, rules.busy, rules.memory, rules.caches)
        )
        self._settings = _pattern(layout.SETTINGS_FOLDERS)
        self._is_mac = os.path.isdir(os.path.join(rules.home, "Library", "Preferences"))
        self._excluded = None
        if rules.excluded:
            from pathspec import GitIgnoreSpec

            self._excluded = GitIgnoreSpec.from_lines(re.sub(r"^(!?)~/", r"\1/", line) for line in rules.excluded)

    def treatment(self, path: str, found: os.stat_result) -> Treatment:
        if self.why_left_out(path, found):
            return Treatment.SKIP
        is_hashed = (
            stat.S_ISREG(found.st_mode)
            and found.st_size <= MAX_SECRET
            and self.is_secret(path, found.st_mode, found.st_size)
        )
        return Treatment.HASH if is_hashed else Treatment.SAVE

    def why_left_out(self, path: str, found: os.stat_result) -> str:
        """Say why a path is not looked at, if it is not. The folders above it are taken to be looked at."""
        name, is_folder = self._name(path), files.is_folder(found)
        last = name.rpartition("/")[2]
        if self._excluded and self._excluded.match_file(f"{name}/" if is_folder else name):
            return EXCLUDED
        if self._any_left_out.match(name):
            return next(reason for reason, pattern in self._left_out.items() if pattern.match(name))
        if last == ".DS_Store" or (self._busy.match(name) and not self._memory.match(name)):
            return layout.BUSY
        if not is_folder:
            return layout.BUSY if layout.BUSY_NAME.fullmatch(last) and name.startswith(_PROGRAMS) else ""
        if path in self._covered:
            return OWN_ROOT
        if found.st_dev != self._device:
            return OTHER_VOLUME
        if self._is_mac and name == f"Library/{last}" and last not in layout.IN_LIBRARY:
            return SYSTEM
        is_named_as_cache = layout.CACHE_NAME.fullmatch(last) and not self._hosts.match(name)
        if self._caches.match(name) or (is_named_as_cache and self.application(path)):
            return layout.CACHE
        return GENERATED if last in ("node_modules", "site-packages") or generated.kind_of(path) else ""

    def why_marked(self, folder: str, names: Collection[str]) -> str:
        """Say why a folder that holds these names is left out, if it is."""
        if folder == self.home:
            return ""
        if layout.CACHE_TAG in names and _is_tagged(folder):
            return layout.CACHE
        marked = (reason for marker, reason in layout.MARKERS.items() if all(name in names for name in marker))
        return next(marked, "")

    def is_secret(self, path: str, mode: int, size: int) -> bool:
        """Tell whether a file is a credential, as far as that shows without reading it."""
        is_private = not mode & (stat.S_IRGRP | stat.S_IROTH) and "/." in f"/{self._name(path)}"
        return is_private or self.is_known_secret(path, size)

    def is_known_secret(self, path: str, size: int) -> bool:
        name = self._name(path)
        is_presentation = name.endswith(".key") and size > MAX_SECRET
        if self._secret.match(name) or (secrets.has_secret_name(name) and not is_presentation):
            return True
        last = name.rpartition("/")[2]
        is_data = not last.endswith((".md", ".py", ".sh", ".js", ".lua"))
        return is_data and name.startswith(_PROGRAMS) and bool(layout.SECRET_NAME.fullmatch(last))

    def is_settings(self, path: str, size: int) -> bool:
        name = self._name(path)
        if size > MAX_SETTINGS:
            return False
        if "/" not in name:
            return name.startswith(".")
        return bool(self._hosts.match(name) or self._settings.match(name) or self.is_written_by_hand(path))

    def is_a_hosts(self, path: str) -> bool:
        return bool(self._hosts.match(self._name(path)))

    def is_written_by_hand(self, path: str) -> bool:
        """Tell whether a file among those of programs is of a kind that people write."""
        name = self._name(path)
        if self._hosts.match(name) or name.startswith(".local/bin/"):
            return True
        return name.startswith(_PROGRAMS) and bool(layout.SETTINGS_NAME.fullmatch(name.rpartition("/")[2]))

    def application(self, path: str) -> str | None:
        """Return the folder of the program whose files a path is among, if it is."""
        name = self._name(path)
        if not name.startswith(_PROGRAMS) or "/" not in name:
            return None
        above = next((f"{one}/" for one in layout.APPLICATION_FOLDERS if name.startswith(f"{one}/")), "")
        return Root(0, self.home).absolute(above + name[len(above) :].partition("/")[0])

    def is_shared(self, folder: str) -> bool:
        """Tell whether many programs write in a folder, so that what one does there says nothing of the rest."""
        return folder == self.home or self._name(folder) in layout.APPLICATION_FOLDERS

    def largest(self, path: str) -> int:
        return MAX_APPLICATION_DATA if self.application(path) else MAX_DOCUMENT


_PROGRAMS = (".", *(f"{folder}/" for folder in layout.APPLICATION_FOLDERS))


def _pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for some paths, and all that lies under them."""
    spelt = (re.escape(name).replace(r"/\*\*/", "(?:/.*)?/").replace(r"\*", "[^/]*") for name in names)
    return re.compile(f"(?:{'|'.join(spelt) or '(?!)'})(?:/|$)", re.IGNORECASE if IGNORES_CASE else 0)


def _is_tagged(folder: str) -> bool:
    tag = os.path.join(folder, layout.CACHE_TAG)
    if not (os.path.isfile(tag) and os.access(tag, os.R_OK)) or files.is_placeholder(os.stat(tag)):
        return False
    return files.peek(tag, len(layout.CACHE_SIGNATURE)) == layout.CACHE_SIGNATURE
