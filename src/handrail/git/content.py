"""Whether git holds a file's content, and how much of a file it does not hold."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from handrail.git import process, repository
from handrail.log import tolerating
from handrail.system import files

RECENT_COMMITS = 500  # in which a version is looked for, if neither HEAD nor the index has it under its name
MAX_COUNTED_BYTES = 1024**2

_RAW_IDS = re.compile(r"(?m)^:\d+ \d+ (\w+) (\w+)")


def blob_id(content: bytes, digits: int = 40) -> str:
    """Return the name that git gives to content, in a repository whose names have this many digits."""
    algorithm = "sha1" if digits == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def blob_ids(content: bytes, digits: int) -> set[str]:
    """Return the names that content may have, since git may have converted its line endings."""
    return {blob_id(form, digits) for form in {content, content.replace(b"\r\n", b"\n")}}


def held(versions: Iterable[tuple[str, bytes]]) -> list[bool]:
    """Tell of each path and content whether git holds it: staged, stashed or committed.

    An object that nothing leads to does not count. Git is asked once for each repository, unless some content is
    there under another name or in another commit.
    """
    tops: dict[str, str | None] = {}
    digits: dict[str, int] = {}
    asked: dict[str, list[tuple[int, str, set[str]]]] = defaultdict(list)
    answers: list[bool] = []
    for path, content in versions:
        if (folder := os.path.dirname(path)) not in tops:
            tops[folder] = repository.top_of(folder)
        if top := tops[folder]:
            digits[top] = digits.get(top) or repository.id_digits(top)
            asked[top].append((len(answers), repository.name_in(top, path), blob_ids(content, digits[top])))
        answers.append(False)
    for top, own in asked.items():
        found = _held_ids(top, {name for _, name, _ in own}, {id for _, _, ids in own for id in ids})
        for position, _, ids in own:
            answers[position] = not found.isdisjoint(ids)
    return answers


def uncommitted_lines(paths: Iterable[str]) -> dict[str, int]:
    """Count the lines of each file, and of its staged version, that HEAD's version lacks.

    What is not a text file of a modest size is left out.
    """
    counts = {}
    for top, own in repository.by_top(paths).items():
        texts = {path: text for path in own if (text := _text(path)) is not None}
        names = [repository.name_in(top, path) for path in texts]
        stored = blobs(top, [f"{place}:./{name}" for name in names for place in ("HEAD", "")])
        for (path, text), committed, staged in zip(texts.items(), stored[::2], stored[1::2], strict=True):
            counts[path] = ((_lines(text) | _lines(staged)) - _lines(committed)).total()
    return counts


def object_ids(top: str, names: Sequence[str], git_dir: str | None = None) -> list[str | None]:
    """Return the id of each name, such as `HEAD:a.py`; None for one that names nothing."""
    answer = process.ask(top, "cat-file", "--batch-check=%(objectname)", stdin=batch_input(names), git_dir=git_dir)
    return [None if " " in line else line for line in (answer or "").split("\n")[:-1]] or [None] * len(names)


def blobs(top: str, names: Sequence[str]) -> list[bytes]:
    """Return the content of each name; nothing for one that names nothing."""
    answer = os.fsencode(process.ask(top, "cat-file", "--batch=%(objectsize)", stdin=batch_input(names)) or "")
    found, start = [], 0
    while (end := answer.find(b"\n", start)) >= 0:
        header = answer[start:end]
        size = int(header) if header.isdigit() else -1
        found.append(answer[end + 1 : end + 1 + size])
        start = end + size + 2
    return found or [b""] * len(names)


def _held_ids(top: str, names: set[str], ids: set[str]) -> set[str]:
    answers = object_ids(top, [*ids, *(f"{place}:./{name}" for name in names for place in ("HEAD", ""))])
    stored, current = set(filter(None, answers[: len(ids)])), set(filter(None, answers[len(ids) :]))
    if stored <= current:
        return stored
    stashes = (process.ask(top, "rev-list", "--walk-reflogs", "refs/stash", "--") or "").split()
    options = ("--raw", "--no-abbrev", "--no-renames", "-m", "--root", "--format=", f"-{RECENT_COMMITS}")
    current.update(*_RAW_IDS.findall(process.ask(top, "log", *options, "--all", *stashes, "--") or ""))
    if not stored <= current:
        current.update(row.split()[1] for row in (process.ask(top, "ls-files", "-z", "-s") or "").split("\0")[:-1])
    return stored & current


def batch_input(names: Iterable[str]) -> str:
    return "".join(name.replace("\n", "?") + "\n" for name in names)


def _text(path: str) -> bytes | None:
    if not os.path.lexists(path):
        return b""  # only its staged version is at stake
    with tolerating(OSError, doing=f"counting the lines of {path}"):
        if os.path.isfile(path) and not os.path.islink(path) and os.path.getsize(path) <= MAX_COUNTED_BYTES:
            content = files.peek(path)
            return None if b"\0" in content else content
    return None


def _lines(content: bytes) -> Counter[bytes]:
    return Counter(content.splitlines())
