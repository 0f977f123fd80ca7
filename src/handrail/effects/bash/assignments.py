"""Assigning to variables and arrays."""

from __future__ import annotations

from handrail.effects.bash.arithmetic import element, elements, evaluate, key_of, next_index, set_element
from handrail.effects.bash.shell import UNSEEN, Shell
from handrail.effects.bash.text import numeral
from handrail.effects.bash.words import Expander
from handrail.effects.command import UNKNOWN
from handrail.syntax.bash.tree import Assignment, Word


def assign(expander: Expander, node: Assignment) -> None:
    if node.value is None:
        _assign_array(expander, node)
    else:
        subscript = expander.text(node.subscript) if node.subscript else None
        assign_text(expander.shell, node.name, subscript, expander.value(node.value), appends=node.appends)


def assign_text(shell: Shell, name: str, subscript: str | None, text: str, *, appends: bool = False) -> None:
    variable = shell.variable(shell.resolved(name))
    if subscript is None and not isinstance(variable.value, str | None):
        subscript = "0"
    old: str | None = ""
    if appends:
        old = shell.get(name) if subscript is None else element(shell, name, subscript)
    if "i" in variable.flags:
        text = numeral(evaluate(shell, f"{old or 0}+({text or 0})"))
    else:
        text = (old or "") + text
        if "l" in variable.flags:
            text = text.lower()
        elif "u" in variable.flags:
            text = text.upper()
    if text.startswith(shell.sim.locations.temporary):
        shell.process.scratch.add(name)
    if subscript is None:
        shell.set(name, text)
    else:
        set_element(shell, name, subscript, text)


def _assign_array(expander: Expander, node: Assignment) -> None:
    shell = expander.shell
    # Arrays are not inherited, so one that was never met is empty.
    array = elements(shell, node.name) if node.appends and shell.variable(node.name) is not UNSEEN else {}
    index = next_index(array)
    for item in node.elements:
        if isinstance(item, Word):
            values = expander.arguments(item)
            array.update(enumerate(values, index))
            index += len(values)
        elif item.subscript and item.value:
            key = key_of(shell, node.name, expander.text(item.subscript))
            array[index if key is None else key] = UNKNOWN if key is None else expander.value(item.value)
            index = key + 1 if isinstance(key, int) else index + 1
    shell.set(node.name, array)
