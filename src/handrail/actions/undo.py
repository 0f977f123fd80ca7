"""Planning to give a file or a folder an earlier state, whoever changed it. `rewinds.carry_out` does the rest."""

from __future__ import annotations

import time
from dataclasses import replace

from handrail.actions import history
from handrail.actions.session import Session
from handrail.errors import HandrailError, NotFoundError
from handrail.history import calls, changes, file_versions, planning, timeline
from handrail.history.attribution import Author
from handrail.history.changes import Change
from handrail.history.file_versions import FileVersion
from handrail.history.plans import ChangedBy, RestorePlan
from handrail.store import trash, versions
from handrail.store.database import Store
from handrail.store.progress import Progress, no_progress
from handrail.store.trash import TrashEntry
from handrail.store.versions import Kind, Version, is_folder, same

TOGETHER_SECONDS = 5  # between two points, for the changes that they saw outside any call to count as one


def plan_path(session: Session, name: str, number: int | None = None, track: Progress = no_progress) -> RestorePlan:
    """Plan for the version with that `number`, or else for the newest that differs from what is there."""
    store, workspace, path = session.store, history.workspace_of(session), history.path_of(session, name)
    calls.catch_up(store, session.recovery_context.settings, workspace, [path])
    now, known = versions.hash_version(path, store), file_versions.of_path(store, path)
    if number is not None:
        return _plan_version(store, workspace, path, history.numbered(known, number, path))
    if is_trash_id(session, name):
        entry = trash.get(store, name)
        return planning.undo(store, workspace, entry.origin or path, (), [entry])
    last = timeline.last_change(store, path)
    was_folder = is_folder(now) or (now is None and last is not None and is_folder(last.old))
    made = _latest_together(changes.under(store, path)) if was_folder else []
    if now is None and (trashed := _in_trash(store, path)):
        return planning.undo(store, workspace, path, (), [trashed])
    if made:
        plan = planning.undo(store, workspace, path, timeline.joined(map(timeline.net_change, made)), track=track)
        return replace(plan, undoes=ChangedBy(made[-1].author, made[-1].turn, made[-1].at))
    if other := next((one for one in reversed(known) if not same(one.version, now)), None):
        return _plan_version(store, workspace, path, other)
    if known or is_folder(now):
        raise HandrailError(f"nothing to undo: no saved version of {path} differs from what is there")
    raise NotFoundError(f"there is no {name} in the trash, and no saved version of {path}; try `handrail find`")


def plan_content(session: Session, name: str, content: bytes) -> RestorePlan:
    """Plan to give a file this content, as for taking back one hunk."""
    now = versions.stat_version(path := history.path_of(session, name))
    like = now if now and now.kind is Kind.FILE else Version(Kind.FILE, mode=0o644, mtime_ns=time.time_ns())
    return planning.put(session.store, history.workspace_of(session), path, like, content)


def is_trash_id(session: Session, name: str) -> bool:
    return any(entry.id == name for entry in trash.entries(session.store))


def _plan_version(store: Store, workspace: str, path: str, chosen: FileVersion) -> RestorePlan:
    return replace(planning.put(store, workspace, path, chosen.version), version=chosen)


def _in_trash(store: Store, path: str) -> TrashEntry | None:
    """Return the entry that a path last went to, if nothing has been there since."""
    entry = next((one for one in trash.entries(store) if one.origin == path), None)
    made = (one.at for one in changes.of_path(store, path) if one.new)
    return entry if entry and max(made, default=0) <= entry.deleted else None


def _latest_together(found: list[Change]) -> list[Change]:
    """Return the last change, with the others of its call, or those by its author that came right before it."""
    if not found:
        return []
    last = found[-1]
    if last.call:
        return list({(one.point, one.path): one for one in found if one.call == last.call}.values())
    count = len(found) - 1
    while count and (before := found[count - 1]).author is last.author:
        is_close = last.author is Author.PERSON and found[count].at - before.at <= TOGETHER_SECONDS
        if not (is_close or before.point == found[count].point):
            break
        count -= 1
    return found[count:]
