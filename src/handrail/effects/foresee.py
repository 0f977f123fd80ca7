"""What a call would change, worked out without running it."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import assert_never

from handrail.effects.command import Command, Outcome, known
from handrail.effects.programs import run_program
from handrail.effects.reading import only_reads
from handrail.effects.simulation import Interpreter, Simulation
from handrail.effects.unparsed import note_unparsed
from handrail.errors import LimitError, ParseError
from handrail.model import Action, Edit, Effects, Language, Op, Opaque, Patch, Read, Reconfigure, Remove, Rule, Run
from handrail.settings import Locations

MAX_TEXT = 1024 * 1024

# Each has `interpret(sim, source, command)`. They are imported on first use, to keep a cold start short.
INTERPRETERS: dict[Language, str] = {
    "bash": "handrail.effects.bash",
    "pwsh": "handrail.effects.powershell",
    "cmd": "handrail.effects.cmd",
    "python": "handrail.effects.python",
    "javascript": "handrail.effects.javascript",
}


def new_simulation(locations: Locations, *, unseen_input: bool = False) -> Simulation:
    return Simulation(locations, run_program, _interpreter, unseen_input=unseen_input)


def foresee(action: Action, cwd: str, locations: Locations) -> Effects:
    sim = new_simulation(locations, unseen_input=isinstance(action, Run) and action.unseen_input)
    try:
        end = _play(sim, action, cwd)
        reads = isinstance(action, Read) or _runs_only_readers(action, locations)
        if isinstance(action, Run) and action.zsh and action.language == "bash" and not reads:
            sim.doubt_shell(Command(("zsh",), cwd, locations.env))
        effects = sim.result(end)
        return replace(effects, only_reads=reads and effects.complete and not (effects.items or effects.risks))
    except (LimitError, RecursionError) as error:
        reason = str(error) if isinstance(error, LimitError) else "it is nested too deeply to follow"
        sim.gap(reason)
        sim.risk(Rule.LIMIT, reason)
        return sim.result()


def _runs_only_readers(action: Action, locations: Locations) -> bool:
    if not isinstance(action, Run) or action.language != "bash" or action.unseen_input:
        return False
    return only_reads(action.text, locations.env)


def _play(sim: Simulation, action: Action, cwd: str) -> str | None:
    """Act the call out, and return the directory that a shell ends in."""
    match action:
        case Run():
            if len(action.text) > MAX_TEXT:
                raise LimitError(f"it is longer than {MAX_TEXT} characters")
            command = Command((action.language,), cwd, sim.locations.env)
            with sim.in_shell(zsh=action.zsh):
                end = sim.interpret(action.language, action.text, command).cwd
            return end if end and known(end) else None
        case Edit():
            for path in (action.path, *action.other_readings):
                sim.write(cwd, path, op=Op.OVERWRITE if action.whole else Op.MODIFY, parents=True)
        case Remove():
            sim.delete(cwd, action.path, recursive=True)
        case Patch():
            sim.run(Command(("apply_patch", action.text), cwd, sim.locations.env))
        case Opaque():
            sim.opaque(Command(("this tool", *action.arguments), cwd, sim.locations.env))
        case Reconfigure():
            sim.gap("the host changes its own configuration")
            sim.risk(Rule.UNGUARDED, action.summary)
        case Read():
            pass
        case _:
            assert_never(action)
    return None


def _interpreter(language: Language) -> Interpreter:
    interpret: Interpreter = import_module(INTERPRETERS[language]).interpret

    def tolerant(sim: Simulation, source: str, command: Command) -> Outcome:
        try:
            return interpret(sim, source, command)
        except ParseError as error:
            note_unparsed(sim, language, source, error)
            return Outcome()

    return tolerant
