"""Text that is only partly known. Inside the shell, what is unknown but not empty has a mark of its own."""

import os

from handrail.effects.command import UNKNOWN

NONEMPTY = "\ufdd1"  # any text but the empty one


def certain(text: str) -> bool:
    return UNKNOWN not in text and NONEMPTY not in text


def plain(text: str) -> str:
    """Return the text as the simulation and the programs take it."""
    return text.replace(NONEMPTY, UNKNOWN)


def slashed(path: str) -> str:
    """Spell a path with the separator that bash has on Windows too."""
    return path.replace(os.sep, "/")


def is_filled(text: str) -> bool | None:
    return bool(text.strip(UNKNOWN)) or (None if text else False)


def numeral(number: int | None) -> str:
    return NONEMPTY if number is None else str(number)
