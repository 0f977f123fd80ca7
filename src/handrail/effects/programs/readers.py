"""Programs that change no file."""

from __future__ import annotations

from handrail.effects.command import Command, Outcome
from handrail.effects.programs.streams import contents
from handrail.effects.scene import Program, Scene


def reads(scene: Scene, command: Command) -> Outcome:
    return Outcome()


def cat(scene: Scene, command: Command) -> Outcome:
    return Outcome(output=contents(scene, command, command.args))


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("ls", "grep", "head", "tail", "wc", "date", "sleep", "diff", "rg", "nl"), reads),
    "cat": cat,
}
