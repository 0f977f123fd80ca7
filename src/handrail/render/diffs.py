"""What a turn changed, as a summary and a unified diff."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from handrail.actions.diffs import TurnDiff
from handrail.actions.file_diffs import FileDiff
from handrail.history.timeline import NetChange, Turn
from handrail.render.lines import DOUBTS, OBSERVED, Line, Names, Style, heading, moves, section
from handrail.store.versions import is_folder
from handrail.wording import counted, escaped, size

_ACTIONS: dict[str, Style] = {"created": "added", "modified": "changed", "deleted": "removed", "trashed": "removed"}
_MARKS: dict[str, Style] = {"+": "added", "-": "removed", "@": "hunk", "\\": "quiet"}


def tally(diff: TurnDiff) -> str:
    """Count a turn's changes. Folders count only where nothing else changed."""
    made = diff.made
    found = [change for change in made.spans if not is_folder(change.new or change.old)] or made.spans
    counts = Counter({change.path: action(change) for change in found}.values())
    counts.update(trashed=len(made.trashed), dropped=sum(word == "dropped" for word, _ in diff.git))
    parts = [f"{counts[word]} {word}" for word in (*_ACTIONS, "dropped") if counts[word]]
    return ", ".join(parts) or ("git's data changed" if diff.git else "no change")


def marked(text: str, turn: Turn) -> str:
    return f"{text} (rewound)" if turn.rewound else text


def action(change: NetChange) -> str:
    return "created" if change.old is None else "deleted" if change.new is None else "modified"


def report(diff: TurnDiff, folder: str, *, hunks: bool = True) -> Iterator[Line]:
    turn, names = diff.made.turn, Names(diff.made.turn.workspace, folder)
    added, removed = (sum(one.count(mark) for one in diff.files) for mark in "+-")
    yield from heading(marked(f"Turn {turn.id}", turn), turn)
    yield from _summary(diff, names)
    yield from section("Not saved", [Line(f"{names(path)}: {escaped(reason)}") for path, reason in diff.made.unsaved])
    yield from section("Only partly saved", [Line(names(path, True)) for path in diff.made.partial])
    yield from moves(diff.made.moved, names)
    yield Line()
    lines = f"; {counted(added, 'line')} added, {removed} removed" if added or removed else ""
    yield Line(tally(diff) + lines)
    for one in diff.files:
        if hunks and one.hunks:
            yield from _unified(one, names)


def fields(diff: TurnDiff) -> dict[str, object]:
    def of_file(one: FileDiff) -> dict[str, object]:
        change, version = one.change, one.change.new or one.change.old
        told: dict[str, object] = {"path": change.path, "action": action(change), "kind": version and version.kind}
        told |= {"saved": change.kept, "observed": change.observed, "doubt": change.doubt}
        if diff.has_lines:
            told |= {"remark": one.remark, "diff": "".join(f"{row}\n" for row in one.hunks)}
        return told

    return {
        "turn": asdict(diff.made.turn),
        "changes": list(map(of_file, diff.files)),
        "trash": list(map(asdict, diff.made.trashed)),
        "refs": [{"label": label} for word, label in diff.git if word == "dropped"],
        "git": [{"action": word, "label": label} for word, label in diff.git],
        "partly_saved": diff.made.partial,
        "skipped": [{"path": path, "reason": reason} for path, reason in diff.made.unsaved],
    }


def _summary(diff: TurnDiff, names: Names) -> Iterator[Line]:
    rows: dict[str, list[Line]] = {title: [] for title in ("Changed", OBSERVED, *DOUBTS.values())}
    for one in diff.files:
        change = one.change
        counts = " ".join(f"{mark}{count}" for mark in "+-" if (count := one.count(mark)))
        name = names(change.path, is_folder(change.new or change.old))
        parts = (name, counts, one.remark and escaped(f"({one.remark})"))
        title = DOUBTS[change.doubt] if change.doubt else OBSERVED if change.observed else "Changed"
        rows[title].append(Line(f"{action(change):<9}" + "  ".join(filter(None, parts)), _ACTIONS[action(change)]))
    for entry in diff.made.trashed:
        name = names(entry.origin or "", entry.is_folder)
        rows["Changed"].append(Line(f"trashed  {name}  ({size(entry.size)})", "removed"))
    for word, label in diff.git:
        style = "removed" if word == "dropped" else _ACTIONS.get(word, "changed")
        rows["Changed"].append(Line(f"{word:<9}{names.in_words(label)}", style))
    for title, listed in rows.items():
        yield from section(title[0].upper() + title[1:], listed)


def _unified(one: FileDiff, names: Names) -> Iterator[Line]:
    yield Line()
    for mark, version in (("---", one.change.old), ("+++", one.change.new)):
        yield Line(f"{mark} {names(one.change.path) if version else '/dev/null'}", "heading", verbatim=True)
    for row in one.hunks:
        yield Line("\t".join(map(escaped, row.split("\t"))), _MARKS.get(row[0], "plain"), verbatim=True)
