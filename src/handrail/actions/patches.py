"""Changes as a patch that `git apply` takes, forwards and in reverse."""

from __future__ import annotations

import base64
import os
import re
import stat
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from handrail.actions import file_diffs
from handrail.actions.file_diffs import FileDiff
from handrail.actions.session import Session
from handrail.actions.visibility import Visibility
from handrail.git.content import blob_id
from handrail.git.repository import id_digits, top_of
from handrail.history import line_diffs, timeline
from handrail.history.timeline import NetChange, TurnChanges
from handrail.paths import within
from handrail.store.database import Store
from handrail.store.versions import Kind, Version
from handrail.wording import size

LINK = b"120000"
_BINARY_ROW = 52  # bytes
_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f"\\\x7f-\xff]')


class _Side(NamedTuple):
    name: bytes
    mode: bytes
    content: bytes


@dataclass(frozen=True, slots=True)
class GitPatch:
    parts: list[bytes] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # why, by path


def files_of(session: Session, made: TurnChanges, *, generated: bool) -> list[FileDiff]:
    """Return one change for each path of a turn, with what went to the trash file by file."""
    net: dict[str, NetChange] = {}
    for one in (*(one for entry in made.trashed for one in timeline.unpacked(session.store, entry)), *made.spans):
        if generated or not one.generated:
            net[one.path] = net[one.path]._replace(new=one.new) if one.path in net else one
    return file_diffs.with_renames(session.store, sorted(net.values(), key=lambda one: one.path))


def patch(session: Session, workspace: str, diffs: Iterable[FileDiff]) -> GitPatch:
    """Its names start at the workspace."""
    made, visibility = GitPatch(), Visibility(session)
    digits = id_digits(top) if (top := top_of(workspace)) else 40
    for diff in diffs:
        path, change = diff.change.path, diff.change
        ends = [(diff.renamed_from or path, change.old, change.source), (path, change.new, None)]
        sides = [_side(session.store, workspace, *end) for end in ends]
        contents = [side.content for side in sides if isinstance(side, _Side)]
        old, new = sides
        if isinstance(old, str) or isinstance(new, str):
            made.left_out[path] = old if isinstance(old, str) else str(new)
        elif why := contents and file_diffs.withheld(visibility, diff, contents):
            made.left_out[path] = why
        elif old and new and (old.mode == LINK) != (new.mode == LINK):
            made.parts.extend((*_file(old, None, digits), *_file(None, new, digits)))
        elif old != new:
            made.parts.extend(_file(old, new, digits))
    return made


def _side(store: Store, workspace: str, path: str, version: Version | None, source: str | None) -> _Side | str | None:
    """Return None for what git has no record of, such as a folder, and a reason for what a patch cannot hold."""
    if not version or version.kind not in (Kind.FILE, Kind.LINK):
        return None
    if not within(path, workspace):
        return "it is outside the workspace"
    names = os.path.relpath(path, workspace).split(os.sep)
    if ".git" in names:
        return "it is git's own data"
    name = os.fsencode("/".join(names))
    if version.target is not None:
        return _Side(name, LINK, os.fsencode(version.target))
    if (content := timeline.content(store, version, source)) is None:
        return f"it is larger than {size(timeline.MAX_READ)}" if version.size > timeline.MAX_READ else "it is not saved"
    return _Side(name, b"100755" if version.mode & stat.S_IXUSR else b"100644", content)


def _file(old: _Side | None, new: _Side | None, digits: int) -> Iterator[bytes]:
    first, last = old or new, new or old
    if not (first and last):
        return
    yield b"diff --git %b %b\n" % (_quoted(b"a/" + first.name), _quoted(b"b/" + last.name))
    if not (old and new):
        yield b"%b file mode %b\n" % (b"new" if new else b"deleted", first.mode)
    elif old.mode != new.mode:
        yield b"old mode %b\nnew mode %b\n" % (old.mode, new.mode)
    if first.name != last.name:
        yield b"rename from %b\nrename to %b\n" % (_quoted(first.name), _quoted(last.name))
    if old and new and old.content == new.content:
        return
    ids = [blob_id(side.content, digits) if side else "0" * digits for side in (old, new)]
    mode = b" " + old.mode if old and new and old.mode == new.mode else b""
    yield b"index %b%b\n" % ("..".join(ids).encode(), mode)
    before, after = (side.content if side else b"" for side in (old, new))
    if b"\0" in before or b"\0" in after:
        yield from (b"GIT binary patch\n", *_literal(after), *_literal(before))
    elif before or after:
        for mark, side, prefix in ((b"---", old, b"a/"), (b"+++", new, b"b/")):
            name = _quoted(prefix + side.name) if side else b"/dev/null"
            yield b"%b %b%b\n" % (mark, name, b"\t" if b" " in name else b"")
        yield from line_diffs.hunks(before, after)


def _literal(content: bytes) -> Iterator[bytes]:
    yield b"literal %d\n" % len(content)
    packed = zlib.compress(content)
    for start in range(0, len(packed), _BINARY_ROW):
        count = len(row := packed[start : start + _BINARY_ROW])
        length = ord("A") + count - 1 if count <= 26 else ord("a") + count - 27
        yield b"%c%b\n" % (length, base64.b85encode(row, pad=True))
    yield b"\n"


def _quoted(name: bytes) -> bytes:
    # Git cannot tell where an unquoted name with spaces ends, if the patch has no hunk to name it again.
    if not (_NEEDS_QUOTING.search(name) or name.endswith(b" ")):
        return name
    return b'"%b"' % _NEEDS_QUOTING.sub(lambda found: b"\\%03o" % found[0][0], name)
