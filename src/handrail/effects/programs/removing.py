"""Programs that delete: rm and its relatives, trash cans, and formatting."""

from __future__ import annotations

import os
import sys
from contextlib import nullcontext

from handrail.effects.command import Command, Outcome, known
from handrail.effects.disk import Kind
from handrail.effects.globs import glob
from handrail.effects.options import Options, parse
from handrail.effects.programs.streams import FAILED, quiet
from handrail.effects.scene import Program, Scene
from handrail.model import Worry


def rm(scene: Scene, command: Command) -> Outcome:
    options = parse(command.args)
    # The rm of a Mac takes whatever follows an operand for a file.
    if options.has("--help", "--version") and sys.platform != "darwin":
        return Outcome()
    with scene.unsure() if options.has("-i", "-I", "--interactive") else nullcontext():
        outcome = quiet([_remove(scene, command.cwd, name, options) for name in options.operands])
    return outcome if options.operands or options.has("-f", "--force") else FAILED


def _remove(scene: Scene, cwd: str, name: str, options: Options) -> bool | None:
    if os.path.basename(name.rstrip("/")) in (".", ".."):
        return False
    recursive = options.has("-r", "-R", "--recursive")
    kind = scene.disk.kind(cwd, name, follow=False)
    if kind is Kind.FOLDER and not recursive and options.has("-d", "--dir"):
        return scene.delete_empty_folder(cwd, name)
    done = scene.delete(cwd, name, recursive=recursive)
    missing = (kind is None or (kind is not Kind.FOLDER and name.endswith("/"))) and known(
        scene.disk.absolute(cwd, name)
    )
    return True if missing and options.has("-f", "--force") else done


def rmdir(scene: Scene, command: Command) -> Outcome:
    options = parse(command.args)
    results = []
    for operand in options.operands:
        name = operand.rstrip("/")
        results.append(scene.delete_empty_folder(command.cwd, name))
        while results[-1] and options.has("-p", "--parents") and (name := os.path.dirname(name).rstrip("/")):
            results.append(scene.delete_empty_folder(command.cwd, name))
    return quiet(() if options.has("--ignore-fail-on-non-empty") else results)


def unlink(scene: Scene, command: Command) -> Outcome:
    return quiet([scene.delete(command.cwd, name) for name in parse(command.args).operands])


def shred(scene: Scene, command: Command) -> Outcome:
    options = parse(command.args, "-n -s --iterations --size --random-source")
    for name in options.operands:
        if scene.may_exist(command.cwd, name):
            scene.write(command.cwd, name)
            if options.has("-u", "--remove"):
                scene.delete(command.cwd, name)
    return Outcome()


def trash(scene: Scene, command: Command) -> Outcome:
    """Put things in the desktop's trash, which is a move: the person can take them out again."""
    for name in parse(command.args, "--trash-dir").operands:
        if scene.may_exist(command.cwd, name):
            can = scene.make_temporary(kind=Kind.FOLDER)
            scene.move(command.cwd, name, os.path.join(can, "item"))
    return Outcome()


def empty_trash(scene: Scene, command: Command) -> Outcome:
    if not parse(command.args).has("--dry-run"):
        data = command.env.get("XDG_DATA_HOME") or os.path.join(scene.locations.home, ".local", "share")
        scene.delete(command.cwd, os.path.join(data, "Trash", "files"), recursive=True)
    return Outcome()


def gio(scene: Scene, command: Command) -> Outcome:
    action, rest = "".join(command.args[:1]), command.args[1:]
    if action == "trash" and {"--list", "--restore"}.isdisjoint(rest):
        program = "trash-empty" if "--empty" in rest else "trash"
    else:
        program = {"remove": "rm", "move": "mv", "copy": "cp"}.get(action, "")
    if not program:
        return scene.opaque(command)
    return scene.run(Command((program, *parse(rest).operands), command.cwd, command.env))


def rimraf(scene: Scene, command: Command) -> Outcome:
    """The Node deleters, which expand patterns themselves; one that starts with `!` spares its matches."""
    options = parse(command.args, "--cwd --impl --tmp --max-retries")
    if options.has("-d", "--dry-run", "-h", "--help"):
        return Outcome()
    cwd = scene.disk.absolute(command.cwd, options.value("--cwd") or "")

    def matches(pattern: str) -> list[str]:
        literal = not known(cwd + pattern) or options.has("-G", "--no-glob") or scene.may_exist(cwd, pattern)
        return [pattern] if literal else glob(scene.disk, cwd, pattern, recursive=True)

    spared = {name for pattern in options.operands if pattern.startswith("!") for name in matches(pattern[1:])}
    for pattern in options.operands:
        for name in matches(pattern):
            if name not in spared:
                scene.delete(cwd, name, recursive=True)
    return Outcome()


def format_device(scene: Scene, command: Command) -> Outcome:
    options = parse(command.args, "-t -L -b -U -o -O -E --type")
    wipefs = "wipefs" in command.argv[0]
    if options.has("--no-act") or (wipefs and (options.has("-n") or not options.has("-a", "--all", "-o", "--offset"))):
        return Outcome()
    for name in options.operands:
        if name.startswith("/dev/") or not known(name):
            scene.concern(Worry.UNSEEN, f"it erases the device {name}")
        elif scene.may_exist(command.cwd, name):
            scene.write(command.cwd, name)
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
