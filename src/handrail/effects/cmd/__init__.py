"""Following cmd.exe: command lines and batch files."""

from handrail.effects.cmd.console import Console
from handrail.effects.cmd.lines import run_text
from handrail.effects.command import Command, Outcome
from handrail.effects.simulation import Simulation


def interpret(sim: Simulation, source: str, command: Command) -> Outcome:
    console = Console(sim, dict(command.env), [command.cwd])
    is_batch = command.argv[0].lower().endswith((".bat", ".cmd"))
    outcome = run_text(console, source, command.argv if is_batch else ())
    return Outcome(outcome.ok, outcome.output, console.cwd)
