"""Following bash text as bash would run it.

Where it cannot be told which way the shell goes, it is followed both ways: each such branch has a `Shell`
of its own, and all of them play on one simulation.
"""

from handrail.effects.bash.branches import common_status, ok_of
from handrail.effects.bash.flow import follow
from handrail.effects.bash.shell import ShellProcess, start
from handrail.effects.bash.streams import Sink
from handrail.effects.bash.subshells import finish, follow_text
from handrail.effects.command import Command, Outcome
from handrail.effects.simulation import Simulation


def interpret(sim: Simulation, source: str, command: Command) -> Outcome:
    if sim.zsh:  # its ways to say `>>` and `>|`
        source = source.replace(">>!", ">>").replace(">!", ">|")
    output = Sink(0)
    shell = start(ShellProcess(sim, follow, alone=sim.outermost), command, output)
    ended = finish(follow_text(shell, source))
    likeliest = min(ended, key=lambda branch: (bool(branch.halt), branch.status != 0))
    return Outcome(ok_of(common_status(ended)), output.read, likeliest.cwd)
