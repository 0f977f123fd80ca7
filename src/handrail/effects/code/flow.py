"""Variables and the flow of control, where it may not be known which way the code goes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from handrail.effects.code.values import Items, Lazy, Value, either, items
from handrail.effects.command import UNKNOWN
from handrail.effects.simulation import Simulation

# Effort is counted in nodes of the tree.
MAX_EFFORT = 400_000  # past this, the rest is skimmed
MAX_SKIMMING = 30_000  # past this much more, each loop and each function is followed once
_EFFORT_OF_A_BRANCH = 8
MAX_ITEMS = 50_000
MAX_ROUNDS = 2000  # of one `while`
_EFFORT_OF_A_STEP = 12
_JUMPS = ("continue", "break", "return", "raise")  # by how far they go
_ABSENT = object()

Step = Callable[[], Value]
_Trail = dict[tuple[int, object], tuple[dict[Any, Value], Value]]  # for each variable, where it is and what it held


class JumpError(Exception):
    def __init__(self, kind: str) -> None:
        self.kind = kind


@dataclass(slots=True)
class Frame:
    """One run of a function."""

    on_yield: Callable[[Value], object] | None = None
    returned: list[Value] = field(default_factory=list)
    jumped: set[str] = field(default_factory=set)  # the jumps that may have been made, so that the rest may not run


class Flow:
    def __init__(self, sim: Simulation, *, skimming: bool) -> None:
        self.sim, self.skimming = sim, skimming
        self.frame = Frame()
        self.effort = 0
        self.doubts = 0  # how many of the enclosing steps may not run
        self._trail: _Trail | None = None
        self._open_repeats = 0

    @property
    def hurried(self) -> bool:
        """Whether a loop is followed once for all its items, and not once for each."""
        return self.skimming or self.effort > MAX_EFFORT

    @property
    def exhausted(self) -> bool:
        return self.effort > MAX_SKIMMING + (0 if self.skimming else MAX_EFFORT)

    def spend(self, effort: int) -> None:
        before, self.effort = self.effort, self.effort + effort
        if steps := self.effort // _EFFORT_OF_A_STEP - before // _EFFORT_OF_A_STEP:
            self.sim.step(steps)

    def store(self, table: dict[Any, Value], key: object, value: Value) -> None:
        if self._trail is not None:
            self._trail.setdefault((id(table), key), (table, table.get(key, _ABSENT)))
        table[key] = value

    def refill(self, target: Items, new: Items) -> None:
        """Give a list other items. If that may not happen, it keeps the old ones too."""
        self.spend(len(new.values) // 8)
        kept = target.values if self.doubts > target.doubts else []
        target.values = list(dict.fromkeys([*kept, *new.values])) if kept else list(new.values)
        target.sure = new.sure and self.doubts <= target.doubts

    def extend(self, target: Items, more: Items) -> None:
        self.spend(len(more.values) // 4)
        target.values += more.values
        target.sure = target.sure and more.sure and self.doubts <= target.doubts
        if len(target.values) > MAX_ITEMS:
            target.values, target.sure = [either(target.values)], False

    def maybe(self, step: Step) -> Value:
        return self.one_of([step, lambda: _ABSENT])

    def one_of(self, steps: Sequence[Step]) -> Value:
        """Follow steps of which one is taken. Afterwards a variable holds what any of them left in it."""
        results: list[Value] = []
        jumps: list[str] = []
        endings: list[_Trail] = []
        for step in steps:
            self.spend(_EFFORT_OF_A_BRANCH)
            with self._in_doubt() as changed:
                try:
                    results.append(step())
                except JumpError as jump:
                    jumps.append(jump.kind)
            endings.append(changed)
        for place, (table, _) in {place: entry for ending in endings for place, entry in ending.items()}.items():
            held = (ending[place][1] if place in ending else table.get(place[1], _ABSENT) for ending in endings)
            self.store(table, place[1], either(value for value in held if value is not _ABSENT))
            self.spend(3)
        # What follows a possible exception runs only if there was none, so that leaves no doubt.
        self.frame.jumped.update(set(jumps) - {"raise"})
        if not results:
            raise JumpError(min(jumps, key=_JUMPS.index))
        return either(result for result in results if result is not _ABSENT)

    def each(self, value: Value, step: Callable[[Value], object]) -> None:
        """Follow a loop over a value."""
        listed = Items([]) if isinstance(value, Lazy) else items(value)
        rest = value.produce() if isinstance(value, Lazy) else iter(list(listed.values))
        with self._loop():
            for item in rest:
                if self.hurried or (item == UNKNOWN and not listed.sure):
                    self._repeat(partial(step, either([item, *rest]) if self.hurried else item))
                elif self.frame.jumped or not listed.sure:
                    self.maybe(partial(self._round, partial(step, item)))
                else:
                    self._round(partial(step, item))

    def repeat_while(self, test: Callable[[], bool | None], step: Step) -> None:
        with self._loop():
            for _ in range(MAX_ROUNDS):
                if (goes_on := test()) is False:
                    return
                if goes_on is None or self.hurried or self.frame.jumped:
                    break
                self._round(step)
            self._repeat(lambda: (step(), test()))

    @contextmanager
    def _loop(self) -> Iterator[None]:
        outer, self.frame.jumped = self.frame.jumped, set()
        try:
            yield
        except JumpError as jump:
            if jump.kind != "break":
                raise
        finally:
            self.frame.jumped = outer | (self.frame.jumped & {"return"})

    def _round(self, step: Step) -> None:
        try:
            step()
        except JumpError as jump:
            if jump.kind != "continue":
                raise
        finally:
            self.frame.jumped.discard("continue")

    def _repeat(self, step: Step) -> None:
        """Follow a step that runs any number of times. The second round sees what the first may have changed."""
        self._open_repeats += 1
        try:
            for _ in range(1 if self._open_repeats > 2 or self.exhausted else 2):
                self.maybe(partial(self._round, step))
        finally:
            self._open_repeats -= 1

    @contextmanager
    def _in_doubt(self) -> Iterator[_Trail]:
        """Take back what the enclosed steps assign, and leave it in the trail that is yielded."""
        outer, trail = self._trail, _Trail()
        self._trail, self.doubts = trail, self.doubts + 1
        try:
            with self.sim.unsure(when=not self.skimming):
                yield trail
        finally:
            self._trail, self.doubts = outer, self.doubts - 1
        for place, (table, before) in trail.items():
            trail[place] = table, table.pop(place[1]) if before is _ABSENT else table[place[1]]
            if before is not _ABSENT:
                table[place[1]] = before
