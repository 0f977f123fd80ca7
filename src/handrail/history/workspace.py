"""Finding the workspace: the folder that an agent has been let loose in."""

from __future__ import annotations

import os

from handrail.paths import lineage, within


def find_workspace(cwd: str, home: str) -> str:
    """Return the git top level above `cwd`, ignoring one at or above the home folder, else `cwd`."""
    start, home = os.path.realpath(cwd), os.path.realpath(home)
    tops = (folder for folder in lineage(start) if os.path.lexists(os.path.join(folder, ".git")))
    return next((top for top in tops if not within(home, top)), start)


def can_be_root(folder: str, home: str) -> bool:
    """A whole home folder is too much to keep a copy of."""
    return not within(os.path.realpath(home), folder)
