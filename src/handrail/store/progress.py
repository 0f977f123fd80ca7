"""How long work tells whoever started it how far it has come."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    """Yields the items of some long work, and may show how far it has come."""

    def __call__(self, items: Sequence[T], doing: str, /) -> Iterable[T]: ...


def no_progress(items: Sequence[T], _: str) -> Iterable[T]:
    return items
