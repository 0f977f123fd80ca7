"""Calling functions, and the builtins that run text or leave a block."""

from __future__ import annotations

import re

from handrail.effects.bash.shell import Branches, Shell, Variable
from handrail.effects.bash.streams import Source
from handrail.effects.bash.subshells import follow_text
from handrail.effects.bash.text import certain, plain
from handrail.effects.programs.streams import number
from handrail.syntax.bash.tree import Node

_EVENTS = {"0": "EXIT", "1": "HUP", "2": "INT", "3": "QUIT", "15": "TERM"}
_SOURCE = "source"
_DESCRIPTOR = re.compile(r"/dev/stdin|/(?:dev|proc/self)/fd/([0-9]{1,9})")


def exported_name(function: str) -> str:
    """Return the name under which bash passes a function on, and the simulation remembers its body."""
    return f"BASH_FUNC_{function}%%"


def function_named(shell: Shell, name: str) -> Node | None:
    key = exported_name(name)
    return shell.functions.get(name) or (shell.sim.memory.get(key) if key in shell.env else None)


def call(shell: Shell, body: Node, argv: list[str]) -> Branches:
    process, arguments, loops = shell.process, shell.argv[1:], shell.loops
    if process.doubt and process.calls.count((argv, shell.cwd)) > 1:
        shell.sim.gap(f"it is not known how often {argv[0]} calls itself")
        return shell.ending(None)
    shell.set_arguments(tuple(argv[1:]))
    shell.scopes, shell.loops = (*shell.scopes, {}), 0
    with process.calling((argv, shell.cwd)):
        ended = process.follow(body, [shell])
    for branch in ended:
        # A trap on exit still sees the locals.
        if branch.halt != "exit":
            for name, variable in branch.scopes[-1].items():
                branch.store(name, variable)
        branch.set_arguments(arguments)
        branch.scopes, branch.loops = branch.scopes[:-1], loops
    return _returned(ended)


def eval_(shell: Shell, argv: list[str]) -> Branches:
    shell.status = shell.status if "".join(argv[1:]).strip() else 0
    with shell.process.calling(argv):
        return follow_text(shell, " ".join(argv[1:]))


def source(shell: Shell, argv: list[str]) -> Branches:
    sim, name = shell.sim, plain("".join(argv[1:2]))
    if "/" not in name and not sim.disk.find(shell.cwd, name):  # it may be on the PATH
        sim.opaque(shell.command(tuple(argv)))
        return shell.ending(None)
    if not sim.may_exist(shell.cwd, name, in_doubt=True):
        return shell.ending(1)
    with sim.script(shell.cwd, name) as text, shell.process.calling(_SOURCE):
        if descriptor := _DESCRIPTOR.fullmatch(name):
            sim.doubt(shell.command(tuple(argv)), f"{name} may hold more than is known")
            opened = shell.descriptors.get(int(descriptor[1] or 0))
            text = opened.rest(shell.offsets.get(opened, 0))() if isinstance(opened, Source) else None
        if text is None:
            sim.opaque(shell.command(tuple(argv)))
            return shell.ending(None)
        arguments, outer = shell.argv[1:], shell.variable("BASH_SOURCE")
        shell.set_arguments(tuple(argv[2:]) or arguments)
        shell.store("BASH_SOURCE", Variable(name))
        ended = follow_text(shell, text)
    for branch in ended:
        branch.store("BASH_SOURCE", outer)
        if argv[2:]:
            branch.set_arguments(arguments)
    return _returned(ended)


def trap(shell: Shell, argv: list[str]) -> Branches:
    args = argv[2:] if argv[1:2] == ["--"] else argv[1:]
    if not args or args[0] in ("-p", "-l"):
        return shell.ending(0)
    text, names = ("-", args) if len(args) == 1 else (args[0], args[1:])
    events = {_EVENTS.get(name) or name.upper().removeprefix("SIG") for name in names}
    if events & {"DEBUG", "RETURN"}:
        shell.sim.gap("it is not known when a trap runs")
    kept = {event: old for event, old in shell.traps.items() if event not in events}
    shell.sim.step(len(kept))
    shell.traps = kept if text in ("-", "") else kept | dict.fromkeys(sorted(events), text)
    return shell.ending(0)


def leave(shell: Shell, argv: list[str]) -> Branches:
    if argv[0] == "return" and not shell.scopes and _SOURCE not in shell.process.calls:
        return shell.ending(2)
    shell.halt = "exit" if argv[0] == "exit" else "return"
    if len(argv) == 1:
        return [shell]
    if (code := number(argv[1])) is not None:
        return shell.ending(code % 256)
    return shell.ending(2 if certain(argv[1]) else None)


def leave_loop(shell: Shell, argv: list[str]) -> Branches:
    if shell.loops:
        shell.halt = "break" if argv[0] == "break" else "continue"
        shell.levels = max(1, min(number("".join(argv[1:2])) or 1, shell.loops))
    return shell.ending(0)


def _returned(branches: Branches) -> Branches:
    for shell in branches:
        if shell.halt == "return":
            shell.halt = ""
    return branches
