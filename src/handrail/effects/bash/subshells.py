"""Following text, subshells, and the traps that run when a shell ends."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from handrail.effects.bash.branches import common_status, each, in_turn, merged
from handrail.effects.bash.shell import Branches, Shell, Status
from handrail.effects.bash.streams import Sink, Source
from handrail.effects.bash.text import certain
from handrail.effects.unparsed import note_unparsed
from handrail.errors import ParseError
from handrail.syntax.bash import parse_lines
from handrail.syntax.bash.tree import Node

_CHARACTERS_PER_STEP = 16


def follow_text(shell: Shell, source: str) -> Branches:
    """Follow text a line at a time, up to any syntax error."""
    sim, follow = shell.sim, shell.process.follow
    if not certain(source):
        sim.gap("a part of the shell text is not known")
    if shell.process.calls or not sim.outermost:  # such text may be read again and again
        sim.step(len(source) // _CHARACTERS_PER_STEP)

    def lines() -> Iterator[Callable[[Branches], Branches]]:
        try:
            yield from (partial(follow, line) for line in parse_lines(source))
        except ParseError as error:
            note_unparsed(sim, "bash", source, error)
            yield lambda branches: each(branches, lambda branch: branch.ending(None))

    return in_turn([shell], lines())


def subshell(shell: Shell, body: Node, descriptors: dict[int, Source | Sink], *, without: str = "") -> Status:
    """Follow commands in a copy of the shell, which has other `descriptors` and is `without` one option."""
    process, child = shell.process, shell.fork()
    child.traps, child.options = {}, shell.options - {without}
    child.descriptors = {**shell.descriptors, **descriptors}
    alone, process.alone = process.alone, False
    ended = finish(process.follow(body, [child]))
    process.alone = alone
    if ended[0].offsets is not shell.offsets:
        still_open = shell.descriptors.values()
        shell.offsets = {source: offset for source, offset in ended[0].offsets.items() if source in still_open}
    return common_status(ended)


def finish(branches: Branches) -> Branches:
    if not any(shell.traps for shell in branches):
        return branches
    for shell in branches:
        shell.halt, shell.levels = "", 0
    return each(merged(branches), _run_last_traps)


def run_trap(shell: Shell, text: str) -> Branches:
    """Follow a trap's text, which leaves the status as it was unless it exits."""
    status, traps, shell.traps = shell.status, shell.traps, {}
    with shell.process.calling(text):
        ended = follow_text(shell, text)
    for branch in ended:
        branch.status, branch.traps = branch.status if branch.halt else status, traps
    return ended


def _run_last_traps(shell: Shell) -> Branches:
    """A signal may come at any time. Its trap is followed at the end, when the variables that it uses are set."""
    last = shell.traps.get("EXIT", "")
    for text in dict.fromkeys(text for event, text in shell.traps.items() if event != "ERR" and text != last):
        with shell.process.unsure():
            run_trap(shell.fork(), text)
    return run_trap(shell, last)
