"""Text that cannot be parsed: it is incomplete, and needs approval if it names a destructive program."""

from __future__ import annotations

import re

from handrail.effects.scene import Scene
from handrail.errors import ParseError
from handrail.model import Language, Worry

_DESTRUCTIVE = re.compile(
    r"(?<![\w-])(rm|rmdir|unlink|shred|truncate|dd|mv|rsync|rimraf|rd|del|erase|ri|robocopy|(remove|move)-item"
    r"|clear-content|-delete|rmtree|rmSync|git\s+(-\S+\s+\S+\s+)?(reset|clean|restore|checkout|stash))(?![\w-])",
    re.IGNORECASE,
)


def note_unparsed(scene: Scene, language: Language, source: str, error: ParseError) -> None:
    scene.gap(f"the {language} text cannot be parsed: {error}")
    if found := _DESTRUCTIVE.search(source):
        scene.concern(Worry.UNPARSED, f"it cannot be parsed ({error}) and names `{found[0]}`")
