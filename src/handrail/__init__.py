"""Handrail: a guard between a coding agent and a person's files. What is exported here is the public API."""

from typing import TYPE_CHECKING

from handrail.errors import HandrailError
from handrail.model import Agent, Call, Edit, Opaque, Patch, Read, Remove, Run, Verdict

if TYPE_CHECKING:
    from handrail.api import Guard

__all__ = ["Agent", "Call", "Edit", "Guard", "HandrailError", "Opaque", "Patch", "Read", "Remove", "Run", "Verdict"]


def __getattr__(name: str) -> object:
    """Load the guard on first use, since every module of the package is imported through this one."""
    if name != "Guard":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from handrail.api import Guard

    return Guard
