"""Which files git could give back as they are, and so need saving least."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence

from handrail.git import process, repository

MAX_PATHSPECS = 50  # about more files than this, it is quicker to ask about all


def unchanged(files: Sequence[tuple[str, str]]) -> list[bool]:
    """Tell for each folder and name whether git tracks that file, and it is as the index has it."""
    tops: dict[str, list[str]] = defaultdict(list)
    prefixes = {}
    for folder in {folder for folder, _ in files}:
        if top := repository.top_of(folder):
            tops[top].append(folder)
            prefixes[folder] = (folder[len(top) :].replace(os.sep, "/") + "/").lstrip("/")
    held: dict[str, set[str]] = {}
    for top, folders in tops.items():
        few = files if len(files) <= MAX_PATHSPECS else ()
        names = _unchanged_in(top, [prefixes[folder] + name for folder, name in few if folder in folders])
        held.update(dict.fromkeys(folders, names))
    return [folder in held and prefixes[folder] + name in held[folder] for folder, name in files]


def _unchanged_in(top: str, names: list[str]) -> set[str]:
    pathspecs = [f":(literal){name}" for name in names]
    lines = (process.ask(top, "ls-files", "-z", "-v", "--cached", "--modified", "--", *pathspecs) or "").split("\0")
    # Any other letter marks a file that is changed, in conflict, or one that git was told not to look at.
    held = {line[2:] for line in lines if line[:1] == "H"}
    held.difference_update(line[2:] for line in lines if line[:1] != "H")
    return held
