"""Text that cannot be parsed: it is incomplete, and needs approval if it names a destructive program."""

from __future__ import annotations

import re

from handrail.effects.simulation import Simulation
from handrail.errors import ParseError
from handrail.model import Language, Rule

_DESTRUCTIVE = re.compile(
    r"(?<![\w-])(rm|rmdir|unlink|shred|truncate|dd|mv|rsync|rimraf|rd|del|erase|ri|robocopy|(remove|move)-item"
    r"|clear-content|-delete|rmtree|rmSync|git\s+(-\S+\s+\S+\s+)?(reset|clean|restore|checkout|stash))(?![\w-])",
    re.IGNORECASE,
)


def note_unparsed(sim: Simulation, language: Language, source: str, error: ParseError) -> None:
    sim.gap(f"the {language} text cannot be parsed: {error}")
    if found := _DESTRUCTIVE.search(source):
        sim.risk(Rule.UNPARSED, f"it cannot be parsed ({error}) and names `{found[0]}`")
