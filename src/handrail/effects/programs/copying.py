"""Programs that put sources at a destination: mv, cp, ln and install."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from dataclasses import replace

from handrail.effects.command import UNKNOWN, Command, Outcome, known
from handrail.effects.disk import NodeKind
from handrail.effects.options import Options
from handrail.effects.programs.streams import FAILED, quiet
from handrail.effects.simulation import Program, Simulation

_REPLACING = ("-f", "--force", "-i", "--interactive")
_VALUED = "-t -S --target-directory --suffix"
_FLAGS = "-bfinTuv --backup --force --interactive --no-clobber --no-target-directory --update --verbose"
_CP_FLAGS = (
    f"{_FLAGS} -adHLpPrRs --archive --dereference --no-dereference --parents --preserve --no-preserve --recursive"
    " --reflink --remove-destination --symbolic-link"
)
_LN_FLAGS = "-bfhinrsTv --backup --force --no-dereference --no-target-directory --relative --symbolic --verbose"
_INSTALL_FLAGS = "-bcdDpTv --backup --directory --no-target-directory --preserve-timestamps --verbose"

Put = Callable[[str, str], bool | None]


def mv(sim: Simulation, command: Command) -> Outcome:
    options, cwd = sim.options(command, _FLAGS, _VALUED), command.cwd

    def move(source: str, destination: str) -> bool | None:
        if os.path.basename(source.rstrip("/")) in (".", ".."):
            return False
        return _replace(sim, cwd, options, source, destination, lambda a, b: sim.move(cwd, a, b))

    return _place_all(sim, cwd, options, move)


def cp(sim: Simulation, command: Command) -> Outcome:
    options, cwd = sim.options(command, _CP_FLAGS, _VALUED), command.cwd
    if sys.platform == "darwin" and os.path.basename(command.argv[0]) == "cp":
        options = _as_on_macos(sim, command, options)
    recursive = options.has("-r", "-R", "-a", "--recursive", "--archive")
    follow = options.has("-L", "-H", "--dereference") or not (recursive or options.has("-P", "-d", "--no-dereference"))
    careful = _keeps(options) or options.has("-b", "--backup", "--remove-destination")

    def put(source: str, destination: str) -> bool | None:
        if options.has("-s", "--symbolic-link"):
            return sim.link(cwd, destination, source)
        if options.has("--remove-destination"):
            sim.unlink_for_writing(cwd, destination)
        return sim.copy(cwd, source, destination, follow=follow)

    def copy(source: str, destination: str) -> bool | None:
        node = sim.disk.find(cwd, source, follow=follow)
        if node and (node is sim.disk.find(cwd, destination) or (node.is_folder and not recursive)):
            return False
        if options.has("--parents"):
            sim.make_folder(cwd, os.path.dirname(destination), parents=True)
        if careful and node and node.is_folder and sim.disk.is_folder(cwd, destination):
            names = [entry.name for entry in node.entries()]
            return quiet([copy(os.path.join(source, name), os.path.join(destination, name)) for name in names]).ok
        return _replace(sim, cwd, options, source, destination, put)

    return _place_all(sim, cwd, options, copy)


def _as_on_macos(sim: Simulation, command: Command, options: Options) -> Options:
    """There `cp -R src/ dst` copies what `src` holds, as `src/.` does everywhere."""
    sources = [name + "." if name.endswith("/") else name for name in options.operands[:-1]]
    if sources != list(options.operands[:-1]):
        sim.doubt(command, "GNU's cp and that of macOS differ over a source that ends in a slash")
    return replace(options, operands=(*sources, *options.operands[-1:]))


def ln(sim: Simulation, command: Command) -> Outcome:
    options, cwd = sim.options(command, _LN_FLAGS, _VALUED), command.cwd
    follow = not options.has("-n", "-h", "--no-dereference")
    here = (".",) if len(options.operands) == 1 and not options.has("-t", "--target-directory") else ()
    # To the others `-n` means that nothing is replaced.
    options = Options(tuple(flag for flag in options.flags if flag[0] != "-n"), options.operands + here)

    def put(source: str, destination: str) -> bool | None:
        if options.has("-s", "--symbolic"):
            target = sim.disk.absolute(cwd, source) if options.has("-r", "--relative") else source
            return sim.link(cwd, destination, target)
        return sim.hard_link(cwd, source, destination)

    def link(source: str, destination: str) -> bool | None:
        if options.has("-f", "--force", "-i", "-b", "--backup"):
            return _replace(sim, cwd, options, source, destination, put)
        return False if sim.disk.find(cwd, destination, follow=False) else put(source, destination)

    return _place_all(sim, cwd, options, link, follow=follow)


def install(sim: Simulation, command: Command) -> Outcome:
    options, cwd = sim.options(command, _INSTALL_FLAGS, f"{_VALUED} -m -o -g --mode --owner --group"), command.cwd
    if options.has("-d", "--directory"):
        return quiet([sim.make_folder(cwd, name, parents=True) for name in options.operands])
    if options.has("-D") and options.operands:
        folder = options.value("-t", "--target-directory") or os.path.dirname(options.operands[-1])
        sim.make_folder(cwd, folder or ".", parents=True)

    def put(source: str, destination: str) -> bool | None:
        if sim.disk.is_folder(cwd, source):
            return False
        sim.unlink_for_writing(cwd, destination)
        return sim.copy(cwd, source, destination)

    return _place_all(sim, cwd, options, lambda a, b: _replace(sim, cwd, options, a, b, put))


def inside(folder: str, source: str) -> str:
    """Return where a source lands in a folder. `dir/.` lands on the folder itself."""
    name = os.path.basename(source.rstrip("/" + os.sep))
    return os.path.join(folder, "." if name == ".." else name)


def _place_all(sim: Simulation, cwd: str, options: Options, put: Put, *, follow: bool = True) -> Outcome:
    """Apply the rule that they all share: sources go inside a destination that is a folder."""
    sources = list(options.operands)
    folder = options.value("-t", "--target-directory")
    if folder is None:
        if len(sources) == 1 and not known(sources[0]):
            sources.append(UNKNOWN)
        if len(sources) < 2:
            return FAILED
        folder = sources.pop()
        if len(sources) == 1 and _is_final_name(sim, cwd, options, sources[0], folder, follow):
            return quiet([put(sources[0], folder)])
    kind = sim.disk.kind(cwd, folder)
    if kind is not NodeKind.FOLDER and (kind or not sim.may_exist(cwd, folder, in_doubt=True)):
        return FAILED
    if kind and len(sources) > 1:  # it is opened once, and a link that leads to it may be among the sources
        folder = sim.disk.locate(cwd, folder)
    if options.has("--parents"):
        return quiet([put(source, os.path.join(folder, source.lstrip("/"))) for source in sources])
    return quiet([put(source, inside(folder, source)) for source in sources])


def _is_final_name(sim: Simulation, cwd: str, options: Options, source: str, destination: str, follow: bool) -> bool:
    if options.has("-T", "--no-target-directory"):
        return True
    if sim.disk.is_folder(cwd, destination, follow=follow):
        return False
    return not destination.endswith("/") or (known(destination) and sim.disk.is_folder(cwd, source))


def _keeps(options: Options) -> bool:
    """Tell whether files that exist are left alone."""
    return options.has("-n", "--no-clobber") or options.value("--update") in ("none", "none-fail")


def _replace(sim: Simulation, cwd: str, options: Options, source: str, destination: str, put: Put) -> bool | None:
    """Put one source in place, minding the options about what is there already."""
    if not sim.disk.find(cwd, destination, follow=False):
        return put(source, destination)
    # Of these options, the last one counts.
    given = [flag for flag, _ in options.flags if flag in ("-n", "--no-clobber", *_REPLACING)]
    if _keeps(options) and not (given and given[-1] in _REPLACING):
        return None
    if options.has("-b", "--backup") and options.value("--backup") not in ("none", "off"):
        sim.move(cwd, destination, _backup_name(sim, cwd, options, destination))
    maybe = _keeps(options) or options.has("-u", "--update", "-i", "--interactive")
    with sim.unsure(when=maybe):
        done = put(source, destination)
    return None if maybe else done


def _backup_name(sim: Simulation, cwd: str, options: Options, name: str) -> str:
    if options.value("--backup") not in ("numbered", "t"):
        return name + (options.value("-S", "--suffix") or "~")
    number = 1
    while sim.disk.find(cwd, f"{name}.~{number}~", follow=False):
        number += 1
    return f"{name}.~{number}~"


PROGRAMS: dict[str, Program] = {"mv": mv, "cp": cp, "ln": ln, "link": ln, "install": install}
