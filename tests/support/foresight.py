"""Short forms for tables of calls and their effects."""

import os
from dataclasses import replace

from handrail.effects.foresee import foresee
from handrail.model import Run
from tests.support.programs import require_git_for

SYSTEM_PATH = "" if os.name == "nt" else "/usr/bin:/bin"


def effects_of(box, text, language="bash", *, env=None, **how):
    """Foresee a command with the system's own PATH, so that a row reads the same wherever Python is installed."""
    require_git_for(text)
    locations = replace(box.locations, env=box.env | {"PATH": SYSTEM_PATH} | (env or {}))
    return foresee(Run(text, language, **how), str(box.project), locations)


def short(box, path):
    """Spell a path as the tables do: from the project, from `~`, or from `$TMP`."""
    for root, prefix in ((box.project, "."), (box.home, "~"), (box.tmp, "$TMP")):
        if path == str(root) or path.startswith(f"{root}{os.sep}"):
            return (prefix + path[len(str(root)) :]).replace(os.sep, "/").removeprefix("./")
    return path


def summary(box, effects):
    """Return lines such as "delete drafts/" for a tree and "delete drafts/?" for a bound, without fresh effects."""
    return {
        f"{effect.op} {short(box, effect.path)}{'/?' if effect.bound else '/' if effect.tree else ''}"
        for effect in effects.items
        if not effect.fresh
    }
