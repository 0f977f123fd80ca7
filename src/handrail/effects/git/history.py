"""A repository's commits, refs and stashes, as the call has left them so far."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from handrail.effects.git.baseline import Baseline, Tree, UnansweredError
from handrail.git import commits as git_commits

# How far to look for a version of a file, before taking it to be nowhere in the history.
MAX_LOOKUPS = 20_000
RECENT_COMMITS = 20

_STEP_BACK = re.compile(r"~(\d{0,6})|\^1?(?![\d{])")


@dataclass(frozen=True, slots=True)
class NewCommit:
    """One that the call makes."""

    parent: str | None
    tree: Tree


@dataclass(frozen=True, slots=True)
class Stash:
    """`commit` holds the work tree. The other parts are None for an entry from before the call: git knows those."""

    commit: str
    subject: str = ""
    index: Tree | None = None
    untracked: Tree | None = None


class History:
    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.made: dict[str, NewCommit] = {}
        self.kept: set[str] = set()  # commits that the call has merged or pushed
        self.settings: dict[str, str] = {}  # those that the call has changed
        self.stale = False  # a fetch, a merge or the like has done more than is recorded here
        self.pending: list[Callable[[], object]] = []

    def catch_up(self) -> None:
        """Work out the steps that were put off because they can lose nothing, such as `git add`."""
        steps, self.pending = self.pending, []
        for step in steps:
            step()

    @cached_property
    def refs(self) -> dict[str, str]:
        # A symbolic ref holds nothing by itself, and a tag object is peeled to its commit.
        rows = self.baseline.ask("for-each-ref", "--format=%(symref) %(refname) %(objectname) %(*objectname)")
        fields = (row.split() for row in rows.split("\n") if row.startswith(" "))
        return {name: ids[-1] for name, *ids in fields if name != "refs/stash"}

    @cached_property
    def stashes(self) -> list[Stash]:
        """The newest first."""
        if not self.baseline.objects(["refs/stash"])[0]:
            return []
        rows = self.baseline.ask("log", "--walk-reflogs", "-z", "--format=%H %gs", "refs/stash", "--")
        return [
            Stash(commit, subject) for commit, _, subject in (row.partition(" ") for row in rows.split("\0") if row)
        ]

    def commit(self, parent: str | None, tree: Tree) -> str:
        name = f"made:{len(self.made)}"
        self.made[name] = NewCommit(parent, dict(tree))
        return name

    def tree(self, commit: str | None) -> Tree:
        return self.made[commit].tree if commit in self.made else self.baseline.tree(commit)

    def resolve(self, revision: str, tip: str | None) -> str | None:
        """Return the commit that a revision names when HEAD is at `tip`."""
        name, steps = re.findall(r"(?s)([^~^]*)(.*)", revision)[0]
        refs = (f"refs/{kind}{name}" for kind in ("tags/", "heads/"))
        commit = tip if name in ("HEAD", "@") else next((self.refs[ref] for ref in refs if ref in self.refs), name)
        if entry := re.fullmatch(r"(?:refs/)?stash(?:@\{(\d{1,6})\})?", name):
            commit = next((stash.commit for stash in self.stashes[int(entry[1] or 0) :]), None)
        while commit in self.made and (step := _STEP_BACK.match(steps)):
            count, steps = int(step[1] or 1), steps[step.end() :]
            if count:
                commit, steps = self.made[commit].parent, f"~{count - 1}{steps}"
        if commit is None or commit in self.made:
            return commit
        return self.baseline.objects([f"{commit}{steps}^{{commit}}"])[0]

    def parts(self, stash: Stash) -> tuple[Tree, Tree, Tree]:
        """Return the tree that a stash was made on, its index, and its files, the untracked ones too."""
        if stash.index is not None and stash.untracked is not None:
            return self.tree(self.made[stash.commit].parent), stash.index, self.tree(stash.commit) | stash.untracked
        base, index, untracked = map(self.tree, self.baseline.objects([f"{stash.commit}^{n}" for n in (1, 2, 3)]))
        return base, index, self.tree(stash.commit) | untracked

    def line(self, commit: str | None) -> Iterator[str]:
        """Yield a commit and its ancestors, as far as the first one that was there before the call."""
        while commit:
            yield commit
            commit = self.made[commit].parent if commit in self.made else None

    def reaches(self, tips: Iterable[str | None], commit: str) -> bool:
        """Tell whether a commit from before the call is in the history of any of the tips."""
        others = self._older(tips)
        asked = "".join(f"^{other}\n" for other in others)
        return commit in others or not self.baseline.ask("rev-list", "-1", commit, "--stdin", stdin=asked)

    def lost(self, commit: str, tips: Iterable[str | None]) -> list[git_commits.Commit]:
        """Return the commits that only `commit` leads to, unless the tips' history has their changes."""
        top, git_dir = self.baseline.top, self.baseline.git_dir
        others = self._older(tips)
        if commit in others or not top:
            return []
        if (only := git_commits.only_in(top, git_dir, commit, others)) is None:
            raise UnansweredError(f"`git log` gives no answer in {top}")
        return [] if not only or git_commits.are_applied(top, git_dir, only, others) else only

    def subject(self, commit: str) -> str:
        return self.baseline.ask("log", "-1", "--format=%s", commit, "--").strip()

    def versions(self, names: Iterable[str], tip: str | None) -> set[str]:
        """Return ids of content that commits and stashes hold. Of older commits, only the named files are looked up."""
        tips = dict.fromkeys([tip, *(stash.commit for stash in self.stashes), *self.kept, *self.refs.values()])
        commits = list(dict.fromkeys(commit for one in tips for commit in self.line(one)))
        trees = [self.made[commit].tree for commit in commits if commit in self.made]
        trees += [tree for stash in self.stashes for tree in (stash.index, stash.untracked) if tree]
        older = [f"{stash.commit}^{n}" for stash in self.stashes if stash.index is None for n in (2, 3)]
        older += [f"{base}~{n}" for base in list(self.line(tip))[-1:] for n in range(1, RECENT_COMMITS)]
        places = [commit for commit in commits if commit not in self.made]
        names = list(names)[:MAX_LOOKUPS]
        places = [*places[:RECENT_COMMITS], *older, *places[RECENT_COMMITS:]][: MAX_LOOKUPS // max(len(names), 1)]
        found = self.baseline.objects([f"{place}:{name}" for place in places for name in names])
        return {*filter(None, found), *(content.basis for tree in trees for content in tree.values())}

    def _older(self, tips: Iterable[str | None]) -> set[str]:
        """Return the commits from before the call that the tips are, or are built on."""
        return {commit for tip in tips for commit in self.line(tip)} - self.made.keys()
