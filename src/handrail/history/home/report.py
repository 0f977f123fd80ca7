"""How much of the home folder is covered, and whether one path is."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field

from handrail.history import points
from handrail.history.home import records
from handrail.history.home.selection import Rules, Selection
from handrail.paths import lineage, within
from handrail.settings import Settings
from handrail.store import blobs, trees, versions
from handrail.store.database import Store
from handrail.store.versions import Unsaved
from handrail.system import files

LISTED = 20


@dataclass(frozen=True, slots=True)
class HomeCoverage:
    path: str
    enabled: bool
    max_files: int = 0
    max_bytes: int = 0
    looked: float | None = None  # when it was last looked at everywhere
    files: int = 0  # saved
    bytes: int = 0
    repositories: int = 0
    credentials: int = 0  # only hashed
    past_allowance: int = 0  # files; those that are too large count too
    pending: int = 0  # files and folders that the background has yet to reach
    skipped: int = 0  # what could not be read or saved
    first_skipped: list[Unsaved] = field(default_factory=list)


def coverage(store: Store, folder: str, settings: Settings) -> HomeCoverage:
    if not (root := records.find(store, folder)):
        return HomeCoverage(folder, True, *records.allowance(store, settings))
    home, latest = records.get(store, root), points.latest(store, root)
    gaps, skipped, count, size = Counter[str](), [], 0, 0
    for name, entry in trees.walk(store, latest.tree) if latest.tree else ():
        if entry.version.digest:
            count, size = count + 1, size + entry.version.size
        elif entry.minor or entry.gap == blobs.OUT_OF_TIME:
            gaps[entry.gap] += 1
        elif entry.gap:
            skipped.append(Unsaved(root.absolute(name), entry.gap))
    return HomeCoverage(
        folder,
        True,
        *records.allowance(store, settings, size),
        looked=home.looked or None,
        files=count,
        bytes=size,
        repositories=store.value("SELECT count(*) FROM git_places WHERE point = ?", latest.git),
        credentials=gaps[trees.HASH_ONLY] + gaps[trees.LARGE_SECRET],
        past_allowance=gaps[trees.PAST_HOME_ALLOWANCE] + gaps[trees.TOO_LARGE_FOR_HOME],
        pending=gaps[blobs.OUT_OF_TIME],
        skipped=len(skipped),
        first_skipped=sorted(skipped)[:LISTED],
    )


def why_left_out(rules: Rules, path: str) -> Unsaved | None:
    """Return the folder or the file at which a point of the home folder stops short of a path, with the reason."""
    selection = Selection(rules)
    for place in reversed([above for above in lineage(path) if within(above, rules.home) and above != rules.home]):
        try:
            if not (found := files.status(place)):
                return None
            reason = versions.PLACEHOLDER if files.is_placeholder(found) else selection.why_left_out(place, found)
            if not reason and files.is_folder(found):
                reason = selection.why_marked(place, os.listdir(place))
        except OSError as error:
            reason = files.cause(error)
        if reason:
            return Unsaved(place, reason)
    return None
