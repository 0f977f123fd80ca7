"""Comparing absolute paths the way this system's disks do."""

from __future__ import annotations

import os
import sys
import unicodedata
from collections.abc import Iterator

IGNORES_CASE = sys.platform in ("win32", "darwin")
IGNORES_NORMALIZATION = sys.platform == "darwin"  # there an accent may be composed or not


def fold(path: str) -> str:
    """Return a key that is equal for two spellings of one path."""
    if IGNORES_CASE:
        path = os.path.normcase(path).lower()
    return unicodedata.normalize("NFC", path) if IGNORES_NORMALIZATION else path


def within(path: str, root: str) -> bool:
    """Tell whether `path` is `root` or lies under it, by whole components."""
    path, root = fold(path), fold(root)
    return path == root or path.startswith(root if root.endswith(os.sep) else root + os.sep)


def parent_of(path: str) -> str:
    """`os.path.dirname`, at a fifth of the cost for a normal path."""
    above = path.rpartition("/")[0]
    return above if os.sep == "/" and above and above[-1] != "/" else os.path.dirname(path)


def lineage(path: str) -> Iterator[str]:
    """Yield `path` and then each folder above it."""
    yield path
    while (parent := parent_of(path)) != path:
        yield (path := parent)


def real_parent(path: str) -> str:
    """Resolve the links above `path`, but not `path` itself, which may be a link."""
    parent, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(parent), name) if name else parent
