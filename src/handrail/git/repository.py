"""Where a repository's parts are, and what can be read from them without running git."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from handrail.git import process
from handrail.paths import lineage

MAX_SYMBOLIC_REFS = 5  # one leading to another, as in git

OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def top_of(folder: str) -> str | None:
    """Return the top of the work tree that a folder lies in."""
    return next((above for above in lineage(folder) if os.path.lexists(os.path.join(above, ".git"))), None)


def by_top(paths: Iterable[str]) -> dict[str, list[str]]:
    """Group paths by the work tree that they lie in, leaving out those that lie in none."""
    find, groups = cache(top_of), defaultdict(list)
    for path in paths:
        if top := find(os.path.dirname(path)):
            groups[top].append(path)
    return groups


def name_in(top: str, path: str) -> str:
    """Return git's name for a path."""
    return os.path.relpath(path, top).replace(os.sep, "/")


def git_dir_of(top: str) -> str:
    """Return a work tree's own git folder. A linked work tree or a submodule names it in a file."""
    return os.path.normpath(os.path.join(top, _line(top, ".git").removeprefix("gitdir: ") or ".git"))


def common_dir_of(git_dir: str) -> str:
    """Return the folder with the refs, hooks and settings that all of a repository's work trees share."""
    return os.path.normpath(os.path.join(git_dir, _line(git_dir, "commondir")))


def head(folder: str) -> str | None:
    """Return the commit that HEAD is at; None outside a repository and before its first commit."""
    top = top_of(folder)
    return head_of(git_dir_of(top)) if top else None


def head_of(git_dir: str) -> str | None:
    """Do the same for a work tree's own git folder. Only refs that are kept in a reftable need git."""
    common = common_dir_of(git_dir)
    if os.path.isdir(os.path.join(common, "reftable")):
        return (process.ask(git_dir, "rev-parse", "--quiet", "--verify", "HEAD", git_dir=git_dir) or "").strip() or None
    value = _line(git_dir, "HEAD")
    for _ in range(MAX_SYMBOLIC_REFS):
        if value.startswith("ref: "):
            name = value.removeprefix("ref: ")
            value = _line(common, name) or _packed(common, name)
    return value if OBJECT_ID.fullmatch(value) else None


def id_digits(top: str) -> int:
    """Return the length of the repository's object names."""
    return len(head(top) or "") or 40


def without_userinfo(text: str) -> str:
    """Leave out the user and the password of any URL, since either may be a token."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _packed(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, "packed-refs"), "rb") as file:
            before, found, _ = file.read().partition(b" %b\n" % os.fsencode(name))
    except OSError:
        return ""
    return os.fsdecode(before.rpartition(b"\n")[2]) if found else ""


def _line(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except (OSError, ValueError):
        return ""
