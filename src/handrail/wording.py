"""How values are put into words for a person or a model."""

from __future__ import annotations

import os
import time


def escaped(text: str) -> str:
    """Keep text from a model or a file name on one line, with nothing that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else c.encode("unicode_escape").decode() for c in text)


def size(count: int) -> str:
    amount = float(count)
    for unit in ("B", "KiB", "MiB", "GiB"):
        if amount < 1024:
            return f"{count} B" if unit == "B" else f"{amount:.1f} {unit}"
        amount /= 1024
    return f"{amount:.1f} TiB"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def moment(seconds: float) -> str:
    """Return a time since the epoch as local time."""
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def age(seconds: float) -> str:
    """Say how long ago a time since the epoch was."""
    elapsed = max(time.time() - seconds, 0)
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if elapsed >= length:
            return f"{counted(int(elapsed // length), unit)} ago"
    return "just now"


def short_path(path: str, workspace: str | None = None, *, home: str) -> str:
    """Spell a path from the workspace if it lies inside, else from the home folder."""
    for top, prefix in ((workspace, ""), (home, "~" + os.sep)):
        if top and path.startswith(inside := os.path.join(top, "")) and path != inside:
            return prefix + path[len(inside) :]
    return "~" if path == home else path
