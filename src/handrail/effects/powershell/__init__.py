"""Following PowerShell, by running it on values that may be only partly known."""

from contextlib import suppress

from handrail.effects.command import Command, Outcome
from handrail.effects.powershell.arguments import from_words
from handrail.effects.powershell.blocks import run_file
from handrail.effects.powershell.pipelines import reach_of
from handrail.effects.powershell.reach import Reach
from handrail.effects.powershell.session import Leaving, Session
from handrail.effects.powershell.statements import run_statement
from handrail.effects.scene import Scene
from handrail.syntax.powershell import parse


def interpret(scene: Scene, source: str, command: Command) -> Outcome:
    session, script = Session(scene, command, run_statement), parse(source)
    statements = list(script.end)
    while statements and reach_of(session, statements[-1]) < Reach.WORLD:
        statements.pop()  # nothing comes after it that could use what it works out
    with suppress(Leaving):
        run_file(session, script._replace(end=tuple(statements)), command.argv[0], from_words(command.args), None)
    return Outcome(cwd=session.cwd)
