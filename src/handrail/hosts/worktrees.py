"""A host's tool that removes a git worktree, as the commands that would do the same."""

from __future__ import annotations

import os
import shlex

from handrail.git import process
from handrail.model import Action, Opaque, Run
from handrail.paths import within


def removal(cwd: str, *, force: bool) -> Action:
    """Return the git commands that do what the tool does: remove the worktree that `cwd` is in, and its branch."""
    listing = process.ask(cwd, "worktree", "list", "--porcelain") or ""
    trees = [dict(line.partition(" ")[::2] for line in block.splitlines()) for block in listing.strip().split("\n\n")]
    around = [tree for tree in trees[1:] if within(os.path.realpath(cwd), os.path.realpath(tree["worktree"]))]
    if not around:
        return Opaque()
    tree = max(around, key=lambda tree: len(tree["worktree"]))
    commands = [["worktree", "remove", *(["--force"] if force else []), tree["worktree"]]]
    if "branch" in tree:
        commands.append(["branch", "-D" if force else "-d", tree["branch"].removeprefix("refs/heads/")])
    return Run("; ".join(shlex.join(["git", "-C", trees[0]["worktree"], *command]) for command in commands))
