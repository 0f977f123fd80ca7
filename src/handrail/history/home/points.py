"""Taking a point of the home folder."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

import msgspec

from handrail.history import activities, changes, points, roots
from handrail.history.attribution import Claim
from handrail.history.git_data import GitSpan
from handrail.history.home import credentials, records, repositories, suspects
from handrail.history.home.scans import HomeScan
from handrail.history.home.selection import Group, Selection
from handrail.history.home.suspects import NOBODYS, Suspects
from handrail.history.points import Cause
from handrail.history.roots import Root
from handrail.paths import lineage
from handrail.store import trees, versions
from handrail.store.blobs import Writer
from handrail.store.database import Store
from handrail.store.progress import Progress, no_progress
from handrail.store.trees import Difference, SavedLater

LOCK = "home"
HURRIED_SECONDS = 0.5  # for saving, once all has been looked at


def take(writer: Writer, root: Root, cause: Cause, *, hurried: bool, track: Progress = no_progress) -> bool:
    """Append a point, unless all is as at the last one, while holding the lock. Return whether work remains."""
    store, at = writer.store, time.time()
    home, earlier, over = records.get(store, root), points.latest(store, root), suspects.ended_jobs(store)
    newest = store.value("SELECT max(id) FROM points") or 0
    selection = Selection(home.rules, [*home.covered, *(top for one in activities.current(store) for top in one.tops)])
    scan = HomeScan(writer, home, selection, earlier.tree, hurried=hurried)
    if hurried:
        writer.leave(HURRIED_SECONDS)
    scan.save(Group.SETTINGS)
    kept = repositories.save(writer, selection, scan.repositories, earlier.git)
    scan.save(Group.HELD, track)
    done = scan.finish()
    compared = list(trees.differences(store, earlier.tree, done.tree)) if earlier.tree else []
    span = GitSpan(root.path, earlier.git, kept.id)
    has_git_changed = bool(earlier.git) and earlier.git != kept.id

    is_covered = _covering(store, root, home.covered, newest, earlier.point)
    found = {path: one for path, one in points.unrecorded(store, root, earlier, compared) if not is_covered(path)}
    open_then = suspects.windows(store, home.looked or earlier.at) if found or has_git_changed else []
    by_git = repositories.by_git(store, span, found) if open_then and has_git_changed else set()
    suspected = Suspects(selection, open_then, {path: one for path, one in found.items() if path not in by_git})
    claimed = [*suspected.claimed(store, root), *((found[path], NOBODYS) for path in sorted(by_git & found.keys()))]
    claimed = list(_beside_other_roots(store, root, claimed))
    in_git = list(repositories.losses(store, span, suspected, is_covered)) if open_then else []

    with store.transaction(durable=False):
        if (done.tree, kept.id) != (earlier.tree, earlier.git):
            point = store.insert("points", root=root.id, at=at, cause=cause, tree=done.tree, git=kept.id)
            changes.add(store, point, root, claimed)
            for old, new, claim in in_git:
                owner = {"turn": claim.turn, "call": claim.call, "doubt": claim.doubt}
                store.insert("git_changes", point=point, old=old, new=new, **owner)
        if store.value("SELECT 1 FROM changes WHERE point IN (SELECT id FROM points WHERE root = ?)", root.id):
            for one in (one for one in compared if isinstance(one, SavedLater)):
                changes.fill_in(store, root, *one)
        with records.changing(store, root) as stored:
            stored.files, stored.size, stored.chosen = scan.files, scan.size, scan.chosen
            stored.entries = scan.survey.entries if done.looked_everywhere else None
            if done.looked_everywhere:
                stored.looked = at
                suspects.forget_jobs(store, over)
    credentials.add(store, selection, scan.secrets)
    return done.pending or kept.pending


def _beside_other_roots(
    store: Store, root: Root, claimed: Iterable[tuple[Difference, Claim]]
) -> Iterator[tuple[Difference, Claim]]:
    """Content that is lacking, such as a `.env`, an earlier workspace may have, or will save when next used."""
    owner_of = cache(lambda folder: roots.whole_around(store, folder))
    for difference, claim in claimed:
        path, old = root.absolute(difference.path), difference.old
        is_whole = all(version.saved for version in (old, difference.new) if version)
        if is_whole or not (owner := owner_of(os.path.dirname(path))):
            yield difference, claim
        elif claim != NOBODYS:
            entry = trees.entry_at(store, points.latest(store, owner).tree, owner.relative(path))
            is_there = entry and entry.version.digest and versions.same(entry.version, old)
            yield msgspec.structs.replace(difference, old=entry.version if entry and is_there else old), claim


def _covering(store: Store, root: Root, covered: Sequence[str], newest: int, earlier: int) -> Callable[[str], bool]:
    """Return a test for what another root's point will record, or has recorded since this one began.

    Those know better whose a change is. The order matters: an activity leaves only once its changes are recorded.
    """
    going_on = activities.current(store)
    whole = {*covered, *(top for one in going_on for top in one.tops)}
    whole.update(target.path for one in going_on for target in one.targets if target.tree)
    single = {target.path for one in going_on for target in one.targets}
    single.update(one.path for one in changes.under(store, root.path, after=newest, but=root.id))
    with_git = "SELECT DISTINCT path FROM git_changes JOIN points ON points.id = point JOIN roots ON roots.id = root"
    repositories = {row[0] for row in store.rows(f"{with_git} WHERE point > ? AND root != ?", earlier, root.id)}

    def is_covered(path: str) -> bool:
        above = list(lineage(path))
        is_git = path.endswith(".git") and not repositories.isdisjoint(above)
        return is_git or path in single or not whole.isdisjoint(above)

    return is_covered
