"""A repository as it is before the call. Nothing is asked of git until it is needed, and nothing twice."""

from __future__ import annotations

import os
from functools import cached_property
from typing import NamedTuple

from handrail.git import process, repository
from handrail.git.content import batch_input, blob_id
from handrail.model import DroppedRef
from handrail.system import files

MAX_HASHED_BYTES = 32 * 1024 * 1024  # for a whole call; content past it counts as found nowhere else

LINK, SUBMODULE = "120000", "160000"
# git writes one of these last when it stops at a conflict.
_STOP_MARKS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")


class UnansweredError(Exception):
    """git cannot be asked, or did not answer."""


class Content(NamedTuple):
    """One version of a file, wherever it is kept."""

    id: str  # git's name for it, or a stand-in
    basis: str  # the id of what it grew from during the call
    origin: str | DroppedRef | None = None  # where the basis was before the call, if it was not committed
    mode: str = "100644"


Tree = dict[str, Content]


def same(one: Content | None, other: Content | None) -> bool:
    return (one and one.id) == (other and other.id)


class Baseline:
    """`top` is None for a repository that the call makes. A copy is not `original`, and has nothing to lose."""

    def __init__(self, top: str | None = None, git_dir: str = "", *, original: bool = False) -> None:
        self.top, self.git_dir, self.original = top, git_dir, original
        self._trees: dict[str, Tree] = {}
        self._contents: dict[str, Content] = {}
        self._hashed = 0

    def ask(self, *args: str, stdin: str = "") -> str:
        if self.top is None:
            return ""
        if (answer := process.ask(self.top, *args, stdin=stdin, git_dir=self.git_dir)) is None:
            raise UnansweredError(f"`git {args[0]}` gives no answer in {self.top}")
        return answer

    def objects(self, names: list[str]) -> list[str | None]:
        """Return the id of each name, such as `HEAD:a.py`; None for one that names nothing."""
        lines = self.ask("cat-file", "--batch-check=%(objectname)", stdin=batch_input(names)).split("\n")[:-1]
        return [None if " " in line else line for line in lines] or [None] * len(names)

    def tree(self, commit: str | None) -> Tree:
        if commit and commit not in self._trees:
            rows = (row.split("\t", 1) for row in self.ask("ls-tree", "-r", "-z", commit).split("\0")[:-1])
            entries = ((name, *about.split()) for about, name in rows)
            self._trees[commit] = {name: Content(blob, blob, None, mode) for name, mode, _, blob in entries}
        return self._trees[commit] if commit else {}

    @cached_property
    def settings(self) -> dict[str, str]:
        if (found := process.settings(self.top, self.git_dir) if self.top else {}) is None:
            raise UnansweredError(f"git cannot read its settings in {self.top}")
        return found

    @cached_property
    def tip(self) -> str | None:
        return repository.head_of(self.git_dir) if self.top else None

    @cached_property
    def branch(self) -> str | None:
        answer = self.top and process.ask(self.top, "symbolic-ref", "--quiet", "HEAD", git_dir=self.git_dir)
        return answer.strip() if answer else None

    @cached_property
    def work_trees(self) -> dict[str, str | None]:
        """The folder of each work tree, and the branch that it has checked out."""
        blocks = self.ask("worktree", "list", "--porcelain").split("\n\n")[:-1]
        listed = (dict(row.partition(" ")[::2] for row in block.split("\n")) for block in blocks)
        return {os.path.normpath(one["worktree"]): one.get("branch") for one in listed if "worktree" in one}

    @cached_property
    def index(self) -> Tree:
        committed = {content.id for content in self.tree(self.tip).values()}
        index: Tree = {}
        for _, mode, blob, stage, name in self._listing:
            path = os.path.join(self.top or "", *name.split("/")) if blob not in committed else None
            # The empty blob is what `git add -N` stages.
            staged = path and stage == "0" and mode != SUBMODULE and blob != blob_id(b"", len(blob))
            origin = path if path and staged and self.original and not self._left_by_git(path) else None
            index[name] = Content(blob if stage == "0" else f"conflict:{name}", blob, origin, mode)
        return index

    @cached_property
    def conflicts(self) -> set[str]:
        return {name for _, _, _, stage, name in self._listing if stage != "0"}

    @cached_property
    def sparse(self) -> set[str]:
        """The names that git is told to leave alone in the work tree."""
        return {name for tag, *_, name in self._listing if tag in "Ss"}

    @cached_property
    def stopped_at(self) -> float | None:
        """When a merge, a rebase or the like stopped, if one is under way."""
        marks = (os.path.join(self.git_dir, name) for name in _STOP_MARKS if self.top)
        return max((os.path.getmtime(mark) for mark in marks if os.path.exists(mark)), default=None)

    def unchanged(self, path: str) -> Content | None:
        """Return the index's content for a real path, if the file is known to match it."""
        return self._unchanged.get(path.replace(os.sep, "/"))

    def content(self, path: str) -> Content:
        """Return what a real file or link holds."""
        if content := self.unchanged(path) or self._contents.get(path):
            return content
        blob = self._hash(path) or f"file:{path}"
        in_conflict = self.top and path[len(self.top) + 1 :].replace(os.sep, "/") in self.conflicts
        self._contents[path] = Content(blob, blob, None if in_conflict and self._left_by_git(path) else path)
        return self._contents[path]

    @cached_property
    def _listing(self) -> list[list[str]]:
        rows = self.ask("ls-files", "-z", "-v", "--stage", "--cached", "--modified").split("\0")[:-1]
        return [[*about.split(), name] for about, name in (row.split("\t", 1) for row in rows)]

    @cached_property
    def _unchanged(self) -> Tree:
        # Any other tag means modified, in conflict, or not looked at.
        doubtful = {name for tag, *_, name in self._listing if tag != "H"}
        top = os.path.join(self.top or "", "").replace(os.sep, "/")
        return {top + name: content for name, content in self.index.items() if name not in doubtful}

    def _left_by_git(self, path: str) -> bool:
        """Tell whether a file is as a stopped merge left it, so that merging again would bring it back."""
        return self.stopped_at is not None and os.path.lexists(path) and os.lstat(path).st_mtime <= self.stopped_at

    def _hash(self, path: str) -> str | None:
        try:
            if os.path.islink(path):
                data = os.fsencode(os.readlink(path))
            elif os.path.isfile(path) and self._hashed + os.path.getsize(path) <= MAX_HASHED_BYTES:
                data = files.peek(path)
            else:
                return None
        except OSError:
            return None
        self._hashed += max(len(data), 4096)
        if b"\r\n" in data and b"\0" not in data and self.settings.get("core.autocrlf") in ("true", "input"):
            data = data.replace(b"\r\n", b"\n")
        return blob_id(data, len(self.tip or "") or 40)
