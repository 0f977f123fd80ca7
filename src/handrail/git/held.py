"""Which files git could give back as they are, and so need saving least."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from handrail.git import repository

MAX_PATHSPECS = 50  # about more files than this, it is quicker to ask about all


def unchanged(paths: Iterable[str]) -> set[str]:
    """Return those of the absolute paths that git tracks, and that are as its index has them."""
    top_of = cache(repository.top_of)
    asked: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        if top := top_of(path.rpartition(os.sep)[0] or os.sep):
            asked[top][path[len(top) :].lstrip(os.sep).replace(os.sep, "/")] = path
    found: set[str] = set()
    for top, names in asked.items():
        pathspecs = [f":(literal){name}" for name in names] if len(names) <= MAX_PATHSPECS else []
        lines = (repository.ask(top, "ls-files", "-z", "-v", "--cached", "--modified", "--", *pathspecs) or "").split(
            "\0"
        )
        # Any other letter marks a file that is changed, in conflict, or one that git was told not to look at.
        held = {line[2:] for line in lines if line[:1] == "H"} - {line[2:] for line in lines if line[:1] != "H"}
        found.update(path for name, path in names.items() if name in held)
    return found
