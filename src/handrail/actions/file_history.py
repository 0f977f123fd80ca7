"""One file through time: its versions, the content of one, and how two differ."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass

from handrail.actions import file_diffs, history
from handrail.actions.file_diffs import FileDiff
from handrail.actions.session import Session
from handrail.actions.timeline import Page
from handrail.actions.visibility import Visibility
from handrail.errors import HandrailError, NotFoundError
from handrail.history import changes, events, file_versions, timeline
from handrail.history.changes import Change
from handrail.history.file_versions import FileState
from handrail.history.timeline import NetChange
from handrail.paths import within
from handrail.store import blobs, trash, versions
from handrail.store.versions import Kind, Version, is_folder, same, same_content
from handrail.wording import size


@dataclass(frozen=True, slots=True)
class VersionEntry:
    """A version of a file, or its deletion."""

    number: int | None  # None for a deletion
    diff: FileDiff  # from what came before; its change has the path of that time, and the version as `new`
    at: float | None  # None if it was there when Handrail first looked
    author: str  # agent, person, rewind, or nothing if that is not known
    turn: int | None
    prompt: str
    command: str
    is_current: bool  # it is what the disk holds now


@dataclass(frozen=True, slots=True)
class SavedFile:
    path: str
    version: Version
    source: str | None = None  # where in the trash it is, if it was not saved otherwise


def log(session: Session, name: str, limit: int = 20, offset: int = 0) -> Page[VersionEntry]:
    """Return a file's versions and deletions across renames, the latest first; of a folder, each file's last change."""
    store, path, visibility = session.store, _path(session, name), Visibility(session)
    if not (states := file_versions.states(store, path)):
        return _folder_log(session, visibility, path, limit, offset)
    now, entries = versions.hash_version(path, store), []
    for index in range(len(states) - 1, -1, -1)[offset : offset + limit]:
        state, before = states[index], states[index - 1] if index else None
        change = NetChange(state.path, before and before.version, state.version, source=state.source)
        diff = FileDiff(change, before.path if before and before.path != state.path else None)
        turn, prompt, command = _origin(session, visibility, state.turn, state.made_by)
        is_current = index == len(states) - 1 and same(state.version, now)
        diff = file_diffs.compared(store, visibility, diff) if before or state.made_by else diff
        entries.append(VersionEntry(state.number, diff, state.at, state.author, turn, prompt, command, is_current))
    return Page(entries, offset + limit if len(states) > offset + limit else None)


def saved(
    session: Session, name: str, *, number: int | None = None, before: int | None = None, after: int | None = None
) -> SavedFile:
    """Return the version with a `number`, or the one `before` or `after` a turn, or else the newest."""
    store, path = session.store, _path(session, name)
    if turn := before or after:
        return _at_turn(session, path, turn, is_after=bool(after))
    if known := file_versions.of_path(store, path):
        chosen = history.numbered(known, number, path) if number else known[-1]
        return SavedFile(chosen.path, chosen.version)
    for _, item in file_versions.in_trash(store, path):
        if (version := versions.stat_version(item)) and not is_folder(version) and not number:
            return SavedFile(path, version, item)
    raise _unknown(path)


def content(session: Session, file: SavedFile) -> Iterator[bytes]:
    """Return a version's bytes piece by piece; of a link, its target. Damage may show only after the last piece."""
    version, visibility = file.version, Visibility(session)
    if version.kind is Kind.FILE and not (version.digest or file.source):
        raise HandrailError(f"that version of {file.path} ({size(version.size)}) was seen, but could not be saved")
    if why := visibility.withheld(file.path, [version], _pieces(session, file)):
        raise HandrailError(f"{file.path} is {why}")
    return _pieces(session, file)


def compare(session: Session, name: str, old: int | None = None, new: int | None = None) -> FileDiff:
    """Compare two versions. By default `new` is the latest state, and `old` the last before it that differs."""
    store, path = session.store, _path(session, name, look=new is None)
    if not (known := file_versions.of_path(store, path)):
        raise _unknown(path)
    last = history.numbered(known, new, path) if new else known[-1]
    version = last.version if new else file_versions.states(store, path)[-1].version
    differing = (one for one in reversed(known[: last.number]) if not same_content(one.version, version))
    first = history.numbered(known, old, path) if old else next(differing, None)
    if not (first or new or known[0].made_by):
        first = last  # it has been like this since it was first seen
    change = NetChange(last.path, first and first.version, version)
    diff = FileDiff(change, first.path if first and first.path != last.path else None)
    return file_diffs.compared(store, Visibility(session), diff)


def is_file(session: Session, name: str) -> bool:
    """Tell whether the history knows a path as a file."""
    return bool(file_versions.states(session.store, _path(session, name)))


def _folder_log(session: Session, visibility: Visibility, folder: str, limit: int, offset: int) -> Page[VersionEntry]:
    store, latest = session.store, dict[str, FileState]()
    for one in changes.under(store, folder):
        if not is_folder(one.new or one.old):
            latest[one.path] = FileState(None, one.path, one.new, one)
    for entry in reversed(trash.entries(store)):
        if entry.origin and within(entry.origin, folder):
            latest[entry.origin] = FileState(None, entry.origin, None, None, entry, trash.item(store, entry.id))
    if not latest:
        raise NotFoundError(f"no change under {folder} is recorded") if os.path.isdir(folder) else _unknown(folder)
    entries = []
    for state in sorted(latest.values(), key=lambda state: -(state.at or 0))[offset : offset + limit]:
        old = state.made_by.old if state.made_by else versions.stat_version(state.source or "")
        change = NetChange(state.path, old, state.version, source=state.source)
        diff = file_diffs.compared(store, visibility, FileDiff(change))
        origin = _origin(session, visibility, state.turn, state.made_by)
        entries.append(VersionEntry(None, diff, state.at, state.author, *origin, is_current=False))
    return Page(entries, offset + limit if len(latest) > offset + limit else None)


def _path(session: Session, name: str, *, look: bool = False) -> str:
    """With `look`, what the person has changed since the last point is saved first."""
    path = history.path_of(session, name)
    history.up_to_date(session, [path] if look else [])
    return path


def _at_turn(session: Session, path: str, turn: int, *, is_after: bool) -> SavedFile:
    timeline.turn(session.store, turn)
    if not (states := file_versions.states(session.store, path)):
        raise _unknown(path)
    if own := [index for index, state in enumerate(states) if state.turn == turn]:
        earlier = states[: own[-1] + 1 if is_after else own[0]]
    else:
        moment = events.acted(session.store, turn)
        earlier = [state for state in states if (state.at or 0) <= moment]
    if not (earlier and (version := earlier[-1].version)):
        when = f"{'after' if is_after else 'before'} turn {turn}"
        raise NotFoundError(f"{path} was not there {when}; `handrail log PATH` lists its versions")
    return SavedFile(earlier[-1].path, version)


def _origin(
    session: Session, visibility: Visibility, id: int | None, change: Change | None
) -> tuple[int | None, str, str]:
    """Return the turn, its prompt and the command."""
    query = "SELECT prompt, workspace FROM turns JOIN conversations ON conversations.id = conversation"
    row = session.store.row(f"{query} WHERE turns.id = ?", id)
    if not (row and visibility.shows_prompts_of(row["workspace"])):
        return id, "", ""
    call = session.store.row("SELECT tool, summary FROM calls WHERE id = ?", change and change.call)
    return id, row["prompt"], (call["summary"] or call["tool"]) if call else ""


def _pieces(session: Session, file: SavedFile) -> Iterator[bytes]:
    if file.version.target is not None:
        yield os.fsencode(file.version.target)
    elif file.version.digest:
        yield from blobs.chunks(session.store, file.version.digest)
    elif file.source and file.version.kind is Kind.FILE:
        with open(file.source, "rb") as opened:
            while piece := opened.read(blobs.BLOCK):
                yield piece


def _unknown(path: str) -> HandrailError:
    if os.path.isdir(path):
        return HandrailError(f"{path} is a folder; name a file in it")
    return NotFoundError(f"there is no saved version of {path}; `handrail find NAME` looks in other folders too")
