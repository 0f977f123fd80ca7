"""Weeding out the steps of a plan that cannot be taken, or that would lose something."""

from __future__ import annotations

import itertools
import os
from collections.abc import Collection, Iterable, Mapping, Sequence

from handrail import wording
from handrail.git.generated import Generated, kind_of
from handrail.history import plan_databases
from handrail.history.planner import Planner
from handrail.history.plans import Skipped, SkipReason
from handrail.history.timeline import NetChange
from handrail.paths import lineage, parent_of, within
from handrail.store import blobs, databases, drafts, restores, sqlite_files, trash, versions
from handrail.store.disk import Step
from handrail.store.versions import Kind, Version, digest_of, is_folder, same_content

MAX_CACHED = 1000  # files that are saved and removed, so that the folder around them can go


def weed_out(planner: Planner, staying: Iterable[NetChange] = (), *, is_redo: bool = False) -> None:
    """The changes that are `staying` tell where a file that was moved came from."""
    coming_databases = _check_content(planner)
    _leave_unsavable(planner)
    mains = plan_databases.check(planner, coming_databases, is_redo=is_redo)
    _keep_and_leave(planner, staying, mains)
    _empty_later(planner)
    planner.sidecars = [step for main in sorted(mains) for step in plan_databases.sidecar_steps(planner, main)]


def spare_partly_saved(planner: Planner, folders: Collection[str]) -> None:
    """Remove nothing from these generated folders: what seems new there may only have gone unsaved before.

    They are to be built again, so what is missing from them is not listed file by file.
    """
    inside = {path for path, own in planner.changes.items() if own[-1].generated in folders} if folders else set()
    for path in inside.intersection(planner.steps):
        _, old, new = planner.steps[path]
        if new is None or not new.saved or (old and is_folder(old) != is_folder(new)):
            del planner.steps[path]
    planner.left = [one for one in planner.left if one.what not in inside]


def take_out(planner: Planner, entries: Sequence[trash.TrashEntry]) -> list[trash.TrashEntry]:
    """Return the trash entries whose place is free once the steps are taken, in the order of their return."""
    after, chosen = dict(planner.steps), []
    for entry in reversed(entries):
        origin = entry.origin or ""
        step = after.get(origin)
        if step and step.new and not step.old and origin in planner.steps:
            continue  # a comparison saw it go as well, so the steps bring it back
        if (step.new if step else planner.disk.stat(origin)) or not planner.disk.can_hold(parent_of(origin), after):
            planner.left.append(Skipped(origin, SkipReason.TAKEN, entry.id))
            continue
        after[origin] = Step(origin, None, versions.stat_version(trash.item(planner.store, entry.id)))
        planner.left = [one for one in planner.left if not within(one.what, origin)]
        chosen.append(entry)
    return chosen


def _check_content(planner: Planner) -> set[str]:
    """Leave the paths that cannot be saved or put back, and return those that will be databases."""
    store, steps = planner.store, planner.steps
    # A file that was only moved is its own copy.
    at_hand = {(old.size, old.mtime_ns): old.digest for _, old, _ in steps.values() if old and old.digest}
    in_trash = (digest_of(versions.hash_version(source)) for source in planner.sources)
    elsewhere = {*at_hand.values(), *planner.contents, *in_trash}
    changing = [step for step in steps.values() if not same_content(step.old, step.new)]
    found = set()
    for (path, old, new), content in drafts.with_content(store, planner.track(changing, "Checking the copies")):
        if new and new.kind is Kind.FILE and not new.digest:
            new = new._replace(digest=at_hand.get((new.size, new.mtime_ns)))
            steps[path] = Step(path, old, new)
        if new and not new.saved:
            planner.leave(path, SkipReason.UNSAVED)
        elif old and not old.saved:
            planner.leave(path, SkipReason.UNREADABLE)
        elif not (new and new.digest):
            continue
        elif content is None and new.digest not in elsewhere and not blobs.verify(store, new.digest):
            planner.leave(path, SkipReason.DAMAGED)
        elif databases.is_saved_one(store, new, content):
            found.add(path)
    return found


def _leave_unsavable(planner: Planner) -> None:
    """Leave the largest of the files that must be saved first, until the rest fit on the disk."""
    replaced = {path: old for path, old, new in planner.steps.values() if old and not same_content(old, new)}
    room = restores.room(planner.store)
    if sum(old.size for old in replaced.values()) <= room:
        return
    needs = ((restores.room_needed(planner.store, path, old), path) for path, old in replaced.items())
    for need, path in sorted(needs):
        room -= need
        if need and room < 0:
            planner.leave(path, SkipReason.NO_ROOM, wording.size(replaced[path].size))


def _keep_and_leave(planner: Planner, staying: Iterable[NetChange], mains: Collection[str]) -> None:
    homes: dict[object, str] = {}
    if any(step.old for step in planner.steps.values()):
        changes = itertools.chain(staying, *planner.changes.values())
        homes = {_identity(change.old): change.path for change in changes if change.old and change.old.size}
    count = None
    while count != len(planner.steps):  # leaving one path alone may rule out another
        count = len(planner.steps)
        _keep_only_copies(planner, homes)
        _leave_impossible(planner, mains)


def _keep_only_copies(planner: Planner, homes: Mapping[object, str]) -> None:
    """Keep a file that was moved from a path which will not have it back."""
    steps = planner.steps
    leaving = [(path, old) for path, old, new in steps.values() if old and not same_content(old, new)]
    returning = {_identity(step.new) for step in steps.values()} if leaving else set()
    for path, old in leaving:
        home = homes.get(_identity(old)) or homes.get(_identity(old._replace(digest=None)))
        if not home or home == path or _identity(old) in returning:
            continue
        if home in steps or not same_content(planner.disk.look(home), old):
            planner.leave(path, SkipReason.ONLY_COPY, home)


def _leave_impossible(planner: Planner, mains: Collection[str]) -> None:
    """Leave the folders that would not be empty, and what has no folder to go in."""
    steps, disk = planner.steps, planner.disk
    parents = {parent_of(path) for path, _, new in steps.values() if new}
    if emptied := [path for path, old, new in steps.values() if is_folder(old) and not is_folder(new)]:
        filled = {above for parent in parents for above in lineage(parent)}
        logs = (log for main in mains if main in steps for log in sqlite_files.sidecars(main))
        after = {path: Step(path, None, None) for path in (*planner.going, *planner.going_later, *logs)} | steps
        for path in sorted(emptied, reverse=True):
            if path in filled or not (disk.is_emptied(path, after) or _clear_caches(planner, path, after)):
                planner.leave(path, SkipReason.NOT_EMPTY)
                del after[path]
    if blocked := {folder for folder in parents if not (disk.can_hold(folder, steps) or planner.is_going(folder))}:
        for path in sorted(path for path, _, new in steps.values() if new and parent_of(path) in blocked):
            planner.leave(path, SkipReason.BLOCKED)


def _empty_later(planner: Planner) -> None:
    """A folder that holds a repository can go only after that has gone to the trash."""
    above = {folder for path in planner.going_later for folder in lineage(parent_of(path))}
    for path in sorted(above.intersection(planner.steps), reverse=True):
        if (new := planner.steps[path].new) is None:
            planner.emptied.append(planner.steps.pop(path).path)
        elif not is_folder(new):
            planner.leave(path, SkipReason.NOT_EMPTY)


def _clear_caches(planner: Planner, folder: str, after: dict[str, Step]) -> bool:
    """If a folder would hold nothing but caches, which no point has, add the steps that remove those."""
    disk = planner.disk
    inside = (os.path.join(folder, name) for name in disk.names(folder) or ())
    paths = [path for path in inside if path not in after or after[path].new]
    if not (paths and all(is_folder(disk.stat(path)) and kind_of(path) is Generated.CACHE for path in paths)):
        return False
    for path in paths:
        paths += (os.path.join(path, name) for name in disk.names(path) or ())
        if len(paths) > MAX_CACHED:
            return False
    steps = {path: Step(path, disk.look(path), None) for path in paths}
    if not all(step.old and step.old.saved for step in steps.values()):
        return False
    planner.steps.update(steps)
    after.update(steps)
    return True


def _identity(version: Version | None) -> object:
    """Return what tells a file's content from another's: its digest, or for want of one its size and time."""
    return version and (version.digest or (version.size, version.mtime_ns))
