"""What a turn changed, as a summary and a unified diff."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from handrail.actions.diffs import TurnDiff
from handrail.actions.file_diffs import FileDiff
from handrail.history.timeline import Turn, TurnStep
from handrail.render.lines import (
    ACTIONS,
    DOUBTS,
    OBSERVED,
    Line,
    Names,
    Style,
    file_fields,
    file_line,
    heading,
    moves,
    section,
)
from handrail.render.timeline import command
from handrail.store.versions import is_folder
from handrail.wording import counted, escaped, size

_MARKS: dict[str, Style] = {"+": "added", "-": "removed", "@": "hunk", "\\": "quiet"}


def tally(diff: TurnDiff) -> str:
    """Count a turn's changes. Folders count only where nothing else changed."""
    found = [one for one in diff.files if not is_folder(one.change.new or one.change.old)] or diff.files
    counts = Counter({one.change.path: _action(one) for one in found}.values())
    counts.update(trashed=len(diff.made.trashed), dropped=sum(word == "dropped" for word, _ in diff.git))
    counts.update(temporary=diff.folded[""], generated=diff.folded.total() - diff.folded[""])
    parts = [f"{counts[word]} {word}" for word in (*ACTIONS, "dropped", "generated", "temporary") if counts[word]]
    return ", ".join(parts) or ("git's data changed" if diff.git else "no change")


def marked(text: str, turn: Turn) -> str:
    return f"{text} (rewound)" if turn.rewound else text


def report(diff: TurnDiff, folder: str, *, hunks: bool = True) -> Iterator[Line]:
    turn, names = diff.made.turn, Names(diff.made.turn.workspace, folder)
    added, removed = (sum(one.count(mark) for one in diff.files) for mark in "+-")
    yield from heading(marked(f"Turn {turn.id}", turn), turn)
    for title, rows in _rows(diff, names).items():
        yield from section(title[0].upper() + title[1:], rows)
    yield from section("Not saved", [Line(f"{names(path)}: {escaped(reason)}") for path, reason in diff.made.unsaved])
    yield from section("Only partly saved", [Line(names(path, True)) for path in diff.made.partial])
    yield from moves(diff.made.moved, names)
    yield Line()
    lines = f"; {counted(added, 'line')} added, {removed} removed" if added or removed else ""
    yield Line(tally(diff) + lines)
    for one in diff.files if hunks else ():
        yield from unified(one, names)


def by_step(
    turn: Turn, steps: Iterable[tuple[int, TurnStep, TurnDiff]], folder: str, *, hunks: bool = True
) -> Iterator[Line]:
    names = Names(turn.workspace, folder)
    yield from heading(marked(f"Turn {turn.id}", turn), turn)
    for number, step, diff in steps:
        yield from (Line(), Line(f"Step {number}: {command(step.summary or step.tool, names)}", "heading"))
        for title, rows in _rows(diff, names).items():
            doubt = f"  ({title})" if title in DOUBTS.values() else ""
            yield from (Line(f"  {row.text}{doubt}", row.style) for row in rows)
        for one in diff.files if hunks else ():
            yield from unified(one, names)
    yield from (Line(), Line(f"To take one back: handrail rewind {turn.id} --step N", "quiet"))


def unified(one: FileDiff, names: Names) -> Iterator[Line]:
    if not one.hunks:
        return
    yield Line()
    path = one.change.path
    for mark, name, version in (("---", one.renamed_from or path, one.change.old), ("+++", path, one.change.new)):
        yield Line(f"{mark} {names(name) if version else '/dev/null'}", "heading", verbatim=True)
    # A carriage return on every line says nothing.
    is_crlf = all(row.endswith("\r") for row in one.hunks if row[0] in " +-")
    for row in (row.removesuffix("\r") if is_crlf else row for row in one.hunks):
        yield Line("\t".join(map(escaped, row.split("\t"))), _MARKS.get(row[0], "plain"), verbatim=True)


def fields(diff: TurnDiff) -> dict[str, object]:
    def of_file(one: FileDiff) -> dict[str, object]:
        told = lines_fields(one) if diff.has_lines else file_fields(one)
        return told | {"action": _action(one), "observed": one.change.observed, "doubt": one.change.doubt}

    return {
        "turn": asdict(diff.made.turn),
        "changes": list(map(of_file, diff.files)),
        "trash": list(map(asdict, diff.made.trashed)),
        "refs": [{"label": label} for word, label in diff.git if word == "dropped"],
        "git": [{"action": word, "label": label} for word, label in diff.git],
        "partly_saved": diff.made.partial,
        "skipped": [{"path": path, "reason": reason} for path, reason in diff.made.unsaved],
    }


def lines_fields(one: FileDiff) -> dict[str, object]:
    return file_fields(one) | {"remark": one.remark, "diff": "".join(f"{row}\n" for row in one.hunks)}


def _action(one: FileDiff) -> str:
    """Of a turn, only whole trash entries count as trashed."""
    return "deleted" if one.action == "trashed" else one.action


def _rows(diff: TurnDiff, names: Names) -> dict[str, list[Line]]:
    rows: dict[str, list[Line]] = {title: [] for title in ("Changed", OBSERVED, *DOUBTS.values())}
    for one in diff.files:
        title = DOUBTS[one.change.doubt] if one.change.doubt else OBSERVED if one.change.observed else "Changed"
        rows[title].append(file_line(one, names))
    for entry in diff.made.trashed:
        name = names(entry.origin or "", entry.is_folder)
        rows["Changed"].append(Line(f"trashed  {name}  ({size(entry.size)})", "removed"))
    for word, label in diff.git:
        style = "removed" if word == "dropped" else ACTIONS.get(word, "changed")
        rows["Changed"].append(Line(f"{word:<9}{names.in_words(label)}", style))
    rows["Folded (--path shows them)"] = folded = []
    for top, count in sorted(diff.folded.items()):
        said = f"{names(top, True)}  {counted(count, 'generated file')}" if top else counted(count, "temporary file")
        folded.append(Line(said, "quiet"))
    return rows
