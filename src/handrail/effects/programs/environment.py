"""The variables that a call sets for a program. Any of them may name a program or a start-up file, or add options."""

from __future__ import annotations

import re

from handrail.effects.command import Command
from handrail.effects.simulation import Simulation

# By convention, names in lower case and single letters are left to scripts.
_HARMLESS = re.compile(
    r"[^A-Z]*|.|BASH_FUNC_.*|LANG|LANGUAGE|LC_\w+|TZ|TERM|COLUMNS|LINES|CI|(NO|FORCE)_COLOR|CLICOLOR(_FORCE)?|IFS"
    r"|PWD|OLDPWD|TMPDIR|TEMP|TMP|PYTHON(UNBUFFERED|DONTWRITEBYTECODE|IOENCODING|UTF8)|MSYS_NO_PATHCONV|NODE_ENV"
    r"|GIT_((AUTHOR|COMMITTER)_\w+|DIR|WORK_TREE|TERMINAL_PROMPT|OPTIONAL_LOCKS)"
)
_NAMES_NOTHING = ("", "cat", "true", ":")  # as in `PAGER=cat` and `GIT_EDITOR=true`


def doubt_variables(sim: Simulation, command: Command) -> None:
    """Make the result incomplete if the call has set a variable that is not known to be harmless."""
    inherited = sim.locations.env
    if command.env is inherited:
        return
    for name, value in command.env.items():
        if value != inherited.get(name) and value not in _NAMES_NOTHING and not _HARMLESS.fullmatch(name):
            sim.doubt(command, f"{name} may change what {command.argv[0]} does", value)
