"""What a turn, a step, a rewind or the person changed, as one net change for each path, a page at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from handrail.history import changes, timeline
from handrail.history.timeline import NetChange
from handrail.paths import real_parent
from handrail.store import trash, versions
from handrail.store.database import Store
from handrail.store.trash import TrashEntry
from handrail.store.versions import Kind, Version

# A folder that comes or goes is told by the files in it.
_NO_FOLDER = " OR ".join(f"{side} != 'null' AND instr({side}, '{{\"kind\":\"folder\"') != 1" for side in ("old", "new"))


class ChangeSet(NamedTuple):
    """Some rows of `changes`, or of a rewind's `steps`, and what went to the trash with them."""

    table: str
    condition: str
    values: tuple[object, ...]
    trashed: Sequence[TrashEntry] = ()


class Size(NamedTuple):
    files: int  # a trash entry is one
    generated: int  # further files, in generated folders


def of_turn(turn: int, trashed: Sequence[TrashEntry]) -> ChangeSet:
    return ChangeSet("changes", "turn = ?", (turn,), trashed)


def of_call(call: int, trashed: Sequence[TrashEntry]) -> ChangeSet:
    return ChangeSet("changes", "call = ?", (call,), trashed)


def of_person(root: int, first: int, last: int) -> ChangeSet:
    """`first` and `last` are points."""
    return ChangeSet("changes", "author = 'person' AND root = ? AND point BETWEEN ? AND ?", (root, first, last))


def of_rewind(rewind: int) -> ChangeSet:
    return ChangeSet("steps", "rewind = ?", (rewind,))


def size(store: Store, chosen: ChangeSet) -> Size:
    """Count the paths that were touched, even if one is as it was in the end."""
    is_generated = "generated != ''" if chosen.table == "changes" else "0"
    counts = f"count(DISTINCT path), count(DISTINCT CASE WHEN {is_generated} THEN path END)"
    query = f"SELECT {counts} FROM {chosen.table} WHERE {chosen.condition} AND ({_NO_FOLDER})"
    everything, generated = store.rows(query, *chosen.values)[0]
    return Size(everything - generated + len(chosen.trashed), generated)


def files(store: Store, chosen: ChangeSet, limit: int, offset: int = 0, *, generated: bool = False) -> list[NetChange]:
    """Return the trash entries, and then the other paths by name. With `generated`, only those of such folders.

    A path that ends as it began is among them: a file that came and went has neither an old nor a new version.
    """
    trashed = [] if generated else chosen.trashed
    found = [_trashed(store, entry) for entry in trashed[offset : offset + limit]]
    page = (limit - len(found), max(offset - len(trashed), 0))
    condition = f"{chosen.condition} AND ({_NO_FOLDER})"
    if chosen.table == "steps":
        query = f"SELECT path, old, new FROM steps WHERE {condition} ORDER BY rowid LIMIT ? OFFSET ?"
        rows = [] if generated else store.rows(query, *chosen.values, *page)
        return [NetChange(path, versions.from_column(old), versions.from_column(new)) for path, old, new in rows]
    condition += " AND generated != ''" if generated else " AND generated = ''"
    query = f"SELECT min(id), max(id) FROM changes WHERE {condition} GROUP BY path, root ORDER BY path, root"
    ends = store.rows(f"{query} LIMIT ? OFFSET ?", *chosen.values, *page)
    ids = ", ".join(str(id) for pair in ends for id in pair)
    known = {one.id: one for one in changes.select(store, f"changes.id IN ({ids})")}
    return found + [timeline.net_change(known[first])._replace(new=known[last].new) for first, last in ends]


def returned(entry: TrashEntry) -> NetChange:
    """Describe an entry's return from the trash."""
    return NetChange(entry.origin or "", None, _outline(entry))


def _outline(entry: TrashEntry) -> Version:
    return Version(Kind.FOLDER if entry.is_folder else Kind.FILE, size=entry.size)


def _trashed(store: Store, entry: TrashEntry) -> NetChange:
    item = trash.item(store, entry.id)
    version = versions.stat_version(real_parent(item))
    return NetChange(entry.origin or "", version or _outline(entry), None, source=item)
