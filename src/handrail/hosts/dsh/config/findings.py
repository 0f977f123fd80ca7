"""What can be wrong with DSH's configuration, and how much it matters."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from handrail.errors import HandrailError


class Grade(StrEnum):
    """What DSH will do, the worst first."""

    FATAL = "fatal"  # it will not start
    DEGRADED = "degraded"  # it starts without a plugin, or with garbled values
    HARMLESS = "harmless"


class Position(NamedTuple):
    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True, slots=True)
class Fault:
    grade: Grade
    check: str  # read, utf8, encoding, json, yaml, manifest, bundle, module, row, duplicate, settings or boot
    place: Position
    cause: str
    fix: str
    row: str | None = None
    plugin: str | None = None  # the bundle or module that is at fault
    others: tuple[Position, ...] = ()  # where else a duplicate is inserted

    @property
    def fails(self) -> bool:
        return self.grade is not Grade.HARMLESS


class UnusableError(HandrailError):
    """DSH cannot use this file. What that leads to depends on what the file is for."""

    def __init__(self, check: str, place: Position, cause: str, fix: str) -> None:
        super().__init__(f"{place}: {cause}; {fix}")
        self.check, self.place, self.cause, self.fix = check, place, cause, fix

    def graded(self, grade: Grade, outcome: str = "", plugin: str | None = None) -> Fault:
        return Fault(grade, self.check, self.place, self.cause + outcome, self.fix, plugin=plugin)
