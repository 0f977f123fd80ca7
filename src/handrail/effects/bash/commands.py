"""Following a simple command: its assignments and words, and the function, builtin or program that it names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from handrail.effects.bash.assignments import assign
from handrail.effects.bash.branches import merged, status_of
from handrail.effects.bash.builtins import BUILTINS, control, variables
from handrail.effects.bash.builtins.folders import note_folders
from handrail.effects.bash.limits import DISK_STEPS
from handrail.effects.bash.redirects import redirect, redirected
from handrail.effects.bash.shell import Branches, Failed, Shell, Variable
from handrail.effects.bash.words import Expander
from handrail.effects.command import UNKNOWN, stream
from handrail.syntax.bash.simple import DECLARATIONS
from handrail.syntax.bash.tree import Assignment, SimpleCommand, Text, Word

_COMPLAINT = stream(UNKNOWN + "\n")
_CHANGE_FOLDER = ("cd", "pushd")


def run_simple(node: SimpleCommand, shell: Shell) -> Branches:
    program = node.words[0].source if node.words else ""
    expander = Expander(shell, deciding=program in ("[", "test"))
    if program in DECLARATIONS and program not in shell.functions:
        return redirected(shell, node.redirects, lambda: variables.declare(expander, program, node.words[1:]))
    argv, *others = expander.readings([word if isinstance(word, Word) else _as_word(word) for word in node.words])
    if not argv:
        for assignment in node.assignments:
            assign(expander, assignment)
        return redirected(shell, node.redirects, lambda: shell.ending(expander.status))
    if argv == ["exec"]:
        opened = [redirect(shell, one, []) for one in node.redirects]
        return shell.ending(status_of(all(opened) or None))
    # Functions and the other builtins pass what is unknown on, to be judged where it is used.
    if argv[0] in shell.functions or (argv[0] in BUILTINS and argv[0] not in _CHANGE_FOLDER):
        others = []
    else:
        others += _with_one_choice(shell, argv)

    def run() -> Branches:
        hidden = _export(expander, node.assignments)
        ended = [branch for other in others for branch in _run_aside(shell.fork(), other)]
        ended = _run(shell, argv, unsure=expander.doubtful) + merged(ended)
        for name, variable in hidden.items():
            for branch in ended:
                branch.store(name, variable)
        return ended

    return redirected(shell, node.redirects, run) if node.redirects else run()


def _as_word(node: Assignment) -> Word:
    """Return an argument of `eval`, `let` or `alias` that looks like an assignment as the word that it is."""
    if node.value is None or node.subscript:
        return Word((Text(node.source, True),), node.source, node.source)
    return Word((Text(node.name + ("+=" if node.appends else "="), False), *node.value.parts), node.source)


def _export(expander: Expander, assignments: Sequence[Assignment]) -> dict[str, Variable]:
    """Make the assignments that stand before a command, and return what they hide."""
    shell = expander.shell
    hidden = {node.name: shell.variable(node.name) for node in assignments}
    for node in assignments:
        assign(expander, node)
        shell.store(node.name, Variable(shell.variable(node.name).value, "x"))
    return hidden


def _with_one_choice(shell: Shell, argv: list[str]) -> Iterator[list[str]]:
    """Yield the command as it is if a list that it holds in one argument, like "$(ls | head -1)", is one line."""
    lists = [arg for arg in argv if "\n" in arg]
    if not lists:
        return
    for choice in sorted(shell.process.choices):
        shell.sim.step(len(lists))
        if any(choice in arg for arg in lists):
            for line in choice.split("\n"):
                shell.sim.step(len(argv) + 8)
                yield [arg.replace(choice, line) for arg in argv]


def _run_aside(shell: Shell, argv: list[str]) -> Branches:
    """Follow another way in which a command may read. It prints nothing, since the first way stands for all."""
    descriptors = shell.descriptors
    shell.descriptors = {**descriptors, 1: None, 2: None}
    ended = _run(shell, argv, unsure=True)
    for branch in ended:
        branch.descriptors = descriptors
    return ended


def _run(shell: Shell, argv: list[str], *, unsure: bool = False) -> Branches:
    try:
        if argv and (function := control.function_named(shell, argv[0])):
            return control.call(shell, function, argv)
        while argv[:1] in (["command"], ["builtin"]) and not {"-v", "-V"} & {*argv[1:2]}:
            argv = argv[2:] if argv[1:2] in (["-p"], ["--"]) else argv[1:]
        if not argv:
            return shell.ending(0)
        if argv[0] == "exec":
            return _replace_shell(shell, argv[1:])
        if builtin := BUILTINS.get(argv[0]):
            return builtin(shell, argv)
    except Failed as failure:
        return shell.failing(failure)
    return _run_program(shell, argv, unsure=unsure)


def _run_program(shell: Shell, argv: list[str], *, unsure: bool) -> Branches:
    if not argv[0]:
        return shell.ending(127)
    shell.sim.step(DISK_STEPS)
    command = shell.command(tuple(argv))
    for names, error in shell.process.unlisted.items():
        if names in argv and not shell.sim.changes_nothing(command):
            raise error
    with shell.sim.unsure(when=unsure):
        outcome = shell.sim.run(command)
    shell.print(outcome.output)
    errors = shell.descriptors.get(2)
    if errors and (outcome.ok is False or (outcome.ok is None and errors is not shell.descriptors.get(1))):
        shell.print(_COMPLAINT, 2)
    note_folders(shell, argv)
    return shell.ending(status_of(outcome.ok))


def _replace_shell(shell: Shell, argv: list[str]) -> Branches:
    while argv and argv[0].startswith("-"):
        argv = argv[2:] if argv[0] == "-a" else argv[1:]
    if not argv:
        return shell.ending(0)
    shell.halt, shell.traps = "exit", {}
    return _run_program(shell, argv, unsure=False)
