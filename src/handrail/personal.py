"""The commands that are for the person only. The guard refuses a call that runs one, and so does the command itself."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

_ALWAYS = ("allow", "revoke", "rewind", "redo", "install", "uninstall", "import", "prune", "forget", "open")
_WITH_FLAG = {
    "delete": ("--force", "--no-home-confirm"),
    "restore": ("--confirm",),
    "recover": ("--apply",),
    "verify": ("--repair",),
    "budget": ("--extend",),
    "demo": ("--open",),
}
_WITH_OPERAND = {"config": ("set", "unset", "edit")}
_ON_ANY_COMMAND = ("--keep-trash", "--keep-snapshots")
_HAS_DRY_RUN = ("rewind", "redo", "undo", "install")
_TRASH_ID = re.compile(r"\d[\w-]*")  # a path can look like one too, so `undo` also checks what it is given


def personal_part(command: str, flags: Collection[str], operands: Sequence[str] = ()) -> str | None:
    """Return the words that make a command line the person's, if any do."""
    if "-h" in flags or "--help" in flags:
        return None
    if flag := next((flag for flag in (*_ON_ANY_COMMAND, *_WITH_FLAG.get(command, ())) if flag in flags), None):
        return f"{command} {flag}"
    if command in _HAS_DRY_RUN and "--dry-run" in flags:
        return None
    if operands and operands[0] in _WITH_OPERAND.get(command, ()):
        return f"{command} {operands[0]}"
    restores_history = command == "undo" and not (operands and _TRASH_ID.fullmatch(operands[0]))
    return command if command in _ALWAYS or restores_history else None
