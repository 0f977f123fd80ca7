"""Which program a name starts: the file that the system would find, and the name that it is known by."""

from __future__ import annotations

import os
import re

from handrail.effects.command import Command
from handrail.effects.simulation import Simulation

_SYSTEM_FOLDER = re.compile(
    r"(/usr(/local)?|/opt/(homebrew|local)|/snap|/nix/store/[^/]+|/run/current-system/sw|/home/linuxbrew/\.linuxbrew)?"
    r"/s?bin|(?i:[a-z]:/(windows|program files[^/]*)(/.*)?)"
)
_EXTENSION = re.compile(r"\.(exe|com|cmd|bat|ps1)$")
_ENDINGS = (".exe", ".cmd", ".bat", "") if os.name == "nt" else ("",)
_VERSIONED = re.compile(r"(pythonw?|pypy|ipython|pip|node|perl|ruby|php|lua|bash|zsh|ksh)-?\d+(\.\d+)*t?")
# Homebrew and the BSDs install GNU's tools with a `g` in front.
_GNU = re.compile(
    r"g(awk|basename|cat|chgrp|chmod|chown|cp|cut|date|dd|dirname|du|echo|env|find|grep|head|install|ln|ls|make|mkdir"
    r"|mktemp|mv|nice|nohup|patch|printf|readlink|realpath|rm|rmdir|sed|seq|shred|shuf|sort|split|stat|stdbuf|tac|tail"
    r"|tar|tee|time|timeout|touch|tr|truncate|uniq|unlink|wc|xargs)"
)


def program_name(spelt: str) -> str:
    """Return the name in the tables of a program that may be spelt `/usr/bin/python3.12`, `gsed` or `Git.exe`."""
    name = _EXTENSION.sub("", re.split(r"[\\/]", spelt)[-1].lower())
    other = _VERSIONED.fullmatch(name) or _GNU.fullmatch(name)
    return other[1] if other else name


def find_program(sim: Simulation, command: Command) -> str | None:
    """Return the path of the file that the command starts, or None if the PATH has none."""
    name, cwd = command.argv[0], command.cwd
    if os.path.dirname(name):
        return name
    search_path = command.env.get("PATH", "")
    if not search_path:
        return None
    key = (find_program, search_path, cwd, name)
    found: str | None = sim.memory.get(key)
    if not found or not sim.disk.is_file(cwd, found):
        folders = search_path.split(os.pathsep)
        paths = [os.path.join(folder or ".", name + end) for folder in folders for end in _ENDINGS]
        sim.step(len(paths))
        found = sim.memory[key] = next((path for path in paths if sim.disk.is_file(cwd, path)), None)
    return found


def is_system_program(sim: Simulation, cwd: str, path: str) -> bool:
    """Tell whether a file lies where the system keeps its programs, and the call has not written it."""
    node = sim.disk.find(cwd, path)
    if not sim.disk.is_known(cwd, path) or (node and (node.content or not node.original)):
        return False
    return bool(_SYSTEM_FOLDER.fullmatch(sim.disk.locate(cwd, os.path.dirname(path)).replace(os.sep, "/")))
