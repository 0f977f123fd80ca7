"""Taking a point: saving a root's whole state, and recording how that differs from the point before."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import msgspec

from handrail import secrets, wording
from handrail.history import activities, changes, git_data, watchers
from handrail.history.activities import Activity
from handrail.history.attribution import Attribution, Attributor, Claim
from handrail.history.roots import Root
from handrail.history.watchers import WatchedRoot
from handrail.paths import lineage, within
from handrail.settings import Settings
from handrail.store import blobs, scans, trash, trees, versions
from handrail.store.blobs import Writer
from handrail.store.database import Store, from_json, to_json
from handrail.store.scope import Scan, Scope, Treatment
from handrail.store.targets import Target
from handrail.store.trees import Difference, SavedLater
from handrail.store.versions import Unsaved, Version
from handrail.system.identity import identity
from handrail.system.locks import lock

LOCKS = 64  # roots share them, so that the lock files stay few
MAX_SKIPS = 200  # recorded at one point


class Cause(StrEnum):
    START = "start"
    MESSAGE = "message"
    BEFORE_CALL = "before-call"
    AFTER_CALL = "after-call"
    TURN_END = "turn-end"
    SAVE = "save"  # a watcher has seen a file change
    BACKGROUND = "background"  # there was no time for all at an earlier point
    LOOK = "look"  # someone asks what an open call or a job has changed so far
    BEFORE_REWIND = "before-rewind"
    REWIND = "rewind"


_SECONDS = {Cause.START: 1, Cause.BEFORE_CALL: 2}


class Outline(msgspec.Struct, omit_defaults=True):
    """What a root's last scan found, beside the tree."""

    folder: Version | None = None  # the root itself
    repositories: list[str] = []
    links: list[str] = []


class Taken(NamedTuple):
    unsaved: list[Unsaved]  # of what was named, and of what git does not hold
    pending: bool  # work remains
    was_full: bool


class Latest(NamedTuple):
    point: int
    at: float
    tree: str | None
    git: int | None
    outline: Outline


def outline(store: Store, root: Root) -> Outline:
    return from_json(store.value("SELECT outline FROM roots WHERE id = ?", root.id) or "{}", Outline)


def take(
    store: Store,
    settings: Settings,
    root: Root,
    cause: Cause,
    joining: Activity | None = None,
    began: float | None = None,
    written: Mapping[str, Version] | None = None,
) -> Taken:
    """Append a point, unless all is as at the last one. It is durable with the next durable commit.

    `joining` is an activity that begins with it.
    `began` is when the host started to wait, on the monotonic clock, if that was before now.
    """
    wait = max(settings.save_seconds, 1)
    is_waited_for = cause not in (Cause.SAVE, Cause.BACKGROUND)
    with (
        watchers.turn_at(store, root, is_waited_for=is_waited_for) as watched,
        lock(store.root, f"root-{root.id % LOCKS}", wait=wait),
        blobs.writing(store, settings) as writer,
    ):
        writer.began = began or writer.began
        if watched and not is_waited_for:
            watched.run_unhurried(writer)
        taken = _take(writer, root, cause, joining, watched, written or {})
        if watched:
            watched.recorded((gap.path for gap in taken.unsaved), pending=taken.pending)
    return taken


def _take(
    writer: Writer,
    root: Root,
    cause: Cause,
    joining: Activity | None,
    watched: WatchedRoot | None,
    written: Mapping[str, Version],
) -> Taken:
    changed = watched.changes(_turn_start(writer.store, cause, joining)) if watched else None
    store, at = writer.store, time.time()
    # What ends during the scan may yet write where the scan has been, so it counts as going on.
    going_on = activities.refreshed(store)
    here = [one for one in going_on if root.id in one.roots]
    ending = [one for one in here if one.ended]
    earlier = latest(store, root)
    naming = [*(here if root.sparse else ending), *filter(None, [joining])]
    scope = Scope(
        changed=changed,
        named=_named(root, naming),
        sparse=root.sparse,
        written=written,
        select=_sparse_selection(naming) if root.sparse else _selection(store, root),
        seconds=_seconds(cause, watched),
        background=cause is Cause.BACKGROUND,
        check_seconds=0.05 if cause in (Cause.START, Cause.MESSAGE) else 0,
    )
    # Git's data comes first, since the scan may use up the time. A repository that the scan discovers comes after.
    kept = git_data.Kept(None, [], False) if root.sparse else git_data.save(writer, root.path, [], earlier.git)
    scan = scans.scan_root(writer, root.path, earlier.tree, scope)
    found = Outline() if root.sparse else Outline(_folder(root.path), scan.repositories, scan.links)
    if set(found.repositories) - {""}:
        kept = git_data.save(writer, root.path, map(root.absolute, found.repositories), kept.id)
    git, unsaved = kept.id, [*(Unsaved(root.absolute(name), reason) for name, reason in scan.unsaved), *kept.unsaved]
    writer.flush()
    is_new = (scan.tree, git, found.folder) != (earlier.tree, earlier.git, earlier.outline.folder)
    differences = list(_differences(store, root, earlier, scan, found)) if is_new else []
    attributor = Attributor(root, going_on, map(root.absolute, {*found.repositories, *earlier.outline.repositories}))
    claimed = list(_claimed(unrecorded(store, root, earlier, differences), attributor, here))

    with store.transaction(durable=False):
        if is_new:
            point = store.insert("points", root=root.id, at=at, cause=cause, tree=scan.tree, git=git)
            changes.add(store, point, root, claimed)
            for claim in attributor.claims_to_git() if earlier.tree and git != earlier.git else ():
                owner = {"turn": claim.turn, "call": claim.call, "doubt": claim.doubt}
                store.insert("git_changes", point=point, old=earlier.git, new=git, **owner)
        if is_new or found != earlier.outline:
            _note_outline(store, root, found)
        for one in differences:
            if isinstance(one, SavedLater):
                changes.fill_in(store, root, *one)
        uncompared = [Unsaved(root.absolute(one.path), one.reason) for one in differences if isinstance(one, Unsaved)]
        for activity in here:
            _note_skips(store, activity.call, uncompared)
        for activity in ending if scan.looked_everywhere else ():
            with activities.changing(store, activity) as stored:
                stored.roots.pop(root.id, None)
        if joining:
            _join(store, joining, root)
            _note_skips(store, joining.call, unsaved)
    return Taken(unsaved, scan.pending or kept.pending, writer.was_full)


def _note_skips(store: Store, call: int | None, skips: Sequence[Unsaved]) -> None:
    noted = list(skips[:MAX_SKIPS])
    if rest := skips[MAX_SKIPS:]:
        reason = f"{wording.counted(len(rest), 'more path')} went unsaved, the first because {rest[0].reason}"
        noted.append(Unsaved(os.path.dirname(rest[0].path), reason))
    for path, reason in noted if call else ():
        store.run("INSERT OR IGNORE INTO skips (call, path, reason) VALUES (?, ?, ?)", call, path, reason)


def _seconds(cause: Cause, watched: WatchedRoot | None) -> float:
    """Return the time for what git holds and what is generated. With a watcher, a background thread does the rest."""
    if not watched:
        return math.inf
    if cause is Cause.BACKGROUND:  # long steps are cheaper, but a host that is at work would have to wait for them
        return min(max(time.monotonic() - watched.used, 0.5), 4)
    return _SECONDS.get(cause, 0.5)


def _turn_start(store: Store, cause: Cause, joining: Activity | None) -> float:
    """A watcher misses some writes, so everything is looked at once in each turn."""
    if cause in (Cause.START, Cause.MESSAGE):
        return math.inf
    return (joining and store.value("SELECT started FROM turns WHERE id = ?", joining.turn)) or 0


def latest(store: Store, root: Root) -> Latest:
    row = store.row("SELECT id, at, tree, git FROM points WHERE root = ? ORDER BY id DESC LIMIT 1", root.id)
    point, at, tree, git = row or (0, 0, None, None)
    return Latest(point, at, tree, git, outline(store, root))


def _folder(path: str) -> Version | None:
    """A folder's time changes with what is in it, and says nothing more."""
    version = versions.stat_version(path)
    return version._replace(mtime_ns=0) if version and versions.is_folder(version) else None


def _note_outline(store: Store, root: Root, found: Outline) -> None:
    store.run("UPDATE roots SET outline = ? WHERE id = ?", to_json(found), root.id)
    if found.folder:
        store.run("UPDATE roots SET identity = ? WHERE id = ?", identity(root.path), root.id)


def _join(store: Store, activity: Activity, root: Root) -> None:
    activity.roots[root.id] = "" if root.sparse else root.path
    if not activity.id:
        activities.add(store, activity)
        return
    with activities.changing(store, activity) as stored:
        stored.roots |= activity.roots


def _named(root: Root, naming: Iterable[Activity]) -> list[str]:
    """Return the targets that are looked at first, and saved whatever their size."""
    targets = [target for one in naming for target in one.targets if target.sparse == root.sparse]
    if not root.sparse:  # all the rest of it is looked at anyway
        targets = [one for one in targets if one.path != root.path and (one.tree or not os.path.isdir(one.path))]
    return list(dict.fromkeys(target.path for target in targets if within(target.path, root.path)))


def _selection(store: Store, root: Root) -> Callable[[str, os.stat_result], Treatment]:
    excluded = frozenset(from_json(store.value("SELECT excluded FROM roots WHERE id = ?", root.id), list[str]))
    return lambda path, _: Treatment.SKIP if path in excluded else Treatment.SAVE


def _sparse_selection(naming: Sequence[Activity]) -> Callable[[str, os.stat_result], Treatment]:
    """Outside the roots, what may be a credential is copied only for a change that is foreseen."""
    targets: dict[str, list[Target]] = {}
    for target in (target for one in naming for target in one.targets if target.sparse):
        targets.setdefault(target.path, []).append(target)
    on_the_way = {above for path in targets for above in lineage(path)}
    secret = {path for one in naming for path in one.secret}

    # A repository that a rewind brings back is kept already, and as hard links.
    skips_git = all(one.kind is activities.ActivityKind.REWIND for one in naming)

    def select(path: str, _: os.stat_result) -> Treatment:
        if skips_git and os.path.basename(path) == ".git" and path not in on_the_way:
            return Treatment.SKIP
        above = list(lineage(path))
        reaching = [one for place in above for one in targets.get(place, ()) if one.tree or place == path]
        if not reaching:
            return Treatment.SAVE if path in on_the_way else Treatment.SKIP
        if any(one.foreseen for one in reaching):
            return Treatment.SAVE
        is_at_stake = any(one.required for one in reaching)
        is_secret = not secret.isdisjoint(above) or (secrets.has_secret_name(path) and not is_at_stake)
        return Treatment.HASH if is_secret else Treatment.SAVE

    return select


def _differences(
    store: Store, root: Root, earlier: Latest, scan: Scan, found: Outline
) -> Iterator[Difference | SavedLater | Unsaved]:
    if earlier.tree:
        if not versions.same(earlier.outline.folder, found.folder):
            yield Difference("", earlier.outline.folder, found.folder)
        yield from trees.differences(store, earlier.tree, scan.tree)


def _claimed(
    found: Iterable[tuple[str, Difference]], attributor: Attributor, here: Sequence[Activity]
) -> Iterator[tuple[Difference, Claim]]:
    """Pair each difference with whoever made it."""
    arrivals = [place for one in here for place in one.moved_to]
    for path, difference in found:
        if not (difference.old is None and any(within(path, place) for place in arrivals)):
            for claim in attributor.claims(path, difference.new):
                yield difference, claim


def unrecorded(
    store: Store, root: Root, earlier: Latest, differences: Iterable[object]
) -> Iterator[tuple[str, Difference]]:
    """Yield what is left of some differences once those are taken out that another root or the trash has recorded."""
    found = {root.absolute(one.path): one for one in differences if isinstance(one, Difference)}
    tops = [path for path in found if os.path.dirname(path) not in found] if root.sparse else [root.path]
    recorded = {
        change.path: change.new
        for top in (tops if found else ())
        for change in changes.under(store, top, after=earlier.point, but=root.id)
        if change.doubt is not Attribution.CONTESTED
    }
    has_losses = any(one.new is None for one in found.values())
    trashed = {entry.origin for entry in trash.entries(store) if entry.deleted >= earlier.at} if has_losses else set()
    for path, difference in found.items():
        if trashed and difference.new is None and not trashed.isdisjoint(lineage(path)):
            continue
        if path not in recorded:
            yield path, difference
        elif not versions.same(recorded[path], difference.new):
            yield path, msgspec.structs.replace(difference, old=recorded[path])
