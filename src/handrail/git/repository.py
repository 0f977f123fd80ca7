"""Where a repository's parts are, and what can be read from them without running git."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from handrail.git import process
from handrail.git.process import ask as ask
from handrail.paths import lineage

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
    if not (top := top_of(folder)):
        return None
    git_dir = git_dir_of(top)
    commit = _line(git_dir, "HEAD")
    if commit.startswith("ref: "):
        commit = _line(common_dir_of(git_dir), commit.removeprefix("ref: "))
    if OBJECT_ID.fullmatch(commit):
        return commit
    return (process.ask(top, "rev-parse", "--quiet", "--verify", "HEAD") or "").strip() or None


def id_digits(top: str) -> int:
    """Return the length of the repository's object names."""
    return len(head(top) or "") or 40


def _line(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except (OSError, ValueError):
        return ""


def ignored(paths: Iterable[str]) -> set[str]:
    from handrail.git import ignores

    return ignores.ignored(paths)


def holds(path: str, data: bytes) -> bool:
    from handrail.git import content

    return content.held([(path, data)])[0]
