"""Taking the home folder's first point, and telling whether a path is saved."""

from __future__ import annotations

import os
from dataclasses import dataclass

from handrail.actions import history
from handrail.actions.session import Session
from handrail.guard import home, saving
from handrail.history import points, roots
from handrail.history.home import records, report, schedule
from handrail.history.home.report import HomeCoverage
from handrail.history.home.selection import Selection
from handrail.history.roots import Root
from handrail.history.workspace import can_be_root
from handrail.paths import lineage, within
from handrail.policy import home_words
from handrail.store import trees, versions
from handrail.store.database import Store
from handrail.store.progress import Progress
from handrail.store.trees import Entry
from handrail.store.versions import Kind
from handrail.wording import counted, moment, short_path

_CREDENTIAL = "it is a credential, so it is never copied; only a change to it is told"


@dataclass(frozen=True, slots=True)
class PathCoverage:
    path: str
    covered: bool
    reason: str


def coverage(session: Session) -> HomeCoverage:
    folder = os.path.realpath(session.locations.home)
    if not home.is_kept(session.locations, session.settings):
        return HomeCoverage(folder, enabled=False)
    return report.coverage(session.store, folder, session.settings)


def introduction(session: Session) -> list[str]:
    """Return what the person should know before the first point, which is nothing if none will be taken."""
    if not home.is_kept(session.locations, session.settings):
        return []
    return home_words.introduction(session.locations, *records.allowance(session.store, session.settings))


def save(session: Session, track: Progress) -> HomeCoverage:
    """Take a whole point now, while the person is there to let it into their folders."""
    if home.is_kept(session.locations, session.settings):
        context = session.guard.context
        root = home.prepare(context, saving.credentials(session.locations))
        with records.changing(context.store, root) as stored:
            stored.is_introduced = True
        schedule.complete(context.store, root, track)
    return coverage(session)


def explain_saved(session: Session, name: str) -> PathCoverage:
    """Tell whether a path could be got back if a program destroyed it now. It changes nothing."""
    path, locations, store = history.path_of(session, name), session.locations, session.existing_store
    top, secret = os.path.realpath(locations.home), saving.credentials(locations)
    if within(path, os.path.realpath(locations.state)):
        return PathCoverage(path, False, versions.OWN_STATE)
    if any(within(path, place) for place in secret):
        return PathCoverage(path, False, _CREDENTIAL)
    if within(path, session.workspace) and can_be_root(session.workspace, top):
        root = store and roots.whole_around(store, path)
        known = _as_last_seen(store, root, path) if store and root else None
        if known and not known.covered:
            return known
        return PathCoverage(path, True, "it lies in the workspace, which is saved around each call")
    if not within(path, top):
        reason = "it lies outside the workspace and the home folder, so it is saved only for a call that names it"
        return PathCoverage(path, False, reason)
    if not home.is_kept(locations, session.settings):
        return PathCoverage(path, False, "saveHome is off, so it is saved only for a call that names it")
    rules = home.rules_for(locations, session.settings, secret)
    if left := report.why_left_out(rules, path):
        where = "" if left.path == path else f"it lies in {short_path(left.path, home=top)}, which is left out: "
        return PathCoverage(path, False, where + left.reason)
    now = versions.stat_version(path)
    if now and now.kind is Kind.FILE and Selection(rules).is_secret(path, now.mode, now.size):
        return PathCoverage(path, False, _CREDENTIAL)
    for root in roots.around(store, path)[::-1] if store else ():
        if store and (known := _as_last_seen(store, root, path)):
            return known
    if now is None:
        return PathCoverage(path, False, "there is no such path; `handrail log PATH` lists any earlier versions")
    return PathCoverage(path, False, "it is not saved yet; the next message to an agent brings the history up to date")


def _as_last_seen(store: Store, root: Root, path: str) -> PathCoverage | None:
    latest = points.latest(store, root)
    places = (place for place in lineage(path) if within(place, root.path)) if latest.tree else ()
    found = ((place, entry) for place in places if (entry := trees.entry_at(store, latest.tree, root.relative(place))))
    place, entry = next(found, ("", trees.ABSENT))
    if entry.gap:
        return PathCoverage(path, False, _CREDENTIAL if entry.gap == trees.HASH_ONLY else entry.gap)
    if entry == trees.LEFT_OUT and not root.home and os.path.basename(place) != ".git":
        return PathCoverage(path, False, "it is a cache")
    if place != path or not entry.version.saved:
        return None
    if entry.listing:
        return _of_folder(path, [one for _, one in trees.walk(store, latest.tree, root.relative(path))])
    if not versions.same(versions.stat_version(path), entry.version):
        return PathCoverage(path, True, f"it is saved as it was at {moment(latest.at)}, and has changed since")
    return PathCoverage(path, True, "it is saved as it is now")


def _of_folder(path: str, inside: list[Entry]) -> PathCoverage:
    saved, gaps = sum(bool(one.version.digest) for one in inside), [one.gap for one in inside if one.gap]
    reason = f"it holds {counted(saved, 'saved file')}"
    if gaps:
        reason += f", and {len(gaps)} unsaved (the first because {gaps[0]})"
    return PathCoverage(path, saved > 0 or not gaps, reason)
