"""Finding, as a turn ends, what the person would not want to find out later. Most turns get no notice."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import accumulate, islice

from handrail.git import content as git_content
from handrail.git import generated, repository
from handrail.guard.context import Context
from handrail.guard.places import Places
from handrail.history import changes, git_changes, loss_records, losses, provenance, roots, timeline, turns
from handrail.history.attribution import Attribution
from handrail.history.changes import Change
from handrail.history.loss_records import LostFile
from handrail.history.timeline import NetChange
from handrail.history.turns import CurrentTurn
from handrail.paths import within
from handrail.policy.zones import Zone
from handrail.store import trash, trees
from handrail.store.database import Store
from handrail.store.versions import Kind, Unsaved, Version

MAX_TRASHED_FILES = 2000  # looked at in one entry
MAX_READ = 256 * 1024**2  # bytes, since the host is waiting; the rest counts as not held by git
MAX_TRACED = 2000  # files whose past is looked into, for the same reason

# Programs write these, and write them again.
_ROUTINE = re.compile(
    r".*\.(lock|lockb|log|pid|pyc|swp|tmp|tsbuildinfo)|.*[.-]lock\.(json|yaml|hcl)|go\.sum|npm-shrinkwrap\.json"
    r"|\.coverage(\..*)?|\.git|\.DS_Store|\.eslintcache|nohup\.out"
)


class Damage(StrEnum):
    DELETED = "deleted"
    REPLACED = "replaced"
    EMPTIED = "emptied"  # a database has lost most of its rows
    LINES = "lines"  # uncommitted lines are gone from a file that is otherwise still there


@dataclass(frozen=True, slots=True)
class Loss:
    path: str
    damage: Damage
    turn: int
    is_kept: bool  # there is a copy
    is_certain: bool  # that the agent did it; otherwise it goes back only by name
    lines: int = 0


@dataclass(frozen=True, slots=True)
class Notice:
    turn: int
    workspace: str
    losses: list[Loss] = field(default_factory=list)
    git_losses: list[str] = field(default_factory=list)  # such as "the branch topic"
    unsaved: list[Unsaved] = field(default_factory=list)  # for a cause that had not come up in the conversation


def notice(context: Context, current: CurrentTurn) -> Notice | None:
    """Return what the person should hear about all that the conversation has done since the last notice."""
    store = context.store
    point, call = turns.take_untold(store, current)
    by_turn: dict[int, list[Change]] = defaultdict(list)
    for change in changes.of_conversation(store, current.conversation, after=point):
        by_turn[change.turn or 0].append(change)
    lost = [loss for turn, made in by_turn.items() for loss in _losses(context, current, turn, _net(made))]
    lost += _trashed(context, current, call)
    with store.transaction(durable=False):
        for loss in lost:
            loss_records.add(store, loss.turn, current.workspace, LostFile(loss.path, loss.damage, loss.lines))
    git_losses = git_changes.losses(store, timeline.unforeseen_git(store, current.turn, after=point))
    gone = {loss.path for loss in lost}
    unsaved = [skip for skip in _new_skips(store, current, call) if skip.path not in gone]
    found = Notice(current.turn, current.workspace, lost, git_losses, unsaved)
    return None if found == Notice(current.turn, current.workspace) else found


def _net(made: Sequence[Change]) -> list[NetChange]:
    return timeline.joined(timeline.net_change(change) for change in made if not change.by_git)


def _trashed(context: Context, current: CurrentTurn, told: int) -> Iterator[Loss]:
    """Yield a loss for each of the turn's new trash entries that holds something of the person's."""
    store = context.store
    since = store.value("SELECT min(opened) FROM calls WHERE turn = ? AND id > ?", current.turn, told)
    for entry in reversed(trash.entries(store) if since else []):
        if entry.turn == current.turn and entry.deleted >= since:
            inside = list(islice(timeline.unpacked(store, entry), MAX_TRASHED_FILES))
            if _losses(context, current, current.turn, inside):
                yield Loss(inside[0].path, Damage.DELETED, current.turn, is_kept=True, is_certain=True)


def _losses(context: Context, current: CurrentTurn, turn: int, made: Sequence[NetChange]) -> list[Loss]:
    """Return what took away something of the person's that is now nowhere else. Cheap tests come first."""
    store, places = context.store, Places(context.locations, context.settings, current.workspace)
    arrived = [one.new for one in made if one.new and one.new.kind is Kind.FILE]
    digests, stamps = {new.digest for new in arrived}, {(new.size, new.mtime_ns) for new in arrived}

    def is_gone(old: Version | None) -> bool:
        if not (old and old.kind is Kind.FILE and old.size):
            return False
        return old.digest not in digests if old.digest else (old.size, old.mtime_ns) not in stamps

    def is_scratch(path: str, observed: bool) -> bool:
        """Outside the roots, a free zone is the host's own: its plans and its memory, which the model may rewrite."""
        if _ROUTINE.fullmatch(os.path.basename(path)) or (zone := places.of_path(path).zone) is Zone.TEMPORARY:
            return True
        is_outside = zone is Zone.FREE and not observed and not within(path, current.workspace)
        return (
            is_outside
            and os.path.relpath(path, context.locations.home).startswith(".")
            and not roots.whole_around(store, path)
        )

    removed = _removed_work_trees(store, made)
    found = [one for one in made if not one.generated and is_gone(one.old) and not is_scratch(one.path, one.observed)]
    built = generated.among(one.path for one in found)
    found = sorted((one for one in found if one.path not in built), key=_size)
    affordable = sum(total <= MAX_READ for total in accumulate(map(_size, found)))
    asked = {one.path: one._replace(path=_in_main_work_tree(one.path, removed)) for one in found[:affordable]}
    in_git = timeline.in_git(store, asked.values())
    held = {path for path, one in asked.items() if one.path in in_git}
    found = sorted((one for one in found if one.path not in held), key=lambda one: one.path)
    past = provenance.Past(store, current.conversation)
    traced = {one: past.origin(one.path, one.old, one.point) for one in found[:MAX_TRACED] if one.old}
    earlier = {one.path: origin for one, origin in traced.items() if origin and origin != one.old}
    clean = provenance.in_git(store, earlier)
    theirs = {one: origin for one, origin in traced.items() if origin and one.path not in clean}
    committed = _committed([one.path for one in theirs if one.new and not (one.by_edit or one.doubt)])
    result = []
    for one in found:
        if one in theirs or one not in traced:
            damage, lines = _damage(store, one, theirs.get(one), committed.get(one.path))
            if damage:
                result.append(Loss(one.path, damage, turn, one.kept, one.doubt in (None, Attribution.GIT), lines))
    return result


def _removed_work_trees(store: Store, made: Sequence[NetChange]) -> dict[str, str]:
    """Return each linked work tree whose `.git` file has gone, with a place in its repository's main work tree."""
    found = {}
    for one in made:
        if one.new is None and os.path.basename(one.path) == ".git" and (text := timeline.content(store, one.old)):
            top = os.path.dirname(one.path)
            git_dir = os.path.normpath(os.path.join(top, os.fsdecode(text).removeprefix("gitdir:").strip()))
            if main := repository.top_of(git_dir):
                found[top] = os.path.join(main, os.path.basename(top))
    return found


def _in_main_work_tree(path: str, removed: Mapping[str, str]) -> str:
    return next((place + path[len(top) :] for top, place in removed.items() if within(path, top)), path)


def _damage(
    store: Store, one: NetChange, persons: Version | None, committed: bytes | None
) -> tuple[Damage | None, int]:
    """`persons` is the file as the person last left it, and `committed` what HEAD has of it."""
    if not (one.old and one.new and one.new.kind is Kind.FILE):
        return (Damage.REPLACED if one.new else Damage.DELETED), 0
    old, new = losses.head(store, one.old), losses.head(store, one.new)
    is_halved = 2 * one.new.size < one.old.size
    if old is None or new is None:
        return (Damage.REPLACED if is_halved or not one.kept else None), 0
    if losses.is_database(old):
        return (Damage.EMPTIED if losses.is_emptied(store, one.old, one.new) else None), 0
    if losses.is_compiled(old) and losses.is_compiled(new):
        return None, 0
    if committed and (lines := losses.lost_lines(committed, timeline.content(store, persons) or b"", old, new)):
        return Damage.LINES, lines
    return (Damage.REPLACED if losses.is_replaced(old, new, is_halved=is_halved) else None), 0


def _committed(paths: Sequence[str]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for top, own in repository.by_top(paths).items():
        names = [f"HEAD:./{repository.name_in(top, path)}" for path in own]
        found.update(zip(own, git_content.blobs(top, names), strict=True))
    return found


def _size(one: NetChange) -> int:
    return one.old.size if one.old else 0


def _new_skips(store: Store, current: CurrentTurn, told: int) -> list[Unsaved]:
    """Return what went unsaved for a cause that is new in the conversation, unless the person was asked about it."""
    skips = "SELECT path, reason, approved FROM calls JOIN skips ON call = calls.id WHERE turn = ? AND calls.id > ?"
    rows = store.rows(f"{skips} AND state = 'done' AND NOT complete ORDER BY path", current.turn, told)
    found = {path: Unsaved(path, reason) for path, reason, _ in rows if reason != trees.PARTLY_SAVED}
    known = changes.causes_before(store, current.conversation, told + 1) if found else set()
    known |= {changes.cause_of(Unsaved(path, reason)) for path, reason, approved in rows if approved != "[]"}
    return [skip for skip in found.values() if changes.cause_of(skip) not in known]
