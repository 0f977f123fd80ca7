"""The work trees that share a repository, as git has recorded them."""

from __future__ import annotations

import glob
import os

from handrail.git.repository import common_dir_of, git_dir_of


def of_repository(top: str) -> list[str]:
    """Return the real path of each work tree of the repository at `top`. No git is started."""
    if not os.path.lexists(os.path.join(top, ".git")):
        return []
    common = os.path.realpath(common_dir_of(git_dir_of(top)))
    tops = [os.path.dirname(common)] if os.path.basename(common) == ".git" else []
    for record in glob.glob(os.path.join(glob.escape(common), "worktrees", "*", "gitdir")):
        with open(record, "rb") as file:
            link = os.path.join(os.path.dirname(record), os.fsdecode(file.readline(4096)).strip())
        tops.append(os.path.realpath(os.path.dirname(link)))
    # A record outlives its work tree, and something else may have taken the place.
    return [one for one in tops if os.path.realpath(common_dir_of(git_dir_of(one))) == common]
