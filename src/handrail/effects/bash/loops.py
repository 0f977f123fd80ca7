"""Following loops: round by round while that is known, and otherwise until another round would add nothing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from handrail.effects.bash.branches import Bypass, alike, each, merged, split, tested, widen, width
from handrail.effects.bash.shell import Branches, Shell, Status
from handrail.effects.bash.streams import Source
from handrail.effects.bash.text import NONEMPTY, certain
from handrail.effects.bash.words import Expander
from handrail.effects.command import UNKNOWN, UNKNOWN_STREAM
from handrail.effects.simulation import Simulation
from handrail.syntax.bash import tree

# After a few rounds that may each be the last, what a loop keeps changing counts as unknown, for so many more.
_WIDENED_ROUNDS = 3
# It does too, with the rest of the loop's input, after so much work in which no file changed.
_IDLE_STEPS = 30_000
_FEW_ITEMS = 8  # cost no more to follow one by one


class _Progress:
    def __init__(self, sim: Simulation) -> None:
        self._sim, self._changes, self._since = sim, sim.changes, sim.steps

    def idle_steps(self) -> int:
        """Return the work done since a call of this last found a new effect."""
        if self._sim.changes != self._changes:
            self._changes, self._since = self._sim.changes, self._sim.steps
        return self._sim.steps - self._since


def follow_for(node: tree.ForCommand, shell: Shell) -> Branches:
    expander, progress = Expander(shell), _Progress(shell.sim)
    items, *others = expander.readings(node.words)
    items += sorted({item for other in others for item in other} - {*items})
    branches = [shell] if items else shell.ending(0)

    def take(item: str, branches: Branches) -> Branches:
        for branch in branches:
            branch.set(node.name, NONEMPTY if item == UNKNOWN else item)
            branch.status = branch.status if certain(item) else None
        return branches

    with Bypass(shell.process) as left:
        if others or node.selects or expander.doubtful:
            left.add(shell.fork().ending(0))
        for index, item in enumerate(items):
            if not (branches := merged(branches)):
                break
            if progress.idle_steps() > _IDLE_STEPS and len(items) - index > _FEW_ITEMS:
                branches = _repeat(partial(take, UNKNOWN), node.body, None, branches)
                break
            if certain(item):
                branches = _round(node.body, take(item, branches), left)
            else:  # it may be no item, or several
                branches = left.running(_repeat(partial(take, item), node.body, None, branches))
    return branches + left.branches


def follow_while(node: tree.WhileCommand, branches: Branches) -> Branches:
    return _repeat(partial(tested, node.condition), node.body, node.step, branches)


def _repeat(
    test: Callable[[Branches], Branches], body: tree.Node, step: tree.Node | None, branches: Branches
) -> Branches:
    sim = branches[0].sim
    progress, patience = _Progress(sim), width(sim)
    status: Status = 0
    with Bypass(branches[0].process) as left:
        while branches and patience > -_WIDENED_ROUNDS:
            before, gone = [shell.fork() for shell in branches], left.branches
            going, ending, halted = split(test(branches))
            left.add([branch for shell in ending for branch in shell.ending(status)] + halted)
            branches, status = _round(body, going, left), None
            branches = merged(tested(step, branches) if step else branches)
            idle, may_end = progress.idle_steps(), left.branches is not gone
            if not branches or (idle and all(any(alike(shell, old) for old in before) for shell in branches)):
                if may_end or not branches:
                    return left.branches
                break
            if idle > _IDLE_STEPS and patience > 0:
                branches, patience = each(branches, _forget_input), 0
            elif patience <= 0 or (may_end and branches[0].offsets == before[0].offsets):
                patience -= 1
            if patience <= 0:
                for other in branches[1:] + before:
                    widen(branches[0], other)
                branches = branches[:1]
    sim.gap("it is not known when a loop ends")
    return branches + left.branches


def _forget_input(shell: Shell) -> Branches:
    read = [number for number, end in shell.descriptors.items() if end in shell.offsets]
    shell.descriptors = {**shell.descriptors, **dict.fromkeys(read, Source(UNKNOWN_STREAM))}
    return [shell]


def _round(body: tree.Node, branches: Branches, left: Bypass) -> Branches:
    """Follow a loop's body once, and return the branches that go round again."""
    if not branches:
        return branches
    branches[0].sim.step(4)
    for shell in branches:
        shell.loops += 1
    again: Branches = []
    leaving: Branches = []
    for shell in branches[0].process.follow(body, branches):
        goes_on = not shell.halt or (shell.halt, shell.levels) == ("continue", 1)
        shell.loops -= 1
        if shell.levels:
            shell.levels -= 1
            shell.halt = shell.halt if shell.levels else ""
        if goes_on:
            again.append(shell)
        else:
            leaving.append(shell)
    left.add(leaving)
    return again
