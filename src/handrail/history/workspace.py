"""Finding the workspace: the folder that an agent has been let loose in."""

from __future__ import annotations

import os

from handrail.git import repository
from handrail.paths import within


def find_workspace(cwd: str, home: str) -> str:
    """Return the git top level above `cwd`, ignoring one at or above the home folder, else `cwd`."""
    top = repository.top_of(start := os.path.realpath(cwd))
    return top if top and can_be_root(top, home) else start


def can_be_root(folder: str, home: str) -> bool:
    """A whole home folder is too much to keep a copy of."""
    return not within(os.path.realpath(home), folder)
