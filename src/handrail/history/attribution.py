"""Whose a change is, given what was going on between two points. Nothing here reads or writes."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from handrail.history.activities import HOOK_SECONDS, Activity, ActivityKind
from handrail.history.roots import Root
from handrail.paths import fold, lineage, parent_of, within
from handrail.store.targets import Target
from handrail.store.versions import Version

ABANDONED_SECONDS = 3600  # a call that has been open for longer has probably lost its host
OVERLAP_SECONDS = 60  # after its end, by when an activity of another root has had its point there


class Author(StrEnum):
    AGENT = "agent"
    PERSON = "person"
    REWIND = "rewind"


class Attribution(StrEnum):
    """Why a change may not be the agent's to answer for. It is then taken back only by name."""

    LATE = "late"  # its call has had no result
    JOB = "job"  # it may be a background job's
    CONTESTED = "contested"  # it may be another conversation's
    HOME = "home"  # it lies outside the other roots, where other programs write too
    GIT = "git"  # it came with a move of HEAD


class Claim(NamedTuple):
    author: Author
    turn: int | None = None
    call: int | None = None
    doubt: Attribution | None = None
    foreseen: bool = False
    by_git: bool = False
    by_edit: bool = False


_PERSONS = [Claim(Author.PERSON)]


class Attributor:
    """Answers for the changes that one point of a root has found."""

    def __init__(self, root: Root, activities: Iterable[Activity], repositories: Iterable[str] = ()) -> None:
        self._root, self._now = root, time.time()
        self._repositories = sorted(repositories, key=len, reverse=True)
        self._activities = [
            one for one in activities if root.id in one.roots or (one.ended or self._now) > self._now - OVERLAP_SECONDS
        ]
        self._targets = {one.id: {fold(target.path): target for target in one.targets} for one in self._activities}
        # Any other path has the same claims as all the others in its folder.
        places = (place for one in self._activities for place in (*one.folders, *one.roots.values()))
        self._singled_out = set(map(fold, (*places, *self._repositories))).union(*self._targets.values())
        self._has_hooks = bool(_of_kind(self._activities, ActivityKind.HOOKS))
        self._by_folder: dict[str, list[Claim]] = {}

    def claims(self, path: str, new: Version | None = None) -> list[Claim]:
        """Return a claim for each turn that may have made a change; none if another root's point will record it."""
        if not self._activities:
            return _PERSONS
        if self._has_hooks or fold(path) in self._singled_out:
            return self._claims(path, new)
        if (folder := parent_of(path)) not in self._by_folder:
            self._by_folder[folder] = self._claims(path, new)
        return self._by_folder[folder]

    def _claims(self, path: str, new: Version | None) -> list[Claim]:
        above = list(lineage(fold(path)))
        reaching = {one.id: self._reaching(one, above) for one in self._activities}
        able = [one for one in self._activities if reaching[one.id] or self._covers(one, path)]
        foreseeing = [one for one in able if any(target.foreseen for target in reaching[one.id])]
        if rewinds := _of_kind(foreseeing, ActivityKind.REWIND):
            return [Claim(Author.REWIND)] if any(map(self._is_here, rewinds)) else []
        calls, jobs = _of_kind(able, ActivityKind.CALL), _of_kind(able, ActivityKind.JOB)
        hooks = [one for one in _of_kind(foreseeing, ActivityKind.HOOKS) if _is_in_time(one, new)]
        opaque = [one for one in calls if not one.complete]
        naming = [one for one in opaque if reaching[one.id]] if not self._root.sparse else []
        suspects = _of_kind(foreseeing, ActivityKind.CALL) or hooks or naming or [*self._nearest(opaque, path), *jobs]
        return self._settled(suspects or calls, reaching)

    def claims_to_git(self) -> list[Claim]:
        """The same for a repository's own data, which only a program changes."""
        here = list(filter(self._is_here, self._activities))
        calls, jobs = _of_kind(here, ActivityKind.CALL), _of_kind(here, ActivityKind.JOB)
        if _of_kind(here, ActivityKind.REWIND):
            return []
        likely = [one for one in calls if one.runs or not one.complete or any(t.tree for t in one.targets)]
        suspects = [one for one in likely if one.uses_git and one.complete] or [*likely, *jobs]
        return [claim for claim in self._settled(suspects, {}) if claim.author is Author.AGENT]

    def _settled(self, suspects: Sequence[Activity], reaching: dict[int, list[Target]]) -> list[Claim]:
        if not suspects:
            return _PERSONS
        fresh = [one for one in suspects if one.kind is not ActivityKind.CALL or not self._is_abandoned(one)]
        # In each turn a call goes before a job, and one that is just ending before one that goes on.
        ranked = sorted(fresh or suspects, key=lambda one: (one.kind is ActivityKind.CALL, one.reported, one.started))
        by_turn = {one.turn: one for one in ranked}
        claims = []
        for one in filter(self._is_here, by_turn.values()):
            foreseen = [target for target in reaching.get(one.id, ()) if target.foreseen]
            by_git = bool(foreseen) and all(target.by_git for target in foreseen)
            by_edit = bool(foreseen) and all(target.by_edit for target in foreseen)
            doubt = _doubt(one, list(by_turn.values()))
            claims.append(Claim(Author.AGENT, one.turn, one.call, doubt, bool(foreseen), by_git, by_edit))
        return claims

    def _nearest(self, calls: list[Activity], path: str) -> list[Activity]:
        """Of several calls, prefer those that run in the path's own work tree, and then those that run around it."""
        if len(calls) < 2:
            return calls
        top = self._top_of(path)
        calls = [one for one in calls if top and any(self._top_of(folder) == top for folder in one.folders)] or calls
        return [one for one in calls if any(within(path, folder) for folder in one.folders)] or calls

    def _top_of(self, folder: str) -> str | None:
        return next((top for top in self._repositories if within(folder, top)), None)

    def _reaching(self, activity: Activity, above: list[str]) -> list[Target]:
        targets = self._targets[activity.id]
        found = (targets.get(path) for path in above) if targets else ()
        return [target for depth, target in enumerate(found) if target and (target.tree or not depth)]

    def _covers(self, activity: Activity, path: str) -> bool:
        if self._is_here(activity) and not self._root.sparse:
            return True
        return any(within(path, top) for top in activity.tops)

    def _is_here(self, activity: Activity) -> bool:
        return self._root.id in activity.roots

    def _is_abandoned(self, call: Activity) -> bool:
        return not call.reported and call.started <= self._now - ABANDONED_SECONDS


def _of_kind(activities: Iterable[Activity], kind: ActivityKind) -> list[Activity]:
    return [one for one in activities if one.kind is kind]


def _is_in_time(hooks: Activity, new: Version | None) -> bool:
    return new is not None and new.mtime_ns / 1e9 < hooks.started + HOOK_SECONDS


def _doubt(activity: Activity, suspects: Sequence[Activity]) -> Attribution | None:
    if activity.kind is ActivityKind.JOB:
        return Attribution.JOB
    if others := [one for one in suspects if one is not activity]:
        return Attribution.JOB if others == _of_kind(others, ActivityKind.JOB) else Attribution.CONTESTED
    return Attribution.LATE if activity.kind is ActivityKind.CALL and not activity.reported else None
