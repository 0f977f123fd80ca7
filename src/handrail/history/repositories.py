"""What taking a turn back needs of git: whether it holds some content, and a dropped stash or branch put back."""

from __future__ import annotations

from collections.abc import Iterable

from handrail.git import content, process, repository
from handrail.history.changes import RefChange
from handrail.log import tolerating
from handrail.model import DroppedRef

STASH = "refs/stash"


def held(contents: Iterable[tuple[str, bytes]]) -> set[str]:
    """Return the paths whose content is in their repository: committed at any time, staged or stashed."""
    versions = list(contents)
    return {path for (path, _), is_held in zip(versions, content.held(versions), strict=True) if is_held}


def head_since(folder: str, moment: float) -> RefChange | None:
    """Return how HEAD has moved since a moment, by git's own log of it."""
    if not ((top := repository.top_of(folder)) and (now := repository.head(top))):
        return None
    then = (process.ask(top, "rev-parse", "--quiet", "--verify", f"HEAD@{{{int(moment)}}}") or now).strip()
    return RefChange(0, top, "HEAD", then, now, "") if then != now else None


def label(ref: DroppedRef) -> str:
    if ref.name == STASH:
        return f"the stash {ref.subject!r}"
    return f"the branch {ref.name.removeprefix('refs/heads/')}"


def committed_at(ref: DroppedRef) -> int:
    return int(process.ask(ref.repository, "log", "-1", "--format=%ct", ref.commit, "--") or 0)


def commits(ref: DroppedRef) -> list[str]:
    """Return what the ref's name stands for now: a branch's commit, or each stash entry's, the newest first."""
    question = ("rev-list", "--walk-reflogs") if ref.name == STASH else ("rev-list", "-1")
    return (process.ask(ref.repository, *question, ref.name, "--") or "").split()


def is_there(ref: DroppedRef) -> bool:
    return ref.commit in commits(ref)


def put_back(ref: DroppedRef) -> bool:
    """Return whether the ref is there afterwards. A branch of the same name is never moved."""
    if ref.name == STASH:
        change = ("update-ref", "--create-reflog", "-m", ref.subject or "put back by Handrail", STASH, ref.commit)
    else:
        change = ("update-ref", "-m", "put back by Handrail", ref.name, ref.commit, "")
    return is_there(ref) or _tell(ref.repository, *change)


def drop(ref: DroppedRef) -> bool:
    """Return whether the ref was dropped. A branch that has moved, or is checked out, is not."""
    if ref.commit not in (found := commits(ref)):
        return False
    if ref.name == STASH:
        return _tell(ref.repository, "stash", "drop", f"stash@{{{found.index(ref.commit)}}}")
    return _tell(ref.repository, "branch", "-D", "--", ref.name.removeprefix("refs/heads/"))


def _tell(top: str, *args: str) -> bool:
    with tolerating(process.GitError, doing=f"git {args[0]}"):
        process.tell(top, *args)
        return True
    return False
