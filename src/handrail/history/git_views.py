"""What a saved state of a repository holds, item by item, and how two states differ.

Git reads a state from a scratch folder, so every format of refs and index that it knows is understood.
"""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from handrail.git import folder as git_folder
from handrail.git import records
from handrail.git.records import SYMBOLIC
from handrail.git.repository import OBJECT_ID
from handrail.history import git_objects, git_states
from handrail.history.git_states import GitFile
from handrail.store import blobs
from handrail.store.database import Store

_OWN = r"(worktrees/[^/]+/)?"
_HOLDS_REFS = re.compile(rf"{_OWN}reftable/.*|refs/.*|packed-refs|logs/refs/stash|shallow", re.DOTALL)
_OPERATIONS = "|".join(git_folder.OPERATION)
_PLAIN_FILE = re.compile(
    rf"hooks/.*|description|objects/info/alternates|{_OWN}(info/.*|config\.worktree|({_OPERATIONS})(/.*)?)", re.DOTALL
)


class Part(StrEnum):
    """The kinds of git's data, in the order in which they go back."""

    REPOSITORY = "repository"
    OBJECTS = "objects"
    WORK_TREE = "work-tree"
    FILE = "file"
    SETTING = "setting"
    REF = "ref"
    STASH = "stash"
    HEAD = "head"
    INDEX = "index"


class GitItem(NamedTuple):
    part: Part
    name: str = ""  # of a ref or a file; a stash's commit; a setting's key, hashed, since it may hold a token
    own: str = ""  # the work tree, as in `git.folder`


class View:
    def __init__(self, store: Store, state: int, folder: str, scratch: str) -> None:
        self.store, self.folder, self._scratch = store, folder, os.path.join(scratch, str(state))
        self.state = git_states.read(store, state)
        self.files = git_states.files_of(store, self.state)
        self._indexes: dict[str, dict[str, tuple[str, ...]] | None] = {}

    def value(self, item: GitItem) -> Any:
        """Return something that is equal in two states if the item is the same in both; None if it is absent."""
        match item.part:
            case Part.REF:
                return (self.refs or {}).get(item.name)
            case Part.STASH:
                return next((entry.subject for entry in self.stashes if entry.commit == item.name), None)
            case Part.SETTING:
                return (self.settings or {}).get(item.name)
            case Part.HEAD | Part.WORK_TREE:
                return self.head(item.own)
            case Part.INDEX:
                return (self.index(item.own) or {}).get(item.name)
        return self.files.get(item.name)

    @cached_property
    def refs(self) -> dict[str, str] | None:
        return records.refs(self.git_dir)

    @cached_property
    def stashes(self) -> list[records.StashEntry]:
        may_have = records.STASH in self.files or "logs/refs/stash" in self.files or self._has_reftable
        return records.stashes(self.git_dir) if may_have else []

    @cached_property
    def tips(self) -> set[str]:
        values = (*(self.refs or {}).values(), *self.state.heads.values(), *(one.commit for one in self.stashes))
        return set(filter(OBJECT_ID.fullmatch, values))

    @cached_property
    def settings(self) -> dict[str, tuple[str, list[str]]] | None:
        """Each key with its values, by the key's hash."""
        found = records.settings(self._write("config.saved", self.content("config")))
        return None if found is None else {hashed(key): (key, values) for key, values in found.items()}

    @cached_property
    def digits(self) -> int:
        is_long = re.search(rb"(?i)objectformat\s*=\s*sha256", self.content("config"))
        return 64 if is_long or any(len(commit) == 64 for commit in self.state.heads.values()) else 40

    def head(self, own: str) -> str | None:
        if own + "HEAD" in self.files and self._has_reftable:
            return records.head(git_folder.path_in(self.git_dir, own))
        text = os.fsdecode(self.content(own + "HEAD")).strip()
        return text if OBJECT_ID.fullmatch(text) or text.startswith(SYMBOLIC + "refs/") else None

    def index(self, own: str) -> dict[str, tuple[str, ...]] | None:
        if own not in self._indexes:
            for name in self.index_files(own):
                self._write(name, self.content(name))
            has_one = own + "index" in self.files
            self._indexes[own] = records.index(git_folder.path_in(self.git_dir, own)) if has_one else {}
        return self._indexes[own]

    def index_files(self, own: str) -> list[str]:
        """The index itself comes last."""
        shared = [name for name in self.files if name.startswith(own + "sharedindex.")]
        return [*shared, own + "index"] if own + "index" in self.files else []

    def content(self, name: str) -> bytes:
        file = self.files.get(name)
        return blobs.read(self.store, file.digest) if file and file.digest else b""

    @cached_property
    def ref_files(self) -> dict[str, GitFile]:
        return {name: file for name, file in self.files.items() if _HOLDS_REFS.fullmatch(name)}

    @cached_property
    def git_dir(self) -> str:
        """A repository with this state's refs, that borrows the kept objects and those of the real one."""
        for name in self.ref_files:
            self._write(name, self.content(name))
        for own in self.state.heads:
            self._write(own + "HEAD", b"ref: refs/heads/.invalid\n")
            if own:
                self._write(own + "commondir", b"../..\n")
        extensions = [b"objectformat = sha256\n"] if self.digits == 64 else []
        extensions += [b"refstorage = reftable\n"] if self._has_reftable else []
        self._write("config", b"[core]\nrepositoryformatversion = 1\n[extensions]\n" + b"".join(extensions))
        lenders = (git_objects.folder_of(self.store, self.state.repository), self.folder)
        self._write("objects/info/alternates", b"".join(os.fsencode(f"{one}/objects\n") for one in lenders))
        os.makedirs(os.path.join(self._scratch, "refs"), exist_ok=True)
        return self._scratch

    @cached_property
    def _has_reftable(self) -> bool:
        return "reftable/tables.list" in self.files

    def _write(self, name: str, content: bytes) -> str:
        path = Path(git_folder.path_in(self._scratch, name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return str(path)


class Views:
    """Reads each state once."""

    def __init__(self, store: Store, scratch: str) -> None:
        self.store, self.scratch = store, scratch
        self._views: dict[int, View] = {}

    def of(self, state: int, folder: str) -> View:
        if state not in self._views:
            self._views[state] = View(self.store, state, folder, self.scratch)
        return self._views[state]

    def now(self, folder: str) -> View | None:
        """Save a git folder as it is, so that whatever a rewind replaces in it is kept."""
        state = git_states.save_now(self.store, folder)
        return self.of(state, folder) if state else None


@contextmanager
def viewing(store: Store) -> Iterator[Views]:
    with blobs.keeping(store), tempfile.TemporaryDirectory(prefix="handrail-git-") as scratch:
        yield Views(store, scratch)


def differing(old: View, new: View, parts: Iterable[Part] = Part) -> Iterator[GitItem]:
    """Yield the items that differ. What git cannot read in either state is a plain file."""
    changed = set(_differing(old.files, new.files))
    shared = [own for own in old.state.heads if own in new.state.heads]
    for part in parts:
        if part is Part.WORK_TREE:
            yield from (GitItem(part, own=own) for own in sorted(old.state.heads.keys() ^ new.state.heads.keys()))
        elif part is Part.FILE:
            plain = (name for name in sorted(changed) if _PLAIN_FILE.fullmatch(name))
            yield from (GitItem(part, name, own) for name in plain if (own := _work_tree_of(name)) in shared)
        elif part is Part.SETTING and "config" in changed:
            yield from _items(part, "", "config", old.settings, new.settings)
        elif part is Part.REF and old.ref_files != new.ref_files:
            yield from (GitItem(part, name) for name in _differing(old.refs or {}, new.refs or {}))
        elif part is Part.STASH and old.ref_files != new.ref_files:
            before, after = ([entry.commit for entry in view.stashes] for view in (old, new))
            commits = dict.fromkeys(reversed([*before, *after]))
            yield from (GitItem(part, commit) for commit in commits if (commit in before) != (commit in after))
        elif part is Part.HEAD:
            for own in (own for own in shared if old.head(own) != new.head(own)):
                yield (
                    GitItem(part, own=own) if old.head(own) and new.head(own) else GitItem(Part.FILE, own + "HEAD", own)
                )
        elif part is Part.INDEX:
            for own in (own for own in shared if own + "index" in changed):
                yield from _items(part, own, own + "index", old.index(own), new.index(own))


def is_operation(item: GitItem) -> bool:
    """Tell whether an item is a file that a stopped merge or rebase keeps."""
    return item.part is Part.FILE and item.name.removeprefix(item.own).partition("/")[0] in git_folder.OPERATION


def hashed(key: str) -> str:
    return hashlib.sha256(os.fsencode(key)).hexdigest()[:16]


def _items(
    part: Part, own: str, file: str, old: Mapping[str, Any] | None, new: Mapping[str, Any] | None
) -> list[GitItem]:
    if old is None or new is None:
        return [GitItem(Part.FILE, file, own)]
    return [GitItem(part, name, own) for name in _differing(old, new)]


def _differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def _work_tree_of(name: str) -> str:
    return "/".join(name.split("/")[:2]) + "/" if name.startswith("worktrees/") else ""
