"""The commits that only one ref leads to: whose they are, and whether their changes are elsewhere too."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from handrail.git import process, repository
from handrail.git.content import MAX_COUNTED_BYTES, blob_ids
from handrail.system import files

MAX_COMPARED = 200  # commits that would be lost
MAX_SEARCHED = 1000  # commits in which their changes are looked for
_DAY = 86400

_PATCH = ("--patch", "--unified=0", "--no-renames", "--full-index")
_CHANGED_LINE = re.compile(r"(?m)^(?:[-+]|(?:old|new|new file|deleted file) mode ).*")


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str  # an email address
    authored: int


def only_in(top: str, git_dir: str, tip: str, others: Iterable[str]) -> list[Commit] | None:
    """Return the commits that `tip` leads to and none of the others does; None if git gives no answer."""
    asked = "".join(f"^{other}\n" for other in others)
    answer = process.ask(top, "log", "--format=%H%x00%P%x00%ae%x00%at", tip, "--stdin", stdin=asked, git_dir=git_dir)
    if answer is None:
        return None
    rows = (row.split("\0") for row in answer.split("\n")[:-1])
    return [Commit(id, parents.split(), author, int(at or 0)) for id, parents, author, at in rows]


def are_applied(top: str, git_dir: str, commits: Sequence[Commit], others: Iterable[str]) -> bool:
    """Tell whether the others' history has the changes of what `only_in` gave: cherry-picked, rebased or squashed."""

    def ask(*args: str, stdin: Iterable[str] = ()) -> str:
        return process.ask(top, *args, stdin="".join(f"{line}\n" for line in stdin), git_dir=git_dir) or ""

    ids = [commit.id for commit in commits]
    bases = {parent for commit in commits for parent in commit.parents} - set(ids)
    if not bases or len(ids) > MAX_COMPARED:
        return False
    if len(bases) > 1:  # the other side was merged in on the way
        bases = set(ask("merge-base", "--independent", *bases).split())
    names = ask("log", "--no-walk", "--format=", "--name-only", "--no-renames", "-z", *ids, "--").split("\0")
    paths = {f":(literal){name}" for name in names if name and "\n" not in name}
    since = f"--max-age={max(min(commit.authored for commit in commits) - _DAY, 0)}"
    search = ("log", "--format=", "--full-history", *_PATCH, f"-{MAX_SEARCHED}", since, "--stdin")
    if not paths or not (elsewhere := _changes(ask(*search, stdin=[*others, f"^{ids[0]}", "--", *paths]))):
        return False
    for base in bases:
        if (squashed := _changes(ask("diff-tree", "-r", *_PATCH, base, ids[0], "--"))) and squashed <= elsewhere:
            return True
    # A merge shows only what was changed by hand in it, which is then nowhere else.
    each = _changes(ask("log", "--no-walk", "--format=", "--cc", *_PATCH, *ids, "--"))
    return bool(each) and each <= elsewhere


def is_stash_applied(top: str, git_dir: str, commit: str) -> bool:
    """Tell whether a work tree seems to have a stash's changes: none of its files is still as it was before them."""
    rows = process.ask(git_dir, "diff-tree", "-r", "-z", f"{commit}^", commit, git_dir=git_dir) or ""
    untracked = process.ask(git_dir, "ls-tree", "-r", "-z", "--name-only", f"{commit}^3", git_dir=git_dir) or ""
    fields = rows.split("\0")
    before = {name: facts.split()[2] for facts, name in zip(fields[::2], fields[1::2], strict=False)}
    for name, id in (dict.fromkeys(untracked.split("\0")[:-1], "0") | before).items():
        path = Path(top, name)
        if not os.path.lexists(path) and not id.strip("0"):
            return False
        if path.is_file() and path.stat().st_size <= MAX_COUNTED_BYTES and id in blob_ids(path.read_bytes(), len(id)):
            return False
    return True


def made_at(git_dir: str, commit: Commit) -> float:
    """Return when a commit was authored. Git records whole seconds; a loose object's file tells more."""
    found = files.status(os.path.join(repository.common_dir_of(git_dir), "objects", commit.id[:2], commit.id[2:]))
    return found.st_mtime if found and 0 <= found.st_mtime - commit.authored < 1 else commit.authored + 0.999


def committed_at(top: str, commit: str) -> int:
    return int(process.ask(top, "log", "-1", "--format=%ct", commit, "--") or 0)


def is_ancestor(git_dir: str, old: str, new: str) -> bool:
    return process.ask(git_dir, "merge-base", "--is-ancestor", old, new, git_dir=git_dir) is not None


def _changes(patch: str) -> set[tuple[str, ...]]:
    """Return what a patch does to each file, wherever in the file that is."""
    found = set()
    for part in ("\n" + patch).split("\ndiff --")[1:]:
        if "\nBinary files " in part:
            found.add(tuple(part.rstrip("\n").split("\n")))
        else:
            found.add((part.partition("\n")[0], *_CHANGED_LINE.findall(part)))
    return found
