"""Programs that delete: rm and its relatives, trash cans, and formatting."""

from __future__ import annotations

import os
import sys

from handrail.effects.command import Command, Outcome, known
from handrail.effects.disk import NodeKind
from handrail.effects.globs import glob
from handrail.effects.options import Options, parse
from handrail.effects.programs.streams import FAILED, quiet
from handrail.effects.simulation import Program, Simulation
from handrail.model import Rule


def rm(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, "-dfiIrRv --dir --force --interactive --one-file-system --recursive --verbose")
    # The rm of a Mac takes whatever follows an operand for a file.
    if options.has("--help", "--version") and sys.platform != "darwin":
        return Outcome()
    with sim.unsure(when=options.has("-i", "-I", "--interactive")):
        outcome = quiet([_remove(sim, command.cwd, name, options) for name in options.operands])
    return outcome if options.operands or options.has("-f", "--force") else FAILED


def _remove(sim: Simulation, cwd: str, name: str, options: Options) -> bool | None:
    if os.path.basename(name.rstrip("/")) in (".", ".."):
        return False
    recursive = options.has("-r", "-R", "--recursive")
    kind = sim.disk.kind(cwd, name, follow=False)
    if kind is NodeKind.FOLDER and not recursive and options.has("-d", "--dir"):
        return sim.delete_empty_folder(cwd, name)
    done = sim.delete(cwd, name, recursive=recursive)
    missing = (kind is None or (kind is not NodeKind.FOLDER and name.endswith("/"))) and sim.disk.is_known(cwd, name)
    return True if missing and options.has("-f", "--force") else done


def rmdir(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, "-pv --ignore-fail-on-non-empty --parents --verbose")
    results = []
    for operand in options.operands:
        name = operand.rstrip("/")
        results.append(sim.delete_empty_folder(command.cwd, name))
        while results[-1] and options.has("-p", "--parents") and (name := os.path.dirname(name).rstrip("/")):
            results.append(sim.delete_empty_folder(command.cwd, name))
    return quiet(() if options.has("--ignore-fail-on-non-empty") else results)


def unlink(sim: Simulation, command: Command) -> Outcome:
    return quiet([sim.delete(command.cwd, name) for name in parse(command.args).operands])


def shred(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(
        command, "-fuvxz --force --remove --verbose --zero", "-n -s --iterations --size --random-source"
    )
    for name in options.operands:
        if sim.may_exist(command.cwd, name):
            sim.write(command.cwd, name)
            if options.has("-u", "--remove"):
                sim.delete(command.cwd, name)
    return Outcome()


def trash(sim: Simulation, command: Command) -> Outcome:
    """Put things in the desktop's trash, which is a move: the person can take them out again."""
    for name in sim.options(command, "-dfrRv", "--trash-dir").operands:
        if sim.may_exist(command.cwd, name):
            can = sim.make_temporary(kind=NodeKind.FOLDER)
            sim.move(command.cwd, name, os.path.join(can, "item"))
    return Outcome()


def empty_trash(sim: Simulation, command: Command) -> Outcome:
    if not sim.options(command, "-fv --dry-run").has("--dry-run"):
        data = command.env.get("XDG_DATA_HOME") or os.path.join(sim.locations.home, ".local", "share")
        sim.delete(command.cwd, os.path.join(data, "Trash", "files"), recursive=True)
    return Outcome()


def gio(sim: Simulation, command: Command) -> Outcome:
    action, rest = "".join(command.args[:1]), command.args[1:]
    if action == "trash" and {"--list", "--restore"}.isdisjoint(rest):
        program = "trash-empty" if "--empty" in rest else "trash"
    else:
        program = {"remove": "rm", "move": "mv", "copy": "cp"}.get(action, "")
    if not program:
        return sim.opaque(command)
    return sim.run(Command((program, *parse(rest).operands), command.cwd, command.env))


def rimraf(sim: Simulation, command: Command) -> Outcome:
    """The Node deleters, which expand patterns themselves; one that starts with `!` spares its matches."""
    options = sim.options(
        command, "-dfgGhv --dry-run --force --glob --no-glob --verbose", "--cwd --impl --tmp --max-retries"
    )
    if options.has("-d", "--dry-run", "-h", "--help"):
        return Outcome()
    cwd = sim.disk.absolute(command.cwd, options.value("--cwd") or "")

    def matches(pattern: str) -> list[str]:
        literal = not known(cwd + pattern) or options.has("-G", "--no-glob") or sim.may_exist(cwd, pattern)
        return [pattern] if literal else glob(sim.disk, cwd, pattern, recursive=True)

    spared = {name for pattern in options.operands if pattern.startswith("!") for name in matches(pattern[1:])}
    for pattern in options.operands:
        for name in matches(pattern):
            if name not in spared:
                sim.delete(cwd, name, recursive=True)
    return Outcome()


def format_device(sim: Simulation, command: Command) -> Outcome:
    options = sim.options(command, "-afFnq --all --force --no-act", "-t -L -b -U -o -O -E --type")
    wipefs = "wipefs" in command.argv[0]
    if options.has("--no-act") or (wipefs and (options.has("-n") or not options.has("-a", "--all", "-o", "--offset"))):
        return Outcome()
    for name in options.operands:
        if name.startswith("/dev/") or not known(name):
            sim.risk(Rule.UNSEEN, f"it erases the device {name}")
        elif sim.may_exist(command.cwd, name):
            sim.write(command.cwd, name)
    return Outcome()


_FILE_SYSTEMS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "vfat", "fat", "exfat", "ntfs", "f2fs", "msdos")

PROGRAMS: dict[str, Program] = {
    "rm": rm,
    "srm": rm,
    "rmdir": rmdir,
    "unlink": unlink,
    "shred": shred,
    "gio": gio,
    "trash-empty": empty_trash,
    **dict.fromkeys(("trash", "trash-put", "trash-cli", "gvfs-trash"), trash),
    **dict.fromkeys(("rimraf", "del-cli", "premove"), rimraf),
    **dict.fromkeys(("mkfs", "mke2fs", "mkswap", "wipefs", "blkdiscard"), format_device),
    **{f"mkfs.{kind}": format_device for kind in _FILE_SYSTEMS},
}
