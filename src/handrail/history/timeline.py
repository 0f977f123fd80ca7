"""The turns that changed something, and what each did, put together from its calls' records and the trash."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from handrail.errors import NotFoundError
from handrail.git import content as git_content
from handrail.git import generated
from handrail.git.commits import committed_at
from handrail.git.records import STASH
from handrail.history import changes, git_data, rewind_records
from handrail.history.attribution import Attribution, Author
from handrail.history.changes import Change, RefChange
from handrail.history.git_data import GitSpan
from handrail.model import DroppedRef
from handrail.paths import lineage, within
from handrail.store import blobs, trash, trees, versions
from handrail.store.database import Store
from handrail.store.trash import TrashEntry
from handrail.store.versions import Kind, Unsaved, Version, same
from handrail.system import files
from handrail.system.walk import walk

MAX_READ = 32 * 1024**2  # of one file, to ask git about it or to compare it

_TURNS = """
    SELECT turns.id, host, conversation, workspace, turns.started, prompt, EXISTS (
        SELECT 1 FROM rewound_turns AS back JOIN rewinds ON rewinds.id = rewind
        WHERE back.turn = turns.id AND NOT EXISTS (
            SELECT 1 FROM changes JOIN points ON points.id = point
            WHERE changes.turn = turns.id AND doubt IS NULL AND points.at > rewinds.at
        )
    ) FROM turns JOIN conversations ON conversations.id = conversation
"""


@dataclass(frozen=True, slots=True)
class Turn:
    id: int
    host: str
    conversation: int
    workspace: str
    started: float
    prompt: str
    rewound: bool


class NetChange(NamedTuple):
    """What changes that followed on one another, with nobody else's in between, made of one path."""

    path: str
    old: Version | None
    new: Version | None
    observed: bool = False
    doubt: Attribution | None = None
    source: str | None = None  # where in the trash `old` is, if it was not saved
    point: int | None = None  # the one that saw the first of them
    generated: str = ""  # the generated folder that it lies in, if any
    partial: bool = False  # that folder is only partly saved
    by_edit: bool = False  # each was foreseen to change only a part of the file

    @property
    def kept(self) -> bool:
        """Tell whether there is a copy of what the path was."""
        return self.old is None or self.old.saved or (self.source is not None and self.old.kind is Kind.FILE)


class TurnStep(NamedTuple):
    """A call that changed something."""

    call: int
    tool: str
    summary: str  # its command or its path


@dataclass(frozen=True, slots=True)
class TurnChanges:
    """All that a turn is recorded to have done, in order."""

    turn: Turn
    spans: list[NetChange]
    trashed: list[TrashEntry]  # those that can come back in one piece; the others are among the spans
    dropped: list[DroppedRef]  # only in a turn from format 1
    moved: list[RefChange]  # HEAD, and branches that are still there
    git: list[GitSpan] = field(default_factory=list)
    steps: list[TurnStep] = field(default_factory=list)
    partial: list[str] = field(default_factory=list)  # the generated folders that it changed, and that are partly saved
    unsaved: list[Unsaved] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.spans or self.trashed or self.dropped or self.git or self.partial)

    def touches(self, path: str) -> bool:
        origins = [entry.origin for entry in self.trashed if entry.origin]
        changed = [*origins, *self.partial, *(span.root for span in self.git), *(span.path for span in self.spans)]
        return any(within(one, path) for one in changed) or any(within(path, origin) for origin in origins)


def turn(store: Store, id: int) -> Turn:
    if not (found := _turns(store, "turns.id = ?", id)):
        raise NotFoundError(f"there is no turn {id}; `handrail turns` lists them")
    return found[0]


def workspaces(store: Store) -> list[str]:
    """Return every workspace, the one with the latest turn first."""
    latest = "SELECT workspace FROM conversations JOIN turns ON conversation = conversations.id"
    return [row[0] for row in store.rows(f"{latest} GROUP BY workspace ORDER BY max(turns.id) DESC")]


def has_made(store: Store, workspace: str, folder: str) -> bool:
    """Tell whether a workspace's turns changed `folder` or one above it, as a move of the workspace does."""
    made = {one.turn for path in lineage(folder) for one in changes.of_path(store, path) if one.turn}
    return any(turn(store, id).workspace == workspace for id in made)


def ran_programs_after(store: Store, earlier: Turn) -> list[Turn]:
    """Return the workspace's later turns with a call that could not be followed."""
    blind = "EXISTS (SELECT 1 FROM calls WHERE turn = turns.id AND NOT complete)"
    return _turns(store, f"workspace = ? AND turns.id > ? AND {blind}", earlier.workspace, earlier.id)


def of_workspace(store: Store, workspace: str) -> Iterator[TurnChanges]:
    """Yield what each of a workspace's turns did, the latest first, leaving out those that changed nothing."""
    entries = trash.entries(store)
    return filter(None, (_turn_changes(store, one, entries) for one in _turns(store, "workspace = ?", workspace)))


def turn_changes(store: Store, turn: Turn, apart: Collection[str] = (), call: int | None = None) -> TurnChanges:
    """Return what a turn did, or one call of it. A trash entry that holds a path of `apart` is told file by file."""
    return _turn_changes(store, turn, trash.entries(store), apart, call)


def changes_since(store: Store, first: Turn) -> list[NetChange]:
    """Return what everyone has made of the workspace since a turn began."""
    after = store.value("SELECT id FROM points WHERE at < ? ORDER BY at DESC LIMIT 1", first.started) or 0
    first_call = "SELECT min(opened) FROM calls WHERE turn = ?"
    # The point that the turn's own message prompted holds what the person did before it.
    opening = f"SELECT id FROM points WHERE id > ? AND cause = 'message' AND at < ({first_call})"
    earlier = {row[0] for row in store.rows(opening, after, first.id)}
    made = {
        (one.point, one.path): one for one in changes.under(store, first.workspace, after) if one.point not in earlier
    }
    return joined(net_change(one)._replace(doubt=None) for one in made.values())


def last_change(store: Store, path: str) -> Change | None:
    return next(changes.back_from(store, path), None)


def unforeseen_git(store: Store, turn: int, after: int = 0) -> list[GitSpan]:
    """Return what a turn did to git's data since the point `after`, unless that was foreseen or agreed to."""
    blind = {
        row[0] for row in store.rows("SELECT id FROM calls WHERE turn = ? AND NOT complete AND approved = '[]'", turn)
    }
    return [span for call, span in _git_spans(store, turn, after) if call in blind]


def net_change(change: Change, doubt: Attribution | None = None) -> NetChange:
    observed = change.author is Author.AGENT and not change.foreseen
    facts = (change.point, change.generated, change.partial, change.by_edit)
    return NetChange(change.path, change.old, change.new, observed, doubt or change.doubt, None, *facts)


def joined(spans: Iterable[NetChange]) -> list[NetChange]:
    """Join each path's changes where one takes up from the other, and leave out what comes to nothing."""
    by_path: dict[str, list[NetChange]] = defaultdict(list)
    for span in spans:
        earlier = by_path[span.path]
        if earlier and (last := earlier[-1]).doubt is span.doubt and same(last.new, span.old):
            observed, partial = last.observed or span.observed, last.partial or span.partial
            by_edit = last.by_edit and span.by_edit
            earlier[-1] = last._replace(new=span.new, observed=observed, partial=partial, by_edit=by_edit)
        else:
            earlier.append(span)
    return [span for path in sorted(by_path) for span in by_path[path] if not same(span.old, span.new)]


def content(store: Store, version: Version | None, source: str | None = None) -> bytes | None:
    """Return a file's bytes, unless they are too many or cannot be had."""
    if not version or version.kind is not Kind.FILE or version.size > MAX_READ:
        return None
    try:
        if source:
            with open(source, "rb") as file:
                return file.read()
        return blobs.read(store, version.digest) if version.digest else None
    except (blobs.DamagedError, OSError):
        return None


def in_git(store: Store, spans: Iterable[NetChange]) -> set[str]:
    """Return the paths whose old content git holds."""
    paths: list[str] = []

    def contents() -> Iterator[tuple[str, bytes]]:
        for span in spans:
            if (data := content(store, span.old, span.source)) is not None:
                paths.append(span.path)
                yield span.path, data

    held = git_content.held(contents())
    return {path for path, is_held in zip(paths, held, strict=True) if is_held}


def unpacked(store: Store, entry: TrashEntry) -> Iterator[NetChange]:
    """Yield the deletion of each path in a trash entry, but for the generated folders inside it."""
    item, origin = trash.item(store, entry.id), entry.origin or ""

    def is_left_out(source: str) -> bool:
        return source != item and bool(generated.kind_of(origin + source[len(item) :]))

    for source, found in walk(item, enters=lambda source: not is_left_out(source)):
        if not (isinstance(found, OSError) or (files.is_folder(found) and is_left_out(source))):
            yield NetChange(origin + source[len(item) :], versions.describe(source, found), None, source=source)


def _turns(store: Store, condition: str, *values: object) -> list[Turn]:
    rows = store.rows(f"{_TURNS} WHERE {condition} ORDER BY turns.id DESC", *values)
    return [
        Turn(id, host, talk, place, started, prompt, bool(back))
        for id, host, talk, place, started, prompt, back in rows
    ]


def _turn_changes(
    store: Store, turn: Turn, entries: Sequence[TrashEntry], apart: Collection[str] = (), call: int | None = None
) -> TurnChanges:
    made, old_refs = changes.of_turn(store, turn.id), changes.refs_of_turn(store, turn.id)
    git, trashed = _git_spans(store, turn.id), trashed_by(store, turn, entries)
    called = store.rows("SELECT id, tool, summary, opened FROM calls WHERE turn = ? ORDER BY id", turn.id)
    opened = [row["opened"] for row in called]
    trashing = {entry: called[max(bisect(opened, entry.deleted) - 1, 0)]["id"] for entry in trashed if called}
    active = {*(one.call for one in made), *(id for id, _ in git), *trashing.values()}
    steps = [TurnStep(id, tool, summary) for id, tool, summary, _ in called if id in active]
    if call is not None:
        made, old_refs = [one for one in made if one.call == call], [ref for ref in old_refs if ref.call == call]
        git, trashed = [one for one in git if one[0] == call], [one for one in trashed if trashing.get(one) == call]
    moved = [ref for ref in old_refs if ref.name == "HEAD" or ref.new]
    dropped = _dropped(turn, old_refs, moved)
    moved += (move for id, span in git for move in git_data.head_moves(store, id, span))
    by_git = _followed_head(store, made, moved)
    times = [entry.deleted for entry in trashed]
    # What came before each trash entry, and what came after the last.
    periods: list[list[NetChange]] = [[] for _ in range(len(trashed) + 1)]
    for change in made:
        periods[bisect(times, change.at)].append(net_change(change, Attribution.GIT if change.id in by_git else None))
    spans: list[NetChange] = []
    whole = []
    for entry, period in zip(trashed, periods, strict=False):
        spans += period
        origin = entry.origin or ""
        named = any(path != origin and within(path, origin) for path in apart)
        if entry in entries and (named or any(within(one.path, origin) for one in spans)):
            spans += unpacked(store, entry)
        else:
            whole.append(entry)
    spans, skips = joined(spans + periods[-1]), changes.skips_of_turn(store, turn.id)
    partial = {one.generated for one in spans if one.partial}
    partial.update(skip.path for skip in skips if skip.reason == trees.PARTLY_SAVED)
    unsaved = [skip for skip in skips if skip.reason != trees.PARTLY_SAVED]
    return TurnChanges(turn, spans, whole, dropped, moved, [one for _, one in git], steps, sorted(partial), unsaved)


def trashed_by(store: Store, turn: Turn, entries: Sequence[TrashEntry]) -> list[TrashEntry]:
    """Return what the turn put in the trash, oldest first, with what a rewind has taken out again."""
    taken_out = (entry for one in rewind_records.of_turn(store, turn.id) for entry in one.details.trashed)
    # The trash outlives a database that is made anew, whose turns count from 1 again.
    own = {e.id: e for e in (*taken_out, *entries) if e.turn == turn.id and e.origin and e.deleted >= turn.started}
    return sorted(own.values(), key=lambda entry: entry.deleted)


def _dropped(turn: Turn, refs: Iterable[RefChange], moved: Sequence[RefChange]) -> list[DroppedRef]:
    gone = dict.fromkeys(
        DroppedRef(ref.repository, ref.name, ref.old, ref.subject, lost=False)
        for ref in refs
        if ref.old and ref not in moved
    )
    # A stash that the turn made itself holds nothing but what its spans do, unless those are left to git.
    return [
        ref for ref in gone if moved or ref.name != STASH or committed_at(ref.repository, ref.commit) <= turn.started
    ]


def _git_spans(store: Store, turn: int, after: int = 0) -> list[tuple[int, GitSpan]]:
    """Return each with its call."""
    spans = """
        SELECT call, roots.path, old, new, doubt IS NULL FROM git_changes JOIN points ON points.id = point
        JOIN roots ON roots.id = root WHERE turn = ? AND point > ? ORDER BY point
    """
    return [
        (call, GitSpan(root, old, new, bool(sure))) for call, root, old, new, sure in store.rows(spans, turn, after)
    ]


def _followed_head(store: Store, made: Sequence[Change], moved: Sequence[RefChange]) -> set[int]:
    """Return the ids of the changes that came with a move of HEAD."""
    heads = [ref for ref in moved if ref.name == "HEAD"]
    found = {one.id for one in made if one.by_git and any(within(one.path, ref.repository) for ref in heads)}
    # A watcher's points may fall in the middle of a checkout, so each call is taken as a whole.
    for call, top in dict.fromkeys((ref.call, ref.repository) for ref in heads):
        own = [ref for ref in heads if (ref.call, ref.repository) == (call, top)]
        observed = [one for one in made if one.call == call and not one.foreseen]
        net = {one.path: (one.old, one.new) for one in joined(map(net_change, observed))}
        paths = git_data.explained(store, own[0]._replace(new=own[-1].new), net)
        found.update(one.id for one in observed if one.path in paths)
    return found
