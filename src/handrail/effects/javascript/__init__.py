"""Following JavaScript and TypeScript, as Node, Deno and Bun run them."""

from __future__ import annotations

from handrail.effects.code.following import follow
from handrail.effects.command import Command, Outcome
from handrail.effects.javascript.language import JAVASCRIPT
from handrail.effects.javascript.modules import variables
from handrail.effects.simulation import Simulation


def interpret(sim: Simulation, source: str, command: Command) -> Outcome:
    is_script = sim.disk.find(command.cwd, command.argv[0]) is not None
    file = sim.disk.absolute(command.cwd, command.argv[0] if is_script else "[eval]")
    return follow(sim, JAVASCRIPT, source, command, lambda: variables(file, is_main=True))
