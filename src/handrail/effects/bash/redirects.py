"""Opening the files that a command is redirected to and from."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from handrail.effects.bash.limits import DISK_STEPS
from handrail.effects.bash.shell import Branches, Failed, Shell
from handrail.effects.bash.streams import Sink, Source
from handrail.effects.bash.text import certain, plain
from handrail.effects.bash.words import Expander
from handrail.effects.command import NOTHING, UNKNOWN_STREAM, stream
from handrail.effects.logic import may_fail
from handrail.syntax.bash.tree import HereDocument, Redirect

_STANDARD = {"/dev/stdin": "0", "/dev/stdout": "1", "/dev/stderr": "2"}
_NUMBER = re.compile(r"(\d{1,9})-?", re.A)


def redirected(shell: Shell, redirects: Sequence[Redirect], action: Callable[[], Branches]) -> Branches:
    """Follow `action` with the redirections in force."""
    before = shell.descriptors
    numbers: list[int] = []
    try:
        opened = [redirect(shell, one, numbers) for one in redirects]
    except Failed:
        shell.descriptors = before
        raise
    ended = action()
    for branch in ended:
        if None in opened and branch.status == 0 and not branch.halt:
            branch.status = None
        restored = {**branch.descriptors, **{number: before.get(number) for number in numbers}}
        branch.descriptors = {number: end for number, end in restored.items() if end or number in before}
        if branch.offsets:
            branch.offsets = {source: at for source, at in branch.offsets.items() if source in restored.values()}
    return ended


def redirect(shell: Shell, node: Redirect, changed: list[int]) -> bool | None:
    """Make one redirection, and add its descriptors to `changed`. None says that it may fail."""
    shell.sim.step(4 + len(shell.descriptors) // 4)
    operator, expander = node.operator, Expander(shell)
    numbers = [int(node.descriptor) if node.descriptor.isdigit() else _default_descriptor(operator)]
    end: Source | Sink | None
    ok: bool | None = True
    if isinstance(node.target, HereDocument):
        end = Source(stream(plain(expander.text(node.target.body))))
    elif operator == "<<<":
        end = Source(stream(plain(expander.text(node.target)) + "\n"))
    else:
        names = expander.arguments(node.target)
        if len(names) != 1:
            shell.sim.gap(f"{node.target.source} is not one name")
            raise Failed
        name = plain(names[0])
        number = _NUMBER.fullmatch(name if operator[-1] == "&" else _STANDARD.get(name, ""))
        if number or (operator[-1] == "&" and name == "-"):
            end = shell.descriptors.get(int(number[1])) if number else None
            ok = True if not number or int(number[1]) <= 2 or end else None
        else:
            end, ok = _read(shell, name) if operator[0] == "<" and operator != "<>" else _write(shell, operator, name)
        if operator[0] == "&" or (operator == ">&" and not number and name != "-"):
            numbers.append(2)
    if node.descriptor.startswith("{"):
        numbers = [max(9, *shell.descriptors) + 1]
        shell.set(node.descriptor[1:-1], str(numbers[0]))
    else:
        changed += numbers
    shell.descriptors = {**shell.descriptors, **dict.fromkeys(numbers, end)}
    return ok


def _default_descriptor(operator: str) -> int:
    return 0 if operator[0] == "<" else 1


def _read(shell: Shell, name: str) -> tuple[Source, bool | None]:
    sim = shell.sim
    if name == "/dev/null":
        return Source(NOTHING), True
    if node := sim.disk.find(shell.cwd, name):
        return Source(node.reader()), sim.exact or None
    if not sim.may_exist(shell.cwd, name, in_doubt=True) and not name.startswith("/dev/"):
        raise Failed
    return Source(UNKNOWN_STREAM), None


def _write(shell: Shell, operator: str, name: str) -> tuple[Source | Sink | None, bool | None]:
    sim, sink = shell.sim, Sink(shell.process.doubt)
    if name == "/dev/null":
        return None, True
    sim.step(DISK_STEPS)
    if operator == "<>":
        return Source(UNKNOWN_STREAM), may_fail(sim.append(shell.cwd, name))
    if operator.endswith(">>"):
        ok = sim.append(shell.cwd, name, sink.read)
    elif "noclobber" in shell.options and operator != ">|" and _is_surely_a_file(shell, name):
        ok = False
    else:
        ok = sim.write(shell.cwd, name, sink.read)
    if ok is False:
        raise Failed
    return sink, ok if sim.exact or name.startswith("/dev/") else None


def _is_surely_a_file(shell: Shell, name: str) -> bool:
    return shell.sim.exact and certain(name) and shell.sim.disk.is_file(shell.cwd, name)
