"""Choosing what to erase when the store is too full. Nothing is changed here."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from handrail.git import folder as git_folder
from handrail.history import collection, git_objects, pieces
from handrail.history.pieces import Piece, PieceKind, Worth
from handrail.store import blobs
from handrail.store.database import Store
from handrail.system import files


class Goal(NamedTuple):
    size: float  # how much may be in use afterwards
    price: Worth  # the most that may be erased for it


def choose(store: Store, used: int, goals: Iterable[Goal], spared_since: float, stale_before: float) -> list[Piece]:
    """Return the least that reaches the first goal that can be reached, and nothing if none can.

    What is newer than `spared_since` stays, unless it is generated.
    """
    history = [_spared(piece, spared_since) for piece in pieces.of_history(store, stale_before)]
    thrown = [_spared(piece, spared_since) for piece in pieces.of_trash(store)]
    # Older work never goes to make room for trash that is spared.
    used -= sum(piece.size for piece in thrown if piece.worth is Worth.IN_USE)
    weighed = sorted([*_weighed(store, sorted(history, key=_rank)), *thrown], key=_rank)
    for goal in goals:
        if used <= goal.size:
            break
        if chosen := _enough([piece for piece in weighed if piece.worth <= goal.price], used - goal.size):
            return chosen
    return []


def _rank(piece: Piece) -> tuple[Worth, float]:
    """Of what is generated the largest goes first, since a file that someone made by hand is likely to be small."""
    return piece.worth, -piece.size if piece.worth <= Worth.NAMED_AS_GENERATED else piece.at


def _spared(piece: Piece, since: float) -> Piece:
    is_spared = piece.worth not in (Worth.GENERATED, Worth.HOME) and piece.at >= since
    return piece._replace(worth=Worth.IN_USE) if is_spared else piece


def _enough(weighed: Sequence[Piece], excess: float) -> list[Piece]:
    taken = []
    for one in weighed:
        if excess <= 0:
            break
        taken.append(one)
        excess -= one.size
    if excess > 0:
        return []
    # The last may be so large that some of the others can stay. The history can only lose its beginning.
    chosen, is_history_cut = [], False
    for piece in reversed(taken):
        is_history = piece.kind not in (PieceKind.TRASH, PieceKind.CONTENT)
        if piece.size <= -excess and not (is_history and is_history_cut):
            excess += piece.size
        else:
            chosen.append(piece)
            is_history_cut |= is_history
    return chosen[::-1]


def _weighed(store: Store, history: Sequence[Piece]) -> list[Piece]:
    """Count each content toward the last piece to go that names it. Generated content is a piece of its own."""
    scale, reach = _Scale(store), collection.Reach(store)
    points = {id: (tree, git) for id, tree, git in store.rows("SELECT id, tree, git FROM points")}
    recorded, generated = _recorded(store)
    git = _GitScale(store, scale)

    scale.add(collection.referenced(store, but=("points", "changes", "steps", "git_files")))
    scale.add(recorded.pop(None, ()))
    latest = {row[0] for row in store.rows("SELECT max(id) FROM points GROUP BY root")}
    # Generated files that are still there would only be saved again.
    in_use = [piece for piece in history if piece.worth is Worth.IN_USE and piece.kind is PieceKind.POINT]
    live = [piece for piece in in_use if piece.id in latest and piece.at > pieces.live_since()]
    scale.add(reach.more(filter(None, (points[piece.id][0] for piece in live))))
    scale.add(reach.generated)

    weighed = []
    for piece in reversed(history):
        size = scale.add(recorded.get((piece.kind, piece.id), ()))
        if piece.at == math.inf:
            scale.add(generated.get((piece.kind, piece.id), ()))
        if piece.kind is PieceKind.POINT:
            tree, git_point = points[piece.id]
            size += scale.add(reach.more([tree] if tree else [])) + git.add(git_point)
        weighed.append(piece._replace(size=size))
    rest = [(digest, scale.add([digest])) for digest in sorted(reach.generated.union(*generated.values()))]
    contents = [Piece(Worth.GENERATED, 0, PieceKind.CONTENT, id, size) for id, size in rest if size]
    return contents + weighed[::-1]


_Owner = tuple[PieceKind, int | str] | None  # None for what is never pruned


def _recorded(store: Store) -> tuple[dict[_Owner, list[str]], dict[_Owner, list[str]]]:
    """Return the digests that each piece's rows name: those outside generated folders, and those in them."""
    recorded: dict[_Owner, list[str]] = defaultdict(list)
    generated: dict[_Owner, list[str]] = defaultdict(list)
    owner: _Owner
    earlier = "SELECT max(id) FROM points WHERE points.root = changes.root AND points.id < point"
    changes = f"SELECT turn, coalesce(({earlier}), point), generated, old_digest, new_digest FROM changes"
    for turn, point, folder, *digests in store.run(changes):
        owner = (PieceKind.TURN, turn) if turn else (PieceKind.POINT, point)
        (generated if folder else recorded)[owner] += filter(None, digests)
    steps = "SELECT turn, rewind, state, old_digest, new_digest FROM steps LEFT JOIN rewinds ON rewinds.id = rewind"
    for turn, rewind, state, *digests in store.run(steps):
        owner = None if state != "rewound" else (PieceKind.TURN, turn) if turn else (PieceKind.UNDO, rewind)
        recorded[owner] += filter(None, digests)
    return recorded, generated


class _Scale:
    """Weighs each content, and each chunk, only the first time that it is added."""

    def __init__(self, store: Store) -> None:
        self._store = store
        rows = store.run("SELECT digest, size, stored FROM blobs")
        self._left = {digest: (size, stored) for digest, size, stored in rows}

    def add(self, digests: Iterable[str]) -> int:
        total = 0
        for digest in digests:
            size, stored = self._left.pop(digest, (0, 0))
            total += stored + (self.add(blobs.chunk_list(self._store, digest)) if size > blobs.SMALL else 0)
        return total


class _GitScale:
    """Does the same for git's files, and for the kept objects that their repository no longer shares."""

    def __init__(self, store: Store, scale: _Scale) -> None:
        self._store, self._scale = store, scale
        self._met: set[int | None] = {None}
        self._left: dict[int, list[tuple[float, str | None, str]]] = defaultdict(list)
        rows = """
            SELECT repository, until, digest, '' FROM git_files WHERE digest NOT NULL
            UNION ALL SELECT repository, until, NULL, name FROM git_objects WHERE kept
        """
        for repository, until, digest, name in store.run(rows):
            self._left[repository].append((until or math.inf, digest, name))
        for left in self._left.values():
            left.sort(key=lambda row: row[0])

    def add(self, git_point: int | None) -> int:
        if git_point in self._met:
            return 0
        self._met.add(git_point)
        total = 0
        states = "SELECT repository, id FROM git_places JOIN git_states ON id = state WHERE point = ?"
        for repository, state in self._store.rows(states, git_point):
            left, folder = self._left[repository], git_objects.folder_of(self._store, repository)
            while left and left[-1][0] > state:
                _, digest, name = left.pop()
                if digest:
                    total += self._scale.add([digest])
                elif (found := files.status(git_folder.path_in(folder, name))) and found.st_nlink == 1:
                    total += found.st_size
        return total
