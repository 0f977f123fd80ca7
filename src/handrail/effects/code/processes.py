"""The code's own process, and those that it starts."""

from __future__ import annotations

import sys
from dataclasses import replace

from handrail.effects.code import files
from handrail.effects.code.flow import JumpError
from handrail.effects.code.library import LibraryCall
from handrail.effects.code.values import Items, Object, Value, items, text
from handrail.effects.command import UNKNOWN, Command, Outcome, known, stream
from handrail.effects.disk import NodeKind
from handrail.model import Language


def environment(request: LibraryCall, kind: str) -> Object:
    found: Object = request.machine.state.setdefault("environment", Object(kind, dict(request.machine.command.env)))
    return found


def home(request: LibraryCall) -> str:
    return _variable(request, "USERPROFILE" if sys.platform == "win32" else "HOME") or UNKNOWN


def temporary_folder(request: LibraryCall) -> str:
    return _variable(request, "TMPDIR") or request.machine.sim.disk.temporary


def standard_input(request: LibraryCall) -> str:
    source = request.machine.command.stdin
    return source() if source and not request.machine.skimming else UNKNOWN


def change_folder(request: LibraryCall) -> None:
    machine, name = request.machine, files.path(request)
    if files.is_a(NodeKind.FOLDER)(request) is False:
        raise JumpError("raise")
    joined = machine.sim.disk.anchored(machine.cwd, name)
    machine.cwd = machine.sim.disk.locate(joined, ".") if known(joined) else joined


def leave(_: LibraryCall) -> None:
    raise JumpError("raise")


def shell(request: LibraryCall, line: str) -> Outcome:
    if sys.platform == "win32":
        return request.sim.interpret("cmd", line, _command(request, ("cmd",)))
    return spawn(request, Items(["sh", "-c", line]))


def spawn(request: LibraryCall, argv: Value) -> Outcome:
    return request.sim.run(_command(request, tuple(map(text, items(argv).values))))


def evaluate(request: LibraryCall, language: Language) -> Value:
    """Follow text as code, without the variables of the code that runs it."""
    if (source := request.text(0)) != UNKNOWN or request.machine.skimming:
        command = replace(_command(request, ()), argv=request.machine.command.argv)
        request.sim.interpret(language, source, command)
    return UNKNOWN


def _command(request: LibraryCall, argv: tuple[str, ...]) -> Command:
    """`cwd`, `env` and `input` are options of that name in both languages."""
    folder, given, fed = (request.option(name) for name in ("cwd", "env", "input"))
    cwd = request.sim.disk.anchored(request.cwd, request.cwd if folder is None else text(folder))
    variables = _variables(request) if given is None else {}
    if isinstance(given, Object):
        variables = given.fields
    env = {str(name): text(value) for name, value in variables.items() if text(value) != UNKNOWN}
    return Command(argv, cwd, env, None if fed is None else stream(text(fed)))


def _variables(request: LibraryCall) -> dict[str, Value]:
    changed = request.machine.state.get("environment")
    return dict(changed.fields if changed else request.machine.command.env)


def _variable(request: LibraryCall, name: str) -> str:
    return text(_variables(request).get(name, ""))
