"""Starting a program from PowerShell."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from handrail.effects.command import UNKNOWN, known, stream
from handrail.effects.globs import glob
from handrail.effects.powershell.arguments import Argument
from handrail.effects.powershell.session import Runspace, Sink, emit
from handrail.effects.powershell.values import Value, lines, possible, text, written
from handrail.effects.programs.windows import run_cmd, run_native
from handrail.syntax import cmd

CMD = re.compile(r"(?:.*[\\/])?cmd(?:\.exe)?", re.IGNORECASE)
_OF_CMD = ("rd", "rmdir", "del", "erase")


def run(session: Runspace, name: str, arguments: Sequence[Argument], piped: list[Value] | None, out: Sink) -> None:
    sim = session.sim
    sim.step(20)
    stdin = None if piped is None else stream(written(piped))
    if CMD.fullmatch(name) or is_cmd_usage(name, arguments):
        line = " ".join(word for argument in arguments for word in _for_cmd(argument))
        line = line if CMD.fullmatch(name) else f"/c {name} {line}"
        outcome = run_cmd(sim, line, replace(session.program(["cmd"]), stdin=stdin))
    else:
        words = [word for argument in arguments for word in _for_program(session, argument)]
        outcome = run_native(sim, replace(session.program([name, *words]), stdin=stdin))
    session.ok = outcome.ok
    session.set("global:lastexitcode", 0 if outcome.ok else UNKNOWN)
    if out is not None:
        emit(out, lines(outcome.output()))


def is_cmd_usage(name: str, arguments: Sequence[Argument]) -> bool:
    """`rd /s /q x` fails in PowerShell, but what it means is plain, and the next try will be through cmd."""
    return name.lower() in _OF_CMD and any(text(one.value).lower() in ("/s", "/q", "/f") for one in arguments)


def _words(argument: Argument) -> list[str]:
    if argument.name:
        return ["-" + argument.name + ("" if argument.alone else ":" + text(argument.value))]
    words = [text(value) for value in possible(argument.value)]
    return [",".join(words)] if argument.tight else words


def _for_cmd(argument: Argument) -> Iterator[str]:
    """PowerShell puts quotes round an argument that has a space outside quotes, and escapes none that are in it."""
    for word in _words(argument):
        spaced = not argument.verbatim and re.search(r"\s", "".join(re.split(r'(?<!\\)"', word)[::2]))
        yield f'"{word}"' if spaced else word


def _for_program(session: Runspace, argument: Argument) -> Iterator[str]:
    for word in _words(argument):
        if argument.verbatim:
            yield from cmd.arguments(re.sub(r"%(\w+)%", lambda name: text(session.get("env:" + name[1].lower())), word))
        elif not argument.bare:
            yield word
        else:
            word = session.sim.locations.home + word[1:] if re.match(r"~([\\/]|$)", word) else word
            # On Windows each program expands wildcards itself, and those that are followed here do.
            wild = known(word) and re.search(r"[*?[]", word) and not word.startswith("-")
            matches = glob(session.sim.disk, session.cwd, word.replace("\\", "/")) if wild else []
            yield from [match.replace("/", os.sep) for match in matches] or [word]
