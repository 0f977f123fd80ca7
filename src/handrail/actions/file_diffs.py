"""How one file changed, line by line, and which files were only renamed."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from handrail.actions.visibility import Visibility
from handrail.history import line_diffs, timeline
from handrail.history.timeline import NetChange
from handrail.store.database import Store
from handrail.store.versions import Kind, Version, is_folder, same, same_content
from handrail.wording import size

MAX_TEXT = 1024**2
MAX_COMPARED = 20  # deleted files, and as many new ones, among which a rename with edits is looked for


@dataclass(frozen=True, slots=True)
class FileDiff:
    change: NetChange
    renamed_from: str | None = None
    remark: str = ""  # what the hunks do not show
    hunks: tuple[str, ...] = ()  # the rows of a unified diff, once `compared` has filled them in

    @property
    def action(self) -> str:
        """One of created, modified, deleted, trashed, renamed, temporary (it came and went) and unchanged."""
        old, new = self.change.old, self.change.new
        if self.renamed_from:
            return "renamed"
        if same(old, new):
            return "unchanged" if old else "temporary"
        if new is None:
            return "trashed" if self.change.source else "deleted"
        return "modified" if old else "created"

    def count(self, mark: str) -> int:
        return sum(line.startswith(mark) for line in self.hunks)


def with_renames(store: Store, changes: Sequence[NetChange]) -> list[FileDiff]:
    """Join each new file with a deleted one that had the same content, or most of its lines."""
    gone = [one for one in changes if one.new is None and _has_content(one.old) and not one.generated]
    new = [one for one in changes if one.old is None and _has_content(one.new) and not one.generated]
    by_digest: dict[object, list[NetChange]] = defaultdict(list)
    for one in gone:
        by_digest[one.old and one.old.digest, one.doubt].append(one)
    sources: dict[NetChange, NetChange] = {}
    for one in new:
        if alike := by_digest[one.new and one.new.digest, one.doubt]:
            name = os.path.basename(one.path)
            index = next((at for at, old in enumerate(alike[:MAX_COMPARED]) if os.path.basename(old.path) == name), 0)
            sources[one] = alike.pop(index)
    left = [one for alike in by_digest.values() for one in alike]
    sources |= _similar(store, left, [one for one in new if one not in sources])
    moved = set(sources.values())
    return [
        FileDiff(one._replace(old=source.old), source.path) if (source := sources.get(one)) else FileDiff(one)
        for one in changes
        if one not in moved
    ]


def compared(store: Store, visibility: Visibility, diff: FileDiff) -> FileDiff:
    """Fill in the changed lines, or the remark that stands in for them."""
    change = diff.change
    old, new = change.old, change.new
    remarks = []
    if old and new and old.kind is new.kind and old.mode != new.mode:
        remarks.append(f"mode {old.mode:o} to {new.mode:o}")
    if same_content(old, new) or all(is_folder(version) for version in (old, new) if version):
        return replace(diff, remark="; ".join(remarks))
    contents = _content(store, old, change.source), _content(store, new, None)
    if why := withheld(visibility, diff, contents):
        return replace(diff, remark="; ".join([*remarks, why]))
    before, after = _text(old, contents[0], change.source), _text(new, contents[1], None)
    if isinstance(before, bytes) and isinstance(after, bytes):
        rows = (row[:-1].decode(errors="backslashreplace") for row in line_diffs.hunks(before, after))
        return replace(diff, remark="; ".join(remarks), hunks=tuple(rows))
    sides = [side if isinstance(side, str) else "text" for side, there in ((before, old), (after, new)) if there]
    return replace(diff, remark="; ".join([*remarks, " to ".join(sides)]))


def withheld(visibility: Visibility, diff: FileDiff, contents: Sequence[bytes | None]) -> str | None:
    names, seen = filter(None, (diff.change.path, diff.renamed_from)), (diff.change.old, diff.change.new)
    return next(filter(None, (visibility.withheld(name, seen, contents) for name in names)), None)


def _has_content(version: Version | None) -> bool:
    return bool(version and version.digest and version.size)


def _similar(store: Store, gone: Sequence[NetChange], new: Sequence[NetChange]) -> dict[NetChange, NetChange]:
    """Pair files that share more than half of their lines, as git does, the most alike first."""
    if not (0 < len(gone) <= MAX_COMPARED and 0 < len(new) <= MAX_COMPARED):
        return {}
    texts = {one: _content(store, one.old or one.new, None) or b"" for one in (*gone, *new)}
    lines = {one: Counter(filter(bytes.strip, text.splitlines())) for one, text in texts.items() if b"\0" not in text}
    shares = {
        (one, source): (lines[one] & lines[source]).total() / max(lines[one].total(), lines[source].total(), 1)
        for one in new
        for source in gone
        if one in lines and source in lines and one.doubt is source.doubt
    }
    pairs: dict[NetChange, NetChange] = {}
    for (one, source), share in sorted(shares.items(), key=lambda pair: -pair[1]):
        if share > 0.5 and one not in pairs and source not in pairs.values():
            pairs[one] = source
    return pairs


def _content(store: Store, version: Version | None, source: str | None) -> bytes | None:
    return timeline.content(store, version, source) if version and version.size <= MAX_TEXT else None


def _text(version: Version | None, content: bytes | None, source: str | None) -> bytes | str:
    """Return a version's text, or else a few words on what it is."""
    if version is None:
        return b""
    if version.kind is not Kind.FILE:
        return f"link -> {version.target}" if version.target else version.kind if version.saved else "not saved"
    if not (version.digest or source):
        return f"not saved, {size(version.size)}"
    if version.size > MAX_TEXT:
        return f"large, {size(version.size)}"
    if content is None:
        return "the saved copy is damaged"
    return f"binary, {size(version.size)}" if b"\0" in content else content
