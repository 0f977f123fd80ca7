"""The timeline, a file's versions and the results of a search, in words and as JSON."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from handrail.actions.file_diffs import FileDiff
from handrail.actions.file_history import VersionEntry
from handrail.actions.search import Match
from handrail.actions.timeline import EditsEntry, FilesSummary, RewindEntry, TimelineEntry, TurnEntry
from handrail.history.loss_records import LostFile
from handrail.paths import within
from handrail.render.lines import Line, Names, file_fields, file_line, line_counts
from handrail.wording import age, counted, escaped, moment, size

FILES = 5  # named under one entry
COMMAND = 150  # characters
BRIEF = 79

_DAMAGE = {"deleted": "deleted", "replaced": "replaced", "emptied": "most of its rows"}
_AUTHORS = {"person": "you", "rewind": "a rewind or an undo", "agent": "the agent"}


def entries(listed: Sequence[TimelineEntry], names: Names, files: int | None = None) -> Iterator[Line]:
    """With a number of `files`, each entry is brief: it takes two rows more than that."""
    for index, entry in enumerate(listed):
        if index:
            yield Line()
        title, *rest = _entry(entry, names, files or FILES)
        yield title._replace(text=_cut(title.text, BRIEF)) if files else title
        yield from rest[: files + 1] if files else rest


def versions(path: str, listed: Sequence[VersionEntry], names: Names, *, hints: bool = True) -> Iterator[Line]:
    """The entries may also be those of the files in a folder."""
    for entry in listed:
        yield from version_heading(path, entry, names)
        yield Line()
    if not hints:
        return
    name = _quoted(names, path)
    current = {one.number for one in listed if one.is_current}
    if number := next((one.number for one in listed if one.number and one.number not in current), None):
        yield Line(f"To read one: handrail show {name} --version {number}", "quiet", verbatim=True)
        yield Line(f"To bring it back: handrail undo {name} --version {number}", "quiet", verbatim=True)
    elif any(one.diff.change.path != path for one in listed):
        yield Line("For a file's versions: handrail log FILE", "quiet")


def version_heading(path: str, entry: VersionEntry, names: Names) -> Iterator[Line]:
    diff, version = entry.diff, entry.diff.change.new
    title = f"Version {entry.number}" if entry.number else diff.action.capitalize()
    is_inside = diff.change.path != path and within(diff.change.path, path)
    title = f"{title} {names(diff.change.path)}" if is_inside else title
    who = f"turn {entry.turn}" if entry.turn else _AUTHORS.get(entry.author, "")
    said = f"{title}, by {who}" if who else f"{title}, as first seen"
    yield Line(escaped(f"{said}: {entry.prompt}" if entry.prompt else said), "heading" if version else "removed")
    facts = [
        moment(entry.at) if entry.at else "",
        size(version.size) if version and entry.number and not diff.remark else "",
        line_counts(diff.count("+"), diff.count("-")),
        escaped(diff.remark),
        f"renamed from {names(diff.renamed_from)}" if diff.renamed_from else "",
        "" if within(diff.change.path, path) else f"as {names(diff.change.path)}",
        "not saved" if version and not (version.saved or diff.remark) else "",
        "on disk now" if entry.is_current else "",
    ]
    yield Line("  " + ", ".join(filter(None, facts)), "quiet")
    if entry.command:
        yield Line(f"  {command(entry.command, names)}")


def nothing_in(names: Names) -> str:
    return escaped(f"Nothing is recorded in {names.workspace}. The history begins when a guarded agent works there.")


def text(content: bytes) -> Iterator[Line]:
    for row in content.decode(errors="backslashreplace").removesuffix("\n").split("\n"):
        yield Line("\t".join(map(escaped, row.removesuffix("\r").split("\t"))), verbatim=True)


def command(typed: str, names: Names) -> str:
    return _cut(names.in_words(typed), COMMAND)


def match(found: Match, names: Names, *, hints: bool = True) -> Iterator[Line]:
    name, place = names(found.path, found.is_folder), found.place
    yield Line(f"{name}:{place.number}" if place else name, "heading", verbatim=True)
    if place:
        yield Line(f"  {escaped(place.line)}")
    yield Line(f"  {_fate(found)}", "quiet" if found.state == "present" else "removed")
    if hints:
        for what, words in _commands(found, names).items():
            yield Line(f"  To {what}: {words}", verbatim=True)


def entry_fields(entry: TimelineEntry) -> dict[str, object]:
    match entry:
        case TurnEntry():
            own = {"turn": asdict(entry.turn), "branch": entry.branch, "lost": entry.lost}
            losses = [one._asdict() for one in entry.losses]
            return {"kind": "turn", "at": entry.turn.started, **own, "losses": losses, **summary_fields(entry.summary)}
        case EditsEntry():
            return {"kind": "edits", "at": entry.at, **summary_fields(entry.summary)}
        case RewindEntry():
            facts = {"turns": entry.turns, "path": entry.subject or None, "redone": entry.redone}
            return {"kind": "rewind", "at": entry.at, **facts, **summary_fields(entry.summary)}
    return {"kind": "refusal", **entry._asdict()}


def summary_fields(summary: FilesSummary) -> dict[str, object]:
    added, removed = summary.lines or (None, None)
    counts = {"total": summary.total, "generated": summary.generated, "added": added, "removed": removed}
    return {"files": list(map(file_fields, summary.files)), **counts}


def version_fields(entry: VersionEntry) -> dict[str, object]:
    version = entry.diff.change.new
    origin = {"author": entry.author or None, "turn": entry.turn, "prompt": entry.prompt, "command": entry.command}
    counts = {"size": version and version.size, "added": entry.diff.count("+"), "removed": entry.diff.count("-")}
    told = {"version": entry.number, "at": entry.at, **file_fields(entry.diff)}
    return {**told, **origin, **counts, "current": entry.is_current}


def match_fields(found: Match, names: Names) -> dict[str, object]:
    place, change, entry = found.place, found.ended_by, found.trashed
    return {
        "path": found.path,
        "state": found.state,
        "line": place and place.number,
        "text": place and place.line,
        "version": found.number,
        "until": change.at if change else entry and entry.deleted,
        "turn": change.turn if change else entry and entry.turn,
        "trash": entry and entry.id,
        "commands": list(_commands(found, names).values()),
    }


def _cut(words: str, length: int) -> str:
    return words if len(words) <= length else f"{words[: length - 3]}..."


def _entry(entry: TimelineEntry, names: Names, files: int) -> Iterator[Line]:
    match entry:
        case TurnEntry(turn=turn):
            title = f"Turn {turn.id} (rewound)" if turn.rewound else f"Turn {turn.id}"
            yield Line(escaped(f"{title}: {turn.prompt}" if turn.prompt else title), "heading")
            where = f"{turn.host} on {entry.branch}" if entry.branch else turn.host
            extent = _size(entry.summary, entry.changed_git)
            yield Line(escaped(f"  {moment(turn.started)}, {where}, {extent}"), "quiet")
            yield from _files(entry.summary, names, files, entry.losses)
        case EditsEntry():
            yield Line("Your own edits", "heading")
            yield Line(f"  {moment(entry.at)}, {_size(entry.summary)}", "quiet")
            yield from _files(entry.summary, names, files)
        case RewindEntry():
            turns = f"turn {entry.turns[0]}" + (" and all later ones" if entry.turns[1:] else "") if entry.turns else ""
            yield Line(f"Rewind of {turns}" if turns else f"Undo of {names(entry.subject)}", "heading")
            extent = "since redone" if entry.redone else _size(entry.summary, True)
            yield Line(f"  {moment(entry.at)}, {extent}", "quiet")
            yield from _files(entry.summary, names, files)
        case _:
            verb = "Held for your approval" if entry.request else "Refused"
            yield Line(f"{verb}: {command(entry.target, names)}", "changed")
            yield Line(f"  {moment(entry.at)}, {escaped(entry.host)}: {names.in_words(entry.reason)}", "quiet")


def _size(summary: FilesSummary, changed_git: bool = False) -> str:
    parts = [
        counted(summary.total, "file") if summary.total else "",
        line_counts(*summary.lines or (0, 0)),
        counted(summary.generated, "generated file") if summary.generated else "",
    ]
    return ", ".join(filter(None, parts)) or ("only git's data or folders" if changed_git else "no file changed")


def _files(summary: FilesSummary, names: Names, limit: int, losses: Sequence[LostFile] = ()) -> Iterator[Line]:
    """Losses come first."""
    known = {one.change.path: one for one in summary.files}
    rows = [_loss(one, known.pop(one.path, None), names) for one in losses]
    rows += (file_line(one, names) for one in known.values())
    yield from (Line(f"  {row.text}", row.style) for row in rows[:limit])
    if (more := summary.total - len(rows[:limit])) > 0:
        yield Line(f"  and {more} more", "quiet")


def _loss(lost: LostFile, diff: FileDiff | None, names: Names) -> Line:
    what = _DAMAGE.get(lost.damage) or f"{counted(lost.lines, 'line')} of yours"
    row = file_line(diff, names).text if diff else f"{'':9}{names(lost.path)}"
    return Line(f"{row}  LOSS: {'not in git' if diff and lost.damage == 'deleted' else what}", "removed")


def _fate(found: Match) -> str:
    if found.trashed:
        return f"in the trash since {moment(found.trashed.deleted)}, as {found.trashed.id}"
    if not (change := found.ended_by):
        return "still there" if found.state == "present" else "its project's folder is gone"
    who = f"turn {change.turn}" if change.turn else _AUTHORS[change.author]
    seen = f"last in version {found.number}; " if found.number else ""
    return f"{seen}{found.state} by {who}, {age(change.at)}"


def _commands(found: Match, names: Names) -> dict[str, str]:
    if found.state == "present":
        return {}
    name, turn = _quoted(names, found.path), found.ended_by and found.ended_by.turn
    version = f" --version {found.number}" if found.number else ""
    ways = {} if found.is_folder else {"read it": f"handrail show {name}{version}"}
    if found.trashed:
        return ways | {"bring it back": f"handrail undo {found.trashed.id}"}
    # A rewind keeps the later edits to the file.
    way = f"rewind {turn} --path {name}" if turn and found.state == "removed" else f"undo {name}{version}"
    return ways | {"bring it back": f"handrail {way}"}


def _quoted(names: Names, path: str) -> str:
    name = names(path)
    return shlex.quote(os.path.join(os.curdir, name) if name.startswith("-") else name)
