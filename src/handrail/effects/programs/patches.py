"""Programs that apply patches."""

from __future__ import annotations

import os

from handrail.effects.command import Command, Outcome, stream
from handrail.effects.programs.streams import content
from handrail.effects.scene import Program, Scene
from handrail.errors import ParseError
from handrail.model import Op
from handrail.syntax import patch


def apply_patch(scene: Scene, command: Command) -> Outcome:
    try:
        files = patch.parse(command.args[0] if command.args else content(scene, command, "-")())
    except ParseError as error:
        scene.gap(f"the patch cannot be parsed: {error}")
        return Outcome()
    cwd = command.cwd
    for file in files:
        if file.change == "add":
            scene.write(cwd, file.path, stream(file.added), parents=True)
        elif file.change == "delete":
            scene.delete(cwd, file.path)
        elif file.moved_to is None:
            scene.write(cwd, file.path, op=Op.MODIFY)
        else:
            scene.make_folder(cwd, os.path.dirname(file.moved_to) or ".", parents=True)
            scene.move(cwd, file.path, file.moved_to)
            scene.write(cwd, file.moved_to, op=Op.MODIFY)
    return Outcome()


PROGRAMS: dict[str, Program] = {"apply_patch": apply_patch, "applypatch": apply_patch}
