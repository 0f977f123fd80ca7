"""Programs that print a name or a value, which a substitution may turn into a path."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import replace
from itertools import pairwise

from handrail.effects.command import UNKNOWN, Command, Outcome, known, stream
from handrail.effects.options import ANY, parse
from handrail.effects.programs.lookup import find_program, program_name
from handrail.effects.programs.streams import FAILED, SUCCEEDED, joined, lazy, number
from handrail.effects.simulation import Program, Simulation

MAX_SEQUENCE = 10_000


def builtin(sim: Simulation, command: Command) -> Outcome:
    """The programs that behave like the bash builtin of the same name, as `xargs echo` reaches them."""
    name = program_name(command.argv[0])
    return replace(sim.interpret("bash", f'{shlex.quote(name)} "$@"', command), cwd=None)


def basename(sim: Simulation, command: Command) -> Outcome:
    options = parse(command.args, "-s --suffix")
    names, suffix = options.operands, options.value("-s", "--suffix") or ""
    if not options.has("-a", "-s", "--multiple", "--suffix"):
        names, suffix = names[:1], "".join(names[1:2])
    bases = [os.path.basename(name.rstrip("/")) or name[:1] for name in names]
    return _prints([base.removesuffix(suffix) or base if known(suffix) else UNKNOWN for base in bases])


def dirname(sim: Simulation, command: Command) -> Outcome:
    def folder(name: str) -> str:
        above, last = os.path.split(name.rstrip("/") or name)
        return above or "." if known(last) else os.path.join(above, UNKNOWN)

    return _prints([folder(name) for name in parse(command.args).operands])


def realpath(sim: Simulation, command: Command) -> Outcome:
    options, disk = parse(command.args, "--relative-to --relative-base"), sim.disk
    if options.has("--relative-to", "--relative-base"):
        return Outcome()
    paths = []
    for name in options.operands:
        spelt = disk.absolute(command.cwd, name)
        if not known(spelt):
            paths.append(disk.anchored(command.cwd, name))
            continue
        path = os.path.normpath(spelt) if options.has("-s", "--no-symlinks") else disk.locate(command.cwd, name)
        needed = path if options.has("-e", "--canonicalize-existing") else os.path.dirname(path)
        if name and (options.has("-m", "--canonicalize-missing") or disk.at(needed) or not sim.exact):
            paths.append(path)
    return replace(_prints(paths), ok=len(paths) == len(options.operands) and (sim.exact or None))


def readlink(sim: Simulation, command: Command) -> Outcome:
    options = parse(command.args)
    if options.has("-f", "-e", "-m", "--canonicalize", "--canonicalize-existing", "--canonicalize-missing"):
        return realpath(sim, command)
    nodes = [sim.disk.find(command.cwd, name, follow=False) for name in options.operands]
    if not all(nodes):
        return Outcome()
    return _prints([node.target for node in nodes if node and node.is_link])


def seq(sim: Simulation, command: Command) -> Outcome:
    sim.options(command, ANY)
    padded = "-w" in command.args
    given = [number(arg) for arg in command.args if arg != "-w"]
    numbers = [value for value in given if value is not None]
    if numbers != given or not 1 <= len(numbers) <= 3 or numbers[1:-1] == [0]:
        return Outcome()
    *before, last = numbers
    first, step = (*before, 1, 1)[:2]
    values = range(first, last + (1 if step > 0 else -1), step)
    width = max(map(len, (arg for arg in command.args if arg != "-w"))) if padded else 0
    if len(values) > MAX_SEQUENCE:
        return Outcome(True)
    return Outcome(True, lazy(lambda: joined(str(value).zfill(width) for value in values)))


def date(sim: Simulation, command: Command) -> Outcome:
    """The time is not known, but how a year or a timestamp starts is, and so a name made from one is never empty."""
    sim.options(command, ANY)
    layout = next((arg[1:] for arg in command.args if arg.startswith("+")), UNKNOWN)
    starts = {"%Y": "2", "%F": "2", "%s": "1"}
    text = re.sub(r"%[-_^:\d]*.", lambda field: starts.get(field[0], "") + UNKNOWN, layout)
    return Outcome(output=stream(text + "\n"))


def random_name(sim: Simulation, command: Command) -> Outcome:
    """A name that nothing has yet, so that what is made under it counts as the call's own."""
    stand_in = f"XXXXXXXX{sim.steps}\n"

    def output() -> str:
        sim.gap("a random name is not known")
        return stand_in

    return Outcome(True, output)


def openssl(sim: Simulation, command: Command) -> Outcome:
    sim.options(command, ANY)
    written = [value for flag, value in pairwise(command.args) if flag in ("-out", "-keyout") and value != "-"]
    for name in written:
        sim.write(command.cwd, name)
    return random_name(sim, command) if command.args[:1] == ("rand",) and not written else sim.opaque(command)


def which(sim: Simulation, command: Command) -> Outcome:
    def found(name: str) -> str:
        return find_program(sim, replace(command, argv=(name,))) or f"{UNKNOWN}/{name}"

    return Outcome(output=lazy(lambda: joined(map(found, parse(command.args).operands))))


def printenv(sim: Simulation, command: Command) -> Outcome:
    return Outcome(output=stream(joined(command.env.get(name, UNKNOWN) for name in command.args) or UNKNOWN))


def whoami(sim: Simulation, command: Command) -> Outcome:
    return _prints([sim.locations.env.get("USER", UNKNOWN)])


def _prints(items: list[str]) -> Outcome:
    return Outcome(True, stream(joined(items))) if items else FAILED


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("echo", "printf", "pwd", "test", "["), builtin),
    **dict.fromkeys(("true", "sleep", "sync"), lambda sim, command: SUCCEEDED),
    "false": lambda sim, command: FAILED,
    "basename": basename,
    "dirname": dirname,
    "realpath": realpath,
    "readlink": readlink,
    "seq": seq,
    "date": date,
    "uuidgen": random_name,
    "openssl": openssl,
    "which": which,
    "printenv": printenv,
    "whoami": whoami,
}
