"""The log of a call: the effects foreseen so far, and the reasons why there may be more."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from handrail.effects.command import shown
from handrail.errors import LimitError
from handrail.model import DroppedRef, Effect, Effects, Risk, Rule

MAX_STEPS = 200_000


class EffectLog:
    def __init__(self) -> None:
        self.exact = True  # until something happens that leaves the disk in doubt
        # Dicts serve as sets that keep their order.
        self._effects: dict[Effect, None] = {}
        self._risks: dict[Risk, None] = {}
        self._dropped: dict[DroppedRef, None] = {}
        self._gaps: dict[str, None] = {}
        self._named: dict[str, None] = {}
        self._visited: dict[str, None] = {}
        self._script: str | None = None
        self._by_git = False
        self.steps = 0

    @property
    def changes(self) -> int:
        """How many distinct effects there are so far."""
        return len(self._effects)

    def result(self, cwd: str | None = None) -> Effects:
        effects, risks, dropped = tuple(self._effects), tuple(self._risks), tuple(self._dropped)
        return Effects(effects, risks, dropped, tuple(self._gaps), tuple(self._named), cwd, tuple(self._visited))

    def step(self, cost: int = 1) -> None:
        """Count work, so that no input keeps the guard busy."""
        self.steps += cost
        if self.steps > MAX_STEPS:
            raise LimitError(f"following it takes more than {MAX_STEPS} steps")

    def as_git(self) -> AbstractContextManager[None]:
        """Return a context whose changes are git's own."""
        return self._setting("_by_git", True)

    def gap(self, reason: str) -> None:
        """Make the result incomplete."""
        self._gaps[shown(reason)] = None
        self.exact = False

    def failure(self) -> bool | None:
        """Return how a step ends that fails on the disk as it is foreseen."""
        return False if self.exact else None

    def risk(self, rule: Rule, detail: str) -> None:
        self._risks[Risk(rule, shown(detail), self._script)] = None

    def drop(self, ref: DroppedRef) -> None:
        self._dropped[ref] = None

    def record(self, effect: Effect) -> None:
        self.step()
        self._effects[replace(effect, by_git=effect.by_git or self._by_git, script=self._script)] = None

    @contextmanager
    def _setting(self, name: str, value: object) -> Iterator[None]:
        before = getattr(self, name)
        setattr(self, name, value)
        try:
            yield
        finally:
            setattr(self, name, before)
