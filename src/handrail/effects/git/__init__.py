"""git, judged by what is at stake in this repository now."""

from __future__ import annotations

from handrail.effects.command import Command, Outcome
from handrail.effects.scene import Scene


def git(scene: Scene, command: Command) -> Outcome:
    return Outcome() if command.args[:1] in (("status",), ("log",), ("diff",), ("show",)) else scene.opaque(command)
