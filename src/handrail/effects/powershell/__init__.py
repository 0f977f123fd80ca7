"""Following PowerShell, by running it on values that may be only partly known."""

from contextlib import suppress

from msgspec.structs import replace

from handrail.effects.command import Command, Outcome
from handrail.effects.powershell.arguments import from_words
from handrail.effects.powershell.blocks import run_file
from handrail.effects.powershell.impact import Impact
from handrail.effects.powershell.pipelines import impact_of
from handrail.effects.powershell.session import FlowControl, Runspace
from handrail.effects.powershell.statements import run_statement
from handrail.effects.simulation import Simulation
from handrail.syntax.powershell import parse


def interpret(sim: Simulation, source: str, command: Command) -> Outcome:
    session, script = Runspace(sim, command, run_statement), parse(source)
    # The last statements are left out if they change no file, since nothing could use what they work out.
    cut = len(script.end)
    while cut and impact_of(session, script.end[cut - 1]) < Impact.WORLD:
        cut -= 1
    with suppress(FlowControl):
        run_file(session, replace(script, end=script.end[:cut]), command.argv[0], from_words(command.args), None)
        if impact_of(session, script.end[cut:]) is Impact.WORLD:  # a function has taken a cmdlet's name meanwhile
            session.run(script.end[cut:], None)
    return Outcome(cwd=session.cwd)
