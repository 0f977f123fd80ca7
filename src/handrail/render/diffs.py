"""What a turn changed, as a summary and a unified diff."""

from __future__ import annotations

import difflib
import io
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from handrail.history import changes, repositories, timeline
from handrail.history.timeline import NetChange, TurnChanges
from handrail.render.lines import DOUBTS, OBSERVED, Line, Names, Style, heading, moves, section
from handrail.store.database import Store
from handrail.store.versions import Kind, Version, is_folder, same_content
from handrail.wording import counted, escaped, size

MAX_TEXT = 1024**2
MAX_LINES = 20_000  # matching lines can take quadratic time

_ACTIONS: dict[str, Style] = {"created": "added", "modified": "changed", "deleted": "removed", "trashed": "removed"}
_MARKS: dict[str, Style] = {"+": "added", "-": "removed", "@": "hunk", "\\": "quiet"}


@dataclass(frozen=True, slots=True)
class Difference:
    span: NetChange
    remark: str  # what the hunks do not show
    hunks: list[str]

    def count(self, mark: str) -> int:
        return sum(line.startswith(mark) for line in self.hunks)


def tally(deeds: TurnChanges) -> str:
    """Count a turn's changes. Folders count only where nothing else changed."""
    spans = [span for span in deeds.spans if not is_folder(span.new or span.old)] or deeds.spans
    counts = Counter({span.path: action(span) for span in spans}.values())
    counts.update(trashed=len(deeds.trashed), dropped=len(deeds.dropped))
    return ", ".join(f"{counts[word]} {word}" for word in (*_ACTIONS, "dropped") if counts[word]) or "no change"


def action(span: NetChange) -> str:
    return "created" if span.old is None else "deleted" if span.new is None else "modified"


def report(store: Store, deeds: TurnChanges, folder: str, *, hunks: bool = True) -> Iterator[Line]:
    turn, names = deeds.turn, Names(deeds.turn.workspace, folder)
    found = [difference(store, span) for span in deeds.spans]
    skips = changes.skips_of_turn(store, turn.id)
    added, removed = (sum(one.count(mark) for one in found) for mark in "+-")
    yield from heading(f"Turn {turn.id}" + " (rewound)" * turn.rewound, turn)
    yield from _summary(deeds, found, names)
    yield from section("Not saved", [Line(f"{names(path)}: {escaped(reason)}") for path, reason in skips])
    yield from moves(deeds.moved, names)
    yield Line()
    yield Line(tally(deeds) + f"; {counted(added, 'line')} added, {removed} removed" * bool(added or removed))
    for one in found:
        if hunks and one.hunks:
            yield from _unified(one, names)


def fields(store: Store, deeds: TurnChanges, *, hunks: bool) -> dict[str, object]:
    def of_span(span: NetChange) -> dict[str, object]:
        version = span.new or span.old
        told: dict[str, object] = {
            "path": span.path,
            "action": action(span),
            "kind": version and version.kind,
            "saved": span.kept,
        }
        told |= {"observed": span.observed, "doubt": span.doubt}
        if hunks:
            one = difference(store, span)
            told |= {"remark": one.remark, "diff": "".join(f"{row}\n" for row in one.hunks)}
        return told

    return {
        "turn": asdict(deeds.turn),
        "changes": list(map(of_span, deeds.spans)),
        "trash": list(map(asdict, deeds.trashed)),
        "refs": list(map(asdict, deeds.dropped)),
        "skipped": [{"path": s.path, "reason": s.reason} for s in changes.skips_of_turn(store, deeds.turn.id)],
    }


def difference(store: Store, span: NetChange) -> Difference:
    old, new = span.old, span.new
    remarks = []
    if old and new and old.kind is new.kind and old.mode != new.mode:
        remarks.append(f"mode {old.mode:o} to {new.mode:o}")
    hunks: list[str] = []
    if not same_content(old, new):
        before, after = _text(store, old, span.source), _text(store, new)
        if isinstance(before, list) and isinstance(after, list):
            hunks = _hunks(before, after)
        else:
            sides = [
                side if isinstance(side, str) else "text" for side, there in ((before, old), (after, new)) if there
            ]
            remarks += [" to ".join(sides)] if sides != ["folder"] else []
    return Difference(span, "; ".join(remarks), hunks)


def _summary(deeds: TurnChanges, found: list[Difference], names: Names) -> Iterator[Line]:
    rows: dict[str, list[Line]] = {title: [] for title in ("Changed", OBSERVED, *DOUBTS.values())}
    for one in found:
        span = one.span
        counts = " ".join(f"{mark}{count}" for mark in "+-" if (count := one.count(mark)))
        parts = (names(span.path, is_folder(span.new or span.old)), counts, one.remark and escaped(f"({one.remark})"))
        title = DOUBTS[span.doubt] if span.doubt else OBSERVED if span.observed else "Changed"
        rows[title].append(Line(f"{action(span):<9}" + "  ".join(filter(None, parts)), _ACTIONS[action(span)]))
    for entry in deeds.trashed:
        rows["Changed"].append(
            Line(f"trashed  {names(entry.origin or '', entry.is_folder)}  ({size(entry.size)})", "removed")
        )
    rows["Changed"] += (Line(f"dropped  {escaped(repositories.label(ref))}", "removed") for ref in deeds.dropped)
    for title, listed in rows.items():
        yield from section(title[0].upper() + title[1:], listed)


def _unified(one: Difference, names: Names) -> Iterator[Line]:
    yield Line()
    for mark, version in (("---", one.span.old), ("+++", one.span.new)):
        yield Line(f"{mark} {names(one.span.path) if version else '/dev/null'}", "heading", verbatim=True)
    for row in one.hunks:
        yield Line("\t".join(map(escaped, row.split("\t"))), _MARKS.get(row[0], "plain"), verbatim=True)


def _text(store: Store, version: Version | None, source: str | None = None) -> list[str] | str:
    """Return a version's lines, or else a few words on what it is."""
    if version is None:
        return []
    if version.kind is not Kind.FILE:
        return f"link -> {version.target}" if version.target else version.kind if version.saved else "not saved"
    if not (version.digest or source):
        return f"not saved, {size(version.size)}"
    if version.size > MAX_TEXT:
        return f"large, {size(version.size)}"
    if (content := timeline.content(store, version, source)) is None:
        return "the saved copy is damaged"
    if b"\0" in content:
        return f"binary, {size(version.size)}"
    lines = [line.decode(errors="backslashreplace") for line in io.BytesIO(content)]
    return lines if len(lines) <= MAX_LINES else f"large, {size(version.size)}"


def _hunks(before: list[str], after: list[str]) -> list[str]:
    rows = []
    for row in itertools.islice(difflib.unified_diff(before, after), 2, None):
        rows += [row[:-1]] if row.endswith("\n") else [row, "\\ No newline at end of file"]
    return rows
