"""One work tree as the call has left it so far: its HEAD, its index, and the content of its files."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property

from handrail.effects.command import UNKNOWN
from handrail.effects.disk import MAX_READ_BYTES, Node
from handrail.effects.git.baseline import LINK, SUBMODULE, Baseline, Content, Tree, UnansweredError, same
from handrail.effects.git.history import History
from handrail.effects.git.untracked import descend
from handrail.git.content import blob_id
from handrail.paths import fold


@dataclass(frozen=True, slots=True)
class Blob:
    """The text of a file that git writes. It remembers which version it is."""

    baseline: Baseline
    content: Content

    def __call__(self) -> str:
        try:
            text = self.baseline.ask("cat-file", "blob", self.content.id)
        except UnansweredError:
            return UNKNOWN
        return text if self.baseline.top and len(text) <= MAX_READ_BYTES else UNKNOWN


class WorkTree:
    """Methods that take `files` look at that folder, which may be a clone from an earlier point of the call."""

    def __init__(self, history: History) -> None:
        self.history, self.baseline = history, history.baseline
        self.previous: str | None = None  # what `git checkout -` goes back to, if the call has switched
        self.orig_head: str | None = None  # if the call has set ORIG_HEAD

    @cached_property
    def branch(self) -> str | None:
        return self.baseline.branch if self.baseline.top else "refs/heads/main"

    @cached_property
    def detached_at(self) -> str | None:
        return self.baseline.tip

    @cached_property
    def index(self) -> Tree:
        return dict(self.baseline.index)

    @property
    def branch_name(self) -> str:
        return (self.branch or "").removeprefix("refs/heads/")

    @property
    def tip(self) -> str | None:
        return self.history.refs.get(self.branch) if self.branch else self.detached_at

    @property
    def head(self) -> Tree:
        return self.history.tree(self.tip)

    def move_tip(self, commit: str) -> None:
        if self.branch:
            self.history.refs[self.branch] = commit
        else:
            self.detached_at = commit

    def switch(self, branch: str | None, commit: str | None) -> None:
        self.previous = self.branch_name if self.branch else self.tip
        self.branch, self.detached_at = branch, commit
        if commit:
            self.move_tip(commit)

    def resolve(self, revision: str) -> str | None:
        if revision in ("-", "@{-1}"):
            revision = self.previous or "@{-1}"
        if revision == "ORIG_HEAD" and self.orig_head:
            return self.orig_head
        return self.history.resolve(revision, self.tip)

    def stage(self, name: str, content: Content | None) -> None:
        if content:
            self.index[name] = content
        else:
            self.index.pop(name, None)

    def file(self, files: Node, name: str) -> Content | None:
        """Return what the file or link of that name holds."""
        staged = self.index.get(name)
        if staged and (staged.mode == SUBMODULE or name in self.baseline.sparse):
            return staged
        # Most files are as the index has them, and the call has not looked at them: those need no look now.
        folder, rest = files, name
        while "/" in rest and (below := folder.children.get(fold(rest.partition("/")[0]))):
            folder, rest = below, rest.partition("/")[2]
        untouched = folder.source and fold(rest.partition("/")[0]) not in folder.children
        if untouched and (content := self.baseline.unchanged(f"{folder.source}/{rest}")):
            return content if folder.original else content._replace(origin=None)
        node = descend(folder, rest)
        return self.content(node) if node and not node.is_folder else None

    def content(self, node: Node) -> Content:
        if isinstance(node.content, Blob):
            return node.content.content
        if node.source:
            before = self.baseline.content(node.source)
            before = before if node.original else before._replace(origin=None)
        else:
            blob = blob_id(os.fsencode(node.target)) if node.is_link else "new"
            before = Content(blob, blob, None, LINK if node.is_link else "100644")
        return before._replace(id=f"{before.id}+{id(node.content)}") if node.content else before

    def is_dirty(self, files: Node, name: str) -> bool:
        """Tell whether a file is there and differs from the index."""
        content = self.file(files, name)
        return content is not None and not same(content, self.index.get(name))


def differing(one: Tree, other: Tree) -> list[str]:
    return sorted(name for name in one.keys() | other.keys() if not same(one.get(name), other.get(name)))
