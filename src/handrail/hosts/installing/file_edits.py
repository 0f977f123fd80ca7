"""Changing several of a person's settings files together: all or none, backed up, and reversible byte for byte.

Each file has a folder under `backups` in the state folder. It holds `previous`, what the last change replaced;
`original` or `absent`, what was there before Handrail was added; `folders`, those that were made for the file; and
`broken-*`, what a call left in place of settings that had to be put back.
"""

from __future__ import annotations

import codecs
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from handrail.errors import HandrailError, ParseError
from handrail.paths import lineage
from handrail.settings import Locations
from handrail.system.files import replace_file

PRIVATE = 0o600  # settings may hold tokens


class FileEdit(NamedTuple):
    """How Handrail is added to a file's text, and taken out of it. Both may raise `ParseError`."""

    path: str
    add: Callable[[str], str]
    take_out: Callable[[str], str]


def one_for_each_file(edits: Sequence[FileEdit]) -> list[FileEdit]:
    """Join the edits that have the same path, as the functions below need."""

    def joined(first: FileEdit, then: FileEdit) -> FileEdit:
        return FileEdit(
            first.path, lambda text: then.add(first.add(text)), lambda text: first.take_out(then.take_out(text))
        )

    by_path: dict[str, FileEdit] = {}
    for edit in edits:
        by_path[edit.path] = joined(by_path[edit.path], edit) if edit.path in by_path else edit
    return list(by_path.values())


def read(path: str) -> bytes | None:
    """Return the file's content, or None if there is no such file."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise HandrailError(f"{path} is not a file")
        return Path(path).read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise HandrailError(f"{path} cannot be read: {error.strerror}") from error


def decoded(content: bytes | None) -> str:
    try:
        return (content or b"").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ParseError("not UTF-8 text") from error


def encoded(text: str, *, like: bytes | None) -> bytes:
    return text.encode("utf-8-sig" if like and like.startswith(codecs.BOM_UTF8) else "utf-8")


def keep_copy(path: str, locations: Locations) -> str:
    """Keep the file as it is now, where no later change replaces it. Return the copy's path."""
    content = read(path) or b""
    name = f"broken-{hashlib.sha256(content).hexdigest()[:8]}"
    _keep(path, name, content, locations)
    return _backup(path, name, locations)


def unfinished(edits: Sequence[FileEdit]) -> list[str]:
    """Return the paths that `add` would change."""
    return [edit.path for edit in edits if _edited(edit.path, content := read(edit.path), edit.add) != content]


def add(edits: Sequence[FileEdit], locations: Locations) -> list[str]:
    """Add Handrail to each file, and return the paths that changed."""
    before = {edit.path: read(edit.path) for edit in edits}
    wanted = {edit.path: _edited(edit.path, before[edit.path], edit.add) for edit in edits}
    for edit in edits:
        content = before[edit.path]
        if _edited(edit.path, content, edit.take_out) == content != wanted[edit.path]:
            _forget_original(edit.path, locations)
            _keep(edit.path, "absent" if content is None else "original", content or b"", locations)
    return rewrite(wanted, locations)


def take_out(edits: Sequence[FileEdit], locations: Locations) -> list[str]:
    """Take Handrail out of each file, and return the paths that changed."""
    changed = rewrite({edit.path: _without_handrail(edit, locations) for edit in edits}, locations)
    for edit in edits:
        _forget_original(edit.path, locations)
    return changed


def rewrite(wanted: Mapping[str, bytes | None], locations: Locations) -> list[str]:
    """Give each path its content, or remove it for None. Return the paths that changed."""
    with rewritten(wanted, locations) as changed:
        return changed


@contextmanager
def rewritten(wanted: Mapping[str, bytes | None], locations: Locations) -> Iterator[list[str]]:
    """Rewrite the files, and put them all back if that or the body fails."""
    before = {path: content for path in wanted if (content := read(path)) != wanted[path]}
    for path, content in before.items():
        if content is None:
            folders = [folder for folder in lineage(os.path.dirname(path)) if not os.path.lexists(folder)]
            _keep(path, "folders", json.dumps(folders).encode(), locations)
        elif os.access(path, os.W_OK):
            _keep(path, "previous", content, locations)
        else:
            raise HandrailError(f"{path} is read-only, so nothing was changed")
    with ExitStack() as undo:
        for path, content in before.items():
            undo.callback(_write, path, content, locations)
            try:
                _write(path, wanted[path], locations)
            except OSError as error:
                raise HandrailError(f"{path} cannot be written ({error.strerror}), so nothing was changed") from error
        yield list(before)
        undo.pop_all()


def _write(path: str, content: bytes | None, locations: Locations) -> None:
    current = read(path)
    if content is not None:
        if content != current:
            replace_file(path, content, mode=PRIVATE if current is None else None)
        return
    if current is not None:
        os.remove(os.path.realpath(path))
    for folder in json.loads(read(_backup(path, "folders", locations)) or b"[]"):
        with suppress(OSError):  # the host has put files of its own there
            os.rmdir(folder)


def _without_handrail(edit: FileEdit, locations: Locations) -> bytes | None:
    """Return the original if nothing else has changed since, and otherwise the file with our part cut out."""
    current = read(edit.path)
    cut = _edited(edit.path, current, edit.take_out)
    original = read(_backup(edit.path, "original", locations))
    if cut == current or (original is None and not os.path.exists(_backup(edit.path, "absent", locations))):
        return cut
    as_installed = _edited(edit.path, original, edit.add)
    return original if cut == _edited(edit.path, as_installed, edit.take_out) else cut


def _edited(path: str, content: bytes | None, change: Callable[[str], str]) -> bytes | None:
    try:
        text = decoded(content)
        changed = change(text)
    except ParseError as error:
        raise HandrailError(f"{path}: {error}. Nothing was changed; fix that file and try again.") from error
    if changed == text:
        return content
    return encoded(changed, like=content)


def _backup(path: str, name: str, locations: Locations) -> str:
    folder = f"{os.path.basename(path).lstrip('.')}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    return os.path.join(locations.state, "backups", folder, name)


def _keep(path: str, name: str, content: bytes, locations: Locations) -> None:
    try:
        os.makedirs(locations.state, mode=0o700, exist_ok=True)
        replace_file(_backup(path, name, locations), content, mode=PRIVATE)
    except OSError as error:
        raise HandrailError(f"{path} cannot be backed up, so nothing was changed: {error}") from error


def _forget_original(path: str, locations: Locations) -> None:
    for name in ("original", "absent"):
        with suppress(FileNotFoundError, NotADirectoryError):
            os.remove(_backup(path, name, locations))
