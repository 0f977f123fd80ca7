"""Three-valued logic, in which None is an answer that cannot be told."""

from __future__ import annotations

from collections.abc import Iterable

from handrail.effects.command import UNKNOWN


def all_of(answers: Iterable[bool | None]) -> bool | None:
    seen = set(answers)
    if False in seen:
        return False
    return None if None in seen else True


def any_of(answers: Iterable[bool | None]) -> bool | None:
    seen = set(answers)
    if True in seen:
        return True
    return None if None in seen else False


def negated(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def may_fail(ok: bool | None) -> bool | None:
    """Return how a step ends that may still fail, for a reason that is not followed."""
    return False if ok is False else None


def as_value(answer: bool | None) -> bool | str:
    """Return an answer as the followed code gets it."""
    return UNKNOWN if answer is None else answer
