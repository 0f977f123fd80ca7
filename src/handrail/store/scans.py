"""Saving a root as a tree, in the order in which its files would be missed.

First what a call names, then what git does not hold, then the rest, and last what is generated. What there is no
time for is listed as such in the tree, and a later scan takes it up.
"""

from __future__ import annotations

import math
import os
import time
from itertools import accumulate, compress, islice

from handrail.git import held
from handrail.log import log
from handrail.paths import within
from handrail.store import allowance, audit, blobs, trees, versions
from handrail.store.allowance import Candidate
from handrail.store.blobs import DamagedError, UnsavableError, Writer
from handrail.store.database import Store
from handrail.store.folders import OpenFolder
from handrail.store.scope import Scan, Scope
from handrail.store.survey import Stage, Survey, Wanted
from handrail.store.trees import Entry, Mark, Summary
from handrail.store.versions import Kind, Unsaved, Version

MAX_UNSAVED = 200
TINY = 64 * 1024
FEW_FILES, FEW_BYTES = 500, 8 * 1024**2  # so little is saved sooner than git could say what it holds
# A large file is not begun if it cannot be finished at the first rate, nor in the time for the rest at the second.
BEST_RATE, USUAL_RATE = 2 * 1024**3, 200 * 1024**2
# How full each group may leave the store. Pruning begins below the least of these.
NAMED_SHARE, FIRST_SHARE, HELD_SHARE, GENERATED_SHARE = 1.0, 0.98, 0.95, 0.85

_EVERYTHING = Scope()


def scan_root(writer: Writer, root: str, earlier: str | None, scope: Scope = _EVERYTHING) -> Scan:
    """Bring a root's tree up to date, within the writer's time. The tree is durable once the writer's content is."""
    store = writer.store
    before = top_of(store, earlier)
    is_full = scope.changed is None and not scope.sparse
    damaged = audit.damaged(store, earlier, scope.check_seconds) if is_full and before else ()
    survey = Survey(writer, root, scope, {os.path.join(root, *path.split("/")).rstrip(os.sep) for path in damaged})
    if folder := survey.open(root, before):
        _Saver(writer, scope, survey).run(folder)
    return concluded(writer, root, earlier, folder, survey, scope)


def concluded(
    writer: Writer, root: str, earlier: str | None, folder: OpenFolder | None, survey: Survey, scope: Scope
) -> Scan:
    """Write the tree of a survey whose files are saved as far as they will be. `folder` is the one that it opened."""
    store, before = writer.store, folder.before if folder else top_of(writer.store, earlier)
    top = folder.write(writer) if folder else Entry(Version(Kind.FOLDER), listing=trees.write(writer, {}))
    # The root's own time changes with every file that comes or goes, and is never restored.
    top = top._replace(version=top.version._replace(mtime_ns=0))
    tree = earlier if earlier and top == before else trees.write_top(writer, top)
    writer.flush()
    marks = trees.summary_of(top).marks
    return Scan(
        tree=tree,
        pending=not marks.isdisjoint({Mark.URGENT, Mark.PENDING}),
        unsaved=_unsaved(store, tree, top, root, scope) if Mark.UNSAVED in marks else [],
        looked_everywhere=survey.looked_everywhere,
        repositories=_repositories(store, tree) if Mark.REPOSITORY in marks else [],
        links=_links(store, tree) if Mark.LINK in marks else [],
    )


class _Saver:
    def __init__(self, writer: Writer, scope: Scope, survey: Survey) -> None:
        self._writer, self._scope, self._survey = writer, scope, survey
        self._deadline = math.inf  # for all but the first group
        self._owes_one = scope.background

    def run(self, top: OpenFolder) -> None:
        survey, seconds = self._survey, self._scope.seconds
        survey.look(Stage.NAMED)
        self._save_all(survey.wanted[Stage.NAMED], NAMED_SHARE, named=True)
        survey.look(Stage.SOURCES)
        rest = self._save_first_group(survey.wanted.pop(Stage.SOURCES))
        if self._scope.background:
            survey.look(Stage.GENERATED)
        self._deadline = time.monotonic() + seconds
        self._save_all(rest, HELD_SHARE, minor=True)
        survey.look(Stage.GENERATED, self._deadline)
        self._save_all(self._within_allowance(top, survey.wanted[Stage.GENERATED]), GENERATED_SHARE, minor=True)

    @property
    def _is_late(self) -> bool:
        return (time.monotonic() > self._deadline or self._writer.out_of_time) and not self._owes_one

    def _save_first_group(self, wanted: list[Wanted]) -> list[Wanted]:
        """Save what git does not hold, and return the rest."""
        rest = [one for one in wanted if _was_minor(one)]
        wanted = [one for one in wanted if not _was_minor(one)] if rest else wanted
        if len(wanted) <= FEW_FILES and sum(one.entry.version.size for one in wanted) <= FEW_BYTES:
            self._save_all(list(wanted), FIRST_SHARE)
            failed = [one for one in wanted if one.folder.edited()[one.name].gap]
            in_git = held.unchanged([(one.folder.path, one.name) for one in failed])
            for one, is_held in zip(failed, in_git, strict=True):
                listing = one.folder.edited()
                listing[one.name] = listing[one.name]._replace(minor=is_held)
            return rest
        in_git = held.unchanged([(one.folder.path, one.name) for one in wanted])
        self._save_all([one for one, is_held in zip(wanted, in_git, strict=True) if not is_held], FIRST_SHARE)
        return rest + list(compress(wanted, in_git))

    def _within_allowance(self, top: OpenFolder, wanted: list[Wanted]) -> list[Wanted]:
        """Return the generated files to save, having marked the others, and those that make way, as left out."""
        if not wanted:
            return []
        used, most = trees.summary_of(top.before), self._scope.allowance
        if _fits(used, wanted, most.files, most.size) or self._is_late:
            return wanted
        new = {one.path: one for one in wanted}
        every = {
            one.path: one
            for folder, name, entry in top.generated_files()
            if entry.version.kind is Kind.FILE and entry.gap not in (trees.HASH_ONLY, versions.PLACEHOLDER)
            for one in [Wanted(folder, name, entry, entry)]
        }
        candidates = [
            Candidate(path, one.folder.generated, one.entry.version.size, one.entry.version.mtime_ns)
            for path, one in every.items()
            if one.folder.generated
        ]
        kept = allowance.choose(candidates, most) | set(self._scope.named)
        for path, one in every.items():
            if path not in kept and one.entry.gap != trees.PAST_ALLOWANCE:
                version = one.entry.version._replace(digest=None)
                one.folder.edited()[one.name] = Entry(version, one.entry.stamp, None, trees.PAST_ALLOWANCE, True)
        return [new.get(path, one) for path, one in every.items() if path in kept and not one.entry.version.digest]

    def _save_all(self, wanted: list[Wanted], share: float, *, named: bool = False, minor: bool = False) -> None:
        """Save files in order, taking each off the list so that its memory is freed."""
        if minor and self._is_late:
            return
        wanted.sort(key=_order)
        wanted.reverse()
        with self._writer.sharing(share):
            while wanted and not (minor and self._is_late):
                one = wanted.pop()
                try:
                    self._check(one.entry.version.size, named, minor)
                    entry = saved(self._writer, one, self._scope.written.get(one.path))
                except UnsavableError as error:
                    entry = Entry(one.entry.version, one.entry.stamp, None, str(error), minor)
                    if isinstance(error.__cause__, FileNotFoundError):  # it has only just gone
                        entry, one.folder.stamp = trees.ABSENT, ""
                one.folder.edited()[one.name] = entry

    def _check(self, size: int, named: bool, minor: bool) -> None:
        """Raise UnsavableError for a file that should not be begun."""
        writer = self._writer
        if minor:
            if time.monotonic() + size / USUAL_RATE > self._deadline and not self._owes_one:
                raise UnsavableError(blobs.OUT_OF_TIME)
            self._owes_one = False
        if size > blobs.SMALL and size <= writer.max_file:
            if size / BEST_RATE > writer.seconds * (1 - writer.spent):
                raise UnsavableError(blobs.OUT_OF_TIME)
            # Nobody has asked for it, so it must not take the room that the person's own programs need.
            if not named and size > blobs.free_bytes(str(writer.store.root)) / 2:
                raise UnsavableError(blobs.DISK_FULL)


def saved(writer: Writer, one: Wanted, written: Version | None = None) -> Entry:
    """Save a file, or raise UnsavableError. One that has just been `written` from saved content is not read."""
    seen, before, stamp = one.entry.version, one.before, one.entry.stamp
    if written and "+" not in stamp and (written.size, written.mtime_ns) == (seen.size, seen.mtime_ns):
        return Entry(seen._replace(digest=written.digest), stamp)
    is_revised = before is not None and before.version.size > blobs.SMALL and before.stamp != stamp
    version = versions.save_listed(writer, one.path, chunked=is_revised)
    if "+" not in stamp and (version.size != seen.size or version.mtime_ns != seen.mtime_ns):
        stamp = trees.RACY  # it has changed since it was listed
    return Entry(version, stamp)


def _order(one: Wanted) -> tuple[int, int]:
    """Small before large, and among files of about one size the top folder before its subfolders."""
    size = one.entry.version.size
    return (0 if size <= TINY else max(size, blobs.SMALL)), one.folder.depth


def _was_minor(one: Wanted) -> bool:
    """Tell whether git was found to hold a file that has not changed since."""
    before = one.before
    is_same_kind = before is not None and before.minor and not trees.summary_of(one.folder.before).generated
    return bool(before and is_same_kind and before.stamp == one.entry.stamp and before.gap != trees.HASH_ONLY)


def _fits(used: Summary, wanted: list[Wanted], files: int, size: int) -> bool:
    if Mark.CAPPED in used.marks and used.files < files / 2:
        return False  # there may be room again for what was left out
    return used.files + len(wanted) <= files and used.size + sum(one.entry.version.size for one in wanted) <= size


def top_of(store: Store, tree: str | None) -> Entry | None:
    try:
        return trees.top(store, tree) if tree else None
    except DamagedError as error:
        log.warning("the root is looked at afresh: %s", error)
        return None


def _unsaved(store: Store, tree: str, top: Entry, root: str, scope: Scope) -> list[Unsaved]:
    """Return the gaps in what is named, then the others. A sparse tree's other gaps were other calls' concern."""
    found = {"": top.gap} if top.gap else {}
    named = {path[len(root) :].strip(os.sep).replace(os.sep, "/") for path in scope.named if within(path, root)}
    above = {folder for path in named for folder in _lineage(path)}
    others: dict[str, str] = {}
    for path, entry in trees.walk(store, tree, mark=Mark.UNSAVED):
        if not entry.gap or entry.minor:
            continue
        if path in above or (named and not named.isdisjoint(_lineage(path))):
            found[path] = entry.gap
        elif not scope.sparse and len(others) < MAX_UNSAVED:
            others[path] = entry.gap
        if len(found if named else others) >= MAX_UNSAVED:
            break
    return [Unsaved(*one) for one in islice((found | others).items(), MAX_UNSAVED)]


def _lineage(path: str) -> list[str]:
    return ["", *accumulate(path.split("/"), trees.join)]


def _links(store: Store, tree: str) -> list[str]:
    return sorted(path for path, entry in trees.walk(store, tree, mark=Mark.LINK) if entry.version.target)


def _repositories(store: Store, tree: str) -> list[str]:
    paths = (path.rpartition("/") for path, _ in trees.walk(store, tree, mark=Mark.REPOSITORY))
    return sorted(folder for folder, _, name in paths if name == ".git")
