"""Copying from another machine or a cloud store, whose content is not known."""

from __future__ import annotations

from dataclasses import dataclass, replace

from handrail.effects.command import Command, Outcome, wildcards_unknown
from handrail.effects.options import parse
from handrail.effects.programs.copying import inside
from handrail.effects.programs.syncing import REMOTE
from handrail.effects.simulation import Program, Simulation
from handrail.model import Op


def scp(sim: Simulation, command: Command) -> Outcome:
    options, cwd = sim.options(command, "-46BCpqrv", "-c -F -i -J -l -o -P -S"), command.cwd
    *sources, destination = options.operands or ("",)
    if REMOTE.match(destination):
        return Outcome()
    for source in sources:
        if not REMOTE.match(source):
            sim.run(replace(command, argv=("cp", "-RL" if options.has("-r") else "-L", "--", source, destination)))
            continue
        sim.gap("what is copied from another machine is not known")
        name = wildcards_unknown(source.partition(":")[2])
        target = inside(destination, name) if sim.disk.is_folder(cwd, destination) else destination
        if sim.disk.is_folder(cwd, target):
            sim.bound(Op.OVERWRITE, cwd, target)
        else:
            sim.write(cwd, target)
    return Outcome()


@dataclass(frozen=True, slots=True)
class Mirror:
    """A client whose subcommand makes one folder like another, as rsync does."""

    subcommand: str
    deleting: str = ""  # the options that make it delete what the source lacks; always, if there are none

    def __call__(self, sim: Simulation, command: Command) -> Outcome:
        options = parse(command.args, "-x --exclude --include --profile --region --endpoint-url --config --transfers")
        *words, source, destination = ("", "", *options.operands)
        if words[-1:] == [self.subcommand] and not options.has("-n", "--dry-run", "--dryrun"):
            deletes = not self.deleting or options.has(*self.deleting.split())
            excluded = (f"--exclude={pattern}" for pattern in options.values("--exclude"))
            argv = ("rsync", "-r", *(["--delete"] if deletes else []), *excluded, "--", source + "/", destination)
            sim.run(replace(command, argv=argv))
        return sim.opaque(command)


PROGRAMS: dict[str, Program] = {
    "scp": scp,
    "rclone": Mirror("sync"),
    "aws": Mirror("sync", "--delete"),
    "gsutil": Mirror("rsync", "-d"),
}
