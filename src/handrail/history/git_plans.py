"""Planning a rewind or a redo of git's own data: which changes go back, what stays, and what must be left alone."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from handrail.git import folder as git_folder
from handrail.git import records
from handrail.git.records import SYMBOLIC
from handrail.history import git_changes, git_data, git_objects, git_rewinds, git_views
from handrail.history.attribution import Attribution
from handrail.history.git_changes import ItemChange, RepositoryChange, head_label
from handrail.history.git_data import GitSpan
from handrail.history.git_rewinds import GitStep
from handrail.history.git_views import GitItem, Part, View, Views, is_operation
from handrail.history.plans import Skipped, SkipReason
from handrail.log import log
from handrail.model import DroppedRef
from handrail.paths import within
from handrail.store.blobs import DamagedError, UnsavableError
from handrail.store.database import Store
from handrail.system import files

_CHANGED = SkipReason.CHANGED, git_rewinds.CHANGED
_TAKEN = SkipReason.TAKEN, "its name is in use again"


@dataclass(slots=True)
class GitPlan:
    steps: list[GitStep] = field(default_factory=list)
    left: list[Skipped] = field(default_factory=list)
    stays: list[str] = field(default_factory=list)  # sentences about commits, switches and the like
    returning: set[str] = field(default_factory=set)  # the work trees whose HEAD ends up where the turn found it
    planned: list[str] = field(default_factory=list)  # the git folders that it was made for, each as a whole

    def leave(self, what: str, why: SkipReason | Attribution, detail: str) -> None:
        if (skipped := Skipped(what, why, detail, in_git=True)) not in self.left:
            self.left.append(skipped)

    def covers(self, path: str) -> bool:
        """Tell whether a file's change is dealt with here. A call that names such a file has it saved as well."""
        return any(git_folder.is_data(folder, path) for folder in self.planned)

    @property
    def going(self) -> list[str]:
        """The git folders that go to the trash, with nothing in their place."""
        return [step.repository for step in self.steps if step.part is Part.REPOSITORY and step.removes]


def rewind(
    store: Store,
    spans: Sequence[GitSpan],
    paths: Sequence[str] = (),
    force: bool = False,
    *,
    created: Collection[str] = (),
    dropped: Sequence[DroppedRef] = (),
) -> GitPlan:
    """Plan to take back a turn's changes to git's data: all, or with `paths` the repositories and index entries there.

    A repository or a linked work tree that the turn made goes only with a folder that it `created`.
    `dropped` is all that format 1 recorded.
    """
    plan = GitPlan()
    with git_views.viewing(store) as views:
        for change in git_changes.by_repository(store, spans):
            if any(within(change.folder, step.repository) for step in plan.steps if step.part is Part.REPOSITORY):
                plan.returning.update(change.tops.values())
                plan.planned.append(change.folder)
                continue
            if not paths or any(within(change.folder, path) for path in paths):
                plan.planned.append(change.folder)
            try:
                _RepositoryPlanner(views, plan, change, paths, force, created).run(spans)
            except (DamagedError, UnsavableError, OSError) as error:
                log.warning("planning for %s failed: %r", change.folder, error)
                plan.leave(f"git's data in {change.folder}", SkipReason.FAILED, files.cause(error))
        _add_possible(views, plan, [] if paths else [git_rewinds.step_for(ref) for ref in reversed(dropped)])
    return plan


def redo(store: Store, done: Sequence[GitStep]) -> GitPlan:
    """Plan to take back the steps of a rewind."""
    plan = GitPlan()
    with git_views.viewing(store) as views:
        _add_possible(views, plan, [step.reversed() for step in done if step.part is not Part.OBJECTS])
    return plan


def _add_possible(views: Views, plan: GitPlan, steps: Sequence[GitStep]) -> None:
    for step in steps:
        try:
            to_do, changed = git_rewinds.progress(views, step, views.now(step.repository))
        except (DamagedError, UnsavableError, OSError) as error:
            plan.leave(step.label, SkipReason.FAILED, files.cause(error))
            continue
        if changed:
            what = git_changes.staged_label(changed) if step.part is Part.INDEX else step.label
            plan.leave(what, *(_TAKEN if step.value and not step.removes else _CHANGED))
        if to_do:
            plan.steps.append(_described(views, replace(step, names=to_do)))


def _described(views: Views, step: GitStep) -> GitStep:
    """Make a step's words true of what is left to do, in the direction that it now goes."""
    if step.part is Part.INDEX:
        return replace(step, label=git_changes.staged_label(step.names))
    if not step.wanted or step.part is Part.REPOSITORY:
        return step
    wanted = views.of(step.wanted, step.repository)
    values = [wanted.value(GitItem(step.part, name, step.own)) for name in step.names]
    if step.part is Part.HEAD:
        return replace(step, label=f"HEAD at {git_changes.head_label(values[0] or '')}")
    return replace(step, removes=all(value is None for value in values))


class _RepositoryPlanner:
    def __init__(
        self,
        views: Views,
        plan: GitPlan,
        change: RepositoryChange,
        paths: Sequence[str],
        force: bool,
        created: Collection[str],
    ) -> None:
        self.views, self.plan, self.change, self.force, self.created = views, plan, change, force, created
        self.is_named = any(within(change.folder, path) for path in paths)
        self.paths = () if self.is_named else paths
        self.items: dict[GitItem, ItemChange] = {}
        self.changed: dict[GitItem, ItemChange] = {}  # the same, without the round trips
        self.chosen: dict[GitItem, ItemChange] = {}

    def run(self, spans: Sequence[GitSpan]) -> None:
        change, views = self.change, self.views
        first, now = change.first(views), views.now(change.folder)
        name = f"the git repository {change.folder}"
        if first is None:
            if now and not self.paths:
                self._take_away(now, name)
        elif change.is_destroyed(views):
            if not self.paths and self._is_sure(name, change.certain):
                self._bring_back(spans, first, now)
        elif now is None or now.refs is None:
            self.plan.leave(f"git's data in {change.folder}", SkipReason.FAILED, "it has been removed or damaged since")
        else:
            self.items = change.items(views)
            self.changed = {item: one for item, one in self.items.items() if one.old != one.new}
            self._choose(first, now)
            self._add_steps(first, now)

    def _take_away(self, now: View, name: str) -> None:
        last = self.change.last(self.views)
        if self.change.tops.get("") not in self.created:
            return
        if not self.force and (not last or (now.refs, now.stashes) != (last.refs, last.stashes)):
            self.plan.leave(name, *_CHANGED)
        elif self._is_sure(name, self.change.certain):
            self.plan.steps.append(
                GitStep(Part.REPOSITORY, self.change.folder, name, expected=now.state.id, removes=True)
            )

    def _bring_back(self, spans: Sequence[GitSpan], first: View, now: View | None) -> None:
        """The git folders of its submodules lie inside it, and so come back with it."""
        folder = self.change.folder
        points = (git_data.places(self.views.store, span.root, span.before) for span in spans)
        places = next(places for places in points if folder in places and places[folder].state == first.state.id)
        for inner, place in sorted(places.items()):
            if within(inner, folder):
                replaced = now.state.id if now and inner == folder else None
                name = f"the git repository {inner}" + (" (the one there now goes to the trash)" if replaced else "")
                self.plan.steps.append(GitStep(Part.REPOSITORY, inner, name, wanted=place.state, expected=replaced))
                self.plan.returning.update(place.tops.values())

    def _choose(self, first: View, now: View) -> None:
        if not self.paths:
            for item in git_changes.dropped_refs(self.changed, now):
                self._offer(item, now)
            for item, one in self.changed.items():
                if self._is_wanted(item, one, now):
                    self._offer(item, now)
        for own, start in first.state.heads.items():
            if own not in now.state.heads:
                continue
            is_back = self._commit_afterwards(own, now) == start
            if is_back and own in self.change.tops:
                self.plan.returning.add(self.change.tops[own])
            for item in self.changed:
                goes_with_head = item.part is Part.INDEX or is_operation(item)
                if is_back and item.own == own and goes_with_head and self._is_selected(item):
                    self._offer(item, now)
            if not self.paths:
                self._tell_of_head(own, first, now)
        if not self.paths:
            self._choose_passing_stashes(now)
            self._tell_of_new(now)

    def _is_wanted(self, item: GitItem, one: ItemChange, now: View) -> bool:
        match item.part:
            case Part.STASH:
                return one.new is None or self._is_rewritten_stash(one)
            case Part.SETTING:  # a new branch stays, and so does its upstream
                section, _, rest = (one.old or one.new)[0].partition(".")
                branch = GitItem(Part.REF, "refs/heads/" + rest.rpartition(".")[0])
                is_new = branch in self.items and self.items[branch].old is None and self.items[branch].new
                return not (section == "branch" and is_new and branch not in self.chosen)
            case Part.WORK_TREE:
                top = os.path.dirname(os.fsdecode(now.content(item.own + "gitdir")).strip())
                return one.new is None or os.path.normpath(top) in self.created
            case Part.HEAD:
                rebases = any(
                    is_operation(file) and file.name.startswith(item.own + "rebase-") for file in self.changed
                )
                leaves_work = git_changes.is_commit(one.old) and git_changes.is_lost(one.old, now)
                return rebases or leaves_work or _ref_of(one.new) in self.chosen
        return item.part is Part.FILE and not is_operation(item)

    def _is_rewritten_stash(self, new: ItemChange) -> bool:
        """Rewriting all history replaces each stash with one of the same name."""
        names = (one.old for item, one in self.items.items() if item.part is Part.STASH and one.new is None)
        return any(item.part is Part.REF for item in self.chosen) and new.new in names

    def _offer(self, item: GitItem, now: View) -> None:
        """Choose an item, if it is still as the turn left it."""
        one, value = self.items[item], now.value(item)
        if value == one.old:
            return
        name = git_changes.label(item, one)
        if value != one.new and not self.force:
            self.plan.leave(name, *(_TAKEN if item.part is Part.REF and one.new is None else _CHANGED))
        elif item.part is Part.REF and self._is_checked_out_since(item, now) and not self.force:
            self.plan.leave(name, SkipReason.CHANGED, "it has been checked out since")
        elif self._is_sure(name, one.certain):
            self.chosen[item] = one

    def _choose_passing_stashes(self, now: View) -> None:
        """Where a switch stays, the files are not as they were, and a stash that came and went holds the difference."""
        if set(self.change.tops.values()) <= self.plan.returning:
            return
        for item, one in self.items.items():
            if item.part is Part.STASH and one.old is None and one.new is None and now.value(item) is None:
                states = (self.views.of(after, now.folder) for _, after, _ in self.change.stretches if after)
                source = next(view for view in states if view.value(item) is not None)
                if not self.change.has_applied(item.name, source):
                    self.chosen[item] = one._replace(old=source.value(item), source=source)

    def _add_steps(self, first: View, now: View) -> None:
        groups: dict[tuple[GitItem, int], list[GitItem]] = defaultdict(list)
        for item, one in self.chosen.items():
            # A work tree's index entries make one step, and so do the files of its stopped merge.
            is_joined = item.part is Part.INDEX or is_operation(item)
            groups[item._replace(name="") if is_joined else item, one.source.state.id].append(item)
        for ((part, _, own), source), items in groups.items():
            names = [item.name for item in items]
            if part is Part.INDEX:
                label, removes = git_changes.staged_label(names), False
            else:
                label = git_changes.label(items[0], self.chosen[items[0]])
                removes = all(self.chosen[item].old is None for item in items)
            self.plan.steps.append(GitStep(part, now.folder, label, names, own, source, now.state.id, removes))
        gone, damaged = git_objects.lacking(self.views.store, first.state.id, now.state.id, now.folder)
        if not self.paths and (damaged or (gone and not records.is_whole(now.folder, now.tips))):
            label = f"the objects that {now.folder} has lost"
            self.plan.steps.append(GitStep(Part.OBJECTS, now.folder, label, wanted=first.state.id))

    def _tell_of_head(self, own: str, first: View, now: View) -> None:
        where = self.change.tops.get(own)
        before, after = first.head(own), self._afterwards(GitItem(Part.HEAD, own=own), now)
        old, new = first.state.heads[own], self._commit_afterwards(own, now)
        if not (where and before and after):
            return
        if before != after:
            self.plan.stays.append(f"The switch from {head_label(before)} to {head_label(after)} in {where} stays.")
        elif old != new:
            back = f" It was at {old[:10]} before the turn." if old else ""
            self.plan.stays.append(f"The commits on {head_label(after)} in {where} stay.{back}")

    def _tell_of_new(self, now: View) -> None:
        checked_out = {_ref_of(now.head(own)) for own in self.change.tops}
        for item, one in self.changed.items():
            is_shown = item.part is Part.STASH or (item.part is Part.REF and not item.name.startswith("refs/remotes/"))
            is_new = is_shown and one.old is None and now.value(item) is not None
            if is_new and item not in self.chosen and item not in checked_out:
                self.plan.stays.append(f"The new {git_changes.label(item, one).removeprefix('the ')} stays.")

    def _afterwards(self, item: GitItem, now: View) -> str | None:
        value: str | None = self.chosen[item].old if item in self.chosen else now.value(item)
        return value

    def _commit_afterwards(self, own: str, now: View) -> str:
        head = self._afterwards(GitItem(Part.HEAD, own=own), now)
        return (self._afterwards(ref, now) if (ref := _ref_of(head)) else head) or ""

    def _is_checked_out_since(self, ref: GitItem, now: View) -> bool:
        last = self.change.last(self.views)
        here = (own for own in now.state.heads if _ref_of(now.head(own)) == ref)
        return any(not last or last.head(own) != now.head(own) for own in here)

    def _is_selected(self, item: GitItem) -> bool:
        if not self.paths:
            return True
        top = self.change.tops.get(item.own) if item.part is Part.INDEX else None
        return top is not None and any(within(git_folder.path_in(top, item.name), path) for path in self.paths)

    def _is_sure(self, name: str, certain: bool) -> bool:
        if not (is_sure := certain or self.force or self.is_named or bool(self.paths)):
            self.plan.leave(name, Attribution.JOB, "it is not certain that this turn changed it")
        return is_sure


def _ref_of(head: str | None) -> GitItem | None:
    return GitItem(Part.REF, head.removeprefix(SYMBOLIC)) if head and head.startswith(SYMBOLIC) else None
