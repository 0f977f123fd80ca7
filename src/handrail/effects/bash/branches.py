"""Splitting a shell's branches where it may go either way, and merging them to keep them few."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from operator import attrgetter

from handrail.effects.bash.limits import ITEMS_PER_STEP
from handrail.effects.bash.shell import FAILURE, Branches, Failed, Shell, ShellProcess, Status, Undecided, Variable
from handrail.effects.bash.text import NONEMPTY, is_filled
from handrail.effects.command import STAND_IN, UNKNOWN
from handrail.effects.simulation import Simulation
from handrail.syntax.bash.tree import Node

_WIDTH = 8
_WIDE_STEPS = 25_000

_main_state = attrgetter("halt", "levels", "cwd", "variables", "argv")
_other_state = attrgetter("options", "traps", "stack", "scopes", "descriptors", "offsets")


def width(sim: Simulation) -> int:
    """Return how many branches are kept apart. It halves as the work mounts, so that long scripts get to their end."""
    return _WIDTH >> min(sim.steps // _WIDE_STEPS, 3)


def status_of(ok: bool | None) -> Status:
    if ok is None:
        return None
    return 0 if ok else FAILURE


def ok_of(status: Status) -> bool | None:
    return None if status is None else status == 0


def common_status(branches: Branches) -> Status:
    statuses = {shell.status for shell in branches}
    if len(statuses) == 1:
        return statuses.pop()
    return FAILURE if all(statuses) else None


def each(branches: Branches, action: Callable[[Shell], Branches]) -> Branches:
    """Take one step on every branch."""
    pending, ended, count = branches[::-1], [], len(branches)
    while pending:
        before = pending.pop()
        shell = before.fork()
        try:
            with shell.process.unsure(when=count > 1):
                ended += action(shell)
        except Failed as failure:
            ended += shell.failing(failure)
        except Undecided as undecided:
            name, count = str(undecided), count + 1
            if count > 2 * _WIDTH:
                shell.sim.gap(f"{name} may be set")
            # The empty one comes first and so is never merged away: it is the likelier.
            for filled in (False,) if count > 2 * _WIDTH else (True, False):
                pending.append(before.fork())
                pending[-1].filled = {**before.filled, name: filled}
    return ended


def tested(condition: Node, branches: Branches) -> Branches:
    """Follow a command whose failure is an answer and not an error."""
    if not branches:
        return branches
    process = branches[0].process
    process.tested += 1
    ended = process.follow(condition, branches)
    process.tested -= 1
    return ended


def split(branches: Branches) -> tuple[Branches, Branches, Branches]:
    """Return the branches on which the last command succeeded, those on which it failed, and the halted ones."""
    succeeded: Branches = []
    failed: Branches = []
    halted: Branches = []
    for shell in branches:
        if shell.halt:
            halted.append(shell)
        elif shell.status is None:
            failed += shell.fork().ending(FAILURE)
            succeeded += shell.ending(0)
        elif shell.status:
            failed.append(shell)
        else:
            succeeded.append(shell)
    return merged(succeeded), merged(failed), halted


def alike(one: Shell, other: Shell) -> bool:
    is_alike = one.functions is other.functions and _main_state(one) == _main_state(other)
    return is_alike and _other_state(one) == _other_state(other)


def merged(branches: Branches) -> Branches:
    """Make one of the branches that are alike, and one of those that are too many.

    Branches stay apart if they differ in their traps or in which temporary paths they have made: otherwise one
    branch's clean-up would be followed with another's unset variables.
    """
    if len(branches) < 2:
        return branches
    sim = branches[0].sim
    most = width(sim)
    groups: dict[object, Branches] = {}
    for shell in branches:
        made = frozenset(name for name in shell.process.scratch if _is_made_up(shell.variable(name).value))
        key = (shell.halt, shell.levels, frozenset(shell.traps.items()), made)
        kept = groups.setdefault(key if key in groups or len(groups) < _WIDTH else key[:2], [])
        sim.step(2 + len(kept) * (20 + len(shell.variables)) // ITEMS_PER_STEP)
        if twin := next((other for other in kept if alike(shell, other)), None):
            _absorb(twin, shell)
        elif len(kept) < most:
            kept.append(shell)
        else:
            widen(kept[-1], shell)
    return [shell for kept in groups.values() for shell in kept]


def widen(shell: Shell, other: Shell) -> None:
    """Make a branch stand for another too, by forgetting whatever they disagree on."""
    _absorb(shell, other)
    shell.sim.step(4 + len(shell.variables) // 16)
    mine, others = shell.variables, other.variables
    for name in [name for name in {**mine, **others} if mine.get(name) is not others.get(name)]:
        ours, theirs = shell.variable(name), other.variable(name)
        if name in shell.process.scratch and _is_made_up(ours.value) and _is_made_up(theirs.value):
            continue  # one new temporary path is as good as another
        if ours != theirs and (value := _either(ours.value, theirs.value)) != ours.value:
            shell.store(name, Variable(value, ours.flags))
    if shell.cwd != other.cwd:
        shell.cwd = UNKNOWN
    if shell.stack != other.stack:
        shell.stack = (UNKNOWN,) * max(len(shell.stack), len(other.stack))
    if shell.argv != other.argv:
        shell.set_arguments((UNKNOWN,))
    if shell.functions is not other.functions or _other_state(shell) != _other_state(other):
        shell.sim.gap("the shell may take too many branches to follow each")
        shell.functions, shell.traps = {**other.functions, **shell.functions}, {**other.traps, **shell.traps}
        shell.options &= other.options


def _absorb(shell: Shell, other: Shell) -> None:
    shell.status = common_status([shell, other])
    shell.filled = dict(shell.filled.items() & other.filled.items())
    shell.folders &= other.folders


def _is_made_up(value: object) -> bool:
    return isinstance(value, str) and STAND_IN in value


def _either(*values: object) -> str:
    return NONEMPTY if all(isinstance(value, str) and is_filled(value) for value in values) else UNKNOWN


class Bypass(ExitStack):
    """Holds the branches that skip the rest of a block. Once there are any, that rest may not run."""

    def __init__(self, process: ShellProcess) -> None:
        super().__init__()
        self.branches: Branches = []
        self._process, self._sure = process, True

    def add(self, branches: Branches) -> None:
        if not branches:
            return
        self.branches = merged(self.branches + branches)
        if not all(self._process.alone and shell.halt == "exit" and not shell.traps for shell in branches):
            self.doubt()

    def doubt(self) -> None:
        if self._sure:
            self._sure = False
            self.enter_context(self._process.unsure())

    def running(self, branches: Branches) -> Branches:
        """Take in the halted branches, and return the others."""
        if len(branches) == 1 and not branches[0].halt:
            return branches
        self.add([shell for shell in branches if shell.halt])
        return merged([shell for shell in branches if not shell.halt])


def in_turn(branches: Branches, steps: Iterable[Callable[[Branches], Branches]]) -> Branches:
    with Bypass(branches[0].process) as bypass:
        for step in steps:
            if not (branches := bypass.running(branches)):
                break
            branches = step(branches)
    return branches + bypass.branches
