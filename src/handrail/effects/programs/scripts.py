"""Running a file by its `#!` line or its extension."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from handrail.effects.command import Command, Outcome, known
from handrail.effects.disk import Kind
from handrail.effects.simulation import Simulation
from handrail.model import Language
from handrail.paths import within

LANGUAGES: dict[str, Language] = {
    **dict.fromkeys((".sh", ".bash", ".zsh"), "bash"),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"), "javascript"),
    **dict.fromkeys((".bat", ".cmd"), "cmd"),
    ".py": "python",
    ".ps1": "pwsh",
}

# What a package manager or the system put there is known by its name, or not at all.
_INSTALLED = re.compile(
    r"^/(usr|s?bin|opt/homebrew|nix|snap)/|/(node_modules|\.?venv|site-packages|shims|Program Files[^/]*)/"
)
_PROGRAM_FOLDERS = ("bin", "sbin", "Scripts", "npm")
# Generated wrappers of build tools: long, and all about their own scratch files.
_WRAPPERS = ("configure", "config.status", "gradlew", "gradlew.bat", "mvnw", "mvnw.cmd", "libtool")


def locate(sim: Simulation, command: Command, *, familiar: bool) -> Command | None:
    """Return the command with the path of its script, unless it names an installed program.

    `familiar` says that a program of that name is known, so that the file may well be that program.
    """
    spelt = command.argv[0]
    if os.path.dirname(spelt):
        return command if _is_script(sim, command.cwd, spelt, familiar) else None
    for folder in () if familiar else command.env.get("PATH", "").split(os.pathsep):
        sim.step(4)
        name = os.path.join(folder, spelt)
        if (sim.changes or within(os.path.join(command.cwd, folder), command.cwd)) and (
            node := sim.disk.find(command.cwd, name)
        ):
            own = node.content is not None or within(sim.disk.locate(command.cwd, name), command.cwd)
            found = own and _is_script(sim, command.cwd, name, familiar)
            return replace(command, argv=(name, *command.args)) if found else None
    return None


def run_file(sim: Simulation, command: Command) -> Outcome:
    """Follow the file that `command.argv[0]` names, as the system would start it."""
    node = sim.disk.find(command.cwd, command.argv[0])
    text = node.reader()() if node else ""
    first_line = text[:256].partition("\n")[0]
    if first_line.startswith("#!") and known(first_line) and first_line[2:].split():
        return sim.run(replace(command, argv=(*first_line[2:].split(), *command.argv)))
    if "\0" in text:
        return sim.opaque(command)
    return sim.run_script(LANGUAGES.get(os.path.splitext(command.argv[0])[1].lower(), "bash"), command)


def _is_script(sim: Simulation, cwd: str, name: str, familiar: bool) -> bool:
    node = sim.disk.find(cwd, name)
    if not node or node.kind is not Kind.FILE:
        return False
    if node.content is not None and not familiar:
        return True
    path = os.path.normpath(sim.disk.absolute(cwd, name))
    if _INSTALLED.search(path.replace(os.sep, "/")) or os.path.basename(path) in _WRAPPERS:
        return False
    if not familiar:
        return True
    if os.path.basename(os.path.dirname(path)) in _PROGRAM_FOLDERS and not within(path, cwd):
        return False
    text = node.reader()()
    return known(text[:1]) and "\0" not in text
