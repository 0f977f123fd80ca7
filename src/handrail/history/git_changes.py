"""What a turn did to each repository, all told, and what it lost by that."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from handrail.git import commits, content, records
from handrail.git.repository import without_userinfo
from handrail.history import git_objects, git_views
from handrail.history.git_data import GitSpan
from handrail.history.git_views import GitItem, Part, View, Views
from handrail.store.database import Store
from handrail.system.identity import is_sure
from handrail.wording import counted

# What the tools that rewrite history leave behind.
_LEFTOVERS = ("refs/original/", "refs/replace/")
_REF_KINDS = {"refs/heads/": "branch", "refs/tags/": "tag", "refs/remotes/": "remote-tracking branch", "": "ref"}


class ItemChange(NamedTuple):
    old: Any
    new: Any
    source: View  # a state that has the old value
    certain: bool


@dataclass(slots=True)
class RepositoryChange:
    folder: str
    tops: dict[str, str] = field(default_factory=dict)
    # Its states before and after each stretch of the agent's changes, and whether that is certain.
    stretches: list[tuple[int | None, int | None, bool]] = field(default_factory=list)

    @property
    def certain(self) -> bool:
        return all(certain for _, _, certain in self.stretches)

    def first(self, views: Views) -> View | None:
        return views.of(state, self.folder) if (state := self.stretches[0][0]) else None

    def last(self, views: Views) -> View | None:
        return views.of(state, self.folder) if (state := self.stretches[-1][1]) else None

    def items(self, views: Views, parts: Iterable[Part] = Part) -> dict[GitItem, ItemChange]:
        """Return each item's net change, back as far as someone else's change to it. A round trip is one too."""
        found: dict[GitItem, ItemChange] = {}
        known = None
        for before, after, certain in self.stretches:
            if (known := before or known) and after:
                old, new = views.of(known, self.folder), views.of(after, self.folder)
                for item in git_views.differing(old, new, parts):
                    change = ItemChange(old.value(item), new.value(item), old, certain)
                    if (earlier := found.get(item)) and earlier.new == change.old:
                        change = earlier._replace(new=change.new, certain=earlier.certain and certain)
                    found[item] = change
        return found

    def has_applied(self, stash: str, source: View) -> bool:
        return any(commits.is_stash_applied(top, source.git_dir, stash) for top in self.tops.values())

    def is_destroyed(self, views: Views) -> bool:
        """Tell whether the turn removed the repository, or put another in its place, and its history is not there."""
        first, last = self.first(views), self.last(views)
        if not first or not first.tips:
            return first is not None and last is None and not os.path.lexists(self.folder)
        if last and last.refs is not None and first.state.identity == last.state.identity:
            # Where a new folder cannot be told from the old one, losing every object gives it away.
            then, afterwards = (git_objects.names(views.store, view.state.id) for view in (first, last))
            if is_sure(first.state.identity) or not then.isdisjoint(afterwards):
                return False
        return not _has_any(self.folder, first.tips) or records.refs(self.folder) is None


def by_repository(store: Store, spans: Sequence[GitSpan]) -> list[RepositoryChange]:
    """Return the repositories that the spans changed, outer ones first."""
    found: dict[str, RepositoryChange] = {}
    seen = set()  # two roots that share a repository may both have seen a change
    for span in spans:
        before, after = span.sides(store)
        for folder, place in (before | after).items():
            old, new = (places[folder].state if folder in places else None for places in (before, after))
            change = found.setdefault(folder, RepositoryChange(folder))
            change.tops |= before.get(folder, place).tops | place.tops
            if old != new and (folder, old, new) not in seen:
                seen.add((folder, old, new))
                change.stretches.append((old, new, span.certain))
    return [change for _, change in sorted(found.items()) if change.stretches]


def summary(store: Store, spans: Sequence[GitSpan]) -> list[tuple[str, str]]:
    """Return "dropped", "changed" or "created" with the name of each thing that differs after the spans."""
    if not spans:
        return []
    with git_views.viewing(store) as views:
        return [row for change in by_repository(store, spans) for row in dict.fromkeys(_summary(views, change))]


def losses(store: Store, spans: Sequence[GitSpan]) -> list[str]:
    """Name the repositories, branches and stashes that are gone, and whose work is nowhere else."""
    if not spans:
        return []
    with git_views.viewing(store) as views:
        return [name for change in by_repository(store, spans) for name in _lost(views, change)]


def label(item: GitItem, change: ItemChange) -> str:
    """Name an item. A setting's value is never shown, since it may be a secret."""
    match item.part:
        case Part.REF:
            return ref_label(item.name)
        case Part.STASH:
            return f"the stash {change.old or change.new!r}"
        case Part.SETTING:
            return f"the git setting {without_userinfo((change.old or change.new)[0])}"
        case Part.WORK_TREE:
            return f"git's record of the work tree {item.own.split('/')[1]}"
        case Part.HEAD:
            return f"HEAD at {head_label(change.old)}"
        case Part.INDEX:
            return f"what was staged for {item.name}"
    if git_views.is_operation(item):
        return "git's record of a stopped merge or rebase"
    return f"the git hook {item.name[6:]}" if item.name.startswith("hooks/") else f"git's file {item.name}"


def ref_label(name: str) -> str:
    prefix = next(prefix for prefix in _REF_KINDS if name.startswith(prefix))
    return f"the {_REF_KINDS[prefix]} {name.removeprefix(prefix)}"


def head_label(value: str) -> str:
    is_symbolic = value.startswith(records.SYMBOLIC)
    return value.removeprefix(records.SYMBOLIC).removeprefix("refs/heads/") if is_symbolic else value[:10]


def dropped_refs(changed: dict[GitItem, ItemChange], now: View) -> list[GitItem]:
    """Return the refs that were deleted or rewritten, and those that came into being by that."""
    refs = {item: one for item, one in changed.items() if item.part is Part.REF}
    keys = [one.old[0] for item, one in changed.items() if item.part is Part.SETTING and one.new is None]
    dropped = []
    for item, one in refs.items():
        if item.name.startswith("refs/remotes/"):  # these follow the remote, unless it went or they held work
            remote = f"remote.{item.name.split('/')[2]}.url"
            if one.new is None and (remote in keys or (is_commit(one.old) and is_lost(one.old, now))):
                dropped.append(item)
        elif one.old and (one.new is None or item.name.startswith("refs/tags/") or not _leads_to(one, now)):
            dropped.append(item)
    renamed = {one.old for item in dropped if (one := refs[item]).new is None and _is_branch(item)}
    new = (item for item, one in refs.items() if one.old is None and dropped)
    made = [
        item for item in new if item.name.startswith(_LEFTOVERS) or (_is_branch(item) and refs[item].new in renamed)
    ]
    return [*made, *dropped]


def staged_label(names: Sequence[str]) -> str:
    return f"what was staged for {names[0] if len(names) == 1 else counted(len(names), 'file')}"


def is_lost(commit: str, view: View) -> bool:
    """Tell whether a state has neither a commit nor its changes."""
    only = commits.only_in(view.git_dir, view.git_dir, commit, view.tips)
    return only is None or (bool(only) and not commits.are_applied(view.git_dir, view.git_dir, only, view.tips))


def _leads_to(one: ItemChange, now: View) -> bool:
    """Tell whether a ref has only moved on."""
    return is_commit(one.old) and is_commit(one.new) and commits.is_ancestor(now.git_dir, one.old, one.new)


def is_commit(value: str) -> bool:
    return not value.startswith(records.SYMBOLIC)


def _is_branch(item: GitItem) -> bool:
    return item.name.startswith("refs/heads/")


def _summary(views: Views, change: RepositoryChange) -> Iterator[tuple[str, str]]:
    first, last = change.first(views), change.last(views)
    if not first or not last or change.is_destroyed(views):
        if first or last:
            yield "dropped" if first else "created", f"the git repository {change.folder}"
        return
    changed = {item: one for item, one in change.items(views).items() if one.old != one.new}
    for item, one in changed.items():
        if item.part is Part.HEAD:
            yield "changed", f"HEAD from {head_label(one.old)} to {head_label(one.new)}"
        elif item.part is not Part.INDEX and not item.name.startswith("refs/remotes/"):
            yield "created" if one.old is None else "dropped" if one.new is None else "changed", label(item, one)
    # What a commit or a switch does to the index needs no mention.
    unmoved = {own for own, commit in first.state.heads.items() if last.state.heads.get(own) == commit}
    if staged := [item.name for item in changed if item.part is Part.INDEX and item.own in unmoved]:
        yield "changed", staged_label(staged)


def _lost(views: Views, change: RepositoryChange) -> Iterator[str]:
    first, last = change.first(views), change.last(views)
    if first and change.is_destroyed(views):
        if first.tips:
            yield f"the git repository {change.folder}"
        return
    for item, one in change.items(views, (Part.REF, Part.STASH)).items() if last else ():
        if item.part is Part.STASH and one.old is not None and one.new is None:
            if not change.has_applied(item.name, one.source):
                yield label(item, one)
        elif last and item.name.startswith("refs/heads/") and one.old:
            # A branch that has only been rewritten keeps its old commits in its log.
            is_gone = one.new is None or not _has_any(change.folder, {one.old})
            if is_gone and is_lost(one.old, last):
                yield label(item, one)


def _has_any(folder: str, ids: set[str]) -> bool:
    return os.path.isdir(folder) and any(content.object_ids(folder, list(ids), git_dir=folder))
