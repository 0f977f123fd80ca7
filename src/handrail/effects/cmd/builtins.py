"""The commands that cmd.exe carries out itself. Each gets the text after its name."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from handrail.effects import drives
from handrail.effects.cmd.console import Console
from handrail.effects.command import NOTHING, UNKNOWN, Outcome, known, stream, wildcards_unknown
from handrail.effects.programs.streams import SUCCEEDED, quiet
from handrail.effects.simulation import Simulation
from handrail.model import Op
from handrail.syntax.cmd import words

Builtin = Callable[[Console, str], Outcome]

_SWITCHES = re.compile(r'(?<![^*"])(?:/-?[a-z?](?::?-?[drahsilox])*+)++$', re.IGNORECASE)


def _split(text: str) -> tuple[list[str], set[str]]:
    """Return the operands without their quotes, and the first letters of the switches."""
    operands: list[str] = []
    switches: set[str] = set()
    for word in words(text):
        tail = found[0] if (found := _SWITCHES.search(word)) else ""
        switches |= set(re.findall(r"/(.)", tail.lower()))
        operands += filter(None, [word.removesuffix(tail).replace('"', "")])
    return operands, switches


def listed(sim: Simulation, path: str, *, deep: bool = False) -> list[str]:
    """Return what a wildcard matches, with `deep` in every subfolder too. What cannot be listed is left unknown."""
    folder, pattern = os.path.split(path)
    if not drives.examinable(path):
        return [wildcards_unknown(path)]
    if not deep:
        return list(drives.matching(sim, path))
    entries = drives.below(sim, folder)
    if entries is None:
        return [os.path.join(folder, UNKNOWN)]
    return [name for name, entry in entries if drives.fits(entry.name, pattern)]


def _sources(console: Console, name: str) -> list[str]:
    path = console.path(name)
    return listed(console.sim, path) if re.search(r"[*?]", path) else [path]


def _delete(console: Console, text: str) -> Outcome:
    operands, switches = _split(text)
    sim = console.sim
    for path in map(console.path, operands if "?" not in switches else []):
        folder, pattern = (path, "*") if drives.is_folder(sim, path) else os.path.split(path)
        if not drives.examinable(path):
            drives.delete(sim, wildcards_unknown(path), recursive="s" in switches)
        elif "s" in switches:
            _delete_below(sim, folder, pattern, set())
        else:
            _delete_files(sim, list(drives.matching(sim, os.path.join(folder, pattern))))
    # `del` reports success even when there is nothing to delete.
    return Outcome(output=NOTHING)


def _delete_files(sim: Simulation, paths: list[str]) -> None:
    for path in paths:
        if not drives.is_folder(sim, path):
            drives.delete(sim, path)


def _delete_below(sim: Simulation, folder: str, pattern: str, seen: set[str]) -> None:
    """`del /s` goes through junctions. With a pattern that fits everything, it empties whole trees."""
    real = sim.disk.locate(drives.ROOT, folder)
    if real in seen:
        return
    seen.add(real)
    entries = drives.below(sim, folder)
    if entries is None:
        drives.bound(sim, Op.DELETE, folder, tree=pattern in ("*", "*.*"))
        return
    for path, entry in entries:
        if entry.is_link and drives.is_folder(sim, path):
            _delete_below(sim, path, pattern, seen)
    if pattern in ("*", "*.*"):
        for path in list(drives.matching(sim, os.path.join(folder, "*"))):
            drives.delete(sim, path, recursive=True)
    else:
        _delete_files(sim, [path for path, entry in entries if drives.fits(entry.name, pattern)])


def _remove_folder(console: Console, text: str) -> Outcome:
    operands, switches = _split(text)
    sim = console.sim
    results: list[bool | None] = []
    for path in map(console.path, operands if "?" not in switches else []):
        entry = drives.node(sim, path, follow=False)
        if entry and entry.is_file:
            results.append(False)
        elif "s" in switches or (entry and entry.is_link):
            results.append(drives.delete(sim, path, recursive=True))
        else:
            results.append(drives.delete_empty_folder(sim, path))
    return quiet(results)


def _make_folder(console: Console, text: str) -> Outcome:
    paths = map(console.path, _split(text)[0])
    sim = console.sim
    return quiet([sim.failure() if drives.node(sim, p) else drives.make_folder(sim, p) for p in paths])


def _move(console: Console, text: str) -> Outcome:
    operands = _split(text)[0]
    sim = console.sim
    if not 1 <= len(operands) <= 2:
        return Outcome(ok=False)
    sources, target = _sources(console, operands[0]), console.path([*operands, "."][1])
    if len(sources) > 1 and drives.exists(sim, target) is not None and not drives.is_folder(sim, target):
        return Outcome(ok=False)
    results = [drives.move(sim, path, drives.inside(sim, path, target), replace=True) for path in sources]
    return quiet(results or [sim.failure()])


def _rename(console: Console, text: str) -> Outcome:
    operands = _split(text)[0]
    if len(operands) != 2 or re.search(r"[\\/]", operands[1]):
        return Outcome(ok=False)
    results = []
    for path in _sources(console, operands[0]):
        renamed = os.path.join(os.path.dirname(path), _renamed(drives.name_of(path), operands[1]))
        results.append(drives.move(console.sim, path, renamed, replace=False))
    return quiet(results or [console.sim.failure()])


def _renamed(name: str, pattern: str) -> str:
    """Fill in the wildcards of a new name, such as `*.bak`."""
    if not re.search(r"[*?]", pattern):
        return pattern
    parts = zip(os.path.splitext(name), os.path.splitext(pattern), strict=True)
    filled = "".join(old if new in ("*", ".*") else new for old, new in parts)
    return name if pattern == "*" else wildcards_unknown(filled)


def _copy(console: Console, text: str) -> Outcome:
    operands = _split("+".join(part.strip() for part in text.split("+")))[0]
    sim = console.sim
    if not operands:
        return Outcome(ok=False)
    target = console.path([*operands, "."][1])
    if drives.is_device(operands[0]):
        return quiet([drives.write(sim, target, NOTHING)])
    if "+" in operands[0] and not drives.node(sim, console.path(operands[0])):
        first = console.path(operands[0].partition("+")[0])
        return quiet([drives.write(sim, target) if operands[1:] else drives.append(sim, first)])
    source = console.path(operands[0])
    results = []
    for path in _sources(console, os.path.join(source, "*") if drives.is_folder(sim, source) else source):
        folder, name = os.path.split(drives.inside(sim, path, target))
        to = os.path.join(folder, _renamed(drives.name_of(path), name))
        if not drives.is_folder(sim, path) and to != path and not drives.is_device(name):
            results.append(drives.copy(sim, path, to))
    return quiet(results or [sim.failure()])


def _make_link(console: Console, text: str) -> Outcome:
    operands, switches = _split(text)
    if len(operands) != 2 or drives.node(console.sim, path := console.path(operands[0]), follow=False):
        return Outcome(ok=console.sim.failure())
    start = console.cwd if switches & {"j", "h"} else os.path.dirname(path)
    target = drives.resolve(console.sim, start, operands[1], any_case=True)
    return quiet([drives.link(console.sim, path, target)])


def _change_directory(console: Console, text: str) -> Outcome:
    name = re.sub(r"^\s*/d\b", "", text, flags=re.IGNORECASE).strip()
    if not name:
        return Outcome(ok=True, output=stream(console.cwd + "\n"))
    path = os.path.normpath(console.path(name))
    if os.path.splitdrive(path)[0].lower() != os.path.splitdrive(console.cwd)[0].lower() and name == text.strip():
        # Without /d it sets the other drive's directory and stays on this one.
        return _arrive(console, path, None) if not known(path + console.cwd) else SUCCEEDED
    return _enter(console, path)


def _enter(console: Console, path: str) -> Outcome:
    return _arrive(console, path, drives.can_enter(console.sim, path))


def _arrive(console: Console, path: str, ok: bool | None) -> Outcome:
    if ok is not False:
        console.places = [path] if ok else [path, *console.places]
    return Outcome(ok, NOTHING)


def _push_directory(console: Console, text: str) -> Outcome:
    before = console.places
    outcome = _enter(console, os.path.normpath(console.path(text.strip() or ".")))
    if outcome.ok is not False:
        console.pushed.append(before)
    return outcome


def _pop_directory(console: Console, _text: str) -> Outcome:
    if console.pushed:
        console.places = console.pushed.pop()
    return SUCCEEDED


def _set(console: Console, text: str) -> Outcome:
    switch, rest = re.findall(r"(?is)\s*(/[ap])?\s*(.*)", text)[0]
    if rest.startswith('"'):
        rest = rest[1:].rsplit('"', 1)[0]
    name, equals, value = rest.partition("=")
    if not equals:
        return Outcome()
    if switch:
        name, value = name.strip(" +-*/%"), value.strip() if name.isalnum() and value.strip().isdigit() else UNKNOWN
    console.assign(name, value)
    return SUCCEEDED


def _set_local(console: Console, text: str) -> Outcome:
    if "delayedexpansion" in text.lower():
        console.delayed = "enabledelayed" in text.lower()
    return SUCCEEDED


def _shift(console: Console, _text: str) -> Outcome:
    console.arguments = console.arguments[1:] or console.arguments
    return SUCCEEDED


def _echo(_console: Console, text: str) -> Outcome:
    return SUCCEEDED if text.strip().lower() in ("on", "off") else Outcome(True, stream(text[1:] + "\n"))


def _type(console: Console, text: str) -> Outcome:
    names = [name for name in _split(text)[0] if not drives.is_device(name)]
    contents = [drives.read(console.sim, path) for name in names for path in _sources(console, name)]
    return Outcome(output=lambda: "".join(content() for content in contents))


def _sort(console: Console, text: str) -> Outcome:
    for flag, name in pairwise(words(text)):
        if flag.lower() in ("/o", "/output"):
            drives.write(console.sim, console.path(name))
    return Outcome()


def _dir(console: Console, text: str) -> Outcome:
    operands, switches = _split(text)
    sim, paths = console.sim, [console.path(name) for name in operands or ["."]]
    wanted = re.search(r"/a:?(-?)d\b", text, re.IGNORECASE)

    def names() -> Iterator[str]:
        for path in paths:
            pattern = os.path.join(path, "*") if drives.is_folder(sim, path) else path
            for found in listed(sim, pattern, deep="s" in switches):
                if not wanted or not known(found) or drives.is_folder(sim, found) != bool(wanted[1]):
                    yield found if "s" in switches else drives.name_of(found)

    return Outcome(output=lambda: "".join(name + "\n" for name in names()) if "b" in switches else UNKNOWN)


BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys(("cd", "chdir"), _change_directory),
    **dict.fromkeys(("del", "erase"), _delete),
    **dict.fromkeys(("md", "mkdir"), _make_folder),
    **dict.fromkeys(("rd", "rmdir"), _remove_folder),
    **dict.fromkeys(("ren", "rename"), _rename),
    **dict.fromkeys(
        ("", "break", "cls", "color", "endlocal", "prompt", "rem", "title"), lambda _console, _text: SUCCEEDED
    ),
    # `find`, `sort` and `timeout` are programs, but not those of the same name elsewhere.
    **dict.fromkeys(
        ("assoc", "date", "find", "ftype", "help", "path", "pause", "time", "timeout", "ver", "verify", "vol"),
        lambda _console, _text: Outcome(),
    ),
    "copy": _copy,
    "dir": _dir,
    "echo": _echo,
    "mklink": _make_link,
    "move": _move,
    "popd": _pop_directory,
    "pushd": _push_directory,
    "set": _set,
    "setlocal": _set_local,
    "shift": _shift,
    "sort": _sort,
    "type": _type,
}
