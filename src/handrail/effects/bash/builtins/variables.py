"""The builtins that set variables, arguments and options."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from handrail.effects.bash.arithmetic import elements, evaluate, key_of
from handrail.effects.bash.assignments import assign, assign_text
from handrail.effects.bash.builtins.control import exported_name
from handrail.effects.bash.parameters import REFERENCE
from handrail.effects.bash.shell import UNSEEN, Branches, Failed, Shell, Variable
from handrail.effects.bash.text import certain
from handrail.effects.bash.words import Expander
from handrail.effects.command import UNKNOWN, UNKNOWN_STREAM
from handrail.effects.options import parse
from handrail.effects.programs.streams import number
from handrail.syntax.bash.tree import Assignment, Word

_DECLARED = re.compile(r"([A-Za-z_]\w*)(?:\[(.+?)\])?(?:(\+?)=(.*))?", re.A | re.S)
_IMPLIED = {"export": "x", "readonly": "r"}
_LETTERS = {"a": "allexport", "C": "noclobber", "e": "errexit", "f": "noglob", "u": "nounset"}


def declare(expander: Expander, program: str, words: Sequence[Word | Assignment]) -> Branches:
    """Follow `declare` or one of its like. All values are expanded before any is assigned."""
    items: list[str | Assignment] = []
    for word in words:
        if isinstance(word, Word):
            items += expander.arguments(word)
        elif word.value is None:
            items.append(word)
        else:
            subscript = f"[{expander.text(word.subscript)}]" if word.subscript else ""
            items.append(f"{word.name}{subscript}{'+=' if word.appends else '='}{expander.value(word.value)}")
    return _declare(expander, program, items)


def declare_expanded(shell: Shell, argv: list[str]) -> Branches:
    return _declare(Expander(shell), argv[0], argv[1:])


def _declare(expander: Expander, program: str, items: Sequence[str | Assignment]) -> Branches:
    shell = expander.shell
    flags = [item for item in items if isinstance(item, str) and item.startswith(("-", "+"))]
    added, removed = ("".join(flag[1:] for flag in flags if flag[0] == sign) for sign in "-+")
    added += _IMPLIED.get(program, "")
    if program == "export" and "n" in added:
        added, removed = "", "x"
    if program == "local" and not shell.scopes:
        return shell.ending(1)
    if {*added} & {*"fFp"} or len(flags) == len(items):
        for name, body in shell.functions.items():
            if name in items and "x" in added:
                shell.sim.memory[exported_name(name)] = body
                shell.env = {**shell.env, exported_name(name): UNKNOWN}
        if "x" in added and "f" in added:
            return shell.ending(0)
        shell.print(UNKNOWN_STREAM)
        return shell.ending(None)
    local = bool(shell.scopes) and program not in _IMPLIED and "g" not in added
    status = 0
    for item in (item for item in items if item not in flags):
        if isinstance(item, Assignment):
            _mark(shell, item.name, added.replace("r", ""), removed, local=local)
            assign(expander, item)
            _mark(shell, item.name, added, removed)
        elif found := _DECLARED.fullmatch(item):
            _mark(shell, found[1], added.replace("r", "").replace("n", ""), removed, local=local)
            if found[4] is not None:
                assign_text(shell, found[1], found[2], found[4], appends=bool(found[3]))
            _mark(shell, found[1], added, removed)
        elif certain(item):
            status = 1
        else:
            shell.sim.gap(f"what {program} sets is not known")
    return shell.ending(status)


def _mark(shell: Shell, name: str, added: str, removed: str, *, local: bool = False) -> None:
    """Change a variable's attributes, after making it the function's own if it is `local`."""
    variable = shell.variable(name)
    if local and name not in shell.scopes[-1]:
        shell.scopes = (*shell.scopes[:-1], {**shell.scopes[-1], name: variable})
        variable = Variable(None, "x" if "x" in variable.flags else "")
    elif variable is UNSEEN and {*added} & {*"aA"}:
        variable = Variable(None)
    flags = "".join(sorted({*variable.flags, *added} & {*"Ailnrux?"} - {*removed}))
    shell.store(name, variable if flags == variable.flags else Variable(variable.value, flags))


def unset(shell: Shell, argv: list[str]) -> Branches:
    options = parse(argv[1:], stop_at_operand=True)
    for operand in options.operands:
        found = REFERENCE.fullmatch(operand)
        if options.has("-f") or (operand in shell.functions and operand not in shell.variables):
            shell.sim.step(len(shell.functions))
            shell.functions = {name: body for name, body in shell.functions.items() if name != operand}
        elif not found:
            shell.sim.gap("what is unset is not known")
        elif found[2] in (None, "@", "*"):
            name = found[1] if options.has("-n") else shell.resolved(found[1])
            if "r" in shell.variable(name).flags:
                raise Failed
            shell.store(name, Variable(None))
        else:
            key, array = key_of(shell, found[1], found[2]), elements(shell, found[1])
            shell.set(found[1], {0: UNKNOWN} if key is None else {k: v for k, v in array.items() if k != key})
    return shell.ending(0)


def let(shell: Shell, argv: list[str]) -> Branches:
    return shell.answering(evaluate(shell, ",".join(argv[1:])))


def set_(shell: Shell, argv: list[str]) -> Branches:
    pending = argv[:0:-1]
    if not pending:
        shell.print(UNKNOWN_STREAM)
    while pending and pending[-1].startswith(("-", "+")) and pending[-1] not in ("--", "-"):
        flag = pending.pop()
        names = {pending.pop() if letter == "o" and pending else _LETTERS.get(letter, "") for letter in flag[1:]}
        shell.options = shell.options | names if flag[0] == "-" else shell.options - names
    if pending and pending != ["-"]:
        shell.set_arguments(tuple(reversed(pending[:-1] if pending[-1] in ("--", "-") else pending)))
    return shell.ending(0)


def shopt(shell: Shell, argv: list[str]) -> Branches:
    options = parse(argv[1:])
    if not options.has("-s", "-u"):
        shell.print(UNKNOWN_STREAM)
        return shell.ending(None)
    names = {*options.operands}
    shell.options = shell.options | names if options.has("-s") else shell.options - names
    return shell.ending(0)


def shift(shell: Shell, argv: list[str]) -> Branches:
    count = number(argv[1]) if argv[1:] else 1
    if count is None:
        shell.set_arguments((UNKNOWN,))
        return shell.ending(None)
    if not 0 <= count < len(shell.argv):
        return shell.ending(1)
    shell.set_arguments(shell.argv[1 + count :])
    return shell.ending(0)


def getopts(shell: Shell, argv: list[str]) -> Branches:
    if len(argv) < 3:
        return shell.ending(2)
    args, index = argv[3:] or list(shell.argv[1:]), number(shell.get("OPTIND"))
    if index is None or not certain("".join(arg[:2] for arg in args)):
        for name in (argv[2], "OPTARG", "OPTIND"):
            shell.set(name, UNKNOWN)
        return shell.ending(None)
    # Options in one cluster share an index, so the last one given out is remembered under a name that no script has.
    last = (shell.get("-getopts") or "").split(" ")
    seen = int(last[1]) if last[0] == str(index) else 0
    cluster = list(_cluster(argv[1], args, max(index, 1)))
    shell.sim.step(len(args) + len(cluster))
    if not cluster[seen:]:
        shell.set("OPTIND", str(index + 1 if args[index - 1 : index] == ["--"] else index))
        shell.set(argv[2], "?")
        return shell.ending(1)
    letter, value, following = cluster[seen]
    shell.set(argv[2], letter)
    shell.set("OPTARG", value)
    shell.set("OPTIND", str(index if cluster[seen + 1 :] else following))
    shell.set("-getopts", f"{index} {seen + 1}" if cluster[seen + 1 :] else "")
    return shell.ending(0)


def _cluster(letters: str, args: list[str], index: int) -> Iterator[tuple[str, str | None, int]]:
    """Yield each option in the argument at `index`, with its value and the index of the next argument."""
    arg = "".join(args[index - 1 : index])
    for end, letter in enumerate(arg[1:] if arg.startswith("-") and arg != "--" else "", 2):
        if letter + ":" not in letters:
            yield letter if letter in letters else "?", None, index + 1
        elif arg[end:]:
            yield letter, arg[end:], index + 1
            return
        else:
            yield (letter, args[index], index + 2) if args[index:] else ("?", None, index + 1)
