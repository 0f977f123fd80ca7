"""Taking a change out of a text file that has been edited since, so that the later edits stay."""

from __future__ import annotations

import json
import os
import tomllib
from collections.abc import Callable

from handrail.git import merging
from handrail.git.process import GitError
from handrail.system import files

MAX_BYTES = 8 * 1024**2

# A package manager writes these as a whole, and a mix of two can name versions that do not go together.
_LOCK_NAMES = frozenset({"go.sum", "go.work.sum", "npm-shrinkwrap.json", "package.resolved", "shrinkwrap.yaml"})
_LOCK_ENDINGS = (".lock", ".lockfile", ".locked", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl", ".lock.yaml")


class ConflictError(Exception):
    """The change cannot be taken out. The message says why, in a few words."""


def without_change(path: str, now: bytes, *, before: bytes, after: bytes) -> bytes:
    """Return `now` without the change from `before` to `after`, or raise ConflictError."""
    name = os.path.basename(path).lower()
    if name in _LOCK_NAMES or name.endswith(_LOCK_ENDINGS) or (name.startswith("pylock.") and name.endswith(".toml")):
        raise ConflictError("a lock file is never merged")
    if any(map(_is_binary, (now, before, after))):
        raise ConflictError("it is not text")
    try:
        merged = merging.merged(now, base=after, other=before)
    except (GitError, OSError) as error:
        raise ConflictError(f"it cannot be merged: {files.cause(error)}") from error
    if merged is None:
        raise ConflictError("the edits overlap")
    language, parse = _PARSERS.get(os.path.splitext(name)[1], ("", None))
    if parse and not _parses(parse, merged) and (_parses(parse, now) or _parses(parse, before)):
        raise ConflictError(f"merged, it would not be valid {language}")
    return merged


def _is_binary(content: bytes) -> bool:
    """Text in an old encoding is text. Some formats, PDF for one, hold offsets and may have no NUL byte."""
    return b"\0" in content or content.startswith((b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"!<arch>\n"))


def _parses(parse: Callable[[str], object], content: bytes) -> bool:
    try:
        parse(content.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return False
    return True


def _json(text: str) -> object:
    def once_each(pairs: list[tuple[str, object]]) -> object:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is there twice")
        return None

    return json.loads(text, object_pairs_hook=once_each)


def _yaml(text: str) -> object:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        # The round-trip loader builds nothing from a tag, and so accepts those of other programs.
        return list(YAML(typ="rt").load_all(text))
    except YAMLError as error:
        raise ValueError(str(error)) from error


_PARSERS: dict[str, tuple[str, Callable[[str], object] | None]] = {
    ".json": ("JSON", _json),
    ".ipynb": ("JSON", _json),
    ".toml": ("TOML", tomllib.loads),
    ".yaml": ("YAML", _yaml),
    ".yml": ("YAML", _yaml),
}
