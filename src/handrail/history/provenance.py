"""Where a file's content came from: a build, this conversation, or the person."""

from __future__ import annotations

import os

from handrail.git import repository
from handrail.history import changes
from handrail.history.turns import CurrentTurn
from handrail.history.workspace import find_workspace
from handrail.model import Effect
from handrail.paths import GENERATED, within
from handrail.store import blobs
from handrail.store.database import Store


def generated(paths: list[str], home: str) -> set[str]:
    """Return the paths that are ignored, and lie in a folder of their repository with a build's name."""
    return repository.ignored(path for path in paths if GENERATED.intersection(_below_top(path, home)))


def is_own_work(store: Store, current: CurrentTurn, effect: Effect) -> bool:
    """Tell whether all that an effect takes away was clean or absent before this conversation changed it."""
    below = [os.path.join(folder, name) for folder, _, names in os.walk(effect.path) for name in names]
    is_folder = os.path.isdir(effect.path) and not os.path.islink(effect.path)
    return not effect.bound and all(_is_own(store, current, path) for path in (below if is_folder else [effect.path]))


def predates(script: str, started: float) -> bool:
    """Tell whether a file has stood as it is since before the conversation."""
    try:
        info = os.stat(script)
    except OSError:
        return False
    return max(info.st_mtime, info.st_ctime) < started


def _is_own(store: Store, current: CurrentTurn, path: str) -> bool:
    return any(
        earlier is None or (earlier.digest and repository.holds(path, blobs.read(store, earlier.digest)))
        for earlier in changes.lineage(store, current.conversation, path)
    )


def _below_top(path: str, home: str) -> list[str]:
    top = find_workspace(os.path.dirname(path), home)
    parts = os.path.relpath(path, top).split(os.sep) if within(path, top) else []
    return parts if os.path.isdir(path) else parts[:-1]
