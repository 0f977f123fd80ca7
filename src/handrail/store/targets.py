"""What must be saved for a call's effects, and what stands in the way of that."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from handrail import wording
from handrail.model import Effect, Effects, Op
from handrail.paths import lineage, within
from handrail.settings import Settings
from handrail.store import blobs, versions
from handrail.store.generated import Generated
from handrail.store.versions import Unsaved
from handrail.system import files

FILES_PER_SECOND = 5000  # a tree with more than can be saved in time is not walked to its end


class Reach(IntEnum):
    ITSELF = 0
    SOURCES = 1  # and what is under it, but for `.git` and generated folders
    ALL = 2  # and all that is under it, but for generated folders that are large


class Target(NamedTuple):
    path: str
    reach: Reach = Reach.ITSELF
    required: bool = False  # the person must agree if it cannot be saved
    foreseen: bool = False  # whatever changes here is the call's doing
    by_git: bool = False  # only git changes it, and git holds what is there


def of_effects(effects: Effects, checkpointed: str | None = None) -> list[Target]:
    """Return a target for each path. `checkpointed` is a folder that has a checkpoint of its own."""
    found: dict[str, Target] = {}
    for effect in effects.items:
        if target := _of_bound(effect, checkpointed) if effect.bound else _of_listed(effect):
            other = found.get(effect.path, target)
            found[effect.path] = Target(
                effect.path,
                max(target.reach, other.reach),
                target.required or other.required,
                target.foreseen and other.foreseen,
                target.by_git and other.by_git,
            )
    # A program may make the folders above what it writes.
    for folder in {os.path.dirname(path) for path in found}:
        for above in lineage(folder):
            if os.path.lexists(above):
                break
            found.setdefault(above, Target(above, foreseen=True))
    return list(found.values())


def unsavable(state_folder: str, effects: Effects, settings: Settings) -> list[Unsaved]:
    """Tell what can be seen not to be savable, without reading or writing anything."""
    state, generated = os.path.realpath(state_folder), Generated()
    # Whether any other bound matters depends on the checkpoint, so saving finds that out.
    certain = Effects(tuple(effect for effect in effects.items if not effect.bound or _destroys(effect)))
    limits = _Limits(settings, blobs.free_bytes(next(filter(os.path.exists, lineage(state)))))
    found = []
    for target in of_effects(certain):
        if target.required and not files.obstacle(target.path):
            inside = walk(target.path, target.reach, lambda path: path == state or generated.is_folder(path))
            if (unsaved := limits.first_breach(target.path, inside)) and not generated.covers(unsaved.path):
                found.append(unsaved)
    return found


def walk(
    top: str, reach: Reach = Reach.ALL, leaves_out: Callable[[str], bool] = lambda _: False
) -> Iterator[tuple[str, os.stat_result | OSError]]:
    """Yield what is at and under `top`, following no link."""
    waiting = [top]
    while waiting:
        path = waiting.pop()
        try:
            if not (found := files.status(path)):
                continue
            yield path, found
            if reach and files.is_folder(found) and not leaves_out(path):
                names = (name for name in os.listdir(path) if name != ".git" or reach is Reach.ALL)
                waiting += (os.path.join(path, name) for name in names)
        except OSError as error:
            yield path, error


class _Limits:
    def __init__(self, settings: Settings, free: int) -> None:
        self._settings, self._free = settings, max(free, 0)

    def first_breach(self, top: str, inside: Iterable[tuple[str, os.stat_result | OSError]]) -> Unsaved | None:
        settings, total = self._settings, 0
        most = int(max(settings.save_seconds, 1) * FILES_PER_SECOND)
        for count, (path, found) in enumerate(inside):
            if isinstance(found, OSError):
                return Unsaved(path, files.cause(found))
            if count > most:
                return Unsaved(top, f"it holds over {most:,} files, too many to save in time (saveSeconds)")
            if not stat.S_ISREG(found.st_mode):
                continue
            if found.st_size > settings.max_file_bytes:
                return Unsaved(path, versions.too_large(found.st_size, settings.max_file_bytes))
            if not os.access(path, os.R_OK):
                return Unsaved(path, "permission denied")
            if (total := total + found.st_size) > blobs.cap(settings):
                return Unsaved(top, f"it is too large (maxStoreBytes is {wording.size(blobs.cap(settings))})")
            if total > self._free:
                return Unsaved(top, blobs.DISK_FULL)
        return None


def _of_listed(effect: Effect) -> Target:
    reach = Reach.ALL if effect.tree else Reach.ITSELF
    required = effect.op not in (Op.CREATE, Op.CHMOD)
    return Target(effect.path, reach, required, foreseen=True, by_git=effect.by_git and effect.op is not Op.DISCARD)


def _of_bound(effect: Effect, checkpointed: str | None) -> Target | None:
    if _destroys(effect):
        return Target(effect.path, Reach.ALL if effect.tree else Reach.SOURCES, required=True)
    if effect.op is Op.CREATE or (checkpointed and within(effect.path, checkpointed)) or _is_shared(effect.path):
        return None
    return Target(effect.path, Reach.SOURCES, required=effect.op is not Op.CHMOD)


def _destroys(effect: Effect) -> bool:
    return effect.removes or effect.op is Op.DISCARD


def _is_shared(folder: str) -> bool:
    """In a folder like `/tmp`, most changes are made by other programs."""
    version = versions.stat_version(folder)
    return bool(version and version.mode & stat.S_ISVTX)
