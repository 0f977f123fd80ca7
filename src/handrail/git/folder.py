"""What a git folder holds, read without running git. Names are relative to it, and use `/`.

A work tree is known by the prefix of its own files: "" for the main one, and "worktrees/NAME/" for a linked one.
"""

from __future__ import annotations

import hashlib
import os
import re
import zlib
from collections.abc import Iterator

from handrail.git import repository
from handrail.paths import within
from handrail.system import files

# What a merge, a rebase or the like keeps while it is stopped.
OPERATION = frozenset({
    "CHERRY_PICK_HEAD", "MERGE_AUTOSTASH", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "REBASE_HEAD", "REVERT_HEAD",
    "SQUASH_MSG", "rebase-apply", "rebase-merge", "sequencer",
})  # fmt: skip
_DATA = OPERATION | {
    "HEAD", "commondir", "config", "config.worktree", "description", "gitdir", "hooks", "index", "info", "locked",
    "logs", "packed-refs", "refs", "reftable", "shallow",
}  # fmt: skip
_MADE_AGAIN = ("info/refs", "logs/refs/remotes")
_OBJECT = re.compile(r"[0-9a-f]{38,64}|[\w-]+-[0-9a-f]{40,64}\.(pack|idx|promisor|mtimes)")
_BLOCK = 1024**2


def data_files(folder: str) -> dict[str, os.stat_result]:
    """Return HEAD, the refs and their logs, the index, settings and hooks, of every work tree."""
    found: dict[str, os.stat_result] = {}
    for own in work_trees(folder):
        entries = [one for one in _entries(folder, own) if one.name in _DATA or one.name.startswith("sharedindex.")]
        _add_files(found, own, entries)
    _add_files(found, "objects/info/", [one for one in _entries(folder, "objects/info") if one.name == "alternates"])
    return found


def is_data(folder: str, path: str) -> bool:
    """Tell whether a path is part of a repository's refs, index, settings, hooks or objects."""
    if path == folder or not within(path, folder):
        return False
    name = repository.name_in(folder, path)
    return name == "logs/refs/stash" or name.partition("/")[0] in {*_DATA, "objects", "worktrees"} - {"logs"}


def object_folders(folder: str) -> dict[str, os.stat_result]:
    """Return the folders whose files never change: loose objects, packs, and the content of Git LFS."""
    found = dict(_subfolders(folder, "objects/"))
    for first, _ in _subfolders(folder, "lfs/objects/"):
        found.update(_subfolders(folder, first + "/"))
    found.pop("objects/info", None)
    return found


def objects_in(folder: str, name: str) -> dict[str, os.stat_result]:
    found: dict[str, os.stat_result] = {}
    _add_files(found, name + "/", [entry for entry in _entries(folder, name) if _OBJECT.fullmatch(entry.name)])
    return found


def work_trees(folder: str) -> list[str]:
    return ["", *(name + "/" for name, _ in _subfolders(folder, "worktrees/"))]


def submodules(folder: str) -> Iterator[str]:
    """Yield the git folders of submodules, checked out or not, at any depth."""
    pending = [name for own in work_trees(folder) for name, _ in _subfolders(folder, own + "modules/")]
    while pending:
        name = pending.pop()
        if is_git_folder(path := path_in(folder, name)):
            yield path
            yield from submodules(path)
        else:  # a submodule's name may have slashes
            pending += (below for below, _ in _subfolders(folder, name + "/"))


def is_git_folder(path: str) -> bool:
    """Tell whether a folder is a repository, or what is left of one."""
    return os.path.isfile(os.path.join(path, "HEAD")) or os.path.isdir(os.path.join(path, "objects", "pack"))


def heads(folder: str) -> dict[str, str]:
    """Return the commit that each work tree's HEAD is at, or "" before the first."""
    return {own: repository.head_of(path_in(folder, own)) or "" for own in work_trees(folder)}


def is_sound(path: str) -> bool:
    """Check a loose object, a pack, its index or a file of Git LFS against its own checksum."""
    name = os.path.basename(path)
    with open(path, "rb") as file:
        if name.endswith((".pack", ".idx")):
            digits = len(name.rpartition("-")[2].partition(".")[0])
            hasher = hashlib.new("sha1" if digits == 40 else "sha256", usedforsecurity=False)
            left = os.path.getsize(path) - hasher.digest_size
            while left > 0 and (block := file.read(min(left, _BLOCK))):
                hasher.update(block)
                left -= len(block)
            return file.read() == hasher.digest()
        if len(name) == 64:
            return hashlib.file_digest(file, "sha256").hexdigest() == name
        stream = zlib.decompressobj()
        try:
            while block := file.read(4096):
                stream.decompress(block)
        except zlib.error:
            return "." in name  # the other files of a pack are not compressed
        return "." in name or (stream.eof and not stream.unused_data)


def path_in(folder: str, name: str) -> str:
    return os.path.join(folder, *filter(None, name.split("/")))


def _add_files(found: dict[str, os.stat_result], prefix: str, entries: list[os.DirEntry[str]]) -> None:
    for entry in entries:
        name = prefix + entry.name
        if name.endswith(".lock") or name in _MADE_AGAIN:
            continue
        if entry.is_dir(follow_symlinks=False):
            _add_files(found, name + "/", _entries(entry.path, ""))
        elif (entry.is_symlink() or entry.is_file()) and (status := files.status(entry.path)):
            found[name] = status


def _subfolders(folder: str, prefix: str) -> Iterator[tuple[str, os.stat_result]]:
    for entry in _entries(folder, prefix):
        if entry.is_dir(follow_symlinks=False) and (status := files.status(entry.path)):
            yield prefix + entry.name, status


def _entries(folder: str, name: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(f"{folder}/{name}") as listing:
            return list(listing)
    except (FileNotFoundError, NotADirectoryError):
        return []
