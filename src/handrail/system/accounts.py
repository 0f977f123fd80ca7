"""The account that Handrail runs under."""

from __future__ import annotations

import os
import sys


def login_shell() -> str:
    """Return the shell that the system has on record, if it has one."""
    if sys.platform == "win32":
        return ""
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_shell
    except KeyError:  # as in a container that is started with a bare user id
        return ""
