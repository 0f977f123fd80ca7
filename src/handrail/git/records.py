"""Reading and changing what a repository records: refs, the stash, settings and the index.

Each function takes a git folder, and needs no work tree. A reader returns None if git cannot make sense of the data.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from handrail.git import process
from handrail.system import files

STASH = "refs/stash"
SYMBOLIC = "ref: "  # starts the value of a ref that names another
REASON = "put back by Handrail"


class StashEntry(NamedTuple):
    commit: str
    subject: str


def refs(git_dir: str) -> dict[str, str] | None:
    answer = _ask(git_dir, "for-each-ref", "--format=%(refname) %(objectname) %(symref)")
    if answer is None:
        return None
    rows = (row.split(" ") for row in answer.split("\n")[:-1])
    return {name: SYMBOLIC + target if target else id for name, id, target in rows if name != STASH}


def head(git_dir: str) -> str | None:
    if target := _ask(git_dir, "symbolic-ref", "--quiet", "HEAD"):
        return SYMBOLIC + target.strip()
    return (_ask(git_dir, "rev-parse", "--quiet", "--verify", "HEAD") or "").strip() or None


def stashes(git_dir: str) -> list[StashEntry]:
    """The newest first."""
    answer = _ask(git_dir, "log", "--walk-reflogs", "-z", "--format=%H %gs", STASH, "--") or ""
    return [StashEntry(*row.partition(" ")[::2]) for row in answer.split("\0") if row]


def settings(file: str) -> dict[str, list[str]] | None:
    """Return the values of each key in one file, without what it includes."""
    if (answer := process.ask(_outside(file), "config", "--file", file, "--list", "-z")) is None:
        return None
    found: dict[str, list[str]] = {}
    for key, has_value, value in (row.partition("\n") for row in answer.split("\0")[:-1]):
        found.setdefault(key, []).append(value if has_value else "true")
    return found


def index(git_dir: str) -> dict[str, tuple[str, ...]] | None:
    """Return "MODE ID STAGE" for each version of each name."""
    if (answer := _ask(git_dir, "ls-files", "-z", "--stage")) is None:
        return None
    found: dict[str, tuple[str, ...]] = {}
    for entry, _, name in (row.partition("\t") for row in answer.split("\0")[:-1]):
        found[name] = (*found.get(name, ()), entry)
    return found


def is_whole(git_dir: str, commits: Collection[str]) -> bool:
    """Tell whether the repository has every object that its index and these commits need."""
    asked = "".join(f"{commit}\n" for commit in commits)
    return _ask(git_dir, "rev-list", "--objects", "--quiet", "--indexed-objects", "--stdin", stdin=asked) is not None


def set_ref(git_dir: str, name: str, value: str | None, expected: str | None) -> None:
    """Point, make or delete a ref, HEAD included. Git refuses if it is at another commit than `expected`."""
    loose = os.path.join(git_dir, *name.split("/"))
    if expected is None and os.path.isfile(loose) and not _ask(git_dir, "rev-parse", "--quiet", "--verify", name):
        files.remove(loose)  # git would refuse to replace a garbled ref
    old = [] if expected and expected.startswith(SYMBOLIC) else [expected or ""]
    if value is None:
        _tell(git_dir, "update-ref", "--no-deref", "-d", name, *old)
    elif value.startswith(SYMBOLIC):
        _tell(git_dir, "symbolic-ref", "-m", REASON, name, value.removeprefix(SYMBOLIC))
    else:
        _tell(git_dir, "update-ref", "--no-deref", "-m", REASON, name, value, *old)


def add_stash(git_dir: str, entry: StashEntry, older: Collection[str] | None) -> None:
    """Put an entry just above the `older` ones, or on top. If this is interrupted, calling it again finishes it."""
    if not (entries := stashes(git_dir)):
        _tell(git_dir, "update-ref", "-d", STASH)  # an expired list leaves the ref, and git logs only a change to it
    if entry.commit not in [one.commit for one in entries]:
        _push_stash(git_dir, entry)
    # Git can only add at the top, so each newer entry is added again, and only then dropped from below.
    while older is not None:
        entries = stashes(git_dir)
        commits = [one.commit for one in entries]
        if entry.commit not in commits:
            raise process.GitError("git does not list it among the stashes")
        own = commits.index(entry.commit)
        newer = [number for number in range(own + 1, len(entries)) if commits[number] not in older]
        if not newer:
            return
        if commits[newer[-1]] in commits[: own + 1]:
            _tell(git_dir, "stash", "drop", f"stash@{{{newer[-1]}}}")
        else:
            _push_stash(git_dir, entries[newer[-1]])


def drop_stash(git_dir: str, commit: str) -> None:
    for number, entry in reversed(list(enumerate(stashes(git_dir)))):
        if entry.commit == commit:
            _tell(git_dir, "stash", "drop", f"stash@{{{number}}}")


def set_setting(file: str, key: str, values: Sequence[str]) -> None:
    """Change a key that the file has or is to have. It takes several steps, so give it a draft."""
    if key in (settings(file) or {}):
        first = ("--replace-all", key, values[0]) if values else ("--unset-all", key)
        process.tell(_outside(file), "config", "--file", file, *first)
        values = values[1:]
    for value in values:
        process.tell(_outside(file), "config", "--file", file, "--add", key, value)


def set_index(git_dir: str, entries: Mapping[str, Sequence[str]], digits: int) -> None:
    """Give names these versions, all at once."""
    rows = [f"0 {'0' * digits}\t{name}\0" for name in entries]
    rows += (f"{version}\t{name}\0" for name, versions in entries.items() for version in versions)
    _tell(git_dir, "update-index", "--replace", "-z", "--index-info", stdin="".join(rows))


def _push_stash(git_dir: str, entry: StashEntry) -> None:
    _tell(git_dir, "update-ref", "--create-reflog", "-m", entry.subject or REASON, STASH, entry.commit)


def _outside(file: str) -> str:
    """Return a folder in which git finds no repository, whose own settings might be broken."""
    return os.path.splitdrive(file)[0] + os.sep


def _ask(git_dir: str, *args: str, stdin: str = "") -> str | None:
    return process.ask(git_dir, *args, stdin=stdin, git_dir=git_dir)


def _tell(git_dir: str, *args: str, stdin: str = "") -> None:
    process.tell(git_dir, *args, stdin=stdin, git_dir=git_dir)
