"""Running a file by its `#!` line or its extension."""

from __future__ import annotations

import ntpath
import os
import re
from dataclasses import replace

from handrail.effects.command import Command, Outcome, known
from handrail.effects.simulation import Simulation
from handrail.model import Language
from handrail.paths import within

LANGUAGES: dict[str, Language] = {
    **dict.fromkeys((".sh", ".bash"), "bash"),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"), "javascript"),
    **dict.fromkeys((".bat", ".cmd"), "cmd"),
    ".py": "python",
    ".ps1": "pwsh",
}

# What a package manager put there is known by its name, or not at all.
_PACKAGES = re.compile(r"^/(nix|snap|opt/homebrew)/|/(node_modules|\.?venv|site-packages|shims|Program Files[^/]*)/")
_PROGRAM_FOLDERS = ("bin", "sbin", "gnubin", "Scripts", "npm")
# Generated wrappers of build tools: long, and all about their own scratch files.
_WRAPPERS = ("configure", "config.status", "gradlew", "gradlew.bat", "mvnw", "mvnw.cmd", "libtool")


def is_installed(sim: Simulation, command: Command, path: str) -> bool:
    """Tell whether a file is likely the program that it is named for, which a project's own `./test` is not."""
    if path != command.argv[0] or not known(path):  # it was found on the PATH
        return True
    spelt = os.path.normpath(sim.disk.absolute(command.cwd, path))
    return _in_program_folder(spelt) or _in_package(spelt) or (ntpath.isabs(path) and not within(path, command.cwd))


def is_script(sim: Simulation, command: Command, path: str, *, familiar: bool) -> bool:
    """Tell whether the file that a command starts is to be read. `familiar` says that its name is a known program's."""
    node = sim.disk.find(command.cwd, path)
    if not node or not node.is_file:
        return False
    if node.content is not None and not familiar:
        return True
    spelt = os.path.normpath(sim.disk.absolute(command.cwd, path))
    if _in_package(spelt) or os.path.basename(spelt) in _WRAPPERS:
        return False
    on_path = path != command.argv[0]
    if not within(spelt, command.cwd) and (on_path or (familiar and _in_program_folder(spelt))):
        return False
    if not familiar:
        return True
    text = node.reader()()
    return known(text[:1]) and "\0" not in text


def run_file(sim: Simulation, command: Command) -> Outcome:
    """Follow the file that `command.argv[0]` names, as the system would start it."""
    node = sim.disk.find(command.cwd, command.argv[0])
    text = node.reader()() if node else ""
    first_line = text[:256].partition("\n")[0]
    if first_line.startswith("#!") and known(first_line) and first_line[2:].split():
        return sim.run(replace(command, argv=(*first_line[2:].split(), *command.argv)))
    if "\0" in text:
        return sim.opaque(command)
    if command.argv[0].endswith(".zsh"):
        return sim.run(replace(command, argv=("zsh", *command.argv)))
    return sim.run_script(LANGUAGES.get(os.path.splitext(command.argv[0])[1].lower(), "bash"), command)


def _in_program_folder(path: str) -> bool:
    return os.path.basename(os.path.dirname(path)) in _PROGRAM_FOLDERS


def _in_package(path: str) -> bool:
    return bool(_PACKAGES.search(path.replace(os.sep, "/")))
