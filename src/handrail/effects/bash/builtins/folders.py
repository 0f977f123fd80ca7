"""Changing the working directory, which may fail."""

from __future__ import annotations

import os

from handrail.effects.bash.limits import DISK_STEPS, MAX_FOLDER_DEPTH
from handrail.effects.bash.shell import Branches, Shell
from handrail.effects.bash.text import plain, slashed
from handrail.effects.command import UNKNOWN, known, stream
from handrail.effects.logic import may_fail
from handrail.effects.options import parse
from handrail.errors import LimitError


def cd(shell: Shell, argv: list[str]) -> Branches:
    options = parse(argv[1:], stop_at_operand=True)
    if len(options.operands) > 1:
        return shell.ending(1)
    name = options.operands[0] if options.operands else shell.get("HOME")
    if name == "-":
        name = shell.get("OLDPWD")
        shell.print(stream(f"{plain(name or '')}\n"))
    return shell.ending(1) if name is None else _enter(shell, plain(name), physical=options.has("-P"))


def pushd(shell: Shell, argv: list[str]) -> Branches:
    args = [arg for arg in argv[1:] if arg != "--"]
    if args[0].startswith(("+", "-")) if args else not shell.stack:
        return _rotate(shell)
    if len(args) > 1:
        return shell.ending(1)
    name, rest = (plain(args[0]), shell.stack) if args else (shell.stack[0], shell.stack[1:])
    return _enter_with(shell, name, (_spelt(shell), *rest))


def popd(shell: Shell, argv: list[str]) -> Branches:
    return _rotate(shell) if argv[1:] or not shell.stack else _enter_with(shell, shell.stack[0], shell.stack[1:])


def pwd(shell: Shell, argv: list[str]) -> Branches:
    shell.print(stream(slashed(shell.cwd if "-P" in argv else _spelt(shell)) + "\n"))
    return shell.ending(0)


def note_folders(shell: Shell, argv: list[str]) -> None:
    """Keep track of the folders that this branch can surely enter, after it has run a program."""
    disk = shell.sim.disk
    if argv[0] == "mkdir":
        paths = (disk.absolute(shell.cwd, plain(name)) for name in argv[1:] if not name.startswith("-"))
        made = (path for path in paths if not known(path) or disk.is_folder(shell.cwd, path))
        shell.sim.step(len(shell.folders) // 50)
        shell.folders |= set(map(os.path.normpath, made))
    elif argv[0] in ("mv", "rm", "rmdir"):
        shell.folders = frozenset()
        if argv[0] == "mv" and known(shell.cwd) and not disk.find(shell.cwd, "."):
            shell.cwd = UNKNOWN  # the shell has gone along with its folder


def _spelt(shell: Shell) -> str:
    """Return the working directory as it was reached, through any links."""
    spelt = plain(shell.get("PWD") or "")
    same = spelt == shell.cwd or (os.path.isabs(spelt) and shell.sim.disk.locate(spelt, ".") == shell.cwd)
    return spelt if same else shell.cwd


def _enter_with(shell: Shell, name: str, stack: tuple[str, ...]) -> Branches:
    ended = _enter(shell, name)
    for branch in ended:
        if branch.status == 0:
            branch.stack = stack
            branch.print(stream(UNKNOWN + "\n"))
    return ended


def _rotate(shell: Shell) -> Branches:
    """Go to a folder on the stack that is not known. An earlier call in the same shell may have put it there."""
    shell.stack = (UNKNOWN,) * (len(shell.stack) + 1)
    return _enter(shell, UNKNOWN)


def _enter(shell: Shell, name: str, *, physical: bool = False) -> Branches:
    sim, disk, old = shell.sim, shell.sim.disk, _spelt(shell)
    sim.step(DISK_STEPS + len(old) // 2)
    ok: bool | None
    spelt = disk.anchored(old, name)
    if not known(spelt):
        cwd, ok = spelt, os.path.normpath(disk.absolute(shell.cwd, name)) in shell.folders or None
    else:
        # `..` takes a name off the path as it is spelt, if that leads anywhere.
        tidy = os.path.normpath(spelt)
        cwd = disk.locate(old, spelt if physical or not disk.find(old, tidy) else tidy)
        spelt = tidy if not physical and disk.locate(old, tidy) == cwd else cwd
        ok = _can_enter(shell, cwd, tidy)
        if ".." in name and not disk.find(old, name.partition("..")[0] or "."):
            ok = False if sim.exact else may_fail(ok)
    if shell.get("CDPATH") not in (UNKNOWN, None, ""):
        sim.gap("CDPATH is not followed")
    stayed = [] if ok else shell.fork().ending(1)
    if ok is False:
        return stayed
    if cwd.count(os.sep) > MAX_FOLDER_DEPTH:
        raise LimitError(f"it enters a folder more than {MAX_FOLDER_DEPTH} deep")
    shell.cwd = cwd
    shell.set("OLDPWD", slashed(old))
    shell.set("PWD", slashed(spelt))
    return shell.ending(0) + stayed


def _can_enter(shell: Shell, path: str, spelt: str) -> bool | None:
    sim = shell.sim
    if not (node := sim.disk.at(path)) or not node.is_folder:
        return False if sim.exact else spelt in shell.folders or None
    if node.source and not os.access(node.source, os.X_OK):
        return None
    inside = shell.cwd == path or shell.cwd.startswith(path + os.sep)
    return inside or spelt in shell.folders or not (sim.doubtful(path) or sim.doubtful(spelt)) or None
