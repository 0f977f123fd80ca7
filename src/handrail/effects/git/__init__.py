"""git, judged by what is at stake in this repository now.

The call's steps are played on a model of the repository: `baseline` is what git says before the call, and `history`
and `work_tree` are what the call makes of it. Each version of a file carries its origin if it was uncommitted, and
`losses` records a discard when the last copy of such a version goes.
"""

from handrail.effects.git.known_options import is_reader
from handrail.effects.git.subcommands import git

__all__ = ["git", "is_reader"]
