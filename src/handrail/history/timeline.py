"""The turns that changed something, and what each did, put together from its calls' records and the trash."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from handrail.errors import HandrailError
from handrail.history import changes, repositories, rewind_records
from handrail.history.changes import Change, RefChange
from handrail.model import DroppedRef
from handrail.paths import lineage, within
from handrail.store import blobs, targets, trash, versions
from handrail.store.database import Store
from handrail.store.generated import Generated
from handrail.store.versions import Kind, Unsaved, Version, same
from handrail.system import files

MAX_READ = 32 * 1024**2  # of one file, to ask git about it or to compare it

_TURNS = """
    SELECT turns.id, host, conversation, workspace, turns.started, prompt, EXISTS (
        SELECT 1 FROM rewound_turns AS back JOIN rewinds ON rewinds.id = rewind
        WHERE back.turn = turns.id AND NOT EXISTS (
            SELECT 1 FROM calls JOIN changes ON call = calls.id WHERE turn = turns.id AND NOT late AND seen > at
        )
    ) FROM turns JOIN conversations ON conversations.id = conversation
"""


class Attribution(StrEnum):
    """Why a change may not be the agent's to answer for. It is then taken back only by name."""

    LATE = "late"
    CONTESTED = "contested"
    GIT = "git"


@dataclass(frozen=True, slots=True)
class Turn:
    id: int
    host: str
    conversation: int
    workspace: str
    started: float
    prompt: str
    rewound: bool


@dataclass(frozen=True, slots=True)
class NetChange:
    """What changes that followed on one another, with nobody else's in between, made of one path."""

    path: str
    old: Version | None
    new: Version | None
    observed: bool = False
    doubt: Attribution | None = None
    source: str | None = None  # where in the trash `old` is, if it was not saved

    @property
    def kept(self) -> bool:
        """Tell whether there is a copy of what the path was."""
        return self.old is None or self.old.saved or (self.source is not None and self.old.kind is Kind.FILE)


@dataclass(frozen=True, slots=True)
class TurnChanges:
    """All that a turn is recorded to have done, in order."""

    turn: Turn
    spans: list[NetChange]
    trashed: list[trash.Entry]  # those that can come back in one piece; the others are among the spans
    dropped: list[DroppedRef]
    moved: list[RefChange]  # HEAD, and branches that are still there

    def __bool__(self) -> bool:
        return bool(self.spans or self.trashed or self.dropped)

    def touches(self, path: str) -> bool:
        origins = [entry.origin for entry in self.trashed if entry.origin]
        changed = [*origins, *(span.path for span in self.spans)]
        return any(within(one, path) for one in changed) or any(within(path, origin) for origin in origins)


def turn(store: Store, id: int) -> Turn:
    if not (found := _turns(store, "turns.id = ?", id)):
        raise HandrailError(f"not-found: there is no turn {id}; `handrail turns` lists them")
    return found[0]


def workspaces(store: Store) -> list[str]:
    """Return every workspace, the one with the latest turn first."""
    latest = "SELECT workspace FROM conversations JOIN turns ON conversation = conversations.id"
    return [row[0] for row in store.rows(f"{latest} GROUP BY workspace ORDER BY max(turns.id) DESC")]


def has_made(store: Store, workspace: str, folder: str) -> bool:
    """Tell whether a workspace's turns changed `folder` or one above it, as a move of the workspace does."""
    made = """
        SELECT 1 FROM changes JOIN calls ON call = calls.id JOIN turns ON turn = turns.id
        JOIN conversations ON conversation = conversations.id WHERE path = ? AND workspace = ? LIMIT 1
    """
    return any(store.value(made, path, workspace) for path in lineage(folder))


def last_writing(store: Store, workspace: str) -> Turn | None:
    """Return the workspace's latest turn with a call that may change files."""
    writing = "workspace = ? AND EXISTS (SELECT 1 FROM calls WHERE turn = turns.id AND writes)"
    return next(iter(_turns(store, writing, workspace)), None)


def of_workspace(store: Store, workspace: str) -> Iterator[TurnChanges]:
    """Yield what each of a workspace's turns did, the latest first, leaving out those that changed nothing."""
    entries = trash.entries(store)
    return filter(None, (_deeds(store, one, entries, ()) for one in _turns(store, "workspace = ?", workspace)))


def deeds(store: Store, turn: Turn, apart: Collection[str] = ()) -> TurnChanges:
    """A trash entry that holds one of the paths `apart` is told file by file."""
    return _deeds(store, turn, trash.entries(store), apart)


def own_changes(store: Store, conversation: int, path: str) -> list[tuple[Version | None, Version | None]]:
    """Return the old and new version of each change that a conversation made to a path, the latest first.

    Moving content in is not making it, so that is left out.
    """
    own = """
        SELECT old, new FROM changes AS own JOIN calls ON call = calls.id JOIN turns ON turn = turns.id
        WHERE path = ? AND conversation = ? AND NOT late AND NOT contested AND NOT EXISTS (
            SELECT 1 FROM changes WHERE old_digest = own.new_digest AND call = own.call AND path != own.path
        ) ORDER BY own.id DESC
    """
    return [(versions.from_column(old), versions.from_column(new)) for old, new in store.rows(own, path, conversation)]


def new_skips(store: Store, conversation: int, since: int) -> list[Unsaved]:
    """Return what was skipped from the call `since` on, unless that path or that reason had come up before."""
    skips = "SELECT call, path, reason FROM skips JOIN calls ON call = calls.id JOIN turns ON turn = turns.id"
    rows = store.rows(f"{skips} WHERE conversation = ? ORDER BY path", conversation)
    known = {text for call, *texts in rows if call < since for text in texts}
    return list({path: Unsaved(path, reason) for _, path, reason in rows if known.isdisjoint((path, reason))}.values())


def joined(spans: Iterable[NetChange]) -> list[NetChange]:
    """Join each path's spans where one takes up from the other, and leave out what comes to nothing."""
    by_path: dict[str, list[NetChange]] = defaultdict(list)
    for span in spans:
        earlier = by_path[span.path]
        if earlier and earlier[-1].doubt is span.doubt and same(earlier[-1].new, span.old):
            earlier[-1] = replace(earlier[-1], new=span.new, observed=earlier[-1].observed or span.observed)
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
    contents = ((span.path, content(store, span.old, span.source)) for span in spans)
    return repositories.held((path, data) for path, data in contents if data is not None)


def unpacked(store: Store, entry: trash.Entry, leaves_out: Callable[[str], bool]) -> Iterator[NetChange]:
    """Yield the deletion of each path in a trash entry, but for the folders inside it that are left out."""
    item, origin = trash.item(store, entry.id), entry.origin or ""

    def is_left_out(source: str) -> bool:
        return source != item and leaves_out(origin + source[len(item) :])

    for source, found in targets.walk(item, leaves_out=is_left_out):
        if not (isinstance(found, OSError) or (files.is_folder(found) and is_left_out(source))):
            yield NetChange(origin + source[len(item) :], versions.describe(source, found), None, source=source)


def _turns(store: Store, condition: str, value: object) -> list[Turn]:
    rows = store.rows(f"{_TURNS} WHERE {condition} ORDER BY turns.id DESC", value)
    return [
        Turn(id, host, talk, place, started, prompt, bool(back))
        for id, host, talk, place, started, prompt, back in rows
    ]


def _deeds(store: Store, turn: Turn, entries: Sequence[trash.Entry], apart: Collection[str]) -> TurnChanges:
    made, refs = changes.of_turn(store, turn.id), changes.refs_of_turn(store, turn.id)
    moved = [ref for ref in refs if ref.name == "HEAD" or ref.new]
    trashed = _trashed(store, turn, entries)
    times = [entry.deleted for entry in trashed]
    # What came before each trash entry, and what came after the last.
    periods: list[list[NetChange]] = [[] for _ in range(len(trashed) + 1)]
    for change in made:
        span = NetChange(change.path, change.old, change.new, change.observed, _doubt(change, moved))
        periods[bisect(times, change.seen)].append(span)
    spans: list[NetChange] = []
    whole = []
    for entry, period in zip(trashed, periods, strict=False):
        spans += period
        origin = entry.origin or ""
        named = any(path != origin and within(path, origin) for path in apart)
        if entry in entries and (named or any(within(span.path, origin) for span in spans)):
            spans += unpacked(store, entry, Generated().is_folder)
        else:
            whole.append(entry)
    return TurnChanges(turn, joined(spans + periods[-1]), whole, _dropped(turn, refs, moved), moved)


def _trashed(store: Store, turn: Turn, entries: Sequence[trash.Entry]) -> list[trash.Entry]:
    """Return what the turn put in the trash, oldest first, with what a rewind has taken out again."""
    taken_out = rewind_records.taken_out(store, turn.id)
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
        ref for ref in gone if moved or ref.name != repositories.STASH or repositories.committed_at(ref) <= turn.started
    ]


def _doubt(change: Change, moved: Iterable[RefChange]) -> Attribution | None:
    if change.by_git and any(ref.name == "HEAD" and within(change.path, ref.repository) for ref in moved):
        return Attribution.GIT
    return Attribution.LATE if change.late else Attribution.CONTESTED if change.contested else None
