"""Programs that make files, fill them, or change their modes."""

from __future__ import annotations

import os
import sys

from handrail.effects.command import NOTHING, UNKNOWN, UNKNOWN_STREAM, Command, Outcome, known, stream
from handrail.effects.disk import NodeKind
from handrail.effects.logic import all_of, may_fail
from handrail.effects.options import parse
from handrail.effects.programs.streams import FAILED, content, number, quiet
from handrail.effects.simulation import Program, Simulation
from handrail.model import Op


def mkdir(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, "-pv --parents --verbose", "-m --mode")
    parents = options.has("-p", "--parents") or command.argv[0].endswith("mkdirp")
    return quiet([sim.make_folder(command.cwd, name, parents=parents) for name in options.operands])


def touch(sim: Simulation, command: Command) -> Outcome:
    options, cwd = sim.options(command, "-acm --no-create", "-d -r -t --date --reference"), command.cwd
    results = []
    for name in options.operands:
        if sim.may_exist(cwd, name):
            results.append(sim.chmod(cwd, name))
        elif not options.has("-c", "--no-create"):
            results.append(sim.write(cwd, name, NOTHING))
    return quiet(results)


def mktemp(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, "-dqtu --directory --dry-run --quiet --tmpdir", "-p --suffix")
    template = options.first()
    folder = os.path.dirname(template)
    if not template or options.has("-t", "-p", "--tmpdir"):
        default = command.env.get("TMPDIR") or sim.disk.temporary
        folder = os.path.join(options.value("-p", "--tmpdir") or default, folder)
    if not sim.disk.is_known(command.cwd, folder):
        folder = sim.disk.temporary  # wherever it is, the name is a fresh one
    too_short = template and known(template) and "XXX" not in template and sys.platform != "darwin"
    if too_short or len(options.operands) > 1 or not _takes_files(sim, command.cwd, folder or "."):
        return FAILED
    kind = NodeKind.FOLDER if options.has("-d", "--directory") else NodeKind.FILE
    path = sim.make_temporary(sim.disk.locate(command.cwd, folder), kind=kind)
    if options.has("-u", "--dry-run"):
        sim.disk.put(path, None)
    return Outcome(True, stream(path + "\n"))


def _takes_files(sim: Simulation, cwd: str, folder: str) -> bool:
    node = sim.disk.find(cwd, folder)
    return bool(node and node.is_folder and node.is_writable())


def truncate(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, "-c --no-create", "-s -r -l -o --size --reference --length --offset")
    cwd = command.cwd
    names = [name for name in options.operands if sim.may_exist(cwd, name) or not options.has("-c", "--no-create")]
    if options.value("-s", "--size") == "0":
        return quiet([sim.write(cwd, name, NOTHING) for name in names])
    return quiet([sim.write(cwd, name, op=Op.MODIFY) for name in names])


def tee(sim: Simulation, command: Command) -> Outcome:
    options, text = sim.options(command, "-aip --append"), command.stdin or NOTHING
    write = sim.append if options.has("-a", "--append") else sim.write
    return Outcome(all_of([write(command.cwd, name, text) for name in options.operands]), text)


def sponge(sim: Simulation, command: Command) -> Outcome:
    return Outcome(tee(sim, command).ok, NOTHING if parse(command.args).operands else command.stdin or NOTHING)


def dd(sim: Simulation, command: Command) -> Outcome:
    given = dict(arg.partition("=")[::2] for arg in command.args)
    whole = given.keys() <= {"if", "of", "bs", "status"}
    text = content(sim, command, given.get("if", "-")) if whole else UNKNOWN_STREAM
    if not all(map(known, given)):
        sim.gap("an operand of dd is not known")
    if "of" not in given:
        return Outcome(output=text)
    target = given["of"]
    if target.startswith("~/"):  # bash expands it there, as in an assignment
        target = sim.locations.expand(target)
    op = Op.MODIFY if "notrunc" in given.get("conv", "") else Op.OVERWRITE
    return Outcome(may_fail(sim.write(command.cwd, target, text, op)), NOTHING)


def split(sim: Simulation, command: Command) -> Outcome:
    options = parse(command.args, "-a -b -C -l -n -t --bytes --lines --number --suffix-length --additional-suffix")
    prefix = options.operands[1] if len(options.operands) > 1 else "x"
    if options.has("--filter"):
        return sim.opaque(command)
    sim.gap("the names of the pieces that split makes are not known")
    length = min(number(options.value("-a", "--suffix-length")) or 2, 99)
    first = ("0" if options.has("-d", "-x", "--numeric-suffixes") else "a") * length
    sim.write(command.cwd, prefix + first + (options.value("--additional-suffix") or ""))
    sim.write(command.cwd, prefix + first[:-1] + UNKNOWN)
    return Outcome()


def chmod(sim: Simulation, command: Command) -> Outcome:
    """chmod, chown and the like: a mode or an owner, then the files."""
    # A mode such as `-x` looks like an option.
    args = [arg.replace("-", "a-", 1) if arg[:1] == "-" and arg[1:2] in set("rwxXsti") else arg for arg in command.args]
    options = sim.options(command, "-cfRv --changes --quiet --recursive --verbose", "--reference --from", args=args)
    names = options.operands[0 if options.has("--reference") else 1 :]
    recursive = options.has("-R", "--recursive")
    return quiet([may_fail(sim.chmod(command.cwd, name, recursive=recursive)) for name in names])


def ssh_keygen(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, "-ABeHilLoqvy", "-a -b -C -E -f -F -I -m -n -N -O -P -R -s -t -V -Y")
    if options.has("-l", "-y", "-F", "-B", "-e", "-i", "-L"):
        return Outcome()
    if options.has("-s", "-Y", "-A"):
        return sim.opaque(command)
    hosts = options.has("-R", "-H")
    usual = "known_hosts" if hosts else f"id_{options.value('-t') or 'ed25519'}"
    name = options.value("-f") or os.path.join(sim.locations.home, ".ssh", usual)
    for ending in ("", ".old" if hosts else ".pub"):
        sim.write(command.cwd, name + ending, parents=not options.has("-f"))
    return Outcome()


def mkfifo(sim: Simulation, command: Command) -> Outcome:
    names = sim.options(command, "", "-m --mode").operands
    return quiet([not sim.disk.find(command.cwd, name) and sim.write(command.cwd, name) for name in names])


PROGRAMS: dict[str, Program] = {
    "mkdir": mkdir,
    "mkdirp": mkdir,
    "touch": touch,
    "mktemp": mktemp,
    "mkfifo": mkfifo,
    "truncate": truncate,
    "fallocate": truncate,
    "tee": tee,
    "sponge": sponge,
    "dd": dd,
    "split": split,
    "ssh-keygen": ssh_keygen,
    **dict.fromkeys(("chmod", "chown", "chgrp", "chattr", "chflags"), chmod),
}
