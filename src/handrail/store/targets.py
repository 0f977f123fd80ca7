"""What must be saved for a call's effects, and what stands in the way of that."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from handrail import wording
from handrail.git import generated
from handrail.model import Effect, Effects, Op
from handrail.paths import lineage, within
from handrail.settings import Settings
from handrail.store import blobs, versions
from handrail.store.versions import Unsaved
from handrail.system import files
from handrail.system.walk import walk

FILES_PER_SECOND = 5000  # a tree with more than can be saved in time is not walked to its end
GLANCE = 200  # entries of every target are looked at before any is gone through


class Target(NamedTuple):
    path: str
    tree: bool = False  # all that is under it too
    required: bool = False  # the person must agree if it cannot be saved
    foreseen: bool = False  # whatever changes here is the call's doing
    by_git: bool = False  # only git changes it, and git holds what is there
    by_edit: bool = False  # only a part of it changes
    sparse: bool = False  # no root saves it


def of_effects(effects: Effects, roots: Sequence[str] = ()) -> list[Target]:
    """Return a target for each path. `roots` are the folders that are saved as a whole anyway."""
    found: dict[str, Target] = {}
    for effect in effects.items:
        if target := _of_bound(effect, roots) if effect.bound else _of_listed(effect):
            other = found.get(effect.path, target)
            found[effect.path] = Target(
                effect.path,
                target.tree or other.tree,
                target.required or other.required,
                target.foreseen and other.foreseen,
                target.by_git and other.by_git,
                target.by_edit and other.by_edit,
            )
    # A program may make the folders above what it writes.
    for folder in {os.path.dirname(path) for path in found}:
        for above in lineage(folder):
            if os.path.lexists(above):
                break
            found.setdefault(above, Target(above, foreseen=True))
    return list(found.values())


def unsavable(state_folder: str, effects: Effects, settings: Settings) -> list[Unsaved]:
    """Tell what can be seen not to be savable, without reading or writing anything. Saving finds the rest."""
    state = os.path.realpath(state_folder)
    # Whether any other bound matters depends on the roots, so saving finds that out.
    certain = Effects(tuple(effect for effect in effects.items if not effect.bound or _destroys(effect)))
    free = max(blobs.free_bytes(next(filter(os.path.exists, lineage(state)))), 0)

    def enters(folder: str) -> bool:
        return not (folder == state or os.path.basename(folder) == ".git" or generated.kind_of(folder))

    def breaches(most: int | None) -> Iterator[Unsaved]:
        for target in required:
            inside = islice(walk(target.path, enters if target.tree else lambda _: False), most)
            if (found := _first_breach(target.path, inside, settings, free)) and not generated.folder_of(found.path):
                yield found

    required = [target for target in of_effects(certain) if target.required and not files.obstacle(target.path)]
    # One is enough to have the person asked, so the trees are gone through only until one is found.
    if (found := list(breaches(GLANCE))) or not any(target.tree for target in required):
        return found
    return list(islice(breaches(None), 1))


def first_gaps(gaps: Iterable[Unsaved], wanted: Iterable[Target]) -> list[Unsaved]:
    """Return the first gap in each required target, leaving out what is generated."""
    required = {target.path: target for target in wanted if target.required}
    first: dict[str, Unsaved] = {}
    for gap in gaps:
        above = (path for path in lineage(gap.path) if path in required)
        path = next((path for path in above if path == gap.path or required[path].tree), None)
        if path and path not in first and not generated.folder_of(gap.path):
            first[path] = gap
    return list(first.values())


def _first_breach(
    top: str, inside: Iterable[tuple[str, os.stat_result | OSError]], settings: Settings, free: int
) -> Unsaved | None:
    most, total = int(max(settings.save_seconds, 1) * FILES_PER_SECOND), 0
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
        if total > free:
            return Unsaved(top, blobs.DISK_FULL)
    return None


def _of_listed(effect: Effect) -> Target:
    required = effect.op not in (Op.CREATE, Op.CHMOD)
    by_git = effect.by_git and effect.op is not Op.DISCARD
    return Target(effect.path, effect.tree, required, foreseen=True, by_git=by_git, by_edit=effect.op is Op.MODIFY)


def _of_bound(effect: Effect, roots: Sequence[str]) -> Target | None:
    if _destroys(effect):
        return Target(effect.path, tree=True, required=True)
    if effect.op is Op.CREATE or any(within(effect.path, root) for root in roots) or is_shared(effect.path):
        return None
    return Target(effect.path, tree=True, required=effect.op is not Op.CHMOD)


def _destroys(effect: Effect) -> bool:
    return effect.removes or effect.op is Op.DISCARD


def is_shared(folder: str) -> bool:
    """In a folder like `/tmp`, most changes are made by other programs."""
    version = versions.stat_version(folder)
    return bool(version and version.mode & stat.S_ISVTX)
