"""What a call would change, worked out without running it."""

from __future__ import annotations

from importlib import import_module
from typing import assert_never

from handrail.effects.command import Command, Outcome, known
from handrail.effects.programs import run_program
from handrail.effects.scene import Interpreter, Scene
from handrail.effects.unparsed import note_unparsed
from handrail.errors import LimitError, ParseError
from handrail.locations import Locations
from handrail.model import Action, Edit, Effects, Language, Op, Opaque, Patch, Read, Reconfigure, Remove, Run, Worry

MAX_TEXT = 1024 * 1024

# Each has `interpret(scene, source, command)`. They are imported on first use, to keep a cold start short.
INTERPRETERS: dict[Language, str] = {
    "bash": "handrail.effects.bash",
    "pwsh": "handrail.effects.powershell",
    "cmd": "handrail.effects.cmd",
    "python": "handrail.effects.python",
    "javascript": "handrail.effects.javascript",
}


def new_scene(locations: Locations, *, unseen_input: bool = False) -> Scene:
    return Scene(locations, run_program, _interpreter, unseen_input=unseen_input)


def foresee(action: Action, cwd: str, locations: Locations) -> Effects:
    scene = new_scene(locations, unseen_input=isinstance(action, Run) and action.unseen_input)
    try:
        return scene.result(_play(scene, action, cwd))
    except (LimitError, RecursionError) as error:
        reason = str(error) if isinstance(error, LimitError) else "it is nested too deeply to follow"
        scene.gap(reason)
        scene.concern(Worry.LIMIT, reason)
        return scene.result()


def _play(scene: Scene, action: Action, cwd: str) -> str | None:
    """Act the call out, and return the directory that a shell ends in."""
    match action:
        case Run():
            if len(action.text) > MAX_TEXT:
                raise LimitError(f"it is longer than {MAX_TEXT} characters")
            command = Command((action.language,), cwd, scene.locations.env)
            end = scene.interpret(action.language, action.text, command).cwd
            return end if end and known(end) else None
        case Edit():
            for path in (action.path, *action.other_readings):
                scene.write(cwd, path, op=Op.OVERWRITE if action.whole else Op.MODIFY, parents=True)
        case Remove():
            scene.delete(cwd, action.path, recursive=True)
        case Patch():
            scene.run(Command(("apply_patch", action.text), cwd, scene.locations.env))
        case Opaque():
            scene.opaque(Command(("this tool", *action.arguments), cwd, scene.locations.env))
        case Reconfigure():
            scene.gap("the host changes its own configuration")
            scene.concern(Worry.UNGUARDED, action.summary)
        case Read():
            pass
        case _:
            assert_never(action)
    return None


def _interpreter(language: Language) -> Interpreter:
    interpret: Interpreter = import_module(INTERPRETERS[language]).interpret

    def tolerant(scene: Scene, source: str, command: Command) -> Outcome:
        try:
            return interpret(scene, source, command)
        except ParseError as error:
            note_unparsed(scene, language, source, error)
            return Outcome()

    return tolerant
